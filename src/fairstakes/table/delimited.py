"""Delimited text, a few megabytes at a time. Arrow parses them, and the csv module any that Arrow refuses."""

import codecs
import csv
import gzip
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from fairstakes.errors import DataError, InputError
from fairstakes.table.grid import HEAD_ROWS, holds, records
from fairstakes.table.header import HEADER_ROWS, Wanted, filled, find_header
from fairstakes.table.request import Source

_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_HEAD_CHARACTERS = 2**18
_PIECE_CHARACTERS = 2**22
_UNDECODED = re.compile("[\udc80-\udcff]")

# The cells of each column, and the flaw of each row.
Parsed = tuple[list[pa.Array], pa.Array | None]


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
        rows = list(islice(self._rows(lines, 0), HEADER_ROWS + HEAD_ROWS))
        self._check_decoded(rows, 1, ())
        self.names, self._above, header = find_header(self.name, rows, wanted, source.columns)
        rows = [row for row in rows[self._above :] if any(map(str.strip, row))]
        # A separator at the end of the header alone, or of each row alone, adds no column.
        usual = Counter(map(len, rows)).most_common(1)[0][0] if rows else len(self.names)
        if not filled(self.names[usual:]) and not any(filled(row[len(self.names) :]) for row in rows):
            self.names = [*self.names, *[""] * usual][:usual]
        self._head = self._columns([row for row in rows if len(row) == len(self.names)])
        self.trusts_point = self._separator in ", "
        self.description = (
            f"{self.name}: {'gzipped ' * zipped}text separated by {_SEPARATORS[self._separator]}, "
            f"{header}, encoding {self._encoding}."
        )

    def head(self) -> Sequence[pa.Array]:
        return self._head

    def blocks(self, places: Sequence[int], rows: int) -> Iterator[pa.RecordBatch]:
        done = self._above
        with self._text() as file:
            list(islice(self._rows(file, 0), done))
            while text := _whole_rows(file):
                for cells, flaws in self._parsed_quickly(text) or self._parsed_by_row(text, done):
                    if '"' in text:
                        self._check_quotes(cells, done + 1)
                    yield records(cells, places, done + 1, flaws)
                    done += len(cells[0])

    def _text(self) -> TextIO:
        # Bytes that are not in the encoding are carried along, to be reported with their row.
        encoding = "utf-8-sig" if self._encoding == "utf-8" else self._encoding
        opened = gzip.open if self._zipped else open
        return opened(self._path, "rt", encoding=encoding, errors="surrogateescape", newline="")

    def _rows(self, lines: Iterable[str], done: int) -> Iterator[list[str]]:
        try:
            for row in _reader(lines, self._separator):
                yield row
                done += 1
        except csv.Error:
            raise self._open_quote(done + 1) from None

    def _parsed_quickly(self, text: str) -> list[Parsed]:
        # Arrow cannot skip the spaces that align columns, or that stand before a quote.
        if self._separator == " ":
            return []
        names = list(map(str, range(len(self.names))))
        # As one block, since finding where to cut it would take a second scan. A character is at most 4 bytes.
        reading = arrow_csv.ReadOptions(column_names=names, block_size=4 * len(text), use_threads=False)
        # Empty lines are kept, so that rows keep their numbers.
        parsing = arrow_csv.ParseOptions(
            delimiter=self._separator, newlines_in_values='"' in text, ignore_empty_lines=False
        )
        as_text = arrow_csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            check_utf8=False,
        )
        try:
            encoded = pa.BufferReader(pa.scalar(text).as_buffer())
            table = arrow_csv.read_csv(encoded, reading, parsing, as_text)
        except (pa.ArrowInvalid, UnicodeError):
            return []
        batches = [batch.columns for batch in table.to_batches() if batch.num_rows]
        if '"' in text and any(_quoted_after_spaces(column) for columns in batches for column in columns):
            return []
        return [(columns, None) for columns in batches]

    def _parsed_by_row(self, text: str, done: int) -> list[Parsed]:
        rows = list(self._rows(io.StringIO(text, newline=""), done))
        self._check_decoded(rows, done + 1, self.names)
        return [(self._columns(rows), pa.array(map(self._flaw, rows), pa.string()))]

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


def _whole_rows(file: TextIO) -> str:
    """The next piece of the file. It ends with a line, outside quotes unless one is never closed."""
    pieces = [file.read(_PIECE_CHARACTERS), file.readline()]
    quotes = sum(_count_quotes(piece) for piece in pieces if '"' in piece)
    while quotes % 2 and len(pieces) < 1000 and (line := file.readline()):
        pieces.append(line)
        quotes += line.count('"')
    return "".join(pieces)


def _count_quotes(text: str) -> int:
    # Four times as quick as str.count, and the other threads go on meanwhile.
    return int(np.count_nonzero(np.frombuffer(text.encode(errors="replace"), np.uint8) == ord('"')))


def _quoted_after_spaces(column: pa.Array) -> bool:
    return holds(column, b'"') and pc.match_substring_regex(column, '^ +"').true_count > 0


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
