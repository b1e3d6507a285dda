"""The findings that undermine a verdict, the gravest first."""

from collections.abc import Iterator

from fairstakes.report.document import Document
from fairstakes.report.formats import capital, fixed, listed, ratio, whole_percent
from fairstakes.report.vocabulary import (
    baseline_name,
    by,
    confidence_text,
    gap_writer,
    is_changed,
    target_text,
)
from fairstakes.report.widest import (
    NO_GAP,
    approval_gaps,
    by_split,
    incentive_gaps,
    only_chance_to_close,
    today_predicts_best,
)

# Each finding's code and its words.
Said = Iterator[tuple[str, str]]


def rows_left_out(document: Document) -> str:
    """The sentence that comes before all others when the rows left out fall on one group."""
    if not document.checks.uneven_loss:
        return ""
    split, group, share, of_others = document.checks.uneven_loss
    return (
        f"The rows left out fall on one group: {whole_percent(share)} of “{group}” (by {split}) could not be "
        f"used, against {whole_percent(of_others)} of everyone else."
    )


def alerts(document: Document) -> Said:
    checks = document.checks
    if checks.uneven_loss:
        yield (
            "uneven-loss",
            f"Every figure for “{checks.uneven_loss[1]}” describes only its members who were kept, and they may "
            'differ from the rest. Where blanks are the cause, fill = "apart" keeps those rows.',
        )
    if checks.leaking:
        yield (
            "separable",
            f"The outcome is predicted almost perfectly, so it may be given away by {listed(checks.leaking)}. "
            "Leave out whatever is known only after the decision.",
        )
    if checks.today_reversed:
        yield (
            "scorecard-reversed",
            "Today’s score ranks no better than chance. If lower is better, negate it.",
        )
    yield from _nothing_to_close(document)
    yield from _target_missed(document)
    if (rate := document.recommended.approval_rate) in (0, 1):
        rule = "The recommended rule" if is_changed(document) else capital(baseline_name(document))
        whom = "everyone" if rate else "nobody"
        yield "one-decision", f"{rule} approves {whom}, so equal approval rates say nothing of fairness."


def _nothing_to_close(document: Document) -> Said:
    reason = document.search and document.search.reason
    if only_chance_to_close(document):
        yield "chance", _chance(document)
    elif reason == "no gap" and document.baseline.gap < -NO_GAP:
        yield "no-gap", "The privileged group is pushed less than every other, so there is no gap to close."
    elif reason == "no gap" or (reason in (None, "picked") and abs(document.baseline.gap) <= NO_GAP):
        yield (
            "no-gap",
            "Under these assumptions there is no incentive gap: the groups respond alike, or no desirable "
            "feature can be changed. That is no evidence of fairness. Review cost, desirability and how peers learn.",
        )


def _chance(document: Document) -> str:
    gap, (split, before, _) = gap_writer(document), max(by_split(document), key=lambda each: each.before.gap)
    noise = "The incentive gap cannot be told from chance"
    if split.chance_gap is not None and before.gap <= split.chance_gap:
        noise += f": it is {gap(before.gap)}, and shuffled groups show up to {gap(split.chance_gap)}"
    if gaps := approval_gaps(document):
        return (
            "The approval gap is real, and this study does not try to close it: the approval ratio"
            f"{by(document, gaps[0].split)} is {ratio(gaps[0].before.approval_ratio)}. {noise}."
        )
    if incentive_gaps(document):
        return "The approval gap could be chance, and this study does not try to close the incentive gap."
    return f"{noise}. Nor can the approval gap. That does not prove the rule fair: more rows may show a gap."


def _target_missed(document: Document) -> Said:
    search, target = document.search, document.target
    if not search or not target:
        return
    wanted = target_text(document)
    if search.reason == "blocked":
        yield (
            "no-fairer",
            "The gaps remain. Each fairer rule that the search found costs more than the study allows, or "
            "breaks one of its protections.",
        )
    elif search.reason == "inaccurate":
        yield "target-missed", f"Target not met: {_too_inaccurate(document)}"
    elif search.reason == "thin":
        yield (
            "thin-data",
            f"Target not met: the data is too thin to promise {wanted}{confidence_text(document)}. "
            f"It supports {_supported(document)}. Ask for less, or bring more rows.",
        )
    elif search.reason == "unreachable":
        yield (
            "target-missed",
            f"Target not met: no rule that the search found reaches {wanted}. "
            f"The nearest has {_reached(document)}.",
        )
    elif not target.met:
        yield "target-missed", f"Target not met: this rule cannot be shown to give {wanted}."


def _too_inaccurate(document: Document) -> str:
    fitted = document.unconstrained.performance if document.unconstrained else None
    metric = document.metric
    if today_predicts_best(document):
        adjust = ' form = "adjusted" keeps today’s score and adds points to it.'
        return (
            f"no rule is as accurate as today’s. It has {metric} {fixed(document.baseline.performance)}, and the "
            f"best found {fixed(fitted)}.{adjust * (document.method.form != 'adjusted')}"
        )
    reached = document.recommended.performance
    figures = f" ({metric} {fixed(reached)} against {fixed(fitted)})" if reached and fitted else ""
    return (
        "each rule that harms no group gives up more than the study allows against one fitted with no regard to "
        f"fairness{figures}. Allow a larger drop, or drop a protection."
    )


def _reached(document: Document) -> str:
    target, rule, parts = document.target, document.recommended, []
    if target and (target.reduce_by is not None or target.tolerance is not None):
        parts.append(f"an incentive gap of {gap_writer(document)(rule.gap)}")
    if not parts or (target and target.approval_ratio is not None):
        parts.append(f"an approval ratio of {ratio(rule.approval_ratio)}")
    return " and ".join(parts)


def _supported(document: Document) -> str:
    target, splits, parts = document.target, document.recommended.splits, []
    highs = [split.gap_high for split in splits if split.gap_high is not None]
    lows = [split.ratio_low for split in splits if split.ratio_low is not None]
    if (
        target
        and (target.reduce_by is not None or target.tolerance is not None)
        and len(highs) == len(splits)
    ):
        parts.append(f"an incentive gap of at most {gap_writer(document)(max(highs))}")
    if target and target.approval_ratio is not None and len(lows) == len(splits):
        parts.append(f"an approval ratio of at least {ratio(min(lows))}")
    return " and ".join(parts) or "no limit"
