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


@dataclass(eq=False, slots=True)
class Entering:
    """A constraint about to become active. `position` is that of a face's pair, or of a kink's entry."""

    row: Floats
    bound_position: int
    error: float
    position: int = 0
    # For a kink, its face's slot. For a face, the signs of its difference.
    owner: int = 0
    signs: Floats | None = None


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

    def row(self, row: int) -> Entering:
        return Entering(self.limits.rows[row], FIRST_ROW + row, ROUNDING)

    def face(self, pair: int, signs: Floats) -> Entering:
        first, second = self.pairs[:, pair]
        row = signs @ (self.limits.maps[first] - self.limits.maps[second])
        return Entering(row, FACE, self.limits.noise, pair, signs=signs)

    def kink(self, face: int, entry: int) -> Entering:
        first, second = self.pairs[:, self.positions[face]]
        row = self.signs[face, entry] * (self.limits.maps[second, entry] - self.limits.maps[first, entry])
        return Entering(row, KINK, self.limits.entry_noise, entry, face)

    def add(self, new: Entering) -> bool:
        """Make a constraint active, unless it depends on those that already are."""
        slot, dimension = int(self.sizes.argmin()), len(new.row)
        extended = np.zeros(2 * dimension)
        extended[:dimension] = framed = self.framed(new.row)
        extended[dimension + slot] = 1.0
        size = math.sqrt(framed.dot(framed))
        if not size or self.sizes[slot]:
            return False
        self.basis.errors[slot] = new.error * size / math.sqrt(new.row.dot(new.row))
        if not self.basis.add(extended / size):
            return False
        self.rows[slot], self.sizes[slot] = new.row, size
        self.bound_positions[slot], self.positions[slot] = new.bound_position, new.position
        if new.bound_position == FACE:
            self.is_face[slot], self.signs[slot] = True, new.signs
        elif new.bound_position == KINK:
            self.is_kink[slot], self.owners[slot] = True, new.owner
            self.kink_signs[slot], self.signs[new.owner, new.position] = (
                self.signs[new.owner, new.position],
                0.0,
            )
        return True

    def exchange(self, new: Entering, multipliers: Floats, bounds: Floats) -> bool:
        """Make room for a dependent constraint, if the active ones would force it over its bound.

        Its multiplier grows at the others' expense, until one of them reaches the end of its range.
        """
        shares, own_bounds = self.multipliers_of(new.row), bounds[self.bound_positions]
        if shares.dot(own_bounds) - bounds[new.bound_position] <= 1e-11 * abs(shares).dot(own_bounds):
            return False
        # Below each multiplier, above each kink's, and above the new one's if it is a kink's.
        rates, rooms = (
            np.concatenate([one, (2 * one[self.owners] - one) * self.is_kink, [2 * one[new.owner]]])
            for one in (shares, self.clipped(multipliers))
        )
        rates[-1] = (rates[-1] + 1) * (new.bound_position == KINK)
        size = lengths(self.framed(new.row))
        blocking = (rates * np.concatenate([self.sizes, self.sizes, [size]]) > 1e-9 * size).nonzero()[0]
        if not len(blocking):
            return False
        side, slot = divmod(int(blocking[(rooms[blocking] / rates[blocking]).argmin()]), len(shares))
        if side == 2:
            # The entry passes through zero without stopping.
            self.rows[new.owner] += 2 * new.row
            self.signs[new.owner, new.position] *= -1
            self.refactor(self.frame)
        else:
            (self.flip if side else self.release)(slot)
            self.add(new)
        return True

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
