"""What would embarrass the user later, said now."""

from collections.abc import Iterator

import numpy as np

from fairstakes.fitting.fit import Fit
from fairstakes.fitting.performance import performance
from fairstakes.fitting.sensitivity import (
    decisive_outliers,
    features_that_nearly_repeat,
    features_that_reveal_a_group,
    groups_with_near_ties,
)
from fairstakes.report.document import Document, Finding
from fairstakes.study.reporting.verdict import gap_text, level, listed, target_text
from fairstakes.study.settings import Settings
from fairstakes.study.traits import protected_trait

# Changes smaller than these are not worth a reader's attention.
_SLIGHT_COEFFICIENT = 0.01
_SLIGHT_RATIO = 0.005
_EFFORT_KEPT = 0.95
_WRECKED = 0.05
_TOO_GOOD = 0.99
_LOOSE_FIT = 0.8
_ROUGH_RATIO = 0.2

Said = Iterator[tuple[str, str]]


def findings_of(document: Document, settings: Settings, fit: Fit) -> list[Finding]:
    cautions = [
        *_of_the_rule(document, fit.choice.chosen.least_reduction),
        *_of_the_features(document, settings, fit),
        *_of_the_groups(document, fit),
    ]
    return [
        *(Finding(code=code, level="alert", text=text) for code, text in _alerts(document, fit)),
        *(Finding(code=code, level="caution", text=text) for code, text in cautions),
        *(Finding(code=code, level="note", text=text) for code, text in _notes(document, settings)),
    ]


def _alerts(document: Document, fit: Fit) -> Said:
    base, chosen, target = document.frontier[0], document.frontier[document.chosen], document.target
    reason = fit.choice.reason
    if reason == "no gap" and base.gap < -1e-9:
        yield (
            "no-gap",
            "The privileged group is pushed less than every other already, so there is no gap to close.",
        )
    elif reason == "no gap":
        yield (
            "no-gap",
            "Under these assumptions there is no gap to close: the groups respond alike, or no desirable feature "
            "can be changed. That is no evidence of fairness. Review cost, desirability and how peers learn.",
        )
    elif reason == "chance" and fit.chance:
        yield (
            "chance",
            f"The gap cannot be told from chance: it is {gap_text(document, base.gap)}, and shuffled groups "
            f"would show up to {gap_text(document, fit.chance.gap)}. To close it would be to fit noise.",
        )
    elif reason == "met" and not document.chosen and target.kind == "max_drop":
        cause = "costs more than is allowed" if len(document.frontier) > 1 else "is this one made weaker"
        yield "no-fairer", f"No fairer rule is on offer: each one on the frontier {cause}."
    if reason == "thin":
        best = fit.choice.chosen
        supported = (
            f"a gap of at most {gap_text(document, best.gap_high)}"
            if np.isfinite(best.gap_high)
            else "no limit"
        )
        if target.kind == "reduce_by":
            supported = f"a cut of {best.least_reduction:.0%}" if best.least_reduction > 0 else "no sure cut"
        yield (
            "thin-data",
            f"Target not met: the data is too thin to promise {target_text(document)}{level(target.confidence)}. "
            f"The most that it can promise is {supported}, and the rule that does so is chosen. For a cheaper "
            "one, ask for less, ask by max_drop, or set confidence = false.",
        )
    elif reason == "unreachable":
        yield (
            "target-missed",
            f"Target not met: no rule on the frontier reaches {target_text(document)}. The nearest is chosen, "
            f"with a gap of {gap_text(document, chosen.gap)}.",
        )
    elif not target.met:
        yield "target-missed", f"Target not met: the data cannot show {target_text(document)}."
    if chosen.approval_rate in (0, 1):
        whom = "everyone" if chosen.approval_rate else "nobody"
        yield (
            "one-decision",
            f"The chosen rule approves {whom}, so equal approval rates say nothing of fairness.",
        )


