"""Asking a store, and comparing two."""

import json
from collections.abc import Hashable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar, cast

from wikimill import _native
from wikimill._arguments import Ids, StrPath, Texts, count, opened, table_choices, words
from wikimill._arguments import path as expanded
from wikimill._frames import Frame
from wikimill._job import Job, Progress, Resources, warn
from wikimill._table import Table
from wikimill._wikis import Wikis

FrameT = TypeVar("FrameT")


class Store(_native.Source):
    """A converted dump. It is mapped, not loaded, so threads and processes share it for nothing.

    With `wikis`, `resolve` and tables also know that directory's redirects and page ids. A pickled store is its path.
    """

    path: Path
    _inner: _native.Store
    _wikis: Wikis | None
    _has_warned = False

    def __new__(cls, path: StrPath, wikis: Wikis | StrPath | None = None) -> "Store":  # noqa: PYI034
        native = _native.Store(expanded(path))
        if wikis is not None and not isinstance(wikis, Wikis):
            wikis = Wikis(wikis)
        self = super().__new__(cls, native, None if wikis is None else wikis._inner)
        self.path, self._inner, self._wikis = expanded(path).absolute(), native, wikis
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.path, self._wikis)

    def __repr__(self) -> str:
        return f"wikimill.Store({str(self.path)!r})"

    def info(self) -> dict[str, Any]:
        """As `wikimill info --json`."""
        return dict(json.loads(self._inner.info()))

    def get(
        self,
        entity: str,
        *,
        lang: Texts | None = None,
        parts: Texts | None = None,
        format: Literal["simple", "wikibase"] = "simple",
    ) -> dict[str, Any]:
        """An entity, or the one that it was merged into, as `wikimill get` gives it. An unknown id is an error."""
        text, warning = self._inner.get(entity, words("parts", parts), words("lang", lang), format)
        if warning is not None and not self._has_warned:
            self._has_warned = True
            warn([warning])
        return dict(json.loads(text))

    def search(
        self,
        query: str,
        site: str | None = None,
        *,
        lang: Texts | None = None,
        classes: Texts | None = None,
        type: Literal["item", "property", "lexeme"] | None = None,
        limit: int = 10,
    ) -> list[dict[str, Any]]:
        """Entities by name, or with `site` by that wiki's titles, best first, as `wikimill search --json` gives them."""
        among = words("lang", lang), words("classes", classes), type
        hits, notes = self._inner.search(query, site, among, count("limit", limit))
        warn(notes)
        return list(json.loads(hits))

    def table(
        self,
        columns: Texts,
        *,
        classes: Texts | None = None,
        where: Texts | None = None,
        ids: Ids | None = None,
        limit: int | None = None,
        ranks: Literal["best", "all"] | None = None,
        lang: Texts | None = None,
        key: str | None = None,
        explode: str | None = None,
        changed_since: "Store | StrPath | None" = None,
        memory: str | int | None = None,
        threads: int | None = None,
        progress: Progress = None,
    ) -> Table:
        """A row for each chosen entity, in order of id. The options are those of `wikimill extract`."""
        choices = table_choices(columns, classes, where, ids, lang, limit, ranks=ranks, key=key, explode=explode)
        earlier = None if changed_since is None else opened(changed_since)
        return self._table(choices, earlier, Resources(memory, threads, None, progress))

    def long(
        self,
        kind: Literal["terms", "sitelinks", "claims", "statements", "redirects", "titles"],
        *,
        classes: Texts | None = None,
        where: Texts | None = None,
        ids: Ids | None = None,
        limit: int | None = None,
        ranks: Literal["best", "all"] | None = None,
        lang: Texts | None = None,
        site: Texts | None = None,
        property: Texts | None = None,
        memory: str | int | None = None,
        threads: int | None = None,
        progress: Progress = None,
    ) -> Table:
        """A row for each fact of the chosen entities, in order of id, as `wikimill extract --long` writes them."""
        sites, properties = words("site", site), words("property", property)
        choices = table_choices([], classes, where, ids, lang, limit, ranks=ranks, long=kind)
        choices |= {"site": sites, "property": properties}
        return self._table(choices, None, Resources(memory, threads, None, progress))

    def _table(self, choices: dict[str, Any], earlier: _native.Store | None, resources: Resources) -> Table:
        choices["wikis"] = None if self._wikis is None else self._wikis.path
        with Job(resources) as job:
            return Table(_native.Table(self._inner, earlier, choices, job), resources)

    def describe(
        self,
        *,
        classes: Texts | None = None,
        where: Texts | None = None,
        ids: Ids | None = None,
        limit: int | None = None,
        ranks: Literal["best", "all"] | None = None,
        lang: Texts | None = None,
        memory: str | int | None = None,
        threads: int | None = None,
        progress: Progress = None,
    ) -> dict[str, Any]:
        """The properties that the chosen entities have, as `wikimill describe --json` gives them."""
        choices = table_choices([], classes, where, ids, lang, limit, ranks=ranks)
        choices["wikis"] = None if self._wikis is None else self._wikis.path
        with Job(Resources(memory, threads, None, progress)) as job:
            return dict(json.loads(_native.describe(self._inner, choices, job)))

    def enrich(
        self,
        frame: FrameT,
        by: Hashable,
        columns: Texts,
        *,
        site: str | None = None,
        property: str | None = None,
        name: bool = False,
        evidence: Mapping[Any, str] | None = None,
        classes: Texts | None = None,
        where: Texts | None = None,
        ranks: Literal["best", "all"] | None = None,
        lang: Texts | None = None,
        memory: str | int | None = None,
        threads: int | None = None,
        progress: Progress = None,
    ) -> FrameT:
        """A data frame of pandas, Polars or Arrow, followed by `wikidata_id`, `match`, `columns` and `candidates`.

        The column `by` has the keys. The options are those of `wikimill enrich`, and `frame` itself is not changed.
        `evidence` has the path that each of some other columns is compared with, such as `{"born": "P569"}`.
        """
        own, choices = Frame(frame), table_choices(columns, classes, where, None, lang, None, ranks=ranks)
        wikis, taken = None if self._wikis is None else self._wikis._inner, [str(each) for each in own.names]
        clues = [(str(column), path, own.texts(column)) for column, path in (evidence or {}).items()]
        with Job(Resources(memory, threads, None, progress)) as job:
            added = _native.AddedColumns(
                self._inner, wikis, own.column(by), (site, property, name, clues), choices, taken, job
            )
        warn(added.notes)
        return cast(FrameT, own.followed_by(added))


def diff(
    old: Store | StrPath,
    new: Store | StrPath,
    *,
    force: bool = False,
    memory: str | int | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> Iterator[dict[str, Any]]:
    """Yields a change for each entity that differs, in order of id, as `wikimill diff` prints them."""
    shown = Job(Resources(memory, threads, None, progress))
    with shown as job:
        changes = _native.Diff(opened(old), opened(new), force, job)

    def read() -> Iterator[dict[str, Any]]:
        with shown:
            while (lines := changes.next_lines()) is not None:
                yield from map(json.loads, lines.splitlines())

    return read()
