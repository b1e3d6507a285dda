"""An SVM's fairness terms, and how they become hinges.

An absolute value is two hinges. So is a limit, at a price above its multiplier; at any price the hinges'
minimum is a lower bound. Squares join the ridge.
"""

from dataclasses import dataclass, replace

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.solvers.hinge import Hinges
from fairstakes.solvers.svm_matrix import Matrix, stacked

# A difference of means below this many standard deviations is rounding error.
NOISE = 1e-12


@dataclass(frozen=True)
class Terms:
    """The limit `|covariances @ coef| ≤ tolerance` and the penalty `strength · Σ |contrasts @ coef|`.

    If `squared`, the penalty sums squares. `scales` are the features' root mean squares about their centre.
    """

    covariances: Floats
    tolerance: float
    contrasts: Floats
    strength: float
    squared: bool

    def covariance(self, coef: Floats) -> float:
        return float(np.abs(self.covariances @ coef).max(initial=0))

    def penalty(self, coef: Floats) -> float:
        return float(self.strength * (np.abs(self.contrasts @ coef) ** (2 if self.squared else 1)).sum())

    def without_noise(self, scales: Floats) -> "Terms":
        """A group whose mean is everyone's limits nothing, even at a tolerance of zero."""
        return replace(self, covariances=self.covariances[self._lengths(scales) > NOISE])

    def within_limits(self, rule: Floats, scales: Floats, means: Floats) -> Floats:
        """The rule (coefficients, then intercept), with the part that the covariances see scaled to fit.

        The margin at the features' `means` is kept.
        """
        coef = rule[:-1]
        if (worst := self.covariance(coef)) <= self.tolerance:
            return rule
        seen = np.linalg.lstsq(self.covariances / scales, self.covariances @ coef, rcond=NOISE)[0] / scales
        excess = (1 - self.tolerance / worst) * seen
        return np.append(coef - excess, rule[-1] + means @ excess)

    def hinges(self, rows: Matrix, costs: Floats, scales: Floats, price: float) -> Hinges:
        """The SVM on these rows. Passing a limit by a standard deviation of the margin costs about `price`."""
        blocks = [(rows, 1.0, costs)]
        root: Floats = np.eye(len(scales))
        if self.tolerance < np.inf:
            blocks.append(_both_signs(self.covariances, self.tolerance, price / self._lengths(scales)))
        if self.strength and self.squared:
            root = np.linalg.qr(np.vstack([root, np.sqrt(2 * self.strength) * self.contrasts])).R
        elif self.strength:
            blocks.append(_both_signs(self.contrasts, 0, np.full(len(self.contrasts), self.strength)))
        return Hinges(
            stacked(rows, [block for block, _, _ in blocks[1:]]),
            np.concatenate([np.full(len(block_costs), target) for _, target, block_costs in blocks]),
            np.concatenate([block_costs for _, _, block_costs in blocks]),
            _without_intercept(root),
        )

    def _lengths(self, scales: Floats) -> Floats:
        lengths: Floats = np.linalg.norm(self.covariances / scales, axis=1)
        return lengths


def _both_signs(functions: Floats, allowance: float, costs: Floats) -> tuple[Floats, float, Floats]:
    """Rows, target and costs of the hinges that sum to `costs · max(0, |functions @ coef| − allowance)`."""
    return _without_intercept(np.vstack([functions, -functions])), -allowance, np.concatenate([costs, costs])


def _without_intercept(functions: Floats) -> Floats:
    """Linear functions of the coefficients, as functions of the whole rule."""
    return np.column_stack([functions, np.zeros(len(functions))])
