"""A game's objective under a list of constraints, solved and checked at any tolerance.

Every rule is checked before it is returned: it keeps every constraint up to rounding, and where the solver is
a global one, its duality gap is negligible.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.effort.constraints import FairnessLimit, SignLimits
from fairstakes.effort.discrepancies import Discrepancy
from fairstakes.effort.game_model import GameModel
from fairstakes.effort.objectives import PredictionError, goal_of
from fairstakes.errors import SolverError
from fairstakes.solvers.feasible_set import Constraint, FeasibleSet
from fairstakes.solvers.frontier_problem import Solution, Solver, lengths
from fairstakes.solvers.goal_solver import OneAtATime, goal_solver, has_quadratic_path, solve_without_gap

# The largest duality gap that counts as solved, as a share of the objective's scale.
ACCURACY = 1e-6


class Optimisation:
    """Values are to be made large. For accuracy and welfare, the zero rule's value is 0."""

    def __init__(
        self, game: GameModel, objective: str, discrepancy: Discrepancy, others: Sequence[Constraint]
    ) -> None:
        self.goal = goal_of(objective, game.true_rule, game.welfare_direction)
        self.limit = FairnessLimit(game, discrepancy)
        constraints = [SignLimits(game.signs), *others] if game.signs.any() else list(others)
        gapless = FeasibleSet.of(len(game.features), constraints)
        self.feasible = gapless.including(self.limit)
        self.error: PredictionError | None = None
        if objective == "prediction_error":
            from fairstakes.solvers.local_search import LocalSearch

            self.error = PredictionError(game.true_rule, game.change_maps, game.groups.values())
            self._search = LocalSearch(self.error, self.goal, self.feasible, gapless, self.limit.gap)
            self.unconstrained, self.best_bound = self._search.unconstrained, np.nan
        else:
            found = solve_without_gap(self.goal, gapless)
            self.unconstrained, self.best_bound = found.rules, float(found.dual_bounds)
            if others:
                self.unconstrained = gapless.enforce(found.rules[None], np.array([np.inf]))[0]
        self.unconstrained.flags.writeable = False
        self.best = float(self.values(self.unconstrained[None])[0])
        if self.best_bound > self.best * (1 + ACCURACY):
            raise SolverError(
                "The best rule under the cost caps could not be certified. Ask for larger caps."
            )
        self.is_global = self.error is None and (
            self.limit.measure.convex or has_quadratic_path(self.feasible)
        )
        gap = self.limit.gap(self.unconstrained)
        rounding = self.limit.allowance * lengths(self.unconstrained) ** self.feasible.degree
        self.max_tolerance = gap if gap > rounding else 0.0

    def values(self, rules: Floats) -> Floats:
        if self.error is None:
            return self.goal.values(rules)
        return -np.array([self.error.value(rule) for rule in rules])

    def losses(self, rules: Floats) -> Floats:
        return np.maximum(self.best - self.values(rules), 0.0)

    def solve(self, tolerances: Floats) -> Solution:
        found = self._attempt(tolerances)
        if self.is_global:
            enough = self.goal.values(found.rules) + ACCURACY * self.best
            if not (solved := found.dual_bounds <= enough).all():
                # Where the loss turns on rounding in the gap, the best that can be asked is a rule as good as
                # any whose gap is smaller by that rounding.
                tighter = np.maximum(tolerances - self.limit.allowance, 0.0)
                solved |= self._attempt(tighter).dual_bounds <= enough
            if not solved.all():
                raise SolverError(
                    f"The best rule at tolerance {tolerances[solved.argmin()]:.6g} could not be certified: "
                    "the groups' efforts differ in some direction by little more than rounding error. "
                    "Remove nearly duplicated features, or ask for a larger tolerance."
                )
        return found

    def _attempt(self, tolerances: Floats) -> Solution:
        rules = self.unconstrained[None].repeat(len(tolerances), axis=0)
        dual_bounds = np.full(len(tolerances), self.best_bound)
        binding = tolerances < self.max_tolerance * (1 - 1e-12)
        if binding.any():
            asked = tolerances[binding]
            found = self._solver.solve(asked)
            rules[binding] = self.feasible.enforce(found.rules, asked)
            dual_bounds[binding] = np.minimum(found.dual_bounds, self.best_bound)
        return Solution(rules, dual_bounds)

    @cached_property
    def _solver(self) -> Solver:
        if self.error is not None:
            return OneAtATime(self._search.solve_one)
        return goal_solver(self.goal, self.feasible, self.unconstrained, self.limit.gap)
