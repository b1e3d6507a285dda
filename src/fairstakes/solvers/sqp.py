"""Sequential quadratic programming: a local minimum of a smooth cost, the global one if all is convex.

    minimise  cost(w)   with   ‖w‖² ≤ 1,   forms.gaps(w) ≤ level,   w in the region

Each iteration takes Newton's step for the Lagrangian under the linearised limits, and shortens it until the
cost plus `penalties·excess` falls. A pair enters the working set only once it has reached the level.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from scipy.linalg.lapack import dpotrf

from fairstakes.arrays import Floats
from fairstakes.solvers.ball import lengths
from fairstakes.solvers.forms import Forms
from fairstakes.solvers.segments import TINY
from fairstakes.solvers.steps import Model, Region, Step

MOST_ITERATIONS = 200
NEW_PAIRS = 12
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
    pairs: tuple[int, ...]
    # The ball's, then each pair's.
    multipliers: Floats
    # As in `Step`.
    stopping: Floats
    pull: Floats

    @classmethod
    def at(cls, point: Floats, ball: float = 0.0) -> "Iterate":
        return cls(point, (), np.array([ball]), np.zeros((0, len(point))), np.zeros(len(point)))

    def pruned(self) -> "Iterate":
        kept = self.multipliers > 0
        kept[0] = True
        pairs = tuple(pair for pair, keep in zip(self.pairs, kept[1:], strict=True) if keep)
        return replace(self, pairs=pairs, multipliers=self.multipliers[kept])


@dataclass(frozen=True, eq=False)
class Search:
    cost: Cost
    forms: Forms
    region: Region
    # How much the cost varies over the rules that matter, and how long those rules are.
    scale: float
    radius: float

    def run(self, start: Iterate, level: float, known: Sequence[Floats] = ()) -> Iterate:
        """Descend from a start that is in the region. It may break the quadratic limits."""
        now, gaps = start, self.forms.gaps(start.point)
        stack, penalties = self.stack(start), start.multipliers
        damping, settled = 0.0, False
        for _ in range(MOST_ITERATIONS):
            size = now.point.dot(now.point)
            broken = (gaps > level * (1 + 1e-11) + self.forms.noise * size).any()
            if settled and ((not broken and size < 1 + 1e-11) or size < (1e-9 * self.radius) ** 2):
                break
            if any(lengths(now.point - other) <= SAME_BASIN * lengths(other) for other in known):
                break
            reached = (gaps >= level * (1 - 1e-6) - self.forms.noise * size).nonzero()[0]
            worst_first = reached[(-gaps[reached]).argsort()].tolist()
            if new := [pair for pair in worst_first if pair not in now.pairs][:NEW_PAIRS]:
                idle = np.zeros(len(new))
                now = replace(now, pairs=(*now.pairs, *new), multipliers=np.append(now.multipliers, idle))
                stack, penalties = self.stack(now), np.append(penalties, idle)

            if not self.forms.convex and self._runaway(now, stack):
                penalties = np.zeros(len(stack))
                now, damping = replace(now, multipliers=penalties), 0.0

            excess = self._excess(now, now.point, gaps, level)
            model, step, multipliers, damping = self._newton(now, stack, excess, level, damping / 100)
            penalties = np.maximum(1.5 * step.multipliers, (penalties + step.multipliers) / 2)
            gain = float(lengths(step.change.dot(model.factor))) ** 2
            settled = gain < SETTLED * self.scale * max(math.sqrt(size) / self.radius, 1e-8)
            point, gaps = self._shorten(now, model, step, excess, penalties, level)
            now = Iterate(point, now.pairs, multipliers, step.stopping, step.pull)
        return now.pruned()

    def stack(self, now: Iterate) -> Floats:
        """The forms of the ball and of the working set."""
        return np.array([np.eye(len(now.point)), *map(self.forms.form, now.pairs)])

    def _runaway(self, now: Iterate, stack: Floats) -> bool:
        """Whether multipliers and the damping that an indefinite form calls for are feeding each other."""
        force = now.multipliers.dot(abs(stack).max(axis=(1, 2))) * max(lengths(now.point), 1e-9 * self.radius)
        return bool(force > 1e8 * self.scale / self.radius)

    def _excess(self, now: Iterate, point: Floats, gaps: Floats, level: float) -> Floats:
        return np.concatenate([[point.dot(point) - 1], gaps.take(now.pairs) - level if now.pairs else []])

    def _newton(
        self, now: Iterate, stack: Floats, excess: Floats, level: float, damping: float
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
                step = self.region.step(model, excess, level)
                # No step within the ball is longer than its diameter.
                if step.change.dot(step.change) < 9 * max(excess[0] + 1, 1) or damping > 1e6 * steepest:
                    break
            if stiffness is None:
                # Curvature across the binding limits changes no step that keeps to them, so it is tried first.
                rows = np.concatenate([normals, now.stopping])
                binding = np.concatenate([now.multipliers > 0, np.ones(len(now.stopping))])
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

    def _shorten(
        self, now: Iterate, model: Model, step: Step, excess: Floats, penalties: Floats, level: float
    ) -> tuple[Floats, Floats]:
        """The next point and its gaps. A refused step is first bent to follow the limits' curvature."""
        owed = penalties.dot(np.maximum(excess, 0.0))
        merit = self.cost.value(now.point) + owed + SETTLED * self.scale
        fall = max(owed - model.gradient.dot(step.change), 0.0)
        share, bend = 1.0, None
        while True:
            point = now.point + share * (step.change if bend is None else step.change + share * bend)
            gaps = self.forms.gaps(point)
            reached = self._excess(now, point, gaps, level)
            found = self.cost.value(point) + penalties.dot(np.maximum(reached, 0.0))
            if found <= merit - 1e-4 * share * fall or share < 1e-4:
                return point, gaps
            if bend is None:
                bend = (
                    self.region.step(model, reached - model.normals.dot(step.change), level).change
                    - step.change
                )
                if bend.dot(bend) <= step.change.dot(step.change):
                    continue
                bend[:] = 0.0
            share /= 2
