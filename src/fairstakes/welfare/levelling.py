"""Levelling down: tolerances on a path at which every group is worse off than at a looser one."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from fairstakes.arrays import Bools, Floats, as_floats, as_probabilities, as_weights, check_aligned
from fairstakes.errors import InputError
from fairstakes.groups import as_groups, as_text
from fairstakes.ranking import ROUNDING
from fairstakes.welfare.utilities import Utility, loan_of

if TYPE_CHECKING:
    import altair as alt
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class LevellingDown:
    """The tolerances on a path at which fairness helps no group.

    Attributes
    ----------
    tolerances : ndarray of shape (points,)
        In the order given.
    names : tuple
        The groups.
    utilities : ndarray of shape (points, groups)
        The sum of the approved people's gains in utility.
    better_at : ndarray of shape (points,)
        The tightest looser tolerance at which every group is better off, or NaN.
    no_group_gains : ndarray of shape (points,)
        The weaker mark: against some looser tolerance, a group loses and none gains.
    """

    tolerances: Floats
    names: tuple[Hashable, ...]
    utilities: Floats
    better_at: Floats
    no_group_gains: Bools

    @property
    def marked(self) -> Bools:
        """For each tolerance, whether every group is worse off than at some looser one."""
        return ~np.isnan(self.better_at)

    def to_frame(self) -> "pd.DataFrame":
        """The figures as a table.

        Returns
        -------
        pandas.DataFrame
            A row for each tolerance, with each group's utility and the marks.
        """
        import pandas as pd

        columns = {f"utility of {name}": self.utilities[:, k] for k, name in enumerate(self.names)}
        marks = {"marked": self.marked, "better_at": self.better_at, "no_group_gains": self.no_group_gains}
        return pd.DataFrame({**columns, **marks}, index=pd.Index(self.tolerances, name="tolerance"))

    def plot(self) -> "alt.TopLevelMixin":
        """The figures as a chart.

        Returns
        -------
        altair.Chart
            Each group's utility against the tolerance.
        """
        from fairstakes.charts.basic import curves

        rows = [
            {"tolerance": tolerance, "group": str(name), "utility": utility}
            for tolerance, utilities in zip(self.tolerances.tolist(), self.utilities.tolist(), strict=True)
            for name, utility in zip(self.names, utilities, strict=True)
        ]
        return curves(
            rows, x="tolerance", y="utility", x_title="Tolerance", y_title="Utility gained", colour="group"
        )

    def __repr__(self) -> str:
        notes = [
            f"At tolerance {tolerance:g}, every group is worse off than at {looser:g}."
            for tolerance, looser in zip(
                self.tolerances[self.marked], self.better_at[self.marked], strict=True
            )
        ]
        return "\n".join([as_text(self.to_frame()), *notes])


def levelling_down(
    approvals: ArrayLike,
    *,
    tolerances: ArrayLike,
    sensitive_features: Any,
    income: ArrayLike,
    utility: Utility,
    sample_weight: ArrayLike | None = None,
) -> LevellingDown:
    """Mark the rules on a path under which every group is worse off than under a looser one.

    Parameters
    ----------
    approvals : array-like of shape (points, n)
        A row of approval probabilities for each tolerance.
    tolerances : array-like of shape (points,)
        Each rule's tolerance. Infinity stands for the unconstrained rule.
    sensitive_features : array-like of shape (n,) or (n, k)
        Each row's group. Several columns are crossed.
    income : array-like of shape (n,)
        Each row's income, in the unit of the utility's loan.
    utility : Utility
        What approval is worth to a person, such as `LogUtility(loan=5000)`.
    sample_weight : array-like of shape (n,), optional
        The number of people for whom each row stands.

    Returns
    -------
    LevellingDown
        Each group's utility under each rule, and the marks.

    Examples
    --------
    >>> import fairstakes as fs
    >>> fs.levelling_down(
    ...     [[1, 0, 0, 1, 0, 0], [1, 1, 1, 1, 1, 0]], tolerances=[0, 0.4], sensitive_features=list("aaabbb"),
    ...     income=[30] * 6, utility=fs.LogUtility(10),
    ... ).marked
    array([ True, False])
    """
    columns = {"sensitive_features": sensitive_features, "income": income, "loan": loan_of(utility)}
    check_aligned(**columns, sample_weight=sample_weight)
    # A path may start at an infinite tolerance, the unconstrained rule.
    limits = as_floats(tolerances, "tolerances", (None,), finite=False).copy()
    if not limits.size or np.isnan(limits).any():
        raise InputError("tolerances is empty or holds NaN. Give a number for each row of approvals.")
    groups, gains = as_groups(sensitive_features), utility.gains(income)
    stakes = as_weights(sample_weight, len(gains)) * gains
    path = as_probabilities(approvals, "approvals", (len(limits), len(gains)))
    utilities = np.array([groups.sums(stakes * approved) for approved in path])

    at_stake = groups.sums(stakes)
    shares = utilities[:, at_stake > 0] / at_stake[at_stake > 0]
    better_at, no_group_gains = np.full(len(limits), np.nan), np.zeros(len(limits), dtype=bool)
    for point, limit in enumerate(limits):
        losses = shares[limits > limit] - shares[point]
        better_at[point] = np.fmin.reduce(limits[limits > limit][losses.min(1) > ROUNDING], initial=np.nan)
        no_group_gains[point] = ((losses.min(1) >= -ROUNDING) & (losses.max(1) > ROUNDING)).any()
    return LevellingDown(limits, groups.names, utilities, better_at, no_group_gains)
