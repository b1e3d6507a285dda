"""Parsing an expression, and refusing any that could do more than compute on its own row.

sqlglot's tree is translated through a list of what is allowed. What later runs is SQL written from the
translation, never the user's text.
"""

import decimal
import re
from functools import lru_cache
from typing import Any

from sqlglot import exp
from sqlglot.errors import SqlglotError

from fairstakes.errors import InputError
from fairstakes.table.expressions.sqlglot_trees import sqlglot_trees
from fairstakes.table.expressions.tree import CASTS, FUNCTIONS, SYNONYMS, Node, call, literal

MAX_LENGTH = 20_000
MAX_DEPTH = 100

_BINARY = {
    **{"add": "+", "sub": "-", "mul": "*", "div": "/", "intdiv": "//", "mod": "%", "pow": "pow"},
    **{"eq": "=", "lt": "<", "lte": "<=", "gt": ">", "gte": ">=", "nullsafeeq": "is same", "dpipe": "||"},
    **{"like": "like", "ilike": "like", "regexplike": "regexp_matches"},
    "regexpfullmatch": "regexp_full_match",
}
_NEGATED = {"neq": "=", "nullsafeneq": "is same"}
# Operations whose arguments sqlglot stores by name.
_NAMED = {
    "not": ("not", "this"),
    "between": ("between", "this", "low", "high"),
    "strposition": ("strpos", "this", "substr"),
    "substring": ("substr", "this", "start", "length"),
}
_TYPE_NAMES = {"VARCHAR": "TEXT", "TIMESTAMPNTZ": "TIMESTAMP", "DATETIME": "TIMESTAMP"}
_EXACT = decimal.Context(prec=60, traps=[])
_FOLDED = {"+": _EXACT.add, "-": _EXACT.subtract, "*": _EXACT.multiply}


