"""A polyhedron with too many faces to list, and the constraints of it that are held with equality.

    ‖(maps[g] − maps[h]) @ w‖₁ ≤ level  for every pair g < h,      walls @ w ≤ heights·level

A pair at the level is held by one *face*, `signs·(maps[g] − maps[h]) @ w = level`, and by one *crease* for
each entry of its difference that is zero. A crease's multiplier lies between 0 and twice its face's: at 0
the entry leaves zero with its old sign, and at the upper end with the other.
"""

import math
from dataclasses import dataclass

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.solvers.ball import ROUNDING, lengths
from fairstakes.solvers.basis import Basis


@dataclass(frozen=True, eq=False)
class Facets:
    maps: Floats
    # Unit rows.
    walls: Floats
    heights: Floats
    # The rounding error in a pair's gap, for a unit rule.
    noise: float

    @property
    def entry_noise(self) -> float:
        return self.noise / math.sqrt(self.maps.shape[1])

    @classmethod
    def of_walls(cls, walls: Floats, heights: Floats | None = None) -> "Facets":
        heights = np.zeros(len(walls)) if heights is None else heights
        return cls(np.zeros((1, 1, walls.shape[1])), walls, heights, 1.0)


class HeldRows:
    """The held constraints, `rows @ w = heights·level`, one to a slot. An empty slot has size 0.

    The basis is in the coordinates z of `w = frame @ z`, or in w's own if there is no frame.
    """

    def __init__(self, facets: Facets) -> None:
        self.facets = facets
        groups, entries, dimension = facets.maps.shape
        self.pairs = np.array(np.triu_indices(groups, 1))
        self.frame: Floats | None = None
        self.basis = Basis(dimension, np.zeros(dimension))
        self.rows = np.zeros((dimension, dimension))
        self.heights, self.sizes = np.zeros((2, dimension))
        # What each slot holds: a wall's, a pair's or an entry's position, and for a crease its face's slot.
        self.positions = np.zeros(dimension, dtype=np.intp)
        self.owners = np.zeros(dimension, dtype=np.intp)
        self.is_face, self.is_crease = np.zeros((2, dimension), dtype=bool)
        # For a face, the sign of each entry of its difference, or 0 on a crease.
        self.signs = np.zeros((dimension, entries))
        self.crease_signs = np.zeros(dimension)

    def refactor(self, frame: Floats | None) -> None:
        self.frame = frame
        slots = self.sizes.nonzero()[0]
        framed = self.framed(self.rows[slots])
        self.basis.restart(framed, slots)
        sizes = lengths(framed)
        self.basis.errors[slots] *= sizes / self.sizes[slots]
        self.sizes[slots] = sizes

    def hold_wall(self, wall: int) -> bool:
        return self._hold(self.facets.walls[wall], self.facets.heights[wall], wall, ROUNDING) is not None

    def hold_face(self, pair: int, signs: Floats) -> bool:
        first, second = self.pairs[:, pair]
        slot = self._hold(
            signs @ (self.facets.maps[first] - self.facets.maps[second]), 1.0, pair, self.facets.noise
        )
        if slot is not None:
            self.is_face[slot], self.signs[slot] = True, signs
        return slot is not None

    def hold_crease(self, face: int, entry: int) -> bool:
        first, second = self.pairs[:, self.positions[face]]
        sign = self.signs[face, entry]
        slot = self._hold(
            sign * (self.facets.maps[second, entry] - self.facets.maps[first, entry]),
            0.0,
            entry,
            self.facets.entry_noise,
        )
        if slot is not None:
            self.is_crease[slot], self.owners[slot], self.crease_signs[slot] = True, face, sign
            self.signs[face, entry] = 0.0
        return slot is not None

    def release(self, slot: int) -> None:
        if self.is_face[slot]:
            for crease in (self.is_crease & (self.owners == slot)).nonzero()[0]:
                self.release(crease)
        elif self.is_crease[slot]:
            self.signs[self.owners[slot], self.positions[slot]] = self.crease_signs[slot]
        self.basis.remove(slot)
        self.is_face[slot] = self.is_crease[slot] = False
        self.sizes[slot] = self.heights[slot] = 0.0
        if self.basis.strained:
            self.refactor(self.frame)

    def flip(self, crease: int) -> None:
        """Release a crease to the other side, which adds twice its row to its face's."""
        face = self.owners[crease]
        self.rows[face] += 2 * self.rows[crease]
        self.basis.combine(face, crease, 2.0)
        self.crease_signs[crease] *= -1
        self.release(crease)

    def legal(self, multipliers: Floats) -> Floats:
        """The multipliers, clipped to their ranges."""
        clipped = np.maximum(multipliers, 0.0)
        np.minimum(clipped, 2 * clipped[self.owners], out=clipped, where=self.is_crease)
        return clipped

    def multipliers_of(self, pull: Floats) -> Floats:
        """The amount of each held row in a vector that they span."""
        return -self.basis.reject(np.append(self.framed(pull), np.zeros(len(pull))))[len(pull) :]

    def framed(self, rows: Floats) -> Floats:
        return rows if self.frame is None else rows @ self.frame

    def _hold(self, row: Floats, height: float, position: int, error: float) -> int | None:
        """The row's slot, unless it depends on the rows already held."""
        slot, dimension = int(self.sizes.argmin()), len(row)
        extended = np.zeros(2 * dimension)
        extended[:dimension] = framed = self.framed(row)
        extended[dimension + slot] = 1.0
        size = math.sqrt(framed.dot(framed))
        if not size:
            return None
        self.basis.errors[slot] = error * size / math.sqrt(row.dot(row))
        if not self.basis.add(extended / size):
            return None
        self.rows[slot], self.heights[slot], self.sizes[slot] = row, height, size
        self.positions[slot] = position
        return slot
