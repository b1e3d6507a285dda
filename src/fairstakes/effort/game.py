"""The game between whoever sets a linear rule and the groups who respond to it.

A member of group g believes the rule to be `projection @ rule`. Direct effort `x` costs `xᵀ·cost·x / 2` and
changes the features by `contribution @ x`. The best response (Proposition 2.1) is linear in the rule:

    direct effort      cost⁻¹ · contributionᵀ · projection · rule      (zero on fixed features)
    desirable effort   desirability * direct effort     = effort_maps[g] @ rule
    feature change     contribution @ direct effort     = change_maps[g] @ rule
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fairstakes.arrays import Floats, as_floats
from fairstakes.effort.discrepancies import L1, Discrepancy, Pairwise, as_semidefinite, as_symmetric
from fairstakes.effort.features import feature_position, sign_limits
from fairstakes.effort.frontier import Frontier
from fairstakes.effort.objectives import PredictionError
from fairstakes.errors import InputError

DEFAULT_MEASURE = L1()


@dataclass(frozen=True, eq=False, kw_only=True)
class Group:
    """A group's costs, knowledge and features. Matrices default to the identity, and the mean to zero.

    `cost` may also be one number, or one for each feature.
    """

    cost: ArrayLike | None = None
    projection: ArrayLike | None = None
    mean: ArrayLike | None = None
    covariance: ArrayLike | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class CheckedGroup(Group):
    """A group as a game holds it, with every default filled in."""

    cost: Floats = field()
    projection: Floats = field()
    mean: Floats = field()
    covariance: Floats = field()


class Game:
    """A true rule, and the groups who respond to whichever rule is deployed.

    `fixed` lists the features that take no direct effort. `signs` limits coefficients: "+" may not be
    negative and "-" may not be positive. Both take a feature's name or its position.
    """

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
        self.true_rule = _kept(true_rule, "true_rule", (None,))
        if not (size := len(self.true_rule)):
            raise InputError("true_rule is empty. Give a coefficient for each feature.")
        self.features = tuple(f"x{i}" for i in range(size)) if features is None else tuple(features)
        if len(self.features) != size or len(set(self.features)) != size:
            raise InputError(f"features must hold {size} different names, one for each entry of true_rule.")
        self.desirability = _kept(_given(desirability, np.ones(size)), "desirability", (size,))
        if (self.desirability < 0).any():
            raise InputError("desirability holds a negative score. Use 0 for a feature of no worth.")
        self.contribution = _kept(_given(contribution, np.eye(size)), "contribution", (size, size))
        listed = [fixed] if isinstance(fixed, str) else fixed
        self.fixed = tuple(sorted({feature_position(feature, self.features, "fixed") for feature in listed}))
        self.signs = sign_limits(signs or {}, self.features)
        if not isinstance(groups, Mapping) or len(groups) < 2:
            raise InputError("groups must map at least two names to a Group each: fairness compares groups.")
        self.groups: dict[Hashable, CheckedGroup] = {
            name: _checked(group, f"groups[{name!r}]", size) for name, group in groups.items()
        }

        free = np.delete(np.arange(size), self.fixed)
        self.response_maps = np.zeros((len(groups), size, size))
        for response, group in zip(self.response_maps, self.groups.values(), strict=True):
            gains = self.contribution.T[free] @ group.projection
            response[free] = np.linalg.solve(group.cost[np.ix_(free, free)], gains)
        self.effort_maps: Floats = self.desirability[:, None] * self.response_maps
        self.change_maps: Floats = self.contribution[:, free] @ self.response_maps[:, free]
        self.welfare_direction: Floats = self.true_rule @ self.change_maps.sum(axis=0)

    def __repr__(self) -> str:
        return f"Game({len(self.features)} features, groups={list(self.groups)})"

    def effort(self, rule: ArrayLike) -> dict[Hashable, Floats]:
        """Each group's direct effort on each feature."""
        return dict(zip(self.groups, self.response_maps @ self._rule(rule), strict=True))

    def change(self, rule: ArrayLike) -> dict[Hashable, Floats]:
        """Each group's change in each feature, spill-over included."""
        return dict(zip(self.groups, self.change_maps @ self._rule(rule), strict=True))

    def discrepancy(self, rule: ArrayLike, measure: Discrepancy = DEFAULT_MEASURE) -> float:
        """The rule's gap: with several pairs of groups, the worst pair's."""
        return float(measure.largest(self.effort_maps, self._rule(rule)[None], tuple(self.groups))[0])

    def worst_pair(
        self, rule: ArrayLike, measure: Discrepancy = DEFAULT_MEASURE
    ) -> tuple[Hashable, Hashable]:
        """The names of the two groups between whom the gap is largest."""
        if not isinstance(measure, Pairwise):
            raise InputError(f"{type(measure).__name__} compares no groups. Use L1, SquaredL2 or Asymmetric.")
        names = tuple(self.groups)
        gaps = measure.gaps(self.effort_maps @ self._rule(rule), names)
        first, second = measure.pairs(names)[gaps.argmax()]
        return names[first], names[second]

    def prediction_error(self, rule: ArrayLike) -> float:
        """The mean squared error of the score after people respond, summed over groups."""
        return PredictionError(self).value(self._rule(rule))

    def welfare(self, rule: ArrayLike) -> float:
        """The mean true score after people respond, summed over groups."""
        before = sum(group.mean @ self.true_rule for group in self.groups.values())
        return float(before + self.welfare_direction @ self._rule(rule))

    def frontier(self, objective: str = "accuracy", discrepancy: Discrepancy = DEFAULT_MEASURE) -> Frontier:
        """The best rule at every tolerance, for "accuracy", "welfare" or "prediction_error"."""
        return Frontier(self, objective, discrepancy)

    def _rule(self, rule: ArrayLike) -> Floats:
        return as_floats(rule, "rule", self.true_rule.shape)


def _given(value: ArrayLike | None, default: Floats) -> ArrayLike:
    return default if value is None else value


def _kept(values: ArrayLike, name: str, shape: tuple[int | None, ...]) -> Floats:
    """A read-only copy: the maps are computed once, so their inputs must not change afterwards."""
    array = as_floats(values, name, shape).copy()
    array.flags.writeable = False
    return array


def _checked(group: Group, name: str, size: int) -> CheckedGroup:
    if not isinstance(group, Group):
        raise InputError(f"{name} is a {type(group).__name__}, but must be a Group.")
    identity = np.eye(size)
    covariance = group.covariance
    return CheckedGroup(
        cost=_cost(_given(group.cost, identity), f"{name}.cost", size),
        projection=_kept(_given(group.projection, identity), f"{name}.projection", (size, size)),
        mean=_kept(_given(group.mean, np.zeros(size)), f"{name}.mean", (size,)),
        covariance=identity
        if covariance is None
        else as_semidefinite(covariance, f"{name}.covariance", size),
    )


def _cost(values: ArrayLike, name: str, size: int) -> Floats:
    if (dimensions := np.ndim(values)) < 2:
        values = np.eye(size) * as_floats(values, name, (size,) * dimensions)
    cost = as_symmetric(values, name, size)
    try:
        np.linalg.cholesky(cost)
    except np.linalg.LinAlgError:
        raise InputError(
            f"{name} is not positive definite, so some effort would be free and without limit. "
            "Give every feature a positive cost; list a feature that cannot be changed in fixed."
        ) from None
    return cost
