"""Delimited text. Arrow parses it; from the first row that Arrow refuses, the csv module takes over."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TextIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from fairstakes.data.grid import HEAD_ROWS, holds, records
from fairstakes.data.header import HEADER_ROWS, Wanted, filled, find_header
from fairstakes.data.request import Source
from fairstakes.errors import DataError, InputError

_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_HEAD_CHARACTERS = 2**18
_UNDECODED = re.compile("[\udc80-\udcff]")


class Delimited:
    stored: frozenset[int] = frozenset()

    def __init__(self, path: Path, source: Source, wanted: Wanted, *, zipped: bool) -> None:
        self.name, self._path, self._zipped = path.name, path.absolute(), zipped
        try:
            "".encode(source.encoding)
            self._encoding = codecs.lookup(source.encoding).name.removesuffix("-sig")
        except LookupError:
            raise InputError(f'encoding: {source.encoding!r} is unknown. Try "cp1252" or "utf-16".') from None
        with self._text() as file:
            lines = file.readlines(_HEAD_CHARACTERS)
        self._separator = _separator(lines[:HEADER_ROWS], wanted)
        rows = list(islice(self._rows(lines), HEADER_ROWS + HEAD_ROWS))
        self._check_decoded(rows, 1, ())
        self.names, self._above, header = find_header(self.name, rows, wanted, source.columns)
        rows = [row for row in rows[self._above :] if any(map(str.strip, row))]
        # A separator at the end of the header alone, or of each row alone, adds no column.
        usual = Counter(map(len, rows)).most_common(1)[0][0] if rows else len(self.names)
        if not filled(self.names[usual:]) and not any(filled(row[len(self.names) :]) for row in rows):
            self.names = [*self.names, *[""] * usual][:usual]
        self._head = self._columns([row for row in rows if len(row) == len(self.names)])
        # Arrow cannot skip the spaces before a quote, nor rows whose quotes hold line ends.
        self._plain = (
            self._separator != " "
            and f'{self._separator} "' not in "".join(lines)
            and not any(line.count('"') % 2 for line in lines[: self._above])
        )
        self.trusts_point = self._separator in ", "
        self.description = (
            f"{self.name}: {'gzipped ' * zipped}text separated by {_SEPARATORS[self._separator]}, "
            f"{header}, encoding {self._encoding}."
        )

    def head(self) -> Sequence[pa.Array]:
        return self._head

    def blocks(self, places: Sequence[int], rows: int) -> Iterator[pa.RecordBatch]:
        done = self._above
        if self._plain:
            try:
                for cells in self._arrow_cells():
                    self._check_quotes(cells, done + 1)
                    yield records(cells, places, done + 1)
                    done += len(cells[0])
                return
            except (pa.ArrowInvalid, UnicodeError):
                pass
        with self._text() as file:
            rest = islice(self._rows(file), done, None)
            while chunk := list(islice(rest, 1 + 100_000 // len(self.names))):
                self._check_decoded(chunk, done + 1, self.names)
                flaws = pa.array(map(self._flaw, chunk), pa.string())
                cells = self._columns(chunk)
                self._check_quotes(cells, done + 1)
                yield records(cells, places, done + 1, flaws)
                done += len(chunk)

    def _bytes(self) -> pa.NativeFile:
        return pa.input_stream(str(self._path), compression="gzip" if self._zipped else None)

    def _text(self) -> TextIO:
        encoding = "utf-8-sig" if self._encoding == "utf-8" else self._encoding
        return io.TextIOWrapper(self._bytes(), encoding, errors="surrogateescape", newline="")

    def _rows(self, lines: Iterable[str]) -> Iterator[list[str]]:
        reader = _reader(lines, self._separator)
        count = 0
        try:
            for count, row in enumerate(reader, 1):  # noqa: B007
                yield row
        except csv.Error:
            raise self._open_quote(count + 1) from None

    def _arrow_cells(self) -> Iterator[list[pa.Array]]:
        names = list(map(str, range(len(self.names))))
        reading = arrow_csv.ReadOptions(
            column_names=names, skip_rows=self._above, encoding=self._encoding, use_threads=False
        )
        # Empty lines are kept, so that rows keep their numbers.
        parsing = arrow_csv.ParseOptions(
            delimiter=self._separator, newlines_in_values=True, ignore_empty_lines=False
        )
        as_text = arrow_csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True
        )
        with arrow_csv.open_csv(self._bytes(), reading, parsing, as_text) as reader:
            yield from (batch.columns for batch in reader if batch.num_rows)

    def _columns(self, rows: list[list[str]]) -> list[pa.Array]:
        width = len(self.names)
        cells = pa.array([row if len(row) == width else (row + [""] * width)[:width] for row in rows])
        flat = cells.cast(pa.list_(pa.string())).flatten() if rows else pa.array([], pa.string())
        flat = pc.if_else(pc.equal(flat, ""), None, flat)
        return [flat[place::width] for place in range(width)]

    def _flaw(self, row: list[str]) -> str | None:
        if len(row) == len(self.names):
            return None
        mend = "Complete or delete it" if len(row) < len(self.names) else "Quote values that hold a separator"
        return f"the table has {len(self.names)} columns, but the row has {len(row)}. {mend}"

    def _check_decoded(self, rows: list[list[str]], first: int, names: Sequence[str]) -> None:
        for number, row in enumerate(rows, first):
            if not (line := "".join(row)).isascii() and _UNDECODED.search(line):
                place = next(place for place, cell in enumerate(row) if _UNDECODED.search(cell))
                column = repr(names[place]) if place < len(names) else place + 1
                value = _UNDECODED.sub("\ufffd", row[place].replace("\0", ""))[:40]
                raise DataError(
                    f"{self.name}, row {number}, column {column}: {value!r} is not {self._encoding} text. "
                    'Set encoding to the file\'s own, such as "cp1252" or "utf-16".'
                )

    def _check_quotes(self, cells: Sequence[pa.Array], first: int) -> None:
        """Refuse a cell that holds whole rows: a quote left open has swallowed them."""
        if len(cells) > 1:
            other = f"[^\r\n{self._separator}]*"
            whole_row = f"[\r\n]({other}[{self._separator}]){{{min(len(cells) - 1, 100)}}}[^\r\n]*[\r\n]"
            for column in cells:
                if holds(column, b"\n") or holds(column, b"\r"):
                    index = pc.index(pc.match_substring_regex(column, whole_row), True).as_py()
                    if index >= 0:
                        raise self._open_quote(first + index)

    def _open_quote(self, row: int) -> DataError:
        return DataError(f'{self.name}, row {row}: a quote (") opens and is not closed. Close or remove it.')


def _reader(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    lines = (line.strip() for line in lines) if separator == " " else lines
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _separator(lines: list[str], wanted: Wanted) -> str:
    """The separator that shows the columns asked for; among equals, the one that gives most rows one width."""
    text = "".join(lines)
    marks = [mark for mark in _SEPARATORS if mark in text or mark == ","]

    def merit(mark: str) -> tuple[float, float]:
        try:
            rows = list(_reader(lines, mark))
        except csv.Error:
            return 0, 0
        share = wanted.best_share(rows)
        agreeing = max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
        # Spaces also stand inside values and titles, so they count for less.
        return share if share > 0.5 else 0, agreeing / 2 if mark == " " else agreeing

    return max(marks, key=merit) if len(marks) > 1 else marks[0]
