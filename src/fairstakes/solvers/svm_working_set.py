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
from fairstakes.solvers.svm_rows import Rows, row_space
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
        self.centre = costs @ X / costs.sum()
        # The coefficients are a combination of differences between rows, which matters when those are few.
        self.basis = row_space(X - X[0]) if X.shape[1] > len(X) else None
        if self.basis is None:
            self.rows = Rows.merged(X, self.centre, signs, costs)
        else:
            self.rows = Rows.merged((X - self.centre) @ self.basis, 0, signs, costs)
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
        coef = fit.rule[:-1] if basis is None else basis @ fit.rule[:-1]
        intercept = fit.rule[-1] + _to_middle(self.rows, fit.shortfall) - self.centre @ coef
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
        return _refine(self.rows, terms, last.rule + stride * (last.rule - before.rule), size, AIM, 4 * size)


@dataclass(frozen=True)
class _Fit:
    """A rule for the centred rows that meets the limits, with each row's shortfall from a margin of 1."""

    terms: Terms
    rule: Floats
    shortfall: Floats
    objective: float
    bound: float

    @classmethod
    def of(cls, rows: Rows, terms: Terms, rule: Floats, bound: float = 0) -> "_Fit":
        rule = terms.within_limits(rule, rows.scales)
        coef, shortfall = rule[:-1], 1 - rows.values @ rule
        objective = coef @ coef / 2 + rows.costs @ np.maximum(shortfall, 0) + terms.penalty(coef)
        return cls(terms, rule, shortfall, float(objective), bound)

    @property
    def ties(self) -> int:
        """The rows on the margin: half of them, at times, when the rule rests on whole-number features."""
        return int(np.count_nonzero(np.abs(self.shortfall) < 1e-3))

    def within(self, gap: float) -> bool:
        return self.objective - self.bound <= gap * self.objective


def _working_size(rows: Rows) -> int:
    """About how many rows a guess puts on the wrong side: by sampling noise, or as the path bends."""
    return max(int(np.sqrt(rows.values.size)), len(rows.costs) // 50) + 200


def _afresh(rows: Rows, terms: Terms, aim: float) -> _Fit:
    count, size = len(rows.costs), _working_size(rows)
    if count < 6 * size:
        return _refine(rows, terms, np.zeros(rows.values.shape[1]), count, aim)
    if aim < ROUGH:
        rough = _afresh(rows, terms, ROUGH)
        return _refine(rows, terms, rough.rule, size + rough.ties, aim)
    return _refine(rows, terms, _afresh(rows.sample(count // 4), terms, ROUGH).rule, 4 * size, aim)


def _refine(rows: Rows, terms: Terms, start: Floats, size: int, aim: float, largest: float = np.inf) -> _Fit:
    """Solve with the `size` rows nearest the margin kept apart, and add rows until the gap meets the aim."""
    guess = _Fit.of(rows, terms, start)
    apart, price = _nearest(rows, guess, size), 10 * guess.objective
    for _ in range(MAX_ROUNDS):
        inside = guess.shortfall > 0
        hinges = terms.hinges(*rows.pooled(apart, inside), rows.scales, price)
        blur = max(float(np.abs(guess.shortfall[apart]).mean()), 1e-3)
        rule, bound = minimise(hinges, guess.rule, blur, aim / 2)
        fit = _Fit.of(rows, terms, rule, bound)
        if fit.within(aim):
            break
        crossed = ~apart & ((fit.shortfall > 0) != inside)
        if terms.covariance(rule[:-1]) > terms.tolerance + aim:
            price *= 30
        elif terms.tolerance < np.inf and price > 1e6 * fit.objective:
            price = 1e3 * fit.objective  # so high a price drowns the objective in rounding
        elif crossed.sum() < size / 4:
            if aim == ROUGH or not crossed.any():
                break
            apart |= crossed
        elif (size := 2 * size) <= largest:
            # The rule ran beyond the rows kept apart. Look again from the best point on its way.
            guess = _backtracked(rows, guess, fit)
            apart = _nearest(rows, guess, size)
        else:
            break
    return fit


def _nearest(rows: Rows, fit: _Fit, count: int) -> Bools:
    distances = np.abs(fit.shortfall) / rows.reach
    chosen = np.zeros(len(distances), dtype=bool)
    chosen[np.argpartition(distances, min(count, len(distances) - 1))[:count]] = True
    return chosen


def _backtracked(rows: Rows, start: _Fit, end: _Fit) -> _Fit:
    for _ in range(10):
        halfway = _Fit.of(rows, end.terms, (start.rule + end.rule) / 2)
        if halfway.objective >= end.objective:
            break
        end = halfway
    return end


def _constant_if_as_good(rows: Rows, fit: _Fit) -> _Fit:
    """Coefficients that are only rounding error must not decide who is approved."""
    if np.abs(fit.rule[:-1]) @ rows.scales > 1e-6:
        return fit
    majority = np.sign(rows.costs @ rows.signs)
    constant = _Fit.of(rows, fit.terms, np.append(np.zeros(len(rows.scales)), majority), fit.bound)
    return constant if constant.objective <= fit.objective * (1 + 1e-14) else fit


def _to_middle(rows: Rows, shortfall: Floats) -> float:
    """With no row on the margin, a range of intercepts is equally good. This is the move to its middle."""
    slope, kinks = (rows.costs * rows.signs) @ (shortfall > 0), rows.signs * shortfall
    if abs(slope) > NOISE * (rows.costs @ (shortfall > 0)) or not kinks.min() < 0 < kinks.max():
        return 0.0
    return float(kinks[kinks <= 0].max() + kinks[kinks >= 0].min()) / 2
