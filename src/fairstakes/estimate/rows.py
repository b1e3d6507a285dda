"""A batch of applicants as plain arrays, and the seeded sample that stands in where a step must hold rows.

Each row has a 64-bit key, a hash of the seed and its id. Separate bits of the key decide whether it is
held out, which block it is resampled with, and whether it is in the sample. None of the three depends
on the order or the size of the batches.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fairstakes.arrays import Bools, Floats, Ints

Keys = NDArray[np.uint64]
_HOLDOUT_BITS = 24
_PER_ROW = ("values", "outcome", "weights", "shares", "keys", "cells")


def held_out_by_chance(keys: Keys, share: float) -> Bools:
    held: Bools = keys & np.uint64(2**_HOLDOUT_BITS - 1) < round(share * 2**_HOLDOUT_BITS)
    return held


def batch_size(columns: int) -> int:
    return min(65_536, 6_000_000 // columns)


@dataclass(frozen=True)
class Rows:
    """A person whose group is only probable has one row for each group, and the rows' shares sum to 1."""

    # (columns, rows): the features as the terms of a rule take them, then any other column that is carried.
    values: Floats
    # NaN throughout in a study with no outcome.
    outcome: Floats
    # The row's weight times its share.
    weights: Floats
    shares: Floats
    keys: Keys
    # A cell is one combination of groups, one from each split. These are positions in `cell_names`.
    cells: Ints
    cell_names: tuple[Hashable, ...]
    columns: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, chosen: Bools | Ints | slice) -> Self:
        if isinstance(chosen, slice):
            return replace(self, **{name: getattr(self, name)[..., chosen] for name in _PER_ROW})
        chosen = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return replace(self, **{name: getattr(self, name).take(chosen, axis=-1) for name in _PER_ROW})

    @cached_property
    def named(self) -> dict[str, Floats]:
        return dict(zip(self.columns, self.values, strict=True))

    @cached_property
    def people(self) -> Ints:
        """Each row's person, numbered from 0. Rows that share a key are not independent draws."""
        return np.unique(self.keys, return_inverse=True)[1]

    @cached_property
    def heads(self) -> Floats:
        """Each row's part of a head count, in which a person counts once however many rows they have."""
        heads: Floats = self.shares / np.bincount(self.people, self.shares)[self.people]
        return heads

    def blocks(self, count: int) -> Ints:
        return (self.keys >> np.uint64(_HOLDOUT_BITS)).astype(np.uint16).astype(np.intp) % count

    def among(self, cell_names: tuple[Hashable, ...]) -> Self:
        """The same rows with their cells numbered by `cell_names`. Rows of any other cell are dropped."""
        positions = {name: position for position, name in enumerate(cell_names)}
        cells = np.array([positions.get(name, -1) for name in self.cell_names], dtype=np.intp)[self.cells]
        rows = replace(self, cells=cells, cell_names=cell_names)
        return rows if (kept := cells >= 0).all() else rows[kept]

    def by_cell(self, amounts: Floats) -> Floats:
        return np.bincount(self.cells, amounts, len(self.cell_names)).astype(np.float64)


def joined(pieces: Sequence[Rows]) -> Rows:
    names = tuple(dict.fromkeys(name for piece in pieces for name in piece.cell_names))
    pieces = [piece.among(names) for piece in pieces]
    arrays = {name: np.concatenate([getattr(piece, name) for piece in pieces], axis=-1) for name in _PER_ROW}
    return Rows(**arrays, cell_names=names, columns=pieces[0].columns)


class Sample:
    """The rows with the smallest keys: all of them up to `size`, and a uniform sample past it."""

    def __init__(self, columns: int) -> None:
        self.size = min(100_000, 10_000_000 // columns)
        self._pieces: list[Rows] = []
        self._largest_key: np.uint64 | None = None

    @property
    def whole(self) -> bool:
        return self._largest_key is None and sum(map(len, self._pieces)) <= self.size

    def add(self, rows: Rows) -> None:
        self._pieces.append(rows if self._largest_key is None else rows[rows.keys < self._largest_key])
        # Thinning copies the rows, so it waits until there are twice too many.
        if sum(map(len, self._pieces)) > 2 * self.size:
            self._thin()

    def merge(self, other: "Sample") -> None:
        if other._largest_key is not None:
            self._keep_below(other._largest_key)
        for piece in other._pieces:
            self.add(piece)

    def rows(self) -> Rows:
        self._thin()
        return joined(self._pieces)

    def _thin(self) -> None:
        keys = np.concatenate([piece.keys for piece in self._pieces])
        if len(keys) > self.size:
            self._keep_below(np.partition(keys, self.size)[self.size])

    def _keep_below(self, key: np.uint64) -> None:
        self._largest_key = key if self._largest_key is None else min(key, self._largest_key)
        if self._pieces:
            self._pieces = [joined([piece[piece.keys < self._largest_key] for piece in self._pieces])]
