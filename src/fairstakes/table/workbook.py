"""A sheet of an xlsx or xls workbook. A sheet holds about a million rows at most, and is read whole."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import fastexcel
import pyarrow as pa
import pyarrow.compute as pc

from fairstakes.errors import DataError
from fairstakes.table.grid import HEAD_ROWS, holds, records
from fairstakes.table.header import HEADER_ROWS, Wanted, find_header
from fairstakes.table.request import Source

# fastexcel writes a number as text to nine decimals, so one this long may have been rounded.
_ROUNDED = r"^-?\d+\.\d{7,9}$"


class Workbook:
    trusts_point = False

    def __init__(self, path: Path, source: Source, wanted: Wanted) -> None:
        self.name = path.name
        try:
            book = fastexcel.read_excel(path.read_bytes())
            sheet, cells = self._choose(book, source.sheet, wanted)
            self.stored = self._mend_fractions(book, sheet, cells)
        except fastexcel.FastExcelError as error:
            raise DataError(
                f"{self.name} cannot be read as a workbook: {str(error).splitlines()[0]}. "
                "Save it again as xlsx or CSV, without a password."
            ) from None
        self.names, self._above, header = find_header(self.name, _top(cells), wanted, source.columns)
        self._cells = [column[self._above :] for column in cells]
        self.description = f"{self.name}: workbook, sheet {sheet!r}, {header}."

    def _choose(
        self, book: fastexcel.ExcelReader, asked: str | int | None, wanted: Wanted
    ) -> tuple[str, list[pa.Array]]:
        """The sheet asked for, else the one that holds the columns asked for."""
        names = book.sheet_names
        if asked is not None:
            names = [name for name in names if name.casefold() == str(asked).casefold()] or [
                name for number, name in enumerate(names, 1) if str(number) == str(asked)
            ]
        if not names:
            raise DataError(
                f"sheet: {self.name} has no sheet {asked!r}. Give one of {book.sheet_names}, "
                "or its number, counting from 1."
            )
        sheets = {name: _load(book, name, "string") for name in names}
        shares = {name: wanted.best_share(_top(cells)) if cells else -1 for name, cells in sheets.items()}
        best = [name for name in names if shares[name] == max(shares.values())]
        if len(best) > 1 and shares[best[0]] >= 0:
            raise DataError(f"{self.name}: the data could be in any of the sheets {best}. Set sheet to one.")
        return best[0], sheets[best[0]]

    def _mend_fractions(
        self, book: fastexcel.ExcelReader, sheet: str, cells: list[pa.Array]
    ) -> frozenset[int]:
        """Restore, in place, any digits lost in text. Returns the columns that hold no fraction typed as text."""
        pointed = [place for place, column in enumerate(cells) if holds(column, b".")]
        # Read as booleans, stored numbers have a value and texts have none.
        numbers = _load(book, sheet, "boolean") if pointed else []
        rounded = {place: pc.match_substring_regex(cells[place], _ROUNDED) for place in pointed}
        if any(mask.true_count for mask in rounded.values()):
            exact = _load(book, sheet, "float")
            for place, mask in rounded.items():
                cells[place] = pc.if_else(mask, exact[place].cast(pa.string()), cells[place])
        texts = {place: cells[place].filter(numbers[place].is_null()) for place in pointed}
        return frozenset(p for p in pointed if not pc.match_substring_regex(texts[p], r"\d[.,]\d").true_count)

    def head(self) -> Sequence[pa.Array]:
        return [column[:HEAD_ROWS] for column in self._cells]

    def blocks(self, places: Sequence[int], rows: int) -> Iterator[pa.RecordBatch]:
        yield records(self._cells, places, self._above + 1)


def _load(
    book: fastexcel.ExcelReader, sheet: str, kind: Literal["string", "float", "boolean"]
) -> list[pa.Array]:
    return list(book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=kind).to_arrow().columns)


def _top(cells: Sequence[pa.Array]) -> list[tuple[str, ...]]:
    return list(zip(*(column[:HEADER_ROWS].fill_null("").to_pylist() for column in cells), strict=True))
