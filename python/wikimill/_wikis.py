"""Which pages use which entity, and which of them a change reaches."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

from wikimill import _native
from wikimill._arguments import (
    Ids,
    StoreOrPath,
    StrPath,
    Texts,
    count,
    is_frame,
    is_gap,
    opened,
    paths,
    table_choices,
    words,
)
from wikimill._arguments import path as expanded
from wikimill._job import Job, Progress, Resources, warn
from wikimill.errors import MissingFileError

# As a dictionary, or as a line of JSON.
Record: TypeAlias = Mapping[str, Any] | str | bytes
Limits: TypeAlias = Literal["wikibase", "wikimedia", "none"]

# Updates are committed, and changes coalesced, this many at a time.
BATCH = 20_000
# The empty batch that tells a dispatcher that no more changes follow.
END: tuple[int, list[str]] = (0, [])


class Page(NamedTuple):
    wiki: str
    id: int
    title: str | None


class Usage(NamedTuple):
    entity: str
    aspect: str


class Wikis(_native.Source):
    """A wikis directory. Threads, processes and commands may all read and write it at once.

    `resolve` works on its `page`, `page_props` and `redirect` tables, with no store. A pickled one is its path.
    """

    path: Path
    _inner: _native.Wikis

    def __new__(cls, path: StrPath, *, create: bool = False) -> "Wikis":  # noqa: PYI034
        absolute = expanded(path).absolute()
        if not create and not absolute.exists():
            raise MissingFileError(f"{path} does not exist; pass create=True to start a wikis directory there")
        native = _native.Wikis(absolute, bool(create))
        self = super().__new__(cls, None, native)
        self.path, self._inner = absolute, native
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.path,)

    def __repr__(self) -> str:
        return f"wikimill.Wikis({str(self.path)!r})"

    def names(self) -> list[str]:
        """The wikis that it holds."""
        return self._inner.names()

    def pages(
        self,
        entity: str,
        wiki: Texts | None = None,
        *,
        aspect: Texts | None = None,
        exact: bool = False,
        overlapping: bool = True,
    ) -> list[Page]:
        """The pages that use an entity. The aspect `L.en` also finds `L` and `X`, unless `exact` is set.

        `overlapping=False` is another way to say `exact=True`.
        """
        found = self._inner.pages(entity, words("wiki", wiki), words("aspect", aspect), exact or not overlapping)
        return [Page(name, *page) for name, ids, titles in found for page in zip(ids, titles, strict=True)]

    def entities(self, page: int | str, wiki: str) -> list[Usage]:
        """What a page uses. An integer is its id, and a string its title."""
        return [
            Usage(*usage)
            for usage in self._inner.entities(page if isinstance(page, str) else count("page", page), wiki)
        ]

    def subscribers(self, entity: str) -> list[str]:
        """The wikis on which some page uses an entity."""
        return self._inner.subscribers(entity)

    def top(self, wiki: Texts | None = None, *, limit: int = 20) -> list[dict[str, Any]]:
        """The most used entities: entity, pages and wikis."""
        return list(json.loads(self._inner.top(words("wiki", wiki), count("limit", limit))))

    def import_sql(
        self,
        files: StrPath | Iterable[StrPath],
        wiki: str | None = None,
        *,
        force: bool = False,
        memory: str | int | None = None,
        threads: int | None = None,
        temp_dir: StrPath | None = None,
        progress: Progress = None,
    ) -> list[tuple[str, str, int]]:
        """As `wikimill import`: all files take effect, or none. Gives each one's wiki, table and number of rows.

        A dump that is older than the table it would replace is refused, unless `force` is set.
        """
        with Job(Resources(memory, threads, temp_dir, progress)) as job:
            imported, notes, rejects = self._inner.import_sql(paths(files), wiki, force, job)
        warn(notes, rejects)
        return imported

    def set(self, updates: Record | Iterable[Record], *, limits: Limits = "wikibase", batch_size: int = BATCH) -> None:
        """As `wikimill usage set`; the updates are on the disk when it returns. A bad one refuses its whole batch."""
        for first, batch in _batches(updates, batch_size):
            self._inner.set(batch, first, limits)

    def derive(
        self,
        store: StoreOrPath,
        wiki: str,
        columns: Texts,
        *,
        classes: Texts | None = None,
        where: Texts | None = None,
        ids: Ids | None = None,
        limit: int | None = None,
        ranks: Literal["best", "all"] | None = None,
        lang: Texts | None = None,
        add: bool = False,
        limits: Limits = "wikibase",
        memory: str | int | None = None,
        threads: int | None = None,
        progress: Progress = None,
    ) -> int:
        """As `wikimill usage derive`: records what an infobox of these columns reads. Gives the number of pages."""
        choices = table_choices(columns, classes, where, ids, lang, limit, ranks=ranks)
        with Job(Resources(memory, threads, None, progress)) as job:
            pages, notes = self._inner.derive(opened(store), wiki, choices, limits, add, job)
        warn(notes)
        return pages

    def dispatch(
        self,
        changes: Record | Iterable[Record],
        *,
        store: StoreOrPath | None = None,
        repository: str = "wikidatawiki",
        implicit_descriptions: bool = True,
        batch_size: int = BATCH,
    ) -> Iterator[dict[str, Any]]:
        """Yields the pages that changes reach, as `wikimill dispatch` prints them."""
        dispatcher = _native.Dispatcher(
            self._inner, None if store is None else opened(store), repository, implicit_descriptions
        )
        for first, batch in chain(_batches(changes, batch_size), [END]):
            _, lines = dispatcher.run(batch, first, False)
            # Parsing one array is quicker than parsing each line.
            yield from json.loads(b"[" + b",".join(lines.splitlines()) + b"]")

    def queue(
        self,
        changes: Record | Iterable[Record],
        *,
        store: StoreOrPath | None = None,
        repository: str = "wikidatawiki",
        implicit_descriptions: bool = True,
        batch_size: int = BATCH,
    ) -> int:
        """As `dispatch`, but into each wiki's durable outbox. Gives the number of messages."""
        dispatcher = _native.Dispatcher(
            self._inner, None if store is None else opened(store), repository, implicit_descriptions
        )
        return sum(
            dispatcher.run(batch, first, True)[0] for first, batch in chain(_batches(changes, batch_size), [END])
        )

    def outbox(self, wiki: str, *, after: int | None = None, limit: int = 100) -> list[dict[str, Any]]:
        """A wiki's unacknowledged messages in order, each with its `cursor`."""
        return [
            json.loads(message)
            for message in self._inner.outbox(wiki, after and count("after", after), count("limit", limit))
        ]

    def acknowledge(self, wiki: str, cursor: int) -> None:
        """Drops a wiki's messages up to and including a cursor."""
        self._inner.acknowledge(wiki, count("cursor", cursor))


