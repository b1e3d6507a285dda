"""The least-cost point on or under each group's ROC hull, with the groups' rates within a tolerance.

Rates differ by at most `tolerance` when all lie in one window `[low, low + tolerance]`. So the windows are
placed first. That is a search along a line for one rate, or for two at a tolerance of 0, and otherwise a small
linear program. Each group's best point inside them then has a closed form, so parity holds to rounding.
"""

from bisect import bisect_left
from collections.abc import Sequence
from math import isqrt
from typing import Any

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.errors import SolverError
from fairstakes.parity.roc import Hull, Mix, mixed
from fairstakes.ranking import ROUNDING

# The linear program's tolerances are absolute, so costs are scaled to make them negligible.
_TOTAL_COST = 1e6


class Problem:
    """The groups' hulls and the constrained rates. Of two rates, the true positive rate comes first."""

    def __init__(
        self,
        hulls: Sequence[Hull],
        rates: tuple[str, ...],
        false_positive_cost: float,
        false_negative_cost: float,
    ) -> None:
        self.hulls, self.rates = hulls, rates
        self.costs = [
            false_positive_cost * hull.negatives + false_negative_cost * (hull.positives[-1] - hull.positives)
            for hull in hulls
        ]
        # Each group's best corner without the constraint. Of equally good ones, the one that approves more.
        self.best = [len(cost) - 1 - int(cost[::-1].argmin()) for cost in self.costs]

    def gap(self, mixes: Sequence[Mix]) -> float:
        """The largest difference between two groups in a constrained rate."""
        pairs = list(zip(self.hulls, mixes, strict=True))
        by_rate = ([mixed(hull.rates[rate], mix) for hull, mix in pairs] for rate in self.rates)
        return max(max(rates) - min(rates) for rates in by_rate)

    def solve(self, tolerance: float) -> tuple[list[Mix], float]:
        """Each group's mix of corners, and the gap that they leave."""
        mixes = [{corner: 1.0} for corner in self.best]
        if (gap := self.gap(mixes)) <= tolerance:
            return mixes, gap
        if len(self.rates) == 1:
            lows = [self._one_window(tolerance)]
        else:
            true_low, false_low = (
                self._two_windows(tolerance) if tolerance else (1.0, self._common_false_rate())
            )
            # The true positive rate's window must reach up to the diagonal, and down to every hull.
            reach = min(hull.height(false_low + tolerance) for hull in self.hulls)
            lows = [min(max(true_low, false_low - tolerance), reach)]
            # With no false positives beyond rounding, the true positive rate alone places each group.
            lows += [false_low] if false_low + tolerance > ROUNDING else []
        mixes = [self._best_inside(group, lows, tolerance) for group in range(len(self.hulls))]
        if not (gap := self.gap(mixes)) <= tolerance + 1e-9:
            raise SolverError(f"The thresholds leave a gap of {gap:g}, above {tolerance:g}.")
        return mixes, gap

    def _best_inside(self, group: int, lows: list[float], tolerance: float) -> Mix:
        hull = self.hulls[group]
        if len(lows) == 2 and lows[1] > 0 and hull.height(lows[1]) > lows[0] + tolerance + ROUNDING:
            return hull.mix_under(lows[1], lows[0] + tolerance)
        return hull.mix_on(float(self._progress_inside(group, lows, tolerance)))

    def _progress_inside(self, group: int, lows: Sequence[Any], tolerance: float) -> Any:
        """The best place on the hull inside the windows, whose low ends may be arrays of candidates."""
        hull = self.hulls[group]
        # Cost is convex along the hull, so the best point in a stretch is the nearest to the best of all.
        progress = hull.progress[self.best[group]]
        for rate, low in zip(self.rates, lows, strict=False):
            rates = hull.rates[rate]
            first = np.interp(-low, -rates[::-1], hull.progress[::-1])
            progress = np.minimum(
                np.maximum(progress, first), np.interp(low + tolerance, rates, hull.progress)
            )
        return progress

    def _bends(self, rate: str) -> Floats:
        return np.concatenate([hull.rates[rate][hull.bends] for hull in self.hulls])

    def _one_window(self, tolerance: float) -> float:
        """Cost is convex in the window's place, and bends only where one of its ends meets a corner."""

        def costs(lows: Floats) -> Any:
            return sum(
                np.interp(self._progress_inside(group, [lows], tolerance), hull.progress, self.costs[group])
                for group, hull in enumerate(self.hulls)
            )

        bends = self._bends(self.rates[0])
        lows = np.sort(np.concatenate([bends, np.maximum(bends - tolerance, 0)]))[::-1]
        if len(lows) > 256:
            stride = isqrt(len(lows))
            coarse = costs(lows[::stride])
            least = np.flatnonzero(coarse <= coarse.min() + ROUNDING * coarse.max())
            lows = lows[max(least[0] - 1, 0) * stride : (least[-1] + 1) * stride + 1]
        return float(lows[costs(lows).argmin()])

    def _common_false_rate(self) -> float:
        """At a tolerance of 0, all groups share one point, on whichever hull is lowest there.

        Moving right pays as long as the lowest hull is short of the corner that would be best for everyone.
        """
        refusing_all, approving_all = (sum(cost.item(end) for cost in self.costs) for end in (0, -1))
        best = []
        for hull in self.hulls:
            true, false = (hull.rates[rate] for rate in self.rates)
            best.append(false.item((approving_all * false - refusing_all * true).argmin()))

        def far_enough(place: float) -> bool:
            return min(zip((hull.height(place) for hull in self.hulls), best, strict=True))[1] <= place

        places: list[float] = sorted({*self._bends(self.rates[1]).tolist(), *best})
        if not (end := bisect_left(places, True, key=far_enough)):
            return 0.0
        left, right = places[end - 1], places[end]
        if right - left <= ROUNDING:
            # A hull can rise steeply over so short a stretch, and going to its end costs nothing.
            return right
        # Between these two places every hull is straight. Find where the lowest of those that are short of
        # their best corner crosses the lowest of those that are past it.
        lines = [(hull.height(left), hull.height(right)) for hull in self.hulls]
        short = [line for line, place in zip(lines, best, strict=True) if place > left]
        past = [line for line, place in zip(lines, best, strict=True) if place <= left]
        share = min((max(_crossing(rising, line) for rising in short) for line in past), default=1.0)
        return right if share == 1 else left + share * (right - left)

    def _two_windows(self, tolerance: float) -> tuple[float, float]:
        from scipy.optimize import milp
        from scipy.sparse import csc_array

        # A column for each corner, then for each window. Each group has a row that sums its mix to 1, and a
        # row for each rate, less the window's low end.
        groups, sizes = len(self.hulls), [len(hull.bends) for hull in self.hulls]
        rows = np.arange(3 * groups, dtype=np.int32).reshape(groups, 3)
        rates = [self._bends(rate) for rate in self.rates]
        matrix = csc_array(
            (
                np.append(np.column_stack([np.ones(sum(sizes)), *rates]), np.full(2 * groups, -1.0)),
                np.append(np.repeat(rows, sizes, axis=0), rows[:, 1:].T),
                np.cumsum([0] + [3] * sum(sizes) + [groups] * 2, dtype=np.int32),
            )
        )
        costs = [cost[hull.bends] for cost, hull in zip(self.costs, self.hulls, strict=True)]
        result = milp(
            np.concatenate([*costs, np.zeros(2)]) * (_TOTAL_COST / sum(cost.max() for cost in costs)),
            constraints=(matrix, *(np.tile([1, end, end], groups) for end in (0.0, tolerance))),
            bounds=(0, 1),
            options={"presolve": False},
        )
        if not result.success:
            raise SolverError(f"The thresholds' linear program was not solved: {result.message}")
        # Beside a flat or steep edge, a small error in a window is costly. So the windows are set from the
        # points that the solver chose, and err towards a lower true positive rate and a higher false one.
        shares, starts = result.x[:-2].clip(min=0), np.cumsum([0, *sizes[:-1]])
        true, false = (
            np.add.reduceat(shares * rate, starts) / np.add.reduceat(shares, starts) for rate in rates
        )
        true_low, false_low = (
            float(low) if low > ROUNDING else 0.0 for low in (true.min(), false.max() - tolerance)
        )
        return true_low, false_low


def _crossing(rising: tuple[float, float], other: tuple[float, float]) -> float:
    """How far along a stretch one line reaches another, given their heights at its ends. 1 if it never does."""
    behind, ahead = other[0] - rising[0], rising[1] - other[1]
    return 0.0 if behind <= 0 else behind / (behind + max(ahead, 0))
