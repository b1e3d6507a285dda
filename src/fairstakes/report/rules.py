"""The rules on the frontier: their headline figures, the trade-off, coefficients and sensitivity."""

from collections.abc import Callable
from dataclasses import dataclass

from fairstakes.charts import trade_off as curve
from fairstakes.charts.paired import Bar, paired_bars
from fairstakes.charts.style import INK
from fairstakes.report.document import Document, Rule
from fairstakes.report.incentives import kept
from fairstakes.report.numbers import MISSING, Writer, between, fixed, like, percent
from fairstakes.report.parts import (
    BEFORE_AND_AFTER,
    CHOSEN,
    UNCONSTRAINED,
    Figure,
    Panel,
    Table,
    along,
    marked_rules,
    rule_names,
    scorecard_rules,
    table,
)

MOST_COEFFICIENTS = 16


@dataclass(frozen=True)
class Headline:
    """One figure for the unconstrained rule, and for each rule on the frontier."""

    name: str
    before: str
    after: list[str]
    remark: str


def gap_writer(document: Document) -> Writer:
    return like([document.frontier[0].gap])


def headlines(document: Document) -> list[Headline]:
    gap, start, chosen = gap_writer(document), document.frontier[0], document.frontier[document.chosen]
    guess, sure = 0.5 if document.metric == "AUC" else 0, ""
    if chosen.gap_high is not None:
        sure = f"At most {gap(chosen.gap_high)}, with {percent(document.target.confidence, 0)} confidence."

    def worthwhile_kept(rule: Rule) -> str:
        shares = [share for group in rule.effort if (share := kept(start, rule, group)) is not None]
        ends = (percent(pick(shares, default=None), 0) for pick in (min, max))
        return "–".join(dict.fromkeys(ends))

    figures: dict[str, tuple[Callable[[Rule], str], str]] = {
        "Incentive gap": (lambda rule: gap(rule.gap), f"Smaller is fairer. {sure}"),
        document.metric: (
            lambda rule: fixed(rule.performance),
            f"How well the rule predicts: {guess} is a guess, 1 is perfect.",
        ),
        "Approval ratio": (
            lambda rule: fixed(rule.approval_ratio),
            "The lowest group’s approval rate over the highest; 1 is equal.",
        ),
    }
    return [
        *(
            Headline(name, write(start), along(document, write), remark)
            for name, (write, remark) in figures.items()
        ),
        Headline(
            "Worthwhile effort kept",
            "",
            along(document, worthwhile_kept),
            "The range over groups, against the unconstrained rule.",
        ),
    ]


def targets_that_choose(document: Document) -> list[str]:
    """For each rule, a target that chooses it at face value, or one that loses less and is as fair."""
    # Rounded up, since the fairest rule has no room to spare.
    return along(document, lambda rule: f"tolerance = {max(rule.gap, 0) * (1 + 1e-4):.5g}")


def _summary(document: Document, rules: dict[str, Rule]) -> Table:
    gap, confident = gap_writer(document), document.target.confidence is not None
    columns: dict[str, Callable[[Rule], str]] = {
        "Incentive gap": lambda rule: gap(rule.gap),
        **(
            {"Confidence limits": lambda rule: between(rule.gap_low, rule.gap_high, gap)} if confident else {}
        ),
        "Gap cut by": lambda rule: percent(rule.reduction, 0),
        document.metric: lambda rule: fixed(rule.performance),
        "Approval ratio": lambda rule: fixed(rule.approval_ratio),
    }
    rows = [[name, *(write(rule) for write in columns.values())] for name, rule in rules.items()]
    return table(["Rule", *columns], rows)


def against_scorecard(document: Document) -> Table:
    return _summary(document, marked_rules(document))


