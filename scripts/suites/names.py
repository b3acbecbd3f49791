"""Search by name beside SQLite's FTS5 and tantivy, all called from Python, and reconciling over HTTP."""

import json
import random
import sqlite3
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import tantivy

from .common import Rows, cleared, duration, expect, rounded, shell, timed
from .real_names import mistyped
from .server import serving
from .typed import convert

HITS = 10

# Beginnings up to this long have postings of their own in both peers.
INDEXED_LETTERS = 3

# Each entity's distinct folded names, the most popular entities first.
NAMES = """
CREATE TEMP TABLE ranks AS SELECT id, count(*) AS sitelinks FROM 'titles.parquet' GROUP BY id;
COPY (SELECT id[2:]::INT AS id, name, coalesce(sitelinks, 0) AS sitelinks
      FROM (SELECT DISTINCT id, trim(regexp_replace(replace(lower(strip_accents(text)), '''', ''), '[\\pP\\s]+', ' ', 'g')) AS name
            FROM (SELECT DISTINCT id, text FROM 'terms.parquet' WHERE kind != 'description' AND id LIKE 'Q%'
                  UNION ALL SELECT id, title FROM 'titles.parquet'))
      LEFT JOIN ranks USING (id) ORDER BY sitelinks DESC, id) TO 'names.parquet'
"""

Search = Callable[[str], list[int]]


def rows_of(query: str) -> Iterator[list[tuple[int, str, object]]]:
    cursor = duckdb.connect().execute(query)
    yield from iter(partial(cursor.fetchmany, 100_000), [])


def prepare(store: Path, work: Path) -> None:
    """Makes the peers' indexes in `work`, unless they are there."""
    if not (work / "names.parquet").exists():
        for table, options in {"terms": "--long terms", "titles": "--long sitelinks"}.items():
            shell(work, f"wikimill extract {store} {options} -o {table}.parquet")
        shell(work, f"wikimill extract {store} --columns id,label,description -o shown.parquet")
        with duckdb.connect(config={"memory_limit": "8GB", "temp_directory": str(work / "spill")}) as database:
            database.execute(f"SET enable_progress_bar = false; SET file_search_path = '{work}'")
            database.execute(NAMES.replace("'names.parquet'", f"'{work}/names.parquet'"))
        for table in ("terms", "titles"):
            (work / f"{table}.parquet").unlink()
    names = f"FROM '{work}/names.parquet'"
    if not (work / "fts.sqlite").exists():
        lengths = " ".join(map(str, range(1, INDEXED_LETTERS + 1)))
        with sqlite3.connect(cleared(work / "draft.sqlite")) as fts:
            fts.executescript(f"""PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -1000000;
                CREATE VIRTUAL TABLE names USING fts5(id UNINDEXED, name, sitelinks UNINDEXED, prefix = '{lengths}',
                                                      tokenize = ascii, columnsize = 0);
                INSERT INTO names(names, rank) VALUES ('hashsize', 200000000);
                CREATE TABLE shown(id INTEGER PRIMARY KEY, label TEXT, description TEXT)""")
            for rows in rows_of(names):
                fts.executemany("INSERT INTO names VALUES (?, ?, ?)", rows)
            for rows in rows_of(
                f"SELECT id[2:]::INT, label, description FROM '{work}/shown.parquet' WHERE id LIKE 'Q%'"
            ):
                fts.executemany("INSERT INTO shown VALUES (?, ?, ?)", rows)
            fts.execute("INSERT INTO names(names) VALUES ('optimize')")
        (work / "draft.sqlite").rename(work / "fts.sqlite")
    if not (work / "tantivy").exists():
        builder = tantivy.SchemaBuilder()
        for field in ("name", "start"):
            builder.add_text_field(field, stored=field == "name", tokenizer_name="raw", index_option="basic")
        builder.add_integer_field("id", fast=True)
        builder.add_unsigned_field("sitelinks", fast=True)
        (draft := cleared(work / "draft")).mkdir()
        writer = tantivy.Index(builder.build(), str(draft)).writer(heap_size=3_500_000_000, num_threads=1)
        for rows in rows_of(names):
            for entity, name, sitelinks in rows:
                starts = list({name[:letters] for letters in range(1, INDEXED_LETTERS + 1)})
                writer.add_json(json.dumps({"id": entity, "name": name, "start": starts, "sitelinks": sitelinks}))
        writer.commit()
        writer.wait_merging_threads()
        draft.rename(work / "tantivy")