def _of_the_rule(document: Document, least_reduction: float) -> Said:
    base, chosen, metric = document.frontier[0], document.frontier[document.chosen], document.metric
    if document.target.confidence and chosen.gap_high is None:
        yield (
            "no-limit",
            "The gap has no upper limit: some resamples lose a whole group, which has too few people.",
        )
    if not document.chosen:
        return
    if base.performance is not None and chosen.performance is not None:
        drop = base.performance - chosen.performance
        if document.target.kind == "max_drop" and drop > document.target.value:
            yield (
                "held-out-drop",
                f"On held-out rows the rule loses {drop:.4f} of {metric}, more than was allowed.",
            )
        elif drop > _WRECKED and document.target.kind != "max_drop":
            yield "costly", f"The chosen rule loses {drop:.2f} of {metric}, which is a great deal."
    before, after = np.array(base.coefficients), np.array(chosen.coefficients)
    flipped = (before * after < 0) & (np.abs(after) > _SLIGHT_COEFFICIENT * np.linalg.norm(after))
    if names := [document.features[at].name for at in np.flatnonzero(flipped)]:
        yield (
            "sign-change",
            f"The coefficient changed sign for {listed(names)}. A feature’s sign setting can forbid that.",
        )
    was, now = base.approval_ratio, chosen.approval_ratio
    if was is not None and now is not None and now < was - _SLIGHT_RATIO:
        yield (
            "approval-ratio",
            f"Approvals become less equal: the ratio between groups falls from {was:.3f} to {now:.3f}. "
            "Equal incentives are not equal outcomes.",
        )
    kept = [
        chosen.effort[group].worthwhile / effort.worthwhile
        for group, effort in base.effort.items()
        if effort.worthwhile > 0
    ]
    if kept and max(kept) < _EFFORT_KEPT:
        yield (
            "levelling-down",
            "The gap closes partly by levelling down: every group is pushed to less worthwhile effort, "
            f"and none keeps more than {max(kept):.0%} of it.",
        )
    if document.target.confidence and document.target.met and least_reduction <= 0:
        yield "unsure-cut", "The cut is within sampling error: in the population, the gap may be no smaller."
    if fragile := _fragile(document, costs=False):
        yield "fragile", f"The gain rests on an assumption. {fragile}"
    if all(outcome.gained == 0 for outcome in chosen.outcomes.values()):
        yield (
            "nobody-gains",
            "Nobody gains: the chosen rule approves no one whom the unconstrained rule refuses.",
        )


def _fragile(document: Document, *, costs: bool) -> str:
    """The changed assumption under which the chosen rule keeps least of its gain, if that is under half."""
    gain = document.frontier[document.chosen].reduction or 0
    cuts = {
        case.change: 1 - case.chosen_gap / case.unconstrained_gap
        for case in document.sensitivity
        if case.change.startswith("Costs") == costs and case.unconstrained_gap > 1e-9
    }
    change = min(cuts, key=cuts.__getitem__, default=None)
    if change is None or not document.chosen or cuts[change] >= gain / 2:
        return ""
    effect = f"cuts the gap by only {cuts[change]:.0%}" if cuts[change] > 0.005 else "does not cut the gap"
    return f"With “{change}”, the chosen rule {effect}."


