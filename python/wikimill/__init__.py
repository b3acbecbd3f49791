"""Turns Wikidata dumps into tables, look-ups and usage indexes on one machine.

store = wikimill.convert("latest-all.ttl.bz2", "wd")  # later: wikimill.Store("wd")
cities = store.table("id,label,P17.label,enwiki", classes="Q515").to_pandas()
store.resolve("Munich", site="enwiki")
"""

from wikimill import _native
from wikimill._convert import convert
from wikimill._store import Store, diff
from wikimill._table import Table
from wikimill._update import Updated, compact, update
from wikimill._wikis import Page, Usage, Wikis
from wikimill.errors import (
    DamagedError,
    Error,
    ExistingFileError,
    FileError,
    InputError,
    MissingFileError,
    RejectedLinesWarning,
    RequestError,
    UnavailableError,
    UnknownError,
    WikimillWarning,
)

__version__ = _native.VERSION
__all__ = [
    "DamagedError",
    "Error",
    "ExistingFileError",
    "FileError",
    "InputError",
    "MissingFileError",
    "Page",
    "RejectedLinesWarning",
    "RequestError",
    "Store",
    "Table",
    "UnavailableError",
    "UnknownError",
    "Updated",
    "Usage",
    "WikimillWarning",
    "Wikis",
    "compact",
    "convert",
    "diff",
    "update",
]
