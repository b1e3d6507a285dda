"""What the report calls things, so that the verdict, the page and the terminal all use the same words."""

from fairstakes.report.document import Document, Harm, Rule, Sensitivity, Split
from fairstakes.report.formats import Writer, change, fixed, joined, like, percent, plain

TODAY, UNCONSTRAINED, RECOMMENDED = "Today’s rule", "Unconstrained rule", "Recommended rule"

PROTECTED = {
    "approvals": "approvals may not become less equal",
    "effort": "the group with least reason to improve may not be given less",
    "distance": "approval may not become harder to reach for any group",
    "signs": "no feature may change direction",
}
CLOSED = {
    "incentives": "the incentive gap",
    "approvals": "the approval gap",
    "welfare": "the shortfall in welfare",
}
FORMS = {"linear": "linear rule", "scorecard": "scorecard", "adjusted": "adjusted score"}
WITHIN_CHANCE = "within chance"


def baseline_name(document: Document) -> str:
    """The baseline, inside a sentence."""
    return "today’s rule" if document.today else "the unconstrained rule"


def baseline_title(document: Document) -> str:
    """The baseline, at the head of a column."""
    return TODAY if document.today else UNCONSTRAINED


def is_changed(document: Document) -> bool:
    """Whether the recommended rule is other than the baseline."""
    return document.search is not None and not document.search.kept


def shown_rules(document: Document) -> dict[str, Rule]:
    """The baseline, then the recommended rule if it is another, by their titles."""
    rules = {baseline_title(document): document.baseline}
    return rules | {RECOMMENDED: document.recommended} if is_changed(document) else rules


def gap_writer(document: Document) -> Writer:
    """Every incentive gap is written to the decimal place that suits the baseline's."""
    return like([document.baseline.gap])


def judged_rows(document: Document) -> str:
    """The rows on which performance is measured."""
    return "the held-out rows" if document.rows.held_out else "all rows"


def counted_rows(document: Document, split: Split) -> str:
    """The rows on which a split's approvals are counted."""
    return judged_rows(document) if split.counted_on == "held-out" else "all rows"


def by(document: Document, split: Split, group: str | None = None) -> str:
    """Such as " by sex", in a study with several splits, unless the group beside it says as much."""
    return f" by {split.name}" * (len(document.splits) > 1 and not is_named_in(split.name, group))


def is_named_in(split: str, group: str | None) -> bool:
    """Whether a group's name holds its split's, as "not age < 30" does."""
    return f" {split} " in f" {group or ''} "


def assumption_text(case: Sensitivity) -> str:
    """A changed assumption in plain words, to follow "if"."""
    return {
        "shrinkage": f"people learn the rule {'less' if case.raised else 'more'} exactly",
        "components": f"people learn {'more' if case.raised else 'less'} of the rule than assumed",
        "own sample": "people measure themselves against their own group alone",
        "costs": f"the cost of effort is {'doubled' if case.raised else 'halved'} for {case.group}",
        "causes": "effort on one feature moves no other",
    }[case.setting]


def compared(split: Split) -> list[str]:
    return [group.name for group in split.groups if group.role == "compared"]


def confidence_text(document: Document) -> str:
    confidence = document.target and document.target.confidence
    return f" with {plain(100 * confidence)}% confidence" if confidence else ""


def target_text(document: Document) -> str:
    """Such as "an approval ratio of at least 0.8"."""
    target = document.target
    assert target is not None
    if target.max_drop is not None:
        return f"a fairer rule that gives up at most {plain(target.max_drop)} of {document.metric}"
    if target.max_profit_drop is not None:
        return f"a fairer rule that gives up at most {plain(100 * target.max_profit_drop)}% of profit"
    aims = []
    if target.reduce_by is not None:
        aims.append(f"an incentive gap {plain(100 * target.reduce_by)}% smaller")
    if target.tolerance is not None:
        aims.append(f"an incentive gap of at most {plain(target.tolerance)}")
    if target.approval_ratio is not None:
        aims.append(f"an approval ratio of at least {plain(target.approval_ratio)}")
    return joined(aims)


def harm_text(harm: Harm) -> str:
    """Such as "“women” are pushed 8.0% less to improve"."""
    if harm.protection == "approvals":
        return f"the approval ratio of “{harm.group}” {change(harm.before, harm.after, fixed)}"
    by = f" {percent(abs(harm.after / harm.before - 1))}" if harm.before > 0 else ""
    if harm.protection == "effort":
        return f"“{harm.group}” are pushed{by} less to improve"
    return f"refused “{harm.group}” need{by} more effort to be approved"
