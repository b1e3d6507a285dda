"""The global solution for one quadratic gap, wᵀNw, whether or not N is positive semidefinite.

Along N's eigenvectors, the problem is concave in the squared coefficients and its
constraints are linear in them, so the dual is tight. With `shift = max(−min(eigenvalues), 0)` and the target's
`coordinates`, the solutions form one curve,

    rule(ridge) = stretch · coordinates / (eigenvalues + shift + ridge),   ridge > 0,

where `stretch` is the largest that the ball allows, and at most `(shift + ridge)/curvature`. The gap rises
with the ridge. A table of that curve brackets every tolerance, and Newton's method on log(ridge) finishes.
"""

import math

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.solvers.frontier_problem import Goal, Solution, lengths

# A target with no part along the lowest axis (the "hard case") is given this much, to pick a side.
NUDGE = 1e-11
TABLE_STEP = 0.25
MOST_STEPS = 60


class QuadraticPath:
    def __init__(self, goal: Goal, eigenvalues: Floats, axes: Floats) -> None:
        """The rows of `axes` are orthonormal, and span the target."""
        self.axes = axes
        self.unit = float(abs(eigenvalues).max())
        self.length = float(lengths(goal.target))
        self.curvature = goal.curvature / self.length
        self.coordinates = axes.dot(goal.target) / self.length
        eigenvalues = eigenvalues / self.unit
        lowest = int(eigenvalues.argmin())
        self.shift = max(-eigenvalues.item(lowest), 0.0)
        if self.shift and abs(self.coordinates[lowest]) < NUDGE:
            self.coordinates[lowest] = NUDGE
        self.shifted = eigenvalues + self.shift
        squares = self.coordinates**2
        self.moments = np.array([squares, squares * eigenvalues]).T

        smallest = self.shifted[self.shifted > 0].min(initial=1.0)
        self.table = np.arange(math.log(1e-20 * smallest), math.log(1e14), TABLE_STEP)
        self.gaps = np.maximum.accumulate(self._measure(self.table)[0])

    def solve(self, tolerances: Floats) -> Solution:
        tolerances = tolerances / self.unit
        ridges = np.exp(self._log_ridges(tolerances))
        inverses = 1 / (self.shifted + ridges[:, None])
        directions = self.coordinates * inverses
        totals = self.shift + ridges
        # The dual's best stretch for this ridge. At a root it is the rule's; where the curve ends short of
        # the tolerance, it scales the last rule down.
        reach = directions.dot(self.coordinates)
        stretch = np.sqrt((tolerances + totals) / reach)
        if self.curvature:
            stretch = np.minimum(stretch, totals / self.curvature)
        dual_bounds = stretch * reach + tolerances / stretch + (totals / stretch - self.curvature)

        rules = directions * np.minimum(stretch, 1 / lengths(directions))[:, None]
        return Solution(rules.dot(self.axes), dual_bounds * (self.length / 2))

    def _log_ridges(self, tolerances: Floats) -> Floats:
        above = np.minimum(np.maximum(self.gaps.searchsorted(tolerances), 1), len(self.table) - 1)
        low, high = self.table[above - 1], self.table[above]
        logs: Floats = np.interp(tolerances, self.gaps, self.table)
        # A semidefinite gap is zero only at the curve's end.
        logs[tolerances <= self.gaps[0]] = self.table[0]
        settled = (tolerances <= self.gaps[0]) | (tolerances >= self.gaps[-1])
        slack = 1e-14 * (tolerances + self.shift)
        for _ in range(MOST_STEPS):
            gaps, rises = self._measure(logs)
            excess = gaps - tolerances
            settled |= abs(excess) <= slack
            if settled.all():
                break
            low, high = np.where(excess < 0, logs, low), np.where(excess < 0, high, logs)
            newton = logs - excess / np.maximum(rises, 1e-200)
            inside = (low <= newton) & (newton <= high)
            step = np.where(settled, logs, np.where(inside, newton, (low + high) / 2))
            settled |= abs(step - logs) < np.where(inside, 1e-8, 1e-14)
            logs = step
            if settled.all():
                break
        return logs

    def _measure(self, logs: Floats) -> tuple[Floats, Floats]:
        """The gap at each log(ridge), and its derivative."""
        ridges = np.exp(logs)
        # Ratios in (0, 1] stand for the inverses, whose powers would overflow.
        ratios = ridges[:, None] / (self.shifted + ridges[:, None])
        squares = ratios * ratios
        size, gap = squares.dot(self.moments).T
        size_rise, gap_rise = (squares * (1 - ratios)).dot(self.moments).T
        stretch, stretch_rise = 1 / size, -size_rise / size
        if self.curvature:
            cap = ((1 + self.shift / ridges) / self.curvature) ** 2
            stretch_rise = np.where(cap < stretch, -self.shift / (self.shift + ridges), stretch_rise)
            stretch = np.minimum(cap, stretch)
        return stretch * gap, 2 * stretch * (gap_rise + gap * stretch_rise)