def _batches(records: Record | Iterable[Record], size: int) -> Iterator[tuple[int, list[str]]]:
    """Yields batches of JSON texts, each with its first record's number. A failing source loses no earlier record."""
    if is_frame(records) or isinstance(records, os.PathLike):
        raise TypeError("pass dictionaries or lines of JSON, such as frame.to_dict('records') or an open file")
    source = iter([records] if isinstance(records, str | bytes | Mapping) else records)
    first, failure = 1, None
    while failure is None:
        taken: list[Record] = []
        try:
            taken.extend(islice(source, max(size, 1)))
        except (Exception, KeyboardInterrupt) as error:  # noqa: BLE001
            failure = error
        if taken:
            yield first, [_json(record) for record in taken]
        elif failure is None:
            return
        first += len(taken)
    raise failure


def _json(record: Record) -> str:
    if isinstance(record, str | bytes):
        return record if isinstance(record, str) else record.decode()
    # A data frame's gap leaves the field as it is, where None can mean something: it disconnects a page's item.
    return json.dumps(
        {key: value for key, value in record.items() if value is None or not is_gap(value)}, default=_plain
    )


def _plain(value: object) -> object:
    """Data frames hold NumPy's numbers and arrays."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, set | frozenset):
        return list(value)
    raise TypeError(f"a {type(value).__name__} cannot be part of an update or a change")
