"""Each group's moments of the coordinates x, and of x with some scores: all that incentives depend on.

They come from sums of `[1, x] ⊗ [1, x, scores]`, which add up across batches. Kept by block of rows, the
sums can also be resampled at a cost that does not grow with the rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np

from fairstakes.arrays import Bools, Floats, Ints, reciprocal
from fairstakes.estimate.coordinates import Coordinates
from fairstakes.estimate.passes import Summary
from fairstakes.estimate.population import Grouping, Population
from fairstakes.estimate.rows import Rows

# The coordinates have variances near 1, so a smaller one is rounding.
_CONSTANT = 1e-13


@dataclass(frozen=True)
class Segments:
    """Rows sorted so that those of one block and one cell lie together."""

    rows: Rows
    blocks: int
    grouping: Grouping
    # For each segment: its block and cell as one number, and where it ends.
    places: Ints
    ends: Ints

    @classmethod
    def of(cls, rows: Rows, grouping: Grouping, blocks: int) -> Self:
        places = rows.cells * blocks + rows.blocks(blocks) if blocks > 1 else rows.cells
        counts = np.bincount(places)
        # NumPy sorts one- and two-byte integers in linear time.
        order = np.argsort(places.astype(np.min_scalar_type(len(counts))), kind="stable")
        return cls(rows[order], blocks, grouping, np.flatnonzero(counts), np.cumsum(counts[counts > 0]))

    def __iter__(self) -> Iterator[tuple[int, list[int], slice]]:
        """Each segment's block, its group in every split, and its rows."""
        ends, groups = self.ends.tolist(), self.grouping.of_cell[:, self.places // self.blocks].T.tolist()
        return zip((self.places % self.blocks).tolist(), groups, map(slice, [0, *ends], ends), strict=False)

    def products(self, left: Floats, right: Floats, blocks: int | None = None) -> Floats:
        """Σ left·rightᵀ over the rows: (blocks, groups, len(left), len(right)). Fewer `blocks` pool some."""
        sums = np.zeros((blocks or self.blocks, len(self.grouping.names), len(left), len(right)))
        for block, groups, span in self:
            product = left[:, span] @ right[:, span].T
            for group in groups:
                sums[block % len(sums), group] += product
        return sums


@dataclass(frozen=True)
class Moments:
    """Everything is centred on everyone's mean, and x is standardised. Leading axes, if any, are resamples."""

    # Of everyone: x's mean and standard deviation in the units that it came in, its correlation, and its
    # covariance with the scores.
    mean: Floats
    scale: Floats
    correlation: Floats
    covariance_with_scores: Floats
    # By compared group: its weight, then its means of x, of x·xᵀ, of the scores and of x·scoresᵀ.
    weights: Floats
    means: Floats
    second_moments: Floats
    score_means: Floats
    with_scores: Floats

    @classmethod
    def of(cls, sums: Floats, grouping: Grouping, whitened: Bools) -> Self:
        """From (..., groups, 1 + x, 1 + x + scores) sums. Whitened coordinates keep their scale."""
        size = len(whitened)
        total = sums[..., grouping.splits[0].groups, :, :].sum(axis=-3)
        total = total * reciprocal(total[..., :1, :1])
        mean = total[..., 0, 1:]
        covariance = total[..., 1:, 1:] - _outer(mean[..., :size], mean)
        variance = np.diagonal(covariance, axis1=-2, axis2=-1)
        scale = np.where(variance > _CONSTANT, np.where(whitened, 1, np.sqrt(np.abs(variance))), 0)
        inverse = np.ones_like(mean)
        inverse[..., :size] = reciprocal(scale)
        rescale = _outer(inverse[..., :size], inverse)
        covariance *= rescale

        compared = sums[..., : grouping.compared, :, :]
        weights = compared[..., 0, 0]
        own = compared[..., 0, 1:] * reciprocal(weights)[..., None]
        offsets = (own - mean[..., None, :]) * (weights[..., None] > 0)
        second = compared[..., 1:, 1:] * reciprocal(weights)[..., None, None]
        second -= _outer(own[..., :size], own)
        second += _outer(offsets[..., :size], offsets)
        second *= rescale[..., None, :, :]
        offsets *= inverse[..., None, :]
        everyone = mean[..., :size], scale, covariance[..., :size], covariance[..., size:]
        return cls(
            *everyone,
            weights,
            offsets[..., :size],
            second[..., :size],
            offsets[..., size:],
            second[..., size:],
        )

    @property
    def covariances(self) -> Floats:
        # In a group of identical rows only rounding is left, which must be symmetric and not below zero.
        found = self.second_moments - _outer(self.means, self.means)
        return (found + found.mT) / 2 + _CONSTANT * np.eye(self.means.shape[-1])

    @cached_property
    def linear_fits(self) -> Floats:
        """Each score's least-squares slopes on x over everyone, (x, scores). Copies of a feature share theirs."""
        inverse = np.linalg.pinv(self.correlation, rcond=1e-11, hermitian=True)
        return np.asarray(inverse @ self.covariance_with_scores, dtype=np.float64)


def feature_moments(population: Population, coordinates: Coordinates) -> Moments:
    """The moments of the coordinates alone."""
    (sums,) = population.batches.total(partial(_feature_sums, coordinates, population.grouping))
    return Moments.of(sums[0], population.grouping, coordinates.is_whitened)


def _feature_sums(coordinates: Coordinates, grouping: Grouping, rows: Rows) -> Summary:
    segments = Segments.of(rows, grouping, 1)
    features = coordinates.with_ones(segments.rows)
    features *= np.sqrt(segments.rows.weights)
    return (segments.products(features, features),)


def _outer(left: Floats, right: Floats) -> Floats:
    return left[..., :, None] * right[..., None, :]
