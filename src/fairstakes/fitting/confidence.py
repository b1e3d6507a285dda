"""How large a rule's gap may be in the population that the rows were drawn from.

A rule chosen to meet a tolerance on a sample has fitted some of that sample's noise, and a bootstrap
percentile of its gap inherits the optimism. So the limit rests on the triangle inequality:

    true gap ≤ estimated gap + gap of (true efforts - estimated efforts),

with the second term's quantile taken over resamples of everything estimated: scales, projections,
causal weights and the true rule.
"""

from dataclasses import dataclass

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.effort.discrepancies import Asymmetric, Names
from fairstakes.fitting.estimate import Blocks, Estimate
from fairstakes.fitting.model import Model, at_length
from fairstakes.fitting.moments import reciprocal
from fairstakes.fitting.passes import in_threads
from fairstakes.fitting.plan import Measure

_RESAMPLES = 200


@dataclass(frozen=True)
class Limits:
    """One-sided limits for each rule. `high` is infinite when too many resamples lose a group."""

    low: Floats
    high: Floats
    # The gap is at least this share below the unconstrained rule's.
    reduction: Floats


@dataclass(frozen=True)
class Bootstrap:
    blocks: Blocks
    model: Model
    objective: str
    measure: Measure
    confidence: float
    seed: int

    def limits(self, rules: Floats) -> Limits:
        model, measure, groups = self.model, self.measure, self.model.assumptions.groups
        efforts = model.desirable_efforts(rules)
        gaps = measure.gaps(efforts, groups)
        baseline = self._worst_gap(model, model.unconstrained(self.objective))

        def judged(estimate: Estimate) -> tuple[Floats, Floats, Floats]:
            resampled = Model.of(estimate, model.assumptions)
            unconstrained = resampled.unconstrained(self.objective)
            # What ships is points per unit, so the coefficients per standard deviation move with the scales.
            shipped = rules * (resampled.units.scale * reciprocal(model.units.scale))[:, None, :]
            shipped = at_length(shipped, np.linalg.norm(unconstrained, axis=-1)[:, None, None])
            errors = gap_errors(measure, efforts, resampled.desirable_efforts(shipped), groups)
            low, high = _widened(measure, gaps, errors)
            lost = (estimate.moments.weights == 0).any(axis=-1)[:, None]
            return (
                np.where(lost, -np.inf, low.max(axis=-1)),
                np.where(lost, np.inf, high.max(axis=-1)),
                # Noise inflates a gap; reflecting each resample about the estimate takes that out.
                2 * baseline - self._worst_gap(resampled, unconstrained)[:, None],
            )

        stacks = in_threads(judged, self.blocks.resamples(_RESAMPLES, self.seed))
        low, high, baselines = map(np.concatenate, zip(*stacks, strict=True))
        kept = np.divide(high, baselines, out=np.full(high.shape, np.inf), where=baselines > 0)
        return Limits(-self._upper(-low), self._upper(high), 1 - self._upper(kept))

    def _worst_gap(self, model: Model, rule: Floats) -> Floats:
        efforts = model.desirable_efforts(rule[..., None, :])[..., 0, :, :]
        return np.asarray(self.measure.gaps(efforts, model.assumptions.groups).max(axis=-1))

    def _upper(self, values: Floats) -> Floats:
        return upper_quantile(values, self.confidence)


def upper_quantile(draws: Floats, confidence: float) -> Floats:
    """What one more draw stays under, with that chance."""
    rank = min(int(np.ceil(confidence * (len(draws) + 1) - 1e-9)), len(draws))
    return np.asarray(np.sort(draws, axis=0)[rank - 1])


def gap_errors(measure: Measure, efforts: Floats, perturbed: Floats, groups: Names) -> Floats:
    """The size of the perturbation for each pair of groups, in the measure's own terms."""
    if isinstance(measure, Asymmetric):
        return np.abs(measure.gaps(perturbed, groups) - measure.gaps(efforts, groups))
    return measure.gaps(perturbed - efforts, groups)


def _widened(measure: Measure, gaps: Floats, errors: Floats) -> tuple[Floats, Floats]:
    if isinstance(measure, Asymmetric):
        return gaps - errors, gaps + errors
    power = measure.degree
    gaps, errors = gaps ** (1 / power), errors ** (1 / power)
    return np.maximum(gaps - errors, 0) ** power, (gaps + errors) ** power
