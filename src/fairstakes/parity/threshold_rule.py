"""Fitted thresholds by group: one rule, and the best rule at each tolerance."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fairstakes.arrays import Bools, Floats, as_floats, as_scores, check_aligned, ratio
from fairstakes.errors import InputError
from fairstakes.groups import Groups, as_groups, as_text, group_frame
from fairstakes.parity.cutoffs import CutOffs, draw
from fairstakes.parity.rate_windows import Problem
from fairstakes.parity.roc import mixed

if TYPE_CHECKING:
    import altair as alt
    import pandas as pd

Constraint = Literal["demographic_parity", "equal_opportunity", "equalized_odds"]


@dataclass(frozen=True, eq=False, repr=False)
class ThresholdRule:
    """Thresholds for each group. Its figures are expectations over the lottery, on the fitted rows.

    Attributes
    ----------
    constraint : str
        The rates kept together.
    tolerance : float
        The largest difference allowed between two groups in each.
    names : tuple
        The groups.
    classes : ndarray of shape (2,)
        The outcome's labels, the unfavourable one first.
    cut_offs : tuple of CutOffs
        Each group's `thresholds` and `chances`, in the order of `names`.
    gap : float
        The largest difference between two groups in a constrained rate.
    cost : float
        The mean cost of errors per person.
    """

    constraint: Constraint
    tolerance: float
    names: tuple[Hashable, ...]
    classes: NDArray[Any]
    cut_offs: tuple[CutOffs, ...]
    gap: float
    cost: float
    _problem: Problem
    # A row a group: negatives, positives, approved negatives, approved positives, people in the lottery.
    _counts: Floats

    @property
    def accuracy(self) -> float:
        """The share of people whose decision matches their outcome."""
        negatives, positives, false_positives, true_positives, _ = self._counts.sum(axis=0)
        return float((negatives - false_positives + true_positives) / (negatives + positives))

    @property
    def approval_rate(self) -> float:
        """The share of people approved."""
        return float(self._counts[:, 2:4].sum() / self._counts[:, :2].sum())

    @property
    def lottery_share(self) -> float:
        """The share of people whose decision is left to a draw."""
        return float(self._counts[:, 4].sum() / self._counts[:, :2].sum())

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader must be told, when the rule is fair only because it ignores the scores."""
        if any(math.isfinite(threshold) for rule in self.cut_offs for threshold in rule.thresholds):
            return ()
        if self.approval_rate in (0, 1):
            whom = "everyone" if self.approval_rate else "nobody"
            return (f"This rule approves {whom}, so it is fair only because it ignores the scores.",)
        return ("This rule ignores the scores: a decision depends on the group and on chance alone.",)

    def approval_probability(self, scores: ArrayLike, sensitive_features: Any) -> Floats:
        """Each row's chance of approval.

        Parameters
        ----------
        scores : array-like of shape (n,)
            Scores from the model whose scores were fitted.
        sensitive_features : array-like of shape (n,) or (n, k)
            Each row's group, which must have been seen in fitting.

        Returns
        -------
        ndarray of shape (n,)
            0 or 1, except in a lottery.
        """
        score, codes = self._rows(scores, sensitive_features)
        steps = max(len(rule.thresholds) for rule in self.cut_offs)
        thresholds = np.array([(*rule.thresholds, *[np.inf] * steps)[:steps] for rule in self.cut_offs])
        chances = np.array([(*rule.chances, *[1.0] * steps)[: steps + 1] for rule in self.cut_offs])
        passed = sum(score > column[codes] for column in thresholds.T)
        return np.asarray(chances.ravel()[codes * (steps + 1) + passed])

    def margins(self, scores: ArrayLike, sensitive_features: Any) -> Floats:
        """Each score's distance beyond its group's thresholds, as `implied_weights` takes it.

        Parameters
        ----------
        scores : array-like of shape (n,)
            Scores from the model whose scores were fitted.
        sensitive_features : array-like of shape (n,) or (n, k)
            Each row's group, which must have been seen in fitting.

        Returns
        -------
        ndarray of shape (n,)
            Positive if approved, negative if refused, and 0 in a lottery.
        """
        score, codes = self._rows(scores, sensitive_features)
        margins = np.empty(len(score))
        for rule, rows in zip(self.cut_offs, Groups(codes, self.names).members(), strict=True):
            margins[rows] = rule.margins(score[rows])
        return margins

    def decide(self, scores: ArrayLike, sensitive_features: Any, *, ids: Any = None, seed: int = 0) -> Bools:
        """Decide each row. A draw depends on the seed and the row's id alone.

        Parameters
        ----------
        scores : array-like of shape (n,)
            Scores from the model whose scores were fitted.
        sensitive_features : array-like of shape (n,) or (n, k)
            Each row's group, which must have been seen in fitting.
        ids : array-like of shape (n,), optional
            Whole numbers or text, needed if the rule has a lottery.
        seed : int, default=0
            The lottery's seed.

        Returns
        -------
        ndarray of shape (n,)
            True for the approved.
        """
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
        """The best rule at each tolerance, on the fitted rows.

        Parameters
        ----------
        tolerances : array-like, optional
            By default 21, from 0 to the unconstrained rule's gap.

        Returns
        -------
        ThresholdFrontier
            With `rules`, `to_frame()` and `plot()`.
        """
        if tolerances is None:
            tolerances = np.unique(np.linspace(0, self._problem.solve(1.0)[1], 21))
        limits = as_floats(tolerances, "tolerances", (None,)).tolist()
        return ThresholdFrontier(
            tuple(
                best_rule(self._problem, self.constraint, limit, self.names, self.classes) for limit in limits
            )
        )

    def to_frame(self) -> "pd.DataFrame":
        """The figures as a table.

        Returns
        -------
        pandas.DataFrame
            A row for each group, with its outer thresholds and the rates that it gets.
        """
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
        return as_scores(scores), as_groups(sensitive_features, at_least=0).codes_among(self.names)


