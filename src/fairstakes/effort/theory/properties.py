"""Which of the paper's three shapes a fair set has at a tolerance.

    3.1   the fair set is a polyhedron inside the unit ball
    3.2   the fair set is an ellipsoid
    3.3   the fair set is an ellipsoid inside the unit ball

A polyhedron {w : rows·w ≤ β} lies in the unit ball exactly when the ball of radius β lies in the convex
hull of its rows. For ‖Mw‖₁ ≤ β the corners are β times the columns of ±M⁻¹, which gives Proposition A.7.
"""

from dataclasses import dataclass
from itertools import combinations
from math import comb

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.effort.discrepancies import Discrepancy
from fairstakes.effort.game_model import GameModel
from fairstakes.effort.hoffman import sign_expanded
from fairstakes.effort.theory.geometry import MANY_GROUPS, Geometry
from fairstakes.effort.theory.spectrum import why_above

# Past these, listing a polyhedron's corners takes too long, and no quicker test is known.
MAX_HULL_FEATURES = 6
MAX_HULL_ROWS = 500


@dataclass(frozen=True)
class Property:
    """Whether a property holds, and why.

    Attributes
    ----------
    holds : bool or None
        `None` where the check cannot decide.
    reason : str
        A sentence that says why.
    """

    holds: bool | None
    reason: str

    def __bool__(self) -> bool:
        return bool(self.holds)


def check_properties(
    game: GameModel, discrepancy: Discrepancy, tolerance: float, *, capped: bool = False
) -> dict[str, Property]:
    """Properties "3.1", "3.2" and "3.3"."""
    geometry = Geometry(game, discrepancy, capped=capped)
    if tolerance == 0:
        return dict.fromkeys(("3.1", "3.2", "3.3"), Property(False, "It needs a tolerance above 0."))
    return {
        "3.1": _polyhedron(geometry, tolerance),
        "3.2": _unless(geometry.why_no_ellipsoid(), "The fair set is an ellipsoid."),
        "3.3": _unless(
            geometry.why_no_feasible_ellipsoid(tolerance), "The fair set is an ellipsoid in the unit ball."
        ),
    }


def _unless(failure: str | None, success: str) -> Property:
    if failure == MANY_GROUPS:
        return Property(None, "Each pair of groups sets a limit, and their intersection is not checked.")
    return Property(failure is None, failure or success)


def _polyhedron(geometry: Geometry, tolerance: float) -> Property:
    if not geometry.flat:
        return Property(False, "The fair set is curved, so it is no polyhedron.")
    if failure := geometry.why_cut or geometry.spectrum.why_unbounded:
        return Property(False, failure)
    limit = _largest_tolerance_inside_ball(geometry)
    if limit is None:
        return Property(None, "The polyhedron has too many corners to check.")
    if limit <= geometry.noise:
        return Property(False, "The set is unbounded: its limits leave one side open.")
    return _unless(
        why_above(tolerance, limit, "polyhedron"), "The fair set is a polyhedron in the unit ball."
    )


def _largest_tolerance_inside_ball(geometry: Geometry) -> float | None:
    maps = geometry.game.effort_maps
    size = maps.shape[-1]
    if not geometry.measure.compares_groups:
        small = size <= MAX_HULL_FEATURES and len(geometry.rows) <= MAX_HULL_ROWS
        return _inner_radius(geometry.rows) if small else None
    if not geometry.many_pairs:
        return 1 / geometry.longest_inverse_column
    if size > MAX_HULL_FEATURES or comb(len(maps), 2) * 2**size > MAX_HULL_ROWS:
        return None
    return _inner_radius(np.vstack([sign_expanded(one - other) for one, other in combinations(maps, 2)]))


def _inner_radius(points: Floats) -> float:
    """The radius of the largest ball about zero that the points' convex hull holds."""
    from scipy.spatial import ConvexHull

    if points.shape[1] == 1:
        return float(min(points.max(), -points.min()))
    # With zero among them the points span the space, and an open side shows as a face through zero.
    hull = ConvexHull(np.vstack([points, np.zeros(points.shape[1])]))
    return float(-hull.equations[:, -1].max())
