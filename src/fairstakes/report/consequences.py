"""What the recommended rule costs, whom it harms, and how far its gain depends on the assumptions."""

import math

from fairstakes.report.document import Document, Rule
from fairstakes.report.formats import (
    between,
    change,
    count,
    counted,
    fixed,
    joined,
    like,
    listed,
    plain,
    ratio,
)
from fairstakes.report.vocabulary import assumption_text, by, counted_rows, harm_text, is_changed
from fairstakes.report.widest import (
    NO_GAP,
    SLIGHT,
    adjusting_may_cost_less,
    by_split,
    held_out_falls,
    incentive_gaps,
)
from fairstakes.schema import SMALLEST_CELL

_NO_HARM = (
    "approvals are no less equal or harder to reach, and those with least reason to improve have no less"
)


def cost(document: Document) -> list[str]:
    if not document.search:
        return []
    if not is_changed(document):
        return ["Nothing.", "No decision changes, so no one is harmed."]
    before, after = document.baseline, document.recommended
    lines = _performance(document, before.performance, after.performance)
    if before.profit is not None and after.profit is not None:
        lines.append(f"Profit per applicant {change(before.profit, after.profit, like([before.profit]))}.")
    if adjusting_may_cost_less(document):
        lines.append('form = "adjusted" builds on today’s score, and may cost far less.')
    return lines


def _performance(document: Document, before: float | None, after: float | None) -> list[str]:
    metric = document.metric
    if before is None or after is None:
        return ["Unknown.", f"The held-out rows are too few, or too alike, to measure {metric}."]
    moved = change(before, after, fixed)
    # Rounded first, so that the difference agrees with the two figures beside it.
    if (drop := round(before, 3) - round(after, 3)) > 0:
        return [f"{fixed(drop)} of {metric}.", f"That measure of how well a rule predicts {moved}."]
    lines = ["Nothing in prediction.", f"{metric}, the measure of how well a rule predicts, {moved}."]
    best = document.unconstrained and document.unconstrained.performance
    if best and round(best, 3) > round(after, 3):
        lines.append(f"A rule fitted with no regard to fairness would reach {fixed(best)}.")
    return lines


def harm(document: Document) -> list[str]:
    if not is_changed(document):
        return []
    rule, falls = document.recommended, held_out_falls(document)
    groups = [*(harm.group for harm in rule.harms), *(each.after.lowest or "" for each in falls)]
    lines = [f"{listed(groups, 3)}." if groups else "No group."]
    lines.append(
        harms_of(rule, most=2) if rule.harms or not falls else "The rows used to fit the rule show no harm."
    )
    for split, before, after in falls[:1]:
        lines.append(
            f"On {counted_rows(document, split)}, the approval ratio{by(document, split)} falls from "
            f"{ratio(before.approval_ratio)} to {ratio(after.approval_ratio)}, which is more than sampling error."
        )
    if groups:
        return [*lines, decisions_changed(document)]
    return [
        "No group, but individuals change places." if _anyone_moves(document) else "No group.",
        decisions_changed(document),
        *lines[1:],
        _slight_falls(document),
    ]


def _slight_falls(document: Document) -> str:
    """The falls that the table shows, where none is a harm."""
    falls = [
        f"from {ratio(before.approval_ratio)} to {ratio(after.approval_ratio)}{by(document, split)}"
        for split, before, after in by_split(document)
        if after.approval_ratio is not None
        and after.approval_ratio < (before.approval_ratio or 0)
        and ratio(after.approval_ratio) != ratio(before.approval_ratio)
    ]
    return f"The approval ratio’s fall {joined(falls, 2)} is within sampling error." if falls else ""


def _anyone_moves(document: Document) -> bool:
    return any(
        group.gained != 0 or group.lost != 0 for group in document.recommended.splits[0].groups.values()
    )


def harms_of(rule: Rule, most: int) -> str:
    """A rule's harms, or what it means that it has none."""
    harms = joined([harm_text(harm) for harm in rule.harms], most) if rule.harms else _NO_HARM
    return f"On the rows used to fit the rule, {harms}."


def decisions_changed(document: Document) -> str:
    """Totals over the first split. Groups whose counts are withheld are left out, so that they stay hidden."""
    groups = document.recommended.splits[0].groups
    shown = {
        name: group
        for name, group in groups.items()
        if all(people == 0 or (people or 0) >= SMALLEST_CELL for people in (group.gained, group.lost))
    }
    gained, lost = sum(g.gained or 0 for g in shown.values()), sum(g.lost or 0 for g in shown.values())
    withheld = [name for name in groups if name not in shown]
    if withheld and not gained + lost:
        return "How many decisions change is withheld, since some counts are of fewer than ten people."
    besides = f", not counting {listed(withheld, 2)} (withheld)" if withheld else ""
    return (
        f"Among {counted_rows(document, document.splits[0])}, {count(gained)} people are newly approved and "
        f"{count(lost)} newly refused{besides}."
    )


def robustness(document: Document) -> list[str]:
    gaps, lines = incentive_gaps(document), []
    if gaps:
        lines.append("The incentive gap rests on assumptions.")
        cut = is_changed(document) and (gaps[0].after.reduction or 0) > SLIGHT
        holds = where_the_cut_holds(document) if cut else ""
        lines.append(
            holds or "The study sets how hard each feature is to change, and how people learn the rule."
        )
    if document.search and not document.method.exact and document.search.reason not in ("chance", "no gap"):
        lines.append("The search may have missed a better rule.")
    return lines


def where_the_cut_holds(document: Document) -> str:
    """The costs, and the ways of learning, under which the recommended rule has the smaller gap."""
    holds = []
    if costs := document.cost_range:
        # Rounded inwards, so that the claim holds at both ends.
        lowest, highest = math.ceil(100 * costs.lowest - 1e-9), math.floor(100 * costs.highest + 1e-9)
        multiples = between(lowest / 100, highest / 100, plain)
        holds.append(f"if “{costs.group}” find it {multiples} times as hard to improve as assumed")
    if tried := [case for case in document.sensitivity if case.kind == "learning"]:
        failed = [case for case in tried if case.chosen_gap >= case.baseline_gap > NO_GAP]
        ways = f"the {counted(len(tried), 'other way')} of learning the rule"
        if len(failed) == len(tried):
            holds.append(f"{'but ' * bool(holds)}under none of {ways}")
        elif failed:
            kept = len(tried) - len(failed)
            case = assumption_text(failed[-1])
            holds.append(f"{'and ' * bool(holds)}under {kept} of {ways} (not if {case})")
        else:
            holds.append(f"{'and ' * bool(holds)}under {ways}")
    return f"The new rule’s gap stays the smaller {', '.join(holds)}." if holds else ""
