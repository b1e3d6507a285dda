"""Choosing, from a table's first rows, how each of its columns is read."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from fairstakes.table import cells, dates, numbers
from fairstakes.table.expressions import View
from fairstakes.table.grid import Grid
from fairstakes.table.numbers import Faults, NumberReader
from fairstakes.table.request import Source

Reader = Callable[[pa.Array], tuple[Any, Faults]]

_TEXTS = {"text": cells.as_texts, "label": cells.as_labels, "key": cells.as_keys}


class Readers:
    def __init__(self, grid: Grid, source: Source) -> None:
        self._grid, self._source = grid, source
        self._head = [cells.plain(column) for column in grid.head()]
        self.missing = cells.missing_words(source.missing)
        self.natural = cache(self._natural)
        self._codes = []
        for word in source.missing:
            with suppress(ValueError):
                self._codes.append(float(word))

    def _natural(self, place: int) -> str:
        """What most of a column's cells are: "date", "number" or "text"; "blank" if the first rows have none."""
        head = self._head[place]
        if pa.types.is_timestamp(head.type) or pa.types.is_date(head.type):
            return "date"
        if head.type != pa.string():
            return "number"
        if not len(texts := cells.trimmed(head, self.missing).drop_null()):
            return "blank"
        if 2 * pc.match_substring_regex(texts, dates.LOOKS_LIKE_DATE).true_count > len(texts):
            return "date"
        return "number" if 2 * numbers.look_like_numbers(texts).sum() >= len(texts) else "text"

    def decimal(self, views: Iterable[View]) -> str | None:
        """The setting, else what the columns read as numbers show, else what the others show."""
        written = {place: head for place, head in enumerate(self._head) if place not in self._grid.stored}
        asked = [written[view.place] for view in views if view.reading == "number" and view.place in written]
        return self._source.decimal or numbers.decimal_mark(asked) or numbers.decimal_mark(written.values())

    def of_column(self, view: View, decimal: str | None) -> Reader:
        head = self._head[view.place]
        if view.reading in _TEXTS:
            return self.of_result(view.reading, decimal, view.keep)
        if view.reading == "date":
            return dates.DateReader(self.missing, dates.day_comes_first(head, self.missing))
        reader = NumberReader(self.missing, self._codes, decimal, self._grid.trusts_point)
        if view.place in self._grid.stored:
            reader = replace(reader, decimal=".")
        return replace(reader, percent=numbers.in_percent(head, self.missing), flags=view.reading == "flag")

    def of_result(self, reading: str, decimal: str | None, keep: tuple[str, ...]) -> Reader:
        if reading in _TEXTS:
            kept = {word.strip().lower() for word in keep} - {""}
            missing = pa.array([word for word in self.missing.to_pylist() if word not in kept])
            return partial(_faultless, _TEXTS[reading], missing)
        return NumberReader(self.missing, (), decimal, self._grid.trusts_point, flags=reading == "flag")


def _faultless(convert: Any, missing: pa.Array, column: pa.Array) -> tuple[Any, Faults]:
    return convert(column, missing), {}
