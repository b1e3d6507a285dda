"""The least-cost point on or under each group's ROC hull, with the groups' rates within a tolerance.

Rates differ by at most `tolerance` when all lie in one window `[low, low + tolerance]`. A small linear
program over mixes of the hulls' corners places each constrained rate's window. Each group's best point inside
the windows is then found in closed form, so parity holds to rounding, not to the solver's tolerance.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.errors import SolverError
from fairstakes.parity.roc import ROUNDING, Hull

# The solver's tolerances are absolute, so costs are scaled to make them negligible.
_TOTAL_COST = 1e6


@dataclass(frozen=True, eq=False)
class Problem:
    hulls: Sequence[Hull]
    # Where both error rates are constrained, the true positive rate comes first.
    rates: tuple[str, ...]
    false_positive_cost: float
    false_negative_cost: float

    def costs(self, hull: Hull) -> Floats:
        missed: Floats = hull.positives[-1] - hull.positives
        return self.false_positive_cost * hull.negatives + self.false_negative_cost * missed

    def gap(self, mixes: Sequence[Floats]) -> float:
        """The largest difference between two groups in a constrained rate."""
        pairs = list(zip(self.hulls, mixes, strict=True))
        return float(max(np.ptp([hull.rates(rate) @ mix for hull, mix in pairs]) for rate in self.rates))

    def solve(self, tolerance: float) -> list[Floats]:
        """For each group, each corner's share in its rule."""
        # Of equally good cut-offs, the one that approves more.
        best = [hull.progress[::-1][self.costs(hull)[::-1].argmin()] for hull in self.hulls]
        mixes = [hull.mix_on(progress) for hull, progress in zip(self.hulls, best, strict=True)]
        if self.gap(mixes) <= tolerance:
            return mixes
        lows = self._place_windows(tolerance)
        if len(lows) == 2:
            # With no false positives, rounding aside, the true positive rate alone places each group.
            lows = self._within_reach(lows[0], lows[1], tolerance) if lows[1] + tolerance else lows[:1]
        mixes = [
            self._best_inside(hull, progress, lows, tolerance)
            for hull, progress in zip(self.hulls, best, strict=True)
        ]
        if not self.gap(mixes) <= tolerance + 1e-9:
            raise SolverError(f"The thresholds leave a gap of {self.gap(mixes):g}, above {tolerance:g}.")
        return mixes

    def _place_windows(self, tolerance: float) -> list[float]:
        from scipy.optimize import milp
        from scipy.sparse import csc_array

        # A column for each corner, then for each window. Each group has a row that sums its mix to 1, and a
        # row for each rate, less the window's low end.
        hulls, windows = [hull.sharp() for hull in self.hulls], len(self.rates)
        rows = np.arange(len(hulls) * (windows + 1), dtype=np.int32).reshape(len(hulls), -1)
        sizes = [len(hull.cut_offs) for hull in hulls]
        rates = [np.concatenate([hull.rates(rate) for hull in hulls]) for rate in self.rates]
        matrix = csc_array(
            (
                np.append(np.column_stack([np.ones(sum(sizes)), *rates]), np.full(rows[:, 1:].size, -1.0)),
                np.append(np.repeat(rows, sizes, axis=0), rows[:, 1:].T),
                np.cumsum([0] + [windows + 1] * sum(sizes) + [len(hulls)] * windows, dtype=np.int32),
            )
        )
        costs = [self.costs(hull) for hull in hulls]
        scale = _TOTAL_COST / sum(cost.max() for cost in costs)
        result = milp(
            np.concatenate([*costs, np.zeros(windows)]) * scale,
            constraints=(matrix, *(np.tile([1] + [end] * windows, len(hulls)) for end in (0.0, tolerance))),
            bounds=(0, 1),
            options={"presolve": False},
        )
        if not result.success:
            raise SolverError(f"The thresholds' linear program was not solved: {result.message}")
        # Beside a flat or steep edge the solver's error in a window can cost dearly, so windows are set from
        # the points it chose. A lower true positive rate, or a higher false one, costs only that error.
        shares, starts = result.x[:-windows].clip(min=0), np.cumsum([0, *sizes[:-1]])
        chosen = [np.add.reduceat(shares * rate, starts) / np.add.reduceat(shares, starts) for rate in rates]
        lows = [chosen[0].min(), *(rate.max() - tolerance for rate in chosen[1:])]
        return [float(low) if low > ROUNDING else 0.0 for low in lows]

    def _within_reach(self, true_low: float, false_low: float, tolerance: float) -> list[float]:
        """The windows, moved by the solver's error at most: up to the diagonal, and down to every hull."""
        reach = min(_height(hull, false_low + tolerance) for hull in self.hulls)
        return [min(max(true_low, false_low - tolerance), reach), false_low]

    def _best_inside(self, hull: Hull, progress: float, lows: list[float], tolerance: float) -> Floats:
        if len(lows) == 2 and lows[1] > 0 and _height(hull, lows[1]) > lows[0] + tolerance + ROUNDING:
            return hull.mix_under(lows[1], lows[0] + tolerance)
        # Cost is convex along the hull, so the best point in a stretch is the nearest to the best of all.
        for rate, low in zip(self.rates, lows, strict=False):
            rates = hull.rates(rate)
            fewest = np.interp(-low, -rates[::-1], hull.progress[::-1])
            progress = min(
                max(progress, float(fewest)), float(np.interp(low + tolerance, rates, hull.progress))
            )
        return hull.mix_on(progress)


def _height(hull: Hull, false_positive_rate: float) -> float:
    rates = hull.rates("false_positive_rate"), hull.rates("true_positive_rate")
    return float(np.interp(false_positive_rate, *rates))
