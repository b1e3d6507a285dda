"""The findings that qualify a verdict, the gravest first."""

from fairstakes.report.alerts import Said
from fairstakes.report.document import Document
from fairstakes.report.formats import (
    fixed,
    joined,
    listed,
    percent,
    ratio,
    whole_percent,
)
from fairstakes.report.input_cautions import of_the_features, of_the_groups, protected_inputs
from fairstakes.report.vocabulary import (
    assumption_text,
    baseline_name,
    by,
    counted_rows,
    is_changed,
    judged_rows,
)
from fairstakes.report.widest import SLIGHT, by_split, cut_in_effort, held_out_falls, incentive_gaps

_FOUR_FIFTHS = 0.8
_EFFORT_KEPT = 0.95
_COSTLY = 0.05
# A smaller cut in the gap is no gain to speak of, so its loss is no worry.
_WORTH_TESTING = 0.05
_ASSUMED = {
    "learning": "how people learn the rule",
    "costs": "how hard each group finds it to improve",
    "causes": "how effort on one feature moves another",
}


def cautions(document: Document) -> Said:
    changed = is_changed(document)
    if changed:
        yield from _of_harm(document)
        yield from _of_approvals(document)
        yield from _of_levelling(document)
    yield from protected_inputs(document)
    yield from _under_four_fifths(document)
    if changed:
        yield from _of_the_cost(document)
        yield from _of_the_gain(document)
    yield from of_the_features(document)
    yield from of_the_groups(document)


def _of_harm(document: Document) -> Said:
    rule, baseline = document.recommended, baseline_name(document)
    if rule.harms:
        unprotected = {harm.protection for harm in rule.harms} - set(
            document.search.protect if document.search else ()
        )
        fix = ' objective = "likelihood", with all its protections, forbids that.' * bool(unprotected)
        whom = listed((harm.group for harm in rule.harms), 3)
        yield "harm", f"The recommended rule leaves {whom} worse off than {baseline} does.{fix}"


def _of_approvals(document: Document) -> Said:
    harmed = {harm.split for harm in document.recommended.harms if harm.protection == "approvals"}
    clear = {each.split.name for each in held_out_falls(document)}
    falls = [
        f"from {ratio(before.approval_ratio)} to {ratio(after.approval_ratio)}{by(document, split)}"
        for split, before, after in by_split(document)
        if split.name in harmed | clear
        and (after.approval_ratio or 0) < (before.approval_ratio or 0) - SLIGHT
    ]
    if falls:
        yield "approval-ratio", f"Approvals become less equal: the approval ratio falls {joined(falls, 3)}."
    for split, before, after in by_split(document):
        was, now = (figures.groups.get(before.lowest or "") for figures in (before, after))
        if was and now and now.approval_rate is not None and now.approval_rate < (was.approval_low or 0):
            yield (
                "fewer-approved",
                f"“{before.lowest}”, already approved least often{by(document, split, before.lowest)}, fall from "
                f"{percent(was.approval_rate)} to {percent(now.approval_rate)} approved on "
                f"{counted_rows(document, split)}, which is more than sampling error.",
            )
            return


def _of_levelling(document: Document) -> Said:
    rule, baseline = document.recommended, baseline_name(document)
    kept = [
        now.worthwhile / was.worthwhile
        for _, before, after in by_split(document)
        for name, group in before.groups.items()
        if (was := group.effort) and (now := after.groups[name].effort) and was.worthwhile > 0
    ]
    if kept and max(kept) < _EFFORT_KEPT:
        yield (
            "levelling-down",
            "The rule levels down: every group is pushed to less worthwhile effort, and none keeps more than "
            f"{whole_percent(max(kept))} of it.",
        )
    if all(group.gained == 0 for group in rule.splits[0].groups.values()):
        yield "nobody-gains", f"Nobody gains: the recommended rule approves no one whom {baseline} refuses."
    if names := document.checks.sign_changes:
        yield (
            "sign-change",
            f"The recommended rule turns the direction of {listed(names)}: what the unconstrained rule rewards, it "
            "penalises. A feature’s sign setting forbids that.",
        )


def _under_four_fifths(document: Document) -> Said:
    low = [
        f"{ratio(after.approval_ratio)}{by(document, split)}"
        for split, _, after in by_split(document)
        if split.approval_gap_clear
        and after.approval_ratio is not None
        and after.approval_ratio < _FOUR_FIFTHS
    ]
    if low:
        rule = "the recommended rule" if is_changed(document) else baseline_name(document)
        yield (
            "four-fifths",
            f"Under {rule} the approval ratio is {joined(low, 3)}. That is below 0.8, the level at which examiners "
            "commonly look closer.",
        )


def _of_the_cost(document: Document) -> Said:
    target, after = document.target, document.recommended.performance
    rules = (document.today, document.unconstrained)
    known = [rule.performance for rule in rules if rule and rule.performance is not None]
    if not target or after is None or not known:
        return
    drop, best = max(known) - after, "the rule that predicts best"
    if target.max_drop is not None and target.met and round(drop, 4) > target.max_drop:
        yield (
            "held-out-drop",
            f"On {judged_rows(document)} the recommended rule gives up {fixed(drop, 4)} of "
            f"{document.metric} against {best}, which is more than the study allows.",
        )
    elif drop > _COSTLY:
        yield (
            "costly",
            f"The recommended rule gives up {fixed(drop, 2)} of {document.metric} against {best}, which is a "
            "great deal.",
        )


def _of_the_gain(document: Document) -> Said:
    if fragile := fragile_gain(document, ("learning", "causes")):
        yield "fragile", fragile
    for split, before, after in incentive_gaps(document)[:1]:
        if (after.reduction or 0) > SLIGHT and after.gap_high is not None and after.gap_high >= before.gap:
            yield (
                "unsure-cut",
                f"The data cannot confirm that the incentive gap{by(document, split)} shrinks: for some pair of "
                "groups it may be as wide as before.",
            )


def fragile_gain(document: Document, kinds: tuple[str, ...]) -> str:
    """The changed assumption under which the recommended rule keeps least of its cut, if that is under half."""
    gaps = incentive_gaps(document)
    gain = (gaps[0].after.reduction or 0) if gaps and is_changed(document) else 0
    cuts = [
        (cut, case)
        for case in document.sensitivity
        if case.kind in kinds and (cut := cut_in_effort(document, case)) is not None
    ]
    if not cuts or gain < _WORTH_TESTING:
        return ""
    cut, case = min(cuts, key=lambda pair: pair[0])
    effect = f"cuts the gap by only {whole_percent(cut)}" if cut > SLIGHT else "does not cut the gap"
    if cut >= gain / 2:
        return ""
    return (
        f"The cut in the incentive gap depends on {_ASSUMED[case.kind]}, which the study can only assume. "
        f"If {assumption_text(case)}, the recommended rule {effect}."
    )