def _of_the_features(document: Document, settings: Settings, fit: Fit) -> Said:
    groups = {value.casefold() for value in settings.groups.by or ()}
    protected = [
        name
        for name, feature in settings.features.items()
        if protected_trait(f"{name} {feature.value or ''}") or (feature.value or name).casefold() in groups
    ]
    if protected:
        yield "protected-trait", f"The rule scores what looks like a protected trait: {listed(protected)}."
    if constant := [feature.name for feature in document.features if not feature.scale]:
        yield (
            "constant-feature",
            f"Constant over the fitted rows, and so given no weight: {listed(constant)}.",
        )
    sample, binary = fit.population.sample, fit.population.binary
    true, unconstrained = (
        performance(rule @ fit.standardised, sample, binary=binary)[0]
        for rule in (fit.model.true_rule, fit.frontier.unconstrained)
    )
    if true > _TOO_GOOD:
        strongest = document.features[np.abs(fit.model.true_rule).argmax()].name
        yield (
            "separable",
            f"The features predict the outcome almost perfectly. “{strongest}” may give it away.",
        )
    if true - unconstrained > 0.01:
        yield (
            "weak-baseline",
            f"Before any fairness, this objective and the sign limits already give up {true - unconstrained:.3f} "
            f"of {document.metric} against the plain regression.",
        )
    if telling := features_that_reveal_a_group(fit):
        yield "reveals-group", f"The rule in effect scores the group itself, through {listed(telling)}."
    if repeating := features_that_nearly_repeat(fit):
        yield (
            "near-repeat",
            f"The features {listed(repeating)} nearly repeat one another, so noise decides their coefficients, "
            "and with them the gap. Leave one out.",
        )
    if outliers := decisive_outliers(fit):
        yield (
            "outliers",
            f"A handful of extreme rows decide what the groups learn: they hold {outliers.share:.0%} of the "
            f"variance of “{outliers.feature}”. Clip that feature, or clip it tighter.",
        )
    today = document.scorecard.today.performance if document.scorecard else None
    if today is not None and today < (0.5 if binary else 1e-3):
        yield (
            "scorecard-reversed",
            "Today’s scorecard ranks no better than chance. If lower is better, negate it.",
        )


def _of_the_groups(document: Document, fit: Fit) -> Said:
    if small := [group.name for group in document.groups if group.role == "too small"]:
        yield (
            "small-groups",
            f"Too small to estimate, so scored but left out of the comparison: {listed(small)}.",
        )
    outcomes = document.frontier[document.chosen].outcomes
    rates = {
        group.name: (outcome.approval_rate, outcome.approval_low or 0, outcome.approval_high or 1)
        for group in document.groups
        if group.role == "compared" and (outcome := outcomes[group.name]).approval_rate is not None
    }
    if len(rates) > 1:
        ends = (pick(rates, key=rates.__getitem__) for pick in (min, max))
        name = max(ends, key=lambda name: rates[name][2] - rates[name][1])
        _, low, high = rates[name]
        if high - low > _ROUGH_RATIO * max(rates.values())[0] > 0:
            yield (
                "rough-ratio",
                f"The approval ratio rests on few rows: the rate of “{name}” could be anywhere from {low:.0%} to "
                f"{high:.0%}.",
            )
    if tied := groups_with_near_ties(fit):
        yield (
            "near-tie",
            f"For {listed(tied)}, the last component learnt nearly ties with the next, so noise decides which "
            "is kept. Shrinkage in place of components is stable.",
        )


def _notes(document: Document, settings: Settings) -> Said:
    # A note only: nearly any gap is swamped when one group finds everything twice as hard.
    if fragile := _fragile(document, costs=True):
        yield "costs-matter", f"The gain rests on the costs assumed. {fragile}"
    if settings.groups.probabilities:
        yield (
            "probabilities",
            "Groups are probabilities, not labels. Weighting by them blurs the groups together, which tends to "
            "understate gaps; where they are built from something that the features also reflect, such as "
            "address, gaps can be overstated instead. The confidence limits do not count this bias.",
        )
    if not document.method.exact:
        yield "not-exact", "Each rule on this frontier keeps its tolerance, but a better one may exist."
    if (
        document.scorecard
        and (linear_fit := document.scorecard.linear_fit) is not None
        and linear_fit < _LOOSE_FIT
    ):
        yield (
            "loose-fit",
            f"A linear rule on these features explains only {linear_fit:.0%} of today’s score, so its gap is "
            "that of a rough likeness.",
        )
    if document.rows.sampled:
        yield (
            "sampled",
            f"Medians, cut-offs, the {document.metric} used to choose, the scorecard’s linear fit and the welfare "
            f"comparison use a seeded sample of {document.rows.sampled:,} rows. The game and the reported "
            f"{document.metric} and approval rates use every row.",
        )
