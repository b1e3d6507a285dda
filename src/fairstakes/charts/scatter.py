"""A path of rules on two axes, with a few rules marked by name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

from fairstakes.charts.axis import Axis
from fairstakes.charts.style import FAINT, INK, MUTED, PALETTE, Spec, category

Marker = Literal["hollow", "diamond", "solid"]
_SHAPE_AND_FILL = {
    "hollow": ("circle", "white"),
    "diamond": ("diamond", INK),
    "solid": ("circle", PALETTE[0]),
}


class Point(NamedTuple):
    """`low` and `high` are the limits of `x`, which are drawn for a marked point."""

    name: str
    x: float
    y: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Scatter:
    """`path` holds the points that a line joins, by their positions on the page's slider."""

    kind: ClassVar[str] = "scatter"
    path: Mapping[int, Point]
    marked: Sequence[tuple[Marker, Point]]
    x: Axis
    y: Axis

    def spec(self) -> Spec:
        """The chart in Vega-Lite."""
        place = {"x": self.x.channel("x"), "y": self.y.channel("y")}
        tooltip = {"tooltip": {"field": "name"}}
        shapes, fills = zip(*(_SHAPE_AND_FILL[marker] for marker, _ in self.marked), strict=True)
        marked = {"values": [point._asdict() for _, point in self.marked]}
        names = [point.name for _, point in self.marked]

        def by_name(looks: Sequence[str]) -> Spec:
            return category("name", scale={"domain": names, "range": list(looks)})

        return {
            "data": {"values": [{"position": at, **point._asdict()} for at, point in self.path.items()]},
            "layer": [
                {
                    "data": marked,
                    "transform": [{"filter": "isValid(datum.low) && isValid(datum.high)"}],
                    "mark": {"type": "rule", "color": FAINT, "clip": True},
                    "encoding": {**place, "x": self.x.channel("low"), "x2": {"field": "high"}},
                },
                {
                    "mark": {"type": "line", "color": MUTED},
                    "encoding": {**place, "order": {"field": "position", "type": "quantitative"}},
                },
                {"mark": {"type": "circle", "color": MUTED, "size": 24}, "encoding": place | tooltip},
                {
                    "data": marked,
                    "mark": {"type": "point", "size": 120, "strokeWidth": 1.5, "opacity": 1},
                    "encoding": {
                        **place,
                        **tooltip,
                        "shape": by_name(shapes),
                        "fill": by_name(fills),
                        # Without this channel, the legend draws no outline round a white marker.
                        "stroke": by_name([INK] * len(names)),
                    },
                },
            ],
        }
