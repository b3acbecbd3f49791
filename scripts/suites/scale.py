"""Time and memory as dumps grow, and on awkward ones. The heap is limited from outside by Linux's RLIMIT_DATA."""

import json
import os
import resource
import shlex
import subprocess
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from .common import WIKIMILL, Rows, cleared, duration, info, run, shell, timed

TRIPLES_PER_ENTITY = 170
CITY_TABLE = ["--class", "Q515", "--columns", "id,label,P17.label,enwiki"]
WIKIDATA = "http://www.wikidata.org/"
FAR_NUMBERS = range(2_000_000_000, 2_000_000_500)
ENTITY = "<http://www.wikidata.org/entity/Q1>"
HUGE_ENTITY = f"""seq 1250000 | awk '{{
    node = sprintf("<http://www.wikidata.org/entity/statement/Q1-%08d-0000-4000-8000-000000000000>", $1)
    print "{ENTITY} <http://www.wikidata.org/prop/P1>", node, "."
    print "{ENTITY} <http://www.wikidata.org/prop/direct/P1> \\"value", $1 "\\" ."
    print node, "<http://www.wikidata.org/prop/statement/P1> \\"value", $1 "\\" ."
    print node, "<http://wikiba.se/ontology#rank> <http://wikiba.se/ontology#NormalRank> ." }}'"""
MANY_PREDICATES = """seq 5000000 | awk '{
    kind = $1 % 2 ? "http://www.wikidata.org/prop/direct/P" : "http://example.org/predicate/"
    print "<http://www.wikidata.org/entity/Q" int($1 / 50) + 1 "> <" kind $1 % 50000 + 1 "> \\"" $1 "\\" ." }'"""


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    heap_mib: float

    def __str__(self) -> str:
        return f"{self.heap_mib:.0f} MiB"


def limited(mebibytes: int, *arguments: object, feed: str = "true") -> Cost:
    """Runs wikimill on the output of the shell command `feed`, with that much heap."""
    command = [str(WIKIMILL), *map(str, arguments), "--memory", f"{mebibytes}MiB"]
    source = subprocess.Popen(["bash", "-o", "pipefail", "-c", feed], stdout=subprocess.PIPE)
    started, peak, done = time.perf_counter(), 0, threading.Event()
    with subprocess.Popen(command, stdin=source.stdout, stdout=subprocess.DEVNULL) as child:
        resource.prlimit(child.pid, resource.RLIMIT_DATA, (mebibytes << 20, mebibytes << 20))

        def watch() -> None:
            nonlocal peak
            while not done.wait(0.02):
                lines = Path(f"/proc/{child.pid}/status").read_text().splitlines()
                peak = max([peak, *(int(line.split()[1]) for line in lines if line.startswith("VmData"))])

        watcher = threading.Thread(target=watch)
        watcher.start()
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        seconds = time.perf_counter() - started
        done.set()
        watcher.join()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        source.kill()
    if source.wait() or status:
        raise SystemExit(f"{shlex.join(command)} failed")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, peak / 1024)


def cold_and_warm(store: Path, *arguments: object) -> str:
    for file in store.iterdir():
        with file.open("rb") as opened:
            os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    times = [timed(lambda: run(WIKIMILL, *arguments)) for _ in range(3)]
    return f"{duration(times[0])} / {duration(min(times[1:]))}"


def generate(triples: float) -> str:
    return f"{shlex.quote(str(WIKIMILL))} generate --entities {round(triples / TRIPLES_PER_ENTITY)} 2>/dev/null"


def growth(work: Path, sizes: list[float]) -> Rows:
    yield [
        "Triples",
        "Time a triple",
        "CPU a triple",
        "Heap",
        "Bytes a triple",
        "`resolve`",
        "`get`",
        "City table",
        "`verify`",
    ]
    yield from (grow(work, triples) for triples in sizes)


def past_32_bits(work: Path) -> Rows:
    """Without the times of `growth`, so that it may share the machine for its half hour."""
    for row in growth(work, [4.4e9]):
        yield [row[0], *row[3:5]]


