"""What the page is made of: sections, each of blocks that hold a table or a chart."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from fairstakes.charts.arcs import CausalGraph
from fairstakes.charts.paired import Bar, PairedBars, axis_for
from fairstakes.charts.scatter import Scatter


class Noted(NamedTuple):
    """A cell with a second, smaller line, or one that is marked for attention."""

    text: str
    note: str = ""
    marked: bool = False


Cell: TypeAlias = str | Noted
Row: TypeAlias = Sequence[Cell]
# A chart's panels, each with its title, which may be empty.
Panels: TypeAlias = Sequence[tuple[str, PairedBars | Scatter | CausalGraph]]


@dataclass(frozen=True)
class Table:
    """Rows under their subheadings, which may be empty. The first `words` columns hold words, the rest numbers."""

    columns: Row
    parts: Sequence[tuple[Cell, Sequence[Row]]]
    words: int = 1


def table(columns: Row, rows: Sequence[Row], words: int = 1) -> Table:
    """A table with no subheadings."""
    return Table(columns, [("", rows)], words)


def bars(rows: Sequence[tuple[str, Sequence[Bar]]], series: Sequence[str], axis_title: str) -> PairedBars:
    """Bars on an axis of their own."""
    return PairedBars(rows, series, axis_for(axis_title, rows))


def interval(low: float | None, high: float | None) -> tuple[float, float] | None:
    return None if low is None or high is None else (low, high)


@dataclass(frozen=True)
class Block:
    """A heading, a caption and what they introduce. `name` is its id on the page, and its chart's name."""

    name: str
    title: str
    caption: str = ""
    panels: Panels = ()
    table: Table | None = None
    facts: dict[str, str] = field(default_factory=dict)
    listing: str = ""


@dataclass(frozen=True)
class Section:
    """A part of the page that folds away, leaving its title and its `gist`."""

    name: str
    title: str
    gist: str
    blocks: Sequence[Block]
