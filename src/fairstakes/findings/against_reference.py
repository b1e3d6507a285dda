"""Each compared group against its split's reference group, under one rule."""

from collections.abc import Iterator
from statistics import NormalDist
from typing import Literal

import numpy as np

from fairstakes.arrays import ratio
from fairstakes.assess.assessment import Assessment
from fairstakes.assess.evaluation import Evaluation
from fairstakes.estimate.regression import Link, calibrate
from fairstakes.findings.analysis import Analysis, figure
from fairstakes.findings.rule_figures import LEVEL, counted_decisions
from fairstakes.parity.intervals import Estimate, rate_ratio, standardised_difference
from fairstakes.ranking import rank
from fairstakes.report import document

# Weights are flat over the top tenth of scores, or a few people would decide every share.
FLAT_TOP = 0.1


def comparisons(
    analysis: Analysis, name: Literal["baseline", "chosen"], assessment: Assessment, evaluation: Evaluation
) -> Iterator[document.Comparison]:
    """Approval ratios are on the rows that the split is counted on, and the rest on the fitted rows."""
    population = analysis.assessor.population
    moments = assessment.moments
    strength = assessment.entry.strength
    sample, grouping = population.sample, population.grouping
    (scores,) = analysis.assessor.sample_scores([assessment.entry])
    expected = (
        np.full(len(sample), np.nan)
        if population.binary is None
        else Link.of(population).expected(*calibrate(population, scores), scores)
    )
    implied = rank(scores, sample.weights).with_top_tied(FLAT_TOP).percentiles()
    weights, outcomes, expectations, implied = (
        grouping.by_group(sample.by_cell(sample.weights * each))
        for each in (1, sample.outcome, expected, implied)
    )
    heads = grouping.by_group(sample.by_cell(sample.heads))
    sizes = assessment.decisions.effective_sizes[: grouping.compared]
    means = moments.score_means[:, 0]

    for at, (split, reference) in enumerate(zip(grouping.splits, analysis.references, strict=True)):
        ratios = rate_ratio(
            counted_decisions(analysis, at, assessment, evaluation).intervals(LEVEL), reference
        )
        differences = standardised_difference(
            means, assessment.variances, moments.weights, sizes, reference, NormalDist().inv_cdf(LEVEL)
        )
        for group in split.compared:
            drivers = assessment.linear_fit * (moments.means[group] - moments.means[reference]) / strength
            yield document.Comparison(
                rule=name,
                split=split.name,
                group=str(grouping.names[group]),
                approval_ratio=_interval(ratios, group),
                standardised_difference=_interval(differences, group),
                outcome_rate=figure(ratio(outcomes, weights)[group], people=heads[group]),
                expected_rate=figure(ratio(expectations, weights)[group], people=heads[group]),
                people_share=weights[group] / weights[split.groups].sum(),
                welfare_share=figure(implied[group] / implied[split.groups].sum(), people=heads[group]),
                drivers=drivers.tolist(),
                unexplained=(means[group] - means[reference]) / strength - drivers.sum(),
            )


def _interval(estimate: Estimate, at: int) -> document.Interval | None:
    if not np.isfinite(estimate.value[at]):
        return None
    return document.Interval(
        value=estimate.value[at], low=figure(estimate.low[at]), high=figure(estimate.high[at])
    )
