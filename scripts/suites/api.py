"""`wbgetentities` with 50 random ids a call: over HTTP, and against a key-value table of compressed JSON."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

from .common import RELEASE, Race, Rows, cleared, driver, duration, expect, run
from .lookups import WRK_SCRIPT
from .questions import ten_times
from .server import serving

IDS_PER_CALL = 50
TARGET = 10_000


def random_ids(store: Path, count: int) -> list[str]:
    return run(RELEASE / "drivers", "api", "ids", store, count).split()


def against_sqlite(work: Path, entities: int) -> Iterator[Race]:
    store = ten_times(work, entities) / "store"
    database = cleared(work / "entities.sqlite")
    for call in driver("api", "narrow", store, database, text="\n".join(random_ids(store, 30_000))):
        kind = "sitefilter" if call["filter"].endswith("wiki") else "languages"
        parameters = [f"props={call['props']}"] * (call["props"].count("|") < 4)
        parameters += [f"{kind}={call['filter']}"] * bool(call["filter"])
        task = "`" + "&".join(parameters).replace("|", "\\|") + "`"
        yield Race(task, call["wikimill"], "SQLite, zstd and simd-json", call["sqlite"], 2)
    cleared(database)


def http(work: Path, entities: int) -> Rows:
    store = ten_times(work, entities) / "store"
    ids = random_ids(store, 100_000)
    calls = [ids[start : start + IDS_PER_CALL] for start in range(0, len(ids) - IDS_PER_CALL + 1, IDS_PER_CALL)]
    (work / "wrk.lua").write_text(WRK_SCRIPT)
    yield ["Reply", "Entities a second", "Bytes an entity", "p50 of a call", "Target"]
    with serving(store) as server:
        for narrowing, seconds in [("", 10), ("&props=labels&languages=en", 2)]:
            paths = [f"/w/api.php?action=wbgetentities&format=json&ids={'|'.join(call)}{narrowing}" for call in calls]
            (work / "calls").write_text("\n".join(paths))
            replies = [server.fetch(path) for path in paths[:20]]
            for call, reply in zip(calls, replies, strict=False):
                expect(
                    [one["id"] for one in json.loads(reply)["entities"].values() if "labels" in one],
                    call,
                    "wikimill",
                )
            wrk = [
                "wrk",
                "-t1",
                "-c4",
                f"-d{seconds}s",
                "-s",
                str(work / "wrk.lua"),
                server.url,
                "--",
                str(work / "calls"),
            ]
            # The first run maps the pages.
            result = [json.loads(subprocess.check_output(wrk).splitlines()[-1]) for _ in range(2)][1]
            expect(result["errors"], 0, "wrk")
            rate, size = result["per second"] * IDS_PER_CALL, sum(map(len, replies)) // len(replies) // IDS_PER_CALL
            target = "" if narrowing else f"{TARGET:,}{'' if rate >= TARGET else ', **missed**'}"
            name = f"`{narrowing[1:]}`" if narrowing else "Whole entities"
            yield [name, f"{round(rate, -2):,}", f"{size:,}", duration(result["p50 us"] / 1e6), target]
