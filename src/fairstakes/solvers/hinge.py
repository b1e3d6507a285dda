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

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from fairstakes.arrays import Floats
from fairstakes.solvers.svm_matrix import Matrix, dense, gram_of

MAX_STEPS = 150
# If this many steps with small products leave the gap open, rounding keeps it open.
MAX_TRIES = 8


@dataclass(frozen=True)
class Hinges:
    rows: Matrix
    targets: Floats
    costs: Floats
    root: Floats

    @cached_property
    def ridge(self) -> Floats:
        return self.root.T @ self.root

    @cached_property
    def gram(self) -> Callable[[Floats], Floats]:
        return gram_of(self.rows)

    @cached_property
    def columns(self) -> Matrix:
        return self.rows.T

    @cached_property
    def softening(self) -> Floats:
        """Keeps a row from responding to slacks that are smaller than rounding."""
        return 1e-11 / self.costs

    def objective(self, rule: Floats) -> float:
        losses = np.maximum(self.targets - self.rows @ rule, 0)
        return float(np.square(self.root @ rule).sum() / 2 + self.costs @ losses)

    def lower_bound(self, duals: Floats) -> float:
        """The dual objective, once the heavier class's duals are scaled down to balance the other's."""
        signs, duals = dense(self.rows[:, -1:])[:, 0], duals.clip(0, self.costs)
        up, down = duals @ (signs > 0), duals @ (signs < 0)
        if up != down:
            duals[signs == np.sign(up - down)] *= min(up, down) / max(up, down)
        pull = lapack.dtrtrs(self.root[:, :-1], (self.columns @ duals)[:-1], trans=1)[0]
        return float(self.targets @ duals - pull @ pull / 2)


def minimise(hinges: Hinges, start: Floats, distance: float, accuracy: float) -> tuple[Floats, float]:
    """The best rule found and a lower bound on the minimum, within `accuracy` (relative) if possible.

    `distance` is roughly how far the rows' margins under `start` may be from their final values.
    """
    # Each row starts on its own central path: both of its products equal `level`.
    level = distance * np.sort(hinges.costs)[len(hinges.costs) // 2]
    shortfall, barrier = hinges.targets - hinges.rows @ start, level / hinges.costs
    spare = barrier + 2 * barrier**2 / (np.hypot(shortfall, 2 * barrier) + np.abs(shortfall))
    slacks = np.maximum([-shortfall, shortfall], 0) + spare
    # The duals and the slacks are stacked, so that one operation moves both.
    rule, pairs = start, np.array([level / slacks, slacks])

    best, upper, lower, tries = start, np.inf, 0.0, 0
    for step in range(MAX_STEPS):
        newton = _Newton(hinges, rule, pairs)
        move, rates, predicted = newton.corrected()
        if predicted < 0.1 and step < 3 and barrier.min() < 1:
            # The answer is further off than `distance` said, and the steps would stay short.
            return minimise(hinges, start, 10 * distance, accuracy)
        # Near the end, where the predictor takes almost a whole step, go closer to the boundary.
        length = (1 - min(max((1 - predicted) ** 2, 1e-5), 0.005)) * _longest_step(rates)
        rule, pairs = rule + length * move, pairs * (1 + length * rates)

        duals, slacks = pairs[0], pairs[1]
        rough_objective = newton.pull.dot(rule) / 2 + hinges.costs.dot(slacks[1])
        if np.vdot(duals, slacks) < accuracy * rough_objective:
            if (objective := hinges.objective(rule)) < upper:
                best, upper = rule, objective
            lower = max(lower, hinges.lower_bound(newton.balanced(duals[0], rule)))
            tries += 1
            if upper - lower <= accuracy * upper or tries == MAX_TRIES:
                break
    return (best if tries else rule), lower


class _Newton:
    """The optimality conditions, linearised at one point and factorised once for several directions.

    A direction is the rule's move, and the changes in `pairs` as shares of them.
    """

    def __init__(self, hinges: Hinges, rule: Floats, pairs: Floats) -> None:
        self.rows, self.columns, self.ridge = hinges.rows, hinges.columns, hinges.ridge
        self.duals, self.slacks = pairs[0], pairs[1]
        self.pull = self.ridge.dot(rule)
        self.shortfall = hinges.targets - self.rows @ rule
        ratios = self.slacks / self.duals
        self.stiffness = np.reciprocal(ratios[0] + ratios[1] + hinges.softening)
        self.response = self.stiffness / self.duals
        self.response[1] *= -1
        curvature = hinges.gram(self.stiffness) + self.ridge
        self.factor, failed = lapack.dpotrf(curvature)
        if failed or np.count_nonzero(self.factor.diagonal() ** 2 < 1e-13 * curvature.diagonal()):
            # Forming the Gram matrix rounded the ridge away. QR is slower, but does not form it.
            scaled = dense(self.rows) * np.sqrt(self.stiffness)[:, None]
            self.factor = np.linalg.qr(np.vstack([scaled, hinges.root]), mode="r")

    def corrected(self) -> tuple[Floats, Floats, float]:
        """Mehrotra's direction, and the share of a whole step that his predictor could have taken."""
        products = self.duals * self.slacks
        total = float(np.vdot(self.duals, self.slacks))
        _, rates = self._towards(None)
        predicted = _longest_step(rates)
        cross = products * rates[0] * rates[1]
        shrink = max(1 - predicted + predicted**2 * float(cross.sum()) / total, 0)
        move, rates = self._towards(shrink**3 * total / products.size - cross)
        if predicted < 0.2 and _longest_step(rates) < predicted / 2:
            # After so short a predictor the correction misleads. Make for the central path instead.
            move, rates = self._towards(total / products.size / 2)
        return move, rates, predicted

    def balanced(self, duals: Floats, rule: Floats) -> Floats:
        """Nearby duals that balance this rule. Stiff rows magnify a step's rounding, spoiling the bound."""
        for _ in range(2):
            move = lapack.dpotrs(self.factor, self.ridge.dot(rule) - self.columns @ duals)[0]
            duals = duals + self.stiffness * (self.rows @ move)
        return duals

    def _towards(self, wanted: Floats | float | None) -> tuple[Floats, Floats]:
        """The direction towards these products of duals and slacks, or with None towards zero."""
        push, growth = self.shortfall, -1.0
        if wanted is not None:
            slacks = wanted / self.duals
            push, growth = push + slacks[0] - slacks[1], slacks / self.slacks - 1
        move = lapack.dpotrs(self.factor, self.columns @ (self.duals[0] + self.stiffness * push) - self.pull)[
            0
        ]
        rates = np.empty((2, *self.duals.shape))
        np.subtract(growth, np.multiply(self.response, push - self.rows @ move, out=rates[0]), out=rates[1])
        return move, rates


def _longest_step(rates: Floats) -> float:
    return -1 / min(rates.item(rates.argmin()), -1.0)