def trade_off(document: Document) -> Figure:
    gap = gap_writer(document)
    measured = all(rule.performance is not None for rule in document.frontier)
    metric = document.metric if measured else "Loss"

    def height(rule: Rule) -> float | None:
        return rule.performance if measured else rule.loss

    def point(name: str, rule: Rule) -> curve.Point:
        about = f"{name}: gap {gap(rule.gap)}, {metric} {fixed(height(rule))}"
        return curve.Point(rule.gap, height(rule) or 0.0, about, rule.gap_low, rule.gap_high)

    rules = dict(zip(rule_names(document), document.frontier, strict=True))
    marked = {name: rule for name, rule in marked_rules(document).items() if height(rule) is not None}
    spec = curve.trade_off(
        [point(name, rule) for name, rule in rules.items()],
        marked={name: point(name, rule) for name, rule in marked.items()},
        position=document.chosen,
        gap_title="Incentive gap (smaller is fairer)",
        performance_title=f"{metric} (higher is better)" if measured else "Loss (lower is better)",
    )
    left_out = (
        None if measured else f"{document.metric} is undefined on these rows, so the curve shows the loss."
    )
    return Figure([Panel(spec)], _summary(document, rules), left_out)


def coefficients(document: Document) -> Figure:
    features, frontier = document.features, document.frontier
    start, chosen = frontier[0], frontier[document.chosen]
    by_size = sorted(
        range(len(features)), key=lambda i: -max(abs(start.coefficients[i]), abs(chosen.coefficients[i]))
    )
    shown = by_size[:MOST_COEFFICIENTS]
    bars = [
        Bar(row, series, rule.coefficients[i], fixed(rule.coefficients[i]), position)
        for series, position, rule in [
            (0, None, start),
            *((1, *numbered) for numbered in enumerate(frontier)),
        ]
        for row, i in enumerate(shown)
    ]
    spec = paired_bars(
        bars,
        names=[features[i].name for i in shown],
        colours=[INK] * len(shown),
        series=BEFORE_AND_AFTER,
        rules=rule_names(document),
        position=document.chosen,
        axis_title="Points per standard deviation",
    )
    left_out = f"The chart shows the {len(shown)} largest of {len(features)}." if shown != by_size else None
    return Figure([Panel(spec)], _coefficient_table(document, by_size), left_out)


def _coefficient_table(document: Document, order: list[int]) -> Table:
    start, others = document.frontier[0], scorecard_rules(document)
    standardised, per_unit = [], []
    for i in order:
        feature = document.features[i]
        # As many digits as the coefficient per standard deviation has, whatever the feature's unit.
        unit = like([0.5 / feature.unit])
        standardised.append(
            [
                feature.name,
                fixed(start.coefficients[i]),
                [fixed(rule.coefficients[i]) for rule in document.frontier],
            ]
            + [fixed(rule.coefficients[i]) for rule in others.values()]
        )
        per_unit.append(
            [feature.name, unit(start.points[i]), [unit(rule.points[i]) for rule in document.frontier]]
            + [unit(rule.points[i]) for rule in others.values()]
        )
    blocks = [("Points per standard deviation", standardised), ("Points per unit of the feature", per_unit)]
    return Table(["Feature", UNCONSTRAINED, rule_names(document), *others], blocks)


def sensitivity(document: Document) -> Figure | None:
    if not document.sensitivity:
        return None
    gap = gap_writer(document)
    cases = [("As assumed", document.frontier[0].gap, document.frontier[document.chosen].gap)]
    cases += [(case.change, case.unconstrained_gap, case.chosen_gap) for case in document.sensitivity]
    spec = paired_bars(
        [
            Bar(row, series, size, gap(size))
            for row, case in enumerate(cases)
            for series, size in enumerate(case[1:])
        ],
        names=[change for change, _, _ in cases],
        colours=[INK] * len(cases),
        series=BEFORE_AND_AFTER,
        rules=[CHOSEN],
        position=0,
        axis_title="Incentive gap",
    )
    rows = [
        [change, gap(before), gap(after), percent(1 - after / before, 0) if before > 0 else MISSING]
        for change, before, after in cases
    ]
    return Figure([Panel(spec)], table(["Assumption", UNCONSTRAINED, CHOSEN, "Gap cut by"], rows))
