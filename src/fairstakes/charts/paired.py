"""Two bars for each name, such as before and after, with their figures in a column on the right.

A bar with a `position` is drawn only while the chart's `position` parameter equals it. The page's slider
sets that parameter, and by default the axis spans every position, so that it holds still.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fairstakes.charts.labels import NamedRows, pixels
from fairstakes.charts.style import INK, MUTED, Spec, from_zero, number

_BAR = 12
_PALE = 0.35


class Bar(NamedTuple):
    row: int
    series: int
    end: float | None
    text: str = ""
    position: int | None = None
    start: float = 0.0
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Series:
    """A kind of bar. Without a `name` it takes that of the rule at the chart's position."""

    name: str | None
    upper: bool
    pale: bool = False
    outlined: bool = False


def extent(bars: Iterable[Bar]) -> list[float]:
    return from_zero(end for bar in bars for end in (bar.end, bar.low, bar.high))


def extent_at_position(bars: Sequence[Bar], positions: int, least: float | None) -> Spec:
    """For an axis that should follow the position, because one extreme rule would dwarf the others."""
    reaching = [*bars, Bar(0, 0, least, "")]
    extents = [extent(bar for bar in reaching if bar.position in (None, at)) for at in range(positions)]
    return {"expr": f"{extents}[position]"}


def paired_bars(
    bars: Sequence[Bar],
    *,
    names: Sequence[str],
    colours: Sequence[str],
    series: Sequence[Series],
    rules: Sequence[str],
    position: int,
    axis_title: str,
    axis_format: str = ",f",
    domain: list[float] | Spec | None = None,
) -> Spec:
    """`rules` names the rule at each position; `colours` has one colour for each of the `names`."""
    rows = NamedRows(names, headroom=8 + 8 * len(series))
    scale = {"domain": domain or extent(bars), "nice": True}
    # Side by side in a notebook, panels have no `width` of their own.
    axis = {"format": axis_format, "tickCount": {"expr": "max(3, (width || 480) / 90)"}, "labelOverlap": True}
    x = number("start", axis_title, scale=scale, axis=axis)
    y = pixels("y")
    described = {"tooltip": {"field": "about"}, "description": {"field": "about"}}
    figures = {"type": "text", "align": "right", "x": "width", "dx": _figures_room(bars)}
    legend = rows.legend() | _symbols(colours[0] if len(set(colours)) == 1 else MUTED)
    strengths = [_PALE if kind.pale else 1 for kind in series]
    opacity = {"type": "ordinal", "domain": list(range(len(series))), "range": strengths}
    return {
        "data": {"values": [_compact(bar) for bar in bars]},
        "params": [
            {"name": "position", "value": position},
            {"name": "rules", "value": list(rules)},
            {"name": "series", "value": [vars(kind) for kind in series]},
        ],
        "transform": _transforms(rows, colours),
        "height": rows.height,
        "layer": [
            rows.layer(),
            {
                "transform": [{"filter": "isValid(datum.end) && datum.end != datum.start"}],
                "mark": {"type": "bar", "orient": "horizontal", "size": _BAR - 1, "strokeWidth": 1},
                "encoding": {
                    "x": x,
                    "x2": {"field": "end"},
                    "y": y,
                    "fill": {"field": "fill", "type": "nominal", "scale": None},
                    "stroke": {"field": "colour", "type": "nominal", "scale": None},
                    "opacity": {"field": "series", "type": "ordinal", "scale": opacity, "legend": legend},
                    **described,
                },
            },
            {
                "transform": [{"filter": "isValid(datum.low) && isValid(datum.high)"}],
                "mark": {"type": "rule", "color": INK, "strokeWidth": 1.5, "aria": False},
                "encoding": {"x": {**x, "field": "low"}, "x2": {"field": "high"}, "y": y},
            },
            {
                "data": {"values": [{"start": 0}]},
                "mark": {"type": "rule", "color": MUTED, "aria": False},
                "encoding": {"x": x},
            },
            {
                "transform": [{"filter": "isValid(datum.text)"}],
                "mark": {**figures, "fontSize": 11.5, "aria": False},
                "encoding": {
                    "y": y,
                    "text": {"field": "text"},
                    "color": {"condition": {"test": "datum.kind.pale", "value": MUTED}, "value": INK},
                },
            },
        ],
    }


def _transforms(rows: NamedRows, colours: Sequence[str]) -> list[Spec]:
    by_row = [
        {"row": row, "name": name, "colour": colour, "middle": rows.middle(row)}
        for row, (name, colour) in enumerate(zip(rows.names, colours, strict=True))
    ]
    lookup = {"data": {"values": by_row}, "key": "row", "fields": ["name", "colour", "middle"]}
    derived = {
        "kind": "series[datum.series]",
        "start": "datum.start || 0",
        "y": f"datum.middle + (datum.kind.upper ? -1 : 1) * {_BAR / 2 + 1}",
        "fill": "datum.kind.outlined ? 'white' : datum.colour",
        "about": "datum.name + ' · ' + (datum.kind.name || rules[position]) + ' ' + (datum.text || '')",
    }
    return [
        {"filter": "!isValid(datum.position) || datum.position == position"},
        {"lookup": "row", "from": lookup},
        *({"calculate": expression, "as": field} for field, expression in derived.items()),
    ]


def _symbols(colour: str) -> Spec:
    return {
        "labelExpr": "series[datum.value].name || rules[position]",
        "symbolType": "square",
        "symbolStrokeWidth": 1,
        "symbolStrokeColor": colour,
        "symbolFillColor": {"expr": f"series[datum.value].outlined ? 'white' : '{colour}'"},
    }


def _figures_room(bars: Sequence[Bar]) -> int:
    return 12 + 7 * max((len(bar.text) for bar in bars), default=0)


def _compact(bar: Bar) -> Spec:
    """The bar without its defaults and idle digits, since a page holds one for each position."""
    return {
        field: float(f"{value:.5g}") if isinstance(value, float) else value
        for field, value in zip(Bar._fields, bar, strict=True)
        if value != Bar._field_defaults.get(field)
    }
