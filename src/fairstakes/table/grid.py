"""The cells of a table before they are given a meaning, whatever kind of file holds them."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

HEAD_ROWS = 1000
_PAIR = ["cell as text", "cell as number"]
_TOTALS = pa.array(
    spell(word) + end
    for word in ("total", "totals", "grand total", "subtotal", "sum")
    for spell in (str.lower, str.upper, str.title, str.capitalize)
    for end in ("", ":")
)


class Grid(Protocol):
    """A block has a column for each place asked for, named by that place, and two more.

    "row" is the row's number as a spreadsheet would show it, and "flaw" is why the row is no record, or null.
    """

    name: str
    names: list[str]
    # The decimal mark that files of this form usually have, if there is one.
    usual_mark: str | None

    @property
    def description(self) -> str: ...

    @property
    def written(self) -> frozenset[int]:
        """The places of the columns that may be stored as text."""

    def head(self, places: Sequence[int]) -> list[pa.Array]:
        """The first rows of these columns."""

    def blocks(self, places: Sequence[int], rows: int) -> Iterator[pa.RecordBatch]: ...


def block(
    columns: Sequence[pa.Array], places: Sequence[int], first: int, size: int, flaws: pa.Array | None = None
) -> pa.RecordBatch:
    flaws = pa.nulls(size, pa.string()) if flaws is None else flaws
    names = [*map(str, places), "row", "flaw"]
    return pa.record_batch([*columns, pa.array(np.arange(first, first + size)), flaws], names)


def records(
    cells: Sequence[pa.Array],
    places: Sequence[int],
    first: int,
    flaws: pa.Array | None = None,
    given: Sequence[pa.Array] = (),
) -> pa.RecordBatch:
    """A block from all the text columns of a sheet or file: empty rows dropped, a totals row flagged.

    The block holds the `given` columns, if they are not the texts themselves.
    """
    size = len(cells[0])
    empty = np.ones(size, bool)
    for column in cells:
        rows = np.flatnonzero(empty)
        if not rows.size:
            break
        empty[rows] = _blank(column if rows.size == size else column.take(rows))
    if not empty.all():
        last = np.flatnonzero(~empty)[-1]
        lead = next(column for column in cells if column.null_count < size)
        totals = np.flatnonzero(pc.is_in(lead, _TOTALS))
        # It stands at the foot, perhaps above a note. A label that recurs is a category.
        if totals.size == 1 and totals[0] > last - 5:
            reasons = [None] * size if flaws is None else flaws.to_pylist()
            reasons[totals[0]] = (
                f"{lead[totals[0]].as_py()!r} in the first column marks a totals row. "
                "Delete the row, or exclude it with the where setting"
            )
            flaws = pa.array(reasons, pa.string())
    found = block([(given or cells)[place] for place in places], places, first, size, flaws)
    return found.filter(~empty) if empty.any() else found


def _blank(column: pa.Array) -> np.ndarray:
    return np.asarray(pc.utf8_is_space(column).fill_null(True))


def with_numbers(texts: pa.Array, numbers: pa.Array) -> pa.Array:
    """A text column in which some cells also have a stored number, which is their value as a number."""
    return pa.StructArray.from_arrays([texts, numbers], _PAIR)


def stored_numbers(column: pa.Array) -> pa.Array | None:
    return column.field(1) if pa.types.is_struct(column.type) and column.type.names == _PAIR else None


def typed_texts(column: pa.Array) -> pa.Array:
    """The column without the cells that have a stored number."""
    stored = stored_numbers(column)
    return column if stored is None else pc.if_else(stored.is_valid(), None, column.field(0))


def holds(column: pa.Array, mark: bytes) -> bool:
    """Whether any cell of a text column holds this byte: a search of its buffer, not of each cell."""
    _, offsets, data = column.buffers()
    if not len(column) or data is None:
        return False
    ends = np.frombuffer(offsets, np.int32, len(column) + 1, 4 * column.offset)
    return mark in data[ends[0] : ends[-1]].to_pybytes()
