"""From the fitted rows to moments and a true rule, and to the resamples of both."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from fairstakes.arrays import Floats, Ints
from fairstakes.errors import DataError
from fairstakes.fitting.moments import Moments, Units, reciprocal, sums_of_products
from fairstakes.fitting.passes import Batches, Local, Summary
from fairstakes.fitting.rows import Rows, Sample, batch_size
from fairstakes.solvers.logistic import logistic_terms, minimise_logistic, sigmoid

# How many numbers the blocks' sums, and one chunk of resamples, may take up.
_BLOCK_BUDGET = 16_000_000
_CHUNK_BUDGET = 500_000
# In standard deviations. A longer step means that the sample has missed something, such as a rare category.
_TRUSTED_STEP = 0.2


@dataclass(frozen=True)
class Population:
    """The fitted rows. Every batch numbers its groups as the sample does."""

    batches: Batches
    sample: Rows
    # Whether the sample holds every row.
    whole: bool
    # The people in each group, and their total weight.
    sizes: Floats
    weights: Floats
    binary: bool
    # The weighted mean of the outcome: for a two-valued one, the favourable share.
    mean_outcome: float

    @property
    def ridge(self) -> float:
        """As scikit-learn's C=1, unless the weights are so small, as when they sum to 1, that it would swamp them."""
        return min(1.0, 10 * self.weights.sum() / self.sizes.sum())

    @classmethod
    def of(cls, rows: Rows) -> Self:
        """From rows that are all in memory, with a two-valued outcome."""
        size, sample = batch_size(len(rows.features)), Sample(len(rows.features))
        batches = [rows[start : start + size] for start in range(0, len(rows), size)]
        for batch in batches:
            sample.add(batch)
        totals = rows.totals(rows.shares), rows.totals(rows.weights)
        mean = float(np.average(rows.outcome, weights=rows.weights))
        return cls(Local(batches), sample.rows(), sample.whole, *totals, True, mean)


@dataclass(frozen=True)
class Estimate:
    moments: Moments
    # The regression's slopes per standard deviation, before projection onto the unit ball.
    coefficients: Floats


@dataclass(frozen=True)
class Blocks:
    """The estimate from all the rows, and what each block of rows added to it."""

    estimate: Estimate
    pivot: Units
    slots: Ints
    sums: Floats
    # The change in the coefficients from counting a block once more: one Newton step.
    influence: Floats

    def resamples(self, count: int, seed: int) -> Iterator[Estimate]:
        """Bootstrap estimates, in stacks. Drawing blocks instead of rows makes the cost free of n."""
        blocks = len(self.sums)
        draws = np.random.default_rng(seed).multinomial(blocks, np.full(blocks, 1 / blocks), count)
        chunk = max(1, _CHUNK_BUDGET // self.sums[0].size)
        for start in range(0, count, chunk):
            counts = draws[start : start + chunk].astype(np.float64)
            moments = Moments.of(np.tensordot(counts, self.sums, 1), self.pivot)
            coefficients = self.estimate.coefficients + (counts - 1) @ self.influence
            stretch = moments.units.scale * reciprocal(self.estimate.moments.units.scale)
            yield Estimate(moments, coefficients * stretch)

    def moments_without(self, rows: Rows) -> Moments:
        (removed,) = sums_of_products(self.pivot.design(rows.features), rows, self.slots, 1)
        return Moments.of(self.sums.sum(axis=0) - removed[0], self.pivot)


def summarise(population: Population, compared: tuple[Hashable, ...], *, resampled: bool) -> Blocks:
    sample, binary, ridge = population.sample, population.binary, population.ridge
    slots = np.array([compared.index(name) if name in compared else -1 for name in sample.names])
    own = Units.of(sample.features, sample.weights)
    pivot = Units(own.mean, np.where(own.scale > 0, own.scale, 1))
    start, hessian = regression(
        pivot.design(sample.features), sample.outcome, sample.weights, binary=binary, ridge=ridge
    )

    numbers = (len(compared) + 1) * (len(start) + 1) ** 2
    blocks = int(np.clip(_BLOCK_BUDGET // numbers, 16, 64)) if resampled else 1
    (sums,) = population.batches.total(partial(_block_sums, pivot, start, binary, slots, blocks))
    gradients, sums = sums[:, :, :-1, -1].sum(axis=1), np.ascontiguousarray(sums[:, :, :-1, :-1])
    moments = Moments.of(sums.sum(axis=0), pivot)
    units = moments.units
    if not units.scale.any():
        raise DataError("Every feature is constant over the fitted rows, so there is nothing to score.")

    # From a design in the sample's units to one in the units of all the rows.
    to_units = np.diag(np.r_[1, pivot.scale * reciprocal(units.scale)])
    to_units[1:, 0] = (pivot.mean - units.mean) * reciprocal(units.scale)
    gradient, gradients = gradients.sum(axis=0), gradients @ to_units.T
    if not binary:
        hessian = to_units @ sums.sum(axis=(0, 1)) @ to_units.T
        target = to_units @ sums.sum(axis=(0, 1))[:, 1:] @ start[1:] - gradients.sum(axis=0)
        coefficients = _inverse(hessian) @ target
    elif population.whole:
        coefficients = start
    else:
        # The sample's curvature and all the rows' gradient give a first step that costs no pass.
        curvature = hessian * population.weights.sum() / sample.weights.sum()
        step = -_inverse(curvature) @ (gradient + ridge * np.r_[0, start[1:]])
        nearer = start + step if np.abs(step).max() < _TRUSTED_STEP else start
        coefficients, hessian = minimise_logistic(
            lambda trial: population.batches.total(partial(_newton_terms, units, trial)),
            np.linalg.lstsq(to_units.T, nearer)[0],
            ridge=ridge,
            last_step=1e-3,
        )
    influence = -gradients @ _inverse(hessian)[:, 1:]
    return Blocks(Estimate(moments, coefficients[1:]), pivot, slots, sums, influence)


def regression(
    design: Floats, outcome: Floats, weights: Floats, *, binary: bool, ridge: float = 1
) -> tuple[Floats, Floats]:
    """Coefficients and Hessian of a logistic or least-squares fit on a centred design."""
    mean = np.average(outcome, weights=weights)
    if binary:
        start = np.r_[np.log(mean / (1 - mean)), np.zeros(len(design) - 1)]
        terms = partial(logistic_terms, design, outcome, weights)
        return minimise_logistic(terms, start, ridge=ridge, last_step=1e-6)
    weighted = design * weights
    hessian = weighted @ design.T
    coefficients = _inverse(hessian) @ (weighted @ (outcome - mean))
    coefficients[0] += mean
    return coefficients, hessian


def _inverse(hessian: Floats) -> Floats:
    """Of collinear features' many least-squares fits, this gives the shortest."""
    return np.asarray(np.linalg.pinv(hessian, rcond=1e-11, hermitian=True), dtype=np.float64)


def _block_sums(pivot: Units, start: Floats, binary: bool, slots: Ints, blocks: int, rows: Rows) -> Summary:
    # With the residual as one more term, the products also hold each block's gradient.
    terms = pivot.design(rows.features, spare_rows=1)
    margins = start @ terms[:-1]
    terms[-1] = (sigmoid(margins) if binary else margins) - rows.outcome
    return sums_of_products(terms, rows, slots, blocks)


def _newton_terms(units: Units, coefficients: Floats, rows: Rows) -> Summary:
    return logistic_terms(units.design(rows.features), rows.outcome, rows.weights, coefficients)
