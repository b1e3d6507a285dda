"""What charts with one named row after another share: the names, wrapped into a gutter on the left."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from fairstakes.charts.style import Spec

_LINE = 21  # the most letters on a line, so that a phone keeps half its width for the marks
_LETTER = 6.6  # pixels


def pixels(field: str) -> Spec:
    """A position that is already in pixels."""
    return {"field": field, "type": "quantitative", "scale": None, "axis": None}


def _breadth(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def wrapped(name: str) -> list[str]:
    """At most two lines. A longer name loses its middle, since names of one family differ at the end."""
    letters = _LINE * len(name) // max(_breadth(name), 1) or 1
    if len(name) <= letters:
        return [name]
    # The first line ends at its last word break, unless that would leave it less than half full.
    words = re.match(rf".{{{letters // 2},{letters - 1}}}[\s_/-]", name)
    first = words[0] if words else name[:letters]
    rest = name[len(first) :]
    return [first.rstrip(), rest if len(rest) <= letters else "…" + rest[1 - letters :]]


@dataclass(frozen=True)
class NamedRows:
    names: Sequence[str]
    step: int
    headroom: int = 24

    @property
    def height(self) -> int:
        return self.step * len(self.names)

    @property
    def gutter(self) -> int:
        longest = max((_breadth(line) for name in self.names for line in wrapped(name)), default=0)
        return round(longest * _LETTER) + 22

    def middle(self, row: int) -> float:
        return (row + 0.5) * self.step

    def legend(self) -> Spec:
        """Above the names. Vega would put it above the marks, where a phone has no room for it."""
        place = {"orient": "none", "legendX": -self.gutter, "legendY": -self.headroom}
        return {**place, "direction": "horizontal", "columns": 2}

    def layer(self) -> Spec:
        values = [
            {"text": "\n".join(lines), "y": self.middle(row) - 7 * (len(lines) - 1)}
            for row, lines in enumerate(map(wrapped, self.names))
        ]
        # Vega leaves room for a mark, but not for a legend that is placed by hand.
        spacer = {"text": " ", "y": 6 - self.headroom}
        return {
            "data": {"values": [spacer, *values]},
            "mark": {"type": "text", "align": "left", "x": -self.gutter, "limit": self.gutter - 6},
            "encoding": {"y": pixels("y"), "text": {"field": "text"}},
        }
