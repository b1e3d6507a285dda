"""A set of two-feature rules, drawn against the unit ball."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from fairstakes.arrays import Bools, Floats
from fairstakes.charts.style import INK, Chart, Spec, category, number, to_altair

PIXELS = 360
SHADES = {"fair, outside the unit ball": "#dcebf5", "fair and feasible": "#a5cde9", "restriction": "#64a8d8"}
SHAPES = ("diamond", "square", "circle")


def fair_set_chart(
    is_fair: Callable[[Floats], Bools],
    marks: Mapping[str, Floats],
    *,
    features: Sequence[str],
    title: str,
    in_restriction: Callable[[Floats], Bools] | None = None,
) -> Chart:
    """Shade the rules, given as rows, that `is_fair` accepts, and mark up to three rules by name."""
    reach = 1.25 * max([1.0, *(float(np.abs(rule).max()) for rule in marks.values())])
    edges = np.linspace(-reach, reach, PIXELS + 1)
    centres = (edges[:-1] + edges[1:]) / 2
    grid = np.stack(np.meshgrid(centres, centres), axis=-1).reshape(-1, 2)
    fair, in_ball = is_fair(grid), np.linalg.norm(grid, axis=-1) <= 1
    regions = [fair & ~in_ball, fair & in_ball]
    if in_restriction:
        regions.append(fair & in_ball & in_restriction(grid))
    shades = {shade: cells for shade, cells in zip(SHADES, regions, strict=False) if cells.any()}
    strips = [
        {"shade": shade, **strip}
        for shade, cells in shades.items()
        for strip in _strips(cells.reshape(PIXELS, PIXELS), edges)
    ]
    circle = [
        {"x": float(np.cos(angle)), "y": float(np.sin(angle)), "angle": float(angle)}
        for angle in np.linspace(0, 2 * np.pi, 181)
    ]
    points = [{"rule": name, "x": float(rule[0]), "y": float(rule[1])} for name, rule in marks.items()]
    scale = {"domain": [-reach, reach], "nice": False}
    place = {axis: number(axis, name, scale=scale) for axis, name in zip("xy", features, strict=True)}
    legend = {"orient": "right"}
    colour = category("shade", scale={"range": [SHADES[shade] for shade in shades]}, legend=legend)
    # Each strip is outlined in its own colour, or seams would show between strips.
    paint = {"fill": colour, "stroke": colour}
    layers: list[Spec] = [
        {
            "mark": "rect",
            "encoding": {**place, "x2": {"field": "x2"}, "y2": {"field": "y2"}, **paint},
        },
        {
            "data": {"values": circle},
            "mark": {"type": "line", "color": INK, "strokeWidth": 1},
            "encoding": {**place, "order": number("angle", None)},
        },
        {
            "data": {"values": points},
            "mark": {"type": "point", "color": INK, "size": 80, "opacity": 1, "tooltip": True},
            "encoding": {**place, "shape": category("rule", scale={"range": list(SHAPES)}, legend=legend)},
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
