"""A table of counts, read as the table of people that it stands for."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from fairstakes.arrays import Ints
from fairstakes.errors import DataError
from fairstakes.estimate.limits import MOST_COUNTED_PEOPLE
from fairstakes.table.request import Batch, Coded


def as_people(batches: Iterable[Batch], part: str, size: int) -> Iterator[Batch]:
    """Batches of at most `size` rows, in which each row is repeated `data.count` times."""
    done = 0
    for batch in batches:
        counts = batch.columns["data.count"]
        usable = (counts >= 0) & (counts == np.floor(counts))
        if (bad := np.flatnonzero(~usable & batch.kept)).size:
            found = "blank" if np.isnan(counts[bad[0]]) else f"{counts[bad[0]]:g}"
            raise DataError(
                f"{part}, data row {batch.first_row + bad[0] + 1}: data.count is {found}, but must be a "
                "whole number of people. For a sampling weight, use data.weight."
            )
        ends = np.cumsum(np.where(usable, counts, 0))
        if done + ends[-1] > MOST_COUNTED_PEOPLE:
            raise DataError(
                f"{part}: data.count adds up to more than the limit of {MOST_COUNTED_PEOPLE:,} people."
            )
        for start in range(0, int(ends[-1]), size):
            rows = np.searchsorted(ends, np.arange(start, min(start + size, ends[-1])), side="right")
            columns, inputs = (
                {key: _taken(each, rows) for key, each in given.items()}
                for given in (batch.columns, batch.inputs)
            )
            yield Batch(done + start, len(rows), columns, batch.kept[rows], {}, inputs)
        done += int(ends[-1])


def _taken(column: Any, rows: Ints) -> Any:
    return Coded(column.codes[rows], column.names) if isinstance(column, Coded) else column[rows]
