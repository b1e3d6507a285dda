"""A smooth cost that is not convex, over any feasible set: the best local minimum that descent finds.

A goal stands in for the cost as a first guess, and no answer is worse than that goal's rule. A small problem
descends from that rule, from the shrunken unconstrained guess and from zero. With many features a descent
from afar takes thousands of pivots, so a large problem follows one minimum down the anchor tolerances.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.solvers.continuation import EVEN_ANCHORS, Anchors
from fairstakes.solvers.feasible_set import FeasibleSet
from fairstakes.solvers.frontier_problem import Goal, Solution, Solver, lengths
from fairstakes.solvers.goal_solver import goal_solver, solve_without_gap
from fairstakes.solvers.sqp import Cost, Iterate, Sqp

MOST_FEATURES_FOR_RESTARTS = 64


class LocalSearch:
    def __init__(
        self,
        cost: Cost,
        guess: Goal,
        feasible: FeasibleSet,
        gapless: FeasibleSet,
        gap: Callable[[Floats], float],
    ) -> None:
        """`gapless` is the feasible set at infinite tolerance, and `gap` gives any rule's gap."""
        self.cost, self.guess, self.feasible, self.gap = cost, guess, feasible, gap
        self.scale = cost.value(np.zeros_like(guess.target))
        self.radius = float(lengths(guess.rule_along(guess.target)))
        self.unconstrained = self._nearest = self._enforced(solve_without_gap(guess, gapless).rules, np.inf)
        if cost.value(self._nearest) > 1e-24 * self.scale:
            sqp = Sqp(cost, gapless, self.scale, self.radius)
            ends = self._descents(sqp, [self._nearest, np.zeros_like(self._nearest)], 0.0)
            self.unconstrained = self._best(self._nearest, ends, np.inf)

    def solve_one(self, tolerance: float) -> Solution:
        nearest = shrunk = self._enforced(self._nearest, tolerance)
        if not np.allclose(shrunk, self._nearest, rtol=1e-14, atol=0):
            nearest = self._enforced(self._guess_solver.solve(np.array([tolerance])).rules[0], tolerance)
        starts = [nearest, shrunk, np.zeros_like(nearest)]
        if self.feasible.is_subspace(np.array(tolerance), float(lengths(self._nearest))):
            ends = self._descents_in_span(starts)
        elif len(nearest) <= MOST_FEATURES_FOR_RESTARTS:
            ends = self._descents(self._sqp, starts, tolerance)
        else:
            ends = [self._followed(tolerance)]
            if self.cost.value(self._enforced(ends[0], tolerance)) > self.cost.value(nearest):
                ends += self._descents(self._sqp, [nearest], tolerance)
        return Solution(self._best(nearest, ends, tolerance), np.array(np.nan))

    def _followed(self, tolerance: float) -> Floats:
        place = min(self._anchors.above(tolerance), EVEN_ANCHORS + 3)
        return self._sqp.run(self._anchors.start(place, tolerance), tolerance).point

    def _descents(self, sqp: Sqp, starts: list[Floats], tolerance: float) -> list[Floats]:
        if not self.scale:
            return [np.zeros_like(starts[0])]
        ends: list[Floats] = []
        for start in starts:
            ends.append(sqp.run(Iterate.at(start), tolerance, ends).point)
        return ends

    def _descents_in_span(self, starts: list[Floats]) -> list[Floats]:
        span = self.feasible.span
        if not span.size:
            return []
        sqp = Sqp(_InSpan(self.cost, span), self.feasible.in_span(), self.scale, self.radius)
        return [span @ end for end in self._descents(sqp, [start @ span for start in starts], 0.0)]

    def _best(self, nearest: Floats, ends: list[Floats], tolerance: float) -> Floats:
        return min([nearest, *(self._enforced(end, tolerance) for end in ends)], key=self.cost.value)

    def _enforced(self, rule: Floats, tolerance: float) -> Floats:
        enforced: Floats = self.feasible.enforce(rule[None], np.array([tolerance]))[0]
        return enforced

    @cached_property
    def _guess_solver(self) -> Solver:
        return goal_solver(self.guess, self.feasible, self._nearest, self.gap)

    @cached_property
    def _sqp(self) -> Sqp:
        return Sqp(self.cost, self.feasible, self.scale, self.radius)

    @cached_property
    def _anchors(self) -> Anchors:
        first = Iterate.at(self.unconstrained)
        return Anchors(self._sqp, first, self.gap(self.unconstrained), self.feasible.degree)


@dataclass(frozen=True, eq=False)
class _InSpan:
    cost: Cost
    span: Floats

    def value(self, rule: Floats) -> float:
        return self.cost.value(self.span @ rule)

    def derivatives(self, rule: Floats) -> tuple[Floats, Floats]:
        gradient, hessian = self.cost.derivatives(self.span @ rule)
        return gradient @ self.span, self.span.T @ hessian @ self.span
