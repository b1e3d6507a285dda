"""Each group's approval rate, under each rule on the frontier and today's scorecard."""

from collections.abc import Callable

from fairstakes.charts.paired import Bar, paired_bars
from fairstakes.report.document import Document, Outcome, Rule
from fairstakes.report.numbers import between, fixed, percent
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
)


def approvals(document: Document) -> Figure:
    frontier = document.frontier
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

    return Figure([Panel(spec)], _approval_table(document))


def _approval_table(document: Document) -> Table:
    others = scorecard_rules(document)

    def against_reference(outcome: Outcome, rule: Rule) -> str:
        rate, reference = outcome.approval_rate, rule.outcomes[document.reference].approval_rate
        return fixed(rate / reference if rate is not None and reference else None)

    measures: dict[str, Callable[[Outcome, Rule], str]] = {
        "Approval rate": lambda group, _: percent(group.approval_rate),
        "Its 95% confidence interval": lambda group, _: between(
            group.approval_low, group.approval_high, percent
        ),
        f"Its ratio to that of “{document.reference}”": against_reference,
    }
    if document.metric == "AUC":
        measures["Approved, of those with a favourable outcome"] = lambda group, _: percent(
            group.true_positive_rate
        )
        measures["Approved, of the others"] = lambda group, _: percent(group.false_positive_rate)

    def row(group: str, write: Callable[[Outcome, Rule], str]) -> list[Cell]:
        texts = [write(rule.outcomes[group], rule) for rule in document.frontier]
        return [group, texts[0], texts, *(write(rule.outcomes[group], rule) for rule in others.values())]

    groups = document.frontier[0].outcomes
    blocks = [(name, [row(group, write) for group in groups]) for name, write in measures.items()]
    return Table(["Group", UNCONSTRAINED, rule_names(document), *others], blocks)
