"""Deciding how each column in an expression is read.

A file's cells have no types, so the use decides: `balance / 2` reads balance as a number, `status = 'paid'`
reads status as a label, and `applied >= '2026-01-01'` reads applied as a date. Where the use does not say, as
in `closed - opened`, the columns' settled types do. Where those are unknown, each row's own cells do.
"""

from collections.abc import Callable, Sequence

from fairstakes.table.cells import looks_blank
from fairstakes.table.expressions.conversions import ExpressionError, converted
from fairstakes.table.expressions.inference import LITERAL_TYPES, Inference
from fairstakes.table.expressions.tree import (
    CASTS,
    EQUALITIES,
    FUNCTIONS,
    ORDERINGS,
    Node,
    Use,
    branches,
    call,
    leaves,
    literal,
    text_of,
)
from fairstakes.table.header import name_key
from fairstakes.table.labels import fold

_IGNORING_CASE = ("like", "contains", "starts_with", "ends_with")
_MOST_STEPS = 30_000


class Typer:
    """Types one expression. `holds` gives a column's settled type."""

    def __init__(self, holds: Callable[[str], str], keep: Sequence[str] = ()) -> None:
        self._infer, self._keep, self._steps = Inference(holds), keep, 0
        # For each column, the words that the expression expects beside numbers; None if it copes with any.
        self.expected: dict[str, set[str] | None] = {}
        # Columns that each row must fill with numbers alone, or with dates alone.
        self.alike: list[list[str]] = []

    def typed(self, node: Node, want: str | None) -> Node:
        """The node with a type on every part. If a type is wanted, the result has it."""
        return converted(self.read(node, "number" if want == "whole" else want), want)

    def read(self, node: Node, hint: str | None) -> Node:
        """As `typed`, but `hint` only says how to read the columns whose value becomes the node's."""
        op, args = node.op, node.args
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise ExpressionError("nests too many comparisons of columns. Simplify it")
        if op == "literal":
            return node._replace(type=LITERAL_TYPES.get(type(node.value)) or hint or "number")
        if op == "column":
            reading = hint if hint in ("number", "flag", "date") else "text"
            return self._column(node, reading, None if reading == "text" else set())
        if op in ("cast", "try_cast"):
            return self._cast(node)
        if op == "is null":
            blank = (
                self._column(args[0], "text", set()) if args[0].op == "column" else self.read(args[0], None)
            )
            return call(op, blank, gives="flag")
        if op in EQUALITIES or op in ORDERINGS:
            return self._comparison(node)
        if op in ("+", "-"):
            return self._sum(node)
        if branches(node):
            shared = self._infer.shared(branches(node), hint or "text")
            last = len(args) - 1
            takes = ["flag" if op == "case" and n % 2 == 0 and n < last else shared for n in range(last + 1)]
            return call(op, *map(self.typed, args, takes), gives=shared)
        return self._function(node)

    def _column(self, node: Node, reading: str, words: set[str] | None, keep: Sequence[str] = ()) -> Node:
        known = self.expected.get(key := name_key(node.value), set())
        self.expected[key] = None if known is None or words is None else known | words
        kind = {"key": "text", "other date": "date"}.get(reading, reading)
        # A view for each label would read the column over and over, so only those that look blank are listed.
        kept = tuple(word for word in (*self._keep, *keep) if kind == "text" and looks_blank(word))
        return Node("column", (), Use(node.value, reading, kept), kind)

    def _cast(self, node: Node) -> Node:
        (operand,), kind = node.args, CASTS[node.value.partition("(")[0]]
        if operand.op == "column" and kind != "interval":
            inner = self._column(operand, kind, None if node.op == "try_cast" or kind == "text" else set())
        elif text_of(operand) is not None and kind == "date" and node.op == "cast":
            inner = self.typed(operand, kind)
        else:
            inner = self.read(operand, kind)
        if kind == "text" or (
            inner.type in (kind, "flag") and node.value in ("DOUBLE", "TIMESTAMP", "BOOLEAN")
        ):
            return converted(inner, kind)
        return node._replace(args=(inner,), type=kind)

    def _function(self, node: Node) -> Node:
        *takes, gives = FUNCTIONS[node.op]
        arguments = []
        for argument, take in zip(node.args, takes + takes[-1:] * len(node.args), strict=False):
            take = "interval" if self._infer.result(argument) == "interval" and take != "text" else take
            typed = self.typed(argument, take)
            arguments.append(call("lower", typed, gives="text") if node.op in _IGNORING_CASE else typed)
        return call(node.op, *arguments, gives=self._infer.result(node) or gives)

    def _sum(self, node: Node) -> Node:
        def build(*takes: str) -> Node:
            left, right = map(self.typed, node.args, takes)
            if takes == ("date", "date"):
                return call("date_diff", literal("day", "text"), right, left, gives="number")
            if "date" not in takes:
                return call(node.op, left, right, gives=takes[0])
            date, span = (left, right) if takes[0] == "date" else (right, left)
            span = call("to_days", span, gives="interval") if span.type == "whole" else span
            return call(f"date {node.op}", date, span, gives="date")

        takes = self._infer.terms(node)
        return self._by_row(node, lambda kind: build(kind, kind)) if "unknown" in takes else build(*takes)

    def _comparison(self, node: Node) -> Node:
        def build(kind: str) -> Node:
            if kind != "text":
                return call(node.op, *[self.typed(side, kind) for side in sides], gives="flag")
            if simple and all(side.op == "column" for side in sides):
                return call(node.op, *[self._column(side, "key", set()) for side in sides], gives="flag")
            return call(node.op, *[call("folded", self.typed(side, kind)) for side in sides], gives="flag")

        sides, equality = node.args, node.op in EQUALITIES
        simple = equality and all(side.op in ("column", "literal") for side in sides)
        words = [text for side in sides if (text := text_of(side)) is not None]
        shared = self._infer.shared(sides, None, compared=True)
        if words and shared != "date":
            shared = self._infer.beside_words(sides, words, shared, equality=equality, simple=simple)
        if shared == "text" and simple and words and sum(side.op == "column" for side in sides) == 1:
            return self._one_of(node)
        return self._by_row(node, build) if shared == "unknown" else build(shared)

    def _one_of(self, node: Node) -> Node:
        """A column against written labels, which are labels even if they look like blanks."""
        if node.args[0].op == "literal" and len(node.args) > 2:
            return call(
                "or", *[self._comparison(call("=", node.args[0], one)) for one in node.args[1:]], gives="flag"
            )
        column = next(side for side in node.args if side.op == "column")
        written = [side.value for side in node.args if side.op == "literal"]
        labels = tuple(str(value) for value in written if value is not None)
        found = Node("one of", (self._column(column, "key", set(map(fold, labels)), labels),), labels, "flag")
        if node.op == "is same":
            return call("coalesce", found, literal(False, "flag"), gives="flag")
        return call("or", found, literal(None, "flag"), gives="flag") if None in written else found

    def _by_row(self, node: Node, build: Callable[[str], Node]) -> Node:
        """An operation on columns of unknown type: on numbers or on dates, as each row has them."""
        names = list(dict.fromkeys(leaf.value for leaf in leaves(node.args) if leaf.op == "column"))
        if not names:
            return build("number")
        equality = node.op in EQUALITIES
        as_numbers, as_dates = build("number"), _as_other_dates(build("date"), names)
        self.expected |= dict.fromkeys(map(name_key, names))
        self.alike += [] if equality else [names]

        def filled(reading: str) -> Node:
            cells = [self._column(Node("column", value=name), reading, None) for name in names]
            return call("and" if equality else "or", *[call("not", call("is null", cell)) for cell in cells])

        otherwise = build("text") if equality else literal(None, as_numbers.type)
        arms = filled("number"), as_numbers, filled("other date"), as_dates, otherwise
        return call("case", *arms, gives=as_numbers.type)


def _as_other_dates(node: Node, names: list[str]) -> Node:
    if node.op == "column" and node.value.name in names and node.value.reading == "date":
        return node._replace(value=Use(node.value.name, "other date"))
    return node._replace(args=tuple(_as_other_dates(argument, names) for argument in node.args))
