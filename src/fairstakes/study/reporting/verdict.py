"""The few sentences that sum a study up."""

from collections.abc import Sequence

import numpy as np

from fairstakes.report.document import Document, Rule
from fairstakes.report.formats import count, fixed, like

_MOST_NAMES = 5


def gap_text(document: Document, gap: float) -> str:
    """To the decimal place that the report uses."""
    return like([document.frontier[0].gap])(gap)


def level(confidence: float | None) -> str:
    return f" with {100 * confidence:g}% confidence" if confidence else ""


def listed(names: Sequence[object]) -> str:
    shown = [f"“{name}”" for name in names[:_MOST_NAMES]]
    *first, last = shown + [f"{len(names) - _MOST_NAMES} more"] * (len(names) > _MOST_NAMES)
    return f"{', '.join(first)} and {last}" if first else last


def target_text(document: Document) -> str:
    target = document.target
    return {
        "max_drop": f"losing at most {target.value:g} of {document.metric}",
        "reduce_by": f"a gap {100 * target.value:g}% smaller",
        "tolerance": f"a gap of at most {target.value:g}",
    }[target.kind]


def verdict_of(document: Document) -> list[str]:
    lines = [
        _the_gap(document),
        _the_choice(document),
        _the_cost(document),
        _today(document),
        _rows(document),
    ]
    return [line for line in lines if line]


def _the_gap(document: Document) -> str:
    base = document.frontier[0]
    several = sum(group.role == "compared" for group in document.groups) > 2
    pair, gap = listed(base.worst_pair), gap_text(document, base.gap)
    if document.grouped_by and not any(map(str.isalpha, pair.replace(" and ", ""))):
        pair += f" (by {' × '.join(document.grouped_by)})"
    pair += ", the widest pair," * several
    per_unit = [feature.desirability / feature.unit for feature in document.features]
    asked = np.mean([np.abs(base.effort[group].direct) @ per_unit for group in base.worst_pair])
    # Only the sum of absolute differences shares a unit with effort itself.
    if document.method.discrepancy != "l1" or base.reduction is None:
        return f"With no fairness limit, the incentive gap between {pair} is {gap}."
    return (
        f"With no fairness limit, the rule pushes {pair} to efforts that differ by {base.gap / asked:.0%}: "
        f"an incentive gap of {gap}."
    )


def _the_choice(document: Document) -> str:
    base, chosen, target = document.frontier[0], document.frontier[document.chosen], document.target
    if not document.chosen:
        return "This unconstrained rule is kept."
    line = f"The chosen rule cuts the gap by {chosen.reduction or 0:.0%}, to {gap_text(document, chosen.gap)}"
    if chosen.gap_high is not None:
        line += f" (at most {gap_text(document, chosen.gap_high)}{level(target.confidence)})"
    if target.met:
        line += f", and meets the target of {target_text(document)}"
    if chosen.worst_pair != base.worst_pair:
        line += f". The widest pair is then {listed(chosen.worst_pair)}"
    return line + "."


def _the_cost(document: Document) -> str:
    base, chosen = document.frontier[0], document.frontier[document.chosen]
    if base.performance is None or chosen.performance is None:
        return f"The held-out rows are too few, or too alike, to measure {document.metric}."
    line = (
        f"On {'held-out' if document.rows.held_out else 'fitted'} rows, {document.metric} "
        f"{_change(base.performance, chosen.performance)}; {chosen.approval_rate:.1%} are approved"
    )
    if base.approval_ratio is not None and chosen.approval_ratio is not None:
        change = _change(base.approval_ratio, chosen.approval_ratio)
        line += f", and the approval ratio (lowest group over highest) {change}"
    return line + "."


def _today(document: Document) -> str:
    def told(rule: Rule) -> str:
        performance = "" if rule.performance is None else f" at {document.metric} {fixed(rule.performance)}"
        return f"a gap of {gap_text(document, rule.gap)}{performance}"

    if not document.scorecard:
        return ""
    today, alternative = document.scorecard.today, document.scorecard.alternative
    line = f"Today’s scorecard has {told(today)}. Of the rules that match it on the fitted rows, "
    if alternative is None or alternative.gap >= today.gap:
        return line + "none is fairer."
    return line + f"the fairest has {told(alternative)}."


def _rows(document: Document) -> str:
    rows = document.rows
    held_out = f", {count(rows.held_out)} held out" if rows.held_out else ""
    left_out = f", {count(rows.read - rows.used)} left out" if rows.read > rows.used else ""
    return (
        f"{rows.fitted:,} rows fitted{held_out}{left_out}. "
        "Costs, desirability, causes and how peers learn are the study’s assumptions, not findings."
    )


def _change(before: float, after: float) -> str:
    start, end = fixed(before), fixed(after)
    return f"is {end}" if start == end else f"goes from {start} to {end}"
