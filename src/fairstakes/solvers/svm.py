"""The linear SVM with fairness terms that are linear in its coefficients, solved on a working set.

    minimise    ½‖coef‖² + Σ costs · max(0, 1 − signs · (X @ coef + intercept))
                + strength · Σ |contrasts @ coef|       (or the sum of squares)
    subject to  |covariances @ coef| ≤ tolerance

An absolute value is two hinges. So is a limit, at a price above its multiplier. Squares join the ridge.

Only rows near the margin are kept apart. The others are pooled, by class and by side of the margin, into
their mean rows. A hinge is convex, so pooling can only lower the objective: the small problem's dual bound
holds for the whole problem, and is tight once no pooled row has changed sides. Every answer is judged by the
whole problem's objective, at a rule that meets the limits, less that bound.
"""

from dataclasses import dataclass, replace

import numpy as np

from fairstakes.arrays import Bools, Floats
from fairstakes.errors import SolverError
from fairstakes.solvers.hinge import Hinges, minimise

# Duality gaps, relative to the objective: the one aimed for, and the largest that is called solved.
AIM, PROMISE = 1e-9, 1e-7
# A difference of means below this many standard deviations is rounding error.
NOISE = 1e-12


@dataclass(frozen=True)
class Terms:
    """The fairness terms. Each row of `covariances` or `contrasts` is a linear function of `coef`."""

    covariances: Floats
    tolerance: float
    contrasts: Floats
    strength: float
    squared: bool


@dataclass(frozen=True)
class Solution:
    coef: Floats
    intercept: float
    objective: float
    duality_gap: float


class Solver:
    """One table, solved under any number of terms. Each solve starts from those before it."""

    def __init__(self, X: Floats, signs: Floats, costs: Floats) -> None:
        self.centre = costs @ X / costs.sum()
        self.rows = np.empty((len(X), X.shape[1] + 1))
        np.subtract(X, self.centre, out=self.rows[:, :-1])
        self.rows[:, -1] = 1
        self.rows *= signs[:, None]
        self.costs = costs
        variances = np.einsum("ij,ij->j", self.rows, self.rows) / len(X)
        self.scales = np.sqrt(np.where(variances > 0, variances, 1))
        # How far a row's margin moves when the rule does: far, for an outlier or a rare category.
        self.reach = np.sqrt(np.einsum("ij,ij,j->i", self.rows, self.rows, self.scales**-2))
        self.rules: list[Floats] = []

    def solve(self, terms: Terms, stride: float = 0.0) -> Solution:
        """`stride` guesses the move from the last solution, as a multiple of the move before it."""
        n, d = self.rows.shape
        terms = replace(terms, covariances=self._signal(terms.covariances))
        if self.rules:
            guess = self.rules[-1] + stride * (self.rules[-1] - self.rules[-2:][0])
            size = int(np.sqrt(n * d)) + 200
        else:
            guess, size = np.zeros(d), n
        rule, objective, gap = self._refine(terms, guess, size)
        self.rules = [*self.rules[-1:], rule]
        coef = rule[:-1]
        return Solution(coef, float(rule[-1] - self.centre @ coef), objective, gap)

    def _refine(self, terms: Terms, guess: Floats, size: int) -> tuple[Floats, float, float]:
        shortfall = 1 - self.rows @ guess
        inside, distance = shortfall > 0, np.abs(shortfall) / self.reach
        near = _smallest(distance, size)
        price = 10 * float(self.costs @ np.maximum(shortfall, 0) + guess[:-1] @ guess[:-1])
        for _ in range(40):
            hinges = self._pooled(near, inside, terms, price)
            blur = max(float(np.abs(shortfall[near]).mean()), 1e-3)
            loose, bound = minimise(hinges, guess, blur, AIM / 2)
            rule = self._within_limits(loose, terms)
            after = 1 - self.rows @ rule
            objective = self._objective(rule, after, terms)
            if objective - bound <= AIM * objective:
                break
            crossed = ~near & ((after > 0) != inside)
            if np.abs(terms.covariances @ (rule - loose)[:-1]).max(initial=0) > 1e-7:
                price *= 30
            elif not crossed.any():
                break
            elif crossed.sum() > size / 4:
                size *= 2
                near |= _smallest(distance, size)
            else:
                near |= crossed
        if not objective - bound <= PROMISE * objective:
            raise SolverError(
                f"The SVM stopped at a relative duality gap of {1 - bound / objective:.1e}, above {PROMISE}. "
                "Standardise the features, or lower C."
            )
        return rule, objective, max(objective - bound, 0)

    def _pooled(self, near: Bools, inside: Bools, terms: Terms, price: float) -> Hinges:
        kinds = 2 * (self.rows[:, -1] > 0) + inside
        shares = (kinds == np.arange(4)[:, None]) * (self.costs * ~near)
        totals = shares.sum(axis=1)
        pools = (shares @ self.rows)[totals > 0] / totals[totals > 0, None]
        blocks = [(self.rows[near], 1.0, self.costs[near]), (pools, 1.0, totals[totals > 0])]
        root = np.eye(len(self.centre))
        if terms.tolerance < np.inf:
            lengths = np.linalg.norm(terms.covariances / self.scales[:-1], axis=1)
            limits = np.column_stack([terms.covariances, np.zeros(len(lengths))])
            blocks += [(side * limits, -terms.tolerance, price / lengths) for side in (1, -1)]
        if terms.strength and terms.squared:
            root = np.linalg.qr(np.vstack([root, np.sqrt(2 * terms.strength) * terms.contrasts]), mode="r")
        elif terms.strength:
            contrasts = np.column_stack([terms.contrasts, np.zeros(len(terms.contrasts))])
            blocks += [(side * contrasts, 0.0, np.full(len(contrasts), terms.strength)) for side in (1, -1)]
        return Hinges(
            np.asfortranarray(np.vstack([rows for rows, _, _ in blocks])),
            np.concatenate([np.full(len(rows), target) for rows, target, _ in blocks]),
            np.concatenate([costs for _, _, costs in blocks]),
            root,
        )

    def _objective(self, rule: Floats, shortfall: Floats, terms: Terms) -> float:
        coef = rule[:-1]
        penalty = terms.strength * (np.abs(terms.contrasts @ coef) ** (1 + terms.squared)).sum()
        return float(coef @ coef / 2 + self.costs @ np.maximum(shortfall, 0) + penalty)

    def _signal(self, covariances: Floats) -> Floats:
        return covariances[np.linalg.norm(covariances / self.scales[:-1], axis=1) > NOISE]

    def _within_limits(self, rule: Floats, terms: Terms) -> Floats:
        """The rule, with the part of it that the covariances see scaled down to the tolerance."""
        found = terms.covariances @ rule[:-1]
        if (worst := np.abs(found).max(initial=0)) <= terms.tolerance:
            return rule
        seen = np.linalg.lstsq(terms.covariances / self.scales[:-1], found, rcond=NOISE)[0]
        return rule - (1 - terms.tolerance / worst) * np.append(seen, 0) / self.scales


def _smallest(values: Floats, count: int) -> Bools:
    chosen = np.zeros(len(values), dtype=bool)
    chosen[np.argpartition(values, min(count, len(values) - 1))[:count]] = True
    return chosen
