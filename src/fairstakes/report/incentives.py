"""What each group is pushed to do, and the causes that carry effort from one feature to another."""

from collections.abc import Iterator

from fairstakes.charts.causes import Link, causal_graph
from fairstakes.charts.paired import Bar, Series, extent, paired_bars
from fairstakes.charts.style import ROUNDING
from fairstakes.report.document import Document, Effort, Rule
from fairstakes.report.numbers import Writer, fixed, like, percent
from fairstakes.report.parts import (
    BEFORE_AND_AFTER,
    UNCONSTRAINED,
    Cell,
    Figure,
    Panel,
    Table,
    group_colours,
    rule_names,
    table,
)

MOST_LINKS = 30
_SPILL_OVER = (
    Series("Its spill-over", upper=True, pale=True, outlined=True),
    Series("Its spill-over", upper=False, outlined=True),
)


def kept(before: Rule, after: Rule, group: str) -> float | None:
    """The share of a group's worthwhile effort that is kept, if it had any to keep."""
    had = before.effort[group].worthwhile
    return after.effort[group].worthwhile / had if had > ROUNDING else None


def worthwhile(document: Document) -> Figure:
    frontier, start = document.frontier, document.frontier[0]
    groups = list(start.effort)
    write = like(effort.worthwhile for effort in start.effort.values())
    bars, rows = [], list[list[Cell]]()
    for row, group in enumerate(groups):
        amounts = [rule.effort[group].worthwhile for rule in frontier]
        texts = [write(amount) for amount in amounts]
        bars.append(Bar(row, 0, amounts[0], texts[0]))
        shares = [kept(start, rule, group) for rule in frontier]
        for position, (amount, text, share) in enumerate(zip(amounts, texts, shares, strict=True)):
            bars.append(
                Bar(row, 1, amount, text if share is None else f"({percent(share, 0)}) {text}", position)
            )
        rows.append([group, texts[0], texts, [percent(share, 0) for share in shares]])
    spec = paired_bars(
        bars,
        names=groups,
        colours=group_colours(document, groups),
        series=BEFORE_AND_AFTER,
        rules=rule_names(document),
        position=document.chosen,
        axis_title="Weighted standard deviations",
    )
    return Figure([Panel(spec)], table(["Group", UNCONSTRAINED, rule_names(document), "Kept"], rows))


def effort(document: Document) -> Figure | None:
    moved = _moved_features(document)
    if not moved:
        return None
    groups = list(document.frontier[0].effort)
    shown = list(moved)[: 10 if len(groups) <= 4 else 5]
    bars = {
        group: [bar for row, i in enumerate(shown) for bar in _effort_bars(document, group, row, i, moved[i])]
        for group in groups
    }
    domain = extent(bar for panel in bars.values() for bar in panel)
    panels = [
        Panel(
            paired_bars(
                bars[group],
                names=[document.features[i].name for i in shown],
                colours=[colour] * len(shown),
                series=BEFORE_AND_AFTER + (_SPILL_OVER if document.causes else ()),
                rules=rule_names(document),
                position=document.chosen,
                axis_title="Standard deviations",
                domain=domain,
            ),
            group,
        )
        for group, colour in zip(groups, group_colours(document, groups), strict=True)
    ]
    left_out = f"The charts show the {len(shown)} features that move most, of {len(moved)}."
    return Figure(panels, _effort_table(document, moved), left_out if len(moved) > len(shown) else None)


def _moved_features(document: Document) -> dict[int, Writer]:
    """The features that some rule moves, the most moved first, each with a way to write its own units."""
    efforts = [effort for rule in document.frontier for effort in rule.effort.values()]
    changes = [*(effort.direct for effort in efforts), *(effort.spill_over for effort in efforts)]
    largest = [max(map(abs, column)) for column in zip(*changes, strict=True)]
    reach = [size / feature.unit for size, feature in zip(largest, document.features, strict=True)]
    order = sorted(range(len(reach)), key=lambda i: -reach[i])
    noise = ROUNDING * max(reach)
    return {i: like([largest[i]], signed=True) for i in order if reach[i] > noise}


def _effort_bars(document: Document, group: str, row: int, feature: int, write: Writer) -> Iterator[Bar]:
    scale = document.features[feature].unit

    def stacked(effort: Effort, series: int, position: int | None) -> Iterator[Bar]:
        direct, spill_over = effort.direct[feature], effort.spill_over[feature]
        yield Bar(row, series, direct / scale, write(direct + spill_over), position)
        if document.causes and spill_over:
            # Spill-over that works against the effort runs the other way from zero.
            start = direct if direct * spill_over > 0 else 0.0
            yield Bar(row, series + 2, (start + spill_over) / scale, "", position, start / scale)

    yield from stacked(document.frontier[0].effort[group], 0, None)
    for position, rule in enumerate(document.frontier):
        yield from stacked(rule.effort[group], 1, position)


def _effort_table(document: Document, moved: dict[int, Writer]) -> Table:
    parts = {"direct": "direct", "spill_over": "spill-over"} if document.causes else {"direct": "direct"}
    columns: list[Cell] = ["Feature", *(f"{UNCONSTRAINED}: {words}" for words in parts.values())]
    columns += [[f"{name}: {words}" for name in rule_names(document)] for words in parts.values()]
    blocks = []
    for group in document.frontier[0].effort:
        changes = [[getattr(rule.effort[group], part) for rule in document.frontier] for part in parts]
        rows = []
        for i, write in moved.items():
            after = [[write(change[i]) for change in part] for part in changes]
            rows.append([document.features[i].name, *(texts[0] for texts in after), *after])
        blocks.append((group, rows))
    return Table(columns, blocks)


def causes(document: Document) -> Figure | None:
    if not document.causes:
        return None
    strongest = sorted(document.causes, key=lambda cause: -abs(cause.weight))
    spec = causal_graph(
        [Link(cause.cause, cause.effect, cause.weight) for cause in strongest[:MOST_LINKS]],
        fixed={feature.name for feature in document.features if feature.cost is None},
    )
    rows = [
        [
            cause.cause,
            cause.effect,
            "estimated" if cause.estimated else "given",
            fixed(cause.weight, signed=True),
        ]
        for cause in strongest
    ]
    left_out = f"The picture shows the {MOST_LINKS} strongest of {len(strongest)} links."
    figures = table(
        ["Cause", "Effect", "Weight", "Standard deviations of effect, for one of cause"], rows, words=3
    )
    return Figure([Panel(spec)], figures, left_out if len(strongest) > MOST_LINKS else None)
