"""Accidents of the sample that would undermine a finding."""

from collections.abc import Sequence

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.assess.assessment import Assessment, Assessor
from fairstakes.assess.performance import auc
from fairstakes.estimate.basis import Basis
from fairstakes.estimate.design import Design
from fairstakes.estimate.population import Population
from fairstakes.estimate.regression import Link
from fairstakes.estimate.variables import Variable
from fairstakes.solvers.logistic import minimise_loss

_NEAR_TIE = 0.95


def groups_with_near_ties(assessor: Assessor, assessment: Assessment) -> list[str]:
    """The groups whose last component kept is hardly stronger than the first one dropped."""
    components = assessor.assumptions.learning.components
    if not isinstance(components, int) or components >= len(assessor.coordinates):
        return []
    strengths = np.sqrt(np.maximum(np.linalg.eigvalsh(assessment.moments.second_moments), 0))
    kept, dropped = strengths[:, -components], strengths[:, -components - 1]
    return [
        str(assessor.population.grouping.names[at])
        for at in np.flatnonzero((dropped > _NEAR_TIE * kept) & (kept > 1e-6))
    ]


def features_that_nearly_repeat(assessor: Assessor, assessment: Assessment) -> list[str]:
    """Those in a combination that hardly varies, yet holds much of the rule. Exact copies hold none."""
    variances, combinations = np.linalg.eigh(assessment.moments.correlation)
    held = np.abs(assessment.linear_fit @ combinations) * (variances < 0.005)
    if held.max() <= 0.3 * np.linalg.norm(assessment.linear_fit):
        return []
    sizes = np.abs(combinations[:, held.argmax()])
    return [assessor.coordinates.names[at] for at in np.argsort(-sizes) if sizes[at] > sizes.max() / 10]


def is_probability(scores: Floats) -> bool:
    return bool(scores.min() >= 0 and scores.max() <= 1 and len(np.unique(scores)) > 2)


def looks_fitted_here(scores: Floats, variables: Sequence[Variable], population: Population) -> bool:
    """Whether a score seems to have been fitted to these very rows.

    The score is split into its additive fit on the features and the rest. On new rows the rest predicts the
    outcome no more strongly, point for point, than the additive part. On rows that it memorised, it does.
    """
    sample = population.sample
    if auc(scores, sample.outcome, sample.weights) > 0.99:
        return True
    if is_probability(scores):
        clipped = np.clip(scores, 1e-3, 1 - 1e-3)
        scores = np.log(clipped / (1 - clipped))
    basis = Basis.scorecard(variables, sample, {}, 8)
    design, weights = basis.design(sample), sample.weights / sample.weights.mean()
    slopes = np.linalg.solve(
        design.gram(weights) + np.diag(basis.ridges / 10), design.products(weights * scores)
    )
    additive = design.scores(slopes.astype(float))
    parts = Design.plain(np.stack([np.ones(len(scores)), additive - additive.mean(), scores - additive]))
    parts.dense[1:] /= np.ptp(scores) / 6
    link = Link.of(population)
    (_, main, rest), hessian = minimise_loss(
        lambda slopes: link.derivatives(parts, sample, slopes),
        np.zeros(3),
        ridges=np.array([0, 1e-2, 1e-2]),
        last_step=1e-3,
    )
    error = np.sqrt(np.linalg.inv(hessian)[2, 2] * sample.weights.sum() / sample.heads.sum())
    return bool(main > 0 and rest > 1.2 * main + 3 * error)
