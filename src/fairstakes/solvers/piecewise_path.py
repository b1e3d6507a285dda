"""Rules at any tolerance from a piecewise linear path.

For a polyhedral gap, the projection of the target onto {gap ≤ level} is piecewise linear in the level:

    point(level) = base + level·slope,   base ⟂ slope.

The gap is homogeneous, so the solution on the ball is a point of that path divided by some `scale`:

    rule = base/scale + tolerance·slope,   scale = max(curvature, ‖base‖/√(1 − tolerance²‖slope‖²)).

The multipliers at a knot are summed up by a `subgradient` and a `penalty`, with subgradient·w ≤ penalty·gap(w)
for every w of the right signs. Mixtures of knots keep that inequality, and so give the dual bound.
"""

from dataclasses import dataclass

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.solvers.frontier_problem import TINY, Goal, Solution, lengths


@dataclass(frozen=True, eq=False)
class PiecewisePath:
    """Segment k runs from knot k to knot k + 1. Levels fall from the start's gap to zero."""

    goal: Goal
    bases: Floats
    slopes: Floats
    levels: Floats
    subgradients: Floats
    penalties: Floats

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
        subgradients = (1 - share)[:, None] * self.subgradients[segment] + share[:, None] * self.subgradients[
            following
        ]
        penalties = (1 - share) * self.penalties[segment] + share * self.penalties[following]
        return Solution(rules, self.goal.peaks(self.goal.target - subgradients) + penalties * tolerances)
