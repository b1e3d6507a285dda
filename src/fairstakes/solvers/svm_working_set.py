"""The linear SVM with fairness terms, solved on a working set.

    minimise    ½‖coef‖² + Σ costs · max(0, 1 − signs · (X @ coef + intercept)) + terms.penalty(coef)
    subject to  terms.covariance(coef) ≤ terms.tolerance

Only rows near the margin of a guessed rule are kept apart. The others are pooled, by class and by side of the
margin, into their mean rows. A hinge is convex, so pooling can only lower the objective: the small problem's
dual bound holds for the whole problem, and is tight once no pooled row has changed sides. Every answer is
judged by the whole problem's objective, at a rule that meets the limits, less that bound.

The guess continues the path so far. Where that fails, it comes from ever larger samples of the rows.
"""

from dataclasses import dataclass, replace

import numpy as np

from fairstakes.arrays import Bools, Floats
from fairstakes.errors import SolverError
from fairstakes.solvers.hinge import minimise
from fairstakes.solvers.svm_rows import SignedRows, row_space
from fairstakes.solvers.svm_terms import NOISE, Terms

# Duality gaps, relative to the objective: enough for a guess, aimed for, and the largest called solved.
ROUGH, AIM, PROMISE = 3e-4, 1e-9, 1e-7
MAX_ROUNDS = 50


@dataclass(frozen=True)
class Solution:
    coef: Floats
    intercept: float
    objective: float
    duality_gap: float


class Solver:
    """One table, solved under terms that differ only in tolerance and strength: best from loose to tight."""

    def __init__(self, X: Floats, signs: Floats, costs: Floats) -> None:
        # The coefficients are a combination of differences between rows, which matters when those are few.
        self.origin, self.basis = X[0], row_space(X - X[0]) if X.shape[1] > len(X) else None
        self.rows = SignedRows.merged(
            X if self.basis is None else (X - self.origin) @ self.basis, signs, costs
        )
        self.trail: list[_Fit] = []

    def solve(self, terms: Terms) -> Solution:
        if (basis := self.basis) is not None:
            terms = replace(terms, covariances=terms.covariances @ basis, contrasts=terms.contrasts @ basis)
        terms = terms.without_noise(self.rows.scales)
        fit = self._continued(terms) if self.trail else None
        if fit is None or not fit.within(PROMISE):
            fit = _afresh(self.rows, terms, AIM)
        if not fit.within(PROMISE):
            raise SolverError(
                f"The SVM stopped at a relative duality gap of {1 - fit.bound / fit.objective:.1e}, above "
                f"{PROMISE}. Standardise the features, or lower C or the penalty's strength."
            )
        if not self.trail or fit is not self.trail[-1]:
            self.trail = [*self.trail[-1:], fit]
        fit = _constant_if_as_good(self.rows, fit)
        coef = fit.rule[:-1]
        intercept = fit.rule[-1] + _to_middle(self.rows, fit.shortfall) - self.rows.centre @ coef
        if basis is not None:
            coef = basis @ coef
            intercept -= self.origin @ coef
        return Solution(coef, float(intercept), fit.objective, max(fit.objective - fit.bound, 0))

    def _continued(self, terms: Terms) -> "_Fit":
        """Solve from where the line through the last two solutions leads."""
        before, last = self.trail[0], self.trail[-1]
        earlier, reached = terms.covariance(before.rule[:-1]), terms.covariance(last.rule[:-1])
        if (strength := last.terms.strength) != terms.strength:
            step, last_step, longest = terms.strength - strength, strength - before.terms.strength, 1
        elif reached <= terms.tolerance <= last.terms.tolerance:
            return last
        else:
            step, last_step, longest = terms.tolerance - reached, reached - earlier, 4
        stride = np.clip(step / last_step, 0, longest) if last_step else 0
        size = _working_size(self.rows) + last.ties
        guess = last.towards(before, -stride, self.rows, terms)
        if terms.covariance(guess.rule[:-1]) > terms.tolerance + 1e-6 * reached:
            guess = _Fit.of(self.rows, terms, guess.rule)
        return _refine(self.rows, guess, size, AIM, 4 * size)


@dataclass(frozen=True)
class _Fit:
    """A rule for the centred rows, with each row's shortfall from a margin of 1, and a dual bound."""

    terms: Terms
    rule: Floats
    shortfall: Floats
    objective: float
    bound: float

    @classmethod
    def of(cls, rows: SignedRows, terms: Terms, rule: Floats, bound: float = 0) -> "_Fit":
        """The rule, moved within the limits and scored on every row."""
        rule = terms.within_limits(rule, rows.scales, rows.means)
        return cls._scored(rows, terms, rule, 1 - rows.values @ rule, bound)

    def towards(self, other: "_Fit", share: float, rows: SignedRows, terms: Terms) -> "_Fit":
        """A guess on the line through two fits, without a pass over the features. It may break a limit."""
        rule = self.rule + share * (other.rule - self.rule)
        return self._scored(rows, terms, rule, self.shortfall + share * (other.shortfall - self.shortfall), 0)

    @classmethod
    def _scored(cls, rows: SignedRows, terms: Terms, rule: Floats, shortfall: Floats, bound: float) -> "_Fit":
        coef = rule[:-1]
        objective = coef @ coef / 2 + rows.costs @ np.maximum(shortfall, 0) + terms.penalty(coef)
        return cls(terms, rule, shortfall, float(objective), bound)

    @property
    def ties(self) -> int:
        """The rows on the margin: half of them, at times, when the rule rests on whole-number features."""
        return int(np.count_nonzero(np.abs(self.shortfall) < 1e-3))

    def within(self, gap: float) -> bool:
        return self.objective - self.bound <= gap * self.objective


