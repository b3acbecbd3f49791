"""Tables from a store against DuckDB on its typed tables, and how the cost of a question follows its size."""

import csv
import random
import re
import resource
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import compress
from pathlib import Path
from statistics import geometric_mean

import duckdb

from . import typed
from .common import WIKIMILL, Rows, best_of, cleared, drop_from_cache, duration, expect, rounded, run, size_of, timed

ID = "if(s < 0, 'P' || -s, 'Q' || s)"


@dataclass
class Question:
    name: str
    columns: str
    options: list[str]
    sql: str

    def extract(self, work: Path, output: str, *, is_for_checking: bool = False) -> float:
        words = ["-c", self.columns, *self.options]
        # DuckDB's tables lack the precision of dates, so answers are compared with dates as the dump spells them.
        if is_for_checking:
            words[1] = re.sub(r"(P569|/P58\d)(?=,|$)", r"\1.raw", self.columns)
            words = [re.sub(r"P569(?=[<>])", "P569.raw", word) for word in words]
        words += [] if "--ranks" in words else ["--ranks", "best"]
        return timed(
            partial(run, WIKIMILL, "extract", work / "store", *words, "--verbatim", "-o", cleared(work / output))
        )

    def copy(self, work: Path, output: str) -> float:
        def open_copy_and_close(path: Path) -> None:
            with duckdb.connect(work / "typed.duckdb", read_only=True) as database:
                database.execute(f"COPY ({self.sql}) TO '{path}'")

        return timed(partial(open_copy_and_close, cleared(work / output)))


def instances(root: int) -> str:
    return f"""WITH RECURSIVE classes(c) AS (SELECT {root} UNION SELECT s FROM edges JOIN classes ON o = c WHERE p = 279)
        SELECT DISTINCT s FROM edges WHERE p = 31 AND o IN (FROM classes)"""


def every_label(language: str) -> str:
    wanted = f"WHERE lang = '{language}'"
    return f"SELECT {ID} AS id, v FROM labels {wanted} UNION ALL SELECT id, v FROM lexeme_labels {wanted}"


def cells(column: str) -> str:
    """SQL for `s` and its cell `v`, for the rows in `chosen`."""
    among = "s IN (FROM chosen)"
    if column.startswith(("label", "description")):
        kind, _, language = column.partition("@")
        return f"SELECT s, v FROM {kind}s WHERE lang = '{language or 'en'}'"
    if column.endswith("wiki"):
        return f"SELECT s, url AS v FROM links WHERE site = '{column[:-4]}.wikipedia.org'"
    first, *steps = column.split(".")
    if first in ("P1082", "P569"):
        return f"SELECT s, string_agg(v, '|') AS v FROM literals WHERE p = {first[1:]} AND {among} GROUP BY s"
    values = f"SELECT s, o FROM edges WHERE p = {first[1:]} AND {among}"
    for step in steps[:-1]:
        values = f"SELECT a.s, b.o FROM ({values}) a JOIN edges b ON b.p = {step[1:]} AND b.s = a.o"
    if not steps:
        return f"SELECT s, string_agg('Q' || o, '|') AS v FROM ({values}) GROUP BY s"
    return (
        f"SELECT e.s, string_agg(v, '|') AS v FROM ({values}) e JOIN labels l ON lang = 'en' AND l.s = o GROUP BY e.s"
    )


def table(name: str, columns: str, options: list[str], rows: str) -> Question:
    """A row for each entity that the SQL in `rows` chooses. DuckDB may leave rows and lists in any order."""
    others = columns.split(",")[1:]
    joins = "".join(f" LEFT JOIN ({cells(column)}) c{index} USING (s)" for index, column in enumerate(others))
    shown = "".join(f", c{index}.v AS v{index}" for index in range(len(others)))
    return Question(name, columns, options, f"WITH chosen AS ({rows}) SELECT {ID} AS id{shown} FROM chosen {joins}")


def first_value(work: Path, sql: str) -> str:
    with duckdb.connect(work / "typed.duckdb", read_only=True) as database:
        return str(database.execute(sql).fetchall()[0][0])


def value_with(work: Path, property_number: int, rows: int) -> str:
    """The item that about so many entities have as this property's value."""
    sql = f"SELECT o FROM edges WHERE p = {property_number} GROUP BY o ORDER BY abs(count(*) - {rows}), o LIMIT 1"
    return first_value(work, sql)


def with_few_rows(work: Path) -> list[Question]:
    place, paper = value_with(work, 19, 78), value_with(work, 2860, 19)
    sql = "SELECT v FROM labels WHERE lang = 'en' AND v SIMILAR TO '[A-Za-z ]{12}' GROUP BY v HAVING count(*) = 1 ORDER BY v"
    name = first_value(work, sql)
    holders = "SELECT s FROM edges WHERE p = {} AND o = {}".format
    by_name = f"SELECT {ID} AS id, v FROM labels WHERE lang = 'en' AND v = '{name}'"
    return [
        table("One birthplace", "id,label", ["--where", f"P19=Q{place}"], holders(19, place)),
        table("Who cites one paper", "id,label", ["--where", f"P2860=Q{paper}"], holders(2860, paper)),
        Question("One label", "id,label", ["--where", f'label="{name}"'], by_name),
    ]


