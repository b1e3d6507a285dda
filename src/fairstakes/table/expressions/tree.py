"""An expression as a tree of the operations that are allowed, which outlives any parser's own tree."""

from collections.abc import Iterator
from typing import Any, NamedTuple

# What each function takes (the last type repeats) and gives. "any" arguments share the result's type.
_SIGNATURES = {
    "+ - * / // % negate abs ceil floor sign sqrt cbrt exp ln log log2 log10 pow asinh tanh sin cos": (
        "number > number"
    ),
    "round trunc": "number whole > number",
    "isnan isinf isfinite": "number > flag",
    "coalesce greatest least nullif": "any > any",
    "lower upper trim ltrim rtrim strip_accents concat || replace regexp_replace": "text > text",
    "left right substr": "text whole > text",
    "split_part regexp_extract": "text text whole text > text",
    "length strpos": "text > number",
    "like contains starts_with ends_with regexp_matches regexp_full_match": "text > flag",
    "year quarter month day dayofweek dayofyear week hour epoch": "date > number",
    "date_part date_diff date_sub": "text date > number",
    "date_trunc": "text date > date",
    "strftime": "date text > text",
    "strptime try_strptime": "text > date",
    "make_date": "whole > date",
    "to_years to_months to_weeks to_days to_hours": "whole > interval",
    "and or not": "flag > flag",
}
FUNCTIONS = {
    name: signature.replace("> ", "").split()
    for names, signature in _SIGNATURES.items()
    for name in names.split()
}
SYNONYMS = {
    "ceiling": "ceil",
    "datediff": "date_diff",
    "datepart": "date_part",
    "ifnull": "coalesce",
    "instr": "strpos",
    "len": "length",
    "power": "pow",
    "substring": "substr",
}
_CASTS = {
    "DOUBLE FLOAT DECIMAL INT BIGINT SMALLINT TINYINT": "number",
    "TEXT": "text",
    "DATE TIMESTAMP": "date",
    "BOOLEAN": "flag",
    "INTERVAL": "interval",
}
CASTS = {name: kind for names, kind in _CASTS.items() for name in names.split()}
EQUALITIES = ("=", "in", "is same")
ORDERINGS = ("<", "<=", ">", ">=", "between")


class Node(NamedTuple):
    """An operation and its arguments.

    The `value` of a "literal" is a text, a Decimal, a bool, a datetime or None; of a "column", its name,
    and a `Use` once it is typed; of a "cast" or "try_cast", the SQL type. The arguments of a "case" are
    condition, result, ..., and last the result when no condition holds.
    """

    op: str
    args: tuple["Node", ...] = ()
    value: Any = None
    type: str | None = None


class Use(NamedTuple):
    """A column as one of: "number", "flag", "date", "text", "label", "key" (a folded label) or
    "other date" (a date in a cell that is no number). `keep` lists words that are not blanks here."""

    name: str
    reading: str
    keep: tuple[str, ...] = ()


def call(op: str, *args: Node, gives: str | None = None) -> Node:
    return Node(op, args, None, gives)


def literal(value: Any, kind: str | None = None) -> Node:
    return Node("literal", (), value, kind)


def text_of(node: Node) -> str | None:
    """What a literal in single quotes says."""
    return node.value if node.op == "literal" and isinstance(node.value, str) else None


def walk(*nodes: Node) -> Iterator[Node]:
    waiting = list(nodes[::-1])
    while waiting:
        yield (node := waiting.pop())
        waiting += node.args[::-1]


def branches(node: Node) -> tuple[Node, ...]:
    """The arguments, one of which becomes this expression's value."""
    if node.op == "case":
        return (*node.args[1::2], node.args[-1])
    return node.args if FUNCTIONS.get(node.op) == ["any", "any"] else ()


def leaves(nodes: tuple[Node, ...]) -> list[Node]:
    """The branches, and their branches in turn."""
    return [leaf for node in nodes for leaf in (leaves(branches(node)) or [node])]
