"""The rule that others are set against, the study's approval rate, and which way each feature is better."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.assess.assessment import Assessment, Assessor
from fairstakes.assess.lineup import Entry
from fairstakes.assess.pairs import Clear
from fairstakes.errors import InputError
from fairstakes.estimate.basis import Basis
from fairstakes.estimate.coordinates import Coordinates
from fairstakes.estimate.population import Population
from fairstakes.estimate.regression import fit_sample
from fairstakes.estimate.rows import Rows
from fairstakes.estimate.variables import Variable
from fairstakes.ranking import rank


def assess_today(
    assessor: Assessor, variables: Sequence[Variable], today: Entry, stated_rate: float | None
) -> tuple[Assessor, Assessment, Clear, float]:
    """Returns the assessor with its directions settled, the assessment, what is clear of chance, and the rate."""
    population, rate = assessor.population, approval_rate_of(stated_rate, assessor, today)
    entry, _ = baselines(assessor, today, today.strength, rate, None)
    scores = (
        assessor.sample_scores([entry])[0]
        if population.binary is None
        else pilot_scores(variables, population)
    )
    assessor = assessor.directed_by(slopes_on(assessor.coordinates, population.sample, scores))
    return assessor, *assessor.assess_baseline(entry), rate


def approval_rate_of(stated: float | None, assessor: Assessor, today: Entry | None) -> float:
    """The study's approval rate: as stated, or else today's own, or else the favourable share."""
    population = assessor.population
    if stated is not None:
        return stated
    if today and (today.own_decisions or not np.isnan(today.cut_off)):
        (approved,) = assessor.lineup([today]).approved(assessor.sample_scores([today]), population.sample)
        rate = float(np.average(approved, weights=population.sample.weights))
        if not 0 < rate < 1:
            raise InputError(
                f"scorecard: today's rule approves {'everyone' if rate else 'nobody'}. Check its cut_off or its "
                "decision, and that a higher score is better."
            )
        return rate
    if not population.binary:
        raise InputError(
            "decision.approval_rate is required when the outcome is a number or there is none, unless the "
            "scorecard has a cut_off or a decision. Add one of them."
        )
    return population.mean_outcome


def baselines(
    assessor: Assessor, today: Entry, strength: float, rate: float, stated: float | None
) -> tuple[Entry, Entry]:
    """Today's rule as it decides, and at the study's approval rate. They are one entry unless both are stated."""
    (scores,), sample = assessor.sample_scores([today]), assessor.population.sample
    if not np.ptp(scores):
        raise InputError("scorecard: it gives everyone the same score. Check its points, or its column.")
    at_the_rate = Entry(today.rule, cut_off_of(scores, sample, rate), strength)
    if today.own_decisions:
        own_rate = approval_rate_of(None, assessor, today)
        shown = Entry(today.rule, cut_off_of(scores, sample, own_rate), strength, own_decisions=True)
    else:
        shown = at_the_rate if np.isnan(today.cut_off) else replace(today, strength=strength)
    return shown, shown if stated is None else at_the_rate


def cut_off_of(scores: Floats, sample: Rows, approval_rate: float) -> float:
    """The score above which the share approved is nearest the rate. Whole points are cut at a half."""
    cut_off = rank(scores, sample.weights).cut_off(approval_rate)
    return float(np.floor(cut_off) + 0.5) if (scores == np.round(scores)).all() else cut_off


def standard_deviation(scores: Floats, sample: Rows) -> float:
    shares = sample.weights / sample.weights.sum()
    return float(np.sqrt(shares @ (scores - shares @ scores) ** 2))


def pilot_scores(variables: Sequence[Variable], population: Population) -> Floats:
    """The sample's scores under the plain regression."""
    basis = Basis.linear(variables, population.sample)
    return basis.design(population.sample).scores(fit_sample(population, basis, signed=False).coefficients)


def slopes_on(coordinates: Coordinates, sample: Rows, scores: Floats) -> Floats:
    """The least-squares slopes of the sample's scores on the coordinates."""
    features = coordinates.with_ones(sample)
    weighted = features * sample.weights
    inverse = np.linalg.pinv(weighted @ features.T, rcond=1e-11, hermitian=True)
    return np.asarray(inverse @ (weighted @ scores))[1:]
