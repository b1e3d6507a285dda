"""The curve of gap against performance, with its confidence band and the rules that matter marked."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fairstakes.charts.style import FAINT, INK, MUTED, Spec, from_zero, number

# Rules are told apart by shape, since colours belong to groups.
_MARKERS = (("circle", "white"), ("circle", INK), ("diamond", INK), ("diamond", "white"))


class Point(NamedTuple):
    gap: float
    performance: float
    about: str
    low: float | None = None
    high: float | None = None


def trade_off(
    points: Sequence[Point],
    *,
    marked: Mapping[str, Point],
    position: int,
    gap_title: str,
    performance_title: str,
) -> Spec:
    """A ring follows the `position` parameter. Up to four points are `marked`, by name."""
    drawn = [*points, *marked.values()]
    gaps = from_zero(gap for point in drawn for gap in (point.gap, point.low, point.high))
    x = number("gap", gap_title, scale={"domain": gaps, "padding": 14, "nice": False})
    span = _span([point.performance for point in drawn])
    y = number("performance", performance_title, scale={"domain": span, "nice": True})
    place = {"x": x, "y": y}
    described = {"tooltip": {"field": "about"}, "description": {"field": "about"}}
    in_order = {"order": {"field": "position", "type": "quantitative"}}
    shapes, fills = zip(*_MARKERS[: len(marked)], strict=True)
    legend = {
        "columns": {"expr": "width < 600 ? 2 : 4"},
        "symbolSize": 110,
        "symbolStrokeColor": INK,
        "symbolStrokeWidth": 1.5,
    }
    return {
        "data": _numbered(points),
        "params": [{"name": "position", "value": position}],
        "height": 280,
        "layer": [
            {
                "data": _numbered(_band(points)),
                "mark": {"type": "line", "fill": FAINT, "fillOpacity": 0.35, "strokeWidth": 0, "aria": False},
                "encoding": place | in_order,
            },
            {"mark": {"type": "line", "color": MUTED, "aria": False}, "encoding": place | in_order},
            {"mark": {"type": "circle", "color": MUTED, "size": 18}, "encoding": place | described},
            {
                # Where the curve is level the band has no height, so the limits are drawn as lines too.
                "transform": [
                    {"filter": "datum.position == position || datum.position == 0"},
                    {"filter": "isValid(datum.low) && isValid(datum.high)"},
                ],
                "mark": {"type": "rule", "color": INK, "aria": False},
                "encoding": {"x": {**x, "field": "low"}, "x2": {"field": "high"}, "y": y},
            },
            {
                "data": {"values": [{"name": name, **point._asdict()} for name, point in marked.items()]},
                "mark": {"type": "point", "size": 120, "strokeWidth": 1.5, "opacity": 1},
                "encoding": {
                    **place,
                    **described,
                    "shape": _by_name(marked, shapes, legend),
                    "fill": _by_name(marked, fills, legend),
                    # Without this channel, the legend draws no outline round a white marker.
                    "stroke": _by_name(marked, [INK] * len(marked), legend),
                },
            },
            {
                "transform": [{"filter": "datum.position == position"}],
                "mark": {"type": "point", "size": 520, "color": INK, "strokeWidth": 1.5, "opacity": 1},
                "encoding": place | described,
            },
        ],
    }


def _numbered(points: Sequence[Point]) -> Spec:
    return {"values": [{"position": position, **point._asdict()} for position, point in enumerate(points)]}


def _band(points: Sequence[Point]) -> list[Point]:
    """The band's outline: out along the lower limits and back along the upper ones."""
    out, back = [], []
    for point in points:
        if point.low is not None and point.high is not None:
            out.append(Point(point.low, point.performance, ""))
            back.append(Point(point.high, point.performance, ""))
    return out + back[::-1]


def _span(values: Sequence[float]) -> list[float]:
    """Never so narrow that a change in the fourth decimal looks like a cliff."""
    margin = max(0.06 * (max(values) - min(values)), 0.005)
    return [min(values) - margin, max(values) + margin]


def _by_name(marked: Mapping[str, Point], looks: Sequence[str], legend: Spec) -> Spec:
    scale = {"domain": list(marked), "range": list(looks)}
    return {"field": "name", "type": "nominal", "scale": scale, "legend": legend}