CITIES = table("Cities, 4 columns", "id,label,P17.label,P1082,enwiki", ["--class", "Q515"], instances(515))
WIDE = "id,label,description,enwiki,dewiki,frwiki,P31,P31.label,P17,P17.label,P131.label,P27.label,P106.label,P19.label"


def seven_tables(work: Path) -> list[Question]:
    edges = f"SELECT {ID} AS id, 'Q' || o AS class FROM edges WHERE p = 31"
    return [
        CITIES,
        table("Humans, 4 columns", "id,label,P19.label,P569,enwiki", ["--class", "Q5"], instances(5)),
        Question("Every label", "id,label", ["--where", "label"], every_label("en")),
        *with_few_rows(work),
        Question("Every P31 edge", "id,P31", ["--explode", "P31"], edges),
    ]


def further_tables(work: Path) -> list[Question]:
    with duckdb.connect(work / "typed.duckdb", read_only=True) as database:
        numbers = [row[0] for row in database.execute("SELECT s FROM entities").fetchall()]
    (listed := work / "ids.txt").write_text(
        "".join(f"Q{number}\n" for number in random.Random(1).sample(numbers, 100_000))
    )
    ids = f"SELECT id[2:]::INT AS s FROM read_csv('{listed}', header = false, columns = {{'id': 'VARCHAR'}})"
    holders = "SELECT DISTINCT s FROM literals WHERE p = {} AND {}".format
    born = ["--where", "P569>=1950 and P569<1960"]
    viaf = first_value(work, "SELECT v FROM literals WHERE p = 214 ORDER BY hash(v) LIMIT 1")
    dated = f"SELECT DISTINCT {ID} AS id, v, point FROM statements WHERE p = 1082"
    american = "SELECT DISTINCT s FROM edges WHERE p = 19 AND o IN (SELECT s FROM edges WHERE p = 17 AND o = 30)"
    return [
        table("Born in one decade", "id,label,P569", born, holders(569, "n BETWEEN 1950 AND 1959")),
        table("Over 100,000 people", "id,label,P1082", ["--where", "P1082>100000"], holders(1082, "n > 100000")),
        Question(
            "Populations with their dates", "id,P1082,P1082/P585", ["--explode", "P1082", "--ranks", "all"], dated
        ),
        table("Humans, two steps", "id,label,P19.P17.label", ["--class", "Q5"], instances(5)),
        table("A condition through a step", "id,label", ["--where", "P19.P17=Q30"], american),
        table("Cities, 14 columns", WIDE, ["--class", "Q515"], instances(515)),
        Question("Every German label", "id,label@de", ["--where", "label@de"], every_label("de")),
        table(
            "A rare property", "id,label,P3120", ["--where", "P3120!=Q1"], "SELECT DISTINCT s FROM edges WHERE p = 3120"
        ),
        table("100,000 listed ids", "id,label,P31", ["--ids", str(listed)], ids),
        table("One external id", "id,label", ["--where", f'P214="{viaf}"'], holders(214, f"v = '{viaf}'")),
        table("Cities with German descriptions", "id,label,description@de", ["--class", "Q515"], instances(515)),
    ]


def rows_of(path: Path) -> Counter[tuple[str, ...]]:
    """The columns of units, which DuckDB's tables lack, are left out."""
    with path.open(newline="") as file:
        reader = csv.reader(file)
        kept = [not name.endswith("_unit") for name in next(reader)]
        return Counter(map(tuple, reader if all(kept) else (compress(row, kept) for row in reader)))


def only_in(rows: Counter[tuple[str, ...]], others: Counter[tuple[str, ...]]) -> Counter[tuple[frozenset[str], ...]]:
    """Those that the others do not spell alike, with lists as sets."""
    return Counter(tuple(map(members, row)) for row in (rows - others).elements())


def members(cell: str) -> frozenset[str]:
    """Times are spelled as DuckDB spells them."""
    return frozenset(
        re.sub(r"(\d)T(\d\d:[\d:]+)Z", r"\1 \2", cell).replace(" 00:00:00", "").replace("\\", "").split("|")
    )


def large_against_duckdb(work: Path, entities: int) -> Rows:
    return against_duckdb(ten_times(work, entities), 10 * entities)


def against_duckdb(work: Path, entities: int) -> Rows:
    typed.prepare(work, entities)
    return race(work, {"seven": seven_tables(work), "others": further_tables(work)})


