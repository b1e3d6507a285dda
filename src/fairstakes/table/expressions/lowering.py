"""Restating an operation in the simpler ones that a dialect has, where the meaning stays exactly the same."""

from decimal import Decimal
from typing import Any

from fairstakes.table.expressions.sql_forms import DEFINITIONS, TEMPLATES
from fairstakes.table.expressions.syntax import parse
from fairstakes.table.expressions.tree import Node, call, literal, text_of

_INTEGER_BITS = {"TINYINT": 8, "SMALLINT": 16, "INT": 32, "BIGINT": 64}
_PARTS = {"dow": "dayofweek", "doy": "dayofyear"}
_MULTIPLES = {"to_weeks": ("to_days", 7), "to_years": ("to_months", 12)}


def number(value: Any, kind: str = "number") -> Node:
    return literal(Decimal(value), kind)


def lowered(node: Node, dialect: str) -> Node | None:
    """The node in simpler terms, or None if it is as simple as it gets."""
    op, args = node.op, node.args
    if op in ("/", "%"):
        divisor = args[1] if _written(args[1]) else call("nullif", args[1], number(0))
        if op == "%" and dialect not in TEMPLATES["remainder"] and _is_whole(_written(args[1])):
            return _defined("remainder by whole", args)
        return call("quotient" if op == "/" else "remainder", args[0], divisor)
    if op == "pow" and len(args) == 2:
        return call("finite", call("power", *args))
    if op == "log" and len(args) <= 2:
        return call("log10", *args) if len(args) == 1 else _defined("log to base", args)
    if op == "folded":
        return call("in byte order", call("lower", call("trim", *args)))
    if op == "//":
        return _defined(op, args)
    if dialect == "duckdb":
        return None
    if op in ("round", "trunc") and len(args) == 2:
        return _to_digits(node)
    if op in ("greatest", "least") and dialect not in TEMPLATES[op] and len(args) > 1:
        # Here one blank would blank the result, so each argument falls back on the others.
        return call(f"{op} of filled", *[call("coalesce", *args[n:], *args[:n]) for n in range(len(args))])
    if op in ("greatest", "least") and node.type == "text":
        return call(op, *[call("in byte order", argument) for argument in args])
    if op in DEFINITIONS and dialect not in TEMPLATES.get(op, ()):
        return _defined(op, args)
    return _cast(node) if op in ("cast", "try_cast") else _text_function(node) or _date_function(node)


def _defined(op: str, args: tuple[Node, ...]) -> Node:
    def filled(node: Node) -> Node:
        if node.op == "column":
            return args["xy".index(node.value)]
        return node._replace(args=tuple(map(filled, node.args)))

    return filled(parse(DEFINITIONS[op], op))


def _written(node: Node) -> Decimal | None:
    return node.value if node.op == "literal" and isinstance(node.value, Decimal) else None


def _is_whole(value: Decimal | None) -> bool:
    return bool(value and value == value.to_integral_value())


def _to_digits(node: Node) -> Node | None:
    value, digits = node.args[0], _written(node.args[1])
    if digits is None or abs(digits) > 22:
        return None
    scale, (there, back) = number(10 ** abs(int(digits))), "*/" if digits >= 0 else "/*"
    return call(back, call(node.op, call(there, value, scale)), scale)


def _cast(node: Node) -> Node | None:
    (operand,) = node.args
    if (operand.type, node.value) == ("text", "DOUBLE"):
        return call("finite", call("numeral", operand))
    if (operand.type, node.value) == ("date", "DATE"):
        return call("date_trunc day", operand)
    if operand.type == "flag" and node.value in _INTEGER_BITS:
        return call("one or zero", operand)
    if operand.type == "number" and node.value in _INTEGER_BITS:
        limit, whole = 2 ** (_INTEGER_BITS[node.value] - 1), call("nearest even", operand)
        return call("case", call("between", whole, number(-limit), number(limit - 1)), whole, literal(None))
    return None


def _text_function(node: Node) -> Node | None:
    op, args = node.op, node.args
    # Dialects disagree about places that count from the end, or from before the start.
    counted = len(args) > 1 and all((_written(argument) or 0) > 0 for argument in args[1:])
    if op == "left" and counted:
        return call("from place", args[0], number(1, "whole"), args[1])
    if op in ("substr", "right") and counted:
        return call("from place" if op == "substr" else "last", *args)
    if op == "ends_with" and (ending := text_of(args[1].args[0])):
        return call("=", call("last", args[0], number(len(ending), "whole")), args[1])
    if op == "concat":
        joined = call("coalesce", args[0], literal(""))
        return call("||", joined, call("concat", *args[1:])) if args[1:] else joined
    return None


def _date_function(node: Node) -> Node | None:
    op, args = node.op, node.args
    if op in ("date_part", "date_diff", "date_trunc") and (unit := text_of(args[0])):
        unit = unit.lower().removesuffix("s")
        known = unit in ("year", "quarter", "month", "day", "hour", "dayofweek", "dayofyear", *_PARTS)
        return (
            call(_PARTS.get(unit, unit) if op == "date_part" else f"{op} {unit}", *args[1:])
            if known
            else None
        )
    if op in ("date +", "date -") and args[1].op.startswith("to_"):
        unit, times = _MULTIPLES.get(args[1].op, (args[1].op, 1))
        times *= 1 if op == "date +" else -1
        amount = args[1].args[0]
        return call(
            f"plus {unit}", args[0], amount if times == 1 else call("*", amount, number(times, "whole"))
        )
    return None
