"""The best rule at every tolerance, and what it gives up.

    loss(tolerance) = objective(unconstrained rule) − max { objective(rule) : ‖rule‖ ≤ 1, gap(rule) ≤ tolerance }

Sign limits hold on both sides. Every rule is checked before it is returned: it is within its tolerance up to
rounding, and on an exact frontier its duality gap is negligible.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from fairstakes.arrays import Floats, as_floats
from fairstakes.effort.discrepancies import Discrepancy, Pairwise
from fairstakes.effort.methods import Limit
from fairstakes.effort.objectives import PredictionError, goal_of
from fairstakes.errors import InputError, SolverError
from fairstakes.solvers.ball import Solution, Solver

if TYPE_CHECKING:
    import pandas as pd

    from fairstakes.charts.style import Chart
    from fairstakes.effort.game import Game
    from fairstakes.effort.properties import Property

# The largest duality gap that counts as solved, as a share of the objective's scale.
ACCURACY = 1e-6
DEFAULT_POINTS = 41


@dataclass(frozen=True, eq=False)
class Point:
    """The frontier at one tolerance.

    No fair rule has a loss below `loss - duality_gap`. The gap is NaN for `prediction_error`, which has no
    such bound. `exact` is false where the rule is fair but may not be the best.
    """

    frontier: "Frontier" = field(repr=False)
    tolerance: float
    rule: Floats
    loss: float
    discrepancy: float
    duality_gap: float
    exact: bool

    @property
    def worst_pair(self) -> tuple[Hashable, Hashable]:
        return self.frontier.game.worst_pair(self.rule, self.frontier.discrepancy)

    @cached_property
    def bounds(self) -> dict[str, float]:
        """The upper bounds on the loss whose conditions hold, by name."""
        from fairstakes.effort.bounds import loss_bounds

        return loss_bounds(*self._problem)

    @cached_property
    def withheld_bounds(self) -> dict[str, str]:
        """The other bounds, each with the condition that fails."""
        from fairstakes.effort.bounds import withheld_bounds

        return withheld_bounds(*self._problem)

    @cached_property
    def properties(self) -> "dict[str, Property]":
        """Which of Properties 3.1 to 3.3 hold at this tolerance."""
        from fairstakes.effort.properties import check_properties

        return check_properties(self.frontier.game, self.frontier.discrepancy, self.tolerance)

    def plot(self) -> "Chart":
        """The fair set and this rule, for a game of two features."""
        from fairstakes.effort.fair_set import plot_fair_set

        return plot_fair_set(*self._problem, self.rule)

    @property
    def _problem(self) -> tuple["Game", str, Discrepancy, float]:
        return self.frontier.game, self.frontier.objective, self.frontier.discrepancy, self.tolerance


class Frontier:
    """Made by `Game.frontier`. From `max_tolerance` up, the best rule is the `unconstrained` one."""

    def __init__(self, game: "Game", objective: str, discrepancy: Discrepancy) -> None:
        self.game, self.objective, self.discrepancy = game, objective, discrepancy
        self._goal, self._limit = goal_of(game, objective), Limit(game, discrepancy)
        self._solver: Solver | None = None
        self._error: PredictionError | None = None
        if objective == "prediction_error":
            from fairstakes.effort.searches import ErrorSearch

            self._solver = search = ErrorSearch(self._goal, self._limit)
            self._error, self.unconstrained = search.error, search.unconstrained()
        else:
            self.unconstrained = self._goal.best()
        self.unconstrained.flags.writeable = False
        self.exact = self._limit.exact and self._error is None
        self._best = self._values(self.unconstrained[None]).item()
        gap = self._limit.gaps(self.unconstrained[None]).item()
        rounding = self._limit.allowance * np.linalg.norm(self.unconstrained) ** self._limit.degree
        self.max_tolerance: float = gap if gap > rounding else 0.0

    def __repr__(self) -> str:
        return (
            f"Frontier(objective={self.objective!r}, discrepancy={self.discrepancy!r}, "
            f"max_tolerance={self.max_tolerance:.4g}, exact={self.exact})"
        )

    def rules(self, tolerances: ArrayLike) -> Floats:
        """The best rule at each of K tolerances, (K, d)."""
        return self._solve(_as_tolerances(tolerances, "tolerances", (None,))).rules

    def losses(self, tolerances: ArrayLike) -> Floats:
        """What each of those rules gives up against the unconstrained rule, (K,)."""
        return self._losses(self.rules(tolerances))

    def points(self, tolerances: ArrayLike) -> list[Point]:
        tolerances = _as_tolerances(tolerances, "tolerances", (None,))
        found = self._solve(tolerances)
        gaps = self.discrepancy.largest(self.game.effort_maps, found.rules, tuple(self.game.groups))
        # A restriction's ceiling says nothing of the fair rules outside it, but no loss is below zero.
        restricted = self._limit.measure is not self.discrepancy and self._error is None
        ceilings = self._best if restricted else found.ceilings
        open_gaps = np.maximum(ceilings - self._values(found.rules), 0.0)
        figures = np.column_stack([tolerances, self._losses(found.rules), gaps, open_gaps]).tolist()
        return [
            Point(self, tolerance, rule, loss, gap, duality_gap, self.exact)
            for rule, (tolerance, loss, gap, duality_gap) in zip(found.rules, figures, strict=True)
        ]

    def at(self, tolerance: float) -> Point:
        return self.points(_as_tolerances(tolerance, "tolerance", ())[None])[0]

    def tolerance_for(self, loss: float) -> float:
        """The least tolerance at which the loss is no more than this."""
        from scipy.optimize import brentq

        if (allowed := float(as_floats(loss, "loss", ()))) < 0:
            raise InputError(f"loss is {loss}, but must be 0 or more.")
        if self.losses([0.0])[0] <= allowed + 1e-14 * abs(self._best):
            return 0.0

        # Rules, and so losses, move smoothly with the tolerance's root of the gap's degree.
        def tolerance(share: float) -> float:
            return self.max_tolerance * share**self._limit.degree

        return tolerance(brentq(lambda share: self.losses([tolerance(share)])[0] - allowed, 0, 1, xtol=1e-13))

    def to_frame(self, tolerances: ArrayLike | None = None) -> "pd.DataFrame":
        """A row a tolerance, with each coefficient as `rule[feature]`."""
        import pandas as pd

        def row(point: Point) -> dict[str, object]:
            columns = ("tolerance", "loss", "discrepancy", "duality_gap", "exact")
            named = ("worst_pair",) if isinstance(self.discrepancy, Pairwise) else ()
            rule = {
                f"rule[{name}]": value for name, value in zip(self.game.features, point.rule, strict=True)
            }
            return {column: getattr(point, column) for column in columns + named} | rule

        return pd.DataFrame([row(point) for point in self.points(self._grid(tolerances))])

    def plot(self, tolerances: ArrayLike | None = None) -> "Chart":
        """The loss against the tolerance."""
        from fairstakes.charts.basic import curves

        grid = self._grid(tolerances)
        rows = [{"tolerance": x, "loss": y} for x, y in np.column_stack([grid, self.losses(grid)]).tolist()]
        y_title = f"Loss ({self.objective.replace('_', ' ')})"
        return curves(rows, x="tolerance", y="loss", x_title="Tolerance", y_title=y_title)

    def _grid(self, tolerances: ArrayLike | None) -> Floats:
        if tolerances is None:
            return np.unique(np.linspace(0, self.max_tolerance, DEFAULT_POINTS))
        return _as_tolerances(tolerances, "tolerances", (None,))

    def _solve(self, tolerances: Floats) -> Solution:
        found = self._attempt(tolerances)
        if self._limit.certified and self._error is None:
            enough = self._goal.values(found.rules) + ACCURACY * self._best
            if not (solved := found.ceilings <= enough).all():
                # Where the loss turns on rounding in the gap, the best that can be asked is a rule as good as
                # any whose gap is smaller by that rounding.
                tighter = np.maximum(tolerances - self._limit.allowance, 0.0)
                solved |= self._attempt(tighter).ceilings <= enough
            if not solved.all():
                raise SolverError(
                    f"The best rule at tolerance {tolerances[solved.argmin()]:.6g} could not be certified: "
                    "the groups' efforts differ in some direction by little more than rounding error. "
                    "Remove nearly duplicated features, or ask for a larger tolerance."
                )
        return found

    def _attempt(self, tolerances: Floats) -> Solution:
        rules = self.unconstrained[None].repeat(len(tolerances), axis=0)
        ceilings = np.full(len(tolerances), self._best if self._error is None else np.nan)
        binding = tolerances < self.max_tolerance * (1 - 1e-12)
        if binding.any():
            self._solver = self._solver or self._limit.solver(self._goal)
            asked = tolerances[binding]
            found = self._solver.solve(asked)
            rules[binding] = self._limit.made_fair(found.rules, asked)
            ceilings[binding] = np.minimum(found.ceilings, self._best)
        return Solution(rules, ceilings)

    def _values(self, rules: Floats) -> Floats:
        if self._error is None:
            return self._goal.values(rules)
        return -np.array([self._error.value(rule) for rule in rules])

    def _losses(self, rules: Floats) -> Floats:
        return np.maximum(self._best - self._values(rules), 0.0)


def _as_tolerances(values: ArrayLike, name: str, shape: tuple[int | None, ...]) -> Floats:
    try:
        tolerances = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers: {error}.") from None
    if tolerances.ndim != len(shape):
        wanted = "a list of numbers; for one, use at()" if shape else "one number; for several, use rules()"
        raise InputError(f"{name} has shape {tolerances.shape}, but must be {wanted}.")
    if not (tolerances >= 0).all():
        raise InputError(f"{name} holds a negative number or NaN. A tolerance is 0 or more.")
    return tolerances
