"""Rules at any tolerance from a piecewise linear path.

For a polyhedral gap, the projection of the target onto {gap ≤ level} is piecewise linear in the level:

    point(level) = base + level·slope,   base ⟂ slope.

The gap is homogeneous, so the solution on the ball is a point of that path divided by some `scale`:

    rule = base/scale + tolerance·slope,   scale = max(curvature, ‖base‖/√(1 − tolerance²‖slope‖²)).

The multipliers at a knot are summed up by a `pull` and a `price`, with pull·w ≤ price·gap(w) for every w
of the right signs. Mixtures of knots keep that inequality, and so give the ceiling.
"""

from dataclasses import dataclass

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.solvers.ball import Goal, Solution, lengths

TINY = 1e-150
# A base this much shorter than the target is rounding error: its segment points at zero.
VANISHED = 1e-9


@dataclass(frozen=True, eq=False)
class Segments:
    """Segment k runs from knot k to knot k + 1. Levels fall from the start's gap to zero."""

    goal: Goal
    bases: Floats
    slopes: Floats
    levels: Floats
    pulls: Floats
    prices: Floats

    def solve(self, tolerances: Floats) -> Solution:
        curvature, tops = max(self.goal.curvature, TINY), self.levels[:-1]
        base_lengths, slope_lengths = lengths(self.bases), lengths(self.slopes)
        reached = tops / np.maximum(np.hypot(base_lengths, tops * slope_lengths), curvature)
        segment = np.maximum.accumulate(-reached[1:]).searchsorted(-tolerances, side="right")

        room = np.sqrt(np.maximum(1 - (tolerances * slope_lengths[segment]) ** 2, TINY))
        scale = np.maximum(base_lengths[segment] / room, curvature)
        rules = self.bases[segment] / scale[:, None] + tolerances[:, None] * self.slopes[segment]

        top, following = tops[segment], segment + 1
        span = np.maximum(top - self.levels[following], TINY)
        share = np.minimum(np.maximum(top - tolerances * scale, 0.0), span) / span
        pulls = (1 - share)[:, None] * self.pulls[segment] + share[:, None] * self.pulls[following]
        prices = (1 - share) * self.prices[segment] + share * self.prices[following]
        return Solution(rules, self.goal.peaks(self.goal.target - pulls) + prices * tolerances)
