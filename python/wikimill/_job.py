"""What long work may use, and how it shows its progress."""

import sys
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from types import TracebackType
from typing import Any, TypeAlias

from wikimill import _native
from wikimill._arguments import StrPath, path
from wikimill.errors import RejectedLinesWarning, WikimillWarning

# None shows bars in a terminal or notebook. A function gets the phase, how much is done, and the total if known.
Progress: TypeAlias = bool | Callable[[str, int, int | None], object] | None


@dataclass(frozen=True)
class Resources:
    memory: str | int | None
    threads: int | None
    temp_dir: StrPath | None
    progress: Progress


class Job:
    """Gives the native half's job, and clears its bar at the end."""

    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._shown = resources.progress
        if self._shown is None:
            self._shown = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
        self._phase: str | None = None
        self._bar: Any = None

    def __enter__(self) -> _native.Job:
        resources = self._resources
        temp_dir = None if resources.temp_dir is None else path(resources.temp_dir)
        memory = None if resources.memory is None else str(resources.memory)
        return _native.Job(memory, resources.threads, temp_dir, self._report)

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, at: TracebackType | None) -> None:
        self._clear()
        if (note := _native.Job.take_note()) and error is None:
            warnings.warn(note, WikimillWarning, stacklevel=3)

    def _clear(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._phase = self._bar = None

    def _report(self, phase: str | None, done: int, total: int | None, unit: str) -> None:
        if phase is None:
            self._clear()
        elif callable(self._shown):
            self._shown(phase, done, total)
        elif done == total:
            self._clear()
        elif self._shown:
            if phase != self._phase:
                # Importing it takes longer than most commands.
                from tqdm.auto import tqdm

                self._clear()
                unit = unit if unit == "B" else f" {unit}"
                self._bar = tqdm(desc=phase, initial=done, total=total, unit=unit, unit_scale=True, leave=False)
                self._phase = phase
            self._bar.update(done - self._bar.n)


def warn(notes: Iterable[str], rejects: str | None = None) -> None:
    for note in notes:
        warnings.warn(note, WikimillWarning, stacklevel=3)
    if rejects:
        warnings.warn(rejects, RejectedLinesWarning, stacklevel=3)
