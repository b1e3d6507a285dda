"""Who gains and loses, and whom each rule values."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeAlias

from fairstakes.charts.paired import Bar, Series, extent_at_position, paired_bars
from fairstakes.charts.style import SLATE, Spec
from fairstakes.report.document import SMALLEST_CELL, Contender, Document, Outcome, Stake, Welfare
from fairstakes.report.numbers import between, count, like, percent, points
from fairstakes.report.parts import (
    BEFORE_AND_AFTER,
    Figure,
    Panel,
    Table,
    group_colours,
    table,
)
from fairstakes.report.rules import gap_writer

# `Welfare.rules` holds the unconstrained rule, then the chosen one.
CHOSEN_CONTENDER = 1
_GAINED_AND_LOST = (Series("Newly approved", upper=True), Series("Newly refused", upper=False, outlined=True))
_draw_gains = partial(paired_bars, series=_GAINED_AND_LOST, axis_title="People")
_Columns: TypeAlias = dict[str, Callable[[Stake], str]]


def contender_names(welfare: Welfare) -> list[str]:
    return [f"{rule.name} (benchmark)" if rule.benchmark else rule.name for rule in welfare.rules]


def contenders(document: Document, welfare: Welfare) -> Table:
    gap = gap_writer(document)
    columns: dict[str, Callable[[Contender], str]] = {
        "Accuracy": lambda rule: percent(rule.accuracy),
        "Approved": lambda rule: percent(rule.approval_rate),
        "Incentive gap": lambda rule: gap(rule.effort_gap),
        "Approval gap": lambda rule: points(rule.approval_gap),
        "Gap among the favourable": lambda rule: points(rule.true_positive_gap),
        "Gap among the unfavourable": lambda rule: points(rule.false_positive_gap),
        "Left to a lottery": lambda rule: percent(rule.lottery_share),
    }
    named = zip(contender_names(welfare), welfare.rules, strict=True)
    return table(
        ["Rule", *columns], [[name, *(write(rule) for write in columns.values())] for name, rule in named]
    )


def gains(document: Document) -> Figure | None:
    if document.welfare:
        return _gains_with_income(document, document.welfare)
    if not document.chosen:
        return None
    outcomes = document.frontier[document.chosen].outcomes
    spec = _draw_gains(
        [bar for row, outcome in enumerate(outcomes.values()) for bar in _gain_bars(row, outcome, None)],
        names=list(outcomes),
        colours=group_colours(document, list(outcomes)),
        rules=[],
        position=0,
    )
    rows = [[group, count(outcome.gained), count(outcome.lost)] for group, outcome in outcomes.items()]
    return Figure([Panel(spec)], table(["Group", "Newly approved", "Newly refused"], rows))


def _gain_bars(row: int, stake: Outcome | Stake, position: int | None) -> Iterator[Bar]:
    for series, people in enumerate((stake.gained, stake.lost)):
        shown = people if people and people >= SMALLEST_CELL else None
        yield Bar(row, series, shown, count(people), position)


def _gains_with_income(document: Document, welfare: Welfare) -> Figure:
    panels = _by_group_and_income(
        document, welfare, _draw_gains, _gain_bars, lambda stake: stake.name, SMALLEST_CELL
    )
    utility = like((stake.utility_change for rule in welfare.rules for stake in _stakes(rule)), signed=True)
    columns: _Columns = {
        "Approved": lambda stake: percent(stake.approval_rate),
        "Newly approved": lambda stake: count(stake.gained),
        "Newly refused": lambda stake: count(stake.lost),
        "Change in utility": lambda stake: utility(stake.utility_change),
    }
    return Figure(panels, _stake_table(welfare, columns, first=CHOSEN_CONTENDER))


def welfare_shares(document: Document) -> Figure | None:
    if not (welfare := document.welfare):
        return None

    def label(stake: Stake) -> str:
        if stake.people < SMALLEST_CELL:
            return stake.name
        return f"{stake.name}\n{percent(stake.people / welfare.rows, 0)} of people"

    columns: _Columns = {
        "Share of welfare weight": lambda stake: percent(stake.share),
        "Its range": lambda stake: between(stake.lowest, stake.highest, percent),
    }
    draw = partial(
        paired_bars, series=BEFORE_AND_AFTER, axis_title="Share of welfare weight", axis_format="%"
    )
    panels = _by_group_and_income(document, welfare, draw, _share_bars, label)
    return Figure(panels, _stake_table(welfare, columns, first=0))


def _share_bars(row: int, stake: Stake, position: int) -> Iterator[Bar]:
    bar = Bar(row, 1, stake.share, percent(stake.share), position, low=stake.lowest, high=stake.highest)
    yield bar
    if position == 0:
        yield bar._replace(series=0, position=None)


def _stakes(rule: Contender) -> list[Stake]:
    return [*rule.by_group, *rule.by_income]


def _by_group_and_income(
    document: Document,
    welfare: Welfare,
    draw: Callable[..., Spec],
    bars_of: Callable[[int, Stake, int], Iterator[Bar]],
    label: Callable[[Stake], str],
    least: float | None = None,
) -> list[Panel]:
    """Two panels, whose position is that of a rule in `welfare.rules`. Their axes reach `least`."""

    def panel(by_rule: list[list[Stake]], colours: list[str]) -> Spec:
        bars: list[Bar] = []
        for position, stakes in enumerate(by_rule):
            for row, stake in enumerate(stakes):
                bars += bars_of(row, stake, position)
        names, rules = list(map(label, by_rule[0])), [rule.name for rule in welfare.rules]
        domain = extent_at_position(bars, len(rules), least)
        return draw(bars, names=names, colours=colours, rules=rules, position=CHOSEN_CONTENDER, domain=domain)

    first = welfare.rules[0]
    colours = group_colours(document, [stake.name for stake in first.by_group])
    return [
        Panel(panel([rule.by_group for rule in welfare.rules], colours), "By group"),
        Panel(panel([rule.by_income for rule in welfare.rules], [SLATE] * len(first.by_income)), "By income"),
    ]


def _stake_table(welfare: Welfare, columns: _Columns, *, first: int) -> Table:
    def row(stake: Stake) -> list[str]:
        return [stake.name, count(stake.people), *(write(stake) for write in columns.values())]

    named = zip(contender_names(welfare), welfare.rules, strict=True)
    blocks = [(name, list(map(row, _stakes(rule)))) for name, rule in named]
    return Table(["Group or income", "People", *columns], blocks[first:])
