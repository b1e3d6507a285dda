"""A field as SQL for a warehouse, with the meaning that it has here.

The SQL reads the warehouse's own columns, under the names that the field writes. They are taken to have the
settled types: numbers as numbers, and dates as dates in UTC. Numbers inside a text column must be plain, such as
1200.5. Labels match whatever their case, surrounding spaces or final full stop.
"""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal

from sqlglot import exp

from fairstakes.errors import InputError
from fairstakes.table import column_types
from fairstakes.table.cells import missing_words
from fairstakes.table.expressions.conversions import ExpressionError, converted
from fairstakes.table.expressions.sql_forms import DIALECTS
from fairstakes.table.expressions.sql_writer import Writer
from fairstakes.table.expressions.syntax import parse
from fairstakes.table.expressions.tree import Node, Use, call, literal, text_of, walk
from fairstakes.table.formulas import column_formula, expression_formula, naming
from fairstakes.table.labels import fold
from fairstakes.table.number_grammar import FLAG_WORDS, TRUTH_WORDS
from fairstakes.table.request import Field

__all__ = ["DIALECTS", "matches_sql", "to_sql"]

_NUMERAL = re.compile(r"-?[0-9]+(\.[0-9]+)?")


def to_sql(field: Field, dialect: str, *, missing: Sequence[str] = ()) -> str:
    """Write a field's value as a SQL expression.

    Parameters
    ----------
    field
        The field, with its settled `types`.
    dialect
        One of `DIALECTS`.
    missing
        The `missing` setting: further words or numbers that mean a blank.

    Returns
    -------
    str
        A double for a number, and trimmed text for a label or a text; each is NULL for a blank. A condition is a
        boolean that is never NULL. To compare a label, use `matches_sql`.

    Raises
    ------
    InputError
        If the dialect has nothing with the same meaning.

    Examples
    --------
    >>> to_sql(Field("debt", "number", "features.debt", {"debt": "number"}), "spark")
    'CASE WHEN ABS(CAST(`debt` AS DOUBLE)) < 1.797e308 THEN CAST(`debt` AS DOUBLE) END'
    """
    tree = _tree(field)
    with naming(field):
        writer = _Exporter(dialect, field, tree, missing)
        if field.kind in ("label", "text"):
            return writer.text(tree)
        if field.kind == "condition":
            return writer.write(call("coalesce", converted(tree, "flag"), literal(False)))
        return writer.write(converted(tree, "number"))


def matches_sql(field: Field, labels: Iterable[str], dialect: str, *, missing: Sequence[str] = ()) -> str:
    """Write the test of whether a label field has one of these labels, in any spelling.

    Parameters
    ----------
    field, dialect, missing
        As for `to_sql`.
    labels
        At least one label.

    Returns
    -------
    str
        A boolean, which is NULL for a blank.
    """
    test = Node("one of", (_tree(field),), tuple(labels))
    with naming(field):
        return _Exporter(dialect, field, test, missing).write(test)


def _tree(field: Field) -> Node:
    if field.value in (field.types or ()):
        return column_formula(field).tree
    try:
        parse(field.value, field.setting)
    except InputError:
        if field.types:
            raise
        return column_formula(field).tree
    return expression_formula(field, column_types.settled(field.types)).tree


