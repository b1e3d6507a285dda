"""A goal over a feasible set, at any tolerance, by the quickest solver that fits the set.

    one ℓ1 pair, with any sign limits        l1_path
    any other polyhedron                     worst_pair_path
    one quadratic gap and nothing else       quadratic_path
    anything else, such as a set with caps   continuation

The solvers that need SciPy are imported where they are used, since it takes longer to load than they to run.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fairstakes.arrays import Bools, Floats
from fairstakes.blas import one_blas_thread
from fairstakes.solvers.feasible_set import FeasibleSet, within_signs
from fairstakes.solvers.frontier_problem import VANISHED, Goal, Solution, Solver, lengths
from fairstakes.solvers.l1_path import l1_path
from fairstakes.solvers.quadratic_path import QuadraticPath


def has_quadratic_path(feasible: FeasibleSet) -> bool:
    return feasible.quadratic_gaps.count == 1 and not len(feasible.rows) and not feasible.caps


def goal_solver(
    goal: Goal, feasible: FeasibleSet, unconstrained: Floats, gap: Callable[[Floats], float]
) -> Solver:
    """`unconstrained` is the best rule at infinite tolerance, and `gap` gives any rule's gap."""
    if has_quadratic_path(feasible):
        return QuadraticPath(goal, *feasible.quadratic_gaps.eigenpairs(feasible.noise))
    radius, maps = float(lengths(unconstrained)), feasible.l1_maps
    if feasible.quadratic_gaps.count or not feasible.homogeneous:
        return _WithSubspace(_general_solver(goal, feasible, unconstrained, gap), goal, feasible, radius)
    one_pair = maps is not None and len(maps) == 2 and feasible.only_sign_rows
    if (
        maps is not None
        and one_pair
        and (path := l1_path(goal, maps[0] - maps[1], feasible.signs, feasible.noise))
    ):
        return path
    from fairstakes.solvers.worst_pair_path import worst_pair_path

    path = worst_pair_path(goal, feasible, gap(_cone_projection(goal, feasible, feasible.heights == 0)[0]))
    return _WithSubspace(path, goal, feasible, radius)


def _general_solver(
    goal: Goal, feasible: FeasibleSet, unconstrained: Floats, gap: Callable[[Floats], float]
) -> Solver:
    from fairstakes.solvers.continuation import Continuation

    general = Continuation(goal, feasible, unconstrained, gap(unconstrained))
    solver: Solver = OneAtATime(general.solve_one)
    if not feasible.quadratic_gaps.count and not feasible.offsets.any():
        uncapped = goal.rule_along(_cone_projection(goal, feasible, feasible.heights == 0)[0])
        if (top := gap(uncapped) - 100 * feasible.noise) > 0:
            path = goal_solver(goal, replace(feasible, caps=()), uncapped, gap)
            solver = _PathWhereCapsAreSlack(path, top, solver, feasible.caps)
    return solver


def solve_without_gap(goal: Goal, feasible: FeasibleSet) -> Solution:
    """The best rule in a set that does not depend on the tolerance."""
    projection, residual = _cone_projection(goal, feasible, feasible.offsets == 0)
    rule = goal.rule_along(projection)
    if feasible.homogeneous or (share := _feasible_share(rule, feasible)) == 1:
        return Solution(rule, goal.peaks(residual))
    from fairstakes.solvers.continuation import Continuation

    return Continuation(goal, feasible, share * rule, 0.0).solve_one(0.0)


class OneAtATime:
    """A solver made of a function of one tolerance. It remembers its answers."""

    def __init__(self, solve_one: Callable[[float], Solution]) -> None:
        self._solve_one = solve_one
        self._answers: dict[float, Solution] = {}

    def solve(self, tolerances: Floats) -> Solution:
        with one_blas_thread():
            for tolerance in sorted(set(tolerances.tolist()) - set(self._answers), reverse=True):
                self._answers[tolerance] = self._solve_one(tolerance)
        answers = [self._answers[tolerance] for tolerance in tolerances.tolist()]
        return Solution(
            np.array([one.rules for one in answers]), np.array([one.dual_bounds for one in answers])
        )


@dataclass(frozen=True, eq=False)
class _PathWhereCapsAreSlack:
    """The exact path without the caps is far quicker, and is the answer wherever it keeps them."""

    path: Solver
    # The path ends here.
    top: float
    solver: Solver
    caps: tuple[Floats, ...]

    def solve(self, tolerances: Floats) -> Solution:
        found = self.path.solve(np.minimum(tolerances, self.top))
        unsolved = tolerances > self.top
        for cap in self.caps:
            unsolved |= np.vecdot(found.rules @ cap, found.rules) > 1
        if unsolved.any():
            rest = self.solver.solve(tolerances[unsolved])
            found.rules[unsolved], found.dual_bounds[unsolved] = rest.rules, rest.dual_bounds
        return found


class _WithSubspace:
    """Solves apart the tolerances that leave only a subspace, where multipliers are huge or do not exist."""

    def __init__(self, solver: Solver, goal: Goal, feasible: FeasibleSet, radius: float) -> None:
        self.solver, self.goal, self.feasible, self.radius = solver, goal, feasible, radius

    def solve(self, tolerances: Floats) -> Solution:
        flat = self.feasible.is_subspace(tolerances, self.radius)
        if not flat.any():
            return self.solver.solve(tolerances)
        rules = np.tile(self._end.rules, (len(tolerances), 1))
        dual_bounds = np.full(len(tolerances), self._end.dual_bounds)
        if not flat.all():
            found = self.solver.solve(tolerances[~flat])
            rules[~flat], dual_bounds[~flat] = found.rules, found.dual_bounds
        return Solution(rules, dual_bounds)

    @cached_property
    def _end(self) -> Solution:
        span = self.feasible.span
        inner = Goal(self.goal.target @ span, self.goal.curvature)
        if lengths(inner.target) < VANISHED * lengths(self.goal.target):
            return Solution(np.zeros(len(span)), inner.peaks(inner.target))
        found = solve_without_gap(inner, self.feasible.in_span())
        return Solution(span @ found.rules, found.dual_bounds)


def _cone_projection(goal: Goal, feasible: FeasibleSet, chosen: Bools) -> tuple[Floats, Floats]:
    """The target's projection onto `rows[chosen] @ w ≤ 0`, and the target less the multipliers' rows."""
    if np.count_nonzero(chosen) == np.count_nonzero(feasible.signs):
        projection = within_signs(goal.target, feasible.signs)
        return projection, projection
    from scipy.optimize import nnls

    rows = feasible.rows[chosen]
    residual = goal.target - nnls(rows.T, goal.target, maxiter=30 * len(rows))[0].dot(rows)
    # Welfare would stretch a projection that is only rounding error to unit length.
    return residual * (lengths(residual) > VANISHED * lengths(goal.target)), residual


def _feasible_share(rule: Floats, feasible: FeasibleSet) -> float:
    """The largest share of the rule, up to all of it, that keeps the caps and the rows with offsets."""
    offset = feasible.offsets > 0
    reach = (feasible.rows[offset] @ rule / feasible.offsets[offset]).max(initial=1.0)
    return 1 / max([float(reach), *(abs(float(rule @ cap @ rule)) ** 0.5 for cap in feasible.caps)])
