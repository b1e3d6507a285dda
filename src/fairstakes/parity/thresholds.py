"""Hardt et al.'s post-processing: the least-cost thresholds by group that keep the groups' rates together.

The rule uses the group at decision time, which US credit rules forbid for protected classes.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fairstakes.arrays import Bools, Floats, as_floats, as_weights, check_aligned, ratio
from fairstakes.errors import InputError
from fairstakes.groups import Groups, as_groups, as_labels, as_text, group_frame
from fairstakes.parity.cutoffs import CutOffs, draw
from fairstakes.parity.roc import roc_hull
from fairstakes.parity.windows import Problem

if TYPE_CHECKING:
    import altair as alt
    import pandas as pd

Constraint = Literal["demographic_parity", "equal_opportunity", "equalized_odds"]
_CONSTRAINED_RATES: Mapping[str, tuple[str, ...]] = {
    "demographic_parity": ("selection_rate",),
    "equal_opportunity": ("true_positive_rate",),
    "equalized_odds": ("true_positive_rate", "false_positive_rate"),
}


@dataclass(frozen=True, eq=False, repr=False)
class ThresholdRule:
    """Cut-offs for each group. Its figures are expectations over the lottery, on the fitted rows."""

    constraint: Constraint
    tolerance: float
    names: tuple[Hashable, ...]
    # The outcome's labels, unfavourable first.
    classes: NDArray[Any]
    cut_offs: tuple[CutOffs, ...]
    # The largest difference between two groups in a constrained rate.
    gap: float
    # The mean cost of errors per person.
    cost: float
    _problem: Problem
    # A row a group: negatives, positives, approved negatives, approved positives, people in the lottery.
    _counts: Floats

    @property
    def accuracy(self) -> float:
        negatives, positives, false_positives, true_positives, _ = self._counts.sum(axis=0)
        return float((negatives - false_positives + true_positives) / (negatives + positives))

    @property
    def approval_rate(self) -> float:
        return float(self._counts[:, 2:4].sum() / self._counts[:, :2].sum())

    @property
    def lottery_share(self) -> float:
        """The share of people whose decision is left to a draw."""
        return float(self._counts[:, 4].sum() / self._counts[:, :2].sum())

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader must be told, when the rule is fair only because it ignores the scores."""
        if any(np.isfinite(rule.thresholds).any() for rule in self.cut_offs):
            return ()
        if self.approval_rate in (0, 1):
            whom = "everyone" if self.approval_rate else "nobody"
            return (f"This rule approves {whom}, so it is fair only because it ignores the scores.",)
        return ("This rule ignores the scores: a decision depends on the group and on chance alone.",)

    def approval_probability(self, scores: ArrayLike, sensitive_features: Any) -> Floats:
        score, codes = self._rows(scores, sensitive_features)
        steps = max(len(rule.thresholds) for rule in self.cut_offs)
        thresholds = np.array([(*rule.thresholds, *[np.inf] * steps)[:steps] for rule in self.cut_offs])
        chances = np.array([(*rule.chances, *[1.0] * steps)[: steps + 1] for rule in self.cut_offs])
        passed = sum(score > column[codes] for column in thresholds.T)
        return np.asarray(chances.ravel()[codes * (steps + 1) + passed])

    def margins(self, scores: ArrayLike, sensitive_features: Any) -> Floats:
        """For `implied_weights`: positive if approved, negative if refused, and 0 in a lottery."""
        score, codes = self._rows(scores, sensitive_features)
        margins = np.empty(len(score))
        for rule, rows in zip(self.cut_offs, Groups(codes, self.names).members(), strict=True):
            margins[rows] = rule.margins(score[rows])
        return margins

    def decide(self, scores: ArrayLike, sensitive_features: Any, *, ids: Any = None, seed: int = 0) -> Bools:
        """Who is approved. A draw depends on the seed and the row's id alone: a lottery needs ids."""
        check_aligned(scores=scores, sensitive_features=sensitive_features, ids=ids)
        chances = self.approval_probability(scores, sensitive_features)
        if not self.lottery_share:
            return np.asarray(chances == 1)
        if ids is None:
            raise InputError(
                f"This rule leaves {100 * self.lottery_share:.3g}% of people to a lottery. Pass ids=, one "
                "for each applicant, so that each gets the same draw in any batch; or use the probabilities."
            )
        if not isinstance(seed, Integral):
            raise InputError(f"The lottery's seed is {seed!r}, but must be a whole number.")
        return draw(chances, ids, seed)

    def frontier(self, tolerances: ArrayLike | None = None) -> "ThresholdFrontier":
        """The best rule at each tolerance. By default 21, from 0 to the unconstrained rule's gap."""
        if tolerances is None:
            tolerances = np.unique(np.linspace(0, self._problem.gap(self._problem.solve(1.0)), 21))
        limits = as_floats(tolerances, "tolerances", (None,)).tolist()
        return ThresholdFrontier(
            tuple(_solve(self._problem, self.constraint, limit, self.names, self.classes) for limit in limits)
        )

    def to_frame(self) -> "pd.DataFrame":
        negatives, positives, false_positives, true_positives, in_lottery = self._counts.T
        people = negatives + positives
        columns = {
            "refuse_up_to": [rule.thresholds[0] for rule in self.cut_offs],
            "approve_above": [rule.thresholds[-1] for rule in self.cut_offs],
            "lottery_share": in_lottery / people,
            "selection_rate": (false_positives + true_positives) / people,
            "true_positive_rate": ratio(true_positives, positives),
            "false_positive_rate": ratio(false_positives, negatives),
        }
        return group_frame(self.names, columns)

    def __repr__(self) -> str:
        heading = (
            f"{self.constraint} within {self.tolerance:g}: accuracy {self.accuracy:.2%}, "
            f"{self.approval_rate:.1%} approved, {100 * self.lottery_share:.3g}% left to a lottery"
        )
        lines = [f"  {name}: {rule}" for name, rule in zip(self.names, self.cut_offs, strict=True)]
        return "\n".join([heading, *lines, *self.notes])

    def _rows(self, scores: ArrayLike, sensitive_features: Any) -> tuple[Floats, NDArray[np.intp]]:
        check_aligned(scores=scores, sensitive_features=sensitive_features)
        return _as_scores(scores), as_groups(sensitive_features, at_least=0).codes_among(self.names)


