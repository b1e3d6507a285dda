"""Families of quadratic gaps, wᵀ·form·w for each pair, too many to hold a matrix for each."""

import numpy as np

from fairstakes.arrays import Floats

# The forms last used are kept, up to this many numbers in all.
CACHED_NUMBERS = 4_000_000


class Forms:
    """The empty family, and what the others share."""

    convex = True

    def __init__(self, noise: float = 0.0) -> None:
        # The rounding error in the gap of a unit rule.
        self.noise = noise
        self._cache: dict[int, Floats] = {}

    def gaps(self, rule: Floats) -> Floats:
        return np.zeros(0)

    def form(self, pair: int) -> Floats:
        form = self._cache.pop(pair) if pair in self._cache else self._build(pair)
        if len(self._cache) * form.size > CACHED_NUMBERS:
            del self._cache[next(iter(self._cache))]
        self._cache[pair] = form
        return form

    def _build(self, pair: int) -> Floats:
        raise IndexError(pair)


class Distances(Forms):
    """‖(maps[g] − maps[h]) @ w‖² for every pair g < h."""

    def __init__(self, maps: Floats, noise: float) -> None:
        super().__init__(noise)
        self.maps = maps
        self.firsts, self.seconds = np.triu_indices(len(maps), 1)

    def gaps(self, rule: Floats) -> Floats:
        efforts = self.maps @ rule
        differences = efforts.take(self.firsts, axis=0)
        differences -= efforts.take(self.seconds, axis=0)
        gaps: Floats = np.vecdot(differences, differences)
        return gaps

    def _build(self, pair: int) -> Floats:
        difference: Floats = self.maps[self.firsts[pair]] - self.maps[self.seconds[pair]]
        return difference.T @ difference


class Excesses(Forms):
    """‖maps[0] @ w‖² − ‖maps[g] @ w‖² for every later g."""

    convex = False

    def __init__(self, maps: Floats, noise: float) -> None:
        super().__init__(noise)
        self.maps = maps

    def gaps(self, rule: Floats) -> Floats:
        efforts = self.maps @ rule
        squares: Floats = np.vecdot(efforts, efforts)
        return squares[:1] - squares[1:]

    def _build(self, pair: int) -> Floats:
        first, other = self.maps[0], self.maps[pair + 1]
        form: Floats = first.T @ first - other.T @ other
        return form
