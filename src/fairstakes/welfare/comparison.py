"""Who gains and who loses between rules, in approvals and in utility.

A rule is each row's approval probability. Someone's chance of gaining is the rise in that probability, as if
one draw settled both rules' lotteries, and their expected utility moves by that rise times their gain.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from fairstakes.arrays import Floats, as_floats, as_probabilities, as_weights, check_aligned, ratio
from fairstakes.errors import InputError
from fairstakes.groups import Groups, as_groups, as_text, group_frame
from fairstakes.ranking import ROUNDING, Ranking, rank
from fairstakes.welfare.bands import income_bands
from fairstakes.welfare.utilities import Utility, loan_of

if TYPE_CHECKING:
    import altair as alt
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Stakes:
    """What a change of rule does to each group, or to each income band.

    Attributes
    ----------
    names : tuple
        The groups or bands, in the order of every array here.
    people : ndarray
        The number of people in each.
    approval_rate_before, approval_rate_after : ndarray
        The shares approved.
    gained, lost : ndarray
        The sums of the rises, and of the falls, in people's chances of approval.
    utility_before, utility_change : ndarray
        The sum of the approved people's gains in utility, and the change in that sum.
    """

    names: tuple[Hashable, ...]
    people: Floats
    approval_rate_before: Floats
    approval_rate_after: Floats
    gained: Floats
    lost: Floats
    utility_before: Floats
    utility_change: Floats

    def to_frame(self) -> "pd.DataFrame":
        """The figures as a table.

        Returns
        -------
        pandas.DataFrame
            A row for each group or band, and a column for each attribute.
        """
        return group_frame(self.names, {key: value for key, value in vars(self).items() if key != "names"})

    def plot(self) -> "alt.TopLevelMixin":
        """The figures as a chart.

        Returns
        -------
        altair.Chart
            Bars for the approvals that each group or band gains and loses.
        """
        from fairstakes.charts.basic import bars

        rows = [
            {"group": str(name), "change": change, "people": float(people)}
            for name, gained, lost in zip(self.names, self.gained, self.lost, strict=True)
            for change, people in (("gained", gained), ("lost", -lost))
        ]
        return bars(rows, label="group", value="people", value_title="Approvals", colour="change")

    def __repr__(self) -> str:
        return as_text(self.to_frame())


@dataclass(frozen=True, eq=False)
class Effect:
    """One change of rule, seen in two ways.

    Attributes
    ----------
    by_group, by_income : Stakes
        The gains and losses of each group, and of each income band.
    """

    by_group: Stakes
    by_income: Stakes


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Who gains and who loses between two rules.

    Attributes
    ----------
    total : Effect
        From the first rule to the second. Its net changes are the sum of the next two.
    cut_off : Effect or None
        From moving the first rule's cut-off until it approves as many as the second. None without `scores`.
    fairness : Effect or None
        From that moved rule to the second. None without `scores`.
    notes : tuple of str
        Sentences that say when everyone is approved, or nobody gains.
    """

    total: Effect
    cut_off: Effect | None
    fairness: Effect | None
    notes: tuple[str, ...]

    def to_frame(self) -> "pd.DataFrame":
        """The figures as a table.

        Returns
        -------
        pandas.DataFrame
            A row for each effect and each group or income band.
        """
        import pandas as pd

        effects = {"total": self.total, "cut_off": self.cut_off, "fairness": self.fairness}
        tables = {
            (name, by): stakes.to_frame().set_axis(pd.Index(stakes.names, tupleize_cols=False))
            for name, effect in effects.items()
            if effect is not None
            for by, stakes in (("group", effect.by_group), ("income", effect.by_income))
        }
        return pd.concat(tables, names=["effect", "by", "name"])

    def plot(self) -> "alt.TopLevelMixin":
        """The figures as a chart.

        Returns
        -------
        altair.Chart
            The approvals that each group gains and loses: from `fairness` if it is known, else in `total`.
        """
        return (self.fairness or self.total).by_group.plot()

    def __repr__(self) -> str:
        return "\n".join([as_text(self.to_frame()), *self.notes])


