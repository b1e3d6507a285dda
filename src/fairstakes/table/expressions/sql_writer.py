"""Writing a typed tree as SQL. The SQL that fairstakes runs itself and the SQL that it exports both come from here."""

import datetime
import math
from collections.abc import Iterable
from decimal import Decimal

from sqlglot import exp

from fairstakes.table.expressions.conversions import ExpressionError
from fairstakes.table.expressions.lowering import lowered
from fairstakes.table.expressions.sql_forms import TEMPLATES, TYPES
from fairstakes.table.expressions.tree import FUNCTIONS, Node

MAX_CHARACTERS = 500_000

# DuckDB stops the query when one of these fails on a row, so each runs inside TRY.
FALLIBLE = {
    *("cast", "date +", "date -", "date_part", "date_diff", "date_sub", "date_trunc", "make_date"),
    *("strftime", "strptime", "try_strptime", "substr", "left", "right", "round"),
    *(name for name in FUNCTIONS if name.startswith(("regexp_", "to_"))),
}
_GIVE_INTEGERS = {
    *(
        "length",
        "strpos",
        "sign",
        "year",
        "quarter",
        "month",
        "day",
        "hour",
        "dayofweek",
        "dayofyear",
        "week",
    ),
    *("date_part", "date_diff", "date_diff day", "date_sub"),
}
# What these look for is exactly what is elsewhere turned into a blank.
_SEE_INFINITY = ("isnan", "isinf", "isfinite")
_GUARDED = ("ln", "log", "log2", "log10", "sqrt", "exp", "pow")


class Writer:
    """Subclasses say how a column is read, and how it is compared with written labels."""

    def __init__(self, dialect: str) -> None:
        self.dialect = dialect
        self._types = {kind: names[dialect] for kind, names in TYPES.items() if dialect in names}
        self._unguarded = False

    def column(self, node: Node) -> str:
        raise NotImplementedError

    def one_of(self, node: Node) -> str:
        raise NotImplementedError

    def repeated(self, sql: str) -> str:
        """What to write for a part that a template uses more than once."""
        return sql

    def write(self, node: Node) -> str:
        sql = self.unprotected(node)
        if len(sql) > MAX_CHARACTERS:
            raise ExpressionError(f"would take over {MAX_CHARACTERS:,} characters of SQL. Simplify it")
        spans = node.type == "interval" and node.op != "literal"
        return f"TRY({sql})" if self.dialect == "duckdb" and (node.op in FALLIBLE or spans) else sql

    def unprotected(self, node: Node) -> str:
        """The SQL of a node, with no TRY around its own operation."""
        op = node.op
        if op == "literal":
            return self._literal(node)
        if op in ("column", "one of"):
            return self.column(node) if op == "column" else self.one_of(node)
        plain = self._unguarded and op in _GUARDED
        if not plain and (simpler := lowered(node, self.dialect)):
            return self.write(simpler)
        before, self._unguarded = self._unguarded, self._unguarded or op in _SEE_INFINITY
        parts = list(map(self.write, node.args))
        self._unguarded = before
        sql = None if plain else self._structure(node, parts) or self._templated(node, parts)
        if sql is None and self.dialect == "duckdb" and op in FUNCTIONS:
            sql = f"{op.upper()}({', '.join(parts)})"
        if sql is None:
            what = (
                f"this cast to {node.value}" if node.value else f"this use of {op.replace('remainder', '%')}"
            )
            raise ExpressionError(
                f"cannot be written for {self.dialect}, which has nothing with the same meaning as {what}. "
                "Compute it as a column of the data, and use that column in the study"
            )
        return f"CAST({sql} AS {self._types['number']})" if op in _GIVE_INTEGERS else sql

    def _structure(self, node: Node, parts: list[str]) -> str | None:
        match node.op:
            case "and" | "or":
                return "(" + f" {node.op.upper()} ".join(parts) + ")"
            case "in":
                return f"({parts[0]} IN ({', '.join(parts[1:])}))"
            case "case":
                arms = (
                    f"WHEN {test} THEN {then}" for test, then in zip(parts[::2], parts[1::2], strict=False)
                )
                return f"CASE {' '.join(arms)} ELSE {parts[-1]} END"
            case "coalesce" | "greatest" | "least" if len(parts) == 1:
                return parts[0]
            case "+" | "-" if node.args[0].op in ("+", "-") and node.type == "number":
                # A long sum needs no brackets, and SQLite can nest only so many.
                return f"{parts[0][:-1]} {node.op} {parts[1]})"
            case "cast" | "try_cast" if self.dialect == "duckdb":
                sql = f"{node.op.upper()}({parts[0]} AS {node.value})"
                if node.type == "number":
                    sql = f"CAST({sql} AS DOUBLE)"
                    return self.filled("finite", sql) if node.args[0].type == "text" else sql
                return sql
        return None

    def _templated(self, node: Node, parts: list[str]) -> str | None:
        template = TEMPLATES.get(node.op, {}).get(self.dialect, "")
        fits = "{all}" in template or (
            f"{{{len(parts) - 1}}}" in template and f"{{{len(parts)}}}" not in template
        )
        return self.filled(node.op, *parts) if fits else None

    def filled(self, op: str, *parts: str) -> str:
        template = TEMPLATES[op][self.dialect]
        named = [
            self.repeated(part) if template.count(f"{{{n}}}") > 1 else part for n, part in enumerate(parts)
        ]
        return template.format(*named, all=", ".join(parts), **self._types)

    def _literal(self, node: Node) -> str:
        value = node.value
        if value is None:
            return f"CAST(NULL AS {self._types[node.type]})" if node.type in self._types else "NULL"
        if isinstance(value, bool):
            return str(value).upper()
        if isinstance(value, datetime.datetime):
            return self.filled("as date", f"'{value}'")
        if isinstance(value, Decimal):
            return f"({int(value)})" if node.type == "whole" else self._double(float(value))
        return self.texts([value])

    def _double(self, value: float) -> str:
        if not math.isfinite(value):
            raise ExpressionError("holds a number too large to compute with. Correct it")
        digits = repr(value)
        if self.dialect in ("postgres", "snowflake"):
            return self.filled("as number", digits)
        digits += "" if "e" in digits or self.dialect in ("sqlite", "bigquery") else "e0"
        return f"({digits})" if digits.startswith("-") else digits

    def texts(self, values: Iterable[str]) -> str:
        """Texts in quotes, with commas between them."""
        return ", ".join(exp.Literal.string(value).sql(self.dialect) for value in values)
