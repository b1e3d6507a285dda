"""One step of sequential quadratic programming, within a feasible set's linear limits.

    minimise  gradient·step + ‖factorᵀ·step‖²/2   with   normals @ step ≤ −excess,   point + step in the set

In the coordinates z = factorᵀ·w this is a projection. SciPy's non-negative least squares finds it, unless the
gap is polyhedral. Such a gap has too many faces, or too many ties, so the homotopy moves on from its last answer.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from scipy.linalg.lapack import dtrtri, dtrtrs
from scipy.optimize import nnls

from fairstakes.arrays import Floats
from fairstakes.errors import SolverError
from fairstakes.solvers.active_set import FIRST_ROW, LinearLimits, bound_vector
from fairstakes.solvers.feasible_set import FeasibleSet
from fairstakes.solvers.frontier_problem import TINY, lengths
from fairstakes.solvers.homotopy import Homotopy, retrying


@dataclass(frozen=True, eq=False)
class Model:
    point: Floats
    gradient: Floats
    # Lower triangular.
    factor: Floats
    normals: Floats


@dataclass(frozen=True, eq=False)
class LinearDual:
    """The linear limits that stop a step, and their rows and bounds summed with their multipliers."""

    rows: Floats
    row_sum: Floats
    bound_sum: float


@dataclass(frozen=True, eq=False)
class Step:
    change: Floats
    # Of the normals.
    multipliers: Floats
    linear: LinearDual


class Stepper(Protocol):
    def step(self, model: Model, excess: Floats, tolerance: float) -> Step: ...


def stepper_for(feasible: FeasibleSet) -> Stepper:
    if feasible.quadratic_gaps.count or (feasible.l1_maps is None and feasible.only_sign_rows):
        return LeastSquaresStepper(feasible)
    return HomotopyStepper(feasible)


@dataclass(frozen=True, eq=False)
class LeastSquaresStepper:
    feasible: FeasibleSet

    def step(self, model: Model, excess: Floats, tolerance: float) -> Step:
        own_rows, own_bounds = self.feasible.rows, self.feasible.row_bounds(tolerance)
        solved, _ = dtrtrs(model.factor, np.concatenate([model.gradient[None], model.normals, own_rows]).T, 1)
        slope, rows = solved[:, 0], solved[:, 1:]
        sizes = np.maximum(lengths(rows.T), TINY)
        room = slope.dot(rows) - np.concatenate([excess, own_rows.dot(model.point) - own_bounds])
        # Lawson and Hanson's least-distance form. The answer is within `reach`, so farther limits are idle.
        reach = max(float(lengths(slope) + lengths(model.point.dot(model.factor))), TINY)
        room = np.minimum(room / reach / sizes, 2.0)
        wanted = np.zeros(len(slope) + 1)
        wanted[-1] = -1.0
        shares, _ = nnls(np.concatenate([rows / sizes, room[None]]), wanted, maxiter=30 * len(room))
        multipliers = shares * (reach / max(1 + room.dot(shares), 1e-8)) / sizes
        change, _ = dtrtrs(model.factor, -slope - rows.dot(multipliers), 1, 1)
        own = multipliers[len(excess) :]
        linear = LinearDual(own_rows[own > 0], own.dot(own_rows), own.dot(own_bounds))
        return Step(change, multipliers[: len(excess)], linear)


class HomotopyStepper:
    def __init__(self, feasible: FeasibleSet) -> None:
        self.feasible = feasible
        self._homotopy: Homotopy | None = None
        # The last answer, and the set's own rows summed with their multipliers there.
        self._point, self._row_sum = np.zeros((2, len(feasible.signs)))

    def step(self, model: Model, excess: Floats, tolerance: float) -> Step:
        def afresh(limits: LinearLimits) -> Step:
            self._homotopy = Homotopy(limits, bound_vector(tolerance, self.feasible.row_bounds(tolerance)))
            self._point, self._row_sum = np.zeros((2, len(model.point)))
            return self._move(self._homotopy, model, excess, tolerance)

        if self._homotopy is not None:
            with suppress(SolverError):
                return self._move(self._homotopy, model, excess, tolerance)
        return retrying(LinearLimits.of(self.feasible), afresh)

    def _move(self, homotopy: Homotopy, model: Model, excess: Floats, tolerance: float) -> Step:
        active, first_normal = homotopy.active, FIRST_ROW + len(self.feasible.rows)
        sizes = np.maximum(lengths(model.normals), TINY)
        normals = model.normals / sizes[:, None]
        # The zero rule stays feasible, and no step is long enough to reach a bound above 1e3.
        normal_bounds = np.clip(normals.dot(model.point) - excess / sizes, 0.0, 1e3)

        # Swap the last step's normals for these, with a target and bounds that leave the last answer as it is.
        active.sizes[active.bound_positions >= first_normal] = 0.0
        active.bound_positions[active.sizes == 0] = 0
        active.limits = replace(active.limits, rows=np.concatenate([self.feasible.rows, normals]))
        frame = dtrtri(model.factor, 1)[0].T
        active.refactor(frame)
        homotopy.target = self._point @ model.factor + self._row_sum @ frame
        loose = np.maximum(normal_bounds, normals.dot(self._point))
        homotopy.bounds = np.append(homotopy.bounds[:first_normal], loose)

        bounds = bound_vector(tolerance, np.append(self.feasible.row_bounds(tolerance), normal_bounds))
        self._point, multipliers = homotopy.project(
            model.point @ model.factor - model.gradient @ frame, bounds
        )
        of_normals = np.bincount(active.bound_positions, multipliers, len(bounds))[first_normal:] / sizes
        own = (active.bound_positions < first_normal) & (active.sizes > 0)
        self._row_sum = multipliers[own].dot(active.rows[own])
        bound_sum = multipliers[own].dot(bounds[active.bound_positions[own]])
        return Step(
            self._point - model.point, of_normals, LinearDual(active.rows[own], self._row_sum, bound_sum)
        )
