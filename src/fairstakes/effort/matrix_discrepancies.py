"""Gaps that a caller defines by a matrix of their own, whatever the groups do."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from fairstakes.arrays import Floats, as_floats
from fairstakes.effort.discrepancies import Homogeneous, Names
from fairstakes.effort.matrix_checks import as_semidefinite
from fairstakes.errors import InputError
from fairstakes.solvers.feasible_set import FeasibleSet
from fairstakes.solvers.frontier_problem import lengths
from fairstakes.solvers.quadratic_forms import Distances


@dataclass(frozen=True, eq=False, init=False)
class _OfMatrix(Homogeneous):
    matrix: Floats

    def __init__(self, matrix: ArrayLike) -> None:
        checked = as_floats(matrix, "matrix", (None, None))
        if not checked.size:
            raise InputError("matrix is empty. Give it at least one row, with a column for each feature.")
        object.__setattr__(self, "matrix", self._tidy(checked))

    def operands(self, effort_maps: Floats) -> Floats:
        return self.matrix

    def _tidy(self, matrix: Floats) -> Floats:
        return matrix.copy()

    def _size(self, effort_maps: Floats) -> float:
        return float(np.linalg.norm(self._matrix_for(effort_maps)))

    def _matrix_for(self, rules: Floats) -> Floats:
        if self.matrix.shape[1] != rules.shape[-1]:
            raise InputError(
                f"The {type(self).__name__}'s matrix has {self.matrix.shape[1]} columns, "
                f"but must have one for each of the {rules.shape[-1]} features."
            )
        return self.matrix


class Polyhedron(_OfMatrix):
    """Your own linear limits: `max(matrix @ rule) <= tolerance`.

    Parameters
    ----------
    matrix : array_like of shape (limits, d)
        A row for each limit.

    Examples
    --------
    >>> import fairstakes as fs
    >>> game = fs.Game([0.6, 0.8], {"a": fs.Group(), "b": fs.Group(cost=2)})
    >>> game.frontier("accuracy", fs.Polyhedron([[0, 1]])).at(0.5).rule
    array([0.6, 0.5])
    """

    degree = 1
    _precision = (1e-12, 1e-10)

    def largest(self, effort_maps: Floats, rules: Floats, groups: Names) -> Floats:
        worst: Floats = (rules @ self._matrix_for(rules).T).max(axis=-1)
        return worst

    def add_to(self, feasible: FeasibleSet, effort_maps: Floats, groups: Names) -> FeasibleSet:
        return feasible.with_rows(self.matrix[lengths(self.matrix) > feasible.noise], heights=1.0)


class Ellipsoid(_OfMatrix):
    """Your own quadratic limit: `rule @ matrix @ rule <= tolerance`.

    Parameters
    ----------
    matrix : array_like of shape (d, d)
        Positive semidefinite.

    Examples
    --------
    >>> import fairstakes as fs
    >>> game = fs.Game([0.6, 0.8], {"a": fs.Group(), "b": fs.Group(cost=2)})
    >>> game.frontier("accuracy", fs.Ellipsoid([[0, 0], [0, 1]])).at(0.25).rule
    array([0.6, 0.5])
    """

    degree = 2
    _precision = (1e-14, 1e-12)

    def largest(self, effort_maps: Floats, rules: Floats, groups: Names) -> Floats:
        gaps: Floats = np.vecdot(rules @ self._matrix_for(rules), rules)
        return gaps

    def add_to(self, feasible: FeasibleSet, effort_maps: Floats, groups: Names) -> FeasibleSet:
        # The gap is the squared distance between the rule's images under the matrix's root and under zero.
        values, vectors = np.linalg.eigh(self.matrix)
        root = (vectors * np.sqrt(np.where(values > feasible.noise, values, 0.0))).T
        maps = np.array([root, np.zeros_like(root)])
        return replace(feasible, quadratic_gaps=Distances(maps, np.array([[0, 1]])), equal_maps=maps)

    def form_operands(self, effort_maps: Floats, groups: Names) -> Floats:
        return np.array([self.matrix, np.zeros_like(self.matrix)])

    def _tidy(self, matrix: Floats) -> Floats:
        return as_semidefinite(matrix, "matrix", len(matrix))
