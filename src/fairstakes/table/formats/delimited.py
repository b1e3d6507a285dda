"""Delimited text, a few megabytes at a time. Arrow parses them, and the csv module any that Arrow refuses."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from fairstakes.errors import DataError, InputError
from fairstakes.table.formats import footnotes
from fairstakes.table.formats.packing import Packed
from fairstakes.table.formats.text_layout import (
    SEPARATORS,
    fitted_names,
    has_row_names,
    separator,
    split_rows,
)
from fairstakes.table.grid import HEAD_ROWS, holds, records
from fairstakes.table.header import HEADER_ROWS, Wanted, find_header
from fairstakes.table.request import Source

_HEAD_CHARACTERS = 2**18
_PIECE_CHARACTERS = 2**22
_FOOT_CHARACTERS = 2**13
_UNDECODED = re.compile("[\udc80-\udcff]")

# The cells of each column, and the flaw of each row.
Parsed = tuple[list[pa.Array], pa.Array | None]


class Delimited:
    def __init__(self, packed: Packed, source: Source, wanted: Wanted) -> None:
        self.name, self._packed = packed.path.name, packed
        try:
            "".encode(source.encoding)
            self._encoding = codecs.lookup(source.encoding).name.removesuffix("-sig")
        except LookupError:
            raise InputError(f'encoding: {source.encoding!r} is unknown. Try "cp1252" or "utf-16".') from None
        with self._text() as file:
            lines = file.readlines(_HEAD_CHARACTERS)
        self._separator = separator(lines[:HEADER_ROWS], wanted)
        rows = list(islice(self._rows(lines, 0), HEADER_ROWS + HEAD_ROWS))
        self._check_decoded(rows, 1, ())
        names, self._above, self._header = find_header(self.name, rows, wanted, source.columns)
        rows = rows[self._above : len(rows) - footnotes.at_foot(rows, len(names))[0]]
        rows = [row for row in rows if any(map(str.strip, row))]
        self.names = fitted_names(names, rows)
        if has_row_names(len(self.names), rows, lines[self._above :][: min(len(rows), 5)], self._separator):
            self.names = ["", *self.names]
            self._header += ", with row names before its first column"
        self._head = self._columns([row for row in rows if len(row) == len(self.names)])
        self.written = frozenset(range(len(self.names)))
        self.usual_mark = {",": ".", " ": ".", ";": ","}.get(self._separator)

    @cached_property
    def description(self) -> str:
        tail = self._packed.tail(_FOOT_CHARACTERS).decode(self._encoding, errors="replace")
        packing = "gzipped " if self._packed.gzipped else "zipped " if self._packed.member else ""
        return (
            f"{self.name}: {packing}text separated by {SEPARATORS[self._separator]}, {self._header}, "
            f"encoding {self._encoding}.{footnotes.told(self._foot(tail)[1])}"
        )

    def _foot(self, text: str) -> tuple[int, list[str]]:
        """How many characters at the end of the text are notes or empty lines, and what the notes say."""
        lines = list(io.StringIO(text[-_FOOT_CHARACTERS:], newline=""))[len(text) > _FOOT_CHARACTERS :]
        rows = []
        for line in lines[::-1]:
            # A line with an odd count of quotes is the end of a cell that spans several.
            row = next(split_rows([line], self._separator), [])
            if line.count('"') % 2 or (line.strip() and not footnotes.at_foot([row], len(self.names))[0]):
                break
            rows.append(row)
        return sum(map(len, lines[len(lines) - len(rows) :])), footnotes.at_foot(rows[::-1], len(self.names))[
            1
        ]

    def head(self, places: Sequence[int]) -> list[pa.Array]:
        return [self._head[place] for place in places]

    def _pieces(self, file: TextIO) -> Iterator[str]:
        """The text in pieces of whole rows. Notes at a piece's end wait to see whether more rows follow."""
        waiting = ""
        while text := _whole_rows(file):
            text = waiting + text
            end = len(text) - self._foot(text)[0]
            waiting = text[end:]
            if end:
                yield text[:end]

    def blocks(self, places: Sequence[int], rows: int) -> Iterator[pa.RecordBatch]:
        done = self._above
        with self._text() as file:
            list(islice(self._rows(file, 0), done))
            for text in self._pieces(file):
                for cells, flaws in self._parsed_quickly(text) or self._parsed_by_row(text, done):
                    if '"' in text:
                        self._check_quotes(cells, done + 1)
                    yield records(cells, places, done + 1, flaws)
                    done += len(cells[0])

    def _text(self) -> TextIO:
        # Bytes that are not in the encoding are carried along, to be reported with their row.
        encoding = "utf-8-sig" if self._encoding == "utf-8" else self._encoding
        return io.TextIOWrapper(self._packed.open(), encoding, errors="surrogateescape", newline="")

    def _rows(self, lines: Iterable[str], done: int) -> Iterator[list[str]]:
        try:
            for row in split_rows(lines, self._separator):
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
        fix = "Complete or delete it" if len(row) < len(self.names) else "Quote values that hold a separator"
        return f"the table has {len(self.names)} columns, but the row has {len(row)}. {fix}"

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