class _Exporter(Writer):
    def __init__(self, dialect: str, field: Field, tree: Node, missing: Sequence[str]) -> None:
        if dialect not in DIALECTS:
            raise InputError(f"dialect: {dialect!r} is unknown. Give one of {', '.join(DIALECTS)}.")
        super().__init__(dialect)
        self._field, self._missing = field, missing
        self._codes = [literal(Decimal(word)) for word in missing if _NUMERAL.fullmatch(word.strip())]
        written = "".join(
            text_of(node) or "".join(node.value if node.op == "one of" else ()) for node in walk(tree)
        )
        self._accented = sorted(
            {letter for letter in written.lower() if letter.islower() and not letter.isascii()}
        )

    def filled(self, op: str, *parts: str) -> str:
        sql = super().filled(op, *parts)
        if self.dialect == "sqlite" and op == "lower":
            # SQLite changes the case of A to Z alone. Other letters matter only if they are compared.
            for letter in self._accented:
                if len(letter.upper()) == 1:
                    sql = f"REPLACE({sql}, {self.texts([letter.upper(), letter])})"
        return sql

    def unprotected(self, node: Node) -> str:
        if node.op == "is null" and node.args[0].op == "column" and self._holds(node.args[0]) == "date":
            return self.filled("is null", self._name(node.args[0].value))
        return node.value if node.op == "sql" else super().unprotected(node)

    def column(self, node: Node) -> str:
        use, holds = node.value, self._holds(node)
        if use.reading == "other date":
            raise ExpressionError(
                f"does not say whether {use.name!r} holds numbers or dates. Run the study again"
            )
        if holds != column_types.UNKNOWN and (holds == "date") != (use.reading == "date"):
            raise ExpressionError(
                f"reads {use.name!r} as a {node.type}, which SQL cannot do alike for a {holds} column. "
                f"Store it as a {node.type}, and run the study again"
            )
        if use.reading == "date":
            return self.filled("as date", self._name(use))
        if use.reading == "number":
            return self._number(use, holds, TRUTH_WORDS)
        if use.reading == "flag":
            return f"({self._number(use, holds.replace(column_types.UNKNOWN, 'text'), FLAG_WORDS)} <> 0)"
        if holds == "number":
            return self.filled("spelling", self._number(use, holds, {}))
        if holds == "boolean":
            return f"CASE {self._number(use, holds, TRUTH_WORDS)} WHEN 1 THEN 'true' WHEN 0 THEN 'false' END"
        text = self._unless_blank(self.filled("as text", self._name(use)), use.keep)
        return self.filled("lower", text) if use.reading == "key" else text

    def text(self, node: Node) -> str:
        """Any value as the label that it would be read as."""
        if node.op == "column" and node.type == "text":
            return self.column(node._replace(value=node.value._replace(reading="text")))
        if node.type == "number":
            return self.filled("spelling", self.write(node))
        if node.type == "flag":
            return f"CASE {self.write(node)} WHEN TRUE THEN 'true' WHEN FALSE THEN 'false' END"
        if node.type == "date":
            raise ExpressionError(
                "gives a date as a label, which each dialect spells in its own way. Use year(...)"
            )
        return self._unless_blank(self.write(node), self._field.keep)

    def one_of(self, node: Node) -> str:
        (subject,), keys = node.args, list(map(fold, node.value))
        numbers = [literal(Decimal(key)) for key in keys if _NUMERAL.fullmatch(key)]
        if numbers and subject.op == "column" and self._holds(subject) == "number":
            return self.write(call("in", _raw(self._number(subject.value, "number", {})), *numbers))
        if numbers and subject.type == "number":
            return self.write(call("in", subject, *numbers))
        text = self.text(subject)
        spellings = dict.fromkeys([*keys, *(label.strip().lower().removesuffix(".") for label in node.value)])
        words = self.texts(word + end for word in spellings for end in ("", "."))
        found = f"({self.filled('lower', text)} IN ({words}))"
        if not numbers:
            return found
        as_number = call("in", call("numeral", _raw(text)), *numbers)
        return f"({found} OR {self.write(call('coalesce', as_number, literal(False)))})"

    def _holds(self, column: Node) -> str:
        return column_types.settled(self._field.types)(column.value.name)

    def _name(self, use: Use) -> str:
        # SQLite would read an unknown name in double quotes as a text.
        return exp.to_identifier(use.name, quoted=True).sql(
            "spark" if self.dialect == "sqlite" else self.dialect
        )

    def _number(self, use: Use, holds: str, words: dict[str, str]) -> str:
        name, notes = self._name(use), column_types.notes((self._field.types or {}).get(use.name, ""))
        if holds in ("number", column_types.UNKNOWN):
            digits = self.filled("as text", name) if "32-bit" in notes and self.dialect != "sqlite" else name
            number = self.filled("numeral" if self.dialect == "sqlite" else "as number", digits)
        elif notes & {"percent", *column_types.MARKS}:
            raise ExpressionError(
                f"reads {use.name!r}, whose numbers are text with signs or separators that SQL would not read. "
                "Store it as plain numbers, and run the study again"
            )
        else:
            text = self.filled("trim", self.filled("as text", name))
            arms = " ".join(f"WHEN '{word}' THEN {value}" for word, value in words.items())
            number = f"CASE LOWER({text}) {arms} ELSE {self.filled('numeral', text)} END"
        found = call("finite", _raw(number))
        if self._codes:
            found = call("case", call("in", _raw(number), *self._codes), literal(None), found)
        return self.write(found)

    def _unless_blank(self, text: str, keep: Iterable[str]) -> str:
        trimmed, blanks = self.filled("trim", text), missing_words(self._missing, keep).to_pylist()
        return f"CASE WHEN LOWER({trimmed}) NOT IN ({self.texts(blanks)}) THEN {trimmed} END"


def _raw(sql: str) -> Node:
    return Node("sql", value=sql)
