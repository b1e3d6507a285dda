"""What charts with one named row after another share: the names, wrapped into a gutter on the left."""

import re
import unicodedata
from collections.abc import Sequence

from fairstakes.charts.style import LINE_HEIGHT, Spec

_LINE = 20  # the most letters on a line, so that a phone keeps half its width for the marks
_LETTER = 6.6  # pixels


def pixels(field: str) -> Spec:
    """A position that is already in pixels."""
    return {"field": field, "type": "quantitative", "scale": None, "axis": None}


def _breadth(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def wrapped(name: str) -> list[str]:
    """At most three lines. A longer name loses its middle, since names of one family differ at the end."""
    letters = _LINE * len(name) // max(_breadth(name), 1)
    lines: list[str] = []
    while len(name) > letters and len(lines) < 2:
        # A line ends at its last word break, unless that would leave it less than half full.
        words = re.match(rf".{{{letters // 2},{letters - 1}}}[\s_/-]|.{{{letters}}}\s", name)
        line = words[0] if words else name[:letters]
        lines.append(line.rstrip())
        name = name[len(line) :]
    return [*lines, name if len(name) <= letters else "…" + name[1 - letters :]]


class NamedRows:
    """Where each row lies, in pixels. `headroom` is kept for a legend above them."""

    def __init__(self, names: Sequence[str], *, headroom: int = 24) -> None:
        self.names, self.headroom = names, headroom
        self._lines = [[line for part in name.split("\n") for line in wrapped(part)] for name in names]
        self._step = max(38, 8 + LINE_HEIGHT * max(map(len, self._lines)))
        self._gutter = 22 + round(_LETTER * max(_breadth(line) for lines in self._lines for line in lines))
        self.height = self._step * len(names)

    def middle(self, row: int) -> float:
        return (row + 0.5) * self._step

    def legend(self) -> Spec:
        """Above the names. Vega would put it above the marks, where a phone has no room for it."""
        place = {"orient": "none", "legendX": -self._gutter, "legendY": -self.headroom}
        return {**place, "direction": "horizontal", "columns": 2}

    def layer(self) -> Spec:
        values = [
            {"text": "\n".join(lines), "y": self.middle(row) - LINE_HEIGHT * (len(lines) - 1) / 2}
            for row, lines in enumerate(self._lines)
        ]
        # Vega leaves room for a mark, but not for a legend that is placed by hand.
        spacer = {"text": " ", "y": 6 - self.headroom}
        return {
            "data": {"values": [spacer, *values]},
            "mark": {"type": "text", "align": "left", "x": -self._gutter, "limit": self._gutter - 6},
            "encoding": {"y": pixels("y"), "text": {"field": "text"}},
        }
