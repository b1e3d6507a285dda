"""Names down the side of a notebook's chart, wrapped so that each is shown in full."""

import re
import unicodedata
from collections.abc import Sequence

from fairstakes.charts.style import LINE_HEIGHT, Spec

_LETTERS_A_LINE = 28
_PIXELS_A_LETTER = 6.6


def pixels(field: str) -> Spec:
    """A position that is already in pixels."""
    return {"field": field, "type": "quantitative", "scale": None, "axis": None}


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def wrapped(name: str) -> list[str]:
    """The name's lines. Nothing is cut, since long names often differ only in the middle."""
    letters = _LETTERS_A_LINE * len(name) // max(_width(name), 1)
    lines: list[str] = []
    while len(name) > letters:
        # A line ends at its last word break, unless that would leave it less than half full.
        words = re.match(rf".{{{letters // 2},{letters - 1}}}[\s_/-]|.{{{letters}}}\s", name)
        line = words[0] if words else name[:letters]
        lines.append(line.rstrip())
        name = name[len(line) :]
    return [*lines, name]


class NamedRows:
    """Where each row lies, in pixels, and the layer that writes the names to the left of the rows."""

    def __init__(self, names: Sequence[str]) -> None:
        self._lines = [wrapped(name) for name in names]
        self._step = max(38, 8 + LINE_HEIGHT * max(map(len, self._lines)))
        self._gutter = 22 + round(_PIXELS_A_LETTER * max(_width(line) for row in self._lines for line in row))
        self.height = self._step * len(names)

    def middle(self, row: int) -> float:
        return (row + 0.5) * self._step

    def layer(self) -> Spec:
        values = [
            {"text": "\n".join(lines), "y": self.middle(row) - LINE_HEIGHT * (len(lines) - 1) / 2}
            for row, lines in enumerate(self._lines)
        ]
        return {
            "data": {"values": values},
            "mark": {"type": "text", "align": "left", "x": -self._gutter},
            "encoding": {"y": pixels("y"), "text": {"field": "text"}},
        }
