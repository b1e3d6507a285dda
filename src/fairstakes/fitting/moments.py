"""Sums of products for each block of rows and each group: all that the game needs to know of a table.

Products are taken about the sample's mean and in its units. They then merge by plain addition, and stay
accurate when a column's mean dwarfs its spread.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fairstakes.arrays import Floats, Ints
from fairstakes.fitting.passes import Summary
from fairstakes.fitting.rows import Rows

# In the sample's units, where variances are near 1, a smaller one is rounding.
_CONSTANT = 1e-13


def reciprocal(values: Floats) -> Floats:
    """1/values, and 0 for 0: a constant feature is standardised to nothing."""
    return np.divide(1, values, out=np.zeros(values.shape), where=values != 0)


@dataclass(frozen=True)
class Units:
    mean: Floats
    scale: Floats

    @classmethod
    def of(cls, columns: Floats, weights: Floats) -> Self:
        # About one of its own values, a constant column has a mean and a spread that are exact.
        shifted = columns - columns[:, :1]
        offset = shifted @ weights / weights.sum()
        shifted -= offset[:, None]
        return cls(columns[:, 0] + offset, np.sqrt(np.square(shifted, out=shifted) @ weights / weights.sum()))

    def standardise(self, features: Floats, out: Floats | None = None) -> Floats:
        out = np.subtract(features, self.mean[:, None], out=out)
        out *= reciprocal(self.scale)[:, None]
        return out

    def design(self, features: Floats, spare_rows: int = 0) -> Floats:
        """A row of ones above the standardised features."""
        design = np.empty((1 + len(features) + spare_rows, features.shape[1]))
        design[0] = 1
        self.standardise(features, out=design[1 : 1 + len(features)])
        return design


def sums_of_products(terms: Floats, rows: Rows, slots: Ints, blocks: int) -> Summary:
    """Σ weight·t·tᵀ over the columns t of `terms`, by block and by slot. `slots` maps groups to slots."""
    slot_count = slots.max() + 2
    # Groups that are compared with no one have slot -1, the last.
    cells = (rows.blocks(blocks) * slot_count + slots[rows.groups] % slot_count).astype(np.uint16)
    if (rows.weights != 1).any():
        terms *= np.sqrt(rows.weights)
    terms = terms.take(np.argsort(cells, kind="stable"), axis=1)
    ends = np.cumsum(counts := np.bincount(cells))
    sums = np.zeros((blocks * slot_count, len(terms), len(terms)))
    for cell in np.flatnonzero(counts):
        members = terms[:, ends[cell] - counts[cell] : ends[cell]]
        np.matmul(members, members.T, out=sums[cell])
    return (sums.reshape(blocks, slot_count, len(terms), len(terms)),)


@dataclass(frozen=True)
class Moments:
    """Moments of the features, standardised over all the rows. Leading axes, if any, are resamples."""

    units: Units
    correlation: Floats
    # By compared group. Second moments are about the mean of all rows, not the group's own.
    weights: Floats
    means: Floats
    second_moments: Floats

    @classmethod
    def of(cls, sums: Floats, pivot: Units) -> Self:
        """From (..., slots, 1 + d, 1 + d) sums of products of the design in `pivot`'s units."""
        weights = sums[..., 0, 0]
        total = sums.sum(axis=-3) * reciprocal(weights.sum(axis=-1))[..., None, None]
        mean = total[..., 0, 1:]
        covariance = total[..., 1:, 1:] - _outer(mean, mean)
        variance = np.diagonal(covariance, axis1=-2, axis2=-1)
        scale = np.sqrt(np.where(variance > _CONSTANT, variance, 0))
        inverse = reciprocal(scale)
        rescale = _outer(inverse, inverse)

        averages = sums[..., :-1, :, :] * reciprocal(weights[..., :-1])[..., None, None]
        own_means = averages[..., 0, 1:]
        offsets = (own_means - mean[..., None, :]) * (weights[..., :-1, None] > 0)
        second = averages[..., 1:, 1:] - _outer(own_means, own_means) + _outer(offsets, offsets)
        return cls(
            Units(pivot.mean + mean * pivot.scale, scale * pivot.scale),
            covariance * rescale,
            weights[..., :-1],
            offsets * inverse[..., None, :],
            second * rescale[..., None, :, :],
        )

    @property
    def covariances(self) -> Floats:
        # The nudge keeps a group of identical rows from a variance just below zero.
        return self.second_moments - _outer(self.means, self.means) + _CONSTANT * np.eye(self.means.shape[-1])


def _outer(left: Floats, right: Floats) -> Floats:
    return left[..., :, None] * right[..., None, :]
