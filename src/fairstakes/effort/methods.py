"""Which solver serves which discrepancy.

                              two groups, no sign limits    otherwise
    L1                        l1_path (sign limits too)     worst_pair_path
    Polyhedron                worst_pair_path               worst_pair_path
    SquaredL2, Ellipsoid      QuadraticCurve                Continuation
    Asymmetric                QuadraticCurve                Continuation, to a local optimum

The solvers that need SciPy are imported where they are used, since it takes longer to load than they to run.
"""

import math
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from fairstakes.arrays import Bools, Floats
from fairstakes.effort.discrepancies import (
    L1,
    Asymmetric,
    Discrepancy,
    Ellipsoid,
    Pairwise,
    Polyhedron,
    SquaredL2,
)
from fairstakes.errors import InputError
from fairstakes.solvers.ball import ROUNDING, Goal, Solver, lengths
from fairstakes.solvers.facets import Facets
from fairstakes.solvers.l1_path import l1_path
from fairstakes.solvers.quadratic import QuadraticCurve

if TYPE_CHECKING:
    from fairstakes.effort.game import Game
    from fairstakes.solvers.forms import Forms

Solvable = L1 | SquaredL2 | Asymmetric | Polyhedron | Ellipsoid


def _rounding(game: "Game", measure: Solvable) -> tuple[float, float]:
    """The rounding error in a unit rule's gap, and how far over its tolerance that may leave a rule.

    Both are judged against the efforts and not their differences, so that groups which differ only by
    rounding cost nothing. Projections come from eigenvectors, which are some digits short of full precision.
    """
    if isinstance(measure, Pairwise):
        size = float(lengths(game.effort_maps.reshape(len(game.groups), -1)).max()) ** measure.degree
    else:
        size = float(np.linalg.norm(measure.matrix))
    if isinstance(measure, SquaredL2):
        return 1e-24 * size, 1e-20 * size
    return (1e-12 * size, 1e-10 * size) if measure.degree == 1 else (1e-14 * size, 1e-12 * size)


class Limit:
    """A game's fairness limit, as the plain arrays that solvers take."""

    def __init__(self, game: "Game", discrepancy: Discrepancy) -> None:
        measure = getattr(discrepancy, "restriction", discrepancy)
        if not isinstance(measure, Solvable):
            raise InputError(
                f"discrepancy is {discrepancy!r}, but must be L1(), SquaredL2(), Asymmetric(group), "
                "Polyhedron(matrix), Ellipsoid(matrix) or ClassF(...)."
            )
        self.game, self.measure, self.degree = game, measure, measure.degree
        self.one_gap = isinstance(measure, Ellipsoid) or len(game.groups) == 2
        self.one_form = self.one_gap and not game.signs.any()
        self.certified = self.one_form or not isinstance(measure, Asymmetric)
        self.exact = self.certified and measure is discrepancy
        self.noise, self.allowance = _rounding(game, measure)

    def gaps(self, rules: Floats) -> Floats:
        return self.measure.largest(self.game.effort_maps, rules, self.game.groups)

    def asks_equality(self, tolerances: Floats, goal: Goal) -> Bools:
        """Where the fair rules are `equal_span`, a subspace with no inside for a solver to work in."""
        floor = self.noise * float(lengths(goal.best())) ** self.degree
        return (tolerances <= floor) & isinstance(self.measure, L1 | SquaredL2 | Ellipsoid)

    def made_fair(self, rules: Floats, tolerances: Floats) -> Floats:
        """The rules, with whatever a solver left over the sign limits, the ball or the tolerance removed."""
        if self.game.signs.any():
            wrong = (rules * self.game.signs < 1e-3 * ROUNDING * lengths(rules)[:, None]) & (
                self.game.signs != 0
            )
            rules = np.where(wrong, 0.0, rules)
        gaps, sizes, degree = self.gaps(rules), lengths(rules), self.measure.degree
        shrink = 1 / np.maximum(sizes, 1.0)
        over = gaps > tolerances * (1 + ROUNDING) + sizes**degree * self.allowance
        if over.any():
            shrink[over] = np.minimum(shrink[over], (tolerances[over] / gaps[over]) ** (1 / degree))
        # Adding zero turns -0.0 into 0.0.
        return rules * shrink[:, None] + 0.0

    def solver(self, goal: Goal) -> Solver:
        measure = self.measure
        two_group_l1 = isinstance(measure, L1) and self.one_gap
        if two_group_l1 and (path := l1_path(goal, self.maps[0] - self.maps[1], self.noise)):
            return path
        if measure.degree == 1 or not self.one_form:
            from fairstakes.effort.searches import PathSearch, QuadraticSearch

            return (PathSearch if measure.degree == 1 else QuadraticSearch)(goal, self)
        if isinstance(measure, Asymmetric):
            first, second = self.maps
            return QuadraticCurve.of_form(goal, first.T @ first - second.T @ second, self.noise)
        return QuadraticCurve.of_factor(goal, self.maps[0] - self.maps[1], math.sqrt(self.noise))

    @cached_property
    def maps(self) -> Floats:
        """Maps whose images are compared, without the rows that no group responds in."""
        if isinstance(self.measure, Ellipsoid):
            bends, axes = np.linalg.eigh(self.measure.matrix)
            root = (axes * np.sqrt(np.where(bends > self.noise, bends, 0.0))).T
            return np.array([root, np.zeros_like(root)])
        maps = self.game.effort_maps
        if isinstance(self.measure, Asymmetric):
            pairs = self.measure.pairs(self.game.groups)
            maps = maps[[pairs[0, 0], *pairs[:, 1]]]
        return maps.compress(maps.any(axis=(0, 2)), axis=1)

    @cached_property
    def equal_span(self) -> Floats:
        """Orthonormal columns that span the rules under which all `maps` agree."""
        stacked = (self.maps[1:] - self.maps[0]).reshape(-1, self.maps.shape[2])
        _, singular, axes = np.linalg.svd(np.linalg.qr(stacked, mode="r"))
        return axes[np.count_nonzero(singular > self.noise ** (1 / self.measure.degree)) :].T

    def facets(self, walls: Floats) -> Facets:
        if not isinstance(self.measure, Polyhedron):
            return Facets(self.maps, walls, np.zeros(len(walls)), self.noise)
        sizes = lengths(self.measure.matrix)
        rows, sizes = self.measure.matrix[sizes > self.noise], sizes[sizes > self.noise]
        heights = np.concatenate([1 / sizes, np.zeros(len(walls))])
        return Facets.of_walls(np.concatenate([rows / sizes[:, None], walls]), heights)

    def forms(self) -> "Forms":
        from fairstakes.solvers.forms import Distances, Excesses

        return (Excesses if isinstance(self.measure, Asymmetric) else Distances)(self.maps, self.noise)
