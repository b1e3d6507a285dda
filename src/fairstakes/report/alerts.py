"""The findings that undermine a verdict, the gravest first."""

from collections.abc import Iterator

from fairstakes.report.document import Document
from fairstakes.report.formats import capital, fixed, listed, ratio, whole_percent
from fairstakes.report.missed import where_it_misses
from fairstakes.report.vocabulary import (
    baseline_name,
    by,
    confidence_text,
    is_changed,
    is_named_in,
    target_text,
)
from fairstakes.report.widest import (
    NO_GAP,
    approval_gaps,
    chance_is_not_todays,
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
    of_split = f" (by {split})" * (not is_named_in(split, group))
    return (
        f"The rows left out fall on one group: {whole_percent(share)} of “{group}”{of_split} could not be "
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
    if chance_is_not_todays(document):
        return (
            "Today’s incentive gap is real, but this objective starts from the unconstrained rule, whose gap is "
            'within chance, so it closed nothing. objective = "likelihood" works on today’s gap.'
        )
    noise = "The incentive gap is within chance: these rows cannot tell it from no gap"
    if incentive_gaps(document):
        return "The approval gap is within chance, and this study does not try to close the incentive gap."
    if gaps := approval_gaps(document):
        return (
            "The approval gap is real, and this study does not try to close it: the approval ratio"
            f"{by(document, gaps[0].split)} is {ratio(gaps[0].before.approval_ratio)}. {noise}."
        )
    return f"{noise}. So is the approval gap. That does not prove the rule fair: more rows may show a gap."


def _target_missed(document: Document) -> Said:
    search, target = document.search, document.target
    if not search or not target:
        return
    wanted, where = target_text(document), where_it_misses(document)
    if search.reason == "blocked":
        yield (
            "no-fairer",
            "The gaps remain. Each fairer rule that the search found costs more than the study allows, or "
            f"breaks one of its protections. {where}".rstrip(),
        )
    elif search.reason == "inaccurate":
        yield "target-missed", f"Target not met: {_too_inaccurate(document)}"
    elif search.reason == "thin":
        why = f"the data is too thin to promise {wanted}{confidence_text(document)}."
        yield "thin-data", _not_met(why, where, "Bring more rows, or lower the target.")
    elif search.reason == "unreachable":
        why = f"no rule that the search found reaches {wanted}."
        yield (
            "target-missed",
            _not_met(why, where, "Lower the target" + ", or drop a protection" * bool(search.protect) + "."),
        )
    elif not target.met:
        yield "target-missed", _not_met(f"this rule cannot be shown to give {wanted}.", where)


def _not_met(*sentences: str) -> str:
    return " ".join(filter(None, ["Target not met:", *sentences]))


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
