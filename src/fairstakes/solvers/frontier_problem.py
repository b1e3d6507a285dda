"""The problem that the frontier's solvers share, and the form of their answers.

    maximise  target·w − curvature·‖w‖²/2   over the rules w of a feasible set inside the unit ball

Curvature 1 asks for the nearest point to `target`, and curvature 0 for the farthest along it. Beside each
rule a solver returns a dual bound: the value of the Lagrangian dual at its multipliers, which no feasible
rule can exceed. The dual bound less the rule's value is the duality gap.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from fairstakes.arrays import Floats

# Relative sizes below this are taken for rounding error.
ROUNDING = 1e-13
# A projection this much shorter than its target is taken for zero.
VANISHED = 1e-9
# Stands in for a divisor of zero.
TINY = 1e-150


def lengths(vectors: Floats) -> Floats:
    found: Floats = np.sqrt(np.vecdot(vectors, vectors))
    return found


@dataclass(frozen=True, eq=False)
class Goal:
    target: Floats
    curvature: float

    def values(self, rules: Floats) -> Floats:
        found: Floats = np.vecdot(rules, self.target - self.curvature / 2 * rules)
        return found

    def rule_along(self, projection: Floats) -> Floats:
        """The best rule in a cone, given the target's projection onto that cone."""
        return projection / (max(self.curvature, float(lengths(projection))) or 1.0)

    def peaks(self, targets: Floats) -> Floats:
        """The greatest value on the whole ball, were each of these the target."""
        length = lengths(targets)
        if not self.curvature:
            return length
        radius = np.minimum(length / self.curvature, 1.0)
        return radius * (length - self.curvature / 2 * radius)


@dataclass(frozen=True, eq=False)
class Solution:
    rules: Floats
    dual_bounds: Floats


class Solver(Protocol):
    def solve(self, tolerances: Floats) -> Solution:
        """Solve at tolerances that bind, that is, below the gap of the best rule at infinite tolerance."""
