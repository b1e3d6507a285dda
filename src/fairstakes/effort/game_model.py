"""How groups respond to a linear rule: everything about a game that needs no optimisation.

A member of group g believes the rule to be `projection @ rule`. Direct effort `x` costs `xᵀ·cost·x / 2` and
changes the features by `contribution @ x`. The best response (Proposition 2.1) is linear in the rule:

    direct effort      cost⁻¹ · believed contributionᵀ · projection · rule      (zero on fixed features)
    desirable effort   desirability * direct effort     = effort_maps[g] @ rule
    feature change     contribution @ direct effort     = change_maps[g] @ rule
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fairstakes.arrays import Floats, as_floats
from fairstakes.effort.discrepancies import L1, Discrepancy, Pairwise
from fairstakes.effort.features import feature_position, sign_limits
from fairstakes.effort.game_groups import CheckedGroup, Group, checked_group
from fairstakes.effort.matrix_checks import as_read_only
from fairstakes.effort.objectives import PredictionError
from fairstakes.effort.response import best_response
from fairstakes.errors import InputError

DEFAULT_MEASURE = L1()


class GameModel:
    """The part of a `Game` that frontiers and bounds read. `Game` documents the parameters."""

    def __init__(
        self,
        true_rule: ArrayLike,
        groups: Mapping[Any, Group],
        desirability: ArrayLike | None = None,
        contribution: ArrayLike | None = None,
        features: Sequence[str] | None = None,
        fixed: Iterable[str | int] = (),
        signs: Mapping[Any, str] | None = None,
    ) -> None:
        self.true_rule = as_read_only(true_rule, "true_rule", (None,))
        if not (size := len(self.true_rule)):
            raise InputError("true_rule is empty. Give a coefficient for each feature.")
        self.features = tuple(f"x{i}" for i in range(size)) if features is None else tuple(features)
        if len(self.features) != size or len(set(self.features)) != size:
            raise InputError(f"features must hold {size} different names, one for each entry of true_rule.")
        self.desirability = as_read_only(desirability, "desirability", (size,), default=np.ones(size))
        if (self.desirability < 0).any():
            raise InputError("desirability holds a negative score. Use 0 for a feature of no worth.")
        self.contribution = as_read_only(contribution, "contribution", (size, size), default=np.eye(size))
        listed = [fixed] if isinstance(fixed, str) else fixed
        self.fixed = tuple(sorted({feature_position(feature, self.features, "fixed") for feature in listed}))
        self.movable = np.delete(np.arange(size), self.fixed)
        self.signs = sign_limits(signs or {}, self.features)
        if not isinstance(groups, Mapping) or len(groups) < 2:
            raise InputError("groups must map at least two names to a Group each: fairness compares groups.")
        self.groups: dict[Hashable, CheckedGroup] = {
            name: checked_group(group, f"groups[{name!r}]", size) for name, group in groups.items()
        }

        self.response_maps = np.empty((len(groups), size, size))
        for response, group in zip(self.response_maps, self.groups.values(), strict=True):
            response[:] = group_response(self, group, group.projection)
        self.effort_maps: Floats = self.desirability[:, None] * self.response_maps
        self.change_maps: Floats = self.contribution[:, self.movable] @ self.response_maps[:, self.movable]
        self.welfare_direction: Floats = self.true_rule @ self.change_maps.sum(axis=0)

    def effort(self, rule: ArrayLike) -> dict[Hashable, Floats]:
        """Each group's direct effort on each feature.

        Parameters
        ----------
        rule : array_like of shape (d,)
            The deployed rule.

        Returns
        -------
        dict
            An array of shape (d,) for each group's name.
        """
        return dict(zip(self.groups, self.response_maps @ self._rule(rule), strict=True))

    def effort_cost(self, rule: ArrayLike) -> dict[Hashable, float]:
        """What a member of each group spends on effort, `effort @ cost @ effort / 2`.

        Parameters
        ----------
        rule : array_like of shape (d,)
            The deployed rule.

        Returns
        -------
        dict
            A number for each group's name, in the units of `cost_caps`.
        """
        return {name: float(x @ self.groups[name].cost @ x / 2) for name, x in self.effort(rule).items()}

    def change(self, rule: ArrayLike) -> dict[Hashable, Floats]:
        """Each group's change in each feature, spill-over included.

        Parameters
        ----------
        rule : array_like of shape (d,)
            The deployed rule.

        Returns
        -------
        dict
            An array of shape (d,) for each group's name.
        """
        return dict(zip(self.groups, self.change_maps @ self._rule(rule), strict=True))

    def discrepancy(self, rule: ArrayLike, measure: Discrepancy = DEFAULT_MEASURE) -> float:
        """How unequally a rule pushes the groups towards desirable effort.

        Parameters
        ----------
        rule : array_like of shape (d,)
            The deployed rule.
        measure : L1, SquaredL2, Asymmetric, Polyhedron, Ellipsoid or ClassF, default L1()
            How the gap is measured.

        Returns
        -------
        float
            The gap: with several pairs of groups, the worst pair's.
        """
        return float(measure.largest(self.effort_maps, self._rule(rule)[None], tuple(self.groups))[0])

    def worst_pair(
        self, rule: ArrayLike, measure: Discrepancy = DEFAULT_MEASURE
    ) -> tuple[Hashable, Hashable]:
        """The two groups between whom the gap is largest.

        Parameters
        ----------
        rule : array_like of shape (d,)
            The deployed rule.
        measure : L1, SquaredL2 or Asymmetric, default L1()
            How the gap is measured.

        Returns
        -------
        tuple
            Their names.
        """
        if not isinstance(measure, Pairwise):
            raise InputError(f"{type(measure).__name__} compares no groups. Use L1, SquaredL2 or Asymmetric.")
        names = tuple(self.groups)
        gaps = measure.gaps(self.effort_maps @ self._rule(rule), names)
        first, second = measure.pairs(names)[gaps.argmax()]
        return names[first], names[second]

    def prediction_error(self, rule: ArrayLike) -> float:
        """The mean squared error of the score after people respond.

        Parameters
        ----------
        rule : array_like of shape (d,)
            The deployed rule.

        Returns
        -------
        float
            The sum of the groups' errors.
        """
        return PredictionError(self.true_rule, self.change_maps, self.groups.values()).value(self._rule(rule))

    def welfare(self, rule: ArrayLike) -> float:
        """The mean true score after people respond.

        Parameters
        ----------
        rule : array_like of shape (d,)
            The deployed rule.

        Returns
        -------
        float
            The sum of the groups' means.
        """
        before = sum(group.mean @ self.true_rule for group in self.groups.values())
        return float(before + self.welfare_direction @ self._rule(rule))

    def _rule(self, rule: ArrayLike) -> Floats:
        return as_floats(rule, "rule", self.true_rule.shape)


def group_response(game: GameModel, group: CheckedGroup, believed_rules: Floats) -> Floats:
    """The group's direct effort, (d, K), under each of K columns that it takes for the rule."""
    causes = game.contribution if group.contribution is None else group.contribution
    inverse_cost = np.linalg.inv(group.cost[np.ix_(game.movable, game.movable)]).astype(float, copy=False)
    efforts = np.zeros(believed_rules.shape)
    efforts[game.movable] = best_response(believed_rules, causes[:, game.movable], inverse_cost)
    return efforts
