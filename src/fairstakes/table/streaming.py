"""One file or frame, bound to the fields asked of it, as a stream of batches."""

import zipfile
import zlib
from collections.abc import Collection, Generator, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from fairstakes.errors import DataError
from fairstakes.table.binding import Binding, Fault, Survey
from fairstakes.table.column_readers import notes_on
from fairstakes.table.grid import HEAD_ROWS, Grid
from fairstakes.table.number_grammar import Mask
from fairstakes.table.request import Batch, Field, Source

WHERE = "\0where"


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Name the file in any failure of the libraries that read it."""
    try:
        yield
    except UnicodeError as error:
        raise DataError(f"{name} is not text in this encoding ({error}). Set encoding to its own.") from None
    except (
        OSError,
        EOFError,
        zlib.error,
        zipfile.BadZipFile,
        NotImplementedError,
        pa.ArrowException,
    ) as error:
        cause = str(getattr(error, "strerror", None) or error).splitlines()[0].rstrip(".")
        raise DataError(f"{name} cannot be read: {cause}. Check that it is whole, and may be read.") from None


class Version(NamedTuple):
    """What tells a file from another that is later saved under its name."""

    path: Path
    size: int
    modified: int

    @classmethod
    def of(cls, path: Path) -> Self:
        status = path.stat()
        return cls(path.absolute(), status.st_size, status.st_mtime_ns)


class Part:
    """It holds no open file or connection, so it can be pickled and read on another machine."""

    def __init__(
        self, grid: Grid, version: Version | None, source: Source, fields: Mapping[str, Field], survey: Survey
    ) -> None:
        self.name, self.names, self.fields = grid.name, grid.names, fields
        self._grid, self._version, self._lenient = grid, version, survey is None
        with reading(self.name):
            self.binding = Binding(grid, source, fields, survey)
        self.in_percent = self.binding.in_percent

    @property
    def description(self) -> str:
        """How the file is read, in a sentence or two."""
        with reading(self.name):
            return self._grid.description

    def batches(self, rows: int) -> Generator[Batch, None, None]:
        """Batches of `rows` rows, the last one shorter. The next is parsed while this one is in use."""
        first_row = 0
        with reading(self.name):
            self._check_unchanged()
            blocks = _regrouped(self._grid.blocks(self.binding.places, rows), rows)
            with closing(blocks), ThreadPoolExecutor(1) as parser:
                coming = parser.submit(next, blocks, None)
                while True:
                    try:
                        block = coming.result()
                    finally:
                        self._check_unchanged()
                    if block is None:
                        return
                    coming = parser.submit(next, blocks, None)
                    yield batch_of(
                        block, first_row, self.binding, self.fields, lenient=self._lenient, name=self.name
                    )
                    first_row += block.num_rows

    def _check_unchanged(self) -> None:
        if self._version and Version.of(self._version.path) != self._version:
            raise DataError(
                f"{self.name} was changed or replaced after it was opened. Run again once it is finished, or "
                "read a copy."
            )

    def notes(self) -> dict[tuple[str, str], set[str]]:
        """For each field and column, what this file's first rows show of how the column is written."""
        binding, found = self.binding, dict[tuple[str, str], set[str]]()
        with reading(self.name):
            heads = dict(zip(binding.places, self._grid.head(binding.places), strict=True))
        for key, views in binding.views.items():
            for use, view in views.items():
                notes = notes_on(binding.readers[view], heads[view.place], self._grid)
                found.setdefault((key, use.name), set()).update(notes)
        return found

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
                    f"{self.fields[key].setting}: {with_signs} has % signs, so that 45% is read as 0.45, but "
                    f"{without} has plain numbers a hundred times as large. Write both in one way."
                )

    def typical(self, keys: Iterable[str]) -> dict[str, float]:
        """The mean size of these numbers in the first rows."""
        with closing(self.batches(HEAD_ROWS)) as batches:
            first = next(batches, None)
        sizes = {key: np.abs(first.columns[key]) for key in keys} if first else {}
        return {key: float(np.nansum(size) / max(np.isfinite(size).sum(), 1)) for key, size in sizes.items()}


def batch_of(
    block: pa.RecordBatch,
    first_row: int,
    binding: Binding,
    fields: Mapping[str, Field],
    *,
    lenient: bool,
    name: str = "",
) -> Batch:
    columns, inputs, faults = binding.compute(block)
    # Where the condition is unknown, a bad cell may be the reason, so such rows are not excused.
    counted = (columns.get(WHERE, 1) != 0) | np.full(block.num_rows, lenient)
    columns |= {key: np.abs(columns[key]) > 0 for key, field in fields.items() if field.kind == "condition"}
    kept = columns.pop(WHERE, np.ones(block.num_rows, bool))
    flawed = block["flaw"].null_count < block.num_rows
    found = _first_faults(block, faults, counted, None if lenient else 1) if faults or flawed else {}
    if found and not lenient:
        cell, cause = found[row := min(found)]
        raise DataError(f"{name}, row {block['row'][row]}{f', {cell}' if cell else ': '}{cause}.")
    problems = {row: cell + cause.partition(". ")[0] for row, (cell, cause) in found.items()}
    return Batch(first_row, block.num_rows, columns, kept, problems, inputs)


def _first_faults(
    block: pa.RecordBatch, faults: list[Fault], counted: Mask, limit: int | None
) -> dict[int, tuple[str, str]]:
    """For each faulty row, up to `limit` of each kind: the first bad cell, and the cause with its fix."""
    found: dict[int, tuple[str, str]] = {}
    flawed = np.asarray(block["flaw"].is_valid())
    for row in np.flatnonzero(flawed & counted)[:limit].tolist():
        found[row] = ("", block["flaw"][row].as_py())
    for fault in faults:
        rows = np.flatnonzero(fault.rows & counted)[:limit]
        for row, value in zip(rows.tolist(), fault.cells.take(rows).to_pylist(), strict=True):
            found.setdefault(row, (f"{fault.place}: {_shown(value)} ", fault.cause))
    return found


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
