from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Literal, SupportsIndex, final, overload

from typing_extensions import Self, disjoint_base

__all__ = [
    "VERSION",
    "AddedColumns",
    "Diff",
    "Dispatcher",
    "Job",
    "Source",
    "Store",
    "Table",
    "Wikis",
    "compact",
    "convert",
    "describe",
    "main",
    "update",
]

VERSION: str

def main(arguments: list[str]) -> int: ...
def convert(dumps: list[Path], output: Path, arguments: dict[str, Any], job: Job) -> tuple[list[str], str | None]: ...
def compact(store: Path, job: Job) -> None: ...
def update(
    store: Path, source: tuple[list[Path], str], wikis: Wikis | None, lists_changes: bool, job: Job
) -> tuple[tuple[int, int, int, int], bytes, str | None]: ...
def describe(store: Store, arguments: dict[str, Any], job: Job) -> str: ...

@final
class Job:
    def __new__(
        cls,
        memory: str | None,
        threads: int | None,
        temp_dir: Path | None,
        progress: Callable[[str | None, int, int | None, str], None],
    ) -> Self: ...
    @staticmethod
    def take_note() -> str | None: ...

@disjoint_base
class Source:
    def __new__(cls, store: Store | None, wikis: Wikis | None) -> Self: ...
    @overload
    def resolve(
        self,
        keys: str | SupportsIndex | float | None,
        /,
        site: str | None = None,
        *,
        to: Literal["id"] = "id",
        property: None = None,
        page_ids: bool = False,
        lang: Sequence[str] | None = None,
        threads: int | None = None,
    ) -> str | None: ...
    @overload
    def resolve(
        self,
        keys: str | SupportsIndex | float | None,
        /,
        site: str | None = None,
        *,
        to: str = "id",
        property: str | None = None,
        page_ids: bool = False,
        lang: Sequence[str] | None = None,
        threads: int | None = None,
    ) -> Any: ...
    @overload
    def resolve(
        self,
        keys: Iterable[Any],
        /,
        site: str | None = None,
        *,
        to: str = "id",
        property: str | None = None,
        page_ids: bool = False,
        lang: Sequence[str] | None = None,
        threads: int | None = None,
    ) -> list[Any]: ...

@final
class Store:
    def __new__(cls, path: Path) -> Self: ...
    def info(self) -> str: ...
    def get(self, id: str, parts: list[str], languages: list[str], format: str) -> tuple[bytes, str | None]: ...
    def search(
        self, text: str, site: str | None, among: tuple[list[str], list[str], str | None], limit: int
    ) -> tuple[str, list[str]]: ...

@final
class Table:
    def __new__(cls, store: Store, earlier: Store | None, arguments: dict[str, Any], job: Job) -> Self: ...
    def columns(self) -> list[str]: ...
    def notes(self) -> list[str]: ...
    def write(self, path: Path, format: str | None, split_size: str | None, verbatim: bool, job: Job) -> int: ...
    def raise_failure(self) -> None: ...
    def schema(self) -> object: ...
    def stream(self, job: Job) -> object: ...

@final
class AddedColumns:
    def __new__(
        cls,
        store: Store,
        wikis: Wikis | None,
        keys: Any,
        kind: tuple[str | None, str | None, bool, list[tuple[str, str, list[str]]]],
        arguments: dict[str, Any],
        taken: list[str],
        job: Job,
    ) -> Self: ...
    @property
    def notes(self) -> list[str]: ...
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...

@final
class Diff:
    def __new__(cls, old: Store, new: Store, force: bool, job: Job) -> Self: ...
    def next_lines(self) -> bytes | None: ...

@final
class Dispatcher:
    def __new__(cls, wikis: Wikis, store: Store | None, repository: str, implicit_descriptions: bool) -> Self: ...
    def run(self, batch: list[str], first: int, is_queued: bool) -> tuple[int, bytes]: ...

@final
class Wikis:
    def __new__(cls, path: Path, create: bool) -> Self: ...
    def names(self) -> list[str]: ...
    def pages(
        self, entity: str, wikis: list[str], aspects: list[str], is_exact: bool
    ) -> list[tuple[str, list[int], list[str | None]]]: ...
    def entities(self, page: int | str, wiki: str) -> list[tuple[str, str]]: ...
    def subscribers(self, entity: str) -> list[str]: ...
    def top(self, wikis: list[str], limit: int) -> str: ...
    def set(self, updates: list[str], first: int, limits: str) -> None: ...
    def import_sql(
        self, files: list[Path], wiki: str | None, force: bool, job: Job
    ) -> tuple[list[tuple[str, str, int]], list[str], str | None]: ...
    def derive(
        self, store: Store, wiki: str, arguments: dict[str, Any], limits: str, adds: bool, job: Job
    ) -> tuple[int, list[str]]: ...
    def outbox(self, wiki: str, after: int | None, limit: int) -> list[str]: ...
    def acknowledge(self, wiki: str, cursor: int) -> None: ...
