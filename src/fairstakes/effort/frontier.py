"""The best rule at every tolerance, and what it gives up.

    loss(tolerance) = objective(unconstrained rule) − max { objective(rule) : ‖rule‖ ≤ 1, gap(rule) ≤ tolerance }

Sign limits and cost caps hold on both sides.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from fairstakes.arrays import Floats, as_floats
from fairstakes.effort.discrepancies import Discrepancy
from fairstakes.effort.game_model import GameModel
from fairstakes.effort.optimisation import Optimisation
from fairstakes.effort.theory.loss_bounds import loss_bounds, withheld_bounds
from fairstakes.effort.theory.perturbation import ErrorRanges, Errors, error_ranges
from fairstakes.effort.theory.properties import Property, check_properties
from fairstakes.errors import InputError
from fairstakes.solvers.feasible_set import Constraint

if TYPE_CHECKING:
    import pandas as pd

    from fairstakes.charts.style import Chart

DEFAULT_POINTS = 41


@dataclass(frozen=True, eq=False)
class Point:
    """The frontier at one tolerance.

    Attributes
    ----------
    tolerance : float
        The most that the gap may be.
    rule : ndarray of shape (d,)
        The best rule found.
    loss : float
        What it gives up against the frontier's unconstrained rule.
    discrepancy : float
        Its gap.
    duality_gap : float
        No fair rule has a loss below `loss - duality_gap`. NaN for "prediction_error", which has no such bound.
    exact : bool
        False where the rule is fair but may not be the best.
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
        """The names of the two groups between whom the rule's gap is largest."""
        return self.frontier.game.worst_pair(self.rule, self.frontier.discrepancy)

    @cached_property
    def bounds(self) -> dict[str, float]:
        """The upper bounds on the loss whose conditions hold, by name."""
        return loss_bounds(*self._problem, capped=bool(self.frontier.constraints))

    @cached_property
    def withheld_bounds(self) -> dict[str, str]:
        """The other bounds, each with the condition that fails."""
        return withheld_bounds(*self._problem, capped=bool(self.frontier.constraints))

    @cached_property
    def properties(self) -> dict[str, Property]:
        """Which of Properties 3.1 to 3.3 hold at this tolerance."""
        game, _, discrepancy, tolerance = self._problem
        return check_properties(game, discrepancy, tolerance, capped=bool(self.frontier.constraints))

    def under_errors(self, *, costs: Errors = 0, projections: Errors = 0, causes: float = 0) -> ErrorRanges:
        """How far the optimal loss and the paper's bounds can move if the game's inputs are in error.

        The ranges hold for every game within the errors, so they are wider than typical errors would give.

        Parameters
        ----------
        costs : float or mapping of group name to float, default 0
            A share below 1. The true cost of any effort is within this share of its cost in the game.
        projections : float or mapping of group name to float, default 0
            The most by which a group's projection is wrong, in spectral norm.
        causes : float, default 0
            The same for the contribution matrix, and for each group's own belief about it.

        Returns
        -------
        ErrorRanges
            The ranges, and a rule that is fair in all those games.

        Examples
        --------
        >>> import fairstakes as fs
        >>> game = fs.Game([0.6, 0.8], {"a": fs.Group(), "b": fs.Group(cost=2)})
        >>> point = game.frontier("accuracy").at(0.35)
        >>> low, high = point.under_errors(costs=0.05).loss
        >>> round(low, 2), round(point.loss, 2), round(high, 2)
        (0.11, 0.24, 0.32)
        """
        if self.frontier.objective == "prediction_error" or self.frontier.constraints:
            raise InputError(
                "under_errors is for the objectives 'accuracy' and 'welfare', without cost caps."
            )
        return error_ranges(*self._problem, self.frontier._optimisation, (costs, projections, causes))

    def plot(self) -> "Chart":
        """Draw the fair set and this rule, for a game of two features.

        Returns
        -------
        altair.Chart
        """
        from fairstakes.effort.theory.fair_set_plot import plot_fair_set

        game, _, discrepancy, tolerance = self._problem
        marks = {"unconstrained rule": self.frontier.unconstrained, "fair rule": self.rule}
        return plot_fair_set(game, discrepancy, tolerance, marks, self.frontier.constraints)

    @property
    def _problem(self) -> tuple[GameModel, str, Discrepancy, float]:
        return self.frontier.game, self.frontier.objective, self.frontier.discrepancy, self.tolerance


