"""A batch of applicants as plain arrays, and the seeded sample that stands in where a step must hold rows.

Each row has a 64-bit key, a hash of the seed and its id. Separate bits of the key decide whether it is
held out, which block it is resampled with, and whether it is in the sample. None of the three depends
on the order or the size of the batches.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fairstakes.arrays import Bools, Floats, Ints

Keys = NDArray[np.uint64]
_HOLDOUT_BITS = 24
_PER_ROW = ("features", "outcome", "weights", "shares", "keys", "groups")


def held_out_by_chance(keys: Keys, share: float) -> Bools:
    held: Bools = keys & np.uint64(2**_HOLDOUT_BITS - 1) < round(share * 2**_HOLDOUT_BITS)
    return held


def batch_size(features: int) -> int:
    return min(65_536, 8_000_000 // features)


@dataclass(frozen=True)
class Rows:
    """A person whose group is only probable has one row for each group, and the rows' shares sum to 1."""

    # (features, rows): each feature's values lie together, as they come from a table.
    features: Floats
    outcome: Floats
    # The row's weight times its share.
    weights: Floats
    shares: Floats
    keys: Keys
    # Positions in `names`.
    groups: Ints
    names: tuple[Hashable, ...]
    # Columns that are carried along but not scored, such as income.
    extras: dict[str, Floats] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, chosen: Bools | Ints | slice) -> Self:
        if isinstance(chosen, slice):
            arrays = {name: getattr(self, name)[..., chosen] for name in _PER_ROW}
        else:
            chosen = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
            arrays = {name: getattr(self, name).take(chosen, axis=-1) for name in _PER_ROW}
        return replace(self, **arrays, extras={name: extra[chosen] for name, extra in self.extras.items()})

    def blocks(self, count: int) -> Ints:
        return (self.keys >> np.uint64(_HOLDOUT_BITS)).astype(np.uint16).astype(np.intp) % count

    def among(self, names: tuple[Hashable, ...]) -> Self:
        """The same rows with their groups numbered by `names`, which holds every group that has a row."""
        positions = {name: position for position, name in enumerate(names)}
        renumbered = np.array([positions.get(name, -1) for name in self.names], dtype=np.intp)
        return replace(self, groups=renumbered[self.groups], names=names)

    def totals(self, values: Floats) -> Floats:
        """The sum of `values` in each group."""
        return np.bincount(self.groups, values, len(self.names)).astype(np.float64)

    def people(self) -> Ints:
        """Each row's person, numbered from 0. Rows that share a key are not independent draws."""
        return np.unique(self.keys, return_inverse=True)[1]


def _joined(pieces: Sequence[Rows]) -> Rows:
    names = tuple(dict.fromkeys(name for piece in pieces for name in piece.names))
    pieces = [piece.among(names) for piece in pieces]
    arrays = {name: np.concatenate([getattr(piece, name) for piece in pieces], axis=-1) for name in _PER_ROW}
    extras = {name: np.concatenate([piece.extras[name] for piece in pieces]) for name in pieces[0].extras}
    return Rows(**arrays, names=names, extras=extras)


class Sample:
    """The rows with the smallest keys: all of them up to `size`, and a uniform sample past it."""

    def __init__(self, features: int) -> None:
        self.size = min(100_000, 10_000_000 // features)
        self._pieces: list[Rows] = []
        self._bar: np.uint64 | None = None

    @property
    def whole(self) -> bool:
        return self._bar is None and sum(map(len, self._pieces)) <= self.size

    def add(self, rows: Rows) -> None:
        self._pieces.append(rows if self._bar is None else rows[rows.keys < self._bar])
        # Thinning only when the pile has doubled keeps the copying logarithmic in the rows read.
        if sum(map(len, self._pieces)) > 2 * self.size:
            self._thin()

    def merge(self, other: "Sample") -> None:
        if other._bar is not None:
            self._lower_bar(other._bar)
        for piece in other._pieces:
            self.add(piece)

    def rows(self) -> Rows:
        self._thin()
        return _joined(self._pieces)

    def _thin(self) -> None:
        keys = np.concatenate([piece.keys for piece in self._pieces])
        if len(keys) > self.size:
            self._lower_bar(np.partition(keys, self.size)[self.size])

    def _lower_bar(self, bar: np.uint64) -> None:
        self._bar = bar if self._bar is None else min(bar, self._bar)
        if self._pieces:
            self._pieces = [_joined([piece[piece.keys < self._bar] for piece in self._pieces])]
