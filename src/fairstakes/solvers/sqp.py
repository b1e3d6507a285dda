"""Sequential quadratic programming: a local minimum of a smooth cost, the global one if all is convex.

This is the general solver, for any feasible set. Each iteration takes Newton's step for the Lagrangian under
the linearised limits, and shortens it until the cost plus `penalties·excess` falls. A quadratic limit enters
the working set only once it has been reached.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from scipy.linalg.lapack import dpotrf

from fairstakes.arrays import Floats
from fairstakes.solvers.feasible_set import FeasibleSet
from fairstakes.solvers.frontier_problem import TINY, lengths
from fairstakes.solvers.quadratic_forms import QuadraticLimits
from fairstakes.solvers.sqp_step import LinearDual, Model, Step, stepper_for

MOST_ITERATIONS = 200
NEW_LIMITS = 12
# A step that would gain less than this share of the cost's scale is the last.
SETTLED = 1e-13
# A search that comes this near to a known minimum, relative to its length, would end there.
SAME_BASIN = 1e-2


class Cost(Protocol):
    def value(self, rule: Floats) -> float: ...

    def derivatives(self, rule: Floats) -> tuple[Floats, Floats]:
        """The gradient and the Hessian."""


@dataclass(frozen=True, eq=False)
class Iterate:
    point: Floats
    # The quadratic limits in the working set.
    working: tuple[int, ...]
    # The ball's, then each of theirs.
    multipliers: Floats
    linear: LinearDual

    @classmethod
    def at(cls, point: Floats, ball: float = 0.0) -> "Iterate":
        return cls(
            point, (), np.array([ball]), LinearDual(np.zeros((0, len(point))), np.zeros(len(point)), 0.0)
        )

    def pruned(self) -> "Iterate":
        kept = self.multipliers > 0
        kept[0] = True
        working = tuple(limit for limit, keep in zip(self.working, kept[1:], strict=True) if keep)
        return replace(self, working=working, multipliers=self.multipliers[kept])


class Sqp:
    def __init__(self, cost: Cost, feasible: FeasibleSet, scale: float, radius: float) -> None:
        """`scale` is how much the cost varies over the rules that matter, and `radius` how long they are."""
        self.cost, self.scale, self.radius = cost, scale, radius
        self.quadratics = QuadraticLimits(feasible.quadratic_gaps, feasible.caps, feasible.noise)
        self._stepper = stepper_for(feasible)
        self._identity = np.eye(len(feasible.signs))

    def run(self, start: Iterate, tolerance: float, known: Sequence[Floats] = ()) -> Iterate:
        """Descend from a start that keeps the linear limits. It may break the quadratic ones."""
        now, values, bounds = start, self.quadratics.values(start.point), self.quadratics.bounds(tolerance)
        upper, lower = bounds * (1 + 1e-11), bounds * (1 - 1e-6)
        stack, penalties = self.stack(start), start.multipliers
        damping, settled = 0.0, False
        for _ in range(MOST_ITERATIONS):
            size = now.point.dot(now.point)
            broken = (values > upper + self.quadratics.noise * size).any()
            if settled and ((not broken and size < 1 + 1e-11) or size < (1e-9 * self.radius) ** 2):
                break
            if any(lengths(now.point - other) <= SAME_BASIN * lengths(other) for other in known):
                break
            reached = (values >= lower - self.quadratics.noise * size).nonzero()[0]
            worst_first = reached[(-values[reached]).argsort()].tolist()
            if new := [limit for limit in worst_first if limit not in now.working][:NEW_LIMITS]:
                idle = np.zeros(len(new))
                now = replace(now, working=(*now.working, *new), multipliers=np.append(now.multipliers, idle))
                stack, penalties = self.stack(now), np.append(penalties, idle)

            if not self.quadratics.convex and self._diverged(now, stack):
                penalties = np.zeros(len(stack))
                now, damping = replace(now, multipliers=penalties), 0.0

            excess = self._excess(now, now.point, values - bounds)
            model, step, multipliers, damping = self._newton(now, stack, excess, tolerance, damping / 100)
            penalties = np.maximum(1.5 * step.multipliers, (penalties + step.multipliers) / 2)
            gain = float(lengths(step.change.dot(model.factor))) ** 2
            settled = gain < SETTLED * self.scale * max(math.sqrt(size) / self.radius, 1e-8)
            point, values = self._line_search(now, model, step, excess, penalties, tolerance, bounds)
            now = Iterate(point, now.working, multipliers, step.linear)
        return now.pruned()

    def stack(self, now: Iterate) -> Floats:
        """The forms of the ball and of the working set."""
        return np.array([self._identity, *map(self.quadratics.form, now.working)])

    def _diverged(self, now: Iterate, stack: Floats) -> bool:
        """Whether the multipliers have diverged, as they can when an indefinite form calls for damping."""
        force = now.multipliers.dot(abs(stack).max(axis=(1, 2))) * max(lengths(now.point), 1e-9 * self.radius)
        return bool(force > 1e8 * self.scale / self.radius)

    def _excess(self, now: Iterate, point: Floats, over: Floats) -> Floats:
        return np.concatenate([[point.dot(point) - 1], over.take(now.working) if now.working else []])

    def _newton(
        self, now: Iterate, stack: Floats, excess: Floats, tolerance: float, damping: float
    ) -> tuple[Model, Step, Floats, float]:
        """The step, the next multipliers, and the damping that made the Hessian positive definite."""
        gradient, hessian = self.cost.derivatives(now.point)
        hessian = hessian + (2 * now.multipliers).dot(stack.reshape(len(stack), -1)).reshape(hessian.shape)
        normals, unit = stack.dot(2 * now.point), self.scale / self.radius**2
        steepest = unit + abs(hessian).max()
        stiffness, flattest = None, 1e-5 * steepest
        while True:
            factor, failed = dpotrf(hessian + damping * stack[0] if damping else hessian, 1)
            if not failed and factor.diagonal().min() ** 2 > flattest:
                model = Model(now.point, gradient, factor, normals)
                step = self._stepper.step(model, excess, tolerance)
                # No step within the ball is longer than its diameter.
                if step.change.dot(step.change) < 9 * max(excess[0] + 1, 1) or damping > 1e6 * steepest:
                    break
            if stiffness is None:
                # Add curvature across the active limits first, since that changes no step along them.
                rows = np.concatenate([normals, now.linear.rows])
                binding = np.concatenate([now.multipliers > 0, np.ones(len(now.linear.rows))])
                stiffness = 10 * steepest * binding / np.maximum(np.vecdot(rows, rows), TINY)
                hessian = hessian + (rows.T * stiffness) @ rows
                flattest = 1e-9 * unit + 1e-13 * steepest
            else:
                damping = 10 * max(damping, flattest)
        if stiffness is None:
            return model, step, step.multipliers, damping
        # A limit that the step does not reach must lose its multiplier, or its stiffness would slow every step.
        absorbed = stiffness[: len(normals)] * normals.dot(step.change) * (step.multipliers > 0)
        return model, step, np.maximum(step.multipliers + absorbed, 0.0), damping

    def _line_search(
        self,
        now: Iterate,
        model: Model,
        step: Step,
        excess: Floats,
        penalties: Floats,
        tolerance: float,
        bounds: Floats,
    ) -> tuple[Floats, Floats]:
        """The next point and its values. A refused step first gets a second-order correction."""
        penalty = penalties.dot(np.maximum(excess, 0.0))
        merit = self.cost.value(now.point) + penalty + SETTLED * self.scale
        fall = max(penalty - model.gradient.dot(step.change), 0.0)
        share, correction = 1.0, None
        while True:
            point = now.point + share * (
                step.change if correction is None else step.change + share * correction
            )
            values = self.quadratics.values(point)
            reached = self._excess(now, point, values - bounds)
            found = self.cost.value(point) + penalties.dot(np.maximum(reached, 0.0))
            if found <= merit - 1e-4 * share * fall or share < 1e-4:
                return point, values
            if correction is None:
                correction = (
                    self._stepper.step(model, reached - model.normals.dot(step.change), tolerance).change
                    - step.change
                )
                if correction.dot(correction) <= step.change.dot(step.change):
                    continue
                correction[:] = 0.0
            share /= 2