class Frontier:
    """The best rule at every tolerance. `Game.frontier` makes one.

    Parameters
    ----------
    game : Game
        The game.
    objective : {"accuracy", "welfare", "prediction_error"}
        What the best rule is best at.
    discrepancy : L1, SquaredL2, Asymmetric, Polyhedron, Ellipsoid or ClassF
        The gap that the tolerance limits.
    constraints : sequence, optional
        Constraints beyond the gap, the unit ball and the game's sign limits, such as cost caps.

    Attributes
    ----------
    unconstrained : ndarray of shape (d,)
        The best rule at infinite tolerance, from which losses are measured.
    max_tolerance : float
        Its gap, or 0 if that is negative or mere rounding. From here up, it is the best rule.
    exact : bool
        Whether every rule is the best one, and not only a fair one.

    Examples
    --------
    >>> import fairstakes as fs
    >>> game = fs.Game([0.5, 0.5], {"a": fs.Group(), "b": fs.Group(cost=2)})
    >>> frontier = game.frontier("accuracy")
    >>> frontier.losses([0, 0.25, 0.5])
    array([0.5  , 0.125, 0.   ])
    >>> round(frontier.tolerance_for(loss=0.125), 6)
    0.25
    """

    def __init__(
        self,
        game: GameModel,
        objective: str,
        discrepancy: Discrepancy,
        constraints: Sequence[Constraint] = (),
    ) -> None:
        self.game, self.objective, self.discrepancy = game, objective, discrepancy
        self.constraints = tuple(constraints)
        self._optimisation = solved = Optimisation(game, objective, discrepancy, self.constraints)
        self.unconstrained: Floats = solved.unconstrained
        self.max_tolerance: float = solved.max_tolerance
        self.exact = solved.is_global and discrepancy.restriction is discrepancy

    def __repr__(self) -> str:
        return (
            f"Frontier(objective={self.objective!r}, discrepancy={self.discrepancy!r}, "
            f"max_tolerance={self.max_tolerance:.4g}, exact={self.exact})"
        )

    def rules(self, tolerances: ArrayLike) -> Floats:
        """The best rule at each tolerance.

        Parameters
        ----------
        tolerances : array_like of shape (K,)
            Each 0 or more.

        Returns
        -------
        ndarray of shape (K, d)
        """
        return self._optimisation.solve(_as_tolerances(tolerances, "tolerances", (None,))).rules

    def losses(self, tolerances: ArrayLike) -> Floats:
        """What the best rule at each tolerance gives up against the unconstrained rule.

        Parameters
        ----------
        tolerances : array_like of shape (K,)
            Each 0 or more.

        Returns
        -------
        ndarray of shape (K,)
        """
        return self._optimisation.losses(self.rules(tolerances))

    def points(self, tolerances: ArrayLike) -> list[Point]:
        """The best rule at each tolerance, with its loss, its gap and its bounds.

        Parameters
        ----------
        tolerances : array_like of shape (K,)
            Each 0 or more.

        Returns
        -------
        list of Point
        """
        tolerances, solved = _as_tolerances(tolerances, "tolerances", (None,)), self._optimisation
        found = solved.solve(tolerances)
        gaps = self.discrepancy.largest(self.game.effort_maps, found.rules, tuple(self.game.groups))
        # A restriction's dual bound says nothing of the fair rules outside it, but no loss is below zero.
        bounds = found.dual_bounds if self.discrepancy.restriction is self.discrepancy else solved.best_bound
        duality_gaps = np.maximum(bounds - solved.values(found.rules), 0.0)
        figures = np.column_stack([tolerances, solved.losses(found.rules), gaps, duality_gaps]).tolist()
        return [
            Point(self, tolerance, rule, loss, gap, duality_gap, self.exact)
            for rule, (tolerance, loss, gap, duality_gap) in zip(found.rules, figures, strict=True)
        ]

    def at(self, tolerance: float) -> Point:
        """The best rule at one tolerance, with its loss, its gap and its bounds.

        Parameters
        ----------
        tolerance : float
            0 or more.

        Returns
        -------
        Point
        """
        return self.points(_as_tolerances(tolerance, "tolerance", ())[None])[0]

    def tolerance_for(self, loss: float) -> float:
        """The least tolerance at which the loss is no more than this.

        Parameters
        ----------
        loss : float
            0 or more, in the objective's units.

        Returns
        -------
        float
        """
        from scipy.optimize import brentq

        if (allowed := float(as_floats(loss, "loss", ()))) < 0:
            raise InputError(f"loss is {loss}, but must be 0 or more.")
        if self.losses([0.0])[0] <= allowed + 1e-14 * abs(self._optimisation.best):
            return 0.0

        # Rules, and so losses, move smoothly with the tolerance's root of the gap's degree.
        def tolerance(share: float) -> float:
            return self.max_tolerance * share**self.discrepancy.restriction.degree

        return tolerance(brentq(lambda share: self.losses([tolerance(share)])[0] - allowed, 0, 1, xtol=1e-13))

    def to_frame(self, tolerances: ArrayLike | None = None) -> "pd.DataFrame":
        """The frontier as a table.

        Parameters
        ----------
        tolerances : array_like of shape (K,), optional
            By default, 41 from 0 to `max_tolerance`.

        Returns
        -------
        pandas.DataFrame
            A row for each tolerance, with a `Point`'s figures and each coefficient as `rule[feature]`.
        """
        import pandas as pd

        def row(point: Point) -> dict[str, object]:
            columns = ("tolerance", "loss", "discrepancy", "duality_gap", "exact")
            named = ("worst_pair",) if self.discrepancy.compares_groups else ()
            rule = {
                f"rule[{name}]": value for name, value in zip(self.game.features, point.rule, strict=True)
            }
            return {column: getattr(point, column) for column in columns + named} | rule

        return pd.DataFrame([row(point) for point in self.points(self._grid(tolerances))])

    def plot(self, tolerances: ArrayLike | None = None) -> "Chart":
        """Draw the loss against the tolerance.

        Parameters
        ----------
        tolerances : array_like of shape (K,), optional
            By default, 41 from 0 to `max_tolerance`.

        Returns
        -------
        altair.Chart
        """
        from fairstakes.charts.basic import curves

        grid = self._grid(tolerances)
        rows = [{"tolerance": x, "loss": y} for x, y in np.column_stack([grid, self.losses(grid)]).tolist()]
        y_title = f"Loss ({self.objective.replace('_', ' ')})"
        return curves(rows, x="tolerance", y="loss", x_title="Tolerance", y_title=y_title)

    def _grid(self, tolerances: ArrayLike | None) -> Floats:
        if tolerances is None:
            return np.unique(np.linspace(0, self.max_tolerance, DEFAULT_POINTS))
        return _as_tolerances(tolerances, "tolerances", (None,))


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
