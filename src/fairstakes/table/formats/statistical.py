"""SAS, Stata and SPSS files. A value with a label reads as that label, or as its code where a number is asked for."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyreadstat

from fairstakes.errors import DataError
from fairstakes.table.formats.frames import from_objects
from fairstakes.table.grid import HEAD_ROWS, block, with_numbers
from fairstakes.table.request import Source

_READERS = {"SAS": "read_sas7bdat", "SAS transport": "read_xport", "Stata": "read_dta", "SPSS": "read_sav"}
# Most of these formats are scanned from the top for each piece, so the pieces are large.
_PIECE_CELLS = 2_000_000


class StatisticalFile:
    usual_mark: str | None = "."

    def __init__(self, path: Path, source: Source, program: str) -> None:
        self.name, self._path, self._program = path.name, path.absolute(), program
        # These files name their own encoding, so only another than the default overrides it.
        self._encoding = None if source.encoding == "utf-8" else source.encoding
        cells, about = self._read(_READERS[program], self._path, row_limit=HEAD_ROWS)
        self.names: list[str] = about.column_names
        self._labels: Mapping[str, Mapping[Any, str]] = about.variable_value_labels
        self.description = f"{self.name}: {program}."
        catalogues = (self._path.with_suffix(".sas7bcat"), self._path.with_name("formats.sas7bcat"))
        if program == "SAS" and (catalogue := next(filter(Path.is_file, catalogues), None)):
            formats = self._read("read_sas7bcat", catalogue)[1].value_labels
            self._labels = {
                name: formats[used] for name, used in about.variable_to_label.items() if used in formats
            }
            self.description = f"{self.name}: SAS, with value labels from {catalogue.name}."
        kinds = about.readstat_variable_types
        self._single = {name for name in self.names if kinds[name] == "float"}
        self._head = [self._column(name, cells[name]) for name in self.names]
        self.written = frozenset(place for place, name in enumerate(self.names) if kinds[name] == "string")

    def _read(self, reader: str, path: Path, **options: Any) -> Any:
        try:
            return getattr(pyreadstat, reader)(
                str(path), output_format="dict", encoding=self._encoding, **options
            )
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, OverflowError) as error:
            raise DataError(
                f"{path.name} cannot be read as a {self._program} file: {error}. Check that it is whole; if its "
                "text is at fault, set encoding."
            ) from None

    def _column(self, name: str, cells: Sequence[Any]) -> pa.Array:
        column = from_objects(cells)
        if name in self._single and column.type == pa.float64():
            column = column.cast(pa.float32())
        if not (labels := self._labels.get(name)):
            return column
        texts = pc.coalesce(pa.array(map(labels.get, cells), pa.string()), column.cast(pa.string()))
        return texts if column.type == pa.string() else with_numbers(texts, column)

    def head(self, places: Sequence[int]) -> list[pa.Array]:
        return [self._head[place] for place in places]

    def blocks(self, places: Sequence[int], rows: int) -> Iterator[pa.RecordBatch]:
        names = [self.names[place] for place in places]
        read = names or self.names[:1]
        # Whole batches to a piece, so that no batch joins two pieces in which a column's type differs.
        piece, done = rows * max(_PIECE_CELLS // (len(read) * rows), 1), 0
        while True:
            cells, _ = self._read(
                _READERS[self._program], self._path, usecols=read, row_offset=done, row_limit=piece
            )
            size = len(cells[read[0]])
            yield block([self._column(name, cells.pop(name)) for name in names], places, done + 1, size)
            done += size
            if size < piece:
                return
