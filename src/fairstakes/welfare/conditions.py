"""The paper's conditions on a weight function, corrected: `∂w/∂margin > 0` and `∂w/∂income = −w·Δu′/Δu`.

Together they say that the planner's priority `w·Δu` rises with the margin and ignores the income. They are
checked in that form, which needs no derivative: every margin is tried at several people's incomes, and at
its owner's.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fairstakes.arrays import Floats, as_floats, check_aligned
from fairstakes.errors import InputError
from fairstakes.welfare.utilities import Utility, loan_of

_INCOMES_TRIED = 5
# Relative differences below this are put down to rounding, in margins and in a user's own formula for Δu.
_ACCURACY = 1e-8


@dataclass(frozen=True)
class WeightConditions:
    """Whether a weight function makes the planner approve by margin. It is true when all three conditions hold.

    Attributes
    ----------
    positive : bool
        Every weight tried is above zero.
    rises_with_margin : bool
        At each income tried, a higher margin has a higher weight (the paper's Equation 2).
    offsets_income : bool
        At each margin, weight times gain is the same at every income (Equation 3).
    income_effect : float
        The largest relative change that income alone makes to weight times gain.
    """

    positive: bool
    rises_with_margin: bool
    offsets_income: bool
    income_effect: float

    @property
    def hold(self) -> bool:
        """Whether all three conditions hold."""
        return self.positive and self.rises_with_margin and self.offsets_income

    def __bool__(self) -> bool:
        return self.hold


def check_weight_function(
    weight: Callable[[Floats, Floats], ArrayLike], margins: ArrayLike, income: ArrayLike, *, utility: Utility
) -> WeightConditions:
    """Check whether a welfare weight function makes the planner approve by margin.

    Parameters
    ----------
    weight : callable
        `weight(margins, incomes)`, which takes two arrays and gives a weight for each row.
    margins : array-like of shape (n,)
        The classifier's margins, higher being nearer to approval.
    income : array-like of shape (n,)
        Each row's income, in the unit of the utility's loan.
    utility : Utility
        What approval is worth to a person, such as `LogUtility(loan=5000)`.

    Returns
    -------
    WeightConditions
        The conditions, tried over these people's margins and incomes.

    Examples
    --------
    >>> import fairstakes as fs
    >>> utility = fs.LogUtility(5)
    >>> def weight(margins, incomes):
    ...     return 2**margins / utility.gains(incomes)
    >>> fs.check_weight_function(weight, [-1, 0, 1], [10, 30, 20], utility=utility).hold
    True
    """
    check_aligned(margins=margins, income=income, loan=loan_of(utility))
    margin, gains = as_floats(margins, "margins", (None,)), utility.gains(income)
    incomes = as_floats(income, "income", (None,))
    if len(np.unique(margin)) < 2:
        raise InputError("margins holds fewer than two values, so it cannot show how the weight changes.")
    order = np.argsort(margin)
    margin, incomes, gains = margin[order], incomes[order], gains[order]

    def priority(at_incomes: Floats, their_gains: Floats) -> Floats:
        return as_floats(weight(margin, at_incomes), "weight's result", margin.shape) * their_gains

    tried = np.argsort(incomes)[np.linspace(0, len(incomes) - 1, _INCOMES_TRIED).astype(np.intp)]
    priorities = np.array(
        [
            *(priority(np.full(len(margin), incomes[row]), gains[row]) for row in tried),
            priority(incomes, gains),
        ]
    )
    sizes = np.abs(priorities).max(axis=0)
    effect = float((np.ptp(priorities, axis=0) / np.where(sizes > 0, sizes, 1)).max())
    apart = np.diff(margin) > _ACCURACY * np.ptp(margin)
    rises = (np.diff(priorities[:-1])[:, apart] > 0).all()
    return WeightConditions(bool((priorities > 0).all()), bool(rises), effect <= _ACCURACY, effect)
