"""Tables in memory: pandas, Polars and Arrow frames, and a single record. Only the columns asked for are converted."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa

from fairstakes.errors import InputError
from fairstakes.table.grid import HEAD_ROWS, block, with_numbers


class _InMemory:
    usual_mark: str | None = "."
    name = "the data frame"
    description = "A data frame."
    names: list[str]
    _size: int

    @property
    def written(self) -> frozenset[int]:
        return frozenset(range(len(self.names)))

    def _column(self, place: int, start: int, stop: int) -> pa.Array:
        raise NotImplementedError

    def head(self, places: Sequence[int]) -> list[pa.Array]:
        return [self._column(place, 0, HEAD_ROWS) for place in places]

    def blocks(self, places: Sequence[int], rows: int) -> Iterator[pa.RecordBatch]:
        for start in range(0, self._size, rows):
            stop = min(start + rows, self._size)
            yield block(
                [self._column(place, start, stop) for place in places], places, start + 1, stop - start
            )


class Frame(_InMemory):
    def __init__(self, frame: Any) -> None:
        if hasattr(frame, "iloc") and hasattr(frame, "columns"):
            levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
            self._frame, self._convert = frame.reset_index(levels) if levels else frame, _from_pandas
            self.names = list(map(str, self._frame.columns))
        elif hasattr(frame, "to_series") and hasattr(frame, "height"):
            self._frame, self._convert, self.names = frame, _from_polars, list(frame.columns)
        elif hasattr(frame, "__arrow_c_stream__") and not hasattr(frame, "dtype"):
            self._frame, self._convert = pa.table(frame), _from_arrow
            self.names = self._frame.column_names
        else:
            raise InputError(
                f"data: a {type(frame).__name__} is not a table. Give a path, or a pandas, Polars or Arrow "
                "frame (collect a lazy one first)."
            )
        self._size = len(self._frame)

    def _column(self, place: int, start: int, stop: int) -> pa.Array:
        array = self._convert(self._frame, place, slice(start, stop))
        return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


class Record(_InMemory):
    """One row, or with no cells just its names."""

    name = "the record"

    def __init__(self, names: Sequence[str], cells: Sequence[Any] = ()) -> None:
        self.names, self._cells, self._size = list(map(str, names)), cells, min(len(cells), 1)

    def _column(self, place: int, start: int, stop: int) -> pa.Array:
        return from_objects(self._cells[place : place + 1])


def from_objects(cells: Sequence[Any]) -> pa.Array:
    """Python values as a column, in which each means what it would mean alone."""
    kinds = set(map(type, cells)) - {type(None)}
    if len(kinds) <= 1 or kinds == {int, float}:
        try:
            array = pa.array(cells, from_pandas=True)
            return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
        except (pa.ArrowException, OverflowError, UnicodeError):
            pass
    texts = pa.array(map(_spelt, cells), pa.string())
    numbers = [float(str(cell)) if _is_number(cell) else None for cell in cells]
    return with_numbers(texts, pa.array(numbers, pa.float64()))


def _is_number(cell: Any) -> bool:
    return isinstance(cell, int | float | Decimal | np.integer | np.floating) and not isinstance(cell, bool)


def _spelt(cell: Any) -> str | None:
    if cell is None or type(cell).__name__ == "NaTType":
        return None
    text = str(cell).lower() if isinstance(cell, bool | np.bool_) else str(cell)
    return text.encode(errors="backslashreplace").decode()


def _from_pandas(frame: Any, place: int, rows: slice) -> pa.Array:
    column = frame.iloc[rows, place]
    if column.dtype != object:
        try:
            return pa.array(column, from_pandas=True)
        except (pa.ArrowException, OverflowError, TypeError):  # sparse, or categories of mixed types
            pass
    return from_objects(column.to_numpy(object, na_value=None).tolist())


def _from_polars(frame: Any, place: int, rows: slice) -> pa.Array:
    column = frame.to_series(place)[rows]
    # Arrow has no type for these.
    if "Int128" in str(column.dtype) or str(column.dtype) == "Object":
        return from_objects(column.to_list())
    return pa.chunked_array(column)


def _from_arrow(frame: pa.Table, place: int, rows: slice) -> pa.Array:
    return frame.column(place)[rows]
