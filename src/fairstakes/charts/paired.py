"""One or two bars for each name, such as before and after, with their figures in a column on the right."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from fairstakes.charts.axis import Axis
from fairstakes.charts.named_rows import NamedRows, pixels
from fairstakes.charts.style import FAINT, INK, MUTED, PALETTE, Spec, category

_THICKNESS = 12


class Bar(NamedTuple):
    """A bar from zero to `value`. A thin line spans `interval`, and an outlined bar spans `outline`."""

    value: float | None
    text: str
    interval: tuple[float, float] | None = None
    outline: tuple[float, float] | None = None


def axis_for(title: str, rows: Iterable[tuple[str, Sequence[Bar]]]) -> Axis:
    """The axis that holds all these rows' bars."""
    bars = [bar for _, row in rows for bar in row]
    return Axis.from_zero(
        title, (end for bar in bars for end in (bar.value, *(bar.interval or ()), *(bar.outline or ())))
    )


@dataclass(frozen=True)
class PairedBars:
    """Each row is a name and a bar for each of the `series`. The last series is in colour, the other grey."""

    kind: ClassVar[str] = "bars"
    rows: Sequence[tuple[str, Sequence[Bar]]]
    series: Sequence[str]
    axis: Axis

    def spec(self) -> Spec:
        """The chart in Vega-Lite."""
        names = NamedRows([name for name, _ in self.rows])
        values = [
            {
                "name": name,
                "series": series,
                "value": bar.value,
                "text": bar.text,
                "y": names.middle(row) + (place - (len(bars) - 1) / 2) * (_THICKNESS + 2),
                **dict(zip(("low", "high"), bar.interval or (), strict=False)),
                **dict(zip(("start", "end"), bar.outline or (), strict=False)),
            }
            for row, (name, bars) in enumerate(self.rows)
            for place, (series, bar) in enumerate(zip(self.series, bars, strict=True))
        ]
        colours = {"domain": list(self.series), "range": [FAINT, PALETTE[0]][-len(self.series) :]}
        colour, y = category("series", scale=colours), pixels("y")
        bar = {"type": "bar", "orient": "horizontal", "size": _THICKNESS}
        tooltip = [{"field": field, "type": "nominal"} for field in ("name", "series", "text")]

        def span(mark: Spec, start: str, end: Spec, **paint: object) -> Spec:
            return {
                "transform": [{"filter": f"isValid(datum.{start})"}],
                "mark": mark,
                "encoding": {"x": self.axis.channel(start), "x2": end, "y": y, **paint},
            }

        figures = {"type": "text", "align": "left", "x": "width", "dx": 10, "color": MUTED}
        return {
            "data": {"values": values},
            "height": names.height,
            "layer": [
                names.layer(),
                span(bar, "value", {"datum": 0}, color=colour, tooltip=tooltip),
                span({**bar, "filled": False, "strokeWidth": 1}, "start", {"field": "end"}, color=colour),
                span({"type": "rule", "color": INK}, "low", {"field": "high"}),
                {"mark": figures, "encoding": {"y": y, "text": {"field": "text"}}},
            ],
        }