class Peers:
    """Each gives the ten most popular entities with a name that begins so, and reads their labels and descriptions."""

    def __init__(self, work: Path) -> None:
        self.sqlite = sqlite3.connect(work / "fts.sqlite")
        self.sqlite.executescript("PRAGMA mmap_size = 1000000000000; PRAGMA cache_size = -2000000; BEGIN")
        self.index = tantivy.Index.open(str(work / "tantivy"))
        self.searcher, self.schema = self.index.searcher(), self.index.schema

    def shown(self, entities: list[int]) -> list[int]:
        self.sqlite.execute(f"SELECT * FROM shown WHERE id IN ({','.join('?' * len(entities))})", entities).fetchall()
        return entities

    def fts5(self, text: str) -> list[int]:
        """Rows were inserted in order of popularity, so it stops at the tenth entity."""
        found: dict[int, str] = {}
        phrase = '^"' + text.replace('"', '""') + '"*'
        for entity, name in self.sqlite.execute(
            "SELECT id, name FROM names WHERE name MATCH ? ORDER BY rowid", [phrase]
        ):
            found.setdefault(entity, name)
            if len(found) == HITS:
                break
        return self.shown(list(found))

    def tantivy(self, text: str, typos: int = 0) -> list[int]:
        if len(text) <= INDEXED_LETTERS:
            query = tantivy.Query.term_query(self.schema, "start", text, index_option="basic")
        else:
            query = tantivy.Query.fuzzy_term_query(self.schema, "name", text, distance=typos, prefix=True)
        # A popular entity has many names that begin alike. Five times as many hits seldom leave fewer than ten.
        hits = self.searcher.search(query, 5 * HITS, count=False, order_by_field="sitelinks").hits
        addresses = [address for _, address in hits]
        best = list(dict(zip(self.searcher.fast_field_values("id", addresses), addresses, strict=True)).items())[:HITS]
        for _, address in best:
            self.searcher.doc(address)
        return self.shown([entity for entity, _ in best if isinstance(entity, int)])


def search(work: Path, entities: int) -> Rows:
    import wikimill

    (work / "names").mkdir(parents=True, exist_ok=True)
    convert(work, entities)
    prepare(work / "store", work / "names")
    store, peers, chance = wikimill.Store(work / "store"), Peers(work / "names"), random.Random(0)
    sample = (
        f"FROM '{work}/names/names.parquet' WHERE length(name) >= 8 AND hash(id, name) % 1000 = 0 ORDER BY hash(name)"
    )
    names = [(entity, name) for entity, name, _ in duckdb.execute(f"{sample} LIMIT 1000").fetchall()]

    def ours(text: str, limit: int = HITS) -> list[int]:
        return [int(hit["id"][1:]) for hit in store.search(text, type="item", limit=limit)]

    kinds = {f"The first {letters}": [name[:letters] for _, name in names] for letters in (1, 2, 3, 5, 8)}
    kinds["The whole name"] = [name for _, name in names]
    kinds["The first 8, with a typo"] = [mistyped(name[:8], chance) for _, name in names]
    kinds["The whole name, with a typo"] = [mistyped(name, chance) for _, name in names]
    yield ["Letters typed", "wikimill", "Its p99", "FTS5", "Ratio", "tantivy", "Ratio"]
    for kind, every in kinds.items():
        queries = every if max(map(len, every)) <= INDEXED_LETTERS else every[:200]
        engines: dict[str, Search] = {"wikimill": ours, "FTS5": peers.fts5, "tantivy": peers.tantivy}
        if "typo" in kind:
            engines = {"wikimill": ours, "tantivy": partial(peers.tantivy, typos=1)}
        # With another limit, the first round warms the files but leaves wikimill no hits to remember.
        for name, engine in (engines | {"wikimill": partial(ours, limit=HITS + 1)}).items():
            found = [engine(query) for query in queries]
            if "whole" in kind:
                share = statistics.mean(entity in hits for (entity, _), hits in zip(names, found, strict=False))
                expect(share > 0.9, True, f"{name}, which finds {share:.0%} by {kind.lower()},")
        times = [[timed(partial(engine, query)) for engine in engines.values()] for query in queries]
        means = dict(zip(engines, map(statistics.mean, zip(*times, strict=True)), strict=True))
        cells = [
            kind,
            duration(means["wikimill"]),
            duration(statistics.quantiles([row[0] for row in times], n=100)[98]),
        ]
        for peer, target in {"FTS5": 5, "tantivy": 2}.items():
            ratio = means.get(peer, 0) / means["wikimill"]
            verdict = f"{rounded(ratio)}×{'' if ratio >= target else ', **missed**'}"
            cells += [duration(means[peer]), verdict] if peer in means else ["", ""]
        yield cells


def reconcile(work: Path, entities: int, count: int) -> Rows:
    convert(work, entities)
    shell(
        work,
        "wikimill extract store --class Q5 --where label --columns id,label,born=P569.year:first -o people.parquet",
    )
    people = duckdb.execute(f"FROM '{work}/people.parquet' ORDER BY hash(id) LIMIT {count}").fetchall()
    chance = random.Random(0)
    kinds: dict[str, list[dict[str, Any]]] = {
        "As they are": [{"query": name} for _, name, _ in people],
        "With a year of birth": [
            {"query": name, "properties": [{"pid": "P569", "v": born}]} for _, name, born in people
        ],
        "Each with a typo": [{"query": mistyped(name, chance)} for _, name, _ in people],
    }
    yield [f"{len(people):,} names of people", "Time", "At most", "Matched rightly", "Wrongly"]
    with serving(work / "store") as server, ThreadPoolExecutor(2) as clients:
        for kind, queries in kinds.items():
            batches = [
                [it | {"type": "Q5"} for it in queries[start : start + 100]] for start in range(0, len(people), 100)
            ]
            started = time.perf_counter()
            matches = [match for some in clients.map(server.matches, batches) for match in some]
            seconds = time.perf_counter() - started
            right = sum(match == person[0] for match, person in zip(matches, people, strict=True))
            wrong = len(matches) - matches.count(None) - right
            yield [kind, duration(seconds), "60 s" + ", **missed**" * (seconds > 60), f"{right:,}", f"{wrong:,}"]
