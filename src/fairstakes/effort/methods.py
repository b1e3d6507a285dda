"""Which solver serves which discrepancy."""

from fairstakes.effort.discrepancies import L1, Asymmetric, Ellipsoid, SquaredL2
from fairstakes.solvers.l1_path import l1_path
from fairstakes.solvers.quadratic import QuadraticCurve
from fairstakes.solvers.ball import ROUNDING
import numpy as np


def noise_of(game, measure):
    if hasattr(measure, "matrix"):
        return ROUNDING * np.linalg.norm(measure.matrix)
    size = np.linalg.norm(game.effort_maps[0]) + np.linalg.norm(game.effort_maps[1])
    return ROUNDING * size**2 if isinstance(measure, Asymmetric) else (ROUNDING * size) ** measure.degree


def solver_for(game, goal, measure, noise):
    maps = game.effort_maps
    if len(maps) == 2 and isinstance(measure, L1):
        return l1_path(goal, maps[0] - maps[1], noise)
    if not goal.signs.any():
        if isinstance(measure, Ellipsoid):
            return QuadraticCurve.of_form(goal, measure.matrix, noise / 10)
        if len(maps) == 2 and isinstance(measure, SquaredL2):
            return QuadraticCurve.of_factor(goal, maps[0] - maps[1], noise**0.5 / 10)
        if len(maps) == 2 and isinstance(measure, Asymmetric):
            first, second = maps[measure.pairs(game.groups)[0]]
            return QuadraticCurve.of_form(goal, first.T @ first - second.T @ second, noise / 10)
    raise NotImplementedError
