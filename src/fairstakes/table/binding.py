"""From the cells of a block to the fields asked for."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fairstakes.errors import InputError
from fairstakes.table import cells, engine, syntax
from fairstakes.table.dates import NOT_A_DATE
from fairstakes.table.expressions import Typer, View
from fairstakes.table.grid import Grid
from fairstakes.table.header import Names
from fairstakes.table.numbers import NOT_A_NUMBER
from fairstakes.table.readers import Readers
from fairstakes.table.request import Field, Source

_READINGS = {"number": "number", "label": "label", "text": "text", "condition": "flag"}


class Fault(NamedTuple):
    place: str
    cells: pa.Array
    cause: str
    rows: NDArray[np.bool_]


class Plan:
    """The fields bound to one table's columns, with every name and expression checked."""

    def __init__(self, grid: Grid, source: Source, fields: Mapping[str, Field]) -> None:
        self._fields, self._names = fields, grid.names
        names, readers = Names(grid.name, grid.names), Readers(grid, source)
        self._missing = readers.missing
        self._direct: dict[str, View] = {}
        self._inputs: set[View] = set()
        # For each view, the words that each of its uses expects among the numbers; None expects any.
        self._expected: dict[View, list[set[str] | None]] = {}
        trees, uses = {}, {}
        self._named: dict[str, list[tuple[str, View]]] = {}
        for key, field in fields.items():
            if field.value in names:
                view = self._direct[key] = View(
                    names.place(field.value, field.setting), _READINGS[field.kind], field.keep
                )
                self._named[key] = [(field.value, view)]
                self._expected.setdefault(view, []).append(set())
                uses[key] = {view}
            else:
                trees[key], uses[key] = self._typed(key, field, names, readers)
        self.types = {
            key: dict(fields[key].types or {name: readers.natural(view.place) for name, view in named})
            for key, named in self._named.items()
        }
        self.inputs = {
            key: tuple(name for name, view in named if view.reading == "number")
            for key, named in self._named.items()
        }
        self.places = sorted({view.place for view in self._expected})
        decimal = readers.decimal(self._expected)
        self._readers = {view: readers.of_column(view, decimal) for view in sorted(self._expected)}
        # The numbers that rest on a column written with % signs.
        self.in_percent = {
            key
            for key, views in uses.items()
            for view in views
            if fields[key].kind == "number" and getattr(self._readers[view], "percent", False)
        }
        self._finishers = {
            key: readers.of_result(_READINGS[fields[key].kind], decimal, fields[key].keep) for key in trees
        }
        self._statement = self._checked(trees) if trees else None

    def _typed(self, key: str, field: Field, names: Names, readers: Readers) -> tuple[syntax.Node, set[View]]:
        try:
            tree = syntax.parse(field.value, field.setting)
        except InputError:
            # "Income ($)" and "loan sum" are mistaken names, not mistaken expressions.
            if re.fullmatch(r"[\w ]{0,200}", field.value) or re.search(
                r"\W", names.closest(field.value) or ""
            ):
                raise names.unknown(field.value, field.setting) from None
            raise
        place = partial(names.place, setting=field.setting)
        typer = Typer(place, lambda name: (field.types or {}).get(name) or readers.natural(place(name)))
        typer.rewrite(tree, _READINGS[field.kind].replace("label", "text"))
        self._inputs |= typer.views
        self._named[key] = list(typer.named)
        for view in typer.views:
            self._expected.setdefault(view, []).append(typer.expected.get(view.place, set()))
        return tree, typer.views

    def _checked(self, trees: Mapping[str, syntax.Node]) -> str:
        """The statement that computes the expressions, once it has run on a row of missing values."""
        import duckdb

        blanks = {view: self._readers[view](pa.nulls(1, pa.string()))[0] for view in self._inputs}
        statement = syntax.statement(list(trees.values()))
        try:
            results = engine.query(statement, self._as_inputs(blanks, 1))
        except duckdb.Error as error:
            if len(trees) > 1:
                for key, tree in trees.items():
                    self._checked({key: tree})
            field = self._fields[next(iter(trees))]
            cause = str(error).splitlines()[0].partition("Error: ")[2].partition(". ")[0]
            raise InputError(f"{field.setting}: {field.value!r} cannot be computed: {cause}.") from None
        for key, result in zip(trees, results, strict=True):
            field, dated = self._fields[key], pa.types.is_temporal(result.type)
            if pa.types.is_interval(result.type) or (dated and field.kind in ("number", "condition")):
                raise InputError(
                    f"{field.setting}: {field.value!r} gives a date or a span, not a {field.kind}. "
                    "Compare it, or use year(...) or date_diff('day', ..., ...)."
                )
        return statement

    def compute(self, block: pa.RecordBatch) -> tuple[dict[str, Any], dict[str, Any], list[Fault]]:
        """Each field's values, and the cells that could not be read. A condition is 1, 0 or NaN."""
        values, faults = {}, []
        columns = dict(zip(self.places, block.columns, strict=False))
        for view, reader in self._readers.items():
            column = columns[view.place]
            values[view], found = reader(column)
            for cause, rows in found.items():
                rows = self._unexpected(view, column, rows) if cause in (NOT_A_NUMBER, NOT_A_DATE) else rows
                faults.append(Fault(f"column {self._names[view.place]!r}", column, cause, rows))
        fields = {key: values[view] for key, view in self._direct.items()}
        if self._statement:
            results = engine.query(self._statement, self._as_inputs(values, block.num_rows))
            for (key, finish), result in zip(self._finishers.items(), results, strict=True):
                fields[key], found = finish(result)
                faults += [Fault(self._fields[key].setting, result, *fault) for fault in found.items()]
        named = (pair for pairs in self._named.values() for pair in pairs)
        inputs = {name: values[view] for name, view in named if view.reading == "number"}
        return {key: fields[key] for key in self._fields}, inputs, faults

    def _unexpected(self, view: View, column: pa.Array, rows: NDArray[np.bool_]) -> NDArray[np.bool_]:
        limits = [words for words in self._expected[view] if words is not None]
        if not limits:
            return np.zeros_like(rows)
        if words := set.intersection(*limits):
            rows = rows & ~np.asarray(pc.is_in(cells.as_keys(column, self._missing), pa.array(words)))
        return rows

    def _as_inputs(self, values: Mapping[View, Any], size: int) -> dict[str, pa.Array]:
        inputs = {"row": pa.nulls(size, pa.int8())}
        for view in self._inputs:
            column = values[view]
            column = pa.array(column, from_pandas=True) if isinstance(column, np.ndarray) else column
            inputs[str(view)] = column.cast(pa.bool_()) if view.reading == "flag" else column
        return inputs
