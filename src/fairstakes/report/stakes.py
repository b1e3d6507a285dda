"""Who is approved, who gains and loses, and whom each rule values."""

from collections.abc import Callable, Iterator, Sequence

from fairstakes.charts.paired import Bar, Series, paired_bars
from fairstakes.charts.style import SLATE
from fairstakes.report.document import SMALLEST_CELL, Contender, Document, Outcome, Stake, Welfare
from fairstakes.report.numbers import between, count, like, percent, points
from fairstakes.report.parts import (
    BEFORE_AND_AFTER,
    UNCONSTRAINED,
    Cell,
    Figure,
    Panel,
    Table,
    group_colours,
    rule_names,
    scorecard_rules,
    table,
)
from fairstakes.report.rules import gap_writer

# `Welfare.rules` holds the unconstrained rule, then the chosen one.
CHOSEN_CONTENDER = 1
_GAINED_AND_LOST = (Series("Newly approved", upper=True), Series("Newly refused", upper=False, outlined=True))
_RATES: dict[str, Callable[[Outcome], str]] = {
    "Approval rate": lambda outcome: percent(outcome.approval_rate),
    "Its confidence interval": lambda outcome: between(outcome.approval_low, outcome.approval_high, percent),
}
_ERROR_RATES: dict[str, Callable[[Outcome], str]] = {
    "Approved, of those with a favourable outcome": lambda outcome: percent(outcome.true_positive_rate),
    "Approved, of those with an unfavourable outcome": lambda outcome: percent(outcome.false_positive_rate),
}


def approvals(document: Document) -> Figure:
    frontier, others = document.frontier, scorecard_rules(document)
    groups = list(frontier[0].outcomes)

    def bar(row: int, series: int, outcome: Outcome, position: int | None) -> Bar:
        rate = outcome.approval_rate
        return Bar(
            row, series, rate, percent(rate), position, low=outcome.approval_low, high=outcome.approval_high
        )

    bars = [bar(row, 0, frontier[0].outcomes[group], None) for row, group in enumerate(groups)]
    for position, rule in enumerate(frontier):
        bars += [bar(row, 1, rule.outcomes[group], position) for row, group in enumerate(groups)]
    spec = paired_bars(
        bars,
        names=groups,
        colours=group_colours(document, groups),
        series=BEFORE_AND_AFTER,
        rules=rule_names(document),
        position=document.chosen,
        axis_title="Share approved",
        axis_format="%",
    )

    def row(group: str, write: Callable[[Outcome], str]) -> list[Cell]:
        texts = [write(rule.outcomes[group]) for rule in frontier]
        return [group, texts[0], texts, *(write(rule.outcomes[group]) for rule in others.values())]

    rates = _RATES | _ERROR_RATES if document.metric == "AUC" else _RATES
    blocks = [(name, [row(group, write) for group in groups]) for name, write in rates.items()]
    return Figure([Panel(spec)], Table(["Group", UNCONSTRAINED, rule_names(document), *others], blocks))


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


def gains(document: Document) -> Figure:
    if document.welfare:
        return _gains_with_income(document, document.welfare)
    outcomes = document.frontier[document.chosen].outcomes
    spec = paired_bars(
        [bar for row, outcome in enumerate(outcomes.values()) for bar in _gain_bars(row, outcome, None)],
        names=list(outcomes),
        colours=group_colours(document, list(outcomes)),
        series=_GAINED_AND_LOST,
        rules=[],
        position=0,
        axis_title="People",
    )
    rows = [[group, count(outcome.gained), count(outcome.lost)] for group, outcome in outcomes.items()]
    return Figure([Panel(spec)], table(["Group", "Newly approved", "Newly refused"], rows))


def _gain_bars(row: int, stake: Outcome | Stake, position: int | None) -> Iterator[Bar]:
    for series, people in enumerate((stake.gained, stake.lost)):
        shown = people if people and people >= SMALLEST_CELL else None
        yield Bar(row, series, shown, count(people), position)


def _gains_with_income(document: Document, welfare: Welfare) -> Figure:
    panels = _by_group_and_income(document, welfare, _gain_bars, _GAINED_AND_LOST, "People", ",f")
    utility = like((stake.utility_change for rule in welfare.rules for stake in _stakes(rule)), signed=True)
    columns: dict[str, Callable[[Stake], str]] = {
        "Approved": lambda stake: percent(stake.approval_rate),
        "Newly approved": lambda stake: count(stake.gained),
        "Newly refused": lambda stake: count(stake.lost),
        "Change in utility": lambda stake: utility(stake.utility_change),
    }
    return Figure(panels, _stake_table(welfare, columns, first=CHOSEN_CONTENDER))


def welfare_shares(document: Document) -> Figure | None:
    if not (welfare := document.welfare):
        return None

    def share_bars(row: int, stake: Stake, position: int) -> Iterator[Bar]:
        bar = Bar(row, 1, stake.share, percent(stake.share), position, low=stake.lowest, high=stake.highest)
        yield bar
        if position == 0:
            yield bar._replace(series=0, position=None)

    columns: dict[str, Callable[[Stake], str]] = {
        "Share of welfare weight": lambda stake: percent(stake.share),
        "Its range": lambda stake: between(stake.lowest, stake.highest, percent),
    }
    panels = _by_group_and_income(
        document, welfare, share_bars, BEFORE_AND_AFTER, "Share of welfare weight", "%"
    )
    return Figure(panels, _stake_table(welfare, columns, first=0))


def _stakes(rule: Contender) -> list[Stake]:
    return [*rule.by_group, *rule.by_income]


def _by_group_and_income(
    document: Document,
    welfare: Welfare,
    draw: Callable[[int, Stake, int], Iterator[Bar]],
    series: Sequence[Series],
    axis_title: str,
    axis_format: str,
) -> list[Panel]:
    by_group, by_income = (
        [rule.by_group for rule in welfare.rules],
        [rule.by_income for rule in welfare.rules],
    )
    panels = []
    for title, by_rule in (("By group", by_group), ("By income", by_income)):
        names = [stake.name for stake in by_rule[0]]
        if not names:
            continue
        spec = paired_bars(
            [
                bar
                for position, stakes in enumerate(by_rule)
                for row, stake in enumerate(stakes)
                for bar in draw(row, stake, position)
            ],
            names=names,
            colours=group_colours(document, names) if by_rule is by_group else [SLATE] * len(names),
            series=series,
            rules=[rule.name for rule in welfare.rules],
            position=CHOSEN_CONTENDER,
            axis_title=axis_title,
            axis_format=axis_format,
        )
        panels.append(Panel(spec, title))
    return panels


def _stake_table(welfare: Welfare, columns: dict[str, Callable[[Stake], str]], *, first: int) -> Table:
    blocks = [
        (
            name,
            [
                [stake.name, count(stake.people), *(write(stake) for write in columns.values())]
                for stake in _stakes(rule)
            ],
        )
        for name, rule in zip(contender_names(welfare), welfare.rules, strict=True)
    ]
    return Table(["Group or income", "People", *columns], blocks[first:])
