"""Asks one thing through the command, Python and HTTP, cold and warm, and checks that the answers agree."""

import gc
import json
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import pyarrow.csv
import pyarrow.parquet

from .common import drop_from_cache, duration, expect, timed
from .server import Server, serving

FRONTS = ["Command", "Python", "HTTP"]
# Warm runs stop at this many, or once they have taken this long.
WARM_RUNS, WARM_SECONDS = 3, 0.5


def records(file: Path) -> Any:
    if file.suffix == ".parquet":
        return pyarrow.parquet.read_table(file)
    if file.suffix == ".csv":
        # A block must hold a row, which may list thousands of authors.
        blocks, cells = pyarrow.csv.ReadOptions(block_size=64 << 20), pyarrow.csv.ParseOptions(newlines_in_values=True)
        return pyarrow.csv.read_csv(file, blocks, cells)
    with file.open() as text:
        return json.load(text)["features"] if file.suffix == ".geojson" else list(map(json.loads, text))


@dataclass
class Feature:
    """Each front gives its answer, or the file that holds it."""

    name: str
    command: Callable[[], Any] | None = None
    # It gets a function that gives the open store.
    python: Callable[[Callable[[], Any]], Any] | None = None
    http: Callable[[Server], Any] | None = None
    # What must be the same in all answers. It is not timed.
    essence: Callable[[Any], Any] = lambda answer: answer
    # Called before each run, and not timed.
    reset: Callable[[], object] = lambda: None


@contextmanager
def opened(feature: Feature, front: str, store: Path) -> Iterator[Callable[[], Any] | None]:
    """Python's first call opens the store. Nothing has it mapped afterwards, so the next front starts cold."""
    import wikimill

    if front == "HTTP" and feature.http:
        with serving(store) as server:
            yield partial(feature.http, server)
    elif front == "Python" and feature.python:
        open_store = cache(partial(wikimill.Store, store))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", wikimill.WikimillWarning)
            yield partial(feature.python, open_store)
        open_store.cache_clear()
    else:
        yield feature.command if front == "Command" else None


def through(feature: Feature, front: str, stores: list[Path]) -> tuple[str, Any] | None:
    """The cold and the warm time, and the essence of the answer. `None` if the front lacks the feature."""
    with opened(feature, front, stores[0]) as ask:
        if ask is None:
            return None
        answers: list[Any] = []

        def once() -> float:
            answers.clear()
            feature.reset()
            # Or else this run would pay for collecting the answers of others.
            gc.disable()
            seconds = timed(lambda: answers.append(ask()))
            gc.enable()
            return seconds

        for store in filter(Path.exists, stores):
            drop_from_cache(store)
        cold, warm = once(), [once()]
        while len(warm) < WARM_RUNS and sum(warm) < WARM_SECONDS:
            warm.append(once())
    answer = records(answers[0]) if isinstance(answers[0], Path) and answers[0].is_file() else answers[0]
    return f"{duration(cold)} / {duration(min(warm))}", feature.essence(answer)


def measure(feature: Feature, stores: list[Path]) -> tuple[list[str], Any]:
    """A cell for each front, and their answer. Fronts open the first store, and all are dropped from the cache."""
    results = {front: result for front in FRONTS if (result := through(feature, front, stores))}
    _, first = next(iter(results.values()))
    for front, (_, answer) in results.items():
        expect(answer, first, f"{feature.name}, through {front},")
    return [results[front][0] if front in results else "" for front in FRONTS], first
