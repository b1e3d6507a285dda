"""An SVM's rows, and three ways to have fewer: merging repeats, sampling, and pooling.

A row is `sign · (x − centre, 1)`, so that its margin under a rule `(coef, intercept)` is `row @ rule`.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairstakes.arrays import Bools, Floats, Ints
from fairstakes.solvers.svm_matrix import Matrix, compact, stacked, sum_by

# Rows are copied this many at a time, which keeps temporary arrays in the cache.
BLOCK = 1024


@dataclass(frozen=True)
class SignedRows:
    values: Matrix
    signs: Floats
    costs: Floats
    centre: Floats
    # Each feature's root mean square about the centre, or 1 where it is constant.
    scales: Floats
    # How far each row's margin moves when the rule does: far, for an outlier or a rare category.
    reach: Floats

    @classmethod
    def merged(cls, X: Floats, signs: Floats, costs: Floats) -> "SignedRows":
        """Each distinct row once, in an order of its own, so that repeats and weights are one problem."""
        distinct, costs = _merge(X, signs, costs)
        # Centring on a median leaves a one-hot or mostly constant feature mostly zero.
        some = np.sort(X[distinct[:: len(distinct) // 256 + 1]], axis=0)
        centre = some[len(some) // 2]
        values = np.empty((len(distinct), X.shape[1] + 1))
        values[:, -1] = signs[distinct]
        for start in range(0, len(distinct), BLOCK):
            block = values[start : start + BLOCK]
            np.multiply(X[distinct[start : start + BLOCK]] - centre, block[:, -1:], out=block[:, :-1])
        variances = np.einsum("ij,ij->j", values, values) / len(values)
        variances[variances < np.finfo(float).tiny] = 1
        reach = np.sqrt(np.einsum("ij,ij,j->i", values, values, 1 / variances))
        return cls(compact(values), signs[distinct], costs, centre, np.sqrt(variances[:-1]), reach)

    @cached_property
    def means(self) -> Floats:
        """The centred features' weighted means."""
        return np.asarray((self.values.T @ (self.costs * self.signs))[:-1] / self.costs.sum())

    def sample(self, count: int) -> "SignedRows":
        """About this many rows, half from each class, whose costs stand for everyone's."""
        classes = (self.signs > 0).astype(np.intp)
        importance = self.costs * self.reach
        chances = np.minimum(count / 2 * importance / np.bincount(classes, importance)[classes], 1)
        drawn = np.flatnonzero(np.random.default_rng(count).random(len(chances)) < chances)
        return SignedRows(
            self.values[drawn],
            self.signs[drawn],
            self.costs[drawn] / chances[drawn],
            self.centre,
            self.scales,
            self.reach[drawn],
        )

    def pooled(self, apart: Bools, inside: Bools) -> tuple[Matrix, Floats]:
        """The rows kept `apart`, then the others' means by class and side of the margin; and their costs."""
        if apart.all():
            return self.values, self.costs
        totals, sums = sum_by(2 * (self.signs > 0) + inside, self.costs * ~apart, self.values)
        means = sums[totals > 0] / totals[totals > 0, None]
        return stacked(self.values[apart], [means]), np.concatenate([self.costs[apart], totals[totals > 0]])


def row_space(matrix: Floats) -> Floats:
    """Orthonormal columns that span the matrix's rows: at least one, so that there is a rule to fit."""
    vectors, lengths, _ = np.linalg.svd(matrix.T, full_matrices=False)
    return vectors[:, : max(np.count_nonzero(lengths > 1e-14 * lengths[0]), 1)]


def _merge(X: Floats, signs: Floats, costs: Floats) -> tuple[Ints, Floats]:
    """The position and the total cost of each distinct row. A random projection sorts equal rows together."""
    keys = np.einsum("ij,j->i", X, np.random.default_rng(0).random(X.shape[1])) + signs
    order = np.argsort(keys)
    tied = np.flatnonzero(np.diff(keys[order]) == 0)
    before, after = order[tied], order[tied + 1]
    first = np.ones(len(X), dtype=bool)
    first[tied + 1] = (X[before] != X[after]).any(axis=1) | (signs[before] != signs[after])
    return order[first], np.add.reduceat(costs[order], np.flatnonzero(first))
