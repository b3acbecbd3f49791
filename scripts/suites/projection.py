"""What cannot be shared among cores, the most disk that a conversion takes, and the real dump's projected time."""

import json
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from .common import WIKIMILL, Rows, cleared, driver, info, run, shell
from .scale import generate, limited

REAL_TRIPLES = 21e9
ENTITIES = 200_000


def prepare(work: Path) -> None:
    if not (work / "dump.ttl.bz2").exists():
        shell(work, f"wikimill generate --entities {ENTITIES} -o dump.ttl; lbzip2 -k dump.ttl; sync")


def allocated(directory: Path) -> Iterator[int]:
    for parent, _, names in os.walk(directory):
        for name in names:
            with suppress(FileNotFoundError):
                yield (Path(parent) / name).stat().st_blocks * 512


def peak_disk(store: Path, convert: Callable[[], object]) -> float:
    """As a multiple of the finished store, looked at twenty times a second."""
    peak, done = 0, threading.Event()

    def watch() -> None:
        nonlocal peak
        while not done.wait(0.05):
            peak = max(peak, sum(allocated(store.with_suffix(".partial"))))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        convert()
    finally:
        done.set()
        watcher.join()
    return peak / sum(allocated(store))


def at_most(figure: float, target: float, text: str) -> list[str]:
    return [text.format(figure), text.format(target) + ("" if figure <= target else ", **missed**")]


def real_dump(work: Path) -> Rows:
    prepare(work)
    store = cleared(work / "store")
    yield ["Measure", "Figure", "At most"]
    shares = driver("convert", "shares", work / "dump.ttl.bz2", store, "256MiB")
    serial = shares["serial"] / (shares["serial"] + shares["parallel"])
    (work / "shares.json").write_text(json.dumps(shares))
    yield ["Serial share, from `.ttl.bz2`, with runs that spill", *at_most(serial, 0.015, "{:.1%}")]

    from_file = partial(run, WIKIMILL, "convert", work / "dump.ttl.bz2", "-o", cleared(store))
    yield ["Peak disk with checkpoints, to the store's size", *at_most(peak_disk(store, from_file), 1.5, "{:.2f}×")]

    packed, plain = (
        min(limited(2048, "convert", work / name, "-o", cleared(store)).cpu_seconds for _ in range(2))
        for name in ("dump.ttl.bz2", "dump.ttl")
    )
    decoding = (packed - plain) / shares["triples"]
    yield ["CPU a triple for bzip2 and its SHA-1", f"{1e9 * decoding:.0f} ns", ""]

    costs, feed = [], f"{generate(1e9)} --syntax ttl"
    peak = peak_disk(cleared(store), lambda: costs.append(limited(2048, "convert", "-", "-o", store, feed=feed)))
    held = info(store)
    converting = costs[0].cpu_seconds / held["triples"]
    yield [f"CPU a triple for the rest, on {held['triples']:,} triples", f"{1e9 * converting:.0f} ns", ""]
    yield ["Its peak disk, to the store's size", *at_most(peak, 1.5, "{:.2f}×")]
    yield ["Its heap", str(costs[0]), ""]
    yield ["Its bytes a triple", f"{held['bytes'] / held['triples']:.2f}", ""]
    for cores in (2, 8, 16):
        minutes = REAL_TRIPLES * (decoding + converting) / 60 * (serial + (1 - serial) / cores)
        cells = at_most(minutes, 15, "{:.0f} min") if cores == 16 else [f"{minutes:.0f} min", ""]
        yield [f"**Projected:** the real dump on {cores} cores", *cells]
