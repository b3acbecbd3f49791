"""Keeping a store current."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from io import IOBase
from typing import Any, TypeAlias

from wikimill import _native
from wikimill._arguments import StrPath, path
from wikimill._job import Job, Progress, Resources, warn
from wikimill._store import Store
from wikimill._wikis import Wikis

# A file, or an entity, merge or deletion as a dictionary.
Edit: TypeAlias = StrPath | Mapping[str, Any]


@dataclass(frozen=True)
class Updated:
    """What an update did. `store` is the store with it, since one that was open before stays as it was."""

    store: Store
    applied: int
    not_newer: int
    rejected: int
    pages: int
    changes: list[dict[str, Any]] | None


def _path_of(store: Store | StrPath) -> StrPath:
    return store.path if isinstance(store, Store) else store


def update(
    store: Store | StrPath,
    edits: Edit | Iterable[Edit],
    *,
    wikis: Wikis | StrPath | None = None,
    changes: bool = True,
    memory: str | int | None = None,
    threads: int | None = None,
    temp_dir: StrPath | None = None,
    progress: Progress = None,
) -> Updated:
    """Applies files, or entities as dictionaries, in one commit, as `wikimill update` does.

    With `wikis`, the changes are queued in its outboxes. With `changes=False`, they are not returned.
    """
    if isinstance(edits, IOBase):
        raise TypeError("pass the file's path, not the open file")
    given = [edits] if isinstance(edits, str | os.PathLike | Mapping) else list(edits)
    files = [path(edit) for edit in given if not isinstance(edit, Mapping)]
    lines = "".join(json.dumps(dict(edit)) + "\n" for edit in given if isinstance(edit, Mapping))
    if files and lines:
        raise TypeError("pass either files or dictionaries, not both")
    told = wikis if wikis is None or isinstance(wikis, Wikis) else Wikis(wikis)
    with Job(Resources(memory, threads, temp_dir, progress)) as job:
        counts, text, rejects = _native.update(
            path(_path_of(store)), (files, lines), None if told is None else told._inner, bool(changes), job
        )
    warn([], rejects)
    return Updated(_reopened(store), *counts, list(map(json.loads, text.splitlines())) if changes else None)


def compact(
    store: Store | StrPath,
    *,
    memory: str | int | None = None,
    threads: int | None = None,
    temp_dir: StrPath | None = None,
    progress: Progress = None,
) -> Store:
    """Folds the layers that updates have left into one, and opens the store again."""
    with Job(Resources(memory, threads, temp_dir, progress)) as job:
        _native.compact(path(_path_of(store)), job)
    return _reopened(store)


def _reopened(store: Store | StrPath) -> Store:
    return Store(store.path, wikis=store._wikis) if isinstance(store, Store) else Store(store)
