"""Arguments as people pass them, in the shapes that the native half takes."""

import operator
import os
from collections.abc import Iterable, Mapping
from io import IOBase
from pathlib import Path
from typing import Any, Protocol, TypeAlias

from wikimill import _native
from wikimill.errors import RequestError

StrPath: TypeAlias = str | os.PathLike[str]
Texts: TypeAlias = str | Iterable[str]
# `resolve` gives None for an unknown key, which a data frame turns into NaN or NA.
Ids: TypeAlias = str | Iterable[str | None]


class OpenStore(Protocol):
    """A `wikimill.Store`."""

    _inner: _native.Store


StoreOrPath: TypeAlias = OpenStore | StrPath


def opened(store: StoreOrPath) -> _native.Store:
    return _native.Store(path(store)) if isinstance(store, str | os.PathLike) else store._inner


def path(given: StrPath) -> Path:
    return Path(given).expanduser()


def paths(given: StrPath | Iterable[StrPath]) -> list[Path]:
    if isinstance(given, IOBase):
        raise TypeError("pass the file's path, not the open file")
    return [path(given)] if isinstance(given, str | os.PathLike) else [path(each) for each in given]


def is_gap(value: object) -> bool:
    return value is None or type(value).__name__ in ("NAType", "NaTType") or (value != value) is True  # noqa: PLR0124


def is_frame(given: object) -> bool:
    return hasattr(type(given), "columns")


def count(name: str, given: int) -> int:
    if (number := operator.index(given)) < 0:
        raise RequestError(f"{name} cannot be negative")
    return number


def listed(name: str, given: Ids | None, *, with_gaps: bool = False) -> list[str]:
    if given is None or isinstance(given, str):
        return [] if given is None else [given]
    # Going through either would give only its keys.
    if isinstance(given, Mapping) or is_frame(given):
        raise TypeError(f"{name} takes a string or a list of strings, not a {type(given).__name__}")
    members = given.to_pylist() if hasattr(given, "to_pylist") else given
    texts: list[Any] = [member for member in members if not (with_gaps and is_gap(member))]
    for text in texts:
        if not isinstance(text, str):
            raise TypeError(f"{name} takes a string or a list of strings, and has {text!r}")
    return texts


def words(name: str, given: Texts | None) -> list[str]:
    """`"en,de"` and `["en", "de"]` alike. An empty list is refused, as it would otherwise stand for everything."""
    found = [word.strip() for text in listed(name, given) for word in text.split(",")]
    if given is not None and not found:
        raise RequestError(f"{name} is empty; leave it out to have no restriction")
    return found


def entity_ids(given: Ids) -> list[str]:
    """Unlike other lists it may be empty, and then chooses no row."""
    return words("ids", given) if isinstance(given, str) else listed("ids", given, with_gaps=True)


def table_choices(
    columns: Texts,
    classes: Texts | None,
    where: Texts | None,
    ids: Ids | None,
    lang: Texts | None,
    limit: int | None,
    **others: str | None,
) -> dict[str, Any]:
    return {
        "columns": listed("columns", columns),
        "classes": words("classes", classes),
        "conditions": listed("where", where),
        "ids": None if ids is None else entity_ids(ids),
        "lang": words("lang", lang),
        "limit": None if limit is None else count("limit", limit),
        "key": None,
        "explode": None,
        "wikis": None,
        "long": None,
        "site": [],
        "property": [],
        **others,
    }
