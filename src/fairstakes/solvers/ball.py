"""The problem that the frontier's solvers share, and the form of their answers.

    maximise  target·w − curvature·‖w‖²/2   over   ‖w‖ ≤ 1,  signs·w ≥ 0,  gap(w) ≤ tolerance

Curvature 1 asks for the nearest point to `target`, and curvature 0 for the farthest along it. Beside each
rule a solver returns a ceiling: the value of the Lagrangian dual at its multipliers, which no feasible rule
can exceed. Ceiling minus value is the duality gap.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from fairstakes.arrays import Floats

# Relative sizes below this are taken for rounding error.
ROUNDING = 1e-13


def lengths(vectors: Floats) -> Floats:
    found: Floats = np.sqrt(np.vecdot(vectors, vectors))
    return found


@dataclass(frozen=True, eq=False)
class Goal:
    target: Floats
    curvature: float
    # For each coefficient: 1 if it may not be negative, -1 if it may not be positive, else 0.
    signs: Floats

    def start(self) -> Floats:
        """The target without its wrong-signed entries."""
        return np.where(self.signs * self.target < 0, 0.0, self.target)

    def best(self) -> Floats:
        """The solution at infinite tolerance."""
        start = self.start()
        return start / (max(self.curvature, float(lengths(start))) or 1.0)

    def values(self, rules: Floats) -> Floats:
        found: Floats = np.vecdot(rules, self.target - self.curvature / 2 * rules)
        return found

    def peaks(self, targets: Floats) -> Floats:
        """The greatest value on the whole ball, were each of these the target."""
        length = lengths(targets)
        if not self.curvature:
            return length
        radius = np.minimum(length / self.curvature, 1.0)
        return radius * (length - self.curvature / 2 * radius)

    def walls(self) -> Floats:
        """The sign limits as rows, with `walls @ w ≤ 0`."""
        limited = self.signs.nonzero()[0]
        walls = np.zeros((len(limited), len(self.signs)))
        walls[np.arange(len(limited)), limited] = -self.signs[limited]
        return walls


@dataclass(frozen=True, eq=False)
class Solution:
    rules: Floats
    ceilings: Floats


class Solver(Protocol):
    def solve(self, tolerances: Floats) -> Solution:
        """Solve at tolerances that bind, that is, below the gap of `goal.best()`."""
