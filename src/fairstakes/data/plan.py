"""From the cells of a block to the fields asked for."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairstakes.data import cells, dates, engine, numbers, syntax
from fairstakes.data.expressions import Typer, View
from fairstakes.data.grid import Grid
from fairstakes.data.header import Names
from fairstakes.data.numbers import Faults, NumberReader
from fairstakes.data.request import Field, Source
from fairstakes.errors import InputError

WHERE = "\0where"
_READINGS = {"number": "number", "label": "label", "text": "text", "condition": "flag"}
_TEXTS = {"text": cells.as_texts, "label": cells.as_labels, "key": cells.as_keys}


class Plan:
    """The fields bound to one table's columns, with every name and expression checked."""

    def __init__(self, grid: Grid, source: Source, fields: Mapping[str, Field]) -> None:
        self._fields, self._missing = fields, cells.missing_words(source.missing)
        head = [cells.plain(column) for column in grid.head()]
        self._numbers = NumberReader(self._missing, _codes(source), None, trusts_point=True)
        self._direct: dict[str, View] = {}
        self._inputs: set[View] = set()
        self._strict: set[View] = set()
        names, natural = Names(grid.name, grid.names), cache(lambda place: self._natural(head[place]))
        trees = {}
        for key, field in fields.items():
            if field.value in names:
                self._direct[key] = View(names.place(field.value, field.setting), _READINGS[field.kind])
            else:
                trees[key] = self._typed(field, names, natural)
        self._strict |= set(self._direct.values())
        self._views = sorted(self._inputs | self._strict)
        self.places = sorted({view.place for view in self._views})
        asked = [head[view.place] for view in self._views if view.reading == "number"]
        decimal = source.decimal or numbers.decimal_mark(asked) or numbers.decimal_mark(head)
        reader = replace(self._numbers, decimal=decimal, trusts_point=grid.trusts_point)
        self._readers = {view: self._reader(view.reading, head[view.place], reader) for view in self._views}
        self._computed = list(trees)
        self._statement = self._checked(trees) if trees else None

    def _typed(self, field: Field, names: Names, natural: Callable[[int], str]) -> syntax.Node:
        typer = Typer(partial(names.place, setting=field.setting), natural)
        try:
            tree = syntax.parse(field.value, field.setting)
        except SyntaxError as error:
            unknown = names.unknown(field.value, field.setting)
            raise type(unknown)(f"{unknown} Nor is it an expression: {error}.") from None
        typer.rewrite(tree, {"number": "number", "condition": "flag"}.get(field.kind, "text"))
        self._inputs |= typer.views
        self._strict |= typer.strict
        return tree

    def _natural(self, head: pa.Array) -> str:
        if pa.types.is_timestamp(head.type) or pa.types.is_date(head.type):
            return "date"
        if head.type != pa.string():
            return "number"
        texts = cells.trimmed(head, self._missing).drop_null()
        if 2 * pc.match_substring_regex(texts, dates.LOOKS_LIKE_DATE).true_count > len(texts):
            return "date"
        unread = self._numbers(texts)[1].get(numbers.NOT_A_NUMBER)
        return "number" if unread is None or unread.mean() < 0.5 else "text"

    def _reader(self, reading: str, head: pa.Array, reader: NumberReader) -> Any:
        if reading == "date":
            return dates.DateReader(self._missing, dates.day_comes_first(head, self._missing))
        if reading == "number":
            return replace(reader, percent=numbers.in_percent(head, self._missing))
        return replace(reader, flags=True) if reading == "flag" else None

    def _checked(self, trees: Mapping[str, syntax.Node]) -> str:
        """The statement that computes the expressions, once it has run on a row of missing values."""
        import duckdb

        blank = {str(place): pa.nulls(1, pa.string()) for place in self.places}
        inputs = self._as_inputs(self._read(blank)[0], 1)
        statement = syntax.statement(list(trees.values()))
        try:
            results = engine.query(statement, inputs)
        except duckdb.Error as error:
            if len(trees) > 1:
                for key, tree in trees.items():
                    self._checked({key: tree})
            field = self._fields[next(iter(trees))]
            cause = str(error).splitlines()[0].partition("Error: ")[2].partition(". ")[0]
            raise InputError(f"{field.setting}: {field.value!r} cannot be computed: {cause}.") from None
        for key, result in zip(trees, results, strict=True):
            field = self._fields[key]
            if field.kind in ("number", "condition") and pa.types.is_temporal(result.type):
                raise InputError(
                    f"{field.setting}: {field.value!r} gives a date or a span, not a {field.kind}. "
                    "Compare it, or use year(...) or date_diff('day', ..., ...)."
                )
        return statement

    def _read(self, block: Any) -> tuple[dict[View, Any], dict[View, Faults]]:
        values, faults = {}, {}
        for view, reader in self._readers.items():
            column = block[str(view.place)]
            if reader is None:
                values[view] = _TEXTS[view.reading](column, self._missing)
                continue
            values[view], found = reader(column)
            if found and view in self._strict:
                faults[view] = found
        return values, faults

    def _as_inputs(self, values: Mapping[View, Any], size: int) -> dict[str, pa.Array]:
        inputs = {"row": pa.nulls(size, pa.int8())}
        for view in self._inputs:
            column = values[view]
            column = pa.array(column, from_pandas=True) if isinstance(column, np.ndarray) else column
            inputs[str(view)] = column.cast(pa.bool_()) if view.reading == "flag" else column
        return inputs

    def compute(self, block: pa.RecordBatch) -> tuple[dict[str, Any], dict[View, Faults]]:
        """Each field's values, and the cells that could not be read. Conditions are 1, 0 or NaN."""
        values, faults = self._read(block)
        columns = {key: values[view] for key, view in self._direct.items()}
        if self._statement:
            results = engine.query(self._statement, self._as_inputs(values, block.num_rows))
            for key, result in zip(self._computed, results, strict=True):
                kind = self._fields[key].kind
                if kind in _TEXTS:
                    columns[key] = _TEXTS[kind](result, self._missing)
                else:
                    columns[key] = replace(self._numbers, codes=(), flags=kind == "condition")(result)[0]
        return {key: columns[key] for key in self._fields}, faults


def _codes(source: Source) -> list[float]:
    codes = []
    for word in source.missing:
        with suppress(ValueError):
            codes.append(float(word))
    return codes
