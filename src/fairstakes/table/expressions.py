"""Deciding how each column in an expression is read.

A file's cells have no types, so the use decides: `balance / 2` reads balance as a number, `status = 'paid'`
reads status as a label, and `applied >= '2026-01-01'` reads applied as a date. Each column in the tree is
replaced by the name of a `View`, which the reader then supplies.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from fairstakes.table.labels import fold
from fairstakes.table.syntax import CASTS, FUNCTIONS, Node, applied, operands, template

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ].*)?")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_EQUALITIES = re.compile(r"COMPARE_(NOT_?)?(EQUAL|IN|DISTINCT_FROM)")
_IGNORING_CASE = ("~~", "!~~", "contains", "starts_with", "ends_with")


class View(NamedTuple):
    """A column, by its place, as a "number", "flag", "date", "text", "label" or "key" (a folded label)."""

    place: int
    reading: str
    keep: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.reading}{self.place}"


class Typer:
    """Rewrites one expression in place. `natural` says what a column holds, where its use does not."""

    def __init__(self, place: Callable[[str], int], natural: Callable[[str], str]) -> None:
        self._place, self._natural = place, natural
        self.views: set[View] = set()
        self.named: dict[tuple[str, View], None] = {}
        # The words that the expression expects in a column, beside numbers; None if it copes with any.
        self.expected: dict[int, set[str] | None] = {}

    def rewrite(self, node: Node, want: str | None) -> None:
        below, kind = operands(node), node["class"]
        if kind == "COLUMN_REF":
            reading = want or self._type([node])
            self._column(node, reading, None if reading == "text" else set())
        elif kind == "CAST":
            self._cast(node, below[0])
        elif kind == "FUNCTION":
            self._function(node, below, want)
        elif node["type"].startswith("COMPARE"):
            self._comparison(below, equality=bool(_EQUALITIES.fullmatch(node["type"])))
        elif node["type"].endswith("_NULL") and below[0]["class"] == "COLUMN_REF":
            self._column(below[0], "text", set())
        elif node["type"].endswith("_NULL"):
            self.rewrite(below[0], None)
        elif branches := _branches(node):
            shared = self._type(branches, want)
            for operand in below:
                self.rewrite(operand, shared if any(operand is branch for branch in branches) else "flag")
        else:
            for operand in below:
                self.rewrite(operand, "flag")

    def _column(self, node: Node, reading: str, words: set[str] | None) -> None:
        view = View(self._place(_name(node)), reading if reading != "interval" else "text")
        self.named[_name(node), view] = None
        node["column_names"] = [str(view)]
        self.views.add(view)
        known = self.expected.get(view.place, set())
        self.expected[view.place] = None if known is None or words is None else known | words

    def _cast(self, node: Node, operand: Node) -> None:
        if operand["class"] != "COLUMN_REF":
            self.rewrite(operand, None)
        else:
            self._column(operand, _result(node) or "text", None if node["try_cast"] else set())

    def _function(self, node: Node, arguments: list[Node], want: str | None) -> None:
        name = node["function_name"].lower()
        *takes, _ = FUNCTIONS[name]
        takes += takes[-1:] * len(arguments)
        shared = self._type(_branches(node), want) if "any" in takes else ""
        if name in ("+", "-") and len(arguments) == 2:
            takes = self._terms(arguments)
        for argument, take in zip(arguments, takes, strict=False):
            take = shared if take == "any" else take
            convert = take == "number" and self._type([argument], take) in ("flag", "text")
            self.rewrite(argument, take)
            if convert:
                _replace(argument, template("x::DOUBLE") | {"child": dict(argument)})
            elif name in _IGNORING_CASE:
                _replace(argument, applied("lower", dict(argument)))
        if name == "/" and len(arguments) == 2:  # else x / 0 would be greater than everything
            _replace(arguments[1], applied("nullif", dict(arguments[1]), template("0")))
        if name == "-" and takes == ["date", "date"]:
            _replace(node, applied("date_diff", template("'day'"), *reversed(arguments)))

    def _terms(self, terms: list[Node]) -> list[str]:
        """The types of the two sides of a sum or a difference: numbers, unless a date is in play."""
        types = [self._type([term], blank="blank") for term in terms]
        if "interval" in types:
            return ["interval" if kind == "interval" else "date" for kind in types]
        dated = ("date", "blank") if "date" in types else ()
        return ["date" if kind in dated else "number" for kind in types]

    def _comparison(self, sides: list[Node], *, equality: bool) -> None:
        literals = [_literal(side) for side in sides]
        shared = self._type(sides)
        if not equality and any(literals) and all(_NUMBER.fullmatch(text) for text in literals if text):
            shared = "number" if all(_result(side) != "text" or _literal(side) for side in sides) else shared
        simple = equality and all(side["class"] in ("COLUMN_REF", "CONSTANT") for side in sides)
        for side, literal in zip(sides, literals, strict=True):
            if shared != "text":
                self.rewrite(side, shared)
            elif simple and literal is not None:
                side["literal"]["text"] = fold(literal)
            elif simple and side["class"] == "COLUMN_REF":
                self._column(side, "key", {fold(text) for text in literals if text is not None})
            else:
                self.rewrite(side, "text")
                _replace(side, applied("lower", applied("trim", dict(side))))

    def _type(self, nodes: list[Node], want: str | None = None, blank: str = "number") -> str:
        """The one type that these expressions share."""
        leaves = _leaves(nodes)
        found = {_result(leaf) for leaf in leaves if leaf["class"] != "COLUMN_REF"} - {None}
        for leaf in leaves:
            if leaf["class"] == "FUNCTION" and leaf["function_name"] in ("+", "-"):
                found |= {"date"} if self._terms(operands(leaf)).count("date") == 1 else set()
        if not found and want:
            return want
        columns = (leaf for leaf in leaves if leaf["class"] == "COLUMN_REF")
        found = found or {self._natural(_name(leaf)) for leaf in columns}
        if found == {"blank"}:
            return blank
        return next((kind for kind in ("date", "number", "flag", "interval") if kind in found), "text")


def _name(column: Node) -> str:
    return ".".join(column["column_names"])


def _literal(node: Node) -> str | None:
    return (
        node["literal"]["text"]
        if node["class"] == "CONSTANT" and node["literal"]["kind"] == "STRING"
        else None
    )


def _branches(node: Node) -> list[Node]:
    """The expressions, one of which becomes this one's value."""
    if node["class"] == "CASE":
        return [*(check["then_expr"] for check in node["case_checks"]), node["else_expr"]]
    if node["class"] == "FUNCTION":
        takes = FUNCTIONS[node["function_name"].lower()]
        return operands(node)[takes.index("any") :] if "any" in takes else []
    return operands(node) if node["type"] == "OPERATOR_COALESCE" else []


def _leaves(nodes: list[Node]) -> list[Node]:
    return [leaf for node in nodes for leaf in (_leaves(_branches(node)) or [node])]


def _result(node: Node) -> str | None:
    """The type of an expression, where it does not depend on its operands."""
    if node["class"] == "CONSTANT":
        if (text := _literal(node)) is not None:
            return "date" if _ISO_DATE.fullmatch(text) else "text"
        return {"NULL_LITERAL": None, "BOOLEAN": "flag"}.get(node["literal"]["kind"], "number")
    if node["class"] == "CAST":
        return CASTS[node["type_expr"]["type_name"].lower()]
    if node["class"] == "COLUMN_REF" or _branches(node):
        return None
    return FUNCTIONS[node["function_name"].lower()][-1] if node["class"] == "FUNCTION" else "flag"


def _replace(node: Node, new: Node) -> None:
    node.clear()
    node.update(new)
