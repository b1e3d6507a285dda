"""The goal under many quadratic gaps, or under one with sign limits, by Newton's method from nearby.

A fixed ladder of levels leads down from the unconstrained rule, each rung solved from the one above, and a
tolerance is solved from the rungs next to it. So its answer does not depend on what else was asked.

The ceiling is the Lagrangian dual at the multipliers found. It bounds the optimum even when the gaps are not
convex, though it may then not be reached.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import eigh
from scipy.linalg.lapack import dpotrf, dtrtrs

from fairstakes.arrays import Floats
from fairstakes.solvers.ball import Goal, Solution, lengths
from fairstakes.solvers.facets import Facets
from fairstakes.solvers.forms import Forms
from fairstakes.solvers.segments import VANISHED
from fairstakes.solvers.sqp import Iterate, Search
from fairstakes.solvers.steps import Cone
from fairstakes.solvers.walk import Walk

# The rungs, as shares of the unconstrained rule's gap: close at first, where the binding pairs change most.
EVEN_RUNGS = 8
RUNGS = np.concatenate([np.linspace(1, 1 / EVEN_RUNGS, EVEN_RUNGS) ** 2, 4.0 ** -np.arange(4, 45)])
MOST_POLISHES = 5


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

    def candidates(self, tolerance: float) -> Solution:
        """One or more local optima, under one ceiling."""
        found = self.search.run(self._start(tolerance), tolerance)
        if self.forms.convex:
            return self._polished(found, tolerance)
        ceiling, axis = self._dual_ceiling(found, tolerance)
        rules = [found.point]
        if axis is not None:
            # The Lagrangian curves upwards along this axis, so a better rule may lie either way along it.
            for side in (axis, -axis):
                start = np.where(self.goal.signs * side < 0, 0.0, side) * self.search.radius
                rules.append(self.search.run(Iterate.at(start), tolerance, rules).point)
        return Solution(np.array(rules), np.array(ceiling))

    def _polished(self, found: Iterate, tolerance: float) -> Solution:
        """Where limits tie, the multipliers settle later than the rule, so go on until they certify it."""
        ceiling = np.inf
        for attempt in range(MOST_POLISHES):
            if attempt:
                found = self.search.run(found, tolerance)
                ceiling = min(ceiling, self._dual_ceiling(found, tolerance)[0])
            ceiling = min(ceiling, self._tangent_ceiling(found, tolerance))
            if ceiling - self.goal.values(found.point) < 1e-9 * self.search.scale:
                break
        return Solution(found.point[None], np.array(ceiling))

    def _start(self, tolerance: float) -> Iterate:
        # Where the gaps are not convex, a level of zero is nothing special, and needs no long approach.
        level = tolerance if self.forms.convex else max(tolerance, 1e-4 * self.levels[0])
        place = max(int((self.levels >= level).sum()) - 1, 0)
        above = self._rung(place)
        if not self.forms.convex or place >= EVEN_RUNGS - 1:
            return above
        below, (high, low) = self._rung(place + 1), np.sqrt(self.levels[place : place + 2])
        share = (high - np.sqrt(level)) / (high - low)
        shared = dict(zip(above.pairs, above.multipliers[1:], strict=True))
        earlier = np.array([above.multipliers[0], *(shared.get(pair, 0.0) for pair in below.pairs)])
        point = (1 - share) * above.point + share * below.point
        return replace(below, point=point, multipliers=(1 - share) * earlier + share * below.multipliers)

    def _rung(self, place: int) -> Iterate:
        while len(self.rungs) <= place:
            self.rungs.append(self.search.run(self.rungs[-1], self.levels[len(self.rungs)]))
        return self.rungs[place]

    def _tangent_ceiling(self, found: Iterate, tolerance: float) -> float:
        """By Cauchy-Schwarz, a fair w has pointᵀ·form·w ≤ √(gap(point)·tolerance)."""
        prices = 2 * found.multipliers[1:]
        pull = found.pull + prices.dot(self.search.stack(found)[1:].dot(found.point))
        paid = prices.dot(np.sqrt(self.forms.gaps(found.point)[list(found.pairs)] * tolerance))
        return float(self.goal.peaks(self.goal.target - pull) + paid)

    def _dual_ceiling(self, found: Iterate, tolerance: float) -> tuple[float, Floats | None]:
        """The dual's value and, if the Lagrangian is not concave, the axis along which it is least so."""
        stack = self.search.stack(found)
        hessian = self.goal.curvature * stack[0] + 2 * np.tensordot(found.multipliers, stack, 1)
        # Raising the ball's multiplier by lift/2 makes the Lagrangian strictly concave.
        lift, axis = 1e-10 * self.search.scale, None
        factor, failed = dpotrf(hessian + lift * stack[0], 1)
        if failed:
            (lowest,), axes = eigh(hessian, subset_by_index=(0, 0))
            lift, axis = lift + 1e-12 * np.linalg.norm(hessian) - min(lowest, 0.0), axes[:, 0]
            factor = np.linalg.cholesky(hessian + lift * stack[0])
        slope, _ = dtrtrs(factor, self.goal.target - found.pull, 1)
        paid = found.multipliers[0] + tolerance * found.multipliers[1:].sum()
        return float((slope.dot(slope) + lift) / 2 + paid), axis


def solve_in_span(goal: Goal, span: Floats) -> Solution:
    """The goal among the rules spanned by orthonormal columns: a projection onto a cone."""
    target = goal.target @ span
    if lengths(target) < VANISHED * lengths(goal.target):
        return Solution(np.zeros(len(span)), goal.peaks(target))
    walk = Walk(facets_in_span(goal, span))
    point, multipliers = walk.project(target, 1.0)
    rule = span @ point / (max(goal.curvature, float(lengths(point))) or 1.0)
    return Solution(rule, goal.peaks(target - multipliers.dot(walk.held.rows)))


def facets_in_span(goal: Goal, span: Floats) -> Facets:
    """The sign limits in the span's coordinates, without those that the span never crosses."""
    walls = goal.walls() @ span
    walls = walls[lengths(walls) > VANISHED]
    return Facets.of_walls(walls / lengths(walls)[:, None])
