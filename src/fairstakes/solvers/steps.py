"""One step of sequential quadratic programming, within a region bounded by flat faces.

    minimise  gradient·step + ‖factorᵀ·step‖²/2   with   normals @ step ≤ −excess,   point + step in the region

In the coordinates z = factorᵀ·w this is a projection. `Cone` finds it by non-negative least squares, and
`Polytope` by walking from its last answer.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.linalg.lapack import dtrtri, dtrtrs
from scipy.optimize import nnls

from fairstakes.arrays import Floats
from fairstakes.errors import SolverError
from fairstakes.solvers.ball import lengths
from fairstakes.solvers.facets import Facets
from fairstakes.solvers.segments import TINY
from fairstakes.solvers.walk import Walk, retrying

MOST_TRIALS = 60


@dataclass(frozen=True, eq=False)
class Model:
    point: Floats
    gradient: Floats
    # Lower triangular.
    factor: Floats
    normals: Floats


@dataclass(frozen=True, eq=False)
class Step:
    change: Floats
    # Of the normals.
    multipliers: Floats
    # The region's own rows that stop the step, and their sum weighted by their multipliers.
    stopping: Floats
    pull: Floats


class Region(Protocol):
    def step(self, model: Model, excess: Floats, level: float) -> Step: ...


@dataclass(frozen=True, eq=False)
class Cone:
    """The region `walls @ w ≤ 0`."""

    walls: Floats

    def step(self, model: Model, excess: Floats, level: float) -> Step:
        solved, _ = dtrtrs(
            model.factor, np.concatenate([model.gradient[None], model.normals, self.walls]).T, 1
        )
        slope, rows = solved[:, 0], solved[:, 1:]
        sizes = np.maximum(lengths(rows.T), TINY)
        room = slope.dot(rows) - np.concatenate([excess, self.walls.dot(model.point)])
        # Lawson and Hanson's least-distance form. The answer is within `reach`, so farther limits are idle.
        reach = max(float(lengths(slope) + lengths(model.point.dot(model.factor))), TINY)
        room = np.minimum(room / reach / sizes, 2.0)
        wanted = np.zeros(len(slope) + 1)
        wanted[-1] = -1.0
        shares, _ = nnls(np.concatenate([rows / sizes, room[None]]), wanted, maxiter=30 * len(room))
        multipliers = shares * (reach / max(1 + room.dot(shares), 1e-8)) / sizes
        change, _ = dtrtrs(model.factor, -slope - rows.dot(multipliers), 1, 1)
        own = multipliers[len(excess) :]
        return Step(change, multipliers[: len(excess)], self.walls[own > 0], own.dot(self.walls))


class Polytope:
    """The region that `facets` bound at a level. Its models have one normal, the ball's."""

    def __init__(self, facets: Facets) -> None:
        self.facets = facets
        self._restart(facets)

    def step(self, model: Model, excess: Floats, level: float) -> Step:
        def afresh(facets: Facets) -> Step:
            self._restart(facets)
            return self._walk(model, excess, level)

        try:
            return self._walk(model, excess, level)
        except SolverError:
            return retrying(self.facets, afresh)

    def _restart(self, facets: Facets) -> None:
        self.walk = Walk(facets)
        self.point, self.pull = np.zeros((2, facets.maps.shape[2]))
        self.multiplier = 0.0

    def _walk(self, model: Model, excess: Floats, level: float) -> Step:
        walk, held = self.walk, self.walk.held
        frame = dtrtri(model.factor, 1)[0].T
        held.refactor(frame)
        # The target for which the last answer is still the answer, in the new coordinates.
        walk.target = self.point @ model.factor + self.pull @ frame
        target, normal = model.point @ model.factor - model.gradient @ frame, model.normals[0] @ frame

        # The ball's excess falls as its multiplier grows, piecewise linearly: Newton's method, in a bracket.
        low, high, trial = -1.0, np.inf, self.multiplier
        for _ in range(MOST_TRIALS):
            self.point, multipliers = walk.project(target - trial * normal, level)
            self.pull, self.multiplier = multipliers.dot(held.rows), trial
            over = float(excess[0] + model.normals[0].dot(self.point - model.point))
            # At the origin the ball has no normal, and its multiplier moves nothing.
            if abs(over) < 1e-12 or (over < 0 and not trial) or not normal.any():
                break
            low, high = (trial, high) if over > 0 else (low, trial)
            free = normal - held.basis.axes.dot(normal.dot(held.basis.axes))
            trial = max(trial + over / max(free.dot(free), 1e-6 * normal.dot(normal), TINY), 0.0)
            if not low < trial < high:
                trial = (max(low, 0.0) + high) / 2
            if abs(trial - self.multiplier) <= 1e-12 * self.multiplier or trial == np.inf:
                break
        return Step(
            self.point - model.point, np.array([self.multiplier]), held.rows[held.sizes > 0], self.pull
        )
