"""The goal under many quadratic gaps, or under one with sign limits, by Newton's method from nearby.

A fixed ladder of levels leads down from the unconstrained rule, each rung solved from the one above, and a
tolerance is solved from the nearest rung. So its answer does not depend on what else was asked.

The ceiling is the Lagrangian dual at the multipliers found. It bounds the optimum even when the gaps are not
convex, though it may then not be reached.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtrs
from scipy.optimize import nnls

from fairstakes.arrays import Floats
from fairstakes.solvers.ball import Goal, Solution, lengths
from fairstakes.solvers.forms import Forms
from fairstakes.solvers.segments import VANISHED
from fairstakes.solvers.sqp import Iterate, Search
from fairstakes.solvers.steps import Cone

# The rungs, as shares of the unconstrained rule's gap: close at first, where the binding pairs change most.
RUNGS = np.concatenate([np.linspace(1, 0.125, 8) ** 2, 4.0 ** -np.arange(4, 45)])


@dataclass(frozen=True, eq=False)
class _Shortfall:
    """A goal as a cost."""

    goal: Goal
    hessian: Floats

    def value(self, rule: Floats) -> float:
        return -float(self.goal.values(rule))

    def derivatives(self, rule: Floats) -> tuple[Floats, Floats]:
        return self.goal.curvature * rule - self.goal.target, self.hessian


class Continuation:
    def __init__(self, goal: Goal, forms: Forms) -> None:
        self.goal, self.forms = goal, forms
        best = goal.best()
        cost = _Shortfall(goal, goal.curvature * np.eye(len(best)))
        self.search = Search(cost, forms, Cone(goal.walls()), -cost.value(best), float(lengths(best)))
        self.levels = RUNGS * forms.gaps(best).max()
        self.rungs = [Iterate.at(best, max(float(lengths(goal.start())) - goal.curvature, 0.0) / 2)]

    def solve_one(self, tolerance: float) -> Solution:
        found = self.search.run(self._rung(tolerance), tolerance)
        return Solution(found.point, np.array(self._ceiling(found, tolerance)))

    def _rung(self, tolerance: float) -> Iterate:
        # Where the gaps are not convex, a level of zero is nothing special, and needs no long approach.
        level = tolerance if self.forms.convex else max(tolerance, 1e-4 * self.levels[0])
        nearest = int(abs(np.sqrt(self.levels) - math.sqrt(level)).argmin())
        while len(self.rungs) <= nearest:
            self.rungs.append(self.search.run(self.rungs[-1], self.levels[len(self.rungs)]))
        return self.rungs[nearest]

    def _ceiling(self, found: Iterate, tolerance: float) -> float:
        stack = self.search.stack(found)
        hessian = self.goal.curvature * stack[0] + 2 * np.tensordot(found.multipliers, stack, 1)
        # Raising the ball's multiplier by lift/2 makes the Lagrangian strictly concave.
        lift = 1e-10 * self.search.scale
        factor, failed = dpotrf(hessian + lift * stack[0], 1)
        if failed:
            bends = np.linalg.eigvalsh(hessian)
            lift += 1e-14 * abs(bends).max() - min(bends[0], 0.0)
            factor = np.linalg.cholesky(hessian + lift * stack[0])
        slope, _ = dtrtrs(factor, self.goal.target - found.pull, 1)
        paid = found.multipliers[0] + tolerance * found.multipliers[1:].sum()
        return float((slope.dot(slope) + lift) / 2 + paid)


def solve_in_span(goal: Goal, span: Floats) -> Solution:
    """The goal among the rules spanned by orthonormal columns: a projection onto a cone."""
    target, walls = goal.target @ span, walls_in_span(goal, span)
    if walls.size:
        target = target - nnls(walls.T, target)[0] @ walls
    if lengths(target) < VANISHED * lengths(goal.target):
        return Solution(np.zeros(len(span)), goal.peaks(target))
    return Solution(span @ target / max(goal.curvature, float(lengths(target))), goal.peaks(target))


def walls_in_span(goal: Goal, span: Floats) -> Floats:
    """The sign limits as unit rows in the span's coordinates, without those that the span never crosses."""
    walls = goal.walls() @ span
    walls = walls[lengths(walls) > VANISHED]
    unit: Floats = walls / lengths(walls)[:, None]
    return unit
