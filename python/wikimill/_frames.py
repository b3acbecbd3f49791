"""The data frames of pandas, Polars and Arrow, as far as `Store.enrich` needs them."""

import math
from typing import Any

from wikimill.errors import RequestError


def _text(cell: Any) -> str:
    if isinstance(cell, list | tuple) or getattr(cell, "ndim", 0) == 1:
        return "|".join(map(_text, cell))
    if isinstance(cell, float):
        # A column of whole numbers becomes floats as soon as one is missing.
        return "" if math.isnan(cell) else str(cell).removesuffix(".0")
    return "" if cell is None else str(cell)


class Frame:
    """A user's data frame. Only the library that made it is imported, and PyArrow for pandas."""

    def __init__(self, frame: Any) -> None:
        # A subclass, such as a GeoDataFrame, belongs to the library of its base.
        kinds = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(frame).__mro__}
        known = kinds & {("pandas", "DataFrame"), ("polars", "DataFrame"), ("pyarrow", "Table")}
        if not known:
            raise TypeError(f"pass a DataFrame of pandas or Polars, or a pyarrow.Table, not {type(frame).__name__}")
        self._frame = frame
        self._library = known.pop()[0]
        self.names: list[Any] = list(frame.column_names if self._library == "pyarrow" else frame.columns)

    def column(self, name: Any) -> Any:
        places = [place for place, own in enumerate(self.names) if own == name]
        if len(places) != 1:
            fault = "several columns" if places else "no column"
            raise RequestError(f"the data frame has {fault} named {name!r}; its columns are {self.names[:50]}")
        return self._frame.iloc[:, places[0]] if self._library == "pandas" else self._frame[name]

    def texts(self, name: Any) -> list[str]:
        """A column's cells as a CSV file would have them: empty where one is missing, and a list joined with `|`."""
        cells = self.column(name)
        if self._library == "pandas":
            return [_text(cell) for cell in cells.astype(object).where(cells.notna(), None)]
        return [_text(cell) for cell in (cells.to_list() if self._library == "polars" else cells.to_pylist())]

    def followed_by(self, columns: Any) -> Any:
        """A new frame with the columns of an Arrow stream after its own. No data is copied."""
        if self._library == "polars":
            import polars

            return self._frame.hstack(polars.DataFrame(columns))

        import pyarrow

        added = pyarrow.RecordBatchReader.from_stream(columns).read_all()
        if self._library == "pyarrow":
            table = self._frame
            for field, column in zip(added.schema, added.columns, strict=True):
                table = table.append_column(field, column)
            return table

        import pandas

        # Arrays have no index, so they are matched by position whatever the frame's index is.
        frame = self._frame.copy(deep=False)
        for name, column in zip(added.column_names, added.columns, strict=True):
            frame[name] = pandas.arrays.ArrowExtensionArray(column)
        return frame
