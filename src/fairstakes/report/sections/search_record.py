"""The record of the search: which alternatives were weighed, on what, and why one was chosen."""

from fairstakes.report.document import Document, Rule, Search
from fairstakes.report.formats import capital, counted, fixed, joined, like, listed, ratio, whole_percent
from fairstakes.report.layout import Block, Noted, Row, Section, table
from fairstakes.report.sections.trade_off import rule_name
from fairstakes.report.vocabulary import (
    CLOSED,
    FORMS,
    PROTECTED,
    TODAY,
    UNCONSTRAINED,
    baseline_name,
    confidence_text,
    gap_writer,
    judged_rows,
    target_text,
)

_REASONS = {
    "met": "It meets the target.",
    "no gap": "There was no gap to close.",
    "chance": "The rule that the search starts from has no gap to close that is larger than chance would give.",
    "blocked": "No fairer rule was within both the budget and the protections.",
    "inaccurate": "No rule found was within the budget.",
    "thin": "It comes nearest to a target that the data is too thin to promise.",
    "unreachable": "It comes nearest to a target that no rule found reaches.",
    "picked": "The study picks it by its number.",
}


def section(document: Document) -> Section | None:
    if not (search := document.search):
        return None
    weighed = counted(search.weighed, "rule")
    chosen = capital(baseline_name(document)) if search.kept else f"Rule {document.chosen}"
    facts = {
        "Target": f"{capital(target_text(document))}{confidence_text(document)}.",
        "Form": f"{capital(FORMS[document.method.form])}.",
        "Gaps to close": f"{capital(joined([CLOSED[key] for key in search.close]))}.",
        "Protected": (
            f"Against {baseline_name(document)}, {joined([PROTECTED[key] for key in search.protect])}."
            if search.protect
            else "Nothing."
        ),
        "Weighed": f"{weighed}; {search.set_aside or 'none'} set aside for breaking a protection.",
        "Chosen": f"{chosen}. {_REASONS[search.reason]}",
    }
    blocks = [Block("aims", "What was asked", facts=facts), _alternatives(document)]
    if search.lifted:
        blocks.append(_lifted(search))
    return Section("search", "The record of the search", f"{weighed} weighed", blocks)


def _alternatives(document: Document) -> Block:
    gap, profit = gap_writer(document), document.baseline.profit

    def row(name: str, rule: Rule) -> Row:
        harmed = listed((harm.group for harm in rule.harms), 3) if rule.harms else ""
        highs = [split.gap_high for split in rule.splits if split.gap_high is not None]
        return [
            name,
            {True: "Yes", False: "No", None: ""}[rule.meets_target],
            Noted(harmed, marked=True) if harmed else "None",
            Noted(gap(rule.gap), f"at most {gap(max(highs))}" if len(highs) == len(rule.splits) else ""),
            ratio(rule.approval_ratio),
            fixed(rule.performance),
            *([] if profit is None else [like([profit])(rule.profit)]),
        ]

    named = {TODAY: document.today, UNCONSTRAINED: document.unconstrained}
    named |= {rule_name(document, at): rule for at, rule in enumerate(document.frontier)}
    columns = [
        "Rule",
        "Meets the target",
        "Groups harmed",
        "Incentive gap",
        "Approval ratio",
        document.metric or "",
    ]
    columns += ["Profit per applicant"] * (profit is not None)
    caption = (
        f"Each rule’s widest gap and lowest ratio are shown. {document.metric} is measured on "
        f"{judged_rows(document)}; the target and harms are judged on the rows used to fit the rules."
    )
    rows = [row(name, rule) for name, rule in named.items() if rule]
    return Block("alternatives", "The alternatives", caption, table=table(columns, rows, words=3))


def _lifted(search: Search) -> Block:
    rows = [
        [capital(PROTECTED[each.protection]), whole_percent(each.gap_reduction), ratio(each.approval_ratio)]
        for each in search.lifted
    ]
    caption = "The best that the search finds within the budget, on the rows used to fit the rules."
    columns = ["Protection dropped", "Incentive gap cut by", "Approval ratio"]
    return Block("lifted", "If one protection were dropped", caption, table=table(columns, rows))
