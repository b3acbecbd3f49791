"""What the suites share."""

import json
import os
import shutil
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parents[2]
RELEASE = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release"
WIKIMILL = RELEASE / "wikimill"
SHARED = ROOT.parent / "shared" / "data"

# Each line is read whole and cut at its first two spaces, which is quicker than any real parsing.
DUCKDB_LOAD = """
CREATE OR REPLACE TABLE triples AS
SELECT s, p, line[length(s) + length(p) + 3 : -3] AS o FROM (
    SELECT line, split_part(line, ' ', 1) AS s, split_part(line, ' ', 2) AS p
    FROM read_csv(?, columns = {'line': 'VARCHAR'}, delim = '\x01', quote = '', escape = '', auto_detect = false))
"""

# The cells of each row, the header first.
Rows = Iterator[list[str]]
Key = TypeVar("Key")


def duration(seconds: float) -> str:
    unit, scale = next(((unit, scale) for unit, scale in [("s", 1), ("ms", 1e3)] if seconds * scale >= 1), ("µs", 1e6))
    return f"{rounded(seconds * scale)} {unit}"


def rounded(number: float) -> str:
    return f"{number:,.{0 if number >= 100 else 1 if number >= 10 else 2}f}"


@dataclass
class Race:
    """Less is better on both sides. The target is the least that theirs may be as a multiple of ours."""

    task: str
    ours: float
    peer: str
    theirs: float
    target: float | None = None
    unit: str | None = None

    def cells(self) -> list[str]:
        figures = (self.ours, self.theirs)
        ours, theirs = (f"{rounded(figure)} {self.unit}" if self.unit else duration(figure) for figure in figures)
        ratio = self.theirs / self.ours
        target = "" if self.target is None else f"{self.target:.3g}×{'' if ratio >= self.target else ', **missed**'}"
        return [self.task, ours, self.peer, theirs, f"{rounded(ratio)}×", target]


def races(rows: Iterable[Race]) -> Rows:
    yield ["Task", "wikimill", "Against", "Which takes", "Ratio", "Target"]
    yield from (race.cells() for race in rows)


def timed(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def best_of(runs: int, contestants: Mapping[Key, Callable[[], float]]) -> dict[Key, float]:
    """Runs them in turns, so that the machine's mood is the same for all."""
    rounds = [[contestant() for contestant in contestants.values()] for _ in range(runs)]
    return dict(zip(contestants, map(min, zip(*rounds, strict=True)), strict=True))


def run(*command: object, text: str | None = None) -> str:
    done = subprocess.run([str(word) for word in command], input=text, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{command} failed:\n{done.stderr}")
    return done.stdout


def shell(directory: Path, script: str) -> None:
    """With the release build on the path."""
    environment = os.environ | {"PATH": f"{RELEASE}{os.pathsep}{os.environ['PATH']}", "LC_ALL": "C"}
    command = ["bash", "-e", "-o", "pipefail", "-c", script]
    done = subprocess.run(command, cwd=directory, env=environment, stderr=subprocess.PIPE, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{script} failed:\n{done.stderr}")


def driver(*arguments: object, text: str | None = None) -> Any:
    return json.loads(run(RELEASE / "drivers", *arguments, text=text))


def info(directory: Path) -> Any:
    return json.loads(run(WIKIMILL, "info", directory, "--json"))


def cleared(path: Path) -> Path:
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    return path


def drop_from_cache(store: Path) -> None:
    """Pages that some process has mapped stay."""
    for file in store.iterdir():
        with file.open("rb") as opened:
            os.fsync(opened.fileno())
            os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def size_of(path: Path) -> int:
    return sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file())


def expect(found: object, expected: object, who: str) -> None:
    if found != expected:
        raise SystemExit(f"{who} gives {str(found)[:300]}, not {str(expected)[:300]}")
