"""Inputs that are not a dump as Wikimedia writes it, each against one that is. No peer reads them all."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pyoxigraph

from .common import SHARED, WIKIMILL, Rows, best_of, cleared, duration, expect, info, run, shell, timed

GENERATE = "wikimill generate --seed 11"
FILES = {
    "full.nt": f"{GENERATE} --entities 40000 -o full.nt",
    "full.ttl": f"{GENERATE} --entities 40000 -o full.ttl",
    "relative.ttl": r"""(echo '@base <http://www.wikidata.org/entity/> .'
        sed -E '/"/! s/wd:(Q[0-9]+)/<\1>/g' full.ttl) > relative.ttl""",
    "full.nt.zst": "zstd -qf full.nt",
    "shuffled.nt": "shuf --random-source full.nt.zst full.nt > shuffled.nt",
    "sorted.nt": "sort -S 4G full.nt > sorted.nt",
    "later.nt": "wikimill generate --seed 12 --entities 40000 -o later.nt",
    "truthy.nt": f"{GENERATE} --entities 100000 --truthy -o truthy.nt",
    "scripts.nt": f"{GENERATE} --entities 30000 --profile non-latin -o scripts.nt",
    "links.nt": f"{GENERATE} --entities 100000 --profile sitelinks -o links.nt",
    "small.nt": f"{GENERATE} --entities 2200 -o small.nt",
}


@dataclass
class Input:
    name: str
    files: list[str]
    # The file in dump order that it is compared with.
    usual: str = "full.nt"
    at_most: float | None = None
    # It has the triples of `usual`.
    is_same: bool = False


INPUTS = [
    Input("In dump order", ["full.nt"]),
    Input("The same from zstd", ["full.nt.zst"], is_same=True),
    Input("Lines shuffled", ["shuffled.nt"], at_most=3, is_same=True),
    Input("Lines sorted", ["sorted.nt"], at_most=2, is_same=True),
    Input("Turtle as Oxigraph writes it", ["oxigraph.ttl"], "full.ttl", at_most=3, is_same=True),
    Input("Turtle with relative IRIs for items", ["relative.ttl"], "full.ttl", at_most=3, is_same=True),
    Input("Two dumps with the same revisions", ["full.nt", "full.nt"]),
    Input("Two dumps in which every entity differs", ["full.nt", "later.nt"]),
    Input("Heavy in sitelinks", ["links.nt"], at_most=1.5),
    Input("Truthy", ["truthy.nt"]),
    Input("Heavy in non-Latin labels", ["scripts.nt"]),
    Input("189 real entities, with repeats", ["real.nt"], "small.nt"),
]


def prepare(work: Path) -> None:
    real = SHARED / "rdf" / "entities.nt.bz2"
    scripts = FILES | ({"real.nt": f"lbzip2 -dc '{real}' > real.nt"} if real.exists() else {})
    for file, script in scripts.items():
        if not (work / file).exists():
            shell(work, script)
    if not (work / "oxigraph.ttl").exists():
        triples = pyoxigraph.parse(path=work / "full.ttl", lenient=True)
        next(triples)
        prefixes, triples = triples.prefixes, pyoxigraph.parse(path=work / "full.ttl", lenient=True)
        pyoxigraph.serialize(triples, work / "oxigraph.ttl", prefixes=prefixes)
    shell(work, "sync")


def against_dump_order(work: Path) -> Rows:
    """Times are divided by the triples that an input has, repeats included."""
    prepare(work)
    yield ["Input", "Triples read", "`convert`", "Time a triple, against dump order", "At most", "Bytes a triple"]

    def lines(file: str) -> int:
        return int(run("wc", "-l", work / file).split()[0])

    def convert(store: str, files: list[str]) -> Callable[[], float]:
        command = partial(run, WIKIMILL, "convert", *(work / file for file in files), "-o")
        return lambda: timed(partial(command, cleared(work / store)))

    for case in (case for case in INPUTS if (work / case.files[0]).exists()):
        best = best_of(3, {"own": convert("own", case.files), "usual": convert("usual", [case.usual])})
        usual = lines(case.usual.replace(".ttl", ".nt"))
        own, held = usual if case.is_same else sum(map(lines, case.files)), info(work / "own")
        if case.is_same:
            expect(held["triples"], info(work / "usual")["triples"], case.name)
        ratio = best["own"] / own / (best["usual"] / usual)
        target = "" if case.at_most is None else f"{case.at_most:g}×{'' if ratio <= case.at_most else ', **missed**'}"
        yield [
            case.name,
            f"{own:,}",
            duration(best["own"]),
            f"{ratio:.2f}×",
            target,
            f"{held['bytes'] / held['triples']:.2f}",
        ]
