"""A causal graph as an arc diagram, which stays legible with long names and on a narrow screen."""

from collections.abc import Collection, Sequence
from graphlib import TopologicalSorter
from typing import NamedTuple

from fairstakes.charts.labels import NamedRows, pixels
from fairstakes.charts.style import INK, MUTED, Spec

_RAISES, _LOWERS = "Raises", "Lowers"


class Link(NamedTuple):
    cause: str
    effect: str
    weight: float


def causal_graph(links: Sequence[Link], *, fixed: Collection[str]) -> Spec:
    """Causes stand above their effects, so every arrow runs down the page."""
    sorter: TopologicalSorter[str] = TopologicalSorter()
    for link in links:
        sorter.add(link.effect, link.cause)
    rows = NamedRows(list(sorter.static_order()))
    middle = {name: rows.middle(row) for row, name in enumerate(rows.names)}
    nodes = [{"y": y, "fill": "white" if name in fixed else INK} for name, y in middle.items()]
    heads = [{"y": middle[effect] - 3} for effect in dict.fromkeys(link.effect for link in links)]
    head = {"type": "point", "shape": "triangle-left", "filled": True, "size": 110, "opacity": 1, "x": 14}
    node = {"type": "point", "size": 130, "stroke": INK, "strokeWidth": 1.5, "opacity": 1, "x": 0}
    dashes = {"domain": [_RAISES, _LOWERS], "range": [[1, 0], [5, 3]]}
    legend = {**rows.legend(), "symbolSize": 500, "symbolStrokeWidth": 2}
    across = {"domain": [0, 1], "range": [16, {"expr": f"min(width, {1.2 * rows.height})"}]}
    return {
        "data": {"values": _arcs(links, middle)},
        "height": rows.height,
        "layer": [
            rows.layer(),
            {
                "mark": {"type": "line", "interpolate": "basis", "color": MUTED, "opacity": 0.75},
                "encoding": {
                    "x": {**pixels("x"), "scale": across},
                    "y": pixels("y"),
                    "order": {"field": "order", "type": "quantitative"},
                    "detail": {"field": "about", "type": "nominal"},
                    "strokeWidth": {"field": "width", "type": "quantitative", "scale": None},
                    "strokeDash": {"field": "sign", "type": "nominal", "scale": dashes, "legend": legend},
                    "tooltip": {"field": "about"},
                    "description": {"field": "about"},
                },
            },
            {
                "data": {"values": heads},
                "mark": {**head, "color": MUTED, "aria": False},
                "encoding": {"y": pixels("y")},
            },
            {
                "data": {"values": nodes},
                "mark": {**node, "aria": False},
                "encoding": {"y": pixels("y"), "fill": {"field": "fill", "type": "nominal", "scale": None}},
            },
        ],
    }


def _arcs(links: Sequence[Link], middle: dict[str, float]) -> list[Spec]:
    """Four control points for each link. A longer link swings out further."""
    longest = max(middle[link.effect] - middle[link.cause] for link in links)
    strongest = max(abs(link.weight) for link in links) or 1
    points = []
    for link in links:
        top, bottom = middle[link.cause] + 5, middle[link.effect] - 3
        swing = (bottom - top) / longest
        look = {
            "about": f"{link.cause} → {link.effect}: {link.weight:+.2f}",
            "sign": _LOWERS if link.weight < 0 else _RAISES,
            "width": 0.75 + 3 * abs(link.weight) / strongest,
        }
        corners = [(0, top), (swing, top), (swing, bottom), (0, bottom)]
        points += [{**look, "order": order, "x": x, "y": y} for order, (x, y) in enumerate(corners)]
    return points
