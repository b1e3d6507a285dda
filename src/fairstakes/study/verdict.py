"""The few sentences that sum a study up."""

from collections.abc import Sequence

import numpy as np

from fairstakes.report.document import Document, Rule
from fairstakes.report.numbers import count

_MOST_NAMES = 5


def gap_text(gap: float) -> str:
    return np.format_float_positional(round(gap, 12) + 0.0, precision=3, fractional=False, trim="-")


def level(confidence: float | None) -> str:
    return f" with {100 * confidence:g}% confidence" if confidence else ""


def listed(names: Sequence[object]) -> str:
    shown = [str(name) for name in names[:_MOST_NAMES]]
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
    base, chosen = document.frontier[0], document.frontier[document.chosen]
    rows, metric, target = document.rows, document.metric, document.target
    where = "held-out" if rows.held_out else "fitted"
    several = sum(group.role == "compared" for group in document.groups) > 2
    lines = [
        f"Under the unconstrained rule, the {'widest ' * several}incentive gap{',' * several} between "
        f"{listed(base.worst_pair)}{',' * several} is {gap_text(base.gap)}{_in_proportion(document, base)}."
    ]
    if document.chosen:
        limit = (
            ""
            if chosen.gap_high is None
            else f" (at most {gap_text(chosen.gap_high)}{level(target.confidence)})"
        )
        moved = f" The widest is then between {listed(chosen.worst_pair)}." * (
            chosen.worst_pair != base.worst_pair
        )
        met = f", and meets the target of {target_text(document)}" * target.met
        cut = f"by {chosen.reduction or 0:.0%}, to {gap_text(chosen.gap)}"
        lines.append(f"The chosen rule cuts the gap {cut}{limit}{met}.{moved}")
    else:
        lines.append("The unconstrained rule is kept.")
    if base.performance is not None and chosen.performance is not None:
        lines.append(
            f"On {where} rows, {metric} {_change(base.performance, chosen.performance, '.3f')}; "
            f"{chosen.approval_rate:.1%} are approved{_approval_ratio(base, chosen)}."
        )
    if document.scorecard:
        lines.append(_scorecard(document, document.scorecard.today, document.scorecard.alternative))
    left_out = f"; {count(rows.read - rows.used)} left out" if rows.read > rows.used else ""
    held_out = f", {count(rows.held_out)} held out" if rows.held_out else ""
    lines.append(
        f"{rows.fitted:,} rows fitted{held_out}{left_out}. "
        "Costs, desirability, causes and how peers learn are the study's assumptions, not findings."
    )
    return lines


def _in_proportion(document: Document, rule: Rule) -> str:
    """The gap beside the effort that it is a difference of, where the two share a unit."""
    per_unit = [feature.desirability / feature.scale if feature.scale else 0 for feature in document.features]
    asked = np.mean([np.abs(rule.effort[group].direct) @ per_unit for group in rule.worst_pair])
    if document.method.discrepancy != "l1" or not asked or rule.reduction is None:
        return ""
    return f": {rule.gap / asked:.0%} of the effort that it asks of them"


def _change(before: float, after: float, style: str) -> str:
    start, end = format(before, style), format(after, style)
    return f"is {end}" if start == end else f"goes from {start} to {end}"


def _approval_ratio(base: Rule, chosen: Rule) -> str:
    if base.approval_ratio is None or chosen.approval_ratio is None:
        return ""
    change = _change(base.approval_ratio, chosen.approval_ratio, ".2f")
    return f", and the approval ratio (lowest group over highest) {change}"


def _scorecard(document: Document, today: Rule, alternative: Rule | None) -> str:
    def told(rule: Rule) -> str:
        performance = "" if rule.performance is None else f" at {document.metric} {rule.performance:.3f}"
        return f"a gap of {gap_text(rule.gap)}{performance}"

    if alternative is None or alternative.gap >= today.gap:
        return f"Today's scorecard has {told(today)}; no rule on the frontier is fairer and performs as well."
    return (
        f"Today's scorecard has {told(today)}; the fairest rule that fits no worse has {told(alternative)}."
    )
