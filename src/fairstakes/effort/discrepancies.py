"""Measures of how unequally a rule pushes groups towards desirable effort.

With `effort_maps[g] @ rule` the desirable effort of group g, a pairwise measure compares two groups' efforts,
and a rule's gap is that of its worst pair. Every measure here is homogeneous: scaling a rule by t scales its
gap by t to the power `degree`.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import ClassVar, Protocol

import numpy as np
from numpy.typing import ArrayLike

from fairstakes.arrays import Floats, Ints, as_floats
from fairstakes.errors import InputError

Names = Collection[Hashable]


class Discrepancy(Protocol):
    def largest(self, effort_maps: Floats, rules: Floats, groups: Names) -> Floats:
        """The gap of each of K rules, (K,), given the (G, d, d) effort maps and the groups' names."""


class Pairwise(ABC):
    degree: ClassVar[int]

    def pairs(self, groups: Names) -> Ints:
        """The pairs that are compared, (P, 2), as positions among the groups."""
        return _all_pairs(len(groups))

    @abstractmethod
    def gaps(self, efforts: Floats, groups: Names) -> Floats:
        """Each pair's gap, (..., P), from desirable efforts, (..., G, d)."""

    def largest(self, effort_maps: Floats, rules: Floats, groups: Names) -> Floats:
        efforts = (rules @ effort_maps.mT).swapaxes(0, 1)
        worst: Floats = self.gaps(efforts, groups).max(axis=-1)
        return worst


@dataclass(frozen=True)
class L1(Pairwise):
    """The sum of absolute differences in desirable effort (Example 3.1)."""

    degree = 1

    def gaps(self, efforts: Floats, groups: Names) -> Floats:
        return np.concatenate([abs(step).sum(axis=-1) for step in _differences(efforts)], axis=-1)


@dataclass(frozen=True)
class SquaredL2(Pairwise):
    """The sum of squared differences in desirable effort (Example 3.2)."""

    degree = 2

    def gaps(self, efforts: Floats, groups: Names) -> Floats:
        return np.concatenate([np.vecdot(step, step) for step in _differences(efforts)], axis=-1)


@dataclass(frozen=True)
class Asymmetric(Pairwise):
    """How far the privileged group's squared desirable effort exceeds another group's (Example 4.1)."""

    privileged: Hashable
    degree = 2

    def pairs(self, groups: Names) -> Ints:
        names = list(groups)
        if self.privileged not in names:
            raise InputError(f"privileged is {self.privileged!r}, but must be one of the groups, {names}.")
        first = names.index(self.privileged)
        return np.array([(first, other) for other in range(len(names)) if other != first])

    def gaps(self, efforts: Floats, groups: Names) -> Floats:
        first, second = self.pairs(groups).T
        squares: Floats = np.vecdot(efforts, efforts)
        return squares[..., first] - squares[..., second]


@dataclass(frozen=True, eq=False, init=False)
class _OfMatrix:
    matrix: Floats

    def __init__(self, matrix: ArrayLike) -> None:
        checked = as_floats(matrix, "matrix", (None, None))
        if not checked.size:
            raise InputError("matrix is empty. Give it at least one row, with a column for each feature.")
        object.__setattr__(self, "matrix", self._tidy(checked))

    def _tidy(self, matrix: Floats) -> Floats:
        return matrix.copy()

    def _images(self, rules: Floats) -> Floats:
        if self.matrix.shape[1] != rules.shape[-1]:
            raise InputError(
                f"The {type(self).__name__}'s matrix has {self.matrix.shape[1]} columns, "
                f"but must have one for each of the {rules.shape[-1]} features."
            )
        return rules @ self.matrix.T


class Polyhedron(_OfMatrix):
    """Your own linear limits: `max(matrix @ rule) ≤ tolerance`."""

    degree: ClassVar[int] = 1

    def largest(self, effort_maps: Floats, rules: Floats, groups: Names) -> Floats:
        worst: Floats = self._images(rules).max(axis=-1)
        return worst


class Ellipsoid(_OfMatrix):
    """Your own quadratic limit: `rule @ matrix @ rule ≤ tolerance`, for a positive semidefinite matrix."""

    degree: ClassVar[int] = 2

    def _tidy(self, matrix: Floats) -> Floats:
        return as_semidefinite(matrix, "matrix", len(matrix))

    def largest(self, effort_maps: Floats, rules: Floats, groups: Names) -> Floats:
        gaps: Floats = np.vecdot(self._images(rules), rules)
        return gaps


def as_symmetric(values: ArrayLike, name: str, size: int) -> Floats:
    matrix = as_floats(values, name, (size, size))
    if abs(matrix - matrix.T).max() > 1e-8 * abs(matrix).max():
        raise InputError(f"{name} is not symmetric. Pass (matrix + matrix.T) / 2 if that is what you mean.")
    return (matrix + matrix.T) / 2


def as_semidefinite(values: ArrayLike, name: str, size: int) -> Floats:
    matrix = as_symmetric(values, name, size)
    eigenvalues = np.linalg.eigvalsh(matrix)
    if eigenvalues[0] < -1e-8 * abs(eigenvalues).max():
        raise InputError(
            f"{name} has the negative eigenvalue {eigenvalues[0]:.3g}, but must be positive semidefinite."
        )
    return matrix


@cache
def _all_pairs(count: int) -> Ints:
    pairs = np.column_stack(np.triu_indices(count, 1))
    pairs.flags.writeable = False
    return pairs


def _differences(efforts: Floats) -> Iterator[Floats]:
    """Each group's effort less that of every later group: a block at a time, to spare memory."""
    for first in range(efforts.shape[-2] - 1):
        yield efforts[..., first, None, :] - efforts[..., first + 1 :, :]
