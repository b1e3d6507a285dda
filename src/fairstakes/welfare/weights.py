"""The welfare weights under which a planner would decide as a classifier does (Theorem 3.1).

`weight = k·f(margin) / gain`, for any positive, increasing `f`. The data does not identify `f`, so a group's
share of the weight comes with its range over all of them. Every such `f` is a positive mix of steps
`[margin ≥ t]`, and a ratio of mixes lies between the steps' own ratios: the range runs from the least to the
greatest, over `t`, of the group's share of `Σ 1/gain` among those with `margin ≥ t`.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from fairstakes.arrays import (
    Floats,
    RowLabels,
    as_floats,
    as_probabilities,
    as_weights,
    check_aligned,
    ratio,
    row_labels,
)
from fairstakes.errors import InputError
from fairstakes.groups import Groups, as_groups, as_text, group_frame
from fairstakes.ranking import ROUNDING, Ranking, rank
from fairstakes.welfare.planner import Match, match
from fairstakes.welfare.utilities import Utility, loan_of

if TYPE_CHECKING:
    import altair as alt
    import pandas as pd

MarginFunction = Literal["percentile"] | Callable[[Floats], ArrayLike]


@dataclass(frozen=True, eq=False, repr=False)
class Shares:
    """Each group's share of the welfare weight.

    Attributes
    ----------
    names : tuple
        The groups, in the order of every array here.
    people : ndarray
        The number of people in each.
    share : ndarray
        The group's share of all weight, under the chosen `f`.
    lowest, highest : ndarray
        The least and the greatest share that any `f` gives it. This is no confidence interval.
    weight_at_equal_margin : ndarray
        A member's mean weight over anyone's, were all margins equal. It does not depend on `f`.
    """

    names: tuple[Hashable, ...]
    people: Floats
    share: Floats
    lowest: Floats
    highest: Floats
    weight_at_equal_margin: Floats

    def to_frame(self) -> "pd.DataFrame":
        """The figures as a table.

        Returns
        -------
        pandas.DataFrame
            A row for each group, and a column for each attribute.
        """
        return group_frame(self.names, {key: value for key, value in vars(self).items() if key != "names"})

    def plot(self) -> "alt.TopLevelMixin":
        """The figures as a chart.

        Returns
        -------
        altair.Chart
            A bar for each group's share, with its range over every `f`.
        """
        from fairstakes.charts.basic import bars

        rows = [
            {"group": str(name), "share": share, "lowest": low, "highest": high}
            for name, share, low, high in zip(self.names, self.share, self.lowest, self.highest, strict=True)
        ]
        title = "Share of welfare weight, with its range over all f"
        return bars(rows, label="group", value="share", value_title=title, low="lowest", high="highest")

    def __repr__(self) -> str:
        return as_text(self.to_frame())


@dataclass(frozen=True, eq=False, repr=False)
class ImpliedWeights:
    """The welfare weights that a classifier implies.

    Attributes
    ----------
    values : ndarray of shape (n,)
        The weight of each person in a row. The weights sum to 1 over people.
    gains : ndarray of shape (n,)
        Each person's gain in utility from approval.
    margins : ndarray of shape (n,)
        The classifier's margins.
    """

    values: Floats
    gains: Floats
    margins: Floats
    _people: Floats
    _ranking: Ranking
    _rows: RowLabels

    def shares(self, groups: Any) -> Shares:
        """Each group's share of the weight.

        Parameters
        ----------
        groups : array-like of shape (n,) or (n, k)
            Each row's group, or its band from `income_bands`. Several columns are crossed.

        Returns
        -------
        Shares
            The shares, each with its range over every `f`.
        """
        check_aligned(margins=self._rows, groups=groups)
        grouped = as_groups(groups, at_least=1, name="groups")
        people = grouped.sums(self._people)
        inverse = self._people * (self.gains.min() / self.gains)
        lowest, highest = _share_range(inverse, grouped, self._ranking)
        share = grouped.sums(self._people * self.values)
        at_equal_margin = ratio(grouped.sums(inverse) / inverse.sum(), people / people.sum())
        # Rounding must not leave a share outside its own range.
        return Shares(
            grouped.names, people, share, np.fmin(lowest, share), np.fmax(highest, share), at_equal_margin
        )

    def match(self, approved: ArrayLike | None = None) -> Match:
        """Solve the planner's problem under these weights, and compare it with the classifier's decisions.

        Parameters
        ----------
        approved : array-like of shape (n,), optional
            Approval probabilities, whose sum is the budget. By default, a positive margin approves.

        Returns
        -------
        Match
            True if the decisions are among the planner's best.
        """
        check_aligned(margins=self._rows, approved=approved)
        decisions = as_probabilities(self.margins > 0 if approved is None else approved, "approved")
        return match(self.values, self.gains, decisions, self._people)

    def to_frame(self) -> "pd.DataFrame":
        """The figures as a table.

        Returns
        -------
        pandas.DataFrame
            Each row's margin, gain and weight, under any pandas index of the inputs.
        """
        import pandas as pd

        columns = {"margin": self.margins, "gain": self.gains, "weight": self.values}
        return pd.DataFrame(columns, index=self._rows.index)

    def __repr__(self) -> str:
        low, high = self.values.min(), self.values.max()
        return f"ImpliedWeights({len(self.values):,} rows, weights from {low:.3g} to {high:.3g})"


def implied_weights(
    margins: ArrayLike,
    income: ArrayLike,
    *,
    utility: Utility,
    f: MarginFunction = "percentile",
    flat_top: float = 0.0,
    sample_weight: ArrayLike | None = None,
) -> ImpliedWeights:
    """Find the welfare weights under which a planner would approve the people that a classifier approves.

    A weight is proportional to `f(margin) / gain`. The data does not identify `f`, so quote a group's share
    with its range.

    Parameters
    ----------
    margins : array-like of shape (n,)
        The classifier's margins, higher being nearer to approval.
    income : array-like of shape (n,)
        Each row's income, in the unit of the utility's loan.
    utility : Utility
        What approval is worth to a person, such as `LogUtility(loan=5000)`.
    f : "percentile" or callable, default="percentile"
        The margin's mid-rank percentile, which cannot saturate and compares across classifiers; or any
        positive, increasing function of an array of margins.
    flat_top : float, default=0
        The share of top scorers over whom every `f` is held flat. Without it, the one top scorer stretches
        each share's range to 0 or to 1.
    sample_weight : array-like of shape (n,), optional
        The number of people for whom each row stands.

    Returns
    -------
    ImpliedWeights
        The weights, with `shares(groups)`, `match()` and `to_frame()`.

    Examples
    --------
    >>> import fairstakes as fs
    >>> weights = fs.implied_weights([-1, 1, 2], [10, 20, 30], utility=fs.LogUtility(5))
    >>> weights.values.round(2)
    array([0.05, 0.28, 0.67])
    >>> weights.match().matched
    True
    """
    rows = row_labels(margins=margins, income=income, loan=loan_of(utility), sample_weight=sample_weight)
    margin = as_floats(margins, "margins", (None,)).copy()
    people = as_weights(sample_weight, len(margin)).copy()
    gains = utility.gains(income)
    if not 0 <= as_floats(flat_top, "flat_top", ()) < 1:
        raise InputError(f"flat_top is {flat_top}, but is a share of people: give at least 0, and below 1.")
    ranking = rank(margin, people).with_top_tied(flat_top)
    priority = priorities(f, ranking)
    values = priority / priority.max() * (gains.min() / gains)
    return ImpliedWeights(values / (people @ values), gains, margin, people, ranking, rows)


def priorities(f: MarginFunction, ranking: Ranking) -> Floats:
    """`f(margin)` for each row."""
    if not callable(f):
        if f != "percentile":
            raise InputError(f'f is {f!r}, but must be "percentile" or a function of an array of margins.')
        return ranking.percentiles()
    by_tier = ranking.ordered[ranking.starts]
    values = as_floats(f(by_tier), "f(margins)", by_tier.shape)
    if values.min() <= 0 or (values[:-1] > values[1:] * (1 + ROUNDING)).any():
        raise InputError(
            f"f must be positive and increasing on the margins, which run from {by_tier[0]:g} to "
            f'{by_tier[-1]:g}. Rescale them inside f, or use f="percentile".'
        )
    return values[ranking.levels]


def _share_range(inverse: Floats, groups: Groups, ranking: Ranking) -> tuple[Floats, Floats]:
    # Going down the tiers, a group's share rises only at one that holds a member. So the share is greatest
    # at such a tier, and least just before one or at the very end.
    order = ranking.order[::-1]
    inverse, from_top = inverse[order], len(ranking.starts) - 1 - ranking.levels[order]
    total = np.append(0.0, np.cumsum(np.bincount(from_top, inverse)))
    lowest, highest = np.empty((2, len(groups.names)))
    for group, rows in enumerate(Groups(groups.codes[order], groups.names).members()):
        held, tier = np.append(0.0, np.cumsum(inverse[rows])), from_top[rows]
        lowest[group] = np.fmin.reduce(ratio(held[:-1], total[tier]), initial=held[-1] / total[-1])
        highest[group] = np.fmax.reduce(ratio(held[1:], total[tier + 1]), initial=0.0)
    return lowest, np.minimum(highest, 1.0)
