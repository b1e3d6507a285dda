"""A polyhedron with too many faces to list, and the constraints of it that hold with equality.

    ‖(maps[g] − maps[h]) @ w‖₁ ≤ level  for every pair g < h,      rows @ w ≤ row bounds

A pair at the level is held by one *face*, `signs·(maps[g] − maps[h]) @ w = level`, and by one *kink* for
each entry of its difference that is zero. A kink's multiplier lies between 0 and twice its face's: at 0
the entry leaves zero with its old sign, and at the upper end with the other.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.solvers.feasible_set import FeasibleSet
from fairstakes.solvers.frontier_problem import ROUNDING, lengths
from fairstakes.solvers.row_basis import RowBasis

# Positions in a vector of bounds: a kink's, which is zero; a face's, which is the level; the first row's.
KINK, FACE, FIRST_ROW = 0, 1, 2


def bound_vector(level: float, row_bounds: Floats) -> Floats:
    return np.concatenate([[0.0, level], row_bounds])


@dataclass(frozen=True, eq=False)
class LinearLimits:
    maps: Floats
    # Of unit length.
    rows: Floats
    # The rounding error in a pair's gap, for a unit rule.
    noise: float

    @classmethod
    def of(cls, feasible: FeasibleSet) -> Self:
        if feasible.l1_maps is None:
            return cls(np.zeros((1, 1, len(feasible.signs))), feasible.rows, 1.0)
        return cls(feasible.l1_maps, feasible.rows, feasible.noise)

    @property
    def entry_noise(self) -> float:
        return self.noise / math.sqrt(self.maps.shape[1])


class ActiveSet:
    """The active constraints, `rows @ w = bounds[bound_positions]`, one to a slot. An empty slot has size 0.

    The basis is in the coordinates z of `w = frame @ z`, or in w's own if there is no frame.
    """

    def __init__(self, limits: LinearLimits) -> None:
        self.limits = limits
        groups, entries, dimension = limits.maps.shape
        self.pairs = np.array(np.triu_indices(groups, 1))
        self.frame: Floats | None = None
        self.basis = RowBasis(dimension, np.zeros(dimension))
        self.rows = np.zeros((dimension, dimension))
        self.sizes = np.zeros(dimension)
        # For each slot: the position of its bound, that of its pair or entry, and for a kink its face's slot.
        self.bound_positions, self.positions, self.owners = np.zeros((3, dimension), dtype=np.intp)
        self.is_face, self.is_kink = np.zeros((2, dimension), dtype=bool)
        # For a face, the sign of each entry of its difference, or 0 at a kink.
        self.signs = np.zeros((dimension, entries))
        self.kink_signs = np.zeros(dimension)

    def refactor(self, frame: Floats | None) -> None:
        self.frame = frame
        slots = self.sizes.nonzero()[0]
        framed = self.framed(self.rows[slots])
        self.basis.restart(framed, slots)
        sizes = lengths(framed)
        self.basis.errors[slots] *= sizes / self.sizes[slots]
        self.sizes[slots] = sizes

    def add_row(self, row: int) -> bool:
        return self._add(self.limits.rows[row], FIRST_ROW + row, ROUNDING) is not None

    def add_face(self, pair: int, signs: Floats) -> bool:
        first, second = self.pairs[:, pair]
        row = signs @ (self.limits.maps[first] - self.limits.maps[second])
        slot = self._add(row, FACE, self.limits.noise)
        if slot is not None:
            self.is_face[slot], self.positions[slot], self.signs[slot] = True, pair, signs
        return slot is not None

    def add_kink(self, face: int, entry: int) -> bool:
        first, second = self.pairs[:, self.positions[face]]
        sign = self.signs[face, entry]
        row = sign * (self.limits.maps[second, entry] - self.limits.maps[first, entry])
        slot = self._add(row, KINK, self.limits.entry_noise)
        if slot is not None:
            self.is_kink[slot], self.positions[slot] = True, entry
            self.owners[slot], self.kink_signs[slot] = face, sign
            self.signs[face, entry] = 0.0
        return slot is not None

    def release(self, slot: int) -> None:
        if self.is_face[slot]:
            for kink in (self.is_kink & (self.owners == slot)).nonzero()[0]:
                self.release(kink)
        elif self.is_kink[slot]:
            self.signs[self.owners[slot], self.positions[slot]] = self.kink_signs[slot]
        self.basis.remove(slot)
        self.is_face[slot] = self.is_kink[slot] = False
        self.sizes[slot] = 0.0
        if self.basis.ill_conditioned:
            self.refactor(self.frame)

    def flip(self, kink: int) -> None:
        """Release a kink to the other side, which adds twice its row to its face's."""
        face = self.owners[kink]
        self.rows[face] += 2 * self.rows[kink]
        self.basis.combine(face, kink, 2.0)
        self.kink_signs[kink] *= -1
        self.release(kink)

    def clipped(self, multipliers: Floats) -> Floats:
        """The multipliers, each within its range."""
        clipped = np.maximum(multipliers, 0.0)
        np.minimum(clipped, 2 * clipped[self.owners], out=clipped, where=self.is_kink)
        return clipped

    def multipliers_of(self, vector: Floats) -> Floats:
        """The amount of each active row in a vector that they span."""
        return -self.basis.reject(np.append(self.framed(vector), np.zeros(len(vector))))[len(vector) :]

    def framed(self, rows: Floats) -> Floats:
        return rows if self.frame is None else rows @ self.frame

    def _add(self, row: Floats, bound_position: int, error: float) -> int | None:
        """The row's slot, unless it depends on the rows already active."""
        slot, dimension = int(self.sizes.argmin()), len(row)
        extended = np.zeros(2 * dimension)
        extended[:dimension] = framed = self.framed(row)
        extended[dimension + slot] = 1.0
        size = math.sqrt(framed.dot(framed))
        if not size or self.sizes[slot]:
            return None
        self.basis.errors[slot] = error * size / math.sqrt(row.dot(row))
        if not self.basis.add(extended / size):
            return None
        self.rows[slot], self.bound_positions[slot], self.sizes[slot] = row, bound_position, size
        return slot
