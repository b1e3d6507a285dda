"""A list of constraints, in the terms that the frontier's solvers understand.

    ‖w‖ ≤ 1
    signs·w ≥ 0                                   entry by entry
    rows @ w ≤ offsets + heights·tolerance
    wᵀ·cap·w ≤ 1                                  for each of `caps`
    ‖(l1_maps[g] − l1_maps[h]) @ w‖₁ ≤ tolerance    for every pair g < h
    quadratic_gaps.values(w) ≤ tolerance

A `Constraint` states itself by adding to these. Each must allow the zero rule, and any shrunken copy of a
rule that it allows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Protocol, Self

import numpy as np

from fairstakes.arrays import Bools, Floats
from fairstakes.solvers.frontier_problem import VANISHED, lengths
from fairstakes.solvers.quadratic_forms import QuadraticGaps


class Constraint(Protocol):
    def add_to(self, feasible: "FeasibleSet") -> "FeasibleSet":
        """The set, cut down by this constraint."""

    def enforce(self, rules: Floats, tolerances: Floats) -> Floats:
        """The rules, (K, d), without whatever excess over this constraint a solver left."""


@dataclass(frozen=True, eq=False)
class FeasibleSet:
    signs: Floats
    # Of unit length.
    rows: Floats
    offsets: Floats
    heights: Floats
    caps: tuple[Floats, ...] = ()
    l1_maps: Floats | None = None
    quadratic_gaps: QuadraticGaps = field(default_factory=QuadraticGaps)
    # Scaling a rule by t scales its gap by t to this power.
    degree: int = 1
    # The rounding error in the gap of a unit rule.
    noise: float = 0.0
    # Where a tolerance of zero leaves a subspace, the maps that agree on it.
    equal_maps: Floats | None = None
    constraints: Sequence[Constraint] = ()

    @classmethod
    def of(cls, dimension: int, constraints: Sequence[Constraint] = ()) -> "FeasibleSet":
        ball = FeasibleSet(np.zeros(dimension), np.zeros((0, dimension)), np.zeros(0), np.zeros(0))
        return reduce(cls.including, constraints, ball)

    def including(self, constraint: Constraint) -> "FeasibleSet":
        return constraint.add_to(replace(self, constraints=(*self.constraints, constraint)))

    def with_rows(
        self, rows: Floats, *, offsets: Floats | float = 0.0, heights: Floats | float = 0.0
    ) -> Self:
        """Add the limits `rows @ w ≤ offsets + heights·tolerance`. No row may be zero."""
        sizes = lengths(rows)
        return replace(
            self,
            rows=np.concatenate([self.rows, rows / sizes[:, None]]),
            offsets=np.append(self.offsets, offsets / sizes),
            heights=np.append(self.heights, heights / sizes),
        )

    def with_signs(self, signs: Floats) -> Self:
        """Add sign limits, which are rows too."""
        return replace(self.with_rows(sign_rows(signs)), signs=signs)

    @property
    def homogeneous(self) -> bool:
        """Whether, but for the ball, the set only grows in proportion as the tolerance rises."""
        return not self.caps and not self.offsets.any()

    @property
    def only_sign_rows(self) -> bool:
        return len(self.rows) == np.count_nonzero(self.signs)

    def row_bounds(self, tolerance: float) -> Floats:
        return self.offsets + self.heights * tolerance

    def enforce(self, rules: Floats, tolerances: Floats) -> Floats:
        """The rules, (K, d), without whatever excess over the constraints or the ball a solver left."""
        for constraint in self.constraints:
            rules = constraint.enforce(rules, tolerances)
        # Adding zero turns -0.0 into 0.0.
        return rules / np.maximum(lengths(rules), 1.0)[:, None] + 0.0

    def is_subspace(self, tolerances: Floats, radius: float) -> Bools:
        """Where the gap allows only `span`, which has no interior for a solver to work in."""
        return (tolerances <= self.noise * radius**self.degree) & (self.equal_maps is not None)

    @cached_property
    def span(self) -> Floats:
        """Orthonormal columns that span the rules under which all `equal_maps` agree."""
        assert self.equal_maps is not None
        stacked = (self.equal_maps[1:] - self.equal_maps[0]).reshape(-1, len(self.signs))
        _, singular, axes = np.linalg.svd(np.linalg.qr(stacked, mode="r"))
        return axes[np.count_nonzero(singular > self.noise ** (1 / self.degree)) :].T

    def in_span(self) -> "FeasibleSet":
        """The set at a tolerance of zero, in the coordinates of `span`."""
        rows = self.rows @ self.span
        crossed = lengths(rows) > VANISHED
        inner = FeasibleSet.of(self.span.shape[1]).with_rows(rows[crossed], offsets=self.offsets[crossed])
        return replace(inner, caps=tuple(self.span.T @ cap @ self.span for cap in self.caps))


def sign_rows(signs: Floats) -> Floats:
    """Sign limits as unit rows, with `rows @ w ≤ 0`."""
    limited = signs.nonzero()[0]
    rows = np.zeros((len(limited), len(signs)))
    rows[np.arange(len(limited)), limited] = -signs[limited]
    return rows


def within_signs(vector: Floats, signs: Floats) -> Floats:
    """The vector without its wrong-signed entries."""
    return np.where(signs * vector < 0, 0.0, vector)
