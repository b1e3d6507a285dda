"""How far the optimal loss and the bounds can move when costs, projections and causes are in error.

A group's response is R = A⁻¹CᵀΠ. Let its true costs lie between (1 − a)A and (1 + a)A, and let Π and C be
wrong by at most p and c in spectral norm. With ‖·‖ that norm,

    ‖A^½·ΔR‖ ≤ η = (a‖A^-½CᵀΠ‖ + p‖A^-½Cᵀ‖ + c‖A^-½‖(‖Π‖ + p)) / (1 − a),

so its desirable effort under a rule w moves by at most ε‖w‖, with ε = ‖Π_D·A^-½‖η. That bounds how far any
rule's gap moves. The true fair set therefore lies inside this game's at a wider tolerance, which bounds the
loss below. It also holds any rule that is shrunk until its greatest gap is fair, which bounds the loss above.
For welfare, the objective's direction moves too, by at most ω, and each of the loss's two terms by as much.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import inf, sqrt
from typing import Any

import numpy as np

from fairstakes.arrays import Floats, as_floats
from fairstakes.effort.discrepancies import Discrepancy, Pairwise
from fairstakes.effort.game_model import GameModel
from fairstakes.effort.optimisation import Optimisation
from fairstakes.effort.theory.geometry import Geometry
from fairstakes.effort.theory.loss_bounds import (
    MAX_HOFFMAN_CONDITION,
    loss_bounds,
    polyhedral_bound,
    polyhedral_distance,
)
from fairstakes.effort.theory.spectrum import ellipsoid_accuracy_bound
from fairstakes.errors import InputError
from fairstakes.solvers.frontier_problem import lengths

Errors = float | Mapping[Any, float]
Range = tuple[float, float]
# The rule that is fair under every error is sought among those at this many lower tolerances.
CANDIDATES = 17


@dataclass(frozen=True, eq=False)
class ErrorRanges:
    """What holds in every game within the errors. Each range is a pair, (least, most).

    Attributes
    ----------
    loss : tuple of float
        The optimal loss at this tolerance.
    discrepancy : tuple of float
        The gap of the point's own rule, were it deployed as it is.
    bounds : dict of str to tuple of float
        Each of the bounds A to F that the point has, in those games whose conditions allow it.
    safe_rule : ndarray of shape (d,)
        A rule that keeps the tolerance in all those games, and loses no more than `loss[1]` in any.
    """

    loss: Range
    discrepancy: Range
    bounds: dict[str, Range]
    safe_rule: Floats


def error_ranges(
    game: GameModel,
    objective: str,
    discrepancy: Discrepancy,
    tolerance: float,
    solved: Optimisation,
    errors: tuple[Errors, Errors, float],
) -> ErrorRanges:
    """`errors` are those in costs, projections and causes."""
    moves = _Moves(game, discrepancy, errors)
    degree, welfare = discrepancy.restriction.degree, objective == "welfare"
    drift = moves.welfare_direction if welfare else 0.0

    rules = solved.solve(min(tolerance, solved.max_tolerance) * np.linspace(1, 0, CANDIDATES) ** degree).rules
    lowest, highest = moves.of_rules(rules)
    over = highest > tolerance * (1 + 1e-12) + solved.limit.allowance
    safe = rules * np.divide(tolerance, highest, out=np.ones(len(rules)), where=over)[:, None] ** (1 / degree)
    most = solved.losses(safe) + drift * (1 + lengths(safe))

    # The best rule for accuracy is never longer than the true rule.
    longest = 1.0 if welfare else min(float(lengths(game.true_rule)), 1.0)
    wider = solved.solve(np.array([moves.of_gap(tolerance, longest)[1]])).dual_bounds.item()
    restricted = discrepancy.restriction is not discrepancy
    loss = (0.0 if restricted else max(solved.best - wider - 2 * drift, 0.0), float(most.min()))

    bounds = loss_bounds(game, objective, discrepancy, tolerance)
    ranges = {name: (bounds[name], bounds[name]) for name in "ABCDEF" if name in bounds}
    if welfare:
        for name, factor in (("B", 2), ("D", sqrt(2))):
            ranges[name] = (max(bounds[name] - factor * drift, 0.0), bounds[name] + factor * drift)
    if "F" in ranges:
        # Where it holds, F is the loss itself.
        ranges["F"] = loss
    if "C" in ranges and moves.efforts.any():
        ranges["C"] = _range_of_c(
            Geometry(game, discrepancy), moves, solved.unconstrained, tolerance, loss[0]
        )
    if "E" in ranges and moves.efforts.any():
        ranges["E"] = _range_of_e(Geometry(game, discrepancy), moves, tolerance)
    gap = game.discrepancy(rules[0], discrepancy)
    gaps = (float(lowest[0]), float(highest[0])) if discrepancy.compares_groups else (gap, gap)
    return ErrorRanges(loss, gaps, ranges, safe[most.argmin()])


class _Moves:
    """The most that the errors move the welfare direction (ω), each group's effort map (ε), and so the gaps."""

    def __init__(
        self, game: GameModel, discrepancy: Discrepancy, errors: tuple[Errors, Errors, float]
    ) -> None:
        self.game, self.measure, movable = game, discrepancy.restriction, game.movable
        costs, projections = _by_group(game, errors[0], "costs"), _by_group(game, errors[1], "projections")
        c = _size(errors[2], "causes")
        if costs.max() >= 1:
            raise InputError(f"costs is {costs.max():g}, but is a share of the cost, so must be below 1.")
        self.rows = int(np.count_nonzero(game.desirability[movable]))
        self.efforts, self.welfare_direction = np.zeros(len(game.groups)), 0.0
        for at, (group, a, p) in enumerate(zip(game.groups.values(), costs, projections, strict=True)):
            root = np.linalg.inv(np.linalg.cholesky(group.cost[np.ix_(movable, movable)]))
            believed = game.contribution if group.contribution is None else group.contribution
            gains, ease = root @ believed[:, movable].T, _norm(root)
            eta = (
                a * _norm(gains @ group.projection)
                + p * _norm(gains)
                + c * ease * (_norm(group.projection) + p)
            )
            eta /= 1 - a
            self.efforts[at] = _norm(root * game.desirability[movable]) * eta * discrepancy.compares_groups
            response = _norm(game.response_maps[at]) + ease * eta
            self.welfare_direction += float(
                lengths(root @ (game.true_rule @ game.contribution)[movable]) * eta
                + c * lengths(game.true_rule) * response
            )

    def of_rules(self, rules: Floats) -> tuple[Floats, Floats]:
        """The least and the most that each rule's gap can be."""
        maps, groups = self.game.effort_maps, self.game.groups
        if not isinstance(self.measure, Pairwise):
            gaps = self.measure.largest(maps, rules, groups)
            return gaps, gaps
        efforts, pairs = (rules @ maps.mT).swapaxes(0, 1), self.measure.pairs(groups)
        errors = lengths(rules)[:, None, None] * self.efforts[pairs]
        low, high = self.measure.moved(
            self.measure.gaps(efforts, groups), lengths(efforts)[:, pairs], errors, self.rows
        )
        return low.max(axis=1), high.max(axis=1)

    def of_gap(self, gap: float, length: float) -> Range:
        """The same for any rule up to this length that has this gap, in this game or in a true one."""
        if not isinstance(self.measure, Pairwise):
            return gap, gap
        pairs = self.measure.pairs(self.game.groups)
        sizes, errors = length * self._map_norms[pairs], length * self.efforts[pairs]
        low, high = self.measure.moved(np.full(len(pairs), gap), sizes, errors, self.rows)
        return float(low.min()), float(high.max())

    @cached_property
    def _map_norms(self) -> Floats:
        return np.array([_norm(one) for one in self.game.effort_maps])


