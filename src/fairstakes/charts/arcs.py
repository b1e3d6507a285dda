"""A causal graph as an arc diagram, which stays legible with long names and on a narrow screen."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import TopologicalSorter
from typing import ClassVar, NamedTuple

from fairstakes.charts.named_rows import NamedRows, pixels
from fairstakes.charts.style import INK, MUTED, Spec, category


class Link(NamedTuple):
    cause: str
    effect: str
    weight: float


class Arc(NamedTuple):
    """A link between two rows. It swings out by `swing`, from 0 to 1, and is `width` pixels thick."""

    top: int
    bottom: int
    swing: float
    width: float
    lowers: bool
    about: str


@dataclass(frozen=True)
class CausalGraph:
    """`fixed` names the features that are drawn hollow."""

    kind: ClassVar[str] = "arcs"
    links: Sequence[Link]
    fixed: Collection[str]

    @cached_property
    def names(self) -> list[str]:
        """Causes stand above their effects, so every arrow runs down the page."""
        sorter: TopologicalSorter[str] = TopologicalSorter()
        for link in self.links:
            sorter.add(link.effect, link.cause)
        return list(sorter.static_order())

    @cached_property
    def arcs(self) -> list[Arc]:
        """A longer link swings out further, and a stronger one is thicker."""
        ends = [(self.names.index(link.cause), self.names.index(link.effect)) for link in self.links]
        longest = max(bottom - top for top, bottom in ends)
        strongest = max(abs(link.weight) for link in self.links) or 1
        return [
            Arc(
                top,
                bottom,
                round((bottom - top) / longest, 3),
                round(0.75 + 3 * abs(link.weight) / strongest, 2),
                link.weight < 0,
                f"{link.cause} → {link.effect}: {link.weight:+.2f}",
            )
            for link, (top, bottom) in zip(self.links, ends, strict=True)
        ]

    def spec(self) -> Spec:
        """The chart in Vega-Lite."""
        rows = NamedRows(self.names)
        corners = [
            {**arc._asdict(), "sign": "Lowers" if arc.lowers else "Raises", "link": link, "order": order}
            | {"x": 16 + 260 * out * arc.swing, "y": rows.middle(row) + shift}
            for link, arc in enumerate(self.arcs)
            for order, (out, row, shift) in enumerate(
                [(0, arc.top, 5), (1, arc.top, 5), (1, arc.bottom, -3), (0, arc.bottom, -3)]
            )
        ]
        nodes = [
            {"y": rows.middle(row), "fill": "white" if name in self.fixed else INK}
            for row, name in enumerate(self.names)
        ]
        heads = [{"y": rows.middle(row) - 3} for row in sorted({arc.bottom for arc in self.arcs})]
        head = {"type": "point", "shape": "triangle-left", "filled": True, "size": 110, "opacity": 1, "x": 14}
        node = {"type": "point", "size": 130, "stroke": INK, "strokeWidth": 1.5, "opacity": 1, "x": 0}
        dashes = {"domain": ["Raises", "Lowers"], "range": [[1, 0], [5, 3]]}
        return {
            "data": {"values": corners},
            "width": 280,
            "height": rows.height,
            "layer": [
                rows.layer(),
                {
                    "mark": {"type": "line", "interpolate": "basis", "color": MUTED, "opacity": 0.75},
                    "encoding": {
                        "x": pixels("x"),
                        "y": pixels("y"),
                        "order": {"field": "order", "type": "quantitative"},
                        "detail": {"field": "link", "type": "nominal"},
                        "strokeWidth": {"field": "width", "type": "quantitative", "scale": None},
                        "strokeDash": category("sign", scale=dashes, legend={"symbolSize": 500}),
                        "tooltip": {"field": "about"},
                    },
                },
                {"data": {"values": heads}, "mark": {**head, "color": MUTED}, "encoding": {"y": pixels("y")}},
                {
                    "data": {"values": nodes},
                    "mark": node,
                    "encoding": {"y": pixels("y"), "fill": category("fill", scale=None)},
                },
            ],
        }
