"""What came of the search, and what to do about it."""

from fairstakes.report.document import Document, Lifted, Search
from fairstakes.report.formats import change, percent, ratio, whole_percent
from fairstakes.report.vocabulary import (
    FORMS,
    PROTECTED,
    baseline_name,
    by,
    confidence_text,
    target_text,
)
from fairstakes.report.widest import (
    SLIGHT,
    adjusting_may_cost_less,
    approval_gaps,
    chance_is_not_todays,
    gaps_are_shares,
    incentive_gaps,
    is_harmful,
    only_chance_to_close,
    today_predicts_best,
)


def in_brief(document: Document) -> str:
    search, target = document.search, document.target
    if not search or not target:
        return ""
    if search.reason == "inaccurate" and today_predicts_best(document):
        return "No rule found predicts well enough to replace it."
    if search.reason == "inaccurate":
        return "Every harmless rule found costs more than the target allows."
    if search.reason == "blocked" or (search.reason == "unreachable" and search.kept):
        return "No fairer rule was found within the study’s limits."
    if only_chance_to_close(document) or search.reason == "no gap":
        return (
            "No change of rule is recommended."
            if search.kept
            else "The new rule cannot be shown to be fairer."
        )
    if search.reason == "thin":
        return "The data is too thin to confirm that any rule meets the target."
    if search.kept:
        return "It already meets the target." if target.met else "It misses the target."
    if not target.met:
        return f"The {'picked rule' if search.reason == 'picked' else 'best rule found'} misses the target."
    rule = "The picked rule" if search.reason == "picked" else "A fairer rule"
    return f"{rule} meets the target{', but harms a group' * is_harmful(document)}."


def what_to_do(document: Document) -> list[str]:
    """The advice, then its grounds."""
    search = document.search
    if not search:
        first = "Use" if document.metric else "Add the outcome to the study, and use"
        return ["An audit weighs no other rule.", f"{first} “fairstakes run” to search for a fairer one."]
    if search.kept:
        why, wanted = _why_kept(document, search), target_text(document)
        return [
            f"{'Keep' if document.today else 'Use'} {baseline_name(document)}.",
            why,
            "" if wanted in why else f"The target was {wanted}.",
        ]
    blocks = _what_blocks(document, search) if search.reason == "blocked" else ""
    return [_advice(document, search), blocks, _gains(document), _the_target(document, search)]


def _why_kept(document: Document, search: Search) -> str:
    if search.reason in ("blocked", "unreachable"):
        return _what_blocks(document, search)
    if chance_is_not_todays(document):
        return "This objective finds nothing to close in the rule that it starts from."
    if search.reason == "chance":
        return "The gaps that this study would close are within chance, so a new rule might be no fairer."
    if search.reason == "no gap":
        return "Under the study’s assumptions there is no incentive gap to close."
    if search.reason == "inaccurate":
        return "Every rule found would give up more than the study allows."
    return _the_target(document, search)


def _what_blocks(document: Document, search: Search) -> str:
    bought = [(lifted, text) for lifted in search.lifted if (text := _bought(document, lifted))]
    if not bought:
        tried = "Dropping any one protection would not help. " * bool(search.lifted)
        return f"{tried}The search found nothing that meets the target of {target_text(document)}."
    start = document.baseline.approval_ratio or 0
    lifted, text = max(
        bought, key=lambda pair: (pair[0].gap_reduction or 0) + (pair[0].approval_ratio or start) - start
    )
    return (
        f"What blocks a fairer rule is a protection: {PROTECTED[lifted.protection]}. Without "
        f"it (“{lifted.protection}” in the study’s protect list), a rule could {text}, on the rows used to fit it."
    )


def _bought(document: Document, lifted: Lifted) -> str:
    gains = []
    if (lifted.gap_reduction or 0) > SLIGHT:
        gains.append(f"cut the incentive gap by {whole_percent(lifted.gap_reduction)}")
    if (lifted.approval_ratio or 0) > (document.baseline.approval_ratio or 0) + SLIGHT:
        gains.append(f"bring the approval ratio to {ratio(lifted.approval_ratio)}")
    return " and ".join(gains)


def _advice(document: Document, search: Search) -> str:
    form = FORMS[document.method.form]
    if search.reason == "picked":
        return f"Rule {document.chosen}, which the study picks."
    if search.reason in ("chance", "no gap", "blocked"):
        return f"Rule {document.chosen} is shown, but the case for it is not made."
    if search.reason == "inaccurate" and today_predicts_best(document):
        return f"Keep today’s rule for now; the best {form} found is shown beside it."
    if search.reason == "inaccurate":
        return f"Do not use the new {form} unless the study can allow its cost."
    if search.reason != "met" and adjusting_may_cost_less(document):
        return f'Try form = "adjusted" before you use the new {form}.'
    use = (
        "Use today’s score, with points added for some features"
        if document.method.form == "adjusted"
        else f"Use the new {form}"
    )
    harm = ", if its harm is acceptable" * is_harmful(document)
    return f"{use}{harm}{', but do not claim that it meets the target' * (search.reason != 'met')}."


def _gains(document: Document) -> str:
    """What becomes of the gaps that the finding named, for better or worse."""
    lines = []
    for split, before, after in approval_gaps(document)[:1]:
        was, now = before.approval_ratio, after.approval_ratio
        if was is not None and now is not None:
            noise = (before.ratio_low or 0) <= now < was and ratio(now) != ratio(was)
            moved = change(was, now, ratio) + " (within sampling error)" * noise
            lines.append(f"the approval ratio{by(document, split)} {moved}")
    for split, before, after in incentive_gaps(document)[:1]:
        if gaps_are_shares(document):
            moved = change(before.gap_share or 0, after.gap_share or 0, percent)
            lines.append(f"the incentive gap{by(document, split)} {moved}")
        elif after.reduction is not None:
            lines.append(f"the incentive gap{by(document, split)} {cut_text(after.reduction)}")
    return f"Under the new rule {', and '.join(lines)}." if lines else ""


def cut_text(reduction: float) -> str:
    if abs(reduction) < SLIGHT:
        return "stays as it is"
    return f"{'shrinks' if reduction > 0 else 'grows'} by {whole_percent(abs(reduction))}"


def _the_target(document: Document, search: Search) -> str:
    target = document.target
    if not target or search.reason in ("chance", "no gap", "blocked"):
        return ""
    if search.reason == "thin":
        return f"It cannot be shown{confidence_text(document)} to meet the target of {target_text(document)}."
    budgeted = target.max_drop is not None or target.max_profit_drop is not None
    sure = confidence_text(document) if target.met and not budgeted else ""
    return f"It {'meets' if target.met else 'misses'} the target of {target_text(document)}{sure}."
