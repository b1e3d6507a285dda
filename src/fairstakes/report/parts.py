"""What the page's sections are made of, and the names and colours that they share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import TypeAlias

from fairstakes.charts.paired import Series
from fairstakes.charts.style import FAINT, PALETTE, Spec
from fairstakes.report.document import Document, Rule

# A sequence has one text for each rule on the frontier, and the slider picks among them.
Cell: TypeAlias = str | Sequence[str]

UNCONSTRAINED, CHOSEN = "Unconstrained rule", "Chosen rule"
BEFORE_AND_AFTER = (Series(UNCONSTRAINED, upper=True, pale=True), Series(None, upper=False))


@dataclass(frozen=True)
class Table:
    """Rows under their subheadings, if any. The first `words` columns hold words, the rest numbers."""

    columns: Sequence[Cell]
    blocks: Sequence[tuple[str | None, Sequence[Sequence[Cell]]]]
    words: int = 1


def table(columns: Sequence[Cell], rows: Sequence[Sequence[Cell]], words: int = 1) -> Table:
    return Table(columns, [(None, rows)], words)


@dataclass(frozen=True)
class Panel:
    spec: Spec
    title: str | None = None


@dataclass(frozen=True)
class Figure:
    """A chart in one or more panels, its figures, and a word on anything that only the table holds."""

    panels: Sequence[Panel]
    table: Table
    left_out: str | None = None


def along(document: Document, write: Callable[[Rule], str]) -> list[str]:
    return [write(rule) for rule in document.frontier]


def rule_names(document: Document) -> list[str]:
    names = [UNCONSTRAINED, *(f"Rule {position}" for position in range(1, len(document.frontier)))]
    names[document.chosen] = CHOSEN
    return names


def marked_rules(document: Document) -> dict[str, Rule]:
    rules = {UNCONSTRAINED: document.frontier[0], CHOSEN: document.frontier[document.chosen]}
    return rules | scorecard_rules(document)


def scorecard_rules(document: Document) -> dict[str, Rule]:
    if not document.scorecard:
        return {}
    rules = {
        "Today’s scorecard": document.scorecard.today,
        "Fairest as accurate": document.scorecard.alternative,
    }
    return {name: rule for name, rule in rules.items() if rule}


def group_colours(document: Document, names: Sequence[str]) -> list[str]:
    """Each compared group keeps one colour throughout; the others are grey."""
    compared = (group.name for group in document.groups if group.role == "compared")
    colours = dict(zip(compared, cycle(PALETTE)))
    return [colours.get(name, FAINT) for name in names]
