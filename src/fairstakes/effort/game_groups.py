"""A group of a game: what effort costs its members, and what they know."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from fairstakes.arrays import Floats, as_floats
from fairstakes.effort.matrix_checks import as_read_only, as_semidefinite, as_symmetric
from fairstakes.errors import InputError


@dataclass(frozen=True, eq=False, kw_only=True)
class Group:
    """A group's costs, knowledge and features.

    Parameters
    ----------
    cost : float or array_like of shape (d,) or (d, d), default 1
        Direct effort `x` costs `x @ cost @ x / 2`. A positive definite matrix, its diagonal, or one number.
    projection : array_like of shape (d, d), default identity
        The group believes the rule to be `projection @ rule`. See `peer_projection`.
    mean : array_like of shape (d,), default zero
        The mean of the features before anyone responds.
    covariance : array_like of shape (d, d), default identity
        Their covariance.
    contribution : array_like of shape (d, d), optional
        The contribution matrix that the group believes in, by default the game's. Members choose their effort
        by this belief, and the game's own matrix then moves their features.

    Examples
    --------
    Effort on the first feature also raises the second, but group "b" does not know it.

    >>> import numpy as np
    >>> import fairstakes as fs
    >>> groups = {"a": fs.Group(), "b": fs.Group(contribution=np.eye(2))}
    >>> game = fs.Game([0.6, 0.8], groups, contribution=[[1, 0], [0.5, 1]])
    >>> game.effort([0.6, 0.8])
    {'a': array([1. , 0.8]), 'b': array([0.6, 0.8])}
    """

    cost: ArrayLike | None = None
    projection: ArrayLike | None = None
    mean: ArrayLike | None = None
    covariance: ArrayLike | None = None
    contribution: ArrayLike | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class CheckedGroup(Group):
    """A group as a game holds it. `contribution` stays `None` for a group that knows the true causes."""

    cost: Floats = field()
    projection: Floats = field()
    mean: Floats = field()
    covariance: Floats = field()
    contribution: Floats | None = None


def checked_group(group: Group, name: str, size: int) -> CheckedGroup:
    if not isinstance(group, Group):
        raise InputError(f"{name} is a {type(group).__name__}, but must be a Group.")
    identity, covariance, belief = np.eye(size), group.covariance, group.contribution
    return CheckedGroup(
        cost=identity if group.cost is None else _cost(group.cost, f"{name}.cost", size),
        projection=as_read_only(group.projection, f"{name}.projection", (size, size), default=identity),
        mean=as_read_only(group.mean, f"{name}.mean", (size,), default=np.zeros(size)),
        covariance=identity
        if covariance is None
        else as_semidefinite(covariance, f"{name}.covariance", size),
        contribution=None if belief is None else as_read_only(belief, f"{name}.contribution", (size, size)),
    )


def _cost(values: ArrayLike, name: str, size: int) -> Floats:
    if (dimensions := np.ndim(values)) < 2:
        values = np.eye(size) * as_floats(values, name, (size,) * dimensions)
    cost = as_symmetric(values, name, size)
    try:
        np.linalg.cholesky(cost)
    except np.linalg.LinAlgError:
        raise InputError(
            f"{name} is not positive definite, so some effort would be free and without limit. "
            "Give every feature a positive cost; list a feature that cannot be changed in fixed."
        ) from None
    return cost
