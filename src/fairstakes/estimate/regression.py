"""The unconstrained rule: the regression of the outcome on a basis, and the calibration of any score."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.errors import DataError
from fairstakes.estimate.basis import Basis
from fairstakes.estimate.design import Design
from fairstakes.estimate.passes import Summary
from fairstakes.estimate.population import Population
from fairstakes.estimate.rows import Rows
from fairstakes.schema import SMALLEST_CELL
from fairstakes.solvers.logistic import log_loss, minimise_loss, sigmoid, squared_loss

# Least squares needs only enough of a ridge to share a weight between copies of a feature.
_SLIGHT_RIDGE = 1e-6


@dataclass(frozen=True)
class Link:
    """How a margin meets the outcome: as its log-odds, or as a number standardised by `mean` and `scale`."""

    binary: bool
    mean: float
    scale: float

    @classmethod
    def of(cls, population: Population) -> Self:
        sample = population.sample
        mean = float(np.average(sample.outcome, weights=sample.weights))
        if not population.binary:
            if not np.ptp(sample.outcome):
                raise DataError(
                    "The outcome is the same in every fitted row, so there is nothing to predict."
                )
            return cls(
                False, mean, float(np.sqrt(np.average((sample.outcome - mean) ** 2, weights=sample.weights)))
            )
        rarer = min(sample.heads @ sample.outcome, sample.heads @ (1 - sample.outcome))
        if rarer < (1e-9 if population.whole else SMALLEST_CELL):
            raise DataError(
                f"Too few people have the {'un' * (mean > 0.5)}favourable outcome to learn a rule from: "
                f"{rarer:.0f} in a sample of {len(sample):,} rows. Keep them all, thin the others, and give "
                "data.weight to restore the balance."
            )
        return cls(True, mean, 1.0)

    @property
    def intercept(self) -> float:
        """The margin that predicts the mean outcome."""
        return float(np.log(self.mean / (1 - self.mean))) if self.binary else 0.0

    def expected(self, level: float, slope: float, scores: Floats) -> Floats:
        """The outcome that calibrated scores predict."""
        return (
            sigmoid(level + slope * scores)
            if self.binary
            else self.mean + self.scale * (level + slope * scores)
        )

    def derivatives(self, design: Design, rows: Rows, coefficients: Floats) -> Summary:
        if self.binary:
            return derivatives(design, log_loss, rows.outcome, rows.weights, coefficients)
        return derivatives(
            design, squared_loss, (rows.outcome - self.mean) / self.scale, rows.weights, coefficients
        )


def derivatives(
    design: Design,
    loss: Callable[[Floats, Floats], Summary],
    outcome: Floats,
    weights: Floats,
    coefficients: Floats,
) -> Summary:
    """The total loss, its gradient and its Hessian."""
    losses, slopes, curvatures = loss(design.scores(coefficients), outcome)
    return np.array([weights @ losses]), design.products(weights * slopes), design.gram(weights * curvatures)


@dataclass(frozen=True)
class Regression:
    coefficients: Floats
    # Of the penalised loss.
    hessian: Floats


def fit_outcome(
    population: Population, basis: Basis, *, signed: bool = True, start: Floats | None = None
) -> Regression:
    """The regression on every row. Started from the sample's fit, it usually takes two passes."""
    link, fitted = Link.of(population), fit_sample(population, basis, signed=signed, start=start)
    if population.whole:
        return fitted

    def on_every_row(coefficients: Floats) -> Summary:
        return population.batches.total(partial(_derivatives, link, basis, coefficients))

    # A scorecard's rounding to whole points is coarser than the error that its larger last step leaves.
    return _minimised(
        on_every_row, fitted.coefficients, population, basis, signed, 0.1 if basis.cards else 1e-3
    )


def fit_sample(
    population: Population, basis: Basis, *, signed: bool = True, start: Floats | None = None
) -> Regression:
    link, sample = Link.of(population), population.sample
    start = np.r_[link.intercept, np.zeros(len(basis.signs) - 1)] if start is None else start
    on_the_sample = partial(link.derivatives, basis.design(sample), sample)
    return _minimised(on_the_sample, start, population, basis, signed, 0.03 if basis.cards else 1e-5)


def hessian_at(population: Population, basis: Basis, coefficients: Floats) -> Floats:
    """The penalised loss's Hessian on the sample."""
    *_, hessian = _derivatives(Link.of(population), basis, coefficients, population.sample)
    return hessian + np.diag(_ridges(population, basis))


def calibrate(population: Population, scores: Floats) -> tuple[float, float]:
    """The intercept and slope from the sample's scores to the margin: log-odds, or the standardised outcome."""
    link, sample = Link.of(population), population.sample
    mean = np.average(scores, weights=sample.weights)
    scale = np.sqrt(np.average((scores - mean) ** 2, weights=sample.weights)) or 1.0
    design = Design.plain(np.stack([np.ones(len(scores)), (scores - mean) / scale]))
    # The slight ridge keeps the slope finite when the scores separate the outcomes.
    (level, slope), _ = minimise_loss(
        partial(link.derivatives, design, sample),
        np.array([link.intercept, 0.0]),
        ridges=np.array([0, 1e-3 * population.ridge]),
        last_step=1e-4,
    )
    return float(level - slope * mean / scale), float(slope / scale)


def _minimised(
    derivatives: Callable[[Floats], Summary],
    start: Floats,
    population: Population,
    basis: Basis,
    signed: bool,
    last_step: float,
) -> Regression:
    ridges = _ridges(population, basis)
    return Regression(
        *minimise_loss(derivatives, start, ridges=ridges, signs=basis.signs * signed, last_step=last_step)
    )


def _ridges(population: Population, basis: Basis) -> Floats:
    return basis.ridges * population.ridge * (1 if population.binary or basis.cards else _SLIGHT_RIDGE)


def _derivatives(link: Link, basis: Basis, coefficients: Floats, rows: Rows) -> Summary:
    return link.derivatives(basis.design(rows), rows, coefficients)
