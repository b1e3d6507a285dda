"""The whole path for the gap ‖matrix @ w‖₁, with sign limits: the generalised lasso.

    point(penalty) = argmin ½‖w − target‖² + penalty·‖matrix @ w‖₁

is piecewise linear. Rows are scaled to unit length, their lengths becoming `weights`. A row is either free,
and pushes with its weight times its sign, or held at zero, with a multiplier within ±penalty·weight. On a
segment, the point is `target − penalty·push` projected off the held rows. The segment ends when a free row
reaches zero or a multiplier reaches its limit. A sign limit is a row that does not push while free, and
whose multiplier has no upper limit.

One number is watched for each row, `intercept − penalty·rate`: its value if free, its multiplier if held. It
stays in range for ever if the rate is within [low, high], and otherwise until `intercept / excess rate`.
"""

import math

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.solvers.feasible_set import sign_rows, within_signs
from fairstakes.solvers.frontier_problem import ROUNDING, VANISHED, Goal, lengths
from fairstakes.solvers.piecewise_path import PiecewisePath
from fairstakes.solvers.row_basis import NEARLY_DEPENDENT, RowBasis

# Paths take about 1.4 pivots a row. Far more than that means that ties have made a cycle.
PIVOTS_PER_ROW = 50
# Rates within this share of their limit are ties, which need no pivot.
TIE = 1e-12


def l1_path(goal: Goal, matrix: Floats, signs: Floats, noise: float) -> PiecewisePath | None:
    """The path, or `None` if rows nearly depend on each other: that needs the slower `worst_pair_path`.

    `noise` is the rounding error in the gap of a unit rule.
    """
    return _Lasso(goal, matrix, signs, noise).follow()


class _Lasso:
    def __init__(self, goal: Goal, matrix: Floats, signs: Floats, noise: float) -> None:
        self.goal, self.noise = goal, noise
        weights = lengths(matrix)
        row_noise = noise / math.sqrt(len(matrix))
        real = weights > row_noise / 10
        self.weights = weights[real]
        self.rows = matrix[real] / self.weights[:, None]
        signed = self.rows.dot(within_signs(goal.target, signs)) >= 0
        self.pushes = np.where(signed, self.weights, -self.weights)
        errors = row_noise / 10 / self.weights
        if signs.any():
            limits = sign_rows(signs)
            self.rows = np.vstack([self.rows, limits])
            self.pushes = np.append(self.pushes, np.zeros(len(limits)))
            errors = np.append(errors, np.full(len(limits), ROUNDING))

        count, dimension = self.rows.shape
        self.extended = np.concatenate([self.rows, np.eye(count)], axis=1)
        self.basis = RowBasis(dimension, errors)
        self.low = np.where(self.pushes > 0, -np.inf, 0.0)
        self.high = np.where(self.pushes > 0, 0.0, np.inf)
        self.held = [False] * count
        for row in range(len(self.weights), count):
            if self.rows[row].dot(goal.target) > 0:
                self._hold(row)

    def follow(self) -> PiecewisePath | None:
        count, dimension = self.rows.shape
        sources = np.zeros((2, dimension + count))
        sources[0, :dimension] = self.goal.target
        push, columns = sources[1, :dimension], self.rows.T
        size = self.goal.target.dot(self.goal.target)
        heaviest = self.weights.dot(self.weights)
        penalty = 0.0
        states: list[Floats] = []
        pushes, penalties = [], []
        for _ in range(PIVOTS_PER_ROW * count):
            self.pushes.dot(self.rows, out=push)
            state = self.basis.reject(sources)
            parts = state[:, :dimension]
            (left, reach), (_, speed) = parts.dot(parts.T).tolist()
            if speed < 1e-4 * heaviest or left < 1e-4 * size:
                state = self.basis.reject(state)
                parts = state[:, :dimension]
                (left, reach), (_, speed) = parts.dot(parts.T).tolist()
                if states and math.sqrt(speed) <= self.noise + self.basis.error(state[1]):
                    break
            if self.basis.ill_conditioned or speed < (NEARLY_DEPENDENT / 10) ** 2 * heaviest:
                return None

            watched = parts.dot(columns) - state[:, dimension:]
            intercepts, rates = watched[0], watched[1]
            excess = rates - np.minimum(np.maximum(rates, self.low), self.high)
            times = intercepts / np.where(abs(excess) > TIE * math.sqrt(speed), excess, np.nan)
            states.append(state)
            pushes.append(self.pushes.copy())
            # The level, reach − penalty·speed, is rounding error from this penalty on.
            last = (reach - self.noise * math.sqrt(max(left, size / 1e4))) / speed
            time = self._pivot(np.fmin(times, np.inf), excess, last)
            penalty = max(penalty, time if time < last else reach / speed)
            penalties.append(penalty)
            if time >= last:
                break
        else:
            return None
        return self._segments(np.array(states), np.array(pushes), np.array(penalties))

    def _pivot(self, times: Floats, excess: Floats, last: float) -> float:
        """Make the earliest change, if it comes before `last`, and return its penalty."""
        while True:
            row = int(times.argmin())
            time: float = times.item(row)
            if time >= last:
                return time
            if self.held[row]:
                self._free(row, positive=excess[row] < 0)
                return time
            if self._hold(row):
                return time
            times[row] = np.inf

    def _hold(self, row: int) -> bool:
        if not self.basis.add(self.extended[row]):
            return False
        self.held[row], self.pushes[row] = True, 0.0
        if row < len(self.weights):
            limit = self.weights.item(row) * (1 + TIE)
            self.low[row], self.high[row] = -limit, limit
        else:
            self.low[row], self.high[row] = -np.inf, 0.0
        return True

    def _free(self, row: int, *, positive: bool) -> None:
        self.basis.remove(row)
        self.held[row] = False
        self.low[row], self.high[row] = (-np.inf, 0.0) if positive else (0.0, np.inf)
        if row < len(self.weights):
            self.pushes[row] = self.weights[row] if positive else -self.weights[row]

    def _segments(self, states: Floats, pushes: Floats, penalties: Floats) -> PiecewisePath:
        target, dimension, penalised = self.goal.target, self.rows.shape[1], len(self.weights)
        rests, drifts = states[:, 0, :dimension], states[:, 1, :dimension]
        speeds, reaches = np.vecdot(drifts, drifts), np.vecdot(drifts, rests)
        slopes = drifts / speeds[:, None]
        bases = rests - reaches[:, None] * slopes
        # Welfare stretches the last base to unit length, and its rounding error with it.
        end = bases[-1] - self.basis.axes.dot(bases[-1].dot(self.basis.axes))
        bases[-1] = end - end.dot(drifts[-1]) * slopes[-1]
        bases[lengths(bases) < VANISHED * lengths(target)] = 0.0
        levels = np.concatenate([reaches[:1], reaches[:-1] - penalties[:-1] * speeds[:-1], [0.0]])

        ends = penalties[:, None] * (pushes + states[:, 1, dimension:]) - states[:, 0, dimension:]
        multipliers = np.concatenate([-states[:1, 0, dimension:], ends])
        multipliers[:, penalised:] = np.maximum(multipliers[:, penalised:], 0.0)
        paid = (abs(multipliers[:, :penalised]) / self.weights).max(axis=1)
        return PiecewisePath(self.goal, bases, slopes, levels, multipliers.dot(self.rows), paid)
