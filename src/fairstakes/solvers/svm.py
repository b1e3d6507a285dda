"""The linear SVM with fairness terms that are linear in its coefficients, solved on a working set.

    minimise    ½‖coef‖² + Σ costs · max(0, 1 − signs · (X @ coef + intercept))
                + strength · Σ |contrasts @ coef|       (or the sum of squares)
    subject to  |covariances @ coef| ≤ tolerance

An absolute value is two hinges. So is a limit, at a price above its multiplier. Squares join the ridge.

Only rows near the margin of a guessed rule are kept apart. The others are pooled, by class and by side of the
margin, into their mean rows. A hinge is convex, so pooling can only lower the objective: the small problem's
dual bound holds for the whole problem, and is tight once no pooled row has changed sides. Every answer is
judged by the whole problem's objective, at a rule that meets the limits, less that bound.

The guess continues the path so far. Where that fails, it is the solution on a sample of the rows.
"""

from dataclasses import dataclass, replace

import numpy as np

from fairstakes.arrays import Bools, Floats
from fairstakes.errors import SolverError
from fairstakes.solvers.hinge import Hinges, minimise
from fairstakes.solvers.svm_rows import Rows

# Duality gaps, relative to the objective: enough for a guess, aimed for, and the largest called solved.
ROUGH, AIM, PROMISE = 3e-4, 1e-9, 1e-7
# A difference of means below this many standard deviations is rounding error.
NOISE = 1e-12
MAX_ROUNDS = 50


@dataclass(frozen=True)
class Terms:
    """The fairness terms. Each row of `covariances` or `contrasts` is a linear function of `coef`."""

    covariances: Floats
    tolerance: float
    contrasts: Floats
    strength: float
    squared: bool

    def covariance(self, coef: Floats) -> float:
        return float(np.abs(self.covariances @ coef).max(initial=0))

    def penalty(self, coef: Floats) -> float:
        return float(self.strength * (np.abs(self.contrasts @ coef) ** (2 if self.squared else 1)).sum())


@dataclass(frozen=True)
class Solution:
    coef: Floats
    intercept: float
    objective: float
    duality_gap: float


@dataclass(frozen=True)
class _Fit:
    """A rule for the centred rows, which meets the terms' limits, and a lower bound on their minimum."""

    terms: Terms
    rule: Floats
    objective: float
    bound: float

    def within(self, gap: float) -> bool:
        return self.objective - self.bound <= gap * self.objective


class Solver:
    """One table, solved under terms that differ only in tolerance and strength: best from loose to tight."""

    def __init__(self, X: Floats, signs: Floats, costs: Floats) -> None:
        self.centre = costs @ X / costs.sum()
        self.rows = Rows.merged(X, self.centre, signs, costs)
        self.fits: list[_Fit] = []

    def solve(self, terms: Terms) -> Solution:
        signal = np.linalg.norm(terms.covariances / self.rows.scales[:-1], axis=1) > NOISE
        terms = replace(terms, covariances=terms.covariances[signal])
        fit = self._continue(terms) if self.fits else None
        if fit is None or not fit.within(PROMISE):
            fit = _afresh(self.rows, terms)
        if not fit.within(PROMISE):
            raise SolverError(
                f"The SVM stopped at a relative duality gap of {1 - fit.bound / fit.objective:.1e}, above "
                f"{PROMISE}. Standardise the features, or lower C."
            )
        if not self.fits or fit is not self.fits[-1]:
            self.fits = [*self.fits[-1:], fit]
        coef = fit.rule[:-1]
        intercept = fit.rule[-1] + _to_middle(self.rows, fit.rule) - self.centre @ coef
        return Solution(coef, float(intercept), fit.objective, max(fit.objective - fit.bound, 0))

    def _continue(self, terms: Terms) -> _Fit:
        before, last = self.fits[0], self.fits[-1]
        earlier, reached = terms.covariance(before.rule[:-1]), terms.covariance(last.rule[:-1])
        if terms.strength != last.terms.strength:
            step, last_step = (
                terms.strength - last.terms.strength,
                last.terms.strength - before.terms.strength,
            )
            longest = 1.0
        elif reached <= terms.tolerance <= last.terms.tolerance:
            return last
        else:
            step, last_step, longest = terms.tolerance - reached, reached - earlier, 4.0
        stride = np.clip(step / last_step, 0, longest) if last_step else 0
        guess = last.rule + stride * (last.rule - before.rule)
        size = _working_size(self.rows)
        return _refine(self.rows, terms, guess, size, AIM, largest=4 * size)


def _working_size(rows: Rows) -> int:
    """A rule's sampling noise moves about this many rows across the margin."""
    return int(np.sqrt(rows.values.size)) + 200