def grow(work: Path, triples: float) -> list[str]:
    store, tail = work / "store", work / "tail.nt"
    tail.write_text("\n".join(far_end()) + "\n")
    feed = f"{generate(triples)} && cat {shlex.quote(str(tail))}"
    cost = limited(2048, "convert", "-", "-o", store, "--force", feed=feed)
    held = info(store)
    cities = run(WIKIMILL, "extract", store, *CITY_TABLE, "--key", "enwiki", "--format", "jsonl").splitlines()
    city = json.loads(cities[-1])
    if run(WIKIMILL, "resolve", "--store", store, city["enwiki"]).split() != [city["enwiki"], city["id"]]:
        raise SystemExit(f"{city} does not resolve")
    cells = [
        f"{held['triples']:,}",
        f"{1e9 * cost.seconds / held['triples']:.0f} ns",
        f"{1e9 * cost.cpu_seconds / held['triples']:.0f} ns",
        f"{cost.heap_mib:.0f} MiB",
        f"{held['bytes'] / held['triples']:.2f}",
        cold_and_warm(store, "resolve", "--store", store, city["enwiki"]),
        cold_and_warm(store, "get", store, city["id"]),
        cold_and_warm(store, "extract", store, *CITY_TABLE),
    ]
    check_far_end(store, work / "far.ids")
    cells.append(duration(limited(2048, "verify", store).seconds))
    cleared(store)
    return cells


def far_end() -> list[str]:
    """Entities to put after the generated ones, with ids, references and titles that those do not have."""
    lines = []
    for number in FAR_NUMBERS:
        entity, statement = f"<{WIKIDATA}entity/Q{number}>", f"<{WIKIDATA}entity/statement/Q{number}-far>"
        reference, article = f"<{WIKIDATA}reference/{'f' * 30}{number}>", f"<https://en.wikipedia.org/wiki/Far{number}>"
        data = f"<https://www.wikidata.org/wiki/Special:EntityData/Q{number}>"
        lines += [
            f"{data} <http://www.w3.org/1999/02/22-rdf-syntax-ns#type> <http://schema.org/Dataset> .",
            f'{entity} <http://www.w3.org/2000/01/rdf-schema#label> "Far {number}"@en .',
            f"{entity} <{WIKIDATA}prop/P1> {statement} .",
            f"{statement} <http://www.w3.org/ns/prov#wasDerivedFrom> {reference} .",
            f"{reference} <{WIKIDATA}prop/reference/P854> <https://zz.example/{number}> .",
            f"{article} <http://schema.org/about> {entity} .",
            f"{article} <http://schema.org/isPartOf> <https://en.wikipedia.org/> .",
        ]
    return lines


def check_far_end(store: Path, ids: Path) -> None:
    ids.write_text("".join(f"Q{number}\n" for number in FAR_NUMBERS))
    found = [
        line
        for line in run(WIKIMILL, "export", store, "--ids", ids).splitlines()
        if "/ontology#Dump>" not in line and "#wikiGroup>" not in line
    ]
    if sorted(found) != sorted(far_end()):
        raise SystemExit("the far end of the store is wrong")


def ceiling(work: Path) -> Rows:
    yield ["Input", "Triples", "Bytes a triple", "`convert`", "`verify`", "`export`", "`extract`", "`diff`"]
    # `shuf` would hold all 16 GB, so lines are dealt in turn onto piles, and each pile is shuffled.
    deal = f"split -n r/16 --filter 'zstd -1qf -o $FILE.zst' - {work}/pile-"
    piles = f'for pile in {work}/pile-*.zst; do zstd -dc "$pile" | shuf; rm "$pile"; done'
    inputs = {
        "In dump order": generate(1e8),
        "Shuffled": f"{generate(1e8)} | {deal} && {piles}",
        "One entity": HUGE_ENTITY,
        "50,000 predicates": MANY_PREDICATES,
    }
    store = work / "store"
    for name, feed in inputs.items():
        costs = [
            limited(256, "convert", "-", "-o", store, "--force", feed=feed),
            limited(256, "verify", store),
            limited(256, "export", store, *["--limit", "1"] * (feed == HUGE_ENTITY)),
            limited(256, "extract", store, "--columns", "id,label,P31" if "generate" in feed else "id,P31"),
            limited(256, "diff", store, store),
        ]
        held = info(store)
        yield [name, f"{held['triples']:,}", f"{held['bytes'] / held['triples']:.2f}", *map(str, costs)]
        cleared(store)
