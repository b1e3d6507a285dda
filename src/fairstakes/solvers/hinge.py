"""A ridge-regularised sum of hinges, by a primal-dual interior-point method.

    minimise  ½‖root @ rule‖² + Σ costs · max(0, targets − rows @ rule)

The last entry of `rule` is the intercept, which is free: `root` is upper triangular but for a last column of
zeros, and each row ends in 1, −1 or 0. Take any `duals` between 0 and `costs` for which the last entry of
`pull = duals @ rows` is zero. The minimum is then at least

    targets @ duals − ½‖root[:, :-1]⁻ᵀ pull[:-1]‖².

Each row has two pairs of positive numbers, held in the two rows of `duals` and `slacks`: its dual with its
surplus over the target, and its cost less its dual with its shortfall. Mehrotra's predictor and corrector
drive both products to zero. A step solves one system of the size of `rule`, so tied rows and collinear
columns need no special care.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from fairstakes.arrays import Floats

MAX_STEPS = 150
# When this many steps with small products fail to close the gap, rounding has won.
MAX_TRIES = 8


@dataclass(frozen=True)
class Hinges:
    rows: Floats
    targets: Floats
    costs: Floats
    root: Floats

    @cached_property
    def ridge(self) -> Floats:
        return self.root.T @ self.root

    def objective(self, rule: Floats) -> float:
        losses = np.maximum(self.targets - self.rows @ rule, 0)
        return float(np.square(self.root @ rule).sum() / 2 + self.costs @ losses)

    def lower_bound(self, duals: Floats) -> float:
        """The dual objective, once the heavier class's duals are scaled down to balance the other's."""
        signs, duals = self.rows[:, -1], np.clip(duals, 0, self.costs)
        up, down = duals @ (signs > 0), duals @ (signs < 0)
        if up != down:
            duals[signs == np.sign(up - down)] *= min(up, down) / max(up, down)
        pull = lapack.dtrtrs(self.root[:, :-1], (duals @ self.rows)[:-1], trans=1)[0]
        return float(self.targets @ duals - pull @ pull / 2)


def minimise(hinges: Hinges, start: Floats, blur: float, accuracy: float) -> tuple[Floats, float]:
    """The best rule found and a lower bound on the minimum, within `accuracy` (relative) if possible.

    `blur` is roughly how far the rows' margins under `start` may be from their final values.
    """
    # Each row starts on its own central path: both of its products equal `level`.
    level = blur * np.median(hinges.costs)
    shortfall, barrier = hinges.targets - hinges.rows @ start, level / hinges.costs
    spare = barrier + 2 * barrier**2 / (np.hypot(shortfall, 2 * barrier) + np.abs(shortfall))
    slacks = np.maximum([-shortfall, shortfall], 0) + spare
    rule, duals = start, level / slacks

    best, upper, lower, tries = start, np.inf, 0.0, 0
    for step in range(MAX_STEPS):
        newton = _Newton(hinges, rule, duals, slacks)
        move, dual_rates, slack_rates, foresight = newton.corrected()
        if foresight < 0.1 and step < 3 and barrier.min() < 1:
            # The answer is further off than `blur` said, and the steps would stay short.
            return minimise(hinges, start, 10 * blur, accuracy)
        length = 0.995 * _longest_step(dual_rates, slack_rates)
        rule = rule + length * move
        duals, slacks = duals * (1 + length * dual_rates), slacks * (1 + length * slack_rates)

        if np.vdot(duals, slacks) < accuracy * (rule @ hinges.ridge @ rule / 2 + hinges.costs @ slacks[1]):
            if (objective := hinges.objective(rule)) < upper:
                best, upper = rule, objective
            lower = max(lower, hinges.lower_bound(newton.mended(duals[0], rule)))
            tries += 1
            if upper - lower <= accuracy * upper or tries == MAX_TRIES:
                break
    return (best if tries else rule), lower


class _Newton:
    """The optimality conditions, linearised at one point and factorised once for several directions."""

    def __init__(self, hinges: Hinges, rule: Floats, duals: Floats, slacks: Floats) -> None:
        self.rows, self.ridge, self.duals, self.slacks = hinges.rows, hinges.ridge, duals, slacks
        self.pull = self.ridge @ rule
        self.drift = hinges.targets - self.rows @ rule + slacks[0] - slacks[1]
        ratios = slacks / duals
        # The last term stops a row from answering to slacks that are smaller than rounding.
        self.stiffness = 1 / (ratios[0] + ratios[1] + 1e-11 / hinges.costs)
        scaled = self.rows * np.sqrt(self.stiffness)[:, None]
        curvature = scaled.T @ scaled + self.ridge
        self.factor, failed = lapack.dpotrf(curvature)
        if failed or (self.factor.diagonal() ** 2 < 1e-13 * curvature.diagonal()).any():
            # Forming the square rounded the ridge away. QR is slower, but never squares.
            self.factor = np.linalg.qr(np.vstack([scaled, hinges.root]), mode="r")

    def corrected(self) -> tuple[Floats, Floats, Floats, float]:
        """Mehrotra's direction, and how far his predictor could have gone."""
        products = self.duals * self.slacks
        total = products.sum()
        _, dual_rates, slack_rates = self._towards(0.0)
        foresight = _longest_step(dual_rates, slack_rates)
        cross = products * dual_rates * slack_rates
        shrink = max(1 - foresight + foresight**2 * cross.sum() / total, 0)
        direction = self._towards(shrink**3 * total / products.size - cross)
        if foresight < 0.2 and _longest_step(*direction[1:]) < foresight / 2:
            # After so short a predictor the correction misleads. Make for the central path instead.
            direction = self._towards(total / products.size / 2)
        return *direction, foresight

    def mended(self, duals: Floats, rule: Floats) -> Floats:
        """Nearby duals that balance this rule. Stiff rows magnify a step's rounding, spoiling the bound."""
        for _ in range(2):
            move = lapack.dpotrs(self.factor, self.ridge @ rule - duals @ self.rows)[0]
            duals = duals + self.stiffness * (self.rows @ move)
        return duals

    def _towards(self, products: Floats | float) -> tuple[Floats, Floats, Floats]:
        """The rule's move towards these products, and the duals' and slacks' changes as shares of them."""
        wanted = products / self.duals - self.slacks
        push = wanted[0] - wanted[1] + self.drift
        move = lapack.dpotrs(self.factor, (self.duals[0] + self.stiffness * push) @ self.rows - self.pull)[0]
        dual_rates = self.stiffness * (push - self.rows @ move) / self.duals
        dual_rates[1] *= -1
        return move, dual_rates, wanted / self.slacks - dual_rates


def _longest_step(dual_rates: Floats, slack_rates: Floats) -> float:
    return -1 / float(min(dual_rates.min(), slack_rates.min(), -1))