def _afresh(rows: Rows, terms: Terms, aim: float = AIM) -> _Fit:
    count, size = len(rows.costs), _working_size(rows)
    if count < 6 * size:
        return _refine(rows, terms, np.zeros(len(rows.scales)), count, aim)
    if aim < ROUGH:
        return _refine(rows, terms, _afresh(rows, terms, ROUGH).rule, size, aim)
    return _refine(rows, terms, _afresh(rows.sample(count // 4), terms, ROUGH).rule, 4 * size, aim)


def _refine(rows: Rows, terms: Terms, guess: Floats, size: int, aim: float, largest: float = np.inf) -> _Fit:
    """Solve with the `size` rows nearest the margin kept apart, and add rows until the gap meets the aim."""
    guess = _within_limits(guess, terms, rows.scales)
    before = 1 - rows.values @ guess
    apart = _smallest(np.abs(before) / rows.reach, size)
    price = 10 * _objective(rows, terms, guess, before)
    for _ in range(MAX_ROUNDS):
        inside = before > 0
        blur = max(float(np.abs(before[apart]).mean()), 1e-3)
        loose, bound = minimise(_hinges(rows, apart, inside, terms, price), guess, blur, aim / 2)
        rule = _within_limits(loose, terms, rows.scales)
        after = 1 - rows.values @ rule
        fit = _Fit(terms, rule, _objective(rows, terms, rule, after), bound)
        if fit.within(aim):
            break
        crossed = ~apart & ((after > 0) != inside)
        if terms.covariance(loose[:-1]) > terms.tolerance + aim:
            price *= 30
        elif not crossed.any():
            break
        elif crossed.sum() < size / 4:
            apart |= crossed
        elif (size := 2 * size) <= largest:
            # The rule ran beyond the rows kept apart. Look again from the best point on its way.
            for _ in range(10):
                halfway, between = (guess + rule) / 2, (before + after) / 2
                if _objective(rows, terms, halfway, between) >= _objective(rows, terms, rule, after):
                    break
                rule, after = halfway, between
            guess, before = rule, after
            apart = _smallest(np.abs(before) / rows.reach, size)
        else:
            break
    return fit


def _objective(rows: Rows, terms: Terms, rule: Floats, shortfall: Floats) -> float:
    coef = rule[:-1]
    return float(coef @ coef / 2 + rows.costs @ np.maximum(shortfall, 0) + terms.penalty(coef))


def _hinges(rows: Rows, apart: Bools, inside: Bools, terms: Terms, price: float) -> Hinges:
    values, costs = rows.pooled(apart, inside)
    blocks = [(values, 1.0, costs)]
    root = np.eye(len(rows.scales) - 1)
    if terms.tolerance < np.inf:
        lengths = np.linalg.norm(terms.covariances / rows.scales[:-1], axis=1)
        blocks.append(_both_signs(terms.covariances, terms.tolerance, price / lengths))
    if terms.strength and terms.squared:
        root = np.linalg.qr(np.vstack([root, np.sqrt(2 * terms.strength) * terms.contrasts]), mode="r")
    elif terms.strength:
        blocks.append(_both_signs(terms.contrasts, 0, np.full(len(terms.contrasts), terms.strength)))
    return Hinges(
        np.asfortranarray(np.vstack([block for block, _, _ in blocks])),
        np.concatenate([np.full(len(block), target) for block, target, _ in blocks]),
        np.concatenate([block_costs for _, _, block_costs in blocks]),
        root,
    )


def _both_signs(functions: Floats, allowance: float, costs: Floats) -> tuple[Floats, float, Floats]:
    """Rows, target and costs of the hinges that sum to `costs · max(0, |functions @ coef| − allowance)`."""
    block = np.column_stack([functions, np.zeros(len(functions))])
    return np.vstack([block, -block]), -allowance, np.concatenate([costs, costs])


def _within_limits(rule: Floats, terms: Terms, scales: Floats) -> Floats:
    """The rule, with the part of it that the covariances see scaled down to the tolerance."""
    if (worst := terms.covariance(rule[:-1])) <= terms.tolerance:
        return rule
    seen = np.linalg.lstsq(terms.covariances / scales[:-1], terms.covariances @ rule[:-1], rcond=NOISE)[0]
    return rule - (1 - terms.tolerance / worst) * np.append(seen, 0) / scales


def _to_middle(rows: Rows, rule: Floats) -> float:
    """With no row on the margin, a range of intercepts is equally good. This is the move to its middle."""
    signs = rows.values[:, -1]
    shortfall = 1 - rows.values @ rule
    slope = (rows.costs * signs) @ (shortfall > 0)
    kinks = signs * shortfall
    if abs(slope) > NOISE * rows.costs.sum() or not kinks.min() < 0 < kinks.max():
        return 0.0
    return float(kinks[kinks <= 0].max() + kinks[kinks >= 0].min()) / 2


def _smallest(values: Floats, count: int) -> Bools:
    chosen = np.zeros(len(values), dtype=bool)
    chosen[np.argpartition(values, min(count, len(values) - 1))[:count]] = True
    return chosen
