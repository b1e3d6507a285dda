"""Small dense quadratic programs, by DAQP's dual active-set method."""

from dataclasses import dataclass

import daqp
import numpy as np

from fairstakes.arrays import Floats

_UNBOUNDED = 1e30
_EQUALITY = 5


@dataclass(frozen=True)
class Optimum:
    point: Floats
    # One for each row of the constraints.
    multipliers: Floats


def solve_quadratic_program(
    hessian: Floats,
    gradient: Floats,
    bounds: tuple[Floats, Floats],
    rows: Floats,
    limits: Floats,
    equalities: int = 0,
) -> Optimum | None:
    """Minimise `½·xᵀ·hessian·x + gradient·x` with `rows @ x ≤ limits`, and x between its lower and upper bounds.

    The first `equalities` rows hold with equality. Returns None if the solver finds no solution.
    """
    # With a unit diagonal, the solver's absolute tolerances mean the same for every variable.
    scale = 1 / np.sqrt(np.diag(hessian))
    lower = np.r_[bounds[0] / scale, limits[:equalities], np.full(len(limits) - equalities, -np.inf)]
    upper = np.r_[bounds[1] / scale, limits]
    sense = np.zeros(len(upper), dtype=np.intc)
    sense[len(gradient) : len(gradient) + equalities] = _EQUALITY
    point, _, status, details = daqp.solve(
        np.ascontiguousarray(hessian * np.outer(scale, scale)),
        gradient * scale,
        np.ascontiguousarray(rows * scale),
        np.minimum(upper, _UNBOUNDED),
        np.maximum(lower, -_UNBOUNDED),
        sense,
        primal_tol=1e-8,
    )
    if status < 1:
        return None
    return Optimum(np.clip(point * scale, *bounds), details["lam"][len(gradient) :])


def sign_bounds(signs: Floats, start: Floats) -> tuple[Floats, Floats]:
    """Bounds on a step from `start` that keep each variable's sign, where that is +1 or -1."""
    return np.where(signs > 0, -start, -np.inf), np.where(signs < 0, -start, np.inf)
