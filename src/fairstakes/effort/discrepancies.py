"""Measures of how unequally a rule pushes groups towards desirable effort.

With `effort_maps[g] @ rule` the desirable effort of group g, a pairwise measure compares two groups' efforts,
and a rule's gap is that of its worst pair. Every measure that a solver takes is homogeneous: scaling a rule by
t scales its gap by t to the power `degree`. A gap of degree 1 has a polyhedron for its fair set.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import ClassVar

import numpy as np

from fairstakes.arrays import Floats, Ints
from fairstakes.errors import InputError
from fairstakes.solvers.feasible_set import FeasibleSet
from fairstakes.solvers.frontier_problem import lengths
from fairstakes.solvers.quadratic_forms import Distances, Excesses

Names = Collection[Hashable]


class Discrepancy(ABC):
    convex: ClassVar[bool] = True
    compares_groups: ClassVar[bool] = False

    @abstractmethod
    def largest(self, effort_maps: Floats, rules: Floats, groups: Names) -> Floats:
        """The gap of each of K rules.

        Parameters
        ----------
        effort_maps : ndarray of shape (G, d, d)
            A game's `effort_maps`.
        rules : ndarray of shape (K, d)
            The rules.
        groups : collection
            The G groups' names.

        Returns
        -------
        ndarray of shape (K,)
        """

    @property
    @abstractmethod
    def restriction(self) -> "Homogeneous":
        """The gap that a frontier solves for: this one, unless it is of class F."""


class Homogeneous(Discrepancy):
    """A gap that states itself to the solvers and to the bounds."""

    degree: ClassVar[int]
    # For a unit rule, as shares of `_size`: the gap's rounding error, and how far over its tolerance that may
    # leave a rule. Projections come from eigenvectors, which are some digits short of full precision.
    _precision: ClassVar[tuple[float, float]]

    @property
    def restriction(self) -> "Homogeneous":
        """This gap itself, since the solvers take it as it is."""
        return self

    @abstractmethod
    def add_to(self, feasible: FeasibleSet, effort_maps: Floats, groups: Names) -> FeasibleSet:
        """State the limit on this gap to the solvers.

        Parameters
        ----------
        feasible : FeasibleSet
            The other constraints.
        effort_maps : ndarray of shape (G, d, d)
            A game's `effort_maps`.
        groups : collection
            The G groups' names.

        Returns
        -------
        FeasibleSet
            Cut down to the rules whose gap is within the tolerance.
        """

    def rounding(self, effort_maps: Floats) -> tuple[float, float]:
        """How precisely a unit rule's gap can be worked out.

        Parameters
        ----------
        effort_maps : ndarray of shape (G, d, d)
            A game's `effort_maps`.

        Returns
        -------
        tuple of float
            The rounding error, and the excess over a tolerance that is let pass.
        """
        size = self._size(effort_maps)
        return self._precision[0] * size, self._precision[1] * size

    @abstractmethod
    def operands(self, effort_maps: Floats) -> Floats:
        """What the gap is made of, for the bounds.

        Parameters
        ----------
        effort_maps : ndarray of shape (G, d, d)
            A game's `effort_maps`.

        Returns
        -------
        ndarray
            One matrix that defines the gap, or a stack whose differences do.
        """

    def form_operands(self, effort_maps: Floats, groups: Names) -> Floats | None:
        """The gap as a difference of quadratic forms, for the bounds.

        Parameters
        ----------
        effort_maps : ndarray of shape (G, d, d)
            A game's `effort_maps`.
        groups : collection
            The G groups' names.

        Returns
        -------
        ndarray of shape (2, d, d) or None
            P and N, with `gap = w @ (P - N) @ w`; or `None` if `operands` describes the gap better.
        """
        return None

    @abstractmethod
    def _size(self, effort_maps: Floats) -> float: ...


class Pairwise(Homogeneous):
    compares_groups = True

    def pairs(self, groups: Names) -> Ints:
        """The pairs of groups that are compared.

        Parameters
        ----------
        groups : collection
            The groups' names.

        Returns
        -------
        ndarray of shape (P, 2)
            Positions among the groups.
        """
        return _all_pairs(len(groups))

    @abstractmethod
    def gaps(self, efforts: Floats, groups: Names) -> Floats:
        """The gap of each of the `pairs`.

        Parameters
        ----------
        efforts : ndarray of shape (..., G, d)
            Each group's desirable effort.
        groups : collection
            The G groups' names.

        Returns
        -------
        ndarray of shape (..., P)
        """

    def largest(self, effort_maps: Floats, rules: Floats, groups: Names) -> Floats:
        efforts = (rules @ effort_maps.mT).swapaxes(0, 1)
        worst: Floats = self.gaps(efforts, groups).max(axis=-1)
        return worst

    def operands(self, effort_maps: Floats) -> Floats:
        return effort_maps

    @abstractmethod
    def moved(self, gaps: Floats, sizes: Floats, errors: Floats, rows: int) -> tuple[Floats, Floats]:
        """How low and how high the pairs' gaps can go when the groups' efforts are in error.

        Parameters
        ----------
        gaps : ndarray of shape (..., P)
            The gaps without error.
        sizes, errors : ndarray of shape (..., P, 2)
            Bounds on the lengths of each pair's efforts, and of their errors.
        rows : int
            How many entries of an effort can be other than zero.

        Returns
        -------
        tuple of two ndarray of shape (..., P)
        """

    def _size(self, effort_maps: Floats) -> float:
        # That of the efforts and not of their differences, so that groups which differ by rounding cost nothing.
        return float(lengths(effort_maps.reshape(len(effort_maps), -1)).max()) ** self.degree


@dataclass(frozen=True)
class L1(Pairwise):
    """The sum of absolute differences in two groups' desirable effort (Example 3.1), for the worst pair.

    Examples
    --------
    >>> import fairstakes as fs
    >>> game = fs.Game([1, 2], {"a": fs.Group(), "b": fs.Group(cost=2)})
    >>> game.discrepancy([1, 2], fs.L1())
    1.5
    """

    degree = 1
    _precision = (1e-12, 1e-10)

    def gaps(self, efforts: Floats, groups: Names) -> Floats:
        return np.concatenate([abs(step).sum(axis=-1) for step in _differences(efforts)], axis=-1)

    def add_to(self, feasible: FeasibleSet, effort_maps: Floats, groups: Names) -> FeasibleSet:
        maps = _responsive_rows(effort_maps)
        return replace(feasible, l1_maps=maps, equal_maps=maps)

    def moved(self, gaps: Floats, sizes: Floats, errors: Floats, rows: int) -> tuple[Floats, Floats]:
        change = np.sqrt(rows) * errors.sum(axis=-1)
        return np.maximum(gaps - change, 0.0), gaps + change


@dataclass(frozen=True)
class SquaredL2(Pairwise):
    """The sum of squared differences in two groups' desirable effort (Example 3.2), for the worst pair.

    Examples
    --------
    >>> import fairstakes as fs
    >>> game = fs.Game([1, 2], {"a": fs.Group(), "b": fs.Group(cost=2)})
    >>> game.discrepancy([1, 2], fs.SquaredL2())
    1.25
    """

    degree = 2
    _precision = (1e-24, 1e-20)

    def gaps(self, efforts: Floats, groups: Names) -> Floats:
        return np.concatenate([np.vecdot(step, step) for step in _differences(efforts)], axis=-1)

    def add_to(self, feasible: FeasibleSet, effort_maps: Floats, groups: Names) -> FeasibleSet:
        maps = _responsive_rows(effort_maps)
        return replace(feasible, quadratic_gaps=Distances(maps, self.pairs(groups)), equal_maps=maps)

    def moved(self, gaps: Floats, sizes: Floats, errors: Floats, rows: int) -> tuple[Floats, Floats]:
        distance, change = np.sqrt(gaps), errors.sum(axis=-1)
        return np.maximum(distance - change, 0.0) ** 2, (distance + change) ** 2


@dataclass(frozen=True)
class Asymmetric(Pairwise):
    """How far the privileged group's squared desirable effort exceeds another group's (Example 4.1).

    The gap is negative where the privileged group is pushed the least.

    Parameters
    ----------
    privileged : hashable
        That group's name.

    Examples
    --------
    >>> import fairstakes as fs
    >>> game = fs.Game([1, 2], {"a": fs.Group(), "b": fs.Group(cost=2)})
    >>> game.discrepancy([1, 2], fs.Asymmetric("b"))
    -3.75
    """

    privileged: Hashable
    degree = 2
    convex = False
    _precision = (1e-14, 1e-12)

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

    def add_to(self, feasible: FeasibleSet, effort_maps: Floats, groups: Names) -> FeasibleSet:
        pairs = self.pairs(groups)
        maps = _responsive_rows(effort_maps[[pairs[0, 0], *pairs[:, 1]]])
        return replace(feasible, quadratic_gaps=Excesses(maps))

    def form_operands(self, effort_maps: Floats, groups: Names) -> Floats:
        maps = effort_maps[self.pairs(groups)[0]]
        forms: Floats = maps.mT @ maps
        return forms

    def moved(self, gaps: Floats, sizes: Floats, errors: Floats, rows: int) -> tuple[Floats, Floats]:
        change = (errors * (2 * sizes + errors)).sum(axis=-1)
        return gaps - change, gaps + change


@cache
def _all_pairs(count: int) -> Ints:
    pairs = np.column_stack(np.triu_indices(count, 1))
    pairs.flags.writeable = False
    return pairs


def _differences(efforts: Floats) -> Iterator[Floats]:
    """Each group's effort less that of every later group: a block at a time, to spare memory."""
    for first in range(efforts.shape[-2] - 1):
        yield efforts[..., first, None, :] - efforts[..., first + 1 :, :]


def _responsive_rows(maps: Floats) -> Floats:
    """The maps without the rows that no group responds in."""
    return maps.compress(maps.any(axis=(0, 2)), axis=1)
