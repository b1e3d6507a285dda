"""A set of two-feature rules, drawn against the unit ball."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from fairstakes.arrays import Bools, Floats
from fairstakes.charts.style import INK, Chart, Spec, category, number, to_altair

PIXELS = 360
SHADES = {"fair, outside the unit ball": "#dcebf5", "fair and feasible": "#8fc1e3"}
SHAPES = ("diamond", "square", "circle")


def fair_set_chart(
    is_fair: Callable[[Floats], Bools],
    marks: Mapping[str, Floats],
    *,
    features: Sequence[str],
    title: str,
) -> Chart:
    """Shade the rules, given as rows, that `is_fair` accepts, and mark up to three rules by name."""
    reach = 1.25 * max([1.0, *(float(np.abs(rule).max()) for rule in marks.values())])
    edges = np.linspace(-reach, reach, PIXELS + 1)
    centres = (edges[:-1] + edges[1:]) / 2
    grid = np.stack(np.meshgrid(centres, centres), axis=-1)
    fair = is_fair(grid.reshape(-1, 2)).reshape(PIXELS, PIXELS)
    in_ball = np.linalg.norm(grid, axis=-1) <= 1
    strips = [
        {"shade": shade, **strip}
        for shade, cells in zip(SHADES, (fair & ~in_ball, fair & in_ball), strict=True)
        for strip in _strips(cells, edges)
    ]
    circle = [
        {"x": float(np.cos(angle)), "y": float(np.sin(angle)), "angle": float(angle)}
        for angle in np.linspace(0, 2 * np.pi, 181)
    ]
    points = [{"rule": name, "x": float(rule[0]), "y": float(rule[1])} for name, rule in marks.items()]
    scale = {"domain": [-reach, reach], "nice": False}
    place = {axis: number(axis, name, scale=scale) for axis, name in zip("xy", features, strict=True)}
    colour = category("shade", scale={"domain": list(SHADES), "range": list(SHADES.values())})
    layers: list[Spec] = [
        {
            "mark": "rect",
            "encoding": {**place, "x2": {"field": "x2"}, "y2": {"field": "y2"}, "color": colour},
        },
        {
            "data": {"values": circle},
            "mark": {"type": "line", "color": INK, "strokeWidth": 1},
            "encoding": {**place, "order": number("angle", None)},
        },
        {
            "data": {"values": points},
            "mark": {"type": "point", "color": INK, "size": 80, "opacity": 1, "tooltip": True},
            "encoding": {**place, "shape": category("rule", scale={"range": list(SHAPES)})},
        },
    ]
    return to_altair(
        {"title": title, "data": {"values": strips}, "layer": layers, "width": PIXELS, "height": PIXELS}
    )


def _strips(cells: Bools, edges: Floats) -> list[Spec]:
    """One rectangle for each run of marked cells in a row."""
    steps = np.diff(cells.astype(int), axis=1, prepend=0, append=0)
    rows, starts = np.nonzero(steps > 0)
    _, ends = np.nonzero(steps < 0)
    corners = np.column_stack([edges[starts], edges[ends], edges[rows], edges[rows + 1]])
    return [dict(zip(("x", "x2", "y", "y2"), corner, strict=True)) for corner in corners.tolist()]
