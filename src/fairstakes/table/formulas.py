"""A field as a column or a typed expression, before it meets any file."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from fairstakes.errors import InputError
from fairstakes.table.expressions.conversions import ExpressionError, converted
from fairstakes.table.expressions.tree import Node, Use, walk
from fairstakes.table.expressions.type_rules import Typer
from fairstakes.table.header import name_key
from fairstakes.table.numerals import look_like_numbers
from fairstakes.table.request import Field

READINGS = {"number": "number", "label": "label", "text": "text", "condition": "flag"}


class Formula(NamedTuple):
    """`expected` and `alike` are as the `Typer` found them."""

    tree: Node
    expected: Mapping[str, set[str] | None]
    alike: Sequence[Sequence[str]]

    @property
    def uses(self) -> list[Use]:
        """Each way in which it reads a column, in the order written."""
        return list(dict.fromkeys(node.value for node in walk(self.tree) if node.op == "column"))

    def expects_words(self, name: str) -> bool:
        """Whether it reads this column as numbers, but allows for words in it too."""
        words = self.expected.get(name_key(name), set())
        return Use(name, "number") in self.uses and (
            words is None or not look_like_numbers(list(words)).all()
        )


@contextmanager
def naming(field: Field) -> Iterator[None]:
    """Say where a mistake in an expression is."""
    try:
        yield
    except ExpressionError as error:
        shown = field.value if len(field.value) <= 200 else field.value[:200] + "…"
        raise InputError(f"{field.setting}: {shown!r} {error}.") from None


def column_formula(field: Field) -> Formula:
    reading = READINGS[field.kind]
    use = Use(field.value, reading, field.keep if reading in ("label", "text") else ())
    return Formula(Node("column", (), use, reading.replace("label", "text")), {}, ())


def expression_formula(field: Field, holds: Callable[[str], str]) -> Formula:
    """`holds` gives a column's settled type. The result may still be text where a number is asked for."""
    from fairstakes.table.expressions.syntax import parse

    if (parsed := parse(field.value, field.setting)).op == "column":
        return column_formula(replace(field, value=parsed.value))
    typer, want = Typer(holds, field.keep), READINGS[field.kind].replace("label", "text")
    with naming(field):
        tree = typer.read(parsed, want)
        if tree.type == "interval" or (tree.type == "date" and want != "text"):
            converted(tree, "number")  # raises, with the way to turn a date into a number
    return Formula(tree, typer.expected, typer.alike)
