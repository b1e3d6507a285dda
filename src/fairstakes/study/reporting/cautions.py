"""What undermines a verdict: in the chosen rule, in the features and in the groups."""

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
from fairstakes.report.document import Document
from fairstakes.settings import Settings
from fairstakes.study.reporting.verdict import listed
from fairstakes.traits import protected_trait

# Changes smaller than these are not worth a reader's attention.
_SLIGHT_COEFFICIENT = 0.01
_SLIGHT_RATIO = 0.005
_EFFORT_KEPT = 0.95
_WRECKED = 0.05
_TOO_GOOD = 0.99
_ROUGH_RATIO = 0.2

# Each finding's code and its words.
Said = Iterator[tuple[str, str]]


def cautions_of(document: Document, settings: Settings, fit: Fit) -> Said:
    yield from _of_the_rule(document, fit.choice.chosen.least_reduction)
    yield from _of_the_features(document, settings, fit)
    yield from _of_the_groups(document, fit)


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
    if fragile := fragile_gain(document, costs=False):
        yield "fragile", f"The gain rests on an assumption. {fragile}"
    if all(outcome.gained == 0 for outcome in chosen.outcomes.values()):
        yield (
            "nobody-gains",
            "Nobody gains: the chosen rule approves no one whom the unconstrained rule refuses.",
        )


def fragile_gain(document: Document, *, costs: bool) -> str:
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
