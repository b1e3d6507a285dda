"""Choosing how each column of a file is read.

A study learns a file's conventions, such as its decimal mark, from the first rows. Once types are settled, and
whenever rows are scored, nothing is learnt: a cell's value follows from its own row and the settled type.
"""

from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairstakes.errors import DataError
from fairstakes.table import cells, column_types, dates
from fairstakes.table.column_types import MARKS, ORDERS
from fairstakes.table.grid import Grid, typed_texts
from fairstakes.table.number_grammar import OTHER_MARK, decimal_mark, has_marks, in_percent
from fairstakes.table.numerals import NOT_A_NUMBER, Faults, NumberReader
from fairstakes.table.request import Source

Reader = Callable[[pa.Array], tuple[Any, Faults]]

_TEXTS = {"text": cells.as_texts, "label": cells.as_labels, "key": cells.as_keys}


class View(NamedTuple):
    """A column, by its place, read in one way. Its `settled` type is None while a study is still learning it."""

    place: int
    reading: str
    keep: tuple[str, ...]
    settled: str | None


@dataclass(frozen=True)
class TextReader:
    reading: str
    missing: pa.Array

    def __call__(self, column: pa.Array) -> tuple[Any, Faults]:
        return _TEXTS[self.reading](column, self.missing), {}


@dataclass(frozen=True)
class OtherDateReader:
    """Reads as dates the cells that are not numbers."""

    numbers: NumberReader
    dates: dates.DateReader

    def __call__(self, column: pa.Array) -> tuple[pa.Array, Faults]:
        words = self.numbers(column)[1].get(NOT_A_NUMBER)
        if words is None:
            return pa.nulls(len(column), pa.timestamp("us")), {}
        values, faults = self.dates(pc.if_else(words, cells.plain(column), None))
        return values, {
            NOT_A_NUMBER if cause == dates.NOT_A_DATE else cause: faults[cause] for cause in faults
        }


class Readers:
    """The readers of one file's views."""

    def __init__(self, grid: Grid, source: Source, views: Collection[View]) -> None:
        self._grid, self._extra_blanks = grid, source.missing
        self.missing = cells.missing_words(source.missing)
        asked = [view for view in views if view.reading in ("number", "flag", "date")]
        self._heads = self._written(view.place for view in asked)
        codes = []
        for word in source.missing:
            with suppress(ValueError):
                codes.append(float(word))
        saved = {
            MARKS[note] for view in asked for note in column_types.notes(view.settled or "") & MARKS.keys()
        }
        fallback = next(iter(saved)) if len(saved) == 1 and grid.usual_mark in (None, *saved) else None
        trusts_point = grid.usual_mark == "." and "," not in saved
        self._settled = self._learnt = NumberReader(
            self.missing, codes, source.decimal, fallback, trusts_point
        )
        if source.decimal is None and self._heads:
            if any(view.settled is None for view in views):
                self._learnt = replace(self._settled, decimal=self._shown_mark(asked))
            if fallback and grid.usual_mark is None and self._shown_mark(asked) == OTHER_MARK[fallback]:
                raise DataError(
                    f'{grid.name} has "{OTHER_MARK[fallback]}" as its decimal mark, but the study\'s data had '
                    f'"{fallback}". Set decimal to this file\'s.'
                )

    def _written(self, places: Iterable[int]) -> dict[int, pa.Array]:
        places = sorted(self._grid.written.intersection(places))
        return dict(zip(places, map(typed_texts, self._grid.head(places) if places else ()), strict=True))

    def _head(self, place: int) -> pa.Array:
        return cells.plain(self._heads.get(place, pa.nulls(0)))

    def _shown_mark(self, asked: Iterable[View]) -> str | None:
        """What the columns read as numbers show, else what the others show."""
        mark = decimal_mark(self._head(view.place) for view in asked if view.reading == "number")
        return mark or decimal_mark(map(cells.plain, self._written(self._grid.written).values()))

    def has_percent_signs(self, view: View) -> bool:
        return view.reading == "number" and bool(in_percent(self._head(view.place), self.missing))

    def of_column(self, view: View) -> Reader:
        if view.reading in _TEXTS:
            return self.of_result(view.reading, view.keep, learning=False)
        if view.reading == "date":
            return dates.DateReader(self.missing, self._day_first(view))
        if view.reading == "other date":
            return OtherDateReader(self._settled, dates.DateReader(self.missing))
        reader = replace(self._settled if view.settled else self._learnt, flags=view.reading == "flag")
        if view.settled is None:
            signed = in_percent(self._head(view.place), self.missing)
            return reader if signed is None else replace(reader, percent="signed" if signed else "plain")
        notes = column_types.notes(view.settled)
        if "percent" in notes:
            return replace(reader, percent="shares")
        amounts = column_types.base(view.settled) in ("number", "mixed") and "fraction" not in notes
        return replace(reader, percent="amounts") if amounts else reader

    def of_result(self, reading: str, keep: Iterable[str], *, learning: bool) -> Reader:
        if reading in _TEXTS:
            return TextReader(reading, cells.missing_words(self._extra_blanks, keep))
        return replace(self._learnt if learning else self._settled, codes=(), flags=reading == "flag")

    def _day_first(self, view: View) -> bool | None:
        saved = next((ORDERS[note] for note in column_types.notes(view.settled or "") & ORDERS.keys()), None)
        if view.settled and saved is None:
            return None
        shown = dates.day_comes_first(self._head(view.place), self.missing)
        if view.settled and shown not in (None, saved):
            raise DataError(
                f"{self._grid.name}, column {self._grid.names[view.place]!r}: the day and the month are in the "
                "opposite order to the study's data. Write the dates like 2026-01-31."
            )
        return saved if view.settled else shown


def notes_on(reader: Reader, head: pa.Array, grid: Grid) -> set[str]:
    """What a reader has learnt about a column, as notes on its type."""
    if isinstance(reader, dates.DateReader):
        return {note for note, order in ORDERS.items() if order is reader.day_first}
    if not isinstance(reader, NumberReader) or reader.flags:
        return set()
    texts, sizes = cells.plain(typed_texts(head)), np.abs(reader(head)[0])
    sizes = sizes[sizes > 0]
    usual = reader.decimal == grid.usual_mark == "."
    marked = has_marks(texts) and (not usual or pc.match_substring(texts, ",").true_count > 0)
    found = {
        **{note: marked and reader.decimal == mark for note, mark in MARKS.items()},
        "percent": reader.percent == "signed",
        "fraction": reader.percent != "signed" and (sizes < 1).sum() * 4 > sizes.size,
        "32-bit": head.type == pa.float32(),
    }
    return {note for note, applies in found.items() if applies}