def _working_size(rows: SignedRows) -> int:
    """About how many rows a guess puts on the wrong side: by sampling noise, or as the path bends."""
    return max(int(np.sqrt(len(rows.costs) * rows.values.shape[1])), len(rows.costs) // 50) + 200


def _afresh(rows: SignedRows, terms: Terms, aim: float) -> _Fit:
    """Solve with no earlier solution, from a guess that a quarter of the rows give."""
    count, size = len(rows.costs), _working_size(rows)
    if count < 6 * size:
        return _refine(rows, _Fit.of(rows, terms, np.zeros(rows.values.shape[1])), count, aim)
    if aim < ROUGH:
        rough = _afresh(rows, terms, ROUGH)
        return _refine(rows, rough, size + rough.ties, aim)
    return _refine(
        rows, _Fit.of(rows, terms, _afresh(rows.sample(count // 4), terms, ROUGH).rule), 4 * size, aim
    )


def _refine(rows: SignedRows, guess: _Fit, size: int, aim: float, largest: float = np.inf) -> _Fit:
    """Solve with the `size` rows nearest the margin kept apart, and add rows until the gap meets the aim."""
    terms = guess.terms
    apart, price = _nearest(rows, guess, size), 10 * guess.objective
    for _ in range(MAX_ROUNDS):
        inside = guess.shortfall > 0
        hinges = terms.hinges(*rows.pooled(apart, inside), rows.scales, price)
        distance = max(float(np.abs(guess.shortfall[apart]).mean()), 1e-3)
        if guess.rule.any():
            # A guess is seldom further off than this, and `minimise` starts again if it is.
            distance = min(distance, 0.1)
        rule, bound = minimise(hinges, guess.rule, distance, aim / 2)
        fit = _Fit.of(rows, terms, rule, bound)
        if fit.within(aim):
            break
        crossed = ~apart & ((fit.shortfall > 0) != inside)
        if terms.covariance(rule[:-1]) > terms.tolerance + aim:
            price *= 30
        elif terms.tolerance < np.inf and price > 1e6 * fit.objective:
            price = 1e3 * fit.objective  # at so high a price, rounding error swamps the objective
        elif crossed.sum() < size / 4:
            if aim == ROUGH or not crossed.any():
                break
            apart |= crossed
        elif (size := 2 * size) <= largest:
            # The rule ran beyond the rows kept apart. Choose them again, at the best point on its way.
            guess = _backtracked(rows, guess, fit)
            apart = _nearest(rows, guess, size)
        else:
            break
    return fit


def _nearest(rows: SignedRows, fit: _Fit, count: int) -> Bools:
    if count >= len(rows.costs):
        return np.ones(len(rows.costs), dtype=bool)
    distances = np.abs(fit.shortfall) / rows.reach
    chosen = np.zeros(len(distances), dtype=bool)
    chosen[np.argpartition(distances, count)[:count]] = True
    return chosen


def _backtracked(rows: SignedRows, start: _Fit, end: _Fit) -> _Fit:
    """Halve the step from `start` to `end` for as long as that lowers the objective."""
    for _ in range(10):
        halfway = start.towards(end, 0.5, rows, end.terms)
        if halfway.objective >= end.objective:
            break
        end = halfway
    return end


def _constant_if_as_good(rows: SignedRows, fit: _Fit) -> _Fit:
    """Coefficients that are only rounding error must not decide who is approved."""
    if np.abs(fit.rule[:-1]) @ rows.scales > 1e-6:
        return fit
    majority = np.sign(rows.costs @ rows.signs)
    constant = _Fit.of(rows, fit.terms, np.append(np.zeros(len(rows.scales)), majority), fit.bound)
    return constant if constant.objective <= fit.objective * (1 + 1e-14) else fit


def _to_middle(rows: SignedRows, shortfall: Floats) -> float:
    """With no row on the margin, a range of intercepts is equally good. This is the move to its middle."""
    slope, kinks = (rows.costs * rows.signs) @ (shortfall > 0), rows.signs * shortfall
    if abs(slope) > NOISE * (rows.costs @ (shortfall > 0)) or not kinks.min() < 0 < kinks.max():
        return 0.0
    return float(kinks[kinks <= 0].max() + kinks[kinks >= 0].min()) / 2
