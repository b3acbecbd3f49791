"""Look-ups against SQLite and Oxigraph, the server under load, and the start of a command."""

import json
import random
import shlex
import statistics
import subprocess
import threading
import time
import urllib.parse
from collections.abc import Iterator
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import pyoxigraph

from .common import RELEASE, WIKIMILL, Race, Rows, cleared, driver, duration, expect, run, shell
from .server import serving

# The nodes that belong to an entity, besides its articles.
OWNED = tuple(f"http://www.wikidata.org/{kind}/" for kind in ("entity/statement", "reference", "value"))

# Requests are formatted before the clock starts, and /healthz goes through the same script.
WRK_SCRIPT = """
local requests, at = {}, 0
function init(args) for path in io.lines(args[1]) do requests[#requests + 1] = wrk.format("GET", path) end end
function request() at = at % #requests + 1; return requests[at] end
function done(summary, latency)
  local e = summary.errors
  print(string.format('{"per second":%d,"p50 us":%d,"p99 us":%d,"errors":%d}', summary.requests / summary.duration * 1e6,
    latency:percentile(50), latency:percentile(99), e.status + e.connect + e.read + e.write + e.timeout))
end
"""


def sitelink_store(work: Path) -> Path:
    """Ten million sitelinks, as a store and as wikimapper's databases."""
    if not (work / "sqlite").exists():
        script = """wikimill generate --profile sitelinks --entities 1020000 | wikimill convert - -o big --force
            drivers lookups sqlite big sqlite > /dev/null; sync"""
        shell(work, script)
    return work / "big"


def random_sitelinks(work: Path) -> list[list[str]]:
    return [line.split("\t") for line in run(RELEASE / "drivers", "lookups", "keys", sitelink_store(work)).splitlines()]


def against_peers(work: Path) -> Iterator[Race]:
    found = driver("lookups", "titles", sitelink_store(work), work / "sqlite")
    for way, task in enumerate(["Title to id", "Id to title"]):
        seconds = {side: times[way] / 1e6 for side, times in found["microseconds"].items()}
        yield Race(task, seconds["wikimill"], "SQLite", seconds["sqlite"], 5)
        tuned, target = "SQLite, mapped, in one transaction", 2 if task == "Title to id" else None
        yield Race(task, seconds["wikimill"], tuned, seconds["sqlite tuned"], target)
    ours, theirs = (found["bytes"][side] / found["sitelinks"] for side in ("wikimill", "sqlite"))
    yield Race("Bytes a sitelink, both directions", ours, "SQLite", theirs, 5, "B")
    yield whole_entities(work)


def whole_entities(work: Path) -> Race:
    shell(work, "wikimill generate --entities 10000 -o full.nt; wikimill convert full.nt -o full --force")
    store, graph = work / "full", pyoxigraph.Store(cleared(work / "oxigraph"))
    graph.bulk_load(path=work / "full.nt", lenient=True)
    graph.optimize()
    listed = run(WIKIMILL, "extract", store, "--columns", "id", "--no-header").split()
    ids = random.Random(0).sample([entity for entity in listed if entity.startswith("Q")], 500)
    nodes = [pyoxigraph.NamedNode(f"http://www.wikidata.org/entity/{entity}") for entity in ids]
    about = pyoxigraph.NamedNode("http://schema.org/about")

    # The subjects are found beforehand, so that Oxigraph's time is only that of scanning its index for each.
    def subjects_of(entity: pyoxigraph.NamedNode) -> list[Any]:
        found = [entity, *(quad.subject for quad in graph.quads_for_pattern(None, about, entity))]
        for subject in found:
            for quad in graph.quads_for_pattern(subject, None, None):
                if quad.object.value.startswith(OWNED) and quad.object not in found:  # type: ignore[union-attr]
                    found.append(quad.object)  # type: ignore[arg-type]
        return found

    subjects = [subject for node in nodes for subject in subjects_of(node)]
    times, triples = [], 0
    for _ in range(3):
        started = time.perf_counter()
        triples = sum(len(list(graph.quads_for_pattern(subject, None, None))) for subject in subjects)
        times.append((time.perf_counter() - started) / len(ids))
    ours = driver("lookups", "entities", store, text="\n".join(ids))["microseconds"] / 1e6
    statements = sum(subject.value.startswith(OWNED[0]) for subject in subjects)
    entities = map(json.loads, run(WIKIMILL, "get", store, *ids).splitlines())
    expect(sum(len(claims) for entity in entities for claims in entity["claims"].values()), statements, "wikimill")
    return Race(f"A whole entity of {triples // len(ids)} triples", ours, "Oxigraph", statistics.median(times), 5)


def http(work: Path) -> Rows:
    paths = [
        "/v1/resolve?" + urllib.parse.urlencode({"site": site, "key": key}) for site, key in random_sitelinks(work)
    ]
    for name, text in {
        "wrk.lua": WRK_SCRIPT,
        "resolve": "\n".join(paths),
        "healthz": "/healthz\n" * len(paths),
    }.items():
        (work / name).write_text(text)
    with serving(work / "big") as server:
        stop = threading.Event()

        def load(name: str) -> Any:
            wrk = ["wrk", "-t1", "-c32", "-d2s", "-s", str(work / "wrk.lua"), server.url, "--", str(work / name)]
            return json.loads(subprocess.check_output(wrk).splitlines()[-1])

        def stream_tables() -> None:
            connection = HTTPConnection(server.address)
            while not stop.is_set():
                connection.request("GET", "/v1/table?columns=id,label,P31.label,enwiki,dewiki")
                response = connection.getresponse()
                assert response.status == 200
                while not stop.is_set() and response.read(1 << 18):
                    pass

        load("resolve")
        rounds = [{name: load(name) for name in ("healthz", "resolve")} for _ in range(5)]
        (tables := threading.Thread(target=stream_tables)).start()
        for one in rounds:
            one["resolve beside a table"] = load("resolve")
        stop.set()
        tables.join()
    assert not any(result["errors"] for one in rounds for result in one.values())
    yield ["Route", "Requests a second", "Of `/healthz`", "p50", "p99"]
    labels = ["`/healthz`", "`/v1/resolve`", "`/v1/resolve` while a table of every entity streams"]
    medians = [sorted((one[name] for one in rounds), key=lambda result: result["per second"])[2] for name in rounds[0]]
    for label, median in zip(labels, medians, strict=True):
        rate, delays = median["per second"], (duration(median[share] / 1e6) for share in ("p50 us", "p99 us"))
        yield [label, f"{round(rate, -2):,}", f"{rate / medians[0]['per second']:.0%}", *delays]


def latency(work: Path) -> Rows:
    yield ["Task", "Time"]
    (site, title), store = random_sitelinks(work)[0], str(sitelink_store(work))
    resolve = ["resolve", "--store", store, "--site", site, title]
    entity = run(WIKIMILL, *resolve).split()[-1]
    commands = [["--version"], resolve, ["get", store, entity], ["search", store, title, "--site", site]]
    lines = [shlex.join([str(WIKIMILL), *command]) for command in commands]
    run("hyperfine", "-N", "-w3", "-r30", "--style=none", "--export-json", work / "start.json", *lines)
    for command, result in zip(commands, json.loads((work / "start.json").read_text())["results"], strict=True):
        yield [f"`wikimill {command[0]}`, from start to exit", duration(result["median"])]
    for letters, microseconds in driver("lookups", "search", store):
        yield [f"A search of English titles by their first {letters} letters, in process", duration(microseconds / 1e6)]
