"""Protocol 1, played by individual people.

Each person sees the features X and the scores y of their own random peers, and estimates the rule as

    minimum norm (Eq. 1)   (XᵀX)⁺·Xᵀy
    truncated              the same, keeping only the largest `components` eigenvalues of XᵀX
    ridge                  (XᵀX + peers·shrinkage·I)⁻¹·Xᵀy

They then make the effort that is best for that estimate and for the causes that their group believes in. The
true causes move their features, and they are scored.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, fields
from numbers import Integral
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import ArrayLike

from fairstakes.arrays import Floats, as_floats
from fairstakes.effort.game import Game
from fairstakes.effort.game_groups import CheckedGroup
from fairstakes.effort.game_model import group_response
from fairstakes.effort.learning import TIE, peer_projection
from fairstakes.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

# The most peers' features that are held at once.
BATCH_CELLS = 2**20


@dataclass(frozen=True, eq=False, repr=False)
class People:
    """One group's members, a row each.

    Attributes
    ----------
    before, after : ndarray of shape (people, d)
        The features before and after the response.
    estimate, effort : ndarray of shape (people, d)
        What each takes the rule to be, and their direct effort.
    score, true_score : ndarray of shape (people,)
        The deployed and the true rule's scores of `after`.
    """

    before: Floats
    estimate: Floats
    effort: Floats
    after: Floats
    score: Floats
    true_score: Floats

    def __repr__(self) -> str:
        return f"People({len(self.score):,})"


@dataclass(frozen=True, eq=False)
class Simulation:
    """A simulated population after its response. The summaries are the counterparts of a `Game`'s.

    Attributes
    ----------
    groups : dict of group name to People
        Each group's members.
    features : tuple of str
        The features' names.
    """

    groups: dict[Hashable, People]
    features: tuple[str, ...]

    @property
    def effort(self) -> dict[Hashable, Floats]:
        """Each group's mean direct effort."""
        return {name: people.effort.mean(axis=0) for name, people in self.groups.items()}

    @property
    def welfare(self) -> float:
        """The mean true score, summed over groups."""
        return float(sum(people.true_score.mean() for people in self.groups.values()))

    @property
    def prediction_error(self) -> float:
        """The mean squared error of the score, summed over groups."""
        return float(sum(((people.score - people.true_score) ** 2).mean() for people in self.groups.values()))

    def to_frame(self) -> pd.DataFrame:
        """The population as a table.

        Returns
        -------
        pandas.DataFrame
            A row for each person: the group, columns such as `effort: income`, and the two scores.
        """
        import pandas as pd

        columns: dict[str, object] = {
            "group": [name for name, people in self.groups.items() for _ in range(len(people.score))]
        }
        for field in fields(People):
            values = np.concatenate([getattr(people, field.name) for people in self.groups.values()])
            if values.ndim == 1:
                columns[field.name] = values
            else:
                columns |= {f"{field.name}: {name}": values[:, i] for i, name in enumerate(self.features)}
        return pd.DataFrame(columns)


