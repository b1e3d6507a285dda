"""The constraints on a game's rule, beside the unit ball.

Each states itself to the solvers with `add_to`, and removes their rounding error with `enforce`. A frontier
holds a list of them and knows no more than that, so a new constraint is one more class here.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fairstakes.arrays import Floats, as_floats
from fairstakes.effort.discrepancies import Discrepancy
from fairstakes.effort.game_model import GameModel
from fairstakes.errors import InputError
from fairstakes.solvers.feasible_set import FeasibleSet
from fairstakes.solvers.frontier_problem import ROUNDING, lengths


@dataclass(frozen=True, eq=False)
class SignLimits:
    """`signs` is 1 where a coefficient may not be negative, -1 where it may not be positive, and else 0."""

    signs: Floats

    def add_to(self, feasible: FeasibleSet) -> FeasibleSet:
        return feasible.with_signs(self.signs)

    def enforce(self, rules: Floats, tolerances: Floats) -> Floats:
        wrong = rules * self.signs < 1e-3 * ROUNDING * lengths(rules)[:, None]
        return np.where(wrong & (self.signs != 0), 0.0, rules)


class FairnessLimit:
    """The gap is at most the tolerance. A gap that no solver can take is replaced by its restriction."""

    def __init__(self, game: GameModel, discrepancy: Discrepancy) -> None:
        if not isinstance(discrepancy, Discrepancy):
            raise InputError(
                f"discrepancy is {discrepancy!r}, but must be L1(), SquaredL2(), Asymmetric(group), "
                "Polyhedron(matrix), Ellipsoid(matrix) or ClassF(...)."
            )
        self.game, self.measure = game, discrepancy.restriction
        self.noise, self.allowance = self.measure.rounding(game.effort_maps)

    def gaps(self, rules: Floats) -> Floats:
        return self.measure.largest(self.game.effort_maps, rules, self.game.groups)

    def gap(self, rule: Floats) -> float:
        return float(self.gaps(rule[None])[0])

    def add_to(self, feasible: FeasibleSet) -> FeasibleSet:
        feasible = replace(feasible, degree=self.measure.degree, noise=self.noise)
        return self.measure.add_to(feasible, self.game.effort_maps, self.game.groups)

    def enforce(self, rules: Floats, tolerances: Floats) -> Floats:
        gaps, degree = self.gaps(rules), self.measure.degree
        over = gaps > tolerances * (1 + ROUNDING) + lengths(rules) ** degree * self.allowance
        if not over.any():
            return rules
        shares = np.divide(tolerances, gaps, out=np.ones(len(rules)), where=over) ** (1 / degree)
        return rules * shares[:, None]


class CostCap:
    """A member of the group spends at most `cap` on their best response."""

    def __init__(self, game: GameModel, group: Hashable, cap: float) -> None:
        response = game.response_maps[list(game.groups).index(group)]
        # The cost over the cap is ‖factor @ rule‖².
        self.factor = np.linalg.cholesky(game.groups[group].cost).T @ response / np.sqrt(2 * cap)

    def add_to(self, feasible: FeasibleSet) -> FeasibleSet:
        return replace(feasible, caps=(*feasible.caps, self.factor.T @ self.factor))

    def enforce(self, rules: Floats, tolerances: Floats) -> Floats:
        return rules / np.maximum(lengths(rules @ self.factor.T), 1.0)[:, None]


def cost_cap_list(game: GameModel, cost_caps: Mapping[Any, float] | None) -> list[CostCap]:
    if cost_caps is None:
        return []
    if not isinstance(cost_caps, Mapping):
        raise InputError(f"cost_caps is {cost_caps!r}, but must map a group's name to its cap.")
    caps = []
    for group, given in cost_caps.items():
        if group not in game.groups:
            raise InputError(f"cost_caps names {group!r}, but the groups are {list(game.groups)}.")
        if not (cap := float(as_floats(given, f"cost_caps[{group!r}]", (), finite=False))) > 0:
            raise InputError(f"cost_caps[{group!r}] is {given}, but must be above 0.")
        if cap < np.inf:
            caps.append(CostCap(game, group, cap))
    return caps
