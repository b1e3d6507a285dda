"""The frontier's problems, stated from their definitions for CVXPY. The benchmarks use them as the peer."""

import itertools

import cvxpy as cp
import numpy as np

import fairstakes as fs


def assert_fair(frontier, points):
    game, measure = frontier.game, frontier.discrepancy
    size = np.linalg.norm(getattr(measure, "matrix", game.effort_maps))
    rounding = 1e-12 * (size if hasattr(measure, "matrix") else size**measure.degree)
    for point in points:
        assert game.discrepancy(point.rule, measure) <= point.tolerance + rounding
        assert np.linalg.norm(point.rule) <= 1 + 1e-15
        assert (point.rule * game.signs >= 0).all()


class Program:
    """The greatest value of the objective, as a function of the tolerance. The zero rule's value is 0."""

    def __init__(self, game, objective, measure):
        self.curvature = float(objective == "accuracy")
        self.linear = 2 * game.true_rule if objective == "accuracy" else game.welfare_direction
        radius = min(np.linalg.norm(game.true_rule), 1) if objective == "accuracy" else 1
        self.scale = radius * (np.linalg.norm(self.linear) - self.curvature * radius) or 1.0
        # Solvers need data of a moderate size, so efforts are measured in this unit.
        matrix = getattr(measure, "matrix", None)
        unit = abs(game.effort_maps if matrix is None else matrix).max() or 1.0
        self.unit = unit**2 if isinstance(measure, fs.SquaredL2 | fs.Asymmetric) else unit
        self.rooted = isinstance(measure, fs.SquaredL2 | fs.Ellipsoid)
        self.level = cp.Parameter(nonneg=True)
        self.rule = rule = cp.Variable(len(game.true_rule))

        if isinstance(measure, fs.Asymmetric):
            square, limits = self._relaxation(game.effort_maps / unit, list(game.groups), measure)
        else:
            square = cp.sum_squares(rule)
            limits = [self._gaps(game.effort_maps / unit, measure, unit) <= self.level]
            # A fair set holds zero, so the nearest point to a rule in the ball is in the ball.
            if objective == "welfare" or np.linalg.norm(game.true_rule) > 1 + 1e-12:
                limits.append(cp.norm(rule) <= 1)
        if game.signs.any():
            limits.append(cp.multiply(game.signs, rule) >= 0)
        value = self.linear @ rule - square if self.curvature else self.linear @ rule
        self.problem = cp.Problem(cp.Maximize(value / self.scale), limits)

    def solve(self, tolerance, **options):
        self.level.value = (tolerance / self.unit) ** (0.5 if self.rooted else 1)
        return self.problem.solve(**options) * self.scale

    def values(self, rules):
        return rules @ self.linear - self.curvature * np.vecdot(rules, rules)

    def _gaps(self, maps, measure, unit):
        if isinstance(measure, fs.Polyhedron):
            return measure.matrix / unit @ self.rule
        if isinstance(measure, fs.Ellipsoid):
            bends, axes = np.linalg.eigh(measure.matrix / unit)
            return cp.norm((axes * np.sqrt(np.where(bends > 1e-13, bends, 0))).T @ self.rule)
        order = 1 if isinstance(measure, fs.L1) else 2
        if len(maps) == 2:
            return cp.norm((maps[0] - maps[1]) @ self.rule, order)
        # Stacked, the pairs make one expression, which CVXPY handles far faster than a list of them.
        stacked = np.vstack([first - second for first, second in itertools.combinations(maps, 2)])
        return cp.norm(cp.reshape(stacked @ self.rule, (-1, maps.shape[1]), order="C"), order, axis=1)

    def _relaxation(self, maps, names, measure):
        """The rule's outer product is replaced by any matrix above it."""
        size = self.rule.size
        lifted = cp.Variable((size + 1, size + 1), PSD=True)
        outer = lifted[:size, :size]
        limits = [lifted[size, size] == 1, lifted[size, :size] == self.rule, cp.trace(outer) <= 1]
        first = maps[names.index(measure.privileged)]
        for name, other in zip(names, maps, strict=True):
            if name != measure.privileged:
                limits.append(cp.sum(cp.multiply(first.T @ first - other.T @ other, outer)) <= self.level)
        return cp.trace(outer), limits
