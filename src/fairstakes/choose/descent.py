"""The local search for one rule of the path, by sequential quadratic programming.

With H the Hessian of the loss at the unconstrained rule w₀, it minimises

    (w − w₀)ᵀH(w − w₀) + Σ weight·(largest value − allowed)₊²        subject to σ(w) = 1 and the sign limits,

over a list of constraints. A disparity has the weight μ, and a protection one so large that it holds
wherever it can. So every step has a solution, even from a rule that breaks a protection.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.choose.constraint import Constraint
from fairstakes.choose.space import Linearisation, Space
from fairstakes.estimate.regression import Regression
from fairstakes.solvers.quadratic_program import sign_bounds, solve_quadratic_program

HARD = 3e4
# Each step takes the rows of a constraint that are nearest to binding.
_MOST_ROWS = 128
_MOST_ROUNDS = 9
# Steps are measured by H, under which w₀ has length 1. The linearisation is not trusted further than this.
_LONGEST_STEP = 0.25


@dataclass(frozen=True)
class Penalty:
    constraint: Constraint
    allowed: Floats | float
    weight: float


class Descent:
    def __init__(self, space: Space, fitted: Regression, *, keep_signs: bool) -> None:
        self.space, self.start = space, space.normalised(fitted.coefficients[1:])
        # The constant is profiled out, since the cut-off takes its place.
        hessian = (
            fitted.hessian[1:, 1:]
            - np.outer(fitted.hessian[1:, 0], fitted.hessian[0, 1:]) / fitted.hessian[0, 0]
        )
        hessian += 1e-7 * np.diag(hessian).mean() * np.eye(len(hessian))
        # On half of a tiny table, the shapes can hold every coefficient at 0.
        self.hessian = hessian / (self.start @ hessian @ self.start or 1.0)
        self.signs, self._sign_rows = space.basis.signs[1:], np.empty((0, len(self.start)))
        if keep_signs:
            self.signs, self._sign_rows = _signs_of(space, self.start)
        self._damping = 0.0
        self._cut_off: float | None = None
        self._multipliers: dict[int, Floats] = {}

    def length(self, step: Floats) -> float:
        return float(np.sqrt(max(step @ self.hessian @ step, 0)))

    def settle(self, rule: Floats, penalties: Sequence[Penalty], precision: float) -> Floats:
        """A local optimum near `rule`, to within `precision`. The penalties keep their order from call to call."""
        self._damping /= 4
        last = np.inf
        for _ in range(_MOST_ROUNDS):
            point = self.space.linearised(rule, self._cut_off)
            self._cut_off = point.cut_off
            if (step := self._step(point, penalties)) is None:
                break
            length = self.length(step)
            rule = self.space.normalised(rule + step * min(1, _LONGEST_STEP / max(length, 1e-300)))
            if length < precision:
                break
            # Steps that fail to shrink are overshooting. Unlike halving them, damping keeps their constraints met.
            if _LONGEST_STEP > length > 0.6 * last or length > last:
                self._damping = 2 * self._damping + 1
            last = length
        return rule

    def _step(self, point: Linearisation, penalties: Sequence[Penalty]) -> Floats | None:
        """The variables are the step, and then each penalty's excess."""
        rule, size, count = point.rule, len(point.rule), len(penalties)
        hessian = np.diag(np.r_[np.zeros(size), [2 * penalty.weight for penalty in penalties]])
        hessian[:size, :size] = 2 * (1 + self._damping) * self.hessian
        fixed = np.vstack([self.space.covariance @ rule, -self._sign_rows])
        rows, limits = [np.hstack([fixed, np.zeros((len(fixed), count))])], [np.r_[0, self._sign_rows @ rule]]
        taken = []
        for at, penalty in enumerate(penalties):
            constraint = penalty.constraint
            values = constraint.values(point.figures, self.space.baseline) - penalty.allowed
            nearest = np.argsort(-values)[:_MOST_ROWS]
            rows.append(
                np.hstack([constraint.gradients(point, nearest), -np.eye(count)[[at] * len(nearest)]])
            )
            limits.append(-values[nearest])
            taken.append((nearest, len(values)))
            multipliers = self._multipliers.get(at, np.zeros(1))
            if len(binding := np.flatnonzero(multipliers > 0.02 * multipliers.max())):
                root = constraint.curvature_root(point, binding, multipliers[binding])
                hessian[:size, :size] += 0 if root is None else root.T @ root

        gradient = np.r_[2 * self.hessian @ (rule - self.start), np.zeros(count)]
        bounds = sign_bounds(np.r_[self.signs, np.zeros(count)], np.r_[rule, np.zeros(count)])
        found = solve_quadratic_program(hessian, gradient, bounds, np.vstack(rows), np.concatenate(limits), 1)
        if found is None:
            return None
        _, *by_penalty = np.split(found.multipliers, np.cumsum([len(own) for own in limits])[:-1])
        for at, ((nearest, total), own) in enumerate(zip(taken, by_penalty, strict=True)):
            # The worst pair can change from step to step, so each keeps part of its last multiplier.
            self._multipliers[at] = 0.3 * self._multipliers.get(at, np.zeros(total))
            self._multipliers[at][nearest] += 0.7 * np.maximum(own, 0)
        return found.point[:size]


def _signs_of(space: Space, rule: Floats) -> tuple[Floats, Floats]:
    """Limits that keep a rule's signs: one for each slope and step, and rows r with r·w ≥ 0 for the rest.

    A label, a code or a blank keeps its side of the feature's average points, whichever label is the baseline.
    """
    basis, size = space.basis, len(rule)
    plain = np.zeros(size, dtype=bool)
    plain[: len(basis.columns)] = [not column.cells for column in basis.columns.columns]
    rows = [np.empty((0, size))]
    for card, span in zip(basis.cards, basis.spans, strict=True):
        plain[span.start - 1 : span.start - 1 + card.steps] = True
        apart = card.cell_terms[card.cell_terms[:, card.steps :].any(axis=1) | (card.steps == 0)]
        rows.append(np.zeros((len(apart), size)))
        rows[-1][:, span.start - 1 : span.stop - 1] = apart - card.shares @ card.cell_terms
    flags = np.flatnonzero(~plain[: len(basis.columns)] & (basis.columns.scale > 0))
    owners = np.array(basis.owners)[flags]
    for own in (flags[owners == owner] for owner in dict.fromkeys(owners)):
        rows.append(np.zeros((len(own) + 1, size)))
        rows[-1][:, own] = (np.eye(len(own) + 1, len(own)) - basis.columns.mean[own]) / basis.columns.scale[
            own
        ]
    stacked = np.unique(np.concatenate(rows), axis=0)
    signs = np.where(basis.signs[1:] != 0, basis.signs[1:], np.sign(rule) * plain)
    return signs, (stacked * np.sign(stacked @ rule)[:, None])[stacked @ rule != 0]
