"""Deciding how each column in an expression is read.

A file's cells have no types, so the use decides: `balance / 2` reads balance as a number, `status = 'paid'`
reads status as a label, and `applied >= '2026-01-01'` reads applied as a date. Each column in the tree is
replaced by the name of a `View`, which the reader then supplies.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from fairstakes.data.labels import fold
from fairstakes.data.syntax import CASTS, FUNCTIONS, Node, applied, as_number, operands, text_constant

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ].*)?")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_EQUALITIES = re.compile(r"COMPARE_(NOT_?)?(EQUAL|IN|DISTINCT_FROM)")
_IGNORING_CASE = ("~~", "!~~", "contains", "starts_with", "ends_with")


class View(NamedTuple):
    """A column, by its place, read as a "number", "flag", "date", "text", "label" or "key" (a folded label)."""

    place: int
    reading: str

    def __str__(self) -> str:
        return f"{self.reading}{self.place}"


class Typer:
    """Rewrites one expression in place. `natural` says what a column holds, where its use does not."""

    def __init__(self, place: Callable[[str], int], natural: Callable[[int], str]) -> None:
        self._place, self._natural = place, natural
        self.views: set[View] = set()
        self._required: set[View] = set()
        self._inspected: set[int] = set()

    @property
    def strict(self) -> set[View]:
        """The views whose bad cells are faults. An expression that looks at a column's text expects words."""
        return {view for view in self._required if view.place not in self._inspected}

    def rewrite(self, node: Node, want: str | None) -> None:
        below, kind = operands(node), node["class"]
        if kind == "COLUMN_REF":
            self._column(node, want or self._type([node]))
        elif kind == "CAST":
            self._cast(node, below[0])
        elif kind == "FUNCTION":
            self._function(node, below, want)
        elif node["type"].startswith("COMPARE"):
            self._comparison(below, equality=bool(_EQUALITIES.fullmatch(node["type"])))
        elif node["type"].endswith("_NULL"):
            self._presence(below[0])
        elif branches := _branches(node):
            shared = self._type(branches, want)
            for operand in below:
                self.rewrite(operand, shared if any(operand is branch for branch in branches) else "flag")
        else:
            for operand in below:
                self.rewrite(operand, "flag")

    def _column(self, node: Node, reading: str, *, required: bool = True) -> None:
        view = View(self._place(_name(node)), reading if reading != "interval" else "text")
        node["column_names"] = [str(view)]
        self.views.add(view)
        if required and reading in ("text", "key"):
            self._inspected.add(view.place)
        elif required:
            self._required.add(view)

    def _presence(self, operand: Node) -> None:
        if operand["class"] == "COLUMN_REF":
            self._column(operand, "text", required=False)
        else:
            self.rewrite(operand, None)

    def _cast(self, node: Node, operand: Node) -> None:
        target = _result(node)
        if operand["class"] != "COLUMN_REF":
            self.rewrite(operand, None)
        elif node["try_cast"]:
            self._inspected.add(self._place(_name(operand)))
            self._column(operand, target or "text")
        else:
            self.rewrite(operand, target)

    def _function(self, node: Node, arguments: list[Node], want: str | None) -> None:
        name = node["function_name"].lower()
        *takes, _ = FUNCTIONS[name]
        takes += takes[-1:] * len(arguments)
        shared = self._type(_branches(node), want) if "any" in takes else ""
        if name in "+-" and len(arguments) == 2 and "date" in (types := [self._type([a]) for a in arguments]):
            takes = ["date" if kind == "date" else "number" for kind in types]
        for argument, take in zip(arguments, takes, strict=False):
            take = shared if take == "any" else take
            convert = take == "number" and self._type([argument], take) in ("flag", "text")
            self.rewrite(argument, take)
            if convert:
                _replace(argument, as_number(dict(argument)))
            elif name in _IGNORING_CASE:
                _replace(argument, applied("lower", dict(argument)))
        if name == "-" and takes == ["date", "date"]:
            _replace(node, applied("date_diff", text_constant("day"), *reversed(arguments)))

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
            elif simple:
                self.rewrite(side, "key")
            else:
                self.rewrite(side, "text")
                _replace(side, applied("lower", applied("trim", dict(side))))

    def _type(self, nodes: list[Node], want: str | None = None) -> str:
        """The one type that these expressions share."""
        leaves = _leaves(nodes)
        found = {_result(leaf) for leaf in leaves if leaf["class"] != "COLUMN_REF"} - {None}
        for leaf in leaves:
            if leaf["class"] == "FUNCTION" and leaf["function_name"] in "+-":
                types = [self._type([operand]) for operand in operands(leaf)]
                found |= {"date"} if types.count("date") == 1 else set()
        if not found and want:
            return want
        columns = (leaf for leaf in leaves if leaf["class"] == "COLUMN_REF")
        found = found or {self._natural(self._place(_name(leaf))) for leaf in columns}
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
