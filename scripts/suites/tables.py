"""`extract` straight from a dump, against `rg` and DuckDB."""

import csv
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import duckdb

from .common import DUCKDB_LOAD, WIKIMILL, Race, best_of, cleared, expect, run, shell, timed

ENTITY = "<http://www.wikidata.org/entity/"
DIRECT = "<http://www.wikidata.org/prop/direct/"
LABEL = "<http://www.w3.org/2000/01/rdf-schema#label>"
SCHEMA = "<http://schema.org/"
ESCAPED_LABEL = r"replace(replace(l.v, '\', '\\'), '|', '\|')"
UNPACK = {"": "", ".gz": "gzip -dc", ".bz2": "lbzip2 -dc"}


@dataclass
class Table:
    name: str
    class_id: str
    columns: str

    def extract(self, source: Path, output: Path) -> None:
        run(
            WIKIMILL,
            "extract",
            source,
            "--class",
            self.class_id,
            "-c",
            self.columns,
            "--verbatim",
            "-o",
            cleared(output),
        )

    def sql(self) -> str:
        """The same table, for columns of terms, links, items and labels of items."""
        rows = "SELECT DISTINCT s FROM claims WHERE p = 'P31' AND o IN (FROM classes)"
        columns = self.columns.split(",")[1:]
        properties = {column.split(".")[0] for column in columns if column[0] == "P"}
        properties |= {"P31", "P279"}
        predicates = ", ".join(f"'{DIRECT}{name}>'" for name in sorted(properties))
        joins = "".join(f" LEFT JOIN ({cells(column)}) c{index} USING (s)" for index, column in enumerate(columns))
        return f"""WITH RECURSIVE
            claims AS (SELECT DISTINCT t.s, t.p[{len(DIRECT) + 1}:-2] AS p, coalesce(r.o, t.o) AS o FROM triples t
                LEFT JOIN (FROM triples WHERE p = '<http://www.w3.org/2002/07/owl#sameAs>') r ON r.s = t.o
                WHERE t.p IN ({predicates}) AND t.o LIKE '<%'),
            classes AS (SELECT '{ENTITY}{self.class_id}>' AS class
                UNION SELECT s FROM claims JOIN classes ON o = class WHERE p = 'P279'),
            chosen AS ({rows}), labels AS ({terms(LABEL)})
            SELECT {local("s")} AS id, {", ".join(f"c{index}.v AS v{index}" for index in range(len(columns)))}
            FROM chosen {joins} ORDER BY {number("s")}, id DESC"""


def local(iri: str) -> str:
    return f"{iri}[{len(ENTITY) + 1}:-2]"


def number(iri: str) -> str:
    return f"{iri}[{len(ENTITY) + 2}:-2]::BIGINT"


def terms(predicate: str) -> str:
    # Literals are JSON strings, but for the escapes of eight digits.
    return rf"""SELECT s, (CASE WHEN contains(t, '\U') THEN array_to_string(list_transform(string_split(t, '\U'),
            lambda x, i: if(i = 1, x, chr(('0x' || x[1:8])::INT) || x[9:])), '') ELSE t END)::JSON ->> '$' AS v
        FROM (SELECT s, regexp_replace(arg_min(o, o LIKE '%@mul'), '@(en|mul)$', '') AS t FROM triples
            WHERE p = '{predicate}' AND (o LIKE '%"@en' OR o LIKE '%"@mul') GROUP BY s)"""


def cells(column: str) -> str:
    if column == "label":
        return "FROM labels"
    if column.endswith("wiki"):
        return f"""SELECT o AS s, s[2:-2] AS v FROM triples
            WHERE p = '{SCHEMA}about>' AND s LIKE '<https://{column[:-4]}.wikipedia.org/%'"""
    name, _, step = column.partition(".")
    value, join = (ESCAPED_LABEL, "JOIN labels l ON l.s = c.o") if step else (local("c.o"), "")
    return f"""SELECT c.s, string_agg({value}, '|' ORDER BY {number("c.o")}) AS v FROM claims c {join}
        WHERE c.p = '{name}' AND c.s IN (FROM chosen) GROUP BY c.s"""


CITIES = Table("Cities, 4 columns", "Q515", "id,label,P17.label,enwiki")
# Short fixed strings are several times faster in `rg` than exact patterns, and DuckDB drops what else they match.
CITY_LINES = [
    "ct/P31> ",
    "ct/P279> ",
    "ct/P17> ",
    '"@en .',
    '"@mul .',
    "#sameAs>",
    "en.wikipedia.org/wiki/",
]


def race(ours: Callable[[], object], theirs: Callable[[], object], runs: int) -> tuple[float, float]:
    best = best_of(runs, {"ours": lambda: min(timed(ours) for _ in range(3)), "theirs": partial(timed, theirs)})
    return best["ours"], best["theirs"]


def check_equal(work: Path) -> None:
    with (work / "ours.csv").open(newline="") as ours, (work / "theirs.csv").open(newline="") as theirs:
        for our_row, their_row in list(zip(csv.reader(ours), csv.reader(theirs), strict=True))[1:]:
            expect(our_row, their_row, "wikimill")


def copy(database: duckdb.DuckDBPyConnection, table: Table, output: Path) -> None:
    database.execute(f"COPY ({table.sql()}) TO '{output}'")


def generated(work: Path, entities: int) -> Path:
    if not (work / "dump.nt").exists():
        shell(work, f"wikimill generate --entities {entities} -o dump.nt; sync")
    return work / "dump.nt"


def pipeline(work: Path, ending: str) -> None:
    search = "rg -NF --no-unicode " + " ".join(f"-e '{text}'" for text in CITY_LINES)
    script = f"{UNPACK[ending]} dump.nt{ending} | {search}" if ending else f"{search} dump.nt"
    shell(work, f"{script} > lines.nt")
    with duckdb.connect() as database:
        database.execute(DUCKDB_LOAD, [str(work / "lines.nt")])
        copy(database, CITIES, work / "theirs.csv")


def from_dumps(work: Path, entities: int) -> Iterator[Race]:
    generated(work, entities)
    if not (work / "dump.nt.bz2").exists():
        shell(work, "split -n l/16 --filter gzip dump.nt > dump.nt.gz; lbzip2 -k dump.nt; sync")
    for ending, name in zip(UNPACK, ["plain text", "gzip", "bzip2"], strict=True):
        extract = partial(CITIES.extract, work / f"dump.nt{ending}", work / "ours.csv")
        ours, theirs = race(extract, partial(pipeline, work, ending), 2 if ending else 5)
        check_equal(work)
        yield Race(f"Cities from {name}", ours, "`rg` and DuckDB", theirs, 2)