def race(work: Path, groups: dict[str, list[Question]]) -> Rows:
    yield ["Table", "Rows", "CSV", "DuckDB", "Ratio", "Parquet", "DuckDB", "Ratio"]
    for group, questions in groups.items():
        ratios: dict[str, list[float]] = {"csv": [], "parquet": []}
        for question in questions:
            question.extract(work, "ours.csv", is_for_checking=True)
            question.copy(work, "theirs.csv")
            ours, theirs = rows_of(work / "ours.csv"), rows_of(work / "theirs.csv")
            extra, lacking = only_in(ours, theirs), only_in(theirs, ours)
            expect(extra - lacking, lacking - extra, f"{question.name}: only wikimill")
            row = [question.name, f"{ours.total():,}"]
            del ours, theirs
            for ending, found in ratios.items():
                contestants = {"ours": question.extract, "theirs": question.copy}
                best = best_of(7, {who: partial(ask, work, f"{who}.{ending}") for who, ask in contestants.items()})
                found.append(best["theirs"] / best["ours"])
                row += [
                    duration(best["ours"]),
                    duration(best["theirs"]),
                    f"{rounded(found[-1])}×{'' if found[-1] >= 2 else ', **missed**'}",
                ]
            yield row
        means = [cell for found in ratios.values() for cell in ["", "", f"{rounded(geometric_mean(found))}×"]]
        yield [f"Geometric mean of the {group}", "", *means]


def fastest(question: Question, work: Path) -> Callable[[], float]:
    return partial(question.extract, work, "ours.csv")


def ten_times(work: Path, entities: int) -> Path:
    (larger := work / "ten-times").mkdir(exist_ok=True)
    typed.convert(larger, 10 * entities)
    return larger


def growth(work: Path, entities: int) -> Rows:
    """How the time follows the store, the alternatives, the rows and the classes."""
    typed.convert(work, entities)
    larger = ten_times(work, entities)

    def alike(directory: Path) -> list[Question]:
        """Each store has its own ids and names, so it says itself which values have so few rows."""
        found = []
        for column, rows in [("P19", 78), ("P2860", 19), ("label", 1)]:
            options = ["--where", column, "--limit", "2000"]
            values = run(WIKIMILL, "extract", directory / "store", "-c", f"{column}:first", *options).split("\n")[1:-1]
            conditions = [f'{column}="{value}"' for value in sorted(set(values)) if value.replace(" ", "").isalnum()]
            ask = partial(run, WIKIMILL, "extract", directory / "store", "-c", "id", "--limit", 10 * rows, "--where")
            best = min(conditions[:200], key=lambda condition: abs(ask(condition).count("\n") - 1 - rows))
            found.append(
                Question(f"`{column}=`, about {rows} row{'s' * (rows > 1)}", "id,label", ["--where", best], "")
            )
        return found

    countries = [f"P17=Q{number}" for number in range(1, 201)]
    pairs = [
        (f"{small.name}, on ten times the entities", fastest(small, work), fastest(large, larger), 1.5)
        for small, large in zip(alike(work), alike(larger), strict=True)
    ]
    whole, some = (Question("", "id,P17", ["--where", condition], "") for condition in ["P17", " or ".join(countries)])
    pairs.append(("200 alternatives, against the whole column", fastest(whole, work), fastest(some, work), 2))
    for name, question in [
        ("Ten times the rows through a step", Question("", "id", ["--where", "P131.P17=Q30"], "")),
        ("Ten times the classes", Question("", "id", ["--class", "Q35120"], "")),
    ]:
        pairs.append((name, fastest(question, work), fastest(question, larger), 12))
    yield ["Question", "Before", "After", "Ratio", "At most"]
    for name, before, after, most in pairs:
        first, second = best_of(9, {0: before, 1: after}).values()
        verdict = f"{most}×{'' if second / first <= most else ', **missed**'}"
        yield [name, duration(first), duration(second), f"{rounded(second / first)}×", verdict]


def bytes_read_by_children() -> int:
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_inblock * 512


def from_the_disk(work: Path, question: Question, target: float) -> list[str]:
    # The program itself must be in the cache, or reading it would count too.
    question.extract(work, "ours.csv")
    drop_from_cache(work / "store")
    before = bytes_read_by_children()
    seconds = question.extract(work, "ours.csv")
    read = bytes_read_by_children() - before
    share = read / size_of(work / "store")
    verdict = f"{target}{'' if share <= target else ', **missed**'}"
    return [question.name, duration(seconds), f"{rounded(read / 1e6)} MB", f"{share:.4f}", verdict]


COLD_HEADER = ["Table", "Time", "Read", "Share of the store", "At most"]


def cold(work: Path, entities: int) -> Rows:
    typed.prepare(work, entities)
    few = (from_the_disk(work, question, 0.02) for question in with_few_rows(work))
    yield from [COLD_HEADER, from_the_disk(work, CITIES, 0.06), *few]


def cold_and_large(work: Path, entities: int) -> Rows:
    yield from [COLD_HEADER, from_the_disk(ten_times(work, entities), CITIES, 0.06)]
