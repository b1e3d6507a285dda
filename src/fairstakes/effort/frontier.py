"""The best rule at every tolerance, and what it gives up."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from fairstakes.arrays import Floats, as_floats
from fairstakes.effort.discrepancies import Discrepancy, Pairwise
from fairstakes.effort.methods import noise_of, solver_for
from fairstakes.effort.objectives import goal_of
from fairstakes.errors import InputError, SolverError
from fairstakes.solvers.ball import Solution

if TYPE_CHECKING:
    import pandas as pd

    from fairstakes.effort.game import Game


@dataclass(frozen=True, eq=False)
class Point:
    frontier: "Frontier" = field(repr=False)
    tolerance: float
    rule: Floats
    loss: float
    discrepancy: float
    duality_gap: float
    exact: bool


class Frontier:
    def __init__(self, game, objective, discrepancy):
        self.game, self.objective, self.discrepancy = game, objective, discrepancy
        self._measure = getattr(discrepancy, "restriction", discrepancy)
        self.exact = self._measure is discrepancy and objective != "prediction_error"
        self._goal = goal_of(game, objective)
        self.unconstrained = self._goal.best()
        self.max_tolerance = max(game.discrepancy(self.unconstrained, self._measure), 0.0)
        self._noise = noise_of(game, self._measure)
        self._best = self._goal.values(self.unconstrained)

    @cached_property
    def _solver(self):
        return solver_for(self.game, self._goal, self._measure, self._noise)

    def _solve(self, tolerances):
        tolerances = np.asarray(tolerances, float)
        rules = np.tile(self.unconstrained, (len(tolerances), 1))
        ceilings = np.full(len(tolerances), self._best)
        binding = tolerances < self.max_tolerance - self._noise
        if binding.any():
            found = self._solver.solve(tolerances[binding])
            rules[binding], ceilings[binding] = found.rules, found.ceilings
        gaps = self._measure.largest(self.game.effort_maps, rules, self.game.groups)
        over = gaps > tolerances * (1 + 1e-12) + 10 * self._noise
        rules[over] *= ((tolerances[over] / gaps[over]) ** (1 / self._measure.degree))[:, None]
        return Solution(rules, ceilings)

    def rules(self, tolerances):
        return self._solve(tolerances).rules

    def losses(self, tolerances):
        return np.maximum(self._best - self._goal.values(self.rules(tolerances)), 0.0)

    def at(self, tolerance):
        found = self._solve([tolerance])
        rule = found.rules[0]
        value = self._goal.values(rule)
        gap = self.game.discrepancy(rule, self.discrepancy)
        return Point(
            self,
            tolerance,
            rule,
            max(self._best - value, 0),
            gap,
            max(found.ceilings[0] - value, 0),
            self.exact,
        )
