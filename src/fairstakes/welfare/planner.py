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
    """Each row's chance of approval, when `budget` people are approved. People tied at the last place share.

    `weights` is each person's welfare weight, or one number for the utilitarian planner.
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
    """Whether a classifier's decisions solve the planner's problem at their own budget (Theorem 3.1)."""

    matched: bool
    budget: float
    # The rows that the planner decides otherwise, leaving aside those between whom it is indifferent.
    mismatched: Ints
    allocation: Floats = field(repr=False)
    # What a planner who weighs everyone alike does with the same budget.
    utilitarian: Floats = field(repr=False)

    def __bool__(self) -> bool:
        return self.matched


def match(weights: Floats, gains: Floats, approved: Floats, people: Floats) -> Match:
    budget = float(people @ approved)
    allocation = planner_allocation(weights, gains, budget, sample_weight=people)
    # The budget is known only to rounding, so it cannot settle rows that weigh less than that.
    differs = people * np.abs(allocation - approved) > 2 * ROUNDING * people.sum()
    mismatched = np.flatnonzero(differs & ((allocation == 0) | (allocation == 1)))
    utilitarian = planner_allocation(1.0, gains, budget, sample_weight=people)
    return Match(not mismatched.size, budget, mismatched, allocation, utilitarian)
