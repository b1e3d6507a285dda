"""A batch of rows as a rule's terms φ, in which a score is linear: `score = coefficients · φ`.

The first term is the constant 1. Plain numbers come next, as a dense matrix. A scorecard's terms are held
as the cell that each row falls in, so that the work grows with the features and not with the bins.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fairstakes.arrays import Floats, Ints


@dataclass(frozen=True)
class Design:
    # (terms, rows)
    dense: Floats
    # A sparse (rows, cells) matrix of ones, or None; and each cell's terms, (cells, terms).
    cells: Any
    cell_terms: Floats

    @classmethod
    def plain(cls, dense: Floats) -> "Design":
        return cls(dense, None, np.empty((0, 0)))

    def __getitem__(self, rows: slice) -> "Design":
        return Design(self.dense[:, rows], None if self.cells is None else self.cells[rows], self.cell_terms)

    def scores(self, coefficients: Floats) -> Floats:
        """(..., rows), from (..., terms)."""
        scores: Floats = coefficients[..., : len(self.dense)] @ self.dense
        if self.cells is not None:
            scores += (self.cells @ (self.cell_terms @ coefficients[..., len(self.dense) :].T)).T
        return scores

    def products(self, others: Floats) -> Floats:
        """Σ other·φ over the rows: (..., terms), from (..., rows)."""
        products: Floats = others @ self.dense.T
        if self.cells is None:
            return products
        return np.concatenate([products, (self.cells.T @ others.T).T @ self.cell_terms], axis=-1)

    def sums(self, members: Any) -> Floats:
        """Σ weight·φ for each row of a sparse (sets, rows) matrix of weights: (sets, terms)."""
        sums: Floats = members @ self._dense_by_row
        if self.cells is None:
            return sums
        return np.hstack([sums, (members @ self.cells).toarray() @ self.cell_terms])

    def gram(self, weights: Floats) -> Floats:
        """Σ weight·φ·φᵀ."""
        rooted = self.dense * np.sqrt(weights)
        if self.cells is None:
            return rooted @ rooted.T
        across = (self.cells.T @ (self._dense_by_row * weights[:, None])).T @ self.cell_terms
        # Counting the pairs of cells is several times faster than a product of sparse matrices.
        count, codes = len(self.cell_terms), self._codes
        pairs, repeated = np.zeros(count**2), np.tile(weights, len(codes))
        for at, own in enumerate(codes):
            places = (codes[at:] + (own - own.min()) * count).ravel()
            sums = np.bincount(places, repeated[: len(places)])
            pairs[own.min() * count :][: len(sums)] += sums
        upper = pairs.reshape(count, count)
        within = self.cell_terms.T @ (upper + np.triu(upper, 1).T) @ self.cell_terms
        return np.block([[rooted @ rooted.T, across], [across.T, within]])

    @cached_property
    def _dense_by_row(self) -> Floats:
        return np.ascontiguousarray(self.dense.T)

    @cached_property
    def _codes(self) -> Ints:
        """Each row's cell of each card, (cards, rows)."""
        return np.ascontiguousarray(self.cells.indices.reshape(self.cells.shape[0], -1).T, dtype=np.intp)
