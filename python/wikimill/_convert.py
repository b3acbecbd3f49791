"""From dumps to a store."""

import datetime
import os
from collections.abc import Iterable
from typing import Literal

from wikimill import _native
from wikimill._arguments import StrPath, Texts, path, paths, words
from wikimill._job import Job, Progress, Resources, warn
from wikimill._store import Store


def convert(
    dumps: StrPath | Iterable[StrPath],
    output: StrPath,
    *,
    languages: Texts | None = None,
    only: Texts | None = None,
    index: Texts | None = None,
    syntax: Literal["nt", "ttl", "json"] | None = None,
    base: str | None = None,
    concept_uri: str | None = None,
    date: str | datetime.date | None = None,
    strict: bool = False,
    allow_truncated: bool = False,
    force: bool = False,
    ignore_free_space: bool = False,
    mirror: str | None = None,
    contact: str | None = None,
    memory: str | int | None = None,
    threads: int | None = None,
    temp_dir: StrPath | None = None,
    progress: Progress = None,
) -> Store:
    """Converts one dump, or merges several, and opens the store. The options are those of `wikimill convert`.

    A name such as "all-ttl" is converted while it downloads. After Ctrl-C or a crash, the same call continues where
    it stopped.
    """
    choices = {
        "languages": None if languages is None else words("languages", languages),
        "only": None if only is None else words("only", only),
        "index": words("index", index),
        "syntax": syntax,
        "base": base,
        "concept_uri": concept_uri,
        "date": date.strftime("%Y-%m-%d") if isinstance(date, datetime.date) else date,
        "strict": bool(strict),
        "allow_truncated": bool(allow_truncated),
        "force": bool(force),
        "ignore_free_space": bool(ignore_free_space),
        "mirror": mirror,
        "contact": contact or os.environ.get("WIKIMILL_CONTACT"),
    }
    with Job(Resources(memory, threads, temp_dir, progress)) as job:
        notes, rejects = _native.convert(paths(dumps), path(output), choices, job)
    warn(notes, rejects)
    return Store(output)
