"""A goal over any feasible set, by sequential quadratic programming from the answer at a nearby tolerance.

A fixed list of anchor tolerances leads down from the unconstrained rule, each solved from the one above. Any
other tolerance is solved from the anchors next to it, so its answer does not depend on what else was asked.

The dual bound is the Lagrangian dual at the multipliers found. It bounds the optimum even when the gaps are
not convex, though it may then not be reached.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import eigh
from scipy.linalg.lapack import dpotrf, dtrtrs

from fairstakes.arrays import Floats
from fairstakes.solvers.feasible_set import FeasibleSet, within_signs
from fairstakes.solvers.frontier_problem import Goal, Solution, lengths
from fairstakes.solvers.sqp import Iterate, Sqp

# The anchors, as shares of a rule's length: evenly spaced at first, where the active limits change most.
EVEN_ANCHORS = 8
ANCHORS = np.concatenate([np.linspace(1, 1 / EVEN_ANCHORS, EVEN_ANCHORS), 2.0 ** -np.arange(4, 45)])
MOST_POLISHES = 5


class Anchors:
    """Solutions at the anchor tolerances, from `top` down, each found when it is first needed."""

    def __init__(self, sqp: Sqp, first: Iterate, top: float, degree: int) -> None:
        self.sqp, self.degree, self.tolerances, self._found = sqp, degree, top * ANCHORS**degree, [first]

    def above(self, tolerance: float) -> int:
        """The position of the last anchor that is not below this tolerance."""
        return max(int((self.tolerances >= tolerance).sum()) - 1, 0)

    def __getitem__(self, place: int) -> Iterate:
        while len(self._found) <= place:
            tolerance = self.tolerances[len(self._found)]
            self._found.append(self.sqp.run(self.start(len(self._found) - 1, tolerance), tolerance))
        return self._found[place]

    def start(self, place: int, tolerance: float) -> Iterate:
        """An anchor as a start for a lower tolerance. A descent must start within the linear limits."""
        anchor = self[place]
        if self.degree > 1 or tolerance >= self.tolerances[place]:
            return anchor
        return replace(anchor, point=anchor.point * (tolerance / self.tolerances[place]))

    def between(self, place: int, tolerance: float) -> Iterate:
        """The interpolation between an anchor and the next."""
        above, below = self[place], self[place + 1]
        high, low = self.tolerances[place : place + 2] ** (1 / self.degree)
        share = (high - tolerance ** (1 / self.degree)) / (high - low)
        shared = dict(zip(above.working, above.multipliers[1:], strict=True))
        earlier = np.array([above.multipliers[0], *(shared.get(limit, 0.0) for limit in below.working)])
        point = (1 - share) * above.point + share * below.point
        return replace(below, point=point, multipliers=(1 - share) * earlier + share * below.multipliers)


@dataclass(frozen=True, eq=False)
class _NegatedGoal:
    goal: Goal
    hessian: Floats

    def value(self, rule: Floats) -> float:
        return -float(self.goal.values(rule))

    def derivatives(self, rule: Floats) -> tuple[Floats, Floats]:
        return self.goal.curvature * rule - self.goal.target, self.hessian


class Continuation:
    def __init__(self, goal: Goal, feasible: FeasibleSet, start: Floats, top: float) -> None:
        """`start` is a good rule, and is feasible at the tolerance `top`."""
        self.goal, self.feasible = goal, feasible
        cost, radius = _NegatedGoal(goal, goal.curvature * np.eye(len(start))), float(lengths(start))
        self.sqp = Sqp(cost, feasible, -cost.value(start), radius)
        # The ball's multiplier, were the ball and the sign limits all that stopped the start.
        ball = max(float(lengths(within_signs(goal.target, feasible.signs))) - goal.curvature, 0.0) / 2
        self.anchors = Anchors(self.sqp, Iterate.at(start, ball), top, feasible.degree)

    def solve_one(self, tolerance: float) -> Solution:
        found = self.sqp.run(self._start(tolerance), tolerance)
        if self.sqp.quadratics.convex:
            return self._polished(found, tolerance)
        bound, axis = self._lagrangian_bound(found, tolerance)
        if axis is None:
            return Solution(found.point, np.array(bound))
        # The Lagrangian curves upwards along this axis, so a better rule may lie either way along it.
        ends = [found.point]
        for side in (axis, -axis):
            start = within_signs(side, self.feasible.signs) * self.sqp.radius
            ends.append(self.sqp.run(Iterate.at(start), tolerance, ends).point)
        rules = self.feasible.enforce(np.array(ends), np.full(len(ends), tolerance))
        return Solution(rules[self.goal.values(rules).argmax()], np.array(bound))

    def _start(self, tolerance: float) -> Iterate:
        anchors = self.anchors
        if not self.sqp.quadratics.convex:
            # Here a tolerance of zero is nothing special, and needs no long approach.
            return anchors[anchors.above(max(tolerance, 1e-4 * anchors.tolerances[0]))]
        if not tolerance:
            return anchors.start(0, tolerance)
        place = anchors.above(tolerance)
        return (
            anchors.start(place, tolerance)
            if place >= EVEN_ANCHORS - 1
            else anchors.between(place, tolerance)
        )

    def _polished(self, found: Iterate, tolerance: float) -> Solution:
        """Where limits tie, the multipliers settle later than the rule, so go on until they certify it."""
        bound = np.inf
        for attempt in range(MOST_POLISHES):
            if attempt:
                found = self.sqp.run(found, tolerance)
                bound = min(bound, self._lagrangian_bound(found, tolerance)[0])
            bound = min(bound, self._tangent_bound(found, tolerance))
            if bound - self.goal.values(found.point) < 1e-9 * self.sqp.scale:
                break
        return Solution(found.point, np.array(bound))

    def _tangent_bound(self, found: Iterate, tolerance: float) -> float:
        """By Cauchy-Schwarz, a feasible w has pointᵀ·form·w ≤ √(pointᵀ·form·point · bound)."""
        quadratics, weights = self.sqp.quadratics, 2 * found.multipliers[1:]
        normal = found.linear.row_sum + weights.dot(self.sqp.stack(found)[1:].dot(found.point))
        products = (quadratics.values(found.point) * quadratics.bounds(tolerance))[list(found.working)]
        heights = found.linear.bound_sum + weights.dot(np.sqrt(np.maximum(products, 0.0)))
        return float(self.goal.peaks(self.goal.target - normal) + heights)

    def _lagrangian_bound(self, found: Iterate, tolerance: float) -> tuple[float, Floats | None]:
        """The dual's value and, if the Lagrangian is not concave, the axis along which it is least so."""
        stack = self.sqp.stack(found)
        hessian = self.goal.curvature * stack[0] + 2 * np.tensordot(found.multipliers, stack, 1)
        # Raising the ball's multiplier by shift/2 makes the Lagrangian strictly concave.
        shift, axis = 1e-10 * self.sqp.scale, None
        factor, failed = dpotrf(hessian + shift * stack[0], 1)
        if failed:
            (lowest,), axes = eigh(hessian, subset_by_index=(0, 0))
            shift, axis = shift + 1e-12 * np.linalg.norm(hessian) - min(lowest, 0.0), axes[:, 0]
            factor = np.linalg.cholesky(hessian + shift * stack[0])
        slope, _ = dtrtrs(factor, self.goal.target - found.linear.row_sum, 1)
        bounds = np.append(1.0, self.sqp.quadratics.bounds(tolerance)[list(found.working)])
        heights = found.linear.bound_sum + found.multipliers.dot(bounds)
        return float((slope.dot(slope) + shift) / 2 + heights), axis
