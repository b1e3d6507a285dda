"""A sheet of an xlsx or xls workbook. A sheet holds about a million rows at most, and is read whole."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import fastexcel
import pyarrow as pa
import pyarrow.compute as pc

from fairstakes.errors import DataError
from fairstakes.table.formats import footnotes, xlsx_xml
from fairstakes.table.grid import HEAD_ROWS, holds, records, with_numbers
from fairstakes.table.header import HEADER_ROWS, Wanted, find_header
from fairstakes.table.request import Source

# fastexcel writes a number as text to nine decimals, so one this long may have been rounded.
_ROUNDED = r"^-?\d+\.\d{7,9}$"


class Workbook:
    usual_mark: str | None = None

    def __init__(self, path: Path, source: Source, wanted: Wanted) -> None:
        self.name, content = path.name, path.read_bytes()
        try:
            try:
                book = fastexcel.read_excel(content)
                sheet, cells, columns = self._choose(book, source.sheet, wanted)
            except fastexcel.FastExcelError as error:
                if "error value" not in str(error) or not content.startswith(b"PK"):
                    raise
                book = fastexcel.read_excel(xlsx_xml.with_plain_errors(content))
                sheet, cells, columns = self._choose(book, source.sheet, wanted)
            fractions = _stored_fractions(book, sheet, cells)
        except fastexcel.FastExcelError as error:
            raise DataError(
                f"{self.name} cannot be read as a workbook: {str(error).splitlines()[0]}. "
                "Save it again as xlsx or CSV, without a password."
            ) from None
        self.names, self._above, header = find_header(self.name, _texts(cells, 0), wanted, source.columns)
        last = max(len(cells[0]) - HEADER_ROWS, self._above)
        count, notes = footnotes.at_foot(_texts(cells, last), len(self.names))
        rows = slice(self._above, len(cells[0]) - count)
        self._cells = [column[rows] for column in cells]
        self._columns = [
            with_numbers(column, fractions[place][rows]) if place in fractions else column
            for place, column in enumerate(self._cells)
        ]
        self.written = frozenset(range(len(cells)))
        formulas = xlsx_xml.uncalculated(content, sheet)
        self._uncalculated = {
            place: formulas[number] for place, number in enumerate(columns) if number in formulas
        }
        self.description = f"{self.name}: workbook, sheet {sheet!r}, {header}.{footnotes.told(notes)}"

    def _choose(
        self, book: fastexcel.ExcelReader, asked: str | int | None, wanted: Wanted
    ) -> tuple[str, list[pa.Array], list[int]]:
        """The sheet asked for, else the one with the columns asked for; its cells; and where its columns stand."""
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
        cells = {name: list(sheet.to_arrow().columns) for name, sheet in sheets.items()}
        shares = {name: wanted.best_share(_texts(cells[name], 0)) if cells[name] else -1 for name in names}
        # A hidden sheet is often an old copy, so it is read only if no visible one comes near.
        shown = [name for name in names if sheets[name].visible == "visible" and shares[name] > 0]
        names = shown if shown and 2 * max(map(shares.__getitem__, shown)) >= max(shares.values()) else names
        best = [name for name in names if shares[name] == max(map(shares.__getitem__, names))]
        if len(best) > 1 and shares[best[0]] >= 0:
            raise DataError(f"{self.name}: the data could be in any of the sheets {best}. Set sheet to one.")
        return best[0], cells[best[0]], [column.absolute_index for column in sheets[best[0]].selected_columns]

    def head(self, places: Sequence[int]) -> list[pa.Array]:
        return [self._columns[place][:HEAD_ROWS] for place in places]

    def blocks(self, places: Sequence[int], rows: int) -> Iterator[pa.RecordBatch]:
        for place in self._uncalculated.keys() & places:
            raise DataError(
                f"{self.name}, column {self.names[place]!r}: the formula in {self._uncalculated[place]} has never "
                "been calculated. Open the workbook in a spreadsheet program, recalculate it and save it."
            )
        yield records(self._cells, places, self._above + 1, given=self._columns)


def _stored_fractions(book: fastexcel.ExcelReader, sheet: str, cells: list[pa.Array]) -> dict[int, pa.Array]:
    """The fractions stored as numbers, which no decimal setting affects. Their digits are restored in `cells`."""
    pointed = [place for place, column in enumerate(cells) if holds(column, b".")]
    # Read as booleans, stored numbers have a value and texts have none.
    stored = _load(book, sheet, "boolean").to_arrow() if pointed else {}
    rounded = {place: pc.match_substring_regex(cells[place], _ROUNDED) for place in pointed}
    if any(mask.true_count for mask in rounded.values()):
        exact = _load(book, sheet, "float").to_arrow()
        for place, mask in rounded.items():
            cells[place] = pc.if_else(mask, exact[place].cast(pa.string()), cells[place])
    fractions = {}
    for place in pointed:
        numeric = pc.and_(
            stored[place].is_valid(), pc.match_substring_regex(cells[place], r"^-?\d[-+\d.e]*$")
        )
        if numeric.true_count:
            fractions[place] = pc.if_else(numeric, cells[place], None).cast(pa.float64())
    return fractions


def _load(
    book: fastexcel.ExcelReader, sheet: str, kind: Literal["string", "float", "boolean"]
) -> fastexcel.ExcelSheet:
    return book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=kind)


def _texts(cells: Sequence[pa.Array], start: int) -> list[tuple[str, ...]]:
    columns = (column[start : start + HEADER_ROWS].fill_null("").to_pylist() for column in cells)
    return list(zip(*columns, strict=True))
