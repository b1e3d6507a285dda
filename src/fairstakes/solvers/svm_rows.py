"""An SVM's rows, and three ways to have fewer: merging repeats, sampling, and pooling.

A row is `sign · (x − centre, 1)`, so that its margin under a rule `(coef, intercept)` is `row @ rule`.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array

from fairstakes.arrays import Bools, Floats, Ints

# Rows are copied this many at a time, which keeps temporary arrays in the cache.
BLOCK = 1024


@dataclass(frozen=True)
class Rows:
    values: Floats
    costs: Floats
    # Each column's standard deviation, or 1 where it is constant.
    scales: Floats
    # How far each row's margin moves when the rule does: far, for an outlier or a rare category.
    reach: Floats

    @classmethod
    def merged(cls, X: Floats, centre: Floats, signs: Floats, costs: Floats) -> "Rows":
        """Each distinct row once, in an order of its own, so that repeats and weights give the same problem."""
        distinct, costs = _merge(X, signs, costs)
        values = np.empty((len(distinct), X.shape[1] + 1))
        values[:, -1] = signs[distinct]
        for start in range(0, len(distinct), BLOCK):
            block = values[start : start + BLOCK]
            np.multiply(X[distinct[start : start + BLOCK]] - centre, block[:, -1:], out=block[:, :-1])
        variances = np.einsum("ij,ij->j", values, values) / len(values)
        scales = np.sqrt(np.where(variances > 0, variances, 1))
        return cls(values, costs, scales, np.sqrt(np.einsum("ij,ij,j->i", values, values, scales**-2)))

    def sample(self, count: int) -> "Rows":
        """About this many rows, half from each class, whose costs stand for everyone's."""
        classes = (self.values[:, -1] > 0).astype(np.intp)
        importance = self.costs * self.reach
        chances = np.minimum(count / 2 * importance / np.bincount(classes, importance)[classes], 1)
        drawn = np.flatnonzero(np.random.default_rng(count).random(len(chances)) < chances)
        return Rows(self.values[drawn], self.costs[drawn] / chances[drawn], self.scales, self.reach[drawn])

    def pooled(self, apart: Bools, inside: Bools) -> tuple[Floats, Floats]:
        """The rows kept `apart`, then the others' means by class and side of the margin; and their costs."""
        totals, sums = sum_by(2 * (self.values[:, -1] > 0) + inside, self.costs * ~apart, self.values)
        means = sums[totals > 0] / totals[totals > 0, None]
        return np.vstack([self.values[apart], means]), np.concatenate([self.costs[apart], totals[totals > 0]])


def sum_by(codes: Ints, weights: Floats, values: Floats) -> tuple[Floats, Floats]:
    """For each code, its rows' total weight and their weighted sum."""
    totals = np.bincount(codes, weights)
    members = csc_array((weights, codes, np.arange(len(codes) + 1)), shape=(len(totals), len(codes)))
    return np.asarray(totals, dtype=np.float64), members @ values


def _merge(X: Floats, signs: Floats, costs: Floats) -> tuple[Ints, Floats]:
    """The position and the total cost of each distinct row. A random projection sorts equal rows together."""
    keys = np.einsum("ij,j->i", X, np.random.default_rng(0).random(X.shape[1])) + signs
    order = np.argsort(keys)
    tied = np.flatnonzero(np.diff(keys[order]) == 0)
    before, after = order[tied], order[tied + 1]
    first = np.ones(len(X), dtype=bool)
    first[tied + 1] = (X[before] != X[after]).any(axis=1) | (signs[before] != signs[after])
    return order[first], np.add.reduceat(costs[order], np.flatnonzero(first))
