"""The planner's problem: choose `approved` in [0, 1] to maximise `Σ weight·gain·approved` on a budget.

Every approval costs one unit, so the knapsack is solved by serving the highest `weight·gain` first.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from fairstakes.arrays import Floats, Ints, as_floats, as_weights, check_aligned
from fairstakes.errors import InputError
from fairstakes.ranking import ROUNDING, rank


def planner_allocation(
    weights: ArrayLike, gains: ArrayLike, budget: float, *, sample_weight: ArrayLike | None = None
) -> Floats:
    """Approve the people who add most to weighted welfare, within a budget of approvals.

    Parameters
    ----------
    weights : array-like of shape (n,), or float
        Each person's welfare weight, or one number for the utilitarian planner.
    gains : array-like of shape (n,)
        Each person's gain in utility from approval.
    budget : float
        The number of people to approve.
    sample_weight : array-like of shape (n,), optional
        The number of people for whom each row stands.

    Returns
    -------
    ndarray of shape (n,)
        Each row's chance of approval. People tied at the last place share it.

    Examples
    --------
    >>> import fairstakes as fs
    >>> fs.planner_allocation(1, gains=[3, 2, 2, 1], budget=2)
    array([1. , 0.5, 0.5, 0. ])
    """
    check_aligned(weights=weights, gains=gains, sample_weight=sample_weight)
    gain = as_floats(gains, "gains", (None,))
    weight = as_floats(weights, "weights", gain.shape if np.ndim(weights) else ())
    people = as_weights(sample_weight, len(gain))
    if (weight < 0).any() or (gain < 0).any():
        raise InputError("weights or gains holds a negative number. Both must be 0 or more.")
    if not 0 <= as_floats(budget, "budget", ()) <= people.sum() * (1 + ROUNDING):
        raise InputError(f"budget is {budget}, but counts approvals: give 0 to {people.sum():g}.")
    return rank(weight * gain, people).top(budget)


@dataclass(frozen=True, eq=False)
class Match:
    """Whether a classifier's decisions solve the planner's problem at their own budget (Theorem 3.1).

    Attributes
    ----------
    matched : bool
        Whether they do. The object itself has this truth value.
    budget : float
        The number of people whom the classifier approves.
    mismatched : ndarray
        The rows that the planner decides otherwise, leaving out those between whom it is indifferent.
    allocation : ndarray of shape (n,)
        The planner's approval probabilities.
    utilitarian : ndarray of shape (n,)
        Those of a planner who weighs everyone alike, with the same budget.
    """

    matched: bool
    budget: float
    mismatched: Ints
    allocation: Floats = field(repr=False)
    utilitarian: Floats = field(repr=False)

    def __bool__(self) -> bool:
        return self.matched


def match(weights: Floats, gains: Floats, approved: Floats, people: Floats) -> Match:
    """Solve the planner's problem on arrays that are already checked, and compare it with the decisions."""
    budget = float(people @ approved)
    allocation = planner_allocation(weights, gains, budget, sample_weight=people)
    # Rows that weigh less than the budget's rounding error cannot count as mismatched.
    differs = people * np.abs(allocation - approved) > 2 * ROUNDING * people.sum()
    mismatched = np.flatnonzero(differs & ((allocation == 0) | (allocation == 1)))
    utilitarian = planner_allocation(1.0, gains, budget, sample_weight=people)
    return Match(not mismatched.size, budget, mismatched, allocation, utilitarian)
