"""Giving a value the type that its use demands. A literal that cannot have that type is a mistake."""

import re
from decimal import Decimal

import numpy as np
import pyarrow as pa

from fairstakes.errors import InputError
from fairstakes.table.cells import missing_words
from fairstakes.table.dates import DateReader
from fairstakes.table.expressions.tree import Node, branches, call, literal
from fairstakes.table.numerals import NumberReader

_SQL_TYPES = {
    "number": "DOUBLE",
    "text": "TEXT",
    "date": "TIMESTAMP",
    "flag": "BOOLEAN",
    "interval": "INTERVAL",
}
_NOUNS = {"number": "a number", "whole": "a whole number", "date": "a date", "flag": "a condition"}
_EXAMPLES = {"number": "1200.5", "whole": "12", "date": "'2026-01-31'", "flag": "true"}
_GIVE_WHOLE = re.compile(r"length|strpos|sign|year|quarter|month|day\w*|week|hour|date_(part|diff|sub)")
_KEEP_WHOLE = ("+", "-", "*", "//", "%", "negate", "abs")


class ExpressionError(InputError):
    """A mistake in an expression. The caller adds which setting holds it."""


def converted(node: Node, want: str | None) -> Node:
    """A typed node, as the type wanted."""
    if want is None or node.type == want:
        return node
    if node.op == "literal" and (found := _literal_as(node, want)):
        return found
    if want == "whole":
        return call("whole", converted(node, "number"), gives=want)
    if (node.type, want) == ("flag", "number"):
        return call("one or zero", node, gives=want)
    if (node.type, want) == ("number", "flag"):
        return call("not", call("=", node, literal(Decimal(0), "number")), gives=want)
    if node.type == "number" and want == "text" and _is_whole(node):
        return call("spelling", node, gives=want)
    if "text" in (node.type, want):
        return Node("cast", (node,), _SQL_TYPES[want], want)
    if node.type in ("date", "interval") and want in ("number", "flag"):
        raise ExpressionError(
            f"gives a date or a span where {_NOUNS[want]} is needed. "
            "Compare it, or use year(...) or date_diff('day', ..., ...)"
        )
    raise ExpressionError(f"gives a {node.type} where a {want} is needed. Correct it")


def as_number(text: str) -> float | None:
    """The number that a literal says, read as a cell would be."""
    value = NumberReader(missing_words(()))(pa.array([text]))[0][0]
    return None if np.isnan(value) else float(value)


def _literal_as(node: Node, want: str) -> Node | None:
    value = node.value
    if value is None:
        return literal(None, want)
    if want == "interval":
        return None
    text = str(value).lower() if isinstance(value, bool) else str(value)
    if want == "text":
        return literal(text, want)
    column, missing = pa.array([text]), missing_words(())
    if want == "date":
        if date := DateReader(missing)(column)[0][0].as_py():
            return literal(date, want)
    else:
        number = float(NumberReader(missing, flags=want == "flag")(column)[0][0])
        if number.is_integer() or (want != "whole" and not np.isnan(number)):
            return literal(bool(number) if want == "flag" else Decimal(repr(number)), want)
    shown = repr(value) if isinstance(value, str) else text
    raise ExpressionError(
        f"uses {shown} as {_NOUNS[want]}, but it is not one, or could be more than one. "
        f"Write it like {_EXAMPLES[want]}"
    )


def _is_whole(node: Node) -> bool:
    """Whether DuckDB would give this number an integer type, and so write it with no point."""
    if node.op == "literal":
        return node.value is None or node.value.as_tuple().exponent == 0
    if node.op in ("cast", "try_cast"):
        return "INT" in node.value
    if parts := branches(node) or (node.args if node.op in _KEEP_WHOLE else ()):
        return all(map(_is_whole, parts))
    return bool(_GIVE_WHOLE.fullmatch(node.op))
