"""Hardt et al.'s post-processing: the least-cost thresholds by group that keep the groups' rates together.

The rule uses the group at decision time, which US credit rules forbid for protected classes.
"""

from collections.abc import Hashable, Mapping
from typing import Any

from numpy.typing import ArrayLike

from fairstakes.arrays import as_floats, as_scores, as_weights, check_aligned
from fairstakes.errors import InputError
from fairstakes.groups import as_groups, as_labels
from fairstakes.parity.rate_windows import Problem
from fairstakes.parity.roc import roc_hulls
from fairstakes.parity.threshold_rule import Constraint, ThresholdRule, best_rule

_CONSTRAINED_RATES: Mapping[str, tuple[str, ...]] = {
    "demographic_parity": ("selection_rate",),
    "equal_opportunity": ("true_positive_rate",),
    "equalized_odds": ("true_positive_rate", "false_positive_rate"),
}


def fit_thresholds(
    scores: ArrayLike,
    y: Any,
    *,
    sensitive_features: Any,
    constraint: Constraint = "equalized_odds",
    tolerance: float = 0.0,
    false_positive_cost: float = 1.0,
    false_negative_cost: float = 1.0,
    pos_label: Hashable | None = None,
    sample_weight: ArrayLike | None = None,
) -> ThresholdRule:
    """The least-cost rule under which no two groups' rates differ by more than `tolerance`.

    A higher score speaks for the favourable label. A false positive approves someone with the other label.
    `FairThresholds` describes each argument.
    """
    if not isinstance(constraint, str) or constraint not in _CONSTRAINED_RATES:
        raise InputError(f"constraint is {constraint!r}, but must be one of {list(_CONSTRAINED_RATES)}.")
    costs = {"false_positive_cost": false_positive_cost, "false_negative_cost": false_negative_cost}
    for name, cost in costs.items():
        if as_floats(cost, name, ()) <= 0:
            raise InputError(f"{name} is {cost}, but must be positive. Only the two costs' ratio matters.")
    check_aligned(scores=scores, y=y, sensitive_features=sensitive_features, sample_weight=sample_weight)
    score, labels, groups = as_scores(scores), as_labels(y, pos_label), as_groups(sensitive_features)
    weights = None if sample_weight is None else as_weights(sample_weight, len(score))
    hulls = {
        groups.names[code]: hull
        for code, hull in roc_hulls(score, labels.favourable, groups, weights).items()
    }
    if len(hulls) < 2:
        raise InputError(f"sample_weight leaves only {list(hulls)}. Fairness compares at least two groups.")
    for rate in _CONSTRAINED_RATES[constraint]:
        if lacking := [name for name, hull in hulls.items() if not hull.rates[rate][-1]]:
            label = labels.classes.tolist()[rate == "true_positive_rate"]
            raise InputError(
                f"The groups {lacking} have nobody with y = {label!r}, so their {rate} is undefined. "
                'Merge or drop them, or use constraint="demographic_parity".'
            )
    problem = Problem(tuple(hulls.values()), _CONSTRAINED_RATES[constraint], *map(float, costs.values()))
    return best_rule(problem, constraint, tolerance, tuple(hulls), labels.classes)