def simulate(
    game: Game,
    rule: ArrayLike,
    *,
    people: int | Mapping[Hashable, ArrayLike] = 1000,
    peers: int = 100,
    noise: float = 0.0,
    shrinkage: float | None = None,
    components: int | Literal["all"] | None = None,
    seed: int = 0,
) -> Simulation:
    """Let every person learn the rule from `peers` others of their group, respond, and be scored.

    Parameters
    ----------
    game : Game
        The game.
    rule : array_like of shape (d,)
        The deployed rule.
    people : int or mapping of group name to array_like of shape (rows, d), default 1000
        How many to draw for each group, from the normal distribution with its mean and covariance; or each
        group's own rows of features, from which peers are then drawn too.
    peers : int, default 100
        How many peers each person sees.
    noise : float, default 0
        The standard deviation of the error in a peer's score.
    shrinkage : float, optional
        Learn by ridge regression, as in `peer_projection`.
    components : int or "all", optional
        Learn from the top directions, as in `peer_projection`. With neither learner named, people fit by
        minimum norm, and see of their peers only what lies in the subspace of their group's projection.
    seed : int, default 0
        The seed of the draws.

    Returns
    -------
    Simulation

    Examples
    --------
    >>> import fairstakes as fs
    >>> game = fs.Game([0.6, 0.8], {"a": fs.Group(), "b": fs.Group(cost=2)})
    >>> fs.simulate(game, [0.6, 0.8], people=500, noise=0.1).effort["b"].round(2)
    array([0.3, 0.4])
    """
    rule = as_floats(rule, "rule", game.true_rule.shape)
    _check_count(peers, "peers", least=1)
    _check_count(seed, "seed", least=0)
    if as_floats(noise, "noise", ()) < 0:
        raise InputError(f"noise is {noise}, but is a standard deviation, so 0 or more.")
    # This refuses a bad learner in the words that a game's would be refused in.
    peer_projection(np.eye(1), shrinkage=shrinkage, components=components)
    if not isinstance(people, Mapping):
        _check_count(people, "people", least=1)
    elif set(people) != set(game.groups):
        raise InputError(f"people has rows for {list(people)}, but the groups are {list(game.groups)}.")

    random = np.random.default_rng(seed)
    groups = {}
    for name, group in game.groups.items():
        subspace = _subspace(group, name) if shrinkage is None and components is None else None
        before, draw = _population(people, name, group, random)
        estimate = np.empty_like(before)
        batch = max(BATCH_CELLS // (peers * len(rule)), 1)
        for part in np.split(estimate, range(batch, len(before), batch)):
            seen = draw(len(part) * peers)
            seen = (seen if subspace is None else seen @ subspace).reshape(len(part), peers, -1)
            scores = seen @ rule + random.normal(0, noise, seen.shape[:2])
            part[:] = _learn(seen, scores, shrinkage, components)
        effort = group_response(game, group, estimate.T).T
        after = before + effort @ game.contribution.T
        groups[name] = People(before, estimate, effort, after, after @ rule, after @ game.true_rule)
    return Simulation(groups, game.features)


def _check_count(count: object, name: str, *, least: int) -> None:
    if not isinstance(count, Integral) or int(count) < least:
        raise InputError(f"{name} is {count!r}, but must be a whole number from {least} up.")


def _subspace(group: CheckedGroup, name: Hashable) -> Floats:
    if not np.allclose(group.projection.T @ group.projection, group.projection):
        raise InputError(
            f"The projection of group {name!r} is not onto a subspace, so minimum-norm learning cannot "
            "give it. Say how people learn, with shrinkage= or components=."
        )
    return group.projection


def _population(
    people: int | Mapping[Hashable, ArrayLike],
    name: Hashable,
    group: CheckedGroup,
    random: np.random.Generator,
) -> tuple[Floats, Callable[[int], Floats]]:
    """The group's members, and a way to draw any number of their peers."""
    size = len(group.mean)
    if isinstance(people, Mapping):
        rows = as_floats(people[name], f"people[{name!r}]", (None, size)).copy()
        if not len(rows):
            raise InputError(f"people[{name!r}] has no rows. Give every group at least one.")
        return rows, lambda count: rows[random.integers(len(rows), size=count)]
    values, vectors = np.linalg.eigh(group.covariance)
    root: Floats = (vectors * np.sqrt(np.where(values > TIE * values[-1], values, 0))).T

    def draw(count: int) -> Floats:
        return group.mean + random.standard_normal((count, size)) @ root

    return draw(people), draw


def _learn(seen: Floats, scores: Floats, shrinkage: float | None, components: int | str | None) -> Floats:
    """Each person's estimate, (people, d), from their peers' features, (people, peers, d), and scores."""
    peers, size = seen.shape[1:]
    # With fewer peers than features, the same estimate comes from the smaller of the two Gram matrices.
    few = peers < size
    gram = seen @ seen.mT if few else seen.mT @ seen
    known = scores[..., None] if few else seen.mT @ scores[..., None]
    if shrinkage is not None:
        solved = np.linalg.solve(gram + peers * shrinkage * np.eye(gram.shape[-1]), known)
    else:
        values, vectors = np.linalg.eigh(gram)
        kept = values > TIE * values[:, -1:]
        if isinstance(components, Integral):
            kept[:, : -int(components)] = False
        gains = np.divide(1, values, out=np.zeros_like(values), where=kept)
        solved = vectors @ (gains[..., None] * (vectors.mT @ known))
    estimates: Floats = (seen.mT @ solved if few else solved)[..., 0]
    return estimates
