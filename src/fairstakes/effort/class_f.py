"""Nonconvex fair sets of class F (Definition 4.1), held between two ellipsoids.

The gap is wᵀQw − f(w), with f ≥ 0. If `ceiling` is at least f's largest value on the unit ball, then there

    restriction {wᵀQw ≤ β}   ⊆   fair set   ⊆   envelope {wᵀQw ≤ β + ceiling}.

So the restriction's best rule is fair, and the best fair rule's loss lies between the two ellipsoids' losses.
`ceiling` stands where the paper has L·D, which is infinite when the fair set is unbounded.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from fairstakes.arrays import Floats, as_floats
from fairstakes.effort.discrepancies import Asymmetric, Discrepancy, Names
from fairstakes.effort.game import Game
from fairstakes.effort.matrix_discrepancies import Ellipsoid
from fairstakes.effort.theory.spectrum import Spectrum, rounding
from fairstakes.errors import InputError


@dataclass(frozen=True, eq=False)
class Bracket:
    """What is known of a class-F game without solving it.

    Attributes
    ----------
    restricted_rule, restricted_loss
        The restriction's best rule and its loss. The best fair rule loses no more.
    envelope_rule, envelope_loss
        The same for the envelope. The best fair rule loses no less.
    loss_bound : float
        Proposition A.11's bound on `restricted_loss`.
    restriction_bound : float
        Proposition A.13's bound on how far that exceeds the best fair rule's loss.
    restriction_bound_is_tighter : bool
        Proposition A.14's sufficient test.
    """

    restricted_rule: Floats
    restricted_loss: float
    envelope_rule: Floats
    envelope_loss: float
    loss_bound: float
    restriction_bound: float
    restriction_bound_is_tighter: bool


class ClassF(Discrepancy):
    """The gap `rule @ matrix @ rule - function(rule)`. Its frontier is that of the restriction.

    Parameters
    ----------
    matrix : array_like of shape (d, d)
        Positive semidefinite.
    function : callable
        From a rule to a number that is never negative, and is 0 at the zero rule.
    ceiling : float, optional
        At least the function's largest value on the unit ball; a Lipschitz constant will do. Only `bracket`
        needs it.

    Examples
    --------
    >>> import numpy as np
    >>> import fairstakes as fs
    >>> game = fs.Game([0.6, 0.8], {"a": fs.Group(), "b": fs.Group(cost=2)})
    >>> measure = fs.ClassF(np.eye(2), lambda rule: 0.39 * abs(rule[0]), ceiling=0.39)
    >>> bracket = measure.bracket(game, tolerance=0.25)
    >>> round(bracket.envelope_loss, 3), round(bracket.restricted_loss, 3)
    (0.04, 0.25)
    """

    convex = False

    def __init__(
        self, matrix: ArrayLike, function: Callable[[Floats], float], ceiling: float | None = None
    ) -> None:
        self._restriction = Ellipsoid(matrix)
        self.function = function
        self.ceiling = None if ceiling is None else float(as_floats(ceiling, "ceiling", ()))
        if self.ceiling is not None and self.ceiling < 0:
            raise InputError(f"ceiling is {ceiling}, but bounds a function that is never negative.")
        size = len(self.restriction.matrix)
        if not callable(function) or not np.array_equal(function(np.zeros(size)), 0):
            raise InputError("function must take a rule and return a number, and be 0 at the zero rule.")
        # No test can vouch for every rule, but a slip of sign shows on the axes.
        self._allowances(np.vstack([np.eye(size), -np.eye(size)]))

    @property
    def restriction(self) -> Ellipsoid:
        """The gap `rule @ matrix @ rule`, whose fair rules are all fair under this one."""
        return self._restriction

    @classmethod
    def of_asymmetric(cls, game: Game, privileged: Hashable) -> Self:
        """Example 4.1 in this form (Proposition A.9): f is the least squared effort of another group.

        Parameters
        ----------
        game : Game
            The game whose efforts are compared.
        privileged : hashable
            The privileged group's name.

        Returns
        -------
        ClassF
            The same gap as `Asymmetric(privileged)` in that game, with its ceiling.
        """
        pairs = Asymmetric(privileged).pairs(game.groups)
        own, others = game.effort_maps[pairs[0, 0]], game.effort_maps[pairs[:, 1]]
        return cls(
            own.T @ own,
            lambda rule: float(((others @ rule) ** 2).sum(axis=1).min()),
            ceiling=np.linalg.matrix_norm(others, ord=2).min() ** 2,
        )

    def __repr__(self) -> str:
        return f"ClassF({len(self.restriction.matrix)} features, ceiling={self.ceiling})"

    def largest(self, effort_maps: Floats, rules: Floats, groups: Names) -> Floats:
        return self.restriction.largest(effort_maps, rules, groups) - self._allowances(rules)

    def bracket(self, game: Game, tolerance: float, objective: str = "accuracy") -> Bracket:
        """Solve the restriction and the envelope, and give the paper's bounds on them.

        Parameters
        ----------
        game : Game
            A game without sign limits.
        tolerance : float
            At most the least eigenvalue of `matrix`, so that the restriction is inside the unit ball.
        objective : {"accuracy", "welfare"}, default "accuracy"
            What the best rule is best at.

        Returns
        -------
        Bracket
        """
        if self.ceiling is None:
            raise InputError("The envelope needs a ceiling. Give ClassF one for function on the unit ball.")
        if objective not in ("accuracy", "welfare"):
            raise InputError(f"objective is {objective!r}, but the bounds are for 'accuracy' and 'welfare'.")
        if game.signs.any():
            raise InputError("The bounds of class F do not hold under sign limits. Build the game without.")
        frontier = game.frontier(objective, self.restriction)
        inner = frontier.at(tolerance)
        spectrum = Spectrum.of_form(self.restriction.matrix, rounding(self.restriction.matrix))
        if failure := spectrum.why_outside_ball(tolerance):
            raise InputError(
                f"Class F needs its restriction inside the unit ball. {failure} "
                "The restriction's rules are fair all the same: get them from game.frontier."
            )
        wider = tolerance + self.ceiling
        outer = frontier.at(wider)
        longest = min(1, spectrum.radius(wider))
        if objective == "welfare":
            target = game.welfare_direction
            most = min(float(np.linalg.norm(target)), spectrum.reach(target, wider))
            restriction_bound = max(most - spectrum.reach(target, tolerance), 0.0)
        else:
            target = game.true_rule
            restriction_bound = spectrum.accuracy_bound(target, tolerance, radii=3, longest=longest)
        return Bracket(
            restricted_rule=inner.rule,
            restricted_loss=inner.loss,
            envelope_rule=outer.rule,
            envelope_loss=outer.loss,
            loss_bound=spectrum.restriction_bound(objective, target, tolerance),
            restriction_bound=restriction_bound,
            # A true rule beyond the envelope's radius is outside the restriction: A.14's first condition.
            restriction_bound_is_tighter=bool(
                longest < min(1, float(np.linalg.norm(game.true_rule))) and target.any()
            ),
        )

    def _allowances(self, rules: Floats) -> Floats:
        values = as_floats([self.function(rule) for rule in rules], "function's result", (len(rules),))
        if (negative := values < 0).any():
            raise InputError(
                f"function is negative at {rules[negative][0]}. Class F needs it to be 0 or more."
            )
        if self.ceiling is not None:
            over = (values > self.ceiling * (1 + 1e-9)) & (np.vecdot(rules, rules) <= 1)
            if over.any():
                raise InputError(f"function is above its ceiling at {rules[over][0]}. Raise the ceiling.")
        return values
