"""From the cells of a block to the fields asked for."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairstakes.errors import InputError
from fairstakes.table import cells, column_types, sandbox
from fairstakes.table.column_readers import Readers, View
from fairstakes.table.dates import NOT_A_DATE
from fairstakes.table.expressions.tree import Use, walk
from fairstakes.table.formulas import READINGS, Formula, column_formula, expression_formula, naming
from fairstakes.table.grid import Grid
from fairstakes.table.header import Names, name_key
from fairstakes.table.number_grammar import Mask, Numbers
from fairstakes.table.numerals import NOT_A_NUMBER, NumberReader, read_together
from fairstakes.table.request import Field, Source

# What a column holds, by its name. None when nothing may be learnt from the data.
Survey = Callable[[str], str] | None

_UNLIKE = "is a date, but is set against a number. Correct one of them"


class Fault(NamedTuple):
    place: str
    cells: pa.Array
    cause: str
    rows: Mask


class Binding:
    """The fields bound to one table's columns, with every name and expression checked."""

    def __init__(self, grid: Grid, source: Source, fields: Mapping[str, Field], survey: Survey) -> None:
        self._fields, self._names = fields, grid.names
        names = Names(grid.name, grid.names)
        self.formulas = {key: _formula(field, names, survey) for key, field in fields.items()}
        self.views: dict[str, dict[Use, View]] = {}
        # For each view, the words that each of its uses expects among the numbers; None expects any.
        self._expected: dict[View, list[set[str] | None]] = {}
        self._alike: list[list[tuple[View, View]]] = []
        for key, field in fields.items():
            self._bind(key, field, names, learning=survey is not None and field.types is None)
        self.places = sorted({view.place for view in self._expected})
        readers = Readers(grid, source, self._expected)
        self._missing = readers.missing
        self.readers = {view: readers.of_column(view) for view in sorted(self._expected, key=lambda v: v[:2])}
        self.inputs = {
            use.name: view
            for views in self.views.values()
            for use, view in views.items()
            if use.reading == "number"
        }
        # The numbers that rest on a column written with % signs.
        self.in_percent = {
            key
            for key, views in self.views.items()
            if fields[key].kind == "number" and any(map(readers.has_percent_signs, views.values()))
        }
        trees = {key: formula.tree for key, formula in self.formulas.items()}
        self.direct = {
            key: self.views[key][tree.value]
            for key, tree in trees.items()
            if tree.op == "column" and tree.value.reading == READINGS[fields[key].kind]
        }
        self.finishers = {
            key: readers.of_result(
                READINGS[field.kind], field.keep, learning=bool(survey) and field.types is None
            )
            for key, field in fields.items()
            if key not in self.direct
        }
        # The views that the expressions read, by their names in the statement.
        self.operands: dict[View, str] = {}
        self.statement = self._statement() if self.finishers else None

    def _bind(self, key: str, field: Field, names: Names, *, learning: bool) -> None:
        formula, views = self.formulas[key], self.views.setdefault(key, {})
        for use in formula.uses:
            settled = None if learning else (field.types or {}).get(use.name, column_types.UNKNOWN)
            view = views[use] = View(names.place(use.name, field.setting), use.reading, use.keep, settled)
            self._expected.setdefault(view, []).append(formula.expected.get(name_key(use.name), set()))
        for group in formula.alike:
            self._alike.append(
                [(views[Use(name, "number")], views[Use(name, "other date")]) for name in group]
            )
            for _, dated in self._alike[-1]:
                self._expected[dated].append(set())

    def _statement(self) -> str:
        from fairstakes.table.expressions.statement import Statement, check

        statement = Statement()
        for key in self.finishers:
            inputs = {
                use: self.operands.setdefault(view, f"input{len(self.operands)}")
                for use, view in self.views[key].items()
            }
            with naming(self._fields[key]):
                check(self.formulas[key].tree)
                statement.add(self.formulas[key].tree, inputs)
        return statement.sql()

    def compute(self, block: pa.RecordBatch) -> tuple[dict[str, Any], dict[str, Numbers], list[Fault]]:
        """Each field's values, the numbers read, and the cells that could not be. A condition is 1, 0 or NaN."""
        columns = dict(zip(self.places, block.columns, strict=False))
        numeric = {view: reader for view, reader in self.readers.items() if isinstance(reader, NumberReader)}
        together = read_together(list(numeric.values()), [columns[view.place] for view in numeric])
        read = dict(zip(numeric, together, strict=True))
        values: dict[View, Any] = {}
        faults = []
        for view, reader in self.readers.items():
            column = columns[view.place]
            values[view], found = read.get(view) or reader(column)
            for cause, rows in found.items():
                faults.append(self._fault(view, column, cause, self._unexpected(view, column, cause, rows)))
        for group in self._alike:
            numbers = np.any([~np.isnan(values[number]) for number, _ in group], axis=0)
            for _, dated in group:
                if (rows := numbers & np.asarray(values[dated].is_valid())).any():
                    faults.append(self._fault(dated, columns[dated.place], _UNLIKE, rows))
        fields = {key: values[view] for key, view in self.direct.items()}
        if self.statement:
            results = sandbox.query(self.statement, self._as_operands(values, block.num_rows))
            for (key, finish), result in zip(self.finishers.items(), results, strict=True):
                fields[key], found = finish(result)
                faults += [Fault(self._fields[key].setting, result, *fault) for fault in found.items()]
        inputs = {name: values[view] for name, view in self.inputs.items()}
        return {key: fields[key] for key in self._fields}, inputs, faults

    def _fault(self, view: View, column: pa.Array, cause: str, rows: Mask) -> Fault:
        return Fault(f"column {self._names[view.place]!r}", cells.plain(column), cause, rows)

    def _unexpected(self, view: View, column: pa.Array, cause: str, rows: Mask) -> Mask:
        limits = [words for words in self._expected[view] if words is not None]
        if not limits and (cause in (NOT_A_NUMBER, NOT_A_DATE) or view.reading == "other date"):
            return np.zeros_like(rows)
        if limits and (words := set.intersection(*limits)):
            rows = rows & ~np.asarray(pc.is_in(cells.as_keys(column, self._missing), pa.array(words)))
        return rows

    def _as_operands(self, values: Mapping[View, Any], size: int) -> dict[str, pa.Array]:
        operands = {"row": pa.nulls(size, pa.int8())}
        for view, name in self.operands.items():
            column = values[view]
            column = pa.array(column, from_pandas=True) if isinstance(column, np.ndarray) else column
            operands[name] = column.cast(pa.bool_()) if view.reading == "flag" else column
        return operands


def _formula(field: Field, names: Names, survey: Survey) -> Formula:
    # Settled types say whether "a-b" was a column or a difference, whatever this file has.
    if field.value in (names if field.types is None else field.types):
        return column_formula(field)
    from fairstakes.table.expressions.syntax import parse

    try:
        tree = parse(field.value, field.setting)
    except InputError:
        if field.value in names:
            return column_formula(field)
        # "Income ($)" and "loan sum" are mistaken names, not mistaken expressions.
        if re.fullmatch(r"[\w ]{0,200}", field.value) or re.search(r"\W", names.closest(field.value) or ""):
            raise names.unknown(field.value, field.setting) from None
        raise
    for node in walk(tree):
        if node.op == "column":
            names.place(node.value, field.setting)
    if survey and field.types is None:
        return expression_formula(field, survey)
    return expression_formula(field, column_types.settled(field.types))
