"""Which of a study's gaps the verdict speaks of, and what becomes of them under the recommended rule."""

from typing import NamedTuple

from fairstakes.report.document import Document, Sensitivity, Split, SplitFigures

# A gap below this is rounding noise.
NO_GAP = 1e-9
# A cut or a change of ratio below this would be written as zero.
SLIGHT = 0.005
_SAME_CUT = 0.1
# Of AUC or R².
_MUCH_LOST = 0.02


class BeforeAndAfter(NamedTuple):
    """One split under the baseline and under the recommended rule."""

    split: Split
    before: SplitFigures
    after: SplitFigures


def by_split(document: Document) -> list[BeforeAndAfter]:
    rules = document.baseline.splits, document.recommended.splits
    return [BeforeAndAfter(*each) for each in zip(document.splits, *rules, strict=True)]


def approval_gaps(document: Document) -> list[BeforeAndAfter]:
    """The splits whose approval gap under the baseline stands clear of chance, the widest first."""
    clear = [
        each
        for each in by_split(document)
        if each.split.approval_gap_clear and each.before.approval_ratio not in (None, 1)
    ]
    return sorted(clear, key=lambda each: each.before.approval_ratio or 0)


def incentive_gaps(document: Document) -> list[BeforeAndAfter]:
    """The splits whose incentive gap under the baseline stands clear of chance, the widest first."""
    clear = [each for each in by_split(document) if each.split.incentive_gap_clear]
    return sorted((each for each in clear if each.before.gap > NO_GAP), key=lambda each: -each.before.gap)


def only_chance_to_close(document: Document) -> bool:
    """Whether no gap that the study would close stands clear of chance, whichever rule was picked."""
    if document.search and document.search.reason in ("chance", "no gap"):
        return document.search.reason == "chance"
    close = document.search.close if document.search else ["incentives", "approvals"]
    clear = {"incentives": incentive_gaps(document), "approvals": approval_gaps(document), "welfare": True}
    return not any(clear[disparity] for disparity in close) and document.baseline.gap > NO_GAP


def chance_is_not_todays(document: Document) -> bool:
    """The paper's objectives test the unconstrained rule's gap, which may be within chance though today's is not."""
    search = document.search
    return bool(
        search and search.reason == "chance" and "incentives" in search.close and incentive_gaps(document)
    )


def stays_within_chance(split: Split, before: SplitFigures, after: SplitFigures) -> bool:
    """Of an incentive gap that is within chance under the baseline."""
    return after.gap <= max(split.chance_gap or 0, before.gap) * (1 + SLIGHT)


def gaps_are_shares(document: Document) -> bool:
    """Whether the first screen gives incentive gaps as shares of effort, which have no unit.

    It does not if the target is stated in the gap's own terms, or if the shares would tell of another cut than
    the gaps do, as when every group's effort falls.
    """
    target = document.target
    if target and (target.reduce_by is not None or target.tolerance is not None):
        return False
    if any(None in (before.gap_share, after.gap_share) for _, before, after in by_split(document)):
        return False
    return all(
        abs(1 - (after.gap_share or 0) / before.gap_share - after.reduction) <= _SAME_CUT
        for _, before, after in incentive_gaps(document)
        if before.gap_share and after.reduction is not None
    )


def adjusting_may_cost_less(document: Document) -> bool:
    """Whether a rule fitted afresh predicts much worse than today's score, which the adjusted form would keep."""
    before, after = document.baseline.performance, document.recommended.performance
    if not document.today or document.method.form == "adjusted" or before is None or after is None:
        return False
    return before - after > _MUCH_LOST


def pushed_less_and_more(figures: SplitFigures) -> list[str]:
    """The worst pair, beginning with the group that makes less worthwhile effort."""

    def worthwhile(group: str) -> float:
        effort = figures.groups[group].effort
        return effort.worthwhile if effort else 0.0

    return sorted(figures.worst_pair, key=worthwhile)


def cut_in_effort(document: Document, case: Sensitivity) -> float | None:
    """The share of the gap that is cut, in units of effort. All discrepancies but ℓ1 are in squared units."""
    if case.baseline_gap <= NO_GAP:
        return None
    kept = max(case.chosen_gap, 0) / case.baseline_gap
    return 1 - (kept if document.method.discrepancy == "l1" else float(kept**0.5))


def held_out_falls(document: Document) -> list[BeforeAndAfter]:
    """The splits whose counted approval ratio falls by more than sampling error."""
    return [each for each in by_split(document) if _clearly_falls(each.before, each.after)]


def _clearly_falls(before: SplitFigures, after: SplitFigures) -> bool:
    # Rows that favour a group by chance do so under both rules, so the two ratios' errors largely cancel.
    # Where that group goes from the most approved to the least, they add up instead.
    reversed_order = after.lowest == before.highest
    now = after.ratio_high if reversed_order else after.approval_ratio
    return now is not None and now < (before.ratio_low or 0)


def is_harmful(document: Document) -> bool:
    """Whether the recommended rule harms a group on the fitted rows, or clearly does on the held-out ones."""
    return bool(document.recommended.harms or held_out_falls(document))


def today_predicts_best(document: Document) -> bool:
    """Whether the budget counts from today's rule. If it does not, it counts from the unconstrained rule."""
    if not document.today or not document.unconstrained:
        return False
    in_profit = document.target is not None and document.target.max_profit_drop is not None
    today, fitted = (
        rule.profit if in_profit else rule.performance for rule in (document.today, document.unconstrained)
    )
    return today is not None and fitted is not None and today > fitted
