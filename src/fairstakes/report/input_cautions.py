"""Cautions about what went into a study: its features, today's score and its groups."""

from fairstakes.report.alerts import Said
from fairstakes.report.document import Document
from fairstakes.report.formats import between, fixed, joined, listed, whole_percent
from fairstakes.report.vocabulary import by, confidence_text
from fairstakes.report.widest import by_split

# A feature that tells a group from the rest with this AUC stands in for the group.
REVEALING = 0.9
# A ratio is rough when a rate's interval is wider than this share of the highest rate.
_ROUGH = 0.2


def protected_inputs(document: Document) -> Said:
    """Features that are, or stand in for, a protected trait."""
    if traits := document.checks.protected_traits:
        yield "protected-trait", f"The rule scores what looks like a protected trait: {listed(traits)}."
    revealing = [
        (auc, f"“{proxy.feature}” tells the groups{by(document, split)} apart (AUC {fixed(auc, 2)} out of 1)")
        for proxy in document.proxies
        for split, auc in zip(document.splits, proxy.tells, strict=True)
        if proxy.feature is not None and auc is not None and auc >= REVEALING
    ]
    if revealing:
        told = joined([text for _, text in sorted(revealing, reverse=True)], 3)
        yield "reveals-group", f"The rule in effect scores the group itself: {told}."


def of_the_features(document: Document) -> Said:
    checks = document.checks
    if checks.today_overfit:
        yield (
            "scorecard-overfit",
            "Today’s score looks fitted on these very rows, which flatters it against every other rule. Use rows "
            "that it was not trained on.",
        )
    if checks.today_is_probability:
        yield (
            "scorecard-probability",
            "Today’s score looks like a probability, which is flat at both ends and so distorts incentives and "
            "added points. Give its log-odds instead: ln(p / (1 - p)).",
        )
    if checks.heavy_tails:
        yield (
            "outliers",
            f"A handful of extreme rows hold most of the variance of {listed(checks.heavy_tails)}, so the "
            "incentive gap has no confidence limit. Set clip, or set it tighter.",
        )
    elif confidence_text(document) and any(split.gap_high is None for split in document.recommended.splits):
        yield (
            "no-limit",
            "The incentive gap has no upper limit, because a group has too few people to set one.",
        )
    if checks.near_repeats:
        yield (
            "near-repeat",
            f"The features {listed(checks.near_repeats)} nearly repeat one another, so noise decides their "
            "points, and with them the incentive gap. Leave one out.",
        )
    if checks.weak_baseline is not None:
        yield (
            "weak-baseline",
            f"Before any fairness, this objective and the sign limits already give up {fixed(checks.weak_baseline)} "
            f"of {document.metric} against the plain regression.",
        )
    if checks.constant:
        yield "constant-feature", f"The same for everyone, and so given no points: {listed(checks.constant)}."
    if checks.rare_labels:
        yield (
            "rare-labels",
            f"Labels that fewer than ten people hold are scored as the baseline, in {listed(checks.rare_labels)}.",
        )


def of_the_groups(document: Document) -> Said:
    pooled = [split for split in document.splits if any(group.role == "too small" for group in split.groups)]
    if pooled:
        named = [name for split in pooled for name in split.too_small]
        whom = listed(named) if named else f"some groups by {joined([split.name for split in pooled])}"
        yield "small-groups", f"Too small to estimate, so scored but left out of every gap and ratio: {whom}."
    groups = [group for split in document.splits for group in split.groups if group.role == "compared"]
    if document.search and document.search.protect and (small := [g.name for g in groups if not g.protected]):
        yield (
            "unprotected-groups",
            f"Compared, but too small for the search to protect from harm: {listed(small)}.",
        )
    yield from _rough_ratio(document)
    if tied := document.checks.near_ties:
        yield (
            "near-tie",
            f"For {listed(tied)}, the last component learnt nearly ties with the next, so noise decides which is "
            "kept. Shrinkage in place of components is stable.",
        )


def _rough_ratio(document: Document) -> Said:
    for split, _, after in by_split(document):
        if after.lowest is None or after.highest is None:
            continue
        ends = {name: after.groups[name] for name in (after.lowest, after.highest)}
        widths = {name: (end.approval_high or 0) - (end.approval_low or 0) for name, end in ends.items()}
        name = max(widths, key=widths.__getitem__)
        if widths[name] > _ROUGH * (ends[after.highest].approval_rate or 0) > 0:
            span = between(ends[name].approval_low, ends[name].approval_high, whole_percent)
            yield (
                "rough-ratio",
                f"The approval ratio{by(document, split)} rests on few rows: the approval rate of “{name}” could be "
                f"anywhere from {span}.",
            )
            return
