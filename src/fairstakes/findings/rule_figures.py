"""Each rule's figures for the results: its gaps, the effort that it asks for, and its decisions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairstakes.arrays import Floats, ratio, reciprocal
from fairstakes.assess.assessment import Assessment
from fairstakes.assess.decisions import Amount, Decisions, approval_ratio, ratio_at_least, ratio_at_most
from fairstakes.assess.evaluation import Evaluation, evaluate, performance_on
from fairstakes.assess.lineup import PROFIT, WORTH
from fairstakes.assess.performance import welfare_share
from fairstakes.choose.protections import Harm
from fairstakes.effort.frontier import Point
from fairstakes.findings.analysis import Analysis, figure, gains_and_losses
from fairstakes.findings.card import card_points
from fairstakes.report import document

# Intervals in the results are two-sided at 95%.
LEVEL = 0.975


@dataclass(frozen=True)
class Described:
    """A rule to write up."""

    assessment: Assessment
    harms: Sequence[Harm] = ()
    meets_target: bool | None = None
    # Its place on the paper's frontier, if it has one.
    point: Point | None = None


def describe_rules(
    analysis: Analysis, rules: Sequence[Described]
) -> tuple[list[document.Rule], list[Evaluation]]:
    assessor, census = analysis.assessor, analysis.census
    assessed = {each.entry: each for each in (analysis.baseline, *(rule.assessment for rule in rules))}
    lineup = assessor.lineup(list(assessed))
    if census.held_out:
        measured = evaluate(lineup, census.fitted, census.held_out, assessor.blocks)
    else:
        measured = list(
            map(
                Evaluation,
                performance_on(lineup, census.fitted),
                (each.decisions for each in assessed.values()),
            )
        )
    evaluated = dict(zip(assessed, measured, strict=True))
    evaluations = [evaluated[rule.assessment.entry] for rule in rules]
    return [_rule(analysis, *each) for each in zip(rules, evaluations, strict=True)], evaluations


def counted_decisions(
    analysis: Analysis, split: int, assessment: Assessment, evaluation: Evaluation
) -> Decisions:
    """On the held-out rows, or on all the rows where those are too few."""
    if not analysis.census.held_out or analysis.held_out_for(analysis.census.fitted.grouping.splits[split]):
        return evaluation.decisions
    return assessment.decisions + evaluation.decisions


def _rule(analysis: Analysis, rule: Described, evaluation: Evaluation) -> document.Rule:
    assessor, assessment, point = analysis.assessor, rule.assessment, rule.point
    grouping, entry, sample = assessor.population.grouping, assessment.entry, assessor.population.sample
    (scores,) = assessor.sample_scores([entry])
    efforts = _efforts(analysis, assessment, scores)
    counted = [counted_decisions(analysis, at, assessment, evaluation) for at in range(len(grouping.splits))]
    splits = [_split(analysis, at, assessment, decisions, efforts) for at, decisions in enumerate(counted)]
    first, fit, moments = grouping.splits[0], assessment.linear_fit, assessment.moments
    return document.Rule(
        performance=figure(evaluation.performance, people=evaluation.decisions.people[first.groups].sum()),
        profit=counted[0].overall(Amount.PROFIT, first) if PROFIT in sample.named else None,
        welfare_share=figure(welfare_share(scores > entry.cut_off, sample))
        if WORTH in sample.named
        else None,
        approval_rate=counted[0].overall(Amount.WEIGHT, first),
        cut_off=entry.cut_off,
        gap=max(split.gap for split in splits),
        approval_ratio=min(
            (split.approval_ratio for split in splits if split.approval_ratio is not None), default=None
        ),
        splits=splits,
        harms=[
            document.Harm.model_validate(
                vars(harm)
                | {"split": grouping.splits[harm.split].name, "group": str(grouping.names[harm.group])}
            )
            for harm in rule.harms
            if np.isfinite(harm.after)
        ],
        meets_target=rule.meets_target,
        coefficients=fit.tolist(),
        points=assessor.coordinates.per_unit(fit * reciprocal(moments.scale)).tolist(),
        linear_fit=min(float(fit @ moments.covariance_with_scores[:, 0]) / (entry.strength or 1) ** 2, 1),
        card=card_points(assessor.basis, entry),
        tolerance=point.tolerance if point else None,
        loss=point.loss if point else None,
        duality_gap=figure(point.duality_gap) if point else None,
    )


def _efforts(analysis: Analysis, assessment: Assessment, scores: Floats) -> list[document.Effort]:
    """By compared group. A score rises with people's effort as its linear fit says."""
    assessor, entry, figures = analysis.assessor, assessment.entry, assessment.figures
    sample, grouping = assessor.population.sample, assessor.population.grouping
    changes = assessment.efforts @ assessment.response.contribution.T
    gains = np.zeros(len(grouping.names))
    gains[: grouping.compared] = (
        changes @ assessment.linear_fit * assessment.standard_deviation / (entry.strength or 1)
    )
    after, weights = np.zeros((2, len(gains)))
    for codes in grouping.of_cell[:, sample.cells]:
        after += np.bincount(codes, sample.weights * (scores + gains[codes] > entry.cut_off), len(gains))
        weights += np.bincount(codes, sample.weights, len(gains))
    direct, total = (
        assessor.coordinates.to_features(each * assessment.moments.scale)
        for each in (assessment.efforts, changes)
    )
    decisions, people = assessment.decisions, assessor.population.people
    refused = people * (1 - ratio(decisions.of_approved(Amount.ROWS), decisions.of_everyone(Amount.ROWS)))
    to_baseline_strength = analysis.baseline.entry.strength / (entry.strength or 1)
    return [
        document.Effort(
            direct=direct[at].tolist(),
            spill_over=(total[at] - direct[at]).tolist(),
            worthwhile=float(figures.worthwhile[at] * to_baseline_strength),
            distance=figure(figures.distances[at], people=refused[at]),
            approval_after_response=figure(after[at] / weights[at]) if weights[at] else None,
        )
        for at in range(grouping.compared)
    ]