@lru_cache(maxsize=1024)
def parse(text: str, setting: str) -> Node:
    """The checked tree of one expression."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"{setting}: an expression may have {MAX_LENGTH:,} characters at most. Shorten it.")
    cause = "it must be one value, with no clauses"
    try:
        trees = sqlglot_trees(text, MAX_DEPTH)
    except SqlglotError as error:
        if isinstance(error.__context__, RecursionError):
            raise _too_deep(setting) from None
        places = getattr(error, "errors", None)
        cause = f"it goes wrong at {places[0]['highlight']!r}" if places else "a quote is not closed"
    else:
        if len(trees) == 1 and not isinstance(trees[0], exp.Alias | exp.Query) and "\0" not in text:
            return _Translator(setting).node(trees[0], 0)
    raise InputError(
        f"{setting}: {text[:200]!r} is neither a column nor a SQL expression: {cause}. "
        "In an expression, write 'text' in single quotes and a \"column name\" in double ones."
    )


class _Translator:
    def __init__(self, setting: str) -> None:
        self._setting, self._size = setting, 0

    def node(self, tree: Any, depth: int) -> Node:
        while isinstance(tree, exp.Paren):
            tree = tree.this
        self._size += 1
        if depth > MAX_DEPTH or self._size > MAX_LENGTH:
            raise _too_deep(self._setting)
        found = _leaf(tree) or self._operation(tree, depth + 1)
        if found is None:
            what = f"the function {tree.name.lower()}" if tree.key == "anonymous" else repr(tree.sql()[:60])
            raise InputError(
                f"{self._setting}: {what} is not allowed. An expression computes on its own row, with "
                "arithmetic, comparisons, CASE and the functions listed in docs/files.md."
            )
        return call("not", found) if tree.args.get("negate") or tree.key in _NEGATED else found

    def _operation(self, tree: Any, depth: int) -> Node | None:
        def applied(op: str, *arguments: Any) -> Node:
            return _simplified(call(op, *[self.node(one, depth) for one in arguments if one is not None]))

        key, parts = tree.key, tree.args
        if op := _BINARY.get(key) or _NEGATED.get(key):
            return applied(op, tree.this, tree.expression)
        if key in _NAMED and not parts.get("symmetric"):
            return applied(_NAMED[key][0], *map(parts.get, _NAMED[key][1:]))
        match key:
            case "and" | "or":
                return applied(key, *tree.flatten())
            case "neg":
                return applied("negate", tree.this)
            case "anonymous" if (name := SYNONYMS.get(tree.name.lower(), tree.name.lower())) in FUNCTIONS:
                return applied(name, *tree.expressions) if tree.expressions and name[0].isalpha() else None
            case "in" if tree.expressions:
                return applied("in", tree.this, *tree.expressions)
            case "is" if isinstance(tree.expression, exp.Null):
                return applied("is null", tree.this)
            case "is" if isinstance(tree.expression, exp.Boolean):
                return call(
                    "is same",
                    applied("cast", tree.this)._replace(value="BOOLEAN"),
                    literal(tree.expression.this),
                )
            case "anonymous" if tree.name.lower() == "if" and len(tree.expressions) == 3:
                return applied("case", *tree.expressions)
            case "case" if parts.get("ifs"):
                arms = []
                for arm in parts["ifs"]:
                    test = applied("=", tree.this, arm.this) if tree.this else self.node(arm.this, depth)
                    arms += [test, self.node(arm.args["true"], depth)]
                return call("case", *arms, self.node(parts.get("default") or exp.Null(), depth))
            case "trim":
                name = {"LEADING": "ltrim", "TRAILING": "rtrim"}.get(parts.get("position"), "trim")
                return applied(name, tree.this, tree.expression)
            case "extract":
                return applied("date_part", exp.Literal.string(tree.this.name), tree.expression)
            case "cast" | "trycast" if kind := _cast_type(tree.to):
                return applied("cast" if key == "cast" else "try_cast", tree.this)._replace(value=kind)
            case "interval" if tree.this:
                return _interval(self.node(tree.this, depth), tree.text("unit").lower())
        return None


def _leaf(tree: Any) -> Node | None:
    match tree.key:
        case "column" if all(isinstance(part, exp.Identifier) for part in tree.parts):
            return Node("column", value=".".join(part.name for part in tree.parts))
        case "literal" if tree.is_string:
            return literal(tree.this)
        case "literal" if (number := _EXACT.create_decimal(tree.this)).is_finite():
            return literal(number)
        case "boolean" | "rawstring" | "bytestring":
            return literal(tree.this)
        case "null":
            return literal(None)
    return None


def _simplified(node: Node) -> Node:
    numbers = [argument.value for argument in node.args if isinstance(argument.value, decimal.Decimal)]
    # As in DuckDB, arithmetic on written numbers is exact, so that 0.1 + 0.2 is 0.3.
    if node.op in _FOLDED and len(numbers) == 2:
        return literal(_FOLDED[node.op](*numbers))
    if node.op == "negate" and numbers:
        return literal(_EXACT.minus(numbers[0]))
    # Spelt out, the column can be compared as a word and still be given as a number.
    if node.op == "nullif" and len(node.args) == 2 and node.args[0].op == "column":
        return call("case", call("=", *node.args), literal(None), node.args[0])
    return node


def _cast_type(to: Any) -> str | None:
    name = getattr(to.this, "name", "")
    name, sizes = _TYPE_NAMES.get(name, name), [size.name for size in to.expressions]
    if name not in CASTS or not all(size.isdecimal() for size in sizes):
        return None
    return f"{name}({', '.join(sizes)})" if name == "DECIMAL" and sizes else name


def _interval(amount: Node, unit: str) -> Node | None:
    function = f"to_{unit.removesuffix('s')}s"
    if amount.op != "literal":
        return call(function, call("trunc", amount)) if function in FUNCTIONS else None
    if function in FUNCTIONS and re.fullmatch(r"-?\d+", str(amount.value)):
        return call(function, literal(decimal.Decimal(amount.value)))
    return Node("cast", (literal(f"{amount.value} {unit}".strip()),), "INTERVAL")


def _too_deep(setting: str) -> InputError:
    return InputError(f"{setting}: an expression may nest {MAX_DEPTH} operations at most. Simplify it.")
