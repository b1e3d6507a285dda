"""The frontiers beyond one pair of groups and one closed form: many pairs, sign limits, prediction error."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.effort.methods import Limit
from fairstakes.effort.objectives import PredictionError
from fairstakes.solvers.ball import Goal, Solution, Solver, lengths
from fairstakes.solvers.continuation import Continuation, facets_in_span, solve_in_span
from fairstakes.solvers.forms import Forms
from fairstakes.solvers.sqp import Cost, Iterate, Search
from fairstakes.solvers.steps import Cone, Polytope
from fairstakes.solvers.walk import worst_pair_path


class PathSearch:
    """Accuracy or welfare, under the worst ℓ1 pair or a polyhedron."""

    def __init__(self, goal: Goal, limit: Limit) -> None:
        self.goal, self.limit = goal, limit
        self.path = worst_pair_path(goal, limit.facets(goal.walls()), limit.gaps(goal.start()[None]).item())

    def solve(self, tolerances: Floats) -> Solution:
        found = self.path.solve(tolerances)
        # The path's multipliers are at their largest, and least accurate, where it ends.
        if (equal := self.limit.asks_equality(tolerances, self.goal)).any():
            found.rules[equal], found.ceilings[equal] = self._end.rules, self._end.ceilings
        return found

    @cached_property
    def _end(self) -> Solution:
        return solve_in_span(self.goal, self.limit.equal_span)


class _Pointwise(ABC):
    """A solver that remembers its answers."""

    def __init__(self, goal: Goal, limit: Limit) -> None:
        self.goal, self.limit = goal, limit
        self._answers: dict[float, Solution] = {}

    def solve(self, tolerances: Floats) -> Solution:
        for tolerance in sorted(set(tolerances.tolist()) - set(self._answers), reverse=True):
            self._answers[tolerance] = self._solve_one(tolerance)
        answers = [self._answers[tolerance] for tolerance in tolerances.tolist()]
        return Solution(np.array([one.rules for one in answers]), np.array([one.ceilings for one in answers]))

    @abstractmethod
    def _solve_one(self, tolerance: float) -> Solution: ...

    def _fair(self, rule: Floats, tolerance: float) -> Floats:
        fair: Floats = self.limit.made_fair(rule[None], np.array([tolerance]))[0]
        return fair


class QuadraticSearch(_Pointwise):
    """Accuracy or welfare, under several quadratic gaps or with sign limits."""

    def __init__(self, goal: Goal, limit: Limit) -> None:
        super().__init__(goal, limit)
        self.continuation = Continuation(goal, limit.forms())

    def _solve_one(self, tolerance: float) -> Solution:
        if self.limit.asks_equality(np.array(tolerance), self.goal):
            return solve_in_span(self.goal, self.limit.equal_span)
        found = self.continuation.candidates(tolerance)
        if len(found.rules) == 1:
            return Solution(found.rules[0], found.ceilings)
        rules = self.limit.made_fair(found.rules, np.full(len(found.rules), tolerance))
        return Solution(rules[self.goal.values(rules).argmax()], found.ceilings)


class ErrorSearch(_Pointwise):
    """The least prediction error that descent finds from the accuracy rule and from two other starts."""

    def __init__(self, goal: Goal, limit: Limit) -> None:
        super().__init__(goal, limit)
        self.error = PredictionError(limit.game)
        self.scale = self.error.value(np.zeros_like(goal.target))
        self.radius = min(float(lengths(limit.game.true_rule)), 1.0)

    def unconstrained(self) -> Floats:
        nearest = self.goal.best()
        if self.error.value(nearest) <= 1e-24 * self.scale:
            return nearest
        search = Search(self.error, Forms(), Cone(self.goal.walls()), self.scale, self.radius)
        return self._best(search, [nearest, np.zeros_like(nearest)], np.inf)

    def _solve_one(self, tolerance: float) -> Solution:
        nearest = self.goal.best()
        shrunk = self._fair(nearest, tolerance)
        if not np.allclose(shrunk, nearest, rtol=1e-14, atol=0):
            nearest = self._fair(self._accuracy.solve(np.array([tolerance])).rules[0], tolerance)
        starts = [nearest, shrunk, np.zeros_like(nearest)]
        if not self.limit.asks_equality(np.array(tolerance), self.goal):
            return Solution(self._best(self._search, starts, tolerance), np.array(np.nan))
        span = self.limit.equal_span
        if span.size:
            cone = Polytope(facets_in_span(self.goal, span))
            search = Search(_InSpan(self.error, span), Forms(), cone, self.scale, self.radius)
            nearest = self._best(search, starts, tolerance, span)
        return Solution(nearest, np.array(np.nan))

    def _best(
        self, search: Search, starts: list[Floats], tolerance: float, span: Floats | None = None
    ) -> Floats:
        """The best of the first start and the ends of all, so never worse than that start."""
        if not self.scale:
            return np.zeros_like(starts[0])
        ends: list[Floats] = []
        for start in starts:
            ends.append(
                search.run(Iterate.at(start if span is None else start @ span), tolerance, ends).point
            )
        rules = [self._fair(end if span is None else span @ end, tolerance) for end in ends]
        return min([starts[0], *rules], key=self.error.value)

    @cached_property
    def _accuracy(self) -> Solver:
        return self.limit.solver(self.goal)

    @cached_property
    def _search(self) -> Search:
        walls = self.goal.walls()
        if self.limit.measure.degree == 1:
            return Search(self.error, Forms(), Polytope(self.limit.facets(walls)), self.scale, self.radius)
        return Search(self.error, self.limit.forms(), Cone(walls), self.scale, self.radius)


@dataclass(frozen=True, eq=False)
class _InSpan:
    cost: Cost
    span: Floats

    def value(self, rule: Floats) -> float:
        return self.cost.value(self.span @ rule)

    def derivatives(self, rule: Floats) -> tuple[Floats, Floats]:
        gradient, hessian = self.cost.derivatives(self.span @ rule)
        return gradient @ self.span, self.span.T @ hessian @ self.span
