"""Who is worse off under the baseline. An approval gap that stands clear of chance always comes first."""

import math

from fairstakes.report.document import Document, Split, SplitFigures
from fairstakes.report.formats import between, capital, joined, listed, percent, ratio, whole_percent
from fairstakes.report.vocabulary import baseline_name, by, gap_writer, is_changed, is_named_in
from fairstakes.report.widest import (
    NO_GAP,
    approval_gaps,
    by_split,
    gaps_are_shares,
    incentive_gaps,
    pushed_less_and_more,
)

# A longer name is an expression, which would swamp the headline.
_LONGEST_SPLIT_NAME = 48
_MOST_DRIVERS = 3
# A feature is named as a driver if it accounts for at least this share of what the largest one does.
_SHARE_OF_LARGEST = 0.2
# In standard deviations of the score.
_SMALLEST_DRIVER = 0.02


def in_brief(document: Document) -> str:
    rule = baseline_name(document)
    if gaps := approval_gaps(document):
        split, before, _ = gaps[0]
        finding = f"{rule} approves “{before.lowest}” less often than “{before.highest}”."
    elif gaps := incentive_gaps(document):
        split, before, _ = gaps[0]
        less, more = pushed_less_and_more(before)
        finding = f"{rule} gives “{less}” less reason to improve than “{more}”."
    else:
        return f"Under {rule}, no gap between groups is larger than chance would give."
    if len(split.name) > _LONGEST_SPLIT_NAME or is_named_in(split.name, before.worst_pair[0]):
        return capital(finding)
    return f"By {split.name}, {finding}"


def who_is_worse_off(document: Document) -> list[str]:
    """The groups by name, then each gap."""

    def named(group: str | None, split: Split) -> str:
        of_split = by(document, split, group).strip()
        return f"“{group}” ({of_split})" if of_split else f"“{group}”"

    behind = [
        (evidence, named(group, split))
        for split, before, _ in approval_gaps(document)
        for group, evidence in _approved_less(before).items()
    ]
    refused = [name for _, name in sorted(behind, key=lambda pair: -pair[0])]
    unpushed = [
        named(pushed_less_and_more(each.before)[0], each.split) for each in incentive_gaps(document)[:1]
    ]
    if refused and not set(unpushed) <= set(refused):
        lead = f"{joined(refused, 3)} in approvals, and {unpushed[0]} in incentives."
    else:
        lead = f"{joined(refused or unpushed or ['No group, as far as these rows show'], 3)}."
    gaps = [_approvals(document), _incentives(document)]
    return [lead, *(gaps[::-1] if unpushed and not refused else gaps)]


def _approved_less(figures: SplitFigures) -> dict[str, float]:
    """The groups behind the most approved one, each with its shortfall over that shortfall's margin of error.

    Above 1, Newcombe's interval for the difference leaves out zero. The split's gap is known to be more than
    chance, so its lowest group is always named, and with it any group for which the evidence is stronger.
    """
    top, evidence = figures.groups[figures.highest or ""], {}
    for name, group in figures.groups.items():
        rate, best = group.approval_rate, top.approval_rate
        if group.effort and rate is not None and best is not None and rate < best:
            margin = math.hypot((group.approval_high or 1) - rate, best - (top.approval_low or 0))
            evidence[name] = (best - rate) / margin if margin else math.inf
    enough = min(evidence.setdefault(figures.lowest or "", 1.0), 1)
    return {name: strength for name, strength in evidence.items() if strength >= enough}


def _approvals(document: Document) -> str:
    if not (gaps := approval_gaps(document)):
        measured = [each.before for each in by_split(document) if each.before.approval_ratio is not None]
        if not measured:
            return "The approval gap cannot be measured on these rows."
        widest = min(measured, key=lambda figures: figures.approval_ratio or 0)
        if widest.approval_ratio == 1:
            return "Every group is approved equally often."
        if ratio(widest.approval_ratio) == ratio(1):
            return "Every group is approved almost equally often."
        return f"The approval gap is within chance: {_ratio(widest)}."
    before = gaps[0].before
    low, high = (before.groups[name or ""].approval_rate for name in (before.lowest, before.highest))
    write = percent if whole_percent(low) == whole_percent(high) else whole_percent
    return (
        f"{capital(baseline_name(document))} approves {write(low)} of “{before.lowest}” and {write(high)} of "
        f"“{before.highest}”: {_ratio(before)}."
    )


def _ratio(before: SplitFigures) -> str:
    text = f"an approval ratio of {ratio(before.approval_ratio)}"
    if before.ratio_low is None or before.ratio_high is None:
        return text
    return f"{text} (likely {between(before.ratio_low, before.ratio_high, ratio)})"


def _incentives(document: Document) -> str:
    if document.baseline.gap <= NO_GAP:
        return "There is no incentive gap."
    if not (gaps := incentive_gaps(document)):
        return "The incentive gap is within chance."
    before = gaps[0].before
    less, more = pushed_less_and_more(before)
    finding = f"The rule gives “{less}” less reason to improve than “{more}”"
    if before.gap_share is not None:
        finding += f", and their efforts differ by {percent(before.gap_share)}"
    if gaps_are_shares(document):
        return f"{finding}: that is the incentive gap."
    return f"{finding}: on the table’s scale, an incentive gap of {gap_writer(document)(before.gap)}."


def what_drives_it(document: Document) -> list[str]:
    """The features that do most to lower the scores of the group that is approved least often."""
    if is_changed(document) or not (gaps := approval_gaps(document)):
        return []
    split, before, _ = gaps[0]
    drivers = {
        each.group: each.drivers
        for each in document.comparisons
        if (each.rule, each.split) == ("baseline", split.name)
    }
    low, high = (
        drivers_by_feature(document, drivers.get(group or "", [0.0] * len(document.features)))
        for group in (before.lowest, before.highest)
    )
    behind = {name: high[name] - low[name] for name in low if high[name] - low[name] >= _SMALLEST_DRIVER}
    largest = sorted(behind, key=lambda name: -behind[name])[:_MOST_DRIVERS]
    names = [name for name in largest if behind[name] >= _SHARE_OF_LARGEST * behind[largest[0]]]
    detail = f"That is where “{before.lowest}” lose most points against “{before.highest}”."
    return [f"{listed(names)}.", detail] if names else []


def drivers_by_feature(document: Document, drivers: list[float]) -> dict[str, float]:
    """A category's labels count together, since one label's part depends on which is the baseline."""
    totals: dict[str, float] = {}
    for feature, part in zip(document.features, drivers, strict=True):
        totals[feature.owner] = totals.get(feature.owner, 0.0) + part
    return totals
