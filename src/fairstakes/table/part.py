"""One file or frame, bound to the fields asked of it, as a stream of batches."""

import zlib
from collections.abc import Collection, Generator, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fairstakes.errors import DataError
from fairstakes.table.binding import Fault, Plan
from fairstakes.table.grid import HEAD_ROWS, Grid
from fairstakes.table.request import Batch, Field, Source

WHERE = "\0where"


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Name the file in any failure of the libraries that read it."""
    try:
        yield
    except UnicodeError as error:
        raise DataError(f"{name} is not text in this encoding ({error}). Set encoding to its own.") from None
    except (OSError, EOFError, zlib.error, pa.ArrowException) as error:
        cause = str(getattr(error, "strerror", None) or error).splitlines()[0].rstrip(".")
        raise DataError(f"{name} cannot be read: {cause}. Check that it is whole, and may be read.") from None


class Part:
    """It holds no open file or connection, so it can be pickled and read on another machine."""

    def __init__(self, grid: Grid, source: Source, fields: Mapping[str, Field], *, lenient: bool) -> None:
        self.name, self.description, self.names = grid.name, grid.description, grid.names
        self._grid, self._fields, self._lenient = grid, fields, lenient
        self._plan = Plan(grid, source, fields)
        self.in_percent, self.types, self.inputs = self._plan.in_percent, self._plan.types, self._plan.inputs
        self._conditions = [key for key, field in fields.items() if field.kind == "condition"]

    def batches(self, rows: int) -> Generator[Batch, None, None]:
        """Batches of `rows` rows, the last one shorter. The next is parsed while this one is in use."""
        first_row = 0
        blocks = _regrouped(self._grid.blocks(self._plan.places, rows), rows)
        with reading(self.name), closing(blocks), ThreadPoolExecutor(1) as parser:
            coming = parser.submit(next, blocks, None)
            while (block := coming.result()) is not None:
                coming = parser.submit(next, blocks, None)
                yield self._batch(block, first_row)
                first_row += block.num_rows

    def check_percentages(
        self, typical: Mapping[str, float], signed: Collection[str], elsewhere: str
    ) -> None:
        """Refuse 45% beside 45, given each number's `typical` size elsewhere and those with % signs there."""
        keys = (self.in_percent ^ set(signed)) & typical.keys()
        for key, size in self.typical(keys).items() if keys else ():
            sides = [(size, self.name), (abs(typical[key]), elsewhere)]
            (small, with_signs), (large, without) = sides if key in self.in_percent else sides[::-1]
            if 0 < 20 * small < large:
                raise DataError(
                    f"{self._fields[key].setting}: {with_signs} has % signs, so that 45% is read as 0.45, but "
                    f"{without} has plain numbers a hundred times as large. Write both in one way."
                )

    def typical(self, keys: Iterable[str]) -> dict[str, float]:
        """The mean size of these numbers in the first rows."""
        with closing(self.batches(HEAD_ROWS)) as batches:
            first = next(batches, None)
        sizes = {key: np.abs(first.columns[key]) for key in keys} if first else {}
        return {key: float(np.nansum(size) / max(np.isfinite(size).sum(), 1)) for key, size in sizes.items()}

    def _batch(self, block: pa.RecordBatch, first_row: int) -> Batch:
        columns, inputs, faults = self._plan.compute(block)
        # Where the condition is unknown, a bad cell may be the reason, so such rows are not excused.
        counted = (columns.get(WHERE, 1) != 0) | np.full(block.num_rows, self._lenient)
        columns |= {key: np.abs(columns[key]) > 0 for key in self._conditions}
        kept = columns.pop(WHERE, np.ones(block.num_rows, bool))
        flawed = block["flaw"].null_count < block.num_rows
        problems = self._problems(block, faults, counted) if faults or flawed else {}
        if problems and not self._lenient:
            row = min(problems)
            raise DataError(f"{self.name}, row {block['row'][row]}{problems[row]}.")
        return Batch(first_row, block.num_rows, columns, kept, problems, inputs)

    def _problems(
        self, block: pa.RecordBatch, faults: list[Fault], counted: NDArray[np.bool_]
    ) -> dict[int, str]:
        """Each row's first fault: in brief if lenient; else the earliest alone, with its mend."""
        found: dict[int, tuple[str, str]] = {}
        limit = None if self._lenient else 1
        flawed = np.asarray(block["flaw"].is_valid())
        for row in np.flatnonzero(flawed & counted)[:limit].tolist():
            found[row] = ("", block["flaw"][row].as_py())
        for fault in faults:
            rows = np.flatnonzero(fault.rows & counted)[:limit]
            for row, value in zip(rows.tolist(), fault.cells.take(rows).to_pylist(), strict=True):
                found.setdefault(row, (f"{fault.place}: {_shown(value)} ", fault.cause))
        if self._lenient:
            return {row: cell + cause.partition(". ")[0] for row, (cell, cause) in found.items()}
        return {row: (f", {cell}" if cell else ": ") + cause for row, (cell, cause) in found.items()}


def _shown(value: Any) -> str:
    text = str(value).strip()
    return repr(text if len(text) <= 40 else text[:40] + "…")


def _regrouped(blocks: Iterator[pa.RecordBatch], rows: int) -> Any:
    waiting: list[pa.RecordBatch] = []
    count = 0
    for block in blocks:
        while block.num_rows:
            waiting.append(block[: rows - count])
            block = block[waiting[-1].num_rows :]
            count += waiting[-1].num_rows
            if count == rows:
                yield _joined(waiting)
                waiting, count = [], 0
    if waiting:
        yield _joined(waiting)


def _joined(blocks: list[pa.RecordBatch]) -> pa.RecordBatch:
    return blocks[0] if len(blocks) == 1 else pa.concat_batches(blocks)
