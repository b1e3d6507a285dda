"""An orthonormal basis for a set of constraint rows that changes one row at a time.

Each row has a slot. A vector is extended by one entry for each slot, which says how much of that slot's row
it contains. Linear operations keep that account, so subtracting a projection also yields its multipliers,
and the rows' own `errors` tell how much of what is left may be rounding.
"""

import math
from typing import Any

import numpy as np

from fairstakes.arrays import Floats, Ints
from fairstakes.solvers.frontier_problem import lengths

# A unit row with less than this outside the others makes the basis ill-conditioned.
NEARLY_DEPENDENT = 1e-4
# From this many entries, updating a matrix in place repays the time that SciPy takes to load.
LARGE = 50_000


class RowBasis:
    def __init__(self, dimension: int, errors: Floats) -> None:
        self.dimension, self.errors, slots = dimension, errors, len(errors)
        self.store = np.zeros((min(dimension, slots), dimension + slots))
        # Removing a row from an ill-conditioned basis spreads its rounding error, so a restart must follow.
        self.ill_conditioned = False
        self._resize(0)

    def restart(self, rows: Floats, slots: Ints) -> None:
        """Hold just these independent rows, factored afresh."""
        self._resize(len(rows))
        axes, triangle = np.linalg.qr(rows.T)
        self.ill_conditioned = bool((abs(triangle.diagonal()) < NEARLY_DEPENDENT * lengths(rows)).any())
        self.extended[:] = 0.0
        self.axes[:] = axes
        self.extended[:, self.dimension + slots] = np.linalg.inv(triangle).T

    def reject(self, extended: Floats) -> Floats:
        """Take the held rows out of extended vectors; the slots fall by the multipliers."""
        found: Floats = extended - np.vecmat(
            np.vecmat(extended[..., : self.dimension], self.axes), self.extended
        )
        return found

    def error(self, extended: Floats) -> float:
        parts = extended[self.dimension :] * self.errors
        return math.sqrt(parts.dot(parts))

    def add(self, extended: Floats) -> bool:
        """Hold a unit row, extended by its slot, unless it depends on those already held."""
        size = len(self.extended)
        for _ in range(2):
            extended = self.reject(extended)
            part = extended[: self.dimension]
            length = math.sqrt(part.dot(part))
            # After heavy cancellation, a second pass restores orthogonality.
            if length > 0.1:
                break
        if length <= self.error(extended) or size == len(self.store):
            return False
        self.ill_conditioned |= length < NEARLY_DEPENDENT
        np.divide(extended, length, out=self.store[size])
        self._resize(size + 1)
        return True

    def remove(self, slot: int) -> None:
        """Reflect the basis so that its last vector alone contains the slot's row, and drop that vector.

        It stays in `store`, just past the others, until a row is added.
        """
        shares = self.extended[:, self.dimension + slot]
        mirror = shares / math.sqrt(shares.dot(shares))
        mirror[-1] += math.copysign(1.0, mirror[-1])
        _subtract_outer(self.extended, mirror, mirror.dot(self.extended) / abs(mirror[-1]))
        shares[:-1] = 0.0
        self._resize(len(shares) - 1)

    def combine(self, slot: int, other: int, amount: float) -> None:
        """Note that a slot's row has grown by `amount` times another's, which leaves the span as it is."""
        self.extended[:, self.dimension + other] -= amount * self.extended[:, self.dimension + slot]

    def _resize(self, size: int) -> None:
        self.extended = self.store[:size]
        self.axes = self.extended[:, : self.dimension].T

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Pickling turns the views of the store into copies.
        vars(self).update(state)
        self._resize(len(self.extended))


def _subtract_outer(matrix: Floats, column: Floats, row: Floats) -> None:
    if matrix.size < LARGE:
        matrix -= column[:, None].dot(row[None])
    else:
        from scipy.linalg.blas import dger

        dger(-1.0, row, column, a=matrix.T, overwrite_a=True)
