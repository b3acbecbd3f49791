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

from .common import WIKIMILL, Rows, cleared, drop_from_cache, duration, info, run, shell, timed
from .updates import edits, snapshot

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
NEW_ENTITY = '{"type":"item","id":"Q2000000000","lastrevid":1,"labels":{"en":{"language":"en","value":"New"}}}'
MANY_IDS = "seq 20000000 | sed s/^/Q/"
USAGE_ROWS = 5_000_000
# Options of `extract` that meet the longest lists and the largest sets of a generated dump.
LARGE_TABLES = {
    "`--explode` beside another long list": "-c id,author=P2093:all,P2093/P1545,all=P2093,P2860 --explode author",
    "Closures": "-c 'id,P279+,count(P31.P279*),P131+.label'",
    "Steps backwards": "-c 'id,^P27,^P2860.label,count(^P31),count(^P17[P625])'",
    **{f"`--long {kind}`": f"--long {kind}" for kind in ("terms", "sitelinks", "claims", "statements")},
}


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
            # Some commands end within a few milliseconds.
            while not done.wait(min(0.02, (time.perf_counter() - started) / 20)):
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
    drop_from_cache(store)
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


def peak(*arguments: object, feed: str = "true") -> str:
    """A command that fails has said why on standard error, and the others still run."""
    try:
        return str(limited(256, *arguments, feed=feed))
    except SystemExit:
        return "**fails**"


def on_any_store(store: Path, feed: str) -> dict[str, str]:
    peaks = {
        "`convert`": peak("convert", "-", "-o", store, "--force", "--threads", "8", feed=feed),
        "Triples": f"{info(store)['triples']:,}",
        "`verify`": peak("verify", store),
        "`export`": peak("export", store, *["--limit", "1"] * (HUGE_ENTITY in feed)),
        "`extract`": peak("extract", store, "--columns", "id,label,P31" if "generate" in feed else "id,P31"),
    }
    # Two stores with the same files would be compared without reading them.
    copy = snapshot(store)
    peaks["`update` of one entity"] = peak("update", copy, "-", feed=f"echo '{NEW_ENTITY}'")
    peaks["`compact` after one"] = peak("compact", copy)
    peaks["`diff` after one"] = peak("diff", store, copy)
    cleared(copy)
    return peaks


def on_the_dumps_shapes(work: Path, entities: int) -> dict[str, str]:
    """The store in `work` has so many generated entities. Later commands read what earlier ones wrote."""
    (out := cleared(work / "out")).mkdir()
    store, copy, dump = work / "store", snapshot(work / "store"), generate(entities * TRIPLES_PER_ENTITY)
    shell(
        out,
        f"""{dump} | unindexed unindexed -
        wikimill generate --entities {entities // 10} -o tenth.ttl
        wikimill extract {store} --columns id,label,enwiki.title,born=P569.year:first -o table.csv
        drivers usage generate {USAGE_ROWS} > enwiki-latest-wbc_entity_usage.sql""",
    )
    changed = edits(work, entities // 10, "json.zst")
    commands = {name: f"extract {store} {options} -o {out}/rows.parquet" for name, options in LARGE_TABLES.items()} | {
        "`extract` to SQLite, with `--report`": f"extract {store} -c id,label,P2093 -o {out}/t.db --report {out}/t.html",
        "`extract` to GeoJSON": f"extract {store} -c id,label,P625:first --format geojson",
        "`enrich` by title": f"enrich {store} {out}/table.csv --by enwiki.title --site enwiki --columns P17.label",
        "`enrich` by id, with long lists": f"enrich {store} {out}/table.csv --by id --columns P2093,P2860.label",
        "`enrich` by name": f"enrich {store} {out}/table.csv --by label --name --evidence born=P569 --columns P31",
        "`describe`": f"describe {store}",
        "`export --with-labels`": f"export {store} --class Q13442814 --with-labels",
        "`export` as JSON": f"export {store} --format wikibase",
        "`usage derive`": f"usage derive {out}/wikis {store} --wiki enwiki --columns label,P31.label,P131+.label",
        "`update --wikis` of a tenth": f"update {copy} {changed} --wikis {out}/wikis",
        "`compact` after a tenth": f"compact {copy}",
        "`diff` after a tenth": f"diff {store} {copy}",
        "`extract --changed-since`": f"extract {copy} -c id,label,P2093 --changed-since {store}",
        "`index`": f"index {out}/unindexed",
        **{
            f"`convert --part {part}/2` of a tenth": f"convert {out}/tenth.ttl --part {part}/2 -o {out}/part{part}"
            for part in (1, 2)
        },
        "`link`": f"link {out}/part1 {out}/part2 -o {out}/linked",
        "`import`": f"import {out}/imported {out}/enwiki-latest-wbc_entity_usage.sql",
    }
    peaks = {name: peak(*shlex.split(command)) for name, command in commands.items()}
    from_pipes = {
        "`extract` from the dump": (dump, f"extract - -c id,label,P2093,P50.label --temp-dir {out}"),
        "`extract --ids`, 20 million": (MANY_IDS, f"extract {store} --ids - -c id,label"),
        "`export --ids`, 20 million": (MANY_IDS, f"export {store} --ids -"),
        "`usage set`": (f"{WIKIMILL} usage export {out}/imported --format jsonl", f"usage set {out}/wikis -"),
    }
    peaks |= {name: peak(*shlex.split(command), feed=feed) for name, (feed, command) in from_pipes.items()}
    peaks["`usage compact`"] = peak("usage", "compact", out / "wikis")
    for path in (out, copy, changed):
        cleared(path)
    return peaks


def ceiling(work: Path, entities: int) -> Rows:
    dump = generate(entities * TRIPLES_PER_ENTITY)
    # `shuf` would hold the whole dump, so lines are dealt in turn onto piles, and each pile is shuffled.
    deal = f"split -n r/16 --filter 'zstd -1qf -o $FILE.zst' - {work}/pile-"
    piles = f'for pile in {work}/pile-*.zst; do zstd -dc "$pile" | shuf; rm "$pile"; done'
    others = {
        "Shuffled": f"{dump} | {deal} && {piles}",
        "One entity": HUGE_ENTITY,
        "It without `wdt:`": f"{HUGE_ENTITY} | grep -v /direct/",
        "50,000 predicates": MANY_PREDICATES,
    }
    store = work / "store"
    in_order = on_any_store(store, dump) | on_the_dumps_shapes(work, entities)
    columns = [in_order, *(on_any_store(cleared(store), feed) for feed in others.values())]
    cleared(store)
    yield ["Command", "In dump order", *others]
    for name in sorted(in_order, key=lambda name: name != "Triples"):
        yield [name, *(column.get(name, "") for column in columns)]
