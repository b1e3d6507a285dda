"""Whom a rule approves, by group: sums that add up across batches, and the rates that follow from them."""

from dataclasses import dataclass
from enum import IntEnum, auto
from statistics import NormalDist

import numpy as np

from fairstakes.arrays import Bools, Floats, ratio
from fairstakes.assess.lineup import PROFIT
from fairstakes.estimate.moments import Segments
from fairstakes.estimate.population import Split
from fairstakes.parity.intervals import Estimate, rate_ratio, wilson

# How many of the most approved groups the ratio's lower limit tries as the highest.
_RIVALS_FOR_HIGHEST = 4


class Amount(IntEnum):
    """What is summed. `*_ROWS` are unweighted, and `BEFORE` is what the baseline approves."""

    WEIGHT = 0
    SQUARED_WEIGHT = auto()
    OUTCOME = auto()
    BEFORE = auto()
    PROFIT = auto()
    ROWS = auto()
    OUTCOME_ROWS = auto()
    BEFORE_ROWS = auto()


def decision_sums(segments: Segments, approved: Bools) -> Floats:
    """(blocks, groups, 1 + rules, amounts): over everyone, and then over those whom each rule approves."""
    rows = segments.rows
    weights, shares, outcome = rows.weights, rows.shares, np.nan_to_num(rows.outcome)
    by_weight = (
        weights,
        weights**2,
        weights * outcome,
        weights * approved[0],
        weights * rows.named.get(PROFIT, 0),
    )
    amounts = np.stack([*by_weight, shares, shares * outcome, shares * approved[0]])
    return segments.products(np.vstack([np.ones(len(rows)), approved]), amounts)


@dataclass(frozen=True)
class Decisions:
    """One rule's decisions. The sums are (blocks, groups, amounts), and `people` is by group."""

    everyone: Floats
    approved: Floats
    people: Floats

    def __add__(self, other: "Decisions") -> "Decisions":
        return Decisions(
            self.everyone + other.everyone, self.approved + other.approved, self.people + other.people
        )

    def of_everyone(self, amount: Amount) -> Floats:
        return np.asarray(self.everyone[..., amount].sum(axis=0))

    def of_approved(self, amount: Amount) -> Floats:
        return np.asarray(self.approved[..., amount].sum(axis=0))

    def overall(self, amount: Amount, split: Split) -> float:
        """The approved people's total, for each unit of everyone's weight."""
        return float(
            self.of_approved(amount)[split.groups].sum() / self.of_everyone(Amount.WEIGHT)[split.groups].sum()
        )

    @property
    def rates(self) -> Floats:
        return np.minimum(ratio(self.of_approved(Amount.WEIGHT), self.of_everyone(Amount.WEIGHT)), 1)

    @property
    def effective_sizes(self) -> Floats:
        """How many independent, equally weighted people would pin each group's rate down as well.

        With a row for each person this is Kish's size. A person's rows all lie in one block, so with several
        rows for each it comes from the variance between blocks.
        """
        weights, rates, blocks = self.everyone[..., Amount.WEIGHT], self.rates, len(self.everyone)
        kish = ratio(weights.sum(axis=0) ** 2, self.of_everyone(Amount.SQUARED_WEIGHT))
        fewest = kish * np.minimum(ratio(self.people, self.of_everyone(Amount.ROWS)), 1)
        squares = ((self.approved[..., Amount.WEIGHT] - rates * weights) ** 2).sum(axis=0)
        # Taking 3 from the blocks allows for this variance being an estimate itself.
        by_blocks = (
            ratio(rates * (1 - rates) * weights.sum(axis=0) ** 2, squares) * max(blocks - 3, 0) / blocks
        )
        return np.asarray(np.fmin(np.fmax(by_blocks, fewest), kish))

    def intervals(self, confidence: float, optimism: Floats | float = 0.0) -> Estimate:
        """Each group's rate, between one-sided limits."""
        rates = np.clip(self.rates + optimism, 0, 1)
        return wilson(rates, self.effective_sizes, NormalDist().inv_cdf(confidence) or 1e-12)


def approval_ratio(rates: Floats, split: Split) -> float:
    """The lowest compared group's rate over the highest; NaN if nobody is approved."""
    own = rates[split.compared]
    return float(own.min() / own.max()) if own.max() > 0 else np.nan


def ratio_at_least(rates: Estimate, split: Split, among: Bools | None = None) -> float:
    """A lower limit on the approval ratio, over the pairs [lower, higher] that `among` marks, or over all.

    The ratio is the least of the pairs', so one pair's level of confidence holds for it with no correction.
    """
    groups, least = np.array(split.compared), 1.0
    rivals = {
        *groups[np.argsort(-rates.high[groups])[:_RIVALS_FOR_HIGHEST]],
        groups[rates.value[groups].argmax()],
    }
    for highest in rivals:
        lower = groups[groups != highest] if among is None else groups[among[groups, highest]]
        least = min(least, np.nan_to_num(rate_ratio(rates, highest).low[lower]).min(initial=1))
    return float(least)


def ratio_at_most(decisions: Decisions, split: Split, confidence: float) -> float:
    """An upper limit on the approval ratio. The pair that looks widest was picked from many, so it is corrected."""
    groups = np.array(split.compared)
    rates = decisions.intervals(1 - (1 - confidence) / (len(groups) * (len(groups) - 1) / 2))
    highest = groups[rates.value[groups].argmax()]
    return float(np.nanmin(rate_ratio(rates, highest).high[groups], initial=1))
