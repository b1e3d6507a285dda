"""People in order of a score, with tied people kept together in tiers.

Scores are tied when they differ only by rounding, as 0.3 and 0.1 + 0.2 do. Rounding is relative to a score's
size, so the unit does not matter. Scores of both signs come from sums that cancel, so those near zero are
only as exact as typical ones. A tier is never wider than rounding, however densely the scores lie.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairstakes.arrays import Bools, Floats, Ints

# Sums of weights that differ by less than this share are equal but for rounding.
ROUNDING = 1e-12
# The same for scores: about 500 units in the last place.
_TIED = 1e-13
# Cut-offs avoid the exact middle of two tiers, where a new applicant's whole-number feature could land.
_NEARLY_HALF = 0.4987654321


@dataclass(frozen=True, eq=False)
class Ranking:
    """Rows in tiers of tied scores. A tier's level counts from 0, at the lowest score."""

    # The rows from the lowest score up, and their scores.
    order: Ints
    ordered: Floats
    # The position in `order` at which each tier starts.
    starts: Ints
    weights: Floats

    @cached_property
    def levels(self) -> Ints:
        """Each row's level."""
        rises = np.zeros(len(self.order), dtype=bool)
        rises[self.starts[1:]] = True
        levels = np.empty_like(self.order)
        levels[self.order] = np.cumsum(rises)
        return levels

    @cached_property
    def weights_by_level(self) -> Floats:
        weights = self.weights[self.order].astype(np.float64, copy=False)
        return weights if len(self.starts) == len(weights) else np.add.reduceat(weights, self.starts)

    @cached_property
    def edges(self) -> Floats:
        """A score between each two tiers, rising."""
        return self._edge_below(self.starts[1:])

    def percentiles(self) -> Floats:
        """The share of people below each row, with half of those tied with it."""
        return share_below(self.weights_by_level)[self.levels]

    def top(self, budget: float) -> Floats:
        """Approval probabilities that spend the budget from the top. The last tier shares what is left."""
        ahead, people = self._ahead(), self.weights_by_level[::-1]
        nearest = _nearest(ahead, budget)
        left = (nearest if abs(nearest - budget) <= ROUNDING * budget else budget) - ahead
        served = (left[1:] >= 0) & (left[:-1] > 0)
        chances = np.divide(left[:-1], people, out=served.astype(float), where=(left[:-1] > 0) & ~served)
        return np.asarray(np.minimum(chances, 1)[::-1][self.levels])

    def cut_off(self, approval_rate: float) -> float:
        """The score above which the share of people is nearest the rate. Of two as near, the lower."""
        ahead = self._ahead()
        wanted = approval_rate * ahead[-1]
        most = wanted + abs(_nearest(ahead, wanted) - wanted) + ROUNDING * ahead[-1]
        lowest_approved = len(ahead) - int(ahead.searchsorted(most, "right"))
        if 0 < lowest_approved < len(self.starts):
            return float(self._edge_below(self.starts[[lowest_approved]])[0])
        lowest, highest = self.ordered[0], self.ordered[-1]
        beyond = max(abs(lowest), abs(highest)) or 1.0
        return float(highest + beyond if lowest_approved else lowest - beyond)

    def with_top_tied(self, share: float) -> "Ranking":
        """The same, with the fewest top tiers that hold this share of people merged into one."""
        ahead = self._ahead()
        merged = max(int(np.searchsorted(ahead, (share - ROUNDING) * ahead[-1])), 1)
        if merged == 1:
            return self
        return Ranking(self.order, self.ordered, self.starts[: 1 - merged], self.weights)

    def _ahead(self) -> Floats:
        """The weight of the top 0, 1, 2, … tiers."""
        return np.append(0.0, np.cumsum(self.weights_by_level[::-1]))

    def _edge_below(self, starts: Ints) -> Floats:
        below, above = self.ordered[starts - 1], self.ordered[starts]
        return below + _NEARLY_HALF * (above - below)


def rank(values: Floats, weights: Floats | None = None) -> Ranking:
    """Rank one or more finite values. Without weights, each row is one person."""
    order = np.argsort(values)
    ordered = values[order]
    starts = np.flatnonzero(_starts_a_tier(ordered))
    return Ranking(order, ordered, starts, np.ones(len(order)) if weights is None else weights)


def share_below(weights_by_level: Floats | Ints) -> Floats:
    """For each level, the share of the weight that lies below it, with half of its own."""
    return np.asarray((np.cumsum(weights_by_level) - weights_by_level / 2) / weights_by_level.sum())


def _nearest(rising: Floats, value: float) -> float:
    place = int(rising.searchsorted(value))
    return float(min(rising[max(place - 1, 0) : place + 1], key=lambda found: abs(found - value)))


def _starts_a_tier(ordered: Floats) -> Bools:
    starts = np.append(True, ordered[1:] > ordered[:-1])
    distinct = ordered if starts.all() else ordered[starts]
    # Quartiles give the typical size, so that a few huge scores cannot tie all the others.
    quarter = len(ordered) // 4
    typical = max(-ordered[quarter], ordered[-1 - quarter]) if ordered[0] < 0 < ordered[-1] else 0.0
    rounding = _TIED * np.maximum(np.abs(distinct[1:]), typical)
    close = np.flatnonzero(np.diff(distinct) <= rounding)
    if close.size:
        # A run of close neighbours is a tie only if its two ends are close too.
        first = np.append(True, np.diff(close) > 1)
        lows, highs = close[first], close[np.append(first[1:], True)]
        narrow = distinct[highs + 1] - distinct[lows] <= rounding[lows]
        starts[np.flatnonzero(starts)[close[narrow[np.cumsum(first) - 1]] + 1]] = False
    return starts
