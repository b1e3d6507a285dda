"""Ridge regression of an outcome by damped Newton steps, with limits on the coefficients' signs.

The loss is `Σ weights·log(1 + exp(∓margin))` for a two-valued outcome, and half the weighted squared error
for a number. The data enters only through the loss, its gradient and its Hessian, which add up across batches.
"""

from collections.abc import Callable

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.errors import SolverError

_MOST_STEPS = 200


def sigmoid(margins: Floats) -> Floats:
    chances: Floats = 1 / (1 + np.exp(np.minimum(-margins, 700)))
    return chances


def log_loss(margins: Floats, outcome: Floats) -> tuple[Floats, Floats, Floats]:
    """Each row's loss, and its first and second derivatives in the margin."""
    odds = np.exp(-np.abs(margins))
    unlikelier = odds / (1 + odds)
    chances = np.where(margins > 0, 1 - unlikelier, unlikelier)
    return (
        np.log1p(odds) + np.maximum(margins, 0) - outcome * margins,
        chances - outcome,
        unlikelier / (1 + odds),
    )


def squared_loss(margins: Floats, outcome: Floats) -> tuple[Floats, Floats, Floats]:
    """Each row's loss, and its first and second derivatives in the margin."""
    errors = margins - outcome
    return errors**2 / 2, errors, np.ones(len(errors))


def minimise_loss(
    derivatives: Callable[[Floats], tuple[Floats, ...]],
    start: Floats,
    *,
    ridges: Floats,
    last_step: float,
    signs: Floats | float = 0.0,
) -> tuple[Floats, Floats]:
    """The coefficients and the penalised Hessian. The error is about the square of `last_step`."""
    coefficients, step, best = start, np.zeros_like(start), np.inf
    for _ in range(_MOST_STEPS):
        trial = coefficients + step
        loss, gradient, hessian = derivatives(trial)
        objective = loss[0] + 0.5 * ridges @ trial**2
        if objective > best * (1 + 1e-12):
            step = step / 2
            continue
        coefficients, best, hessian = trial, objective, hessian + np.diag(ridges)
        gradient = gradient + ridges * trial
        step = _newton_step(hessian, gradient, trial, np.broadcast_to(signs, trial.shape))
        # With collinear features and large weights, rounding keeps the step from vanishing; the gain does.
        if np.abs(step).max() < last_step or -gradient @ step < 1e-15 * objective:
            return coefficients + step, hessian
    raise SolverError("The regression did not converge. Clip features with extreme values.")


def _newton_step(hessian: Floats, gradient: Floats, coefficients: Floats, signs: Floats) -> Floats:
    # The nudge is far below the ridge unless the weights are huge, and then it keeps copies of a feature solvable.
    hessian = hessian + 1e-13 * hessian.max() * np.eye(len(gradient))
    step: Floats = -np.linalg.solve(hessian, gradient)
    if (signs * (coefficients + step) >= 0).all():
        return step
    from fairstakes.solvers.quadratic_program import sign_bounds, solve_quadratic_program

    size, none = hessian.max(), np.empty((0, len(step)))
    found = solve_quadratic_program(
        hessian / size, gradient / size, sign_bounds(signs, coefficients), none, np.empty(0)
    )
    if found is None:
        raise SolverError("The regression could not keep its sign limits. Remove nearly duplicated features.")
    return found.point
