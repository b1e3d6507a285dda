"""The coordinates of effort: the standardised features on which people learn a rule and act.

They are apart from a rule's terms, so effort stays on the features however many bins a scorecard has.
A category has a coordinate for every label, whitened together, so that no label is a special baseline.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fairstakes.arrays import Bools, Floats, reciprocal
from fairstakes.estimate.rows import Rows
from fairstakes.estimate.variables import Columns, Variable


@dataclass(frozen=True)
class Coordinates:
    columns: Columns
    # For each category: its coordinates, and the inverse square root of their correlation.
    whitening: tuple[tuple[slice, Floats], ...] = ()

    @classmethod
    def whitened(cls, variables: Sequence[Variable], sample: Rows) -> Self:
        listed = [variable.columns(flags=False, every_label=True) for variable in variables]
        columns = Columns.of([column for some in listed for column in some], sample)
        whitening, end = [], 0
        for some in listed:
            block = slice(end, end := end + len(some))
            if len(some) > 1:
                shares, varies = columns.mean[block], columns.scale[block] > 0
                covariance = (np.diag(shares) - np.outer(shares, shares))[np.ix_(varies, varies)]
                values, vectors = np.linalg.eigh(covariance / np.outer(*[columns.scale[block][varies]] * 2))
                kept = vectors[:, values > 1e-9]
                matrix = np.zeros((len(some), len(some)))
                matrix[np.ix_(varies, varies)] = kept / np.sqrt(values[values > 1e-9]) @ kept.T
                whitening.append((block, matrix))
        return cls(columns, tuple(whitening))

    @classmethod
    def of_paper(cls, variables: Sequence[Variable], sample: Rows) -> Self:
        """As in the effort paper: one coordinate for each coefficient of a linear rule."""
        return cls(Columns.of([column for each in variables for column in each.columns(flags=True)], sample))

    def __len__(self) -> int:
        return len(self.columns)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns.columns)

    @property
    def is_whitened(self) -> Bools:
        whitened = np.zeros(len(self), dtype=bool)
        for block, _ in self.whitening:
            whitened[block] = True
        return whitened

    def with_ones(self, rows: Rows) -> Floats:
        """A row of ones above the coordinates, (1 + coordinates, rows)."""
        matrix = self.columns.with_ones(rows)
        for block, whitening in self.whitening:
            matrix[1:][block] = whitening @ matrix[1:][block]
        return matrix

    def per_unit(self, slopes: Floats) -> Floats:
        """Slopes on the coordinates as slopes on each column, in its own units."""
        slopes = slopes.copy()
        for block, whitening in self.whitening:
            slopes[block] = whitening @ slopes[block]
        return slopes * reciprocal(self.columns.scale)

    def to_features(self, moves: Floats) -> Floats:
        """Moves along the coordinates, (..., coordinates), in each column's own units."""
        moves = moves.copy()
        for block, whitening in self.whitening:
            moves[..., block] = moves[..., block] @ np.linalg.pinv(whitening, hermitian=True)
        return moves * self.columns.scale
