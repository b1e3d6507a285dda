"""The whole path for the worst of many ℓ1 pairs, or for a polyhedron.

The target stays still while the tolerance falls to zero, and the homotopy's pieces are kept.
"""

from functools import partial

import numpy as np

from fairstakes.solvers.active_set import LinearLimits, bound_vector
from fairstakes.solvers.feasible_set import FeasibleSet
from fairstakes.solvers.frontier_problem import Goal
from fairstakes.solvers.homotopy import Homotopy, retrying
from fairstakes.solvers.piecewise_path import PiecewisePath


def worst_pair_path(goal: Goal, feasible: FeasibleSet, top: float) -> PiecewisePath:
    """`top` is the gap of the target without its wrong-signed entries."""
    return retrying(LinearLimits.of(feasible), partial(_trace, goal, feasible, top))


def _trace(goal: Goal, feasible: FeasibleSet, top: float, limits: LinearLimits) -> PiecewisePath:
    heights = bound_vector(1.0, feasible.heights)
    homotopy = Homotopy(limits, top * heights)
    active = homotopy.active
    _, multipliers = homotopy.project(goal.target, top * heights)
    bases, slopes, levels = [], [], [top]
    subgradients, penalties = (
        [multipliers.dot(active.rows)],
        [multipliers.dot(heights[active.bound_positions])],
    )
    for line, start, stop in homotopy.move(goal.target, 0 * heights):
        if stop < start:
            multipliers = line.multipliers[0] + stop * line.multipliers[1]
            if active.basis.ill_conditioned:
                residual = goal.target - line.points[0] - stop * line.points[1]
                multipliers += active.multipliers_of(residual - multipliers.dot(active.rows))
            multipliers = active.clipped(multipliers)
            bases.append(line.points[0].copy())
            slopes.append(line.points[1] / top)
            levels.append(stop * top)
            subgradients.append(multipliers.dot(active.rows))
            penalties.append(multipliers.dot(heights[active.bound_positions]))
    return PiecewisePath(goal, *map(np.array, (bases, slopes, levels, subgradients, penalties)))
