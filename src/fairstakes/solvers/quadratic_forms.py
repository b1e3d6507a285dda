"""Families of quadratic gaps, wᵀ·form·w for each pair of groups, too many to hold a matrix for each."""

import math
from collections.abc import Sequence

import numpy as np

from fairstakes.arrays import Floats, Ints

# The forms last used are kept, up to this many numbers in all.
CACHED_NUMBERS = 4_000_000


class QuadraticGaps:
    """The empty family."""

    convex = True
    count = 0

    def values(self, rule: Floats) -> Floats:
        return np.zeros(0)

    def form(self, pair: int) -> Floats:
        raise IndexError(pair)

    def eigenpairs(self, noise: float) -> tuple[Floats, Floats]:
        """The first form's eigenvalues, those within `noise` of zero as zero, and its eigenvectors as rows."""
        values, vectors = np.linalg.eigh(self.form(0))
        return np.where(abs(values) > noise, values, 0.0), vectors.T


class Distances(QuadraticGaps):
    """‖(maps[g] − maps[h]) @ w‖² for every pair g < h."""

    def __init__(self, maps: Floats, pairs: Ints) -> None:
        self.maps, self.count = maps, len(pairs)
        self.firsts, self.seconds = pairs.T

    def values(self, rule: Floats) -> Floats:
        efforts = self.maps @ rule
        differences = efforts.take(self.firsts, axis=0)
        differences -= efforts.take(self.seconds, axis=0)
        gaps: Floats = np.vecdot(differences, differences)
        return gaps

    def form(self, pair: int) -> Floats:
        difference: Floats = self.maps[self.firsts[pair]] - self.maps[self.seconds[pair]]
        return difference.T @ difference

    def eigenpairs(self, noise: float) -> tuple[Floats, Floats]:
        factor = self.maps[0] - self.maps[1]
        if len(factor) >= factor.shape[1]:
            values, vectors = np.linalg.eigh(factor.T.dot(factor))
            # Squaring loses the small singular values; without any, this is twice as quick as the SVD.
            if values[0] > max(1e-7 * values[-1], noise):
                return values, vectors.T
        _, singular, axes = np.linalg.svd(factor)
        values = np.zeros(len(axes))
        values[: len(singular)] = np.where(singular > math.sqrt(noise), singular**2, 0.0)
        return values, axes


class Excesses(QuadraticGaps):
    """‖maps[0] @ w‖² − ‖maps[g] @ w‖² for every later g."""

    convex = False

    def __init__(self, maps: Floats) -> None:
        self.maps, self.count = maps, len(maps) - 1

    def values(self, rule: Floats) -> Floats:
        efforts = self.maps @ rule
        squares: Floats = np.vecdot(efforts, efforts)
        return squares[:1] - squares[1:]

    def form(self, pair: int) -> Floats:
        first, other = self.maps[0], self.maps[pair + 1]
        form: Floats = first.T @ first - other.T @ other
        return form


class QuadraticLimits:
    """Gaps, each at most the tolerance, and then caps, each at most 1, numbered as one list."""

    def __init__(self, gaps: QuadraticGaps, caps: Sequence[Floats], noise: float) -> None:
        self.gaps, self.caps, self.convex = gaps, caps, gaps.convex
        # The rounding error in each value, for a unit rule.
        self.noise = np.append(np.full(gaps.count, noise), [1e-16 * cap.trace() for cap in caps])
        self._cache: dict[int, Floats] = {}

    def values(self, rule: Floats) -> Floats:
        gaps = self.gaps.values(rule)
        return np.append(gaps, [rule @ cap @ rule for cap in self.caps]) if self.caps else gaps

    def bounds(self, tolerance: float) -> Floats:
        bounds = np.ones(len(self.noise))
        bounds[: self.gaps.count] = tolerance
        return bounds

    def form(self, limit: int) -> Floats:
        if limit >= self.gaps.count:
            return self.caps[limit - self.gaps.count]
        form = self._cache.pop(limit) if limit in self._cache else self.gaps.form(limit)
        if len(self._cache) * form.size > CACHED_NUMBERS:
            del self._cache[next(iter(self._cache))]
        self._cache[limit] = form
        return form