def compare_rules(
    before: ArrayLike,
    after: ArrayLike,
    *,
    sensitive_features: Any,
    income: ArrayLike,
    utility: Utility,
    scores: ArrayLike | None = None,
    bands: int | ArrayLike = 5,
    sample_weight: ArrayLike | None = None,
) -> Comparison:
    """Find who gains and who loses between two rules, by group and by income band.

    Parameters
    ----------
    before, after : array-like of shape (n,)
        Each row's approval probability under the first rule, and under the second.
    sensitive_features : array-like of shape (n,) or (n, k)
        Each row's group. Several columns are crossed.
    income : array-like of shape (n,)
        Each row's income, in the unit of the utility's loan.
    utility : Utility
        What approval is worth to a person, such as `LogUtility(loan=5000)`.
    scores : array-like of shape (n,), optional
        The scores on which `before` is one cut-off. With them, the effect of fairness is kept apart from
        that of approving more people or fewer.
    bands : int or array-like, default=5
        As in `income_bands`.
    sample_weight : array-like of shape (n,), optional
        The number of people for whom each row stands.

    Returns
    -------
    Comparison
        Approvals and utility gained and lost, with `to_frame()` and `plot()`.

    Examples
    --------
    >>> import fairstakes as fs
    >>> change = fs.compare_rules(
    ...     [1, 1, 0, 0], [1, 0, 1, 0], sensitive_features=list("aabb"), income=[40, 30, 10, 20],
    ...     utility=fs.LogUtility(10),
    ... )
    >>> change.total.by_group.utility_change.round(2)
    array([-0.29,  0.69])
    """
    check_aligned(
        before=before,
        after=after,
        sensitive_features=sensitive_features,
        income=income,
        loan=loan_of(utility),
        scores=scores,
        sample_weight=sample_weight,
    )
    old, new = as_probabilities(before, "before"), as_probabilities(after, "after")
    people = as_weights(sample_weight, len(old))
    groups, gains = as_groups(sensitive_features), utility.gains(income)
    banded = as_groups(income_bands(income, bands, sample_weight=sample_weight), at_least=1)

    def effect(start: Floats, end: Floats) -> Effect:
        return Effect(*(stakes_of(start, end, by, people, gains) for by in (groups, banded)))

    total, notes = effect(old, new), _notes(old, new, people)
    if not notes and (total.by_group.utility_change <= ROUNDING * total.by_group.utility_before).all():
        notes.append("No group gains in utility from the second rule.")
    if scores is None:
        if abs(extra := people @ (new - old)) > ROUNDING * people.sum():
            notes.append(
                f"The second rule approves {abs(extra):,.6g} {'more' if extra > 0 else 'fewer'} people, so "
                "these figures mix fairness with a move of the cut-off. Pass scores= to keep them apart."
            )
        return Comparison(total, None, None, tuple(notes))
    moved = _checked_ranking(scores, old, people).top(float(people @ new))
    return Comparison(total, effect(old, moved), effect(moved, new), tuple(notes))


def _checked_ranking(scores: ArrayLike, before: Floats, people: Floats) -> Ranking:
    ranking = rank(as_floats(scores, "scores", (None,)), people)
    levels, before = ranking.levels[people > 0], before[people > 0]
    if levels[before < 1].max(initial=0) > levels[before > 0].min(initial=len(people)):
        raise InputError(
            "before is not one cut-off on scores: it refuses someone who scores above someone it approves. "
            "Pass the first rule's own scores or margins, higher being better."
        )
    return ranking


def stakes_of(before: Floats, after: Floats, groups: Groups, people: Floats, gains: Floats) -> Stakes:
    """The stakes of arrays that are already checked."""
    counts, approved, change = groups.sums(people), people * before, people * (after - before)
    return Stakes(
        groups.names,
        counts,
        ratio(groups.sums(approved), counts),
        ratio(groups.sums(people * after), counts),
        groups.sums(np.maximum(change, 0)),
        groups.sums(np.maximum(-change, 0)),
        groups.sums(approved * gains),
        groups.sums(change * gains),
    )


def _notes(before: Floats, after: Floats, people: Floats) -> list[str]:
    before, after = before[people > 0], after[people > 0]
    if (before == after).all():
        return ["The two rules decide alike: nobody gains, and nobody loses."]
    if (after == 1).all():
        return ["The second rule approves everyone."]
    if (after <= before).all():
        return ["Nobody gains from the second rule: it only takes approvals away."]
    return []
