"""Ridge logistic regression by damped Newton steps.

Minimises  Σ weights·log(1 + exp(∓margin)) + ½·ridge·‖coefficients[1:]‖²,  margin = coefficients @ design.
The design's first row is ones, so the intercept is not penalised. The data enters only through
`logistic_terms`, which add up across batches.
"""

from collections.abc import Callable

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.errors import SolverError

_MOST_STEPS = 200


def sigmoid(margins: Floats) -> Floats:
    chances: Floats = 1 / (1 + np.exp(np.minimum(-margins, 700)))
    return chances


def logistic_terms(
    design: Floats, outcome: Floats, weights: Floats, coefficients: Floats
) -> tuple[Floats, ...]:
    """The loss, its gradient and its Hessian, without the ridge."""
    margins = coefficients @ design
    odds = np.exp(-np.abs(margins))
    unlikelier = odds / (1 + odds)
    chances = np.where(margins > 0, 1 - unlikelier, unlikelier)
    loss = weights @ (np.log1p(odds) + np.maximum(margins, 0) - outcome * margins)
    scaled = design * np.sqrt(weights * unlikelier / (1 + odds))
    return np.array([loss]), design @ (weights * (chances - outcome)), scaled @ scaled.T


def minimise_logistic(
    terms: Callable[[Floats], tuple[Floats, ...]], start: Floats, *, ridge: float, last_step: float
) -> tuple[Floats, Floats]:
    """The coefficients and the penalised Hessian. The error is about the square of `last_step`."""
    penalty = np.r_[0.0, np.full(len(start) - 1, ridge)]
    coefficients, step, best = start, np.zeros_like(start), np.inf
    for _ in range(_MOST_STEPS):
        trial = coefficients + step
        loss, gradient, hessian = terms(trial)
        objective = loss[0] + 0.5 * penalty @ trial**2
        if objective > best * (1 + 1e-12):
            step = step / 2
            continue
        coefficients, best, hessian = trial, objective, hessian + np.diag(penalty)
        slope = gradient + penalty * trial
        step = -np.linalg.solve(hessian, slope)
        # With collinear features and large weights, rounding keeps the step from vanishing; the gain does.
        if np.abs(step).max() < last_step or -slope @ step < 1e-15 * objective:
            return coefficients + step, hessian
    raise SolverError("The logistic regression did not converge. Clip features with extreme values.")
