"""Upper bounds on what fairness costs, found without solving the game.

With w* the true rule, w̃ the welfare direction, u the unconstrained rule and β the tolerance:

    A          accuracy   4·max(1, ‖w*‖)
    B          welfare    2‖w̃‖
    C          accuracy   δ² + 2δ·(‖w*‖ − 1)₊, where δ bounds the distance from u to the fair polyhedron
    D          welfare    √2‖w̃‖
    E, F       either     the closed forms for an ellipsoid inside the unit ball
    A.11       either     the same, for the ellipsoid inside a fair set of class F
    fair_rule  either     the loss of one rule that is fair, which no best rule can exceed

The proofs of A, B and D use only that rules lie in the unit ball and that the zero rule is fair, so they
hold for every discrepancy, with any number of groups and with sign limits or cost caps.
"""

from functools import lru_cache
from math import sqrt

import numpy as np
from numpy.linalg import norm

from fairstakes.arrays import Floats
from fairstakes.effort.discrepancies import Discrepancy
from fairstakes.effort.game_model import GameModel
from fairstakes.effort.hoffman import hoffman_constant, sign_expanded
from fairstakes.effort.theory.geometry import COST_CAPS, MANY_GROUPS, Geometry
from fairstakes.errors import InputError

# M̂ has 2^rows rows, and their Hoffman constant looks at every basis among them.
MAX_HOFFMAN_ROWS = 5
# Past this, bases that the constant depends on could be taken for dependent rows.
MAX_HOFFMAN_CONDITION = 1e9

# A bound's value, or the reason why it does not hold.
Verdict = float | str


def loss_bounds(
    game: GameModel, objective: str, discrepancy: Discrepancy, tolerance: float, *, capped: bool = False
) -> dict[str, float]:
    """The bounds on the loss that hold at this tolerance, by name."""
    verdicts = _assess(game, objective, discrepancy, tolerance, capped)
    return {name: float(value) for name, value in verdicts.items() if not isinstance(value, str)}


def withheld_bounds(
    game: GameModel, objective: str, discrepancy: Discrepancy, tolerance: float, *, capped: bool = False
) -> dict[str, str]:
    """The objective's other bounds, each with the condition that fails."""
    verdicts = _assess(game, objective, discrepancy, tolerance, capped)
    return {name: reason for name, reason in verdicts.items() if isinstance(reason, str)}


def fair_rule(geometry: Geometry, objective: str, tolerance: float) -> Floats:
    """A fair rule in closed form: shrink the part of u that raises the gap, and lengthen the rest.

    An asymmetric gap splits into two such parts only between two groups.
    """
    target, unconstrained = _aim(geometry.game, objective)
    if (gap := geometry.gap(unconstrained)) <= tolerance:
        return unconstrained

    def shrink(gap: float, budget: float) -> float:
        return float((budget / gap) ** (1 / geometry.measure.degree)) if gap > budget else 1.0

    directions = geometry.spectrum.directions
    charged: Floats = directions.T @ (directions @ unconstrained)
    charged_gap, charged_square = geometry.gap(charged), float(charged @ charged)
    free = target - directions.T @ (directions @ target)
    # What rounding leaves of a target with no free part points nowhere, and must not be lengthened.
    free_length = float(norm(free))
    free = free / free_length if free_length > 1e-8 * norm(target) else np.zeros_like(free)
    # Under an asymmetric limit the free part lowers the gap, by `credit` for each unit of squared length.
    credit = max(-geometry.gap(free), 0) if not geometry.measure.convex else 0
    share_on_sphere = shrink(charged_gap + credit * charged_square, tolerance + credit)
    length = sqrt(max(1 - share_on_sphere**2 * charged_square, 0))
    if objective == "accuracy":
        length = min(length, free_length)
    rule: Floats = charged * shrink(charged_gap, tolerance + credit * length**2) + free * length
    if (geometry.game.signs * rule < 0).any():
        return unconstrained * shrink(gap, tolerance)
    return rule


