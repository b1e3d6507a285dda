"""The game between whoever sets a linear rule and the groups who respond to it."""

from collections.abc import Mapping
from typing import Any, Self

from fairstakes.effort.constraints import cost_cap_list
from fairstakes.effort.discrepancies import Discrepancy
from fairstakes.effort.frontier import Frontier
from fairstakes.effort.game_groups import Group
from fairstakes.effort.game_model import DEFAULT_MEASURE, GameModel
from fairstakes.errors import InputError

__all__ = ["Game", "Group"]


class Game(GameModel):
    """A true rule, and the groups who respond to whichever rule is deployed.

    Parameters
    ----------
    true_rule : array_like of shape (d,)
        The coefficients of the true score.
    groups : mapping of name to Group
        Two or more. A name is any hashable.
    desirability : array_like of shape (d,), default ones
        The worth of effort on each feature, 0 or more.
    contribution : array_like of shape (d, d), default identity
        Column i is the change in every feature from a unit of effort on feature i. See `contribution_matrix`.
    features : sequence of str, default "x0", "x1", ...
        The features' names.
    fixed : iterable of str or int, optional
        The features that take no direct effort, by name or position. Spill-over may still move them.
    signs : mapping of str or int to {"+", "-"}, optional
        "+" forbids a negative coefficient on that feature, and "-" a positive one.

    Attributes
    ----------
    response_maps, effort_maps, change_maps : ndarray of shape (groups, d, d)
        From a rule to each group's direct effort, desirable effort and change in features.
    welfare_direction : ndarray of shape (d,)
        The gradient of `welfare`.

    Examples
    --------
    The paper's Example A.1, in which each group sees one feature of the two.

    >>> import numpy as np
    >>> import fairstakes as fs
    >>> groups = {"a": fs.Group(projection=np.diag([1, 0])), "b": fs.Group(projection=np.diag([0, 1]))}
    >>> game = fs.Game([0.5, 0.5], groups, desirability=[1, 0.75])
    >>> game.discrepancy([0.5, 0.5])
    0.875
    >>> game.frontier("accuracy").at(0.5).rule
    array([0.26, 0.32])
    """

    def __repr__(self) -> str:
        return f"Game({len(self.features)} features, groups={list(self.groups)})"

    def frontier(
        self,
        objective: str = "accuracy",
        discrepancy: Discrepancy = DEFAULT_MEASURE,
        *,
        cost_caps: Mapping[Any, float] | None = None,
    ) -> Frontier:
        """The best rule at every tolerance.

        Parameters
        ----------
        objective : {"accuracy", "welfare", "prediction_error"}, default "accuracy"
            The least distance from the true rule, the greatest `welfare`, or the least `prediction_error`.
        discrepancy : L1, SquaredL2, Asymmetric, Polyhedron, Ellipsoid or ClassF, default L1()
            The gap that the tolerance limits.
        cost_caps : mapping of group name to float, optional
            The most that a member of each named group may be led to spend, as `effort_cost` measures it.
            Like sign limits, caps hold at every tolerance, and for the frontier's unconstrained rule.

        Returns
        -------
        Frontier
            It solves each tolerance when asked.

        Examples
        --------
        >>> import fairstakes as fs
        >>> game = fs.Game([0.6, 0.8], {"a": fs.Group(), "b": fs.Group(cost=2)})
        >>> rule = game.frontier("accuracy", cost_caps={"a": 0.125}).unconstrained
        >>> rule.round(3), round(game.effort_cost(rule)["a"], 3)
        (array([0.3, 0.4]), 0.125)
        """
        return Frontier(self, objective, discrepancy, cost_cap_list(self, cost_caps))

    def replace(self, **changes: Any) -> Self:
        """A new game, the same but for some arguments.

        Parameters
        ----------
        **changes
            Any of `Game`'s parameters. `groups` replaces all the groups. Features that are fixed or limited in
            sign keep their positions.

        Returns
        -------
        Game
            This game is left as it is.

        Examples
        --------
        >>> import fairstakes as fs
        >>> game = fs.Game([0.6, 0.8], {"a": fs.Group(), "b": fs.Group(cost=2)})
        >>> game.replace(groups=game.groups | {"b": fs.Group(cost=4)}, fixed=[0]).effort([0.6, 0.8])["b"]
        array([0. , 0.2])
        """
        names = ("true_rule", "groups", "desirability", "contribution", "features", "fixed")
        arguments = {name: getattr(self, name) for name in names}
        arguments["signs"] = {at: "+" if sign > 0 else "-" for at, sign in enumerate(self.signs) if sign}
        if unknown := sorted(changes.keys() - arguments.keys()):
            raise InputError(f"A game has no {unknown[0]!r} to replace. Give any of {list(arguments)}.")
        return type(self)(**arguments | changes)
