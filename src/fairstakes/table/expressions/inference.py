"""What type an expression has, or must have, judged from its operations, its literals and its columns."""

import re
from collections.abc import Callable
from decimal import Decimal

from fairstakes.table.dates import LOOKS_LIKE_DAY, LOOKS_LIKE_MONTH
from fairstakes.table.expressions.conversions import as_number
from fairstakes.table.expressions.tree import CASTS, FUNCTIONS, Node, branches, leaves, text_of

LITERAL_TYPES = {str: "text", Decimal: "number", bool: "flag"}
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d([T ]\d.*)?")
_DAY_OF_ANY_KIND = re.compile(r"\s*\d\d?[-/]\d\d?[-/]\d\d\s*")


class Inference:
    """`holds` gives a column's settled type, and is asked only where that matters."""

    def __init__(self, holds: Callable[[str], str]) -> None:
        self._holds = holds

    def shared(self, nodes: tuple[Node, ...], hint: str | None, *, compared: bool = False) -> str:
        """The one type that these expressions share."""
        parts = leaves(nodes)
        results = list(map(self.result, parts))
        found = set(results) - {None}
        texts = [text for part in parts if (text := text_of(part)) is not None]
        computed = results.count("text") > len(texts)
        # Elsewhere than in a comparison, a text that looks like a date may be meant as a label.
        beside_column = not computed and any(part.op == "column" for part in parts)
        if any(
            re.match(LOOKS_LIKE_DAY, text) if compared else beside_column and _ISO_DAY.fullmatch(text)
            for text in texts
        ):
            found.add("date")
        if hint == "date" and found <= {"text"} and not computed:
            return hint
        if not found and hint:
            return hint
        found = found or {self._holds(part.value) for part in parts if part.op == "column"}
        found = {"number" if kind in ("mixed", "boolean") else kind for kind in found}
        return next(
            (kind for kind in ("date", "number", "flag", "interval", "text") if kind in found), "unknown"
        )

    def result(self, node: Node) -> str | None:
        """The type of an expression, unless it is that of a column or of the expression's branches."""
        if node.op == "literal":
            return LITERAL_TYPES.get(type(node.value))
        if node.op == "column" or branches(node):
            return None
        if node.op in ("cast", "try_cast"):
            return CASTS[node.value.partition("(")[0]]
        if node.op in ("+", "-"):
            takes = self.terms(node)
            return "date" if takes.count("date") == 1 else "interval" if "interval" in takes else "number"
        if node.op in ("*", "/", "negate") and "interval" in map(self.result, node.args):
            return "interval"
        return FUNCTIONS[node.op][-1] if node.op in FUNCTIONS else "flag"

    def terms(self, node: Node) -> tuple[str, str]:
        """The types of the two sides of a sum or a difference: numbers, unless a date is in play."""
        left, right = (self.shared((term,), None, compared=True) for term in node.args)
        if "interval" in (left, right):
            return "interval" if left == "interval" else "date", "interval" if right == "interval" else "date"
        if node.op == "+" and "date" in (left, right):
            return ("date", "whole") if left == "date" else ("whole", "date")
        if "date" in (left, right):
            return ("date", "date") if right in ("date", "unknown", "text") else ("date", "whole")
        return (left, right) if node.op == "-" and left == right == "unknown" else ("number", "number")

    def beside_words(
        self, sides: tuple[Node, ...], words: list[str], shared: str, *, equality: bool, simple: bool
    ) -> str:
        """The type of a comparison in which some sides are written in quotes."""
        others = tuple(side for side in sides if text_of(side) is None)
        if any(self.result(leaf) == "text" for leaf in leaves(others)):
            return shared
        dated = all(re.match(LOOKS_LIKE_MONTH, word) or _DAY_OF_ANY_KIND.fullmatch(word) for word in words)
        numeric = all(as_number(word) is not None for word in words)
        if equality:
            if dated and self.shared(others, None) == "date":
                return "date"
            return "text" if simple and not numeric and shared == "number" else shared
        held = self.shared(others, None)
        if dated or held == "date":
            return "date"
        return "number" if numeric or held == "number" or re.fullmatch(r"[\d.,]+", words[0]) else shared