def _split(
    analysis: Analysis, at: int, assessment: Assessment, decisions: Decisions, efforts: list[document.Effort]
) -> document.SplitFigures:
    assessor, clear = analysis.assessor, analysis.clear
    pairs, grouping, limits = assessor.pairs, assessor.population.grouping, assessment.limits
    split, span, names = grouping.splits[at], pairs.spans[at], [str(name) for name in grouping.names]
    gaps = np.where(clear.headline, assessment.gaps, -np.inf)[span]
    pair = pairs.groups[at][gaps.argmax()]
    gap, before = pairs.in_effort(
        np.array([gaps.max(), pairs.worst(analysis.baseline.gaps, clear.headline)[at]])
    )
    effort = np.linalg.norm(assessment.figures.desirable_efforts[pair], ord=pairs.degree, axis=1).mean()

    # The rule was chosen on the fitted rows, which flatter it wherever they are counted.
    fitted_share = (
        0 if analysis.held_out_for(split) else assessment.decisions.people.sum() / decisions.people.sum()
    )
    ratio_now, rates = approval_ratio(decisions.rates, split), decisions.rates[split.compared]
    at_least = ratio_at_least(
        decisions.intervals(LEVEL, fitted_share * assessment.entry.optimism.rates), split
    )
    defined = bool(np.isfinite(ratio_now))
    return document.SplitFigures(
        gap=gaps.max(),
        worst_pair=(names[pair[0]], names[pair[1]]),
        gap_share=gap / effort if effort > 0 else None,
        gap_low=figure(limits.low[0, at]) if limits and assessor.confidence else None,
        gap_high=figure(limits.high[0, at]) if limits and assessor.confidence else None,
        reduction=1 - gap / before if clear.any_gap and before > 0 else None,
        approval_ratio=figure(ratio_now),
        ratio_low=min(at_least, ratio_now) if defined else None,
        ratio_high=ratio_at_most(decisions, split, LEVEL) if defined else None,
        lowest=names[split.compared[rates.argmin()]] if defined else None,
        highest=names[split.compared[len(rates) - 1 - rates[::-1].argmax()]] if defined else None,
        groups=dict(
            zip(
                (names[group] for group in split.groups),
                _groups(analysis, split.groups, decisions, efforts),
                strict=True,
            )
        ),
    )


def _groups(
    analysis: Analysis, groups: list[int], decisions: Decisions, efforts: list[document.Effort]
) -> list[document.GroupFigures]:
    everyone, approved = (each.sum(axis=0).T for each in (decisions.everyone, decisions.approved))
    rates, people_per_row = decisions.intervals(LEVEL), ratio(decisions.people, everyone[Amount.ROWS])
    favourable = people_per_row * everyone[Amount.OUTCOME_ROWS] * bool(analysis.assessor.population.binary)
    # With the approval rate, either error rate gives the other away.
    rarer = np.minimum(favourable, decisions.people - favourable)
    true_positives = ratio(approved[Amount.OUTCOME], everyone[Amount.OUTCOME])
    false_positives = ratio(*(each[Amount.WEIGHT] - each[Amount.OUTCOME] for each in (approved, everyone)))
    moved, heads = (
        (approved[now] - approved[before], everyone[before] - approved[before])
        for now, before in ((Amount.WEIGHT, Amount.BEFORE), (Amount.ROWS, Amount.BEFORE_ROWS))
    )
    up, down = ((each * people_per_row)[groups] for each in heads)
    changes = gains_and_losses(moved[0][groups], moved[1][groups], (up, down))
    described = []
    for at, (gained, lost) in zip(groups, changes, strict=True):
        described.append(
            document.GroupFigures(
                approval_rate=figure(rates.value[at]),
                approval_low=figure(rates.low[at]),
                approval_high=figure(rates.high[at]),
                true_positive_rate=figure(true_positives[at], people=rarer[at]),
                false_positive_rate=figure(false_positives[at], people=rarer[at]),
                gained=gained,
                lost=lost,
                effort=efforts[at] if at < len(efforts) else None,
            )
        )
    return described