def _assess(
    game: GameModel, objective: str, discrepancy: Discrepancy, tolerance: float, capped: bool
) -> dict[str, Verdict]:
    if objective == "prediction_error":
        return dict.fromkeys("ACE", "It bounds the distance to the true rule, not the prediction error.")
    geometry = Geometry(game, discrepancy, capped=capped)
    _, unconstrained = _aim(game, objective)
    no_ellipsoid = geometry.why_no_feasible_ellipsoid(tolerance)
    verdicts: dict[str, Verdict]
    if objective == "welfare":
        target = game.welfare_direction
        verdicts = {
            "B": 2 * float(norm(target)),
            "D": sqrt(2) * float(norm(target)),
            "F": no_ellipsoid or geometry.spectrum.welfare_bound(target, tolerance),
        }
    else:
        target = game.true_rule
        verdicts = {
            "A": 4 * max(1, float(norm(target))),
            "C": _bound_c(geometry, unconstrained, tolerance),
            "E": no_ellipsoid or geometry.spectrum.accuracy_bound(target, tolerance, radii=2),
        }
    if capped:
        return verdicts | dict.fromkeys(
            ("fair_rule",) if discrepancy.convex else ("A.11", "fair_rule"), COST_CAPS
        )
    if not geometry.measure.convex and (geometry.many_pairs or geometry.why_cut):
        local = "With many groups or sign limits, the asymmetric rule is a local optimum, and may lose more."
        return verdicts | dict.fromkeys(("A.11", "fair_rule"), local)
    if not discrepancy.convex:
        no_core = geometry.why_cut or geometry.core.why_outside_ball(tolerance)
        verdicts["A.11"] = (
            f"It needs the restriction to be an ellipsoid inside the unit ball. {no_core}"
            if no_core
            else geometry.core.restriction_bound(objective, target, tolerance)
        )
    rule = fair_rule(geometry, objective, tolerance)
    slope = target if objective == "welfare" else 2 * target - rule - unconstrained
    return verdicts | {"fair_rule": max(float(slope @ (unconstrained - rule)), 0.0)}


def _aim(game: GameModel, objective: str) -> tuple[Floats, Floats]:
    """What the objective pulls the rule towards, within the sign limits, and the unconstrained rule."""
    target = game.welfare_direction if objective == "welfare" else game.true_rule
    target = np.where(game.signs * target < 0, 0, target)
    length = float(norm(target))
    return target, target / (length if objective == "welfare" and length else max(length, 1))


def _bound_c(geometry: Geometry, unconstrained: Floats, tolerance: float) -> Verdict:
    """The polyhedron holds the zero rule, so its nearest point to u lies in the unit ball."""
    if not geometry.flat:
        return "The fair set is curved, so it is no polyhedron."
    if failure := MANY_GROUPS if geometry.many_pairs else geometry.why_cut:
        return failure
    try:
        return polyhedral_bound(geometry.game, polyhedral_distance(geometry, unconstrained, tolerance))
    except InputError:
        return "The polyhedron has too many rows for its Hoffman constant to be worked out."


def polyhedral_bound(game: GameModel, distance: float) -> float:
    """Bound C, from δ."""
    return float(distance**2 + 2 * distance * max(float(norm(game.true_rule)) - 1, 0))


def polyhedral_distance(geometry: Geometry, unconstrained: Floats, tolerance: float) -> float:
    """δ, which bounds the distance from the unconstrained rule to the fair polyhedron."""
    if not len(geometry.rows) or (gap := geometry.gap(unconstrained)) <= tolerance:
        return 0.0
    if not geometry.measure.compares_groups:
        return _hoffman_distance(geometry.rows, unconstrained, tolerance)
    if len(geometry.rows) <= MAX_HOFFMAN_ROWS and geometry.spectrum.condition < MAX_HOFFMAN_CONDITION:
        # In the coordinates of M's row space, rounding cannot pass for one more dimension.
        basis = geometry.spectrum.directions
        return _hoffman_distance(sign_expanded(geometry.rows @ basis.T), basis @ unconstrained, tolerance)
    return geometry.longest_inverse_column * (gap - tolerance)


def _hoffman_distance(rows: Floats, rule: Floats, tolerance: float) -> float:
    violation = float(norm(np.maximum(rows @ rule - tolerance, 0)))
    return _remembered_hoffman(rows.tobytes(), len(rows)) * violation


@lru_cache(maxsize=4)
def _remembered_hoffman(cells: bytes, rows: int) -> float:
    """The constant is the slow part of bound C, and is the same at every tolerance."""
    return hoffman_constant(np.frombuffer(cells).reshape(rows, -1))
