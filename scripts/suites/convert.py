"""`convert` against loaders, converters and bare decoders, and against itself in other syntaxes."""

import os
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import duckdb
import pyoxigraph

from . import typed
from .common import (
    DUCKDB_LOAD,
    SHARED,
    WIKIMILL,
    Race,
    best_of,
    cleared,
    driver,
    expect,
    info,
    run,
    shell,
    size_of,
    timed,
)

GENERATE = "wikimill generate --entities 40000 --seed 7"
RUNS = 5


@dataclass
class Dump:
    work: Path
    lines: int
    triples: int
    # With forms and senses.
    entities: int

    @property
    def path(self) -> Path:
        return self.work / "dump.nt"

    def convert(self, name: str = "dump.nt", *options: str) -> float:
        store = cleared(self.work / "store")
        # wikimill waits for the disk, and would wait for what a peer left unwritten too.
        os.sync()
        seconds = timed(lambda: run(WIKIMILL, "convert", self.work / name, "-o", store, *options))
        # JSON has no redirects or normalised values.
        counted, expected = ("entities", self.entities) if ".json" in name else ("triples", self.triples)
        expect(info(store)[counted], expected, "wikimill")
        return seconds

    def export(self) -> float:
        return timed(lambda: run(WIKIMILL, "export", self.work / "store", "-o", "/dev/null"))

    def duckdb(self) -> float:
        with duckdb.connect(cleared(self.work / "duckdb")) as database:
            database.execute("SET preserve_insertion_order = false; SET enable_progress_bar = false")
            seconds = timed(lambda: database.execute(DUCKDB_LOAD, [str(self.path)]).execute("CHECKPOINT"))
            expect(database.execute("SELECT count(*) FROM triples").fetchall()[0][0], self.lines, "DuckDB")
        return seconds

    def typed_tables(self) -> float:
        return timed(lambda: typed.load(self.work, f"cat {self.path.name}", cleared(self.work / "typed.duckdb")))

    def hdt(self) -> float:
        return timed(lambda: expect(driver("convert", "hdt", self.path, self.work / "hdt"), self.triples, "hdt"))

    def oxigraph(self) -> float:
        store = pyoxigraph.Store(cleared(self.work / "oxigraph"))
        seconds = timed(lambda: store.bulk_load(path=self.path, lenient=True))
        expect(len(store), self.triples, "Oxigraph")
        return seconds

    def lbzip2(self) -> float:
        return timed(lambda: run("lbzip2", "--test", self.work / "dump.nt.bz2"))

    def mibz2(self) -> float:
        return timed(lambda: expect(driver("convert", "mibz2", self.work / "dump.nt.bz2"), size_of(self.path), "mibz2"))


def prepare(work: Path) -> Dump:
    if not (work / "counts").exists():
        script = f"""for syntax in nt ttl json; do {GENERATE} -o dump.$syntax; lbzip2 -kf dump.$syntax; done
            split -n l/16 --filter gzip dump.nt > dump.nt.gz
            entities=$(grep -cE '#type> <http://wikiba.se/ontology#(Item|Property|Lexeme|Form|Sense)>' dump.nt)
            echo $(wc -l < dump.nt) $(sort -S 4G -u dump.nt | wc -l) $entities > counts"""
        shell(work, script)
        os.sync()
    return Dump(work, *map(int, (work / "counts").read_text().split()))


def against_peers(work: Path) -> Iterator[Race]:
    dump, plain = prepare(work), "Convert 1 GB of N-Triples"
    target: float | None
    contestants: dict[str, Callable[[], float]]
    contestants = {"ours": partial(dump.convert, "dump.nt.bz2"), "lbzip2": dump.lbzip2, "mibz2": dump.mibz2}
    rounds = [best_of(1, contestants) for _ in range(RUNS)]
    bzip2 = {name: statistics.median(times[name] for times in rounds) for name in contestants}
    for peer, load, runs, target in [
        ("DuckDB's load", dump.duckdb, 3, 5),
        ("DuckDB's typed tables", dump.typed_tables, 2, 5),
        ("The `hdt` crate", dump.hdt, 1, 25),
        ("Oxigraph's load", dump.oxigraph, 1, None),
    ]:
        best = best_of(runs, {"ours": lambda: min(dump.convert() for _ in range(3)), "theirs": load})
        yield Race(plain, best["ours"], peer, best["theirs"], target)
    yield Race("Convert it from bzip2", bzip2["ours"], "`lbzip2`, only decoding", bzip2["lbzip2"], 2)
    yield Race("Convert it from bzip2", bzip2["ours"], "`mibz2`, only decoding", bzip2["mibz2"], 1 / 1.25)
    ours, theirs = driver("convert", "scanner", work / "corpus")
    yield Race("Scan and intern 20 MB, one core", ours, "`oxttl`, lenient", theirs, 6)

    stored = size_of(work / "store") / dump.triples
    for peer, name, target in [
        ("The `.nt.bz2`", "dump.nt.bz2", 1 / 0.5),
        ("HDT", "hdt", None),
        ("DuckDB", "duckdb", None),
    ]:
        yield Race("Bytes a triple, with indexes", stored, peer, size_of(work / name) / dump.triples, target, "B")
    if (real := SHARED / "rdf" / "entities.nt.bz2").exists():
        run(WIKIMILL, "convert", real, "-o", cleared(work / "real"))
        ours, theirs = (size_of(path) / info(work / "real")["triples"] for path in (work / "real", real))
        yield Race("The same on 5,091 real entities", ours, "The `.nt.bz2`", theirs, 1, "B")


def against_itself(work: Path) -> Iterator[Race]:
    dump = prepare(work)
    endings = ["nt.gz", "nt.bz2", "ttl.bz2", "json.bz2", "json", "ttl", "nt"]
    contestants = {ending: partial(dump.convert, f"dump.{ending}") for ending in endings}
    alone = {f"{ending} alone": partial(dump.convert, f"dump.{ending}", "--threads", "1") for ending in ("json", "nt")}
    parse = {"export": dump.export, "serde": lambda: float(driver("convert", "serde-json", work / "dump.json"))}
    best = best_of(RUNS, {**contestants, **alone, **parse})
    for task, ours, peer, theirs, target in [
        ("N-Triples, two threads", "nt", "One thread", "nt alone", 1.85),
        ("N-Triples from gzip in 16 members", "nt.gz", "Plain", "nt", 1 / 1.5),
        ("Turtle", "ttl", "N-Triples", "nt", 1),
        ("Turtle from bzip2", "ttl.bz2", "N-Triples from bzip2", "nt.bz2", 2),
        ("JSON", "json", "N-Triples", "nt", None),
        ("JSON from bzip2", "json.bz2", "N-Triples from bzip2", "nt.bz2", None),
        ("JSON, one thread", "json alone", "`serde_json`, only parsing to `Value`", "serde", 1),
        ("`export`", "export", "`convert`", "nt", 1),
    ]:
        yield Race(task, best[ours], peer, best[theirs], target)
