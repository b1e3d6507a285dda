"""A ridge-regularised sum of hinges, by a primal-dual interior-point method.

    minimise  ½‖root @ rule[:-1]‖² + Σ costs · max(0, targets − rows @ rule)

The last entry of `rule` is the intercept, which is free. Take any `duals` between 0 and `costs` for which
the last entry of `pull = rows.T @ duals` is zero. The minimum is then at least

    targets @ duals − ½‖root⁻ᵀ pull[:-1]‖².

Each row has two pairs of positive numbers: its dual with its surplus over the target, and `costs − duals`
with its shortfall. Mehrotra's predictor and corrector drive both products to zero. A step solves one system
of the size of `rule`, so tied rows and collinear columns need no special care.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from fairstakes.arrays import Floats

MAX_STEPS = 150


@dataclass(frozen=True)
class Hinges:
    rows: Floats
    targets: Floats
    costs: Floats
    root: Floats  # upper triangular

    def objective(self, rule: Floats) -> float:
        ridge = self.root @ rule[:-1]
        return float(ridge @ ridge / 2 + self.costs @ np.maximum(self.targets - self.rows @ rule, 0))

    def lower_bound(self, duals: Floats) -> float:
        """The dual objective, once the heavier class's duals are scaled down to balance the other's."""
        signs = self.rows[:, -1]
        up, down = duals @ (signs > 0), duals @ (signs < 0)
        duals = np.where(signs * (up - down) > 0, duals * (min(up, down) / max(up, down)), duals)
        ridge = lapack.dtrtrs(self.root, (duals @ self.rows)[:-1], trans=1)[0]
        return float(self.targets @ duals - ridge @ ridge / 2)


def minimise(hinges: Hinges, start: Floats, blur: float, accuracy: float) -> tuple[Floats, float]:
    """The best rule found and a lower bound on the minimum, within `accuracy` (relative) if possible.

    `blur` is roughly how far the rows' margins under `start` may be from their final values.
    """
    rows, costs, rule = hinges.rows, hinges.costs, start
    root = np.zeros((len(rule) - 1, len(rule)))
    root[:, :-1] = hinges.root
    ridge = root.T @ root

    # Start where each row alone would be on its central path.
    shortfall = hinges.targets - rows @ rule
    barrier = blur * np.minimum(np.median(costs) / costs, 1)
    beyond = barrier + 2 * barrier**2 / (np.hypot(shortfall, 2 * barrier) + np.abs(shortfall))
    slacks = np.maximum([-shortfall, shortfall], 0) + beyond
    duals = costs * barrier / slacks

    best, upper, lower = rule, np.inf, 0.0
    for step in range(MAX_STEPS):
        products = duals * slacks
        total = products.sum()
        estimate = rule @ ridge @ rule / 2 + costs @ slacks[1]
        if total < accuracy * estimate:
            if (objective := hinges.objective(rule)) < upper:
                best, upper = rule, objective
            lower = max(lower, hinges.lower_bound(duals[0]))
            if upper - lower <= accuracy * upper or total < 1e-5 * accuracy * estimate:
                return best, lower

        newton = _Newton(rows, root, ridge, rule, duals, slacks)
        _, dual_rates, slack_rates = newton.direction(None)
        length = _longest_step(dual_rates, slack_rates)
        if length < 0.1 and step < 3 and blur < 30:
            # The answer is further off than `blur` said, and the steps would stay short.
            return minimise(hinges, start, 10 * blur, accuracy)
        cross = products * dual_rates * slack_rates
        shrink = max(1 - length + length**2 * cross.sum() / total, 0)
        move, dual_rates, slack_rates = newton.direction(shrink**3 * total / products.size - cross)
        length = _longest_step(dual_rates, slack_rates) * 0.995
        rule = rule + length * move
        duals = duals * (1 + length * dual_rates)
        slacks = slacks * (1 + length * slack_rates)
    return rule, max(lower, hinges.lower_bound(duals[0]))


class _Newton:
    """The optimality conditions, linearised at one point and factorised once for two directions."""

    def __init__(
        self, rows: Floats, root: Floats, ridge: Floats, rule: Floats, duals: Floats, slacks: Floats
    ) -> None:
        self.rows, self.duals, self.slacks = rows, duals, slacks
        self.pull = ridge @ rule
        ratios = slacks / duals
        self.stiffness = 1 / (ratios[0] + ratios[1])
        scaled = rows * np.sqrt(self.stiffness)[:, None]
        curvature = scaled.T @ scaled + ridge
        self.factor, failed = lapack.dpotrf(curvature)
        if failed or (self.factor.diagonal() ** 2 < 1e-13 * curvature.diagonal()).any():
            # Forming the square rounded the ridge away. QR is slower, but never squares.
            self.factor = np.linalg.qr(np.vstack([scaled, root]), mode="r")

    def direction(self, products: Floats | None) -> tuple[Floats, Floats, Floats]:
        """The move towards these products (or zero), and the duals' and slacks' changes as shares of them."""
        duals, slacks = self.duals, self.slacks
        wanted = -slacks if products is None else products / duals - slacks
        push = wanted[0] - wanted[1]
        move = lapack.dpotrs(self.factor, (duals[0] + self.stiffness * push) @ self.rows - self.pull)[0]
        dual_rates = self.stiffness * (push - self.rows @ move) / duals
        dual_rates[1] *= -1
        return move, dual_rates, wanted / slacks - dual_rates


def _longest_step(dual_rates: Floats, slack_rates: Floats) -> float:
    return -1 / float(min(dual_rates.min(), slack_rates.min(), -1))
