"""The ellipsoid {w : wᵀQw ≤ β}, held by Q's eigenvalues, and the paper's closed forms on it.

radius   √(β / λ_min(Q))     the length of its longest rule (Lemma A.7)
reach    √(β · vᵀQ⁻¹v)       the most that v·w can be on it (Lemma A.6)
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fairstakes.arrays import Floats


def rounding(terms: Floats) -> float:
    """The size up to which a sum or difference of these matrices cannot be told from zero."""
    return float(terms.shape[-1] * np.finfo(float).eps * max(terms.max(), -terms.min()))


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The positive eigenvalues of a quadratic form, and their unit eigenvectors as rows."""

    values: Floats
    directions: Floats

    @classmethod
    def of_form(cls, form: Floats, noise: float) -> Self:
        values, vectors = np.linalg.eigh(form)
        return cls(values[values > noise], vectors.T[values > noise])

    @classmethod
    def of_factor(cls, factor: Floats, noise: float) -> Self:
        """For Q = factorᵀ·factor, without the digits that forming Q would lose."""
        _, values, vectors = np.linalg.svd(factor, full_matrices=False)
        return cls(values[values > noise] ** 2, vectors[values > noise])

    @property
    def condition(self) -> float:
        """The ellipsoid's longest axis over its shortest."""
        return float(np.sqrt(self.values.max() / self.values.min()))

    @property
    def why_unbounded(self) -> str | None:
        rank, size = self.directions.shape
        if rank == size:
            return None
        return f"The set is unbounded: it limits only {rank} of the rule's {size} directions."

    def why_outside_ball(self, tolerance: float) -> str | None:
        """Lemma A.9: the ellipsoid lies in the unit ball exactly when β ≤ λ_min(Q)."""
        return self.why_unbounded or why_above(tolerance, float(self.values.min()), "ellipsoid")

    def contains(self, rule: Floats, tolerance: float) -> bool:
        return bool(self.values @ (self.directions @ rule) ** 2 <= tolerance)

    def radius(self, tolerance: float) -> float:
        return float(np.sqrt(tolerance / self.values.min()))

    def reach(self, direction: Floats, tolerance: float) -> float:
        return float(np.sqrt(tolerance * ((self.directions @ direction) ** 2 / self.values).sum()))

    def accuracy_bound(self, true_rule: Floats, tolerance: float, *, radii: int, longest: float = 1) -> float:
        if self.contains(true_rule, tolerance):
            return 0.0
        return ellipsoid_accuracy_bound(true_rule, self.radius(tolerance), radii=radii, longest=longest)

    def welfare_bound(self, direction: Floats, tolerance: float) -> float:
        """Table 1's F, which is the loss itself."""
        return max(float(np.linalg.norm(direction)) - self.reach(direction, tolerance), 0.0)

    def restriction_bound(self, objective: str, target: Floats, tolerance: float) -> float:
        """Proposition A.11, for the true rule or the welfare direction."""
        if objective == "welfare":
            return self.welfare_bound(target, tolerance)
        return self.accuracy_bound(target, tolerance, radii=3)


def ellipsoid_accuracy_bound(true_rule: Floats, radius: float, *, radii: int, longest: float = 1) -> float:
    """The form shared by the bounds on accuracy: 2(s + ‖w*‖)(radii·s + min(longest, ‖w*‖)).

    With s the radius, Table 1's E has 2 radii, and Propositions A.5, A.11 and A.13 have 3.
    """
    length = float(np.linalg.norm(true_rule))
    return 2 * (radius + length) * (radii * radius + min(longest, length))


def why_above(tolerance: float, limit: float, shape: str) -> str | None:
    # A limit worked out by hand, such as 3/4, must pass although ours carries rounding.
    if tolerance <= limit * (1 + 1e-12):
        return None
    return f"The {shape} reaches outside the unit ball: the tolerance is above {limit:.6g}."
