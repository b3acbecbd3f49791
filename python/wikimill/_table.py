"""A table as an Arrow stream."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from wikimill import _arguments, _native
from wikimill._arguments import StrPath
from wikimill._job import Job, Resources

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow

T = TypeVar("T")


class Table:
    """A checked request, from `Store.table`. Each reader evaluates it anew, on every core, a few batches at a time.

    Whatever takes an Arrow stream takes it without a copy, such as `duckdb.sql("SELECT * FROM cities")`.
    """

    def __init__(self, native: _native.Table, resources: Resources) -> None:
        self._inner = native
        self._resources = resources

    @property
    def columns(self) -> list[str]:
        return self._inner.columns()

    @property
    def notes(self) -> list[str]:
        """What the command line's summary says, such as how many rows were left out. Reading the table can add more."""
        return self._inner.notes()

    def __repr__(self) -> str:
        return f"<wikimill.Table of {', '.join(self.columns)}>"

    def __arrow_c_schema__(self) -> object:
        return self._inner.schema()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        # The stream outlives this call, and its bar clears itself with the last row.
        with Job(self._resources) as job:
            return self._inner.stream(job)

    def to_arrow(self) -> "pyarrow.Table":
        import pyarrow

        return self._read(lambda: pyarrow.RecordBatchReader.from_stream(self).read_all())

    def to_pandas(self) -> "pandas.DataFrame":
        """With Arrow-backed columns, so that nothing is copied and integers with gaps stay integers."""
        import pandas

        return self.to_arrow().to_pandas(types_mapper=pandas.ArrowDtype)

    def to_polars(self) -> "polars.DataFrame":
        import polars

        return self._read(lambda: polars.DataFrame(self))

    def write(
        self, path: StrPath, *, format: str | None = None, split_size: int | str | None = None, verbatim: bool = False
    ) -> int:
        """Writes the file that `wikimill extract` would, and returns the number of rows.

        The extension picks the format, unless `format` does. With a `split_size` such as "500MB", `path` becomes a
        directory of Parquet files. `verbatim` leaves text in CSV that a spreadsheet would run as a formula as it is.
        """
        size = None if split_size is None else str(split_size)
        with Job(self._resources) as job:
            return self._inner.write(_arguments.path(path), format, size, verbatim, job)

    def _read(self, read: Callable[[], T]) -> T:
        try:
            return read()
        except Exception as error:  # noqa: BLE001
            failure = error
        # A reader wraps whatever broke the stream, Ctrl-C included, in an error of its own.
        self._inner.raise_failure()
        raise failure
