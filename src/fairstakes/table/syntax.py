"""Parsing an expression, and refusing any that could do more than compute on its own row.

The check is a list of what is allowed, applied to DuckDB's own parse tree. What later runs is SQL that
DuckDB writes from the checked tree, never the user's text.
"""

import copy
import json
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from fairstakes.errors import InputError
from fairstakes.table.engine import call

Node = dict[str, Any]

MAX_LENGTH = 20_000
MAX_DEPTH = 100

# What the functions take (the last type repeats) and give. "any" arguments share the result's type.
_SIGNATURES = {
    "+ - * / // % ^ ** abs ceil ceiling floor round trunc sign sqrt cbrt exp ln log log2 log10 pow power "
    "asinh tanh sin cos isnan isinf isfinite": "number > number",
    "greatest least nullif ifnull": "any > any",
    "if": "flag any > any",
    "lower upper trim ltrim rtrim strip_accents concat ||": "text > text",
    "left right substr substring": "text number > text",
    "split_part regexp_extract": "text text number > text",
    "replace regexp_replace": "text > text",
    "length len strpos instr position": "text > number",
    "~~ !~~ ~~* !~~* contains starts_with ends_with regexp_matches regexp_full_match": "text > flag",
    "year quarter month day dayofweek dayofyear week hour epoch": "date > number",
    "date_part datepart date_diff datediff date_sub": "text date > number",
    "date_trunc": "text date > date",
    "strftime": "date text > text",
    "strptime try_strptime": "text > date",
    "make_date": "number > date",
    "to_years to_months to_weeks to_days to_hours": "number > interval",
}
FUNCTIONS = {
    name: signature.replace("> ", "").split()
    for names, signature in _SIGNATURES.items()
    for name in names.split()
}
_CASTS = {
    "double float real decimal numeric int integer bigint smallint tinyint": "number",
    "varchar text string": "text",
    "date timestamp datetime": "date",
    "boolean bool": "flag",
    "interval": "interval",
}
CASTS = {name: kind for names, kind in _CASTS.items() for name in names.split()}
_OPERATORS = "COMPARE_IN COMPARE_NOT_IN OPERATOR_NOT OPERATOR_IS_NULL OPERATOR_IS_NOT_NULL OPERATOR_COALESCE"
_CLASSES = "CONSTANT COLUMN_REF COMPARISON BETWEEN CONJUNCTION CASE CAST FUNCTION"


def parse(text: str, setting: str) -> Node:
    """The checked tree of one expression."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"{setting}: an expression may have {MAX_LENGTH:,} characters at most. Shorten it.")
    try:
        parsed = _serialised(f"SELECT {text}")
    except RecursionError:
        raise _too_deep(setting) from None
    if parsed["error"]:
        raise _malformed(text, setting, parsed["error_message"].splitlines()[0])
    statement, *others = parsed["statements"]
    selected = statement["node"].get("select_list", [])
    if others or len(selected) != 1 or selected[0].get("alias") or _clauses(statement) != _bare_clauses():
        raise _malformed(text, setting, "it must be one value, with no clauses")
    _check(selected[0], setting, 0)
    return dict(selected[0])


def statement(nodes: Sequence[Node]) -> str:
    """The SQL that computes these trees for each row of `batch`. A failure on a row gives a missing value."""
    tree = _serialised("SELECT TRY(x) FROM batch")
    select = tree["statements"][0]["node"]
    select["select_list"] = [
        select["select_list"][0] | {"children": [node], "alias": f"value{index}"}
        for index, node in enumerate(nodes)
    ]
    return call("json_deserialize_sql", json.dumps(tree))


def applied(function: str, *arguments: Node) -> Node:
    listed = [{"name": "", "expression": argument} for argument in arguments]
    return template(f'"{function}"()') | {"arguments": listed}


def operands(node: Node) -> list[Node]:
    """The expressions directly below a node, in the order written."""
    return list(_below({key: value for key, value in node.items() if key != "type_expr"}))


def _below(branch: Any) -> Iterator[Node]:
    for item in branch.values() if isinstance(branch, dict) else branch:
        if isinstance(item, dict) and "class" in item:
            yield item
        elif isinstance(item, dict | list):
            yield from _below(item)


def _check(node: Node, setting: str, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise _too_deep(setting)
    if refused := _refusal(node):
        raise InputError(
            f"{setting}: {refused} is not allowed. An expression computes on its own row, with arithmetic, "
            "comparisons, CASE and the functions listed in docs/files.md."
        )
    below = operands(node)
    for operand in below:
        _check(operand, setting, depth + 1)
    if node.get("function_name", "").lower() == "nullif" and len(below) == 2 and "column_names" in below[0]:
        # Spelt out, the column can be compared as a word and still be given as a number.
        case = copy.deepcopy(template("CASE WHEN x = y THEN NULL END"))
        case["else_expr"] = dict(below[0])
        case["case_checks"][0]["when_expr"] |= {"left": below[0], "right": below[1]}
        node.clear()
        node.update(case)


def _refusal(node: Node) -> str | None:
    kind = node["class"]
    if kind == "FUNCTION":
        name = ".".join(node["qualified_name"]["path"]).lower()
        extras = node["filter"] or node["distinct"] or node["order_bys"]["orders"] or node["export_state"]
        return f"the function {name}" if name not in FUNCTIONS or extras else None
    if kind == "CAST":
        name = ".".join(node["type_expr"].get("qualified_name", {}).get("path", [])).lower()
        sizes = all(size["class"] == "CONSTANT" for size in operands(node["type_expr"]))
        return None if name in CASTS and sizes else f"a cast to {name}"
    if kind in _CLASSES.split() or (kind == "OPERATOR" and node["type"] in _OPERATORS.split()):
        return None
    return "a " + str(node["type"] if kind == "OPERATOR" else kind).lower().replace("_", " ")


def _malformed(text: str, setting: str, cause: str) -> InputError:
    return InputError(
        f"{setting}: {text!r} is neither a column nor a SQL expression: {cause}. "
        "In an expression, write 'text' in single quotes and a \"column name\" in double ones."
    )


def _too_deep(setting: str) -> InputError:
    return InputError(f"{setting}: an expression may nest {MAX_DEPTH} operations at most. Simplify it.")


def _serialised(sql: str) -> Node:
    return dict(json.loads(call("json_serialize_sql", sql)))


def _clauses(statement: Node) -> Node:
    select = statement["node"]
    return {**select, "select_list": None, "from_table": select["from_table"]["type"]}


@cache
def _bare_clauses() -> Node:
    return _clauses(_serialised("SELECT 1")["statements"][0])


@cache
def template(sql: str) -> Node:
    """The tree of one of our own fragments. It is shared, so copy it before changing it."""
    return dict(_serialised(f"SELECT {sql}")["statements"][0]["node"]["select_list"][0])