@dataclass(frozen=True, eq=False, repr=False)
class ThresholdFrontier:
    rules: tuple[ThresholdRule, ...]

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        columns = ["tolerance", "gap", "cost", "accuracy", "approval_rate", "lottery_share"]
        return pd.DataFrame(
            [[getattr(rule, name) for name in columns] for rule in self.rules], columns=columns
        )

    def plot(self) -> "alt.TopLevelMixin":
        from fairstakes.charts.basic import curves

        rows = [{"tolerance": rule.tolerance, "cost": rule.cost} for rule in self.rules]
        return curves(rows, x="tolerance", y="cost", x_title="Tolerance", y_title="Cost of errors per person")

    def __repr__(self) -> str:
        return as_text(self.to_frame())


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
    """
    if not isinstance(constraint, str) or constraint not in _CONSTRAINED_RATES:
        raise InputError(f"constraint is {constraint!r}, but must be one of {list(_CONSTRAINED_RATES)}.")
    costs = {"false_positive_cost": false_positive_cost, "false_negative_cost": false_negative_cost}
    for name, cost in costs.items():
        if as_floats(cost, name, ()) <= 0:
            raise InputError(f"{name} is {cost}, but must be positive. Only the two costs' ratio matters.")
    check_aligned(scores=scores, y=y, sensitive_features=sensitive_features, sample_weight=sample_weight)
    score, labels, groups = _as_scores(scores), as_labels(y, pos_label), as_groups(sensitive_features)
    weights = as_weights(sample_weight, len(score))
    members = groups.members() if weights.all() else [rows[weights[rows] > 0] for rows in groups.members()]
    hulls = {
        name: roc_hull(score[rows], labels.favourable[rows], weights[rows])
        for name, rows in zip(groups.names, members, strict=True)
        if rows.size
    }
    if len(hulls) < 2:
        raise InputError(f"sample_weight leaves only {list(hulls)}. Fairness compares at least two groups.")
    for rate in _CONSTRAINED_RATES[constraint]:
        if lacking := [name for name, hull in hulls.items() if not hull.approved(rate)[-1]]:
            label = labels.classes.tolist()[rate == "true_positive_rate"]
            raise InputError(
                f"The groups {lacking} have nobody with y = {label!r}, so their {rate} is undefined. "
                'Merge or drop them, or use constraint="demographic_parity".'
            )
    problem = Problem(tuple(hulls.values()), _CONSTRAINED_RATES[constraint], *map(float, costs.values()))
    return _solve(problem, constraint, tolerance, tuple(hulls), labels.classes)


def _as_scores(scores: Any) -> Floats:
    """One score a row, which a scikit-learn pipeline passes as a matrix of one column."""
    shape = tuple(getattr(scores, "shape", ()))
    if len(shape) == 2 and shape[1] != 1:
        raise InputError(
            f"scores has {shape[1]} columns, but must be one score a row. "
            "From predict_proba, pass the favourable label's column."
        )
    return as_floats(scores, "scores", (None, 1) if len(shape) == 2 else (None,)).ravel()


def _solve(
    problem: Problem,
    constraint: Constraint,
    tolerance: float,
    names: tuple[Hashable, ...],
    classes: NDArray[Any],
) -> ThresholdRule:
    if not 0 <= as_floats(tolerance, "tolerance", ()) <= 1:
        raise InputError(
            f"tolerance is {tolerance}, but is a difference of rates: give 0 to 1, such as 0.05."
        )
    mixes = problem.solve(float(tolerance))
    pairs = list(zip(problem.hulls, mixes, strict=True))
    counts = np.array(
        [
            (
                h.negatives[-1],
                h.positives[-1],
                h.negatives @ mix,
                h.positives @ mix,
                np.ptp(h.people[mix > 0]),
            )
            for h, mix in pairs
        ]
    )
    cost = sum(problem.costs(hull) @ mix for hull, mix in pairs) / counts[:, :2].sum()
    cut_offs = tuple(CutOffs.of_mix(hull, mix) for hull, mix in pairs)
    return ThresholdRule(
        constraint,
        float(tolerance),
        names,
        classes,
        cut_offs,
        problem.gap(mixes),
        float(cost),
        problem,
        counts,
    )
