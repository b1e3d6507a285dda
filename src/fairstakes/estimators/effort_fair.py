"""The effort-fair rule as a scikit-learn classifier, on the same fit as a study."""

import warnings
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from fairstakes.arrays import Floats, as_floats
from fairstakes.effort.features import feature_position, sign_limits
from fairstakes.errors import InputError
from fairstakes.estimators.linear import BinaryLinearClassifier
from fairstakes.fitting.estimate import Population
from fairstakes.fitting.fit import comparable_groups, fit
from fairstakes.fitting.plan import Assumptions, Target, check_size, measure_named
from fairstakes.fitting.rows import Rows
from fairstakes.groups import as_groups, as_labels
from fairstakes.table.hashing import row_keys

Feature = str | int
_MISSES = {
    "chance": "The groups' gap cannot be told from chance, so the unconstrained rule is kept.",
    "thin": "The data is too thin to promise the target. The nearest rule is chosen, and it may predict far "
    "worse. For a cheaper one, ask for less, ask by max_drop, or pass confidence=False.",
    "unreachable": "No rule on the frontier reaches the target. The nearest is chosen.",
}


class EffortFairClassifier(BinaryLinearClassifier):
    """A linear rule that pushes every group about equally towards desirable effort.

    Groups are needed to fit, never to predict. Features are named by position, or by a data frame's columns.

    Parameters
    ----------
    max_drop, reduce_by, tolerance : the target; at most one. With none, the fairest rule within 0.01 of AUC.
    confidence : one-sided, that the target holds in the population. `False` takes the sample at face value.
    objective : "accuracy", "welfare" or "prediction_error".
    discrepancy, privileged : "l1", "squared_l2", or "asymmetric" with the privileged group.
    desirability : a score for each feature, in order or by name; 1 by default.
    cost : per squared standard deviation: a number, one for each feature, or either of those by group.
    fixed : the features that take no direct effort.
    caused_by : each feature's causes, as a list to estimate their weights or as a mapping to give them.
    signs : "+" or "-" for each feature whose coefficient, towards the favourable label, is limited.
    shrinkage, components : how peers learn; ridge regression at 0.25 by default.
    approval_rate : the share approved; by default that of favourable outcomes.
    pos_label : the favourable label. It may be left out only for 0/1, ±1 and booleans.
    min_group_size : smaller groups are scored but not compared.
    random_state : seeds the resampling.

    Attributes
    ----------
    rule_ : the rule per standard deviation, higher scores being favourable.
    coef_, intercept_, classes_ : as in scikit-learn's linear classifiers, with the cut-off in the intercept.
    target_met_, gap_, gap_at_most_ : whether the target was met, the gap at equal strength, its upper limit.
    frontier_ : the `Frontier` of the fitted game.
    small_groups_ : the groups that were not compared.
    """

    def __init__(
        self,
        *,
        max_drop: float | None = None,
        reduce_by: float | None = None,
        tolerance: float | None = None,
        confidence: float = 0.95,
        objective: str = "accuracy",
        discrepancy: str = "l1",
        privileged: Hashable | None = None,
        desirability: ArrayLike | Mapping[Feature, float] | None = None,
        cost: ArrayLike | Mapping[Hashable, ArrayLike] = 1.0,
        fixed: Sequence[Feature] = (),
        caused_by: Mapping[Feature, Sequence[Feature] | Mapping[Feature, float]] | None = None,
        signs: Mapping[Feature, str] | None = None,
        shrinkage: float | None = None,
        components: int | Literal["all"] | None = None,
        approval_rate: float | None = None,
        pos_label: Hashable | None = None,
        min_group_size: int = 30,
        random_state: int = 0,
    ) -> None:
        self.max_drop, self.reduce_by, self.tolerance = max_drop, reduce_by, tolerance
        self.confidence, self.objective = confidence, objective
        self.discrepancy, self.privileged = discrepancy, privileged
        self.desirability, self.cost, self.fixed = desirability, cost, fixed
        self.caused_by, self.signs = caused_by, signs
        self.shrinkage, self.components = shrinkage, components
        self.approval_rate, self.pos_label = approval_rate, pos_label
        self.min_group_size, self.random_state = min_group_size, random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        sensitive_features: Any = None,
    ) -> Self:
        features, labels, weights = self._validate_fit(X, y, sensitive_features, sample_weight)
        target = Target.of(self.max_drop, self.reduce_by, self.tolerance, self.confidence)
        if self.approval_rate is not None and not 0 < as_floats(self.approval_rate, "approval_rate", ()) < 1:
            raise InputError(f"approval_rate is {self.approval_rate}, but must lie between 0 and 1.")
        if not isinstance(seed := self.random_state, int | np.integer) or seed < 0:
            raise InputError(f"random_state is {seed!r}, but must be a whole number, 0 or more.")
        outcome, groups = as_labels(labels, self.pos_label), as_groups(sensitive_features)
        check_size(features.shape[1], 2)
        check_size(1, len(groups.names))
        if np.ptp(outcome.favourable[weights > 0].astype(int)) == 0:
            raise InputError("sample_weight leaves only one class in y. A rule is learnt from both.")
        keys, shares = row_keys(int(seed), 0, 0, len(weights)), np.ones(len(weights))
        rows = Rows(
            features.T, outcome.favourable.astype(float), weights, shares, keys, groups.codes, groups.names
        )
        population = Population.of(rows if weights.all() else rows[weights > 0])
        compared = comparable_groups(population, self.min_group_size)
        fitted = fit(
            population,
            self._assumptions(groups.names, compared),
            target,
            objective=self.objective,
            measure=measure_named(self.discrepancy, self.privileged),
            approval_rate=self.approval_rate,
            seed=int(seed),
        )

        choice, chosen = fitted.choice, fitted.choice.chosen
        self.frontier_, self.rule_, self.target_met_ = fitted.frontier, chosen.rule, choice.target_met
        self.gap_, self.gap_at_most_ = chosen.gap, chosen.gap_high if target.confidence else None
        self.small_groups_ = [name for name in groups.names if name not in compared]
        scores, points = chosen.rule @ fitted.standardised, fitted.points(chosen.rule)
        cut_off = fitted.cut_off(scores)
        sign = 1 if outcome.classes[1] == self.classes_[1] else -1
        self.intercept_ = np.array([-sign * (cut_off + points @ fitted.model.units.mean)])
        self.coef_ = sign * points[None, :]

        if self.small_groups_:
            warnings.warn(f"The groups {self.small_groups_} are too small to compare.", stacklevel=2)
        if choice.reason in _MISSES:
            warnings.warn(_MISSES[choice.reason], stacklevel=2)
        if not scores.min() < cut_off < scores.max():
            warnings.warn("The fitted rule gives everyone the same decision.", stacklevel=2)
        return self

    def _assumptions(self, groups: tuple[Hashable, ...], compared: tuple[Hashable, ...]) -> Assumptions:
        size = self.n_features_in_
        names = tuple(getattr(self, "feature_names_in_", [f"x{at}" for at in range(size)]))

        def position(feature: Feature, setting: str) -> int:
            return feature_position(feature, names, setting)

        by_group = self.cost if isinstance(self.cost, Mapping) else dict.fromkeys(groups, self.cost)
        if strangers := [name for name in by_group if name not in groups]:
            raise InputError(f"cost names {strangers}, but the groups are {list(groups)}.")
        costs = [by_group.get(name, 1.0) for name in compared]
        edges = np.zeros((size, size))
        for effect, causes in (self.caused_by or {}).items():
            given = causes if isinstance(causes, Mapping) else dict.fromkeys(_several(causes), np.nan)
            for cause, weight in given.items():
                edges[position(cause, "caused_by"), position(effect, "caused_by")] = weight
        return Assumptions(
            features=names,
            groups=compared,
            desirability=_each(
                1.0 if self.desirability is None else self.desirability, "desirability", names
            ),
            costs=np.stack([_each(cost, "cost", names) for cost in costs]),
            fixed=np.isin(np.arange(size), [position(feature, "fixed") for feature in _several(self.fixed)]),
            signs=sign_limits(self.signs or {}, names),
            edges=edges,
            shrinkage=self.shrinkage,
            components=self.components,
        )


def _several(features: Feature | Sequence[Feature]) -> Sequence[Feature]:
    return [features] if isinstance(features, str | int) else features


def _each(values: Any, name: str, features: Sequence[str]) -> Floats:
    """From one number, one for each feature, or a mapping or a Series, in which those left out are 1."""
    each = np.ones(len(features))
    if not hasattr(values, "items"):
        return each * as_floats(values, name, each.shape if np.ndim(values) else ())
    for feature, value in values.items():
        each[feature_position(feature, features, name)] = as_floats(value, name, ())
    return each
