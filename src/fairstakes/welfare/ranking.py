"""People in order of a value, highest first, with ties kept together."""

from dataclasses import dataclass

import numpy as np

from fairstakes.arrays import Floats, Ints

# Sums of weights that differ by less than this share of the total are equal but for rounding.
ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Ranking:
    """`order` lists the rows, and `tier` numbers their ties from the top. `ahead[k]` people precede tier k.

    `ahead` ends with the total.
    """

    order: Ints
    tier: Ints
    ahead: Floats

    def by_row(self, by_tier: Floats) -> Floats:
        values = np.empty(len(self.order))
        values[self.order] = by_tier[self.tier]
        return values

    def percentiles(self) -> Floats:
        """The share of people below each row, with half of those tied with it."""
        return self.by_row(1 - (self.ahead[:-1] + self.ahead[1:]) / (2 * self.ahead[-1]))

    def top(self, budget: float) -> Floats:
        """Approval probabilities that spend the budget from the top. The last tier shares what is left."""
        nearest = self.ahead[np.abs(self.ahead - budget).argmin()]
        if abs(nearest - budget) <= ROUNDING * self.ahead[-1]:
            budget = nearest
        left, people = budget - self.ahead[:-1], np.diff(self.ahead)
        served = np.divide(left, people, out=(left > 0).astype(float), where=(left > 0) & (left < people))
        return self.by_row(served)

    def with_top_tied(self, share: float) -> "Ranking":
        """The same, with the fewest top tiers that hold this share of people merged into one."""
        last = max(int(np.searchsorted(self.ahead, (share - ROUNDING) * self.ahead[-1])) - 1, 0)
        return Ranking(self.order, np.maximum(self.tier - last, 0), np.append(0.0, self.ahead[last + 1 :]))


def rank(values: Floats, people: Floats, *, tied_within: float = 0.0) -> Ranking:
    """Neighbours are tied when they differ by no more than `tied_within` of their size."""
    order = np.argsort(-values)
    ordered = values[order]
    starts = np.append(True, ordered[1:] < ordered[:-1] - tied_within * np.abs(ordered[:-1]))
    running = np.append(0.0, np.cumsum(people[order]))
    return Ranking(order, np.cumsum(starts) - 1, running[np.append(starts, True)])