@dataclass(frozen=True, eq=False, repr=False)
class ThresholdFrontier:
    """What parity costs at each tolerance.

    Attributes
    ----------
    rules : tuple of ThresholdRule
        The best rule at each tolerance, in the order given.
    """

    rules: tuple[ThresholdRule, ...]

    def to_frame(self) -> "pd.DataFrame":
        """The figures as a table.

        Returns
        -------
        pandas.DataFrame
            A row for each rule: its tolerance, gap, cost, accuracy, approval rate and lottery share.
        """
        import pandas as pd

        columns = ["tolerance", "gap", "cost", "accuracy", "approval_rate", "lottery_share"]
        return pd.DataFrame(
            [[getattr(rule, name) for name in columns] for rule in self.rules], columns=columns
        )

    def plot(self) -> "alt.TopLevelMixin":
        """The figures as a chart.

        Returns
        -------
        altair.Chart
            The cost of errors against the tolerance.
        """
        from fairstakes.charts.basic import curves

        rows = [{"tolerance": rule.tolerance, "cost": rule.cost} for rule in self.rules]
        return curves(rows, x="tolerance", y="cost", x_title="Tolerance", y_title="Cost of errors per person")

    def __repr__(self) -> str:
        return as_text(self.to_frame())


def best_rule(
    problem: Problem,
    constraint: Constraint,
    tolerance: float,
    names: tuple[Hashable, ...],
    classes: NDArray[Any],
) -> ThresholdRule:
    """Solve the problem at one tolerance."""
    if not 0 <= (limit := float(as_floats(tolerance, "tolerance", ()))) <= 1:
        raise InputError(
            f"tolerance is {tolerance}, but is a difference of rates: give 0 to 1, such as 0.05."
        )
    mixes, gap = problem.solve(limit)
    counts = np.array(
        [
            (
                hull.negatives[-1],
                hull.positives[-1],
                mixed(hull.negatives, mix),
                mixed(hull.positives, mix),
                hull.people[max(mix)] - hull.people[min(mix)],
            )
            for hull, mix in zip(problem.hulls, mixes, strict=True)
        ]
    )
    cost = sum(map(mixed, problem.costs, mixes)) / float(counts[:, :2].sum())
    cut_offs = tuple(map(CutOffs.of_mix, problem.hulls, mixes))
    return ThresholdRule(constraint, limit, names, classes, cut_offs, gap, cost, problem, counts)