def _range_of_c(
    geometry: Geometry, moves: _Moves, unconstrained: Floats, tolerance: float, least: float
) -> Range:
    """While M has full row rank, an error of ρ·σ_min(M) changes H and κ by a factor within 1/(1 ± ρ)."""
    spectrum = geometry.spectrum
    if len(spectrum.values) < moves.rows or (rho := moves.efforts.sum() / sqrt(spectrum.values.min())) >= 1:
        return least, inf
    if spectrum.condition * (1 + rho) / (1 - rho) >= MAX_HOFFMAN_CONDITION:
        return least, inf
    change = moves.of_gap(0.0, float(lengths(unconstrained)))[1]
    near = polyhedral_distance(geometry, unconstrained, tolerance + change) / (1 + rho)
    far = polyhedral_distance(geometry, unconstrained, tolerance - change) / (1 - rho)
    return max(polyhedral_bound(geometry.game, near), least), polyhedral_bound(geometry.game, far)


def _range_of_e(geometry: Geometry, moves: _Moves, tolerance: float) -> Range:
    """E is 0 if the true rule is fair. Otherwise it grows with the radius, which is at most 1 where it holds."""
    true_rule = geometry.game.true_rule
    low, high = moves.of_gap(float(geometry.spectrum.values.min()), 1.0)
    radii = sqrt(tolerance / high), sqrt(tolerance / low) if low > tolerance else 1.0
    least, most = (
        0.0 if gaps[0] <= tolerance else ellipsoid_accuracy_bound(true_rule, radius, radii=2)
        for gaps, radius in zip(moves.of_rules(true_rule[None]), radii, strict=True)
    )
    return least, most


def _by_group(game: GameModel, errors: Errors, name: str) -> Floats:
    given = errors if isinstance(errors, Mapping) else dict.fromkeys(game.groups, errors)
    if unknown := [group for group in given if group not in game.groups]:
        raise InputError(f"{name} names {unknown[0]!r}, but the groups are {list(game.groups)}.")
    return np.array([_size(given.get(group, 0), name) for group in game.groups])


def _size(error: float, name: str) -> float:
    if (size := float(as_floats(error, name, ()))) < 0:
        raise InputError(f"{name} holds {error}, but is the size of an error, so 0 or more.")
    return size


def _norm(matrix: Floats) -> float:
    return float(np.linalg.svd(matrix, compute_uv=False).max(initial=0))
