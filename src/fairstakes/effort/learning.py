"""What a group learns of a rule by regressing its peers' scores on their features.

With `S` the peers' uncentred second moment, the group's estimate of the rule `w` is `projection @ w`:

    ridge regression             S(S + shrinkage·I)⁻¹
    top k components             the projection onto S's k leading eigenvectors
    minimum norm (Eq. 1)         the projection onto S's range
"""

from numbers import Integral, Real
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from fairstakes.arrays import Bools, Floats, as_floats
from fairstakes.errors import InputError

DEFAULT_SHRINKAGE = 0.25
# Eigenvalues closer than this share of the largest are equal, to each other or to zero.
TIE = 1e-10


def peer_projection(
    second_moment: ArrayLike,
    *,
    shrinkage: float | None = None,
    components: int | Literal["all"] | None = None,
) -> Floats:
    """What a group learns of a rule by regressing its peers' scores on their features.

    Parameters
    ----------
    second_moment : array_like of shape (..., d, d)
        The peers' uncentred second moment, or a stack of them.
    shrinkage : float, optional
        The penalty of ridge regression, which is the default learner, at 0.25.
    components : int or "all", optional
        Learn from this many leading directions instead; "all" is minimum-norm least squares. The number is
        capped at the rank, and a block of tied eigenvalues is kept whole.

    Returns
    -------
    ndarray of shape (..., d, d)
        A `Group`'s projection: it believes the rule to be `projection @ rule`.

    Examples
    --------
    >>> import fairstakes as fs
    >>> fs.peer_projection([[1, 0], [0, 0.25]]).diagonal()
    array([0.8, 0.5])
    """
    shape = np.shape(second_moment)
    size = shape[-1] if shape else None
    moment = as_floats(second_moment, "second_moment", (*shape[:-2], size, size))
    if components is None or shrinkage is not None:
        return peer_regression(moment, moment, shrinkage=shrinkage, components=components)
    _, vectors, kept = _leading_components(moment, components)
    projection: Floats = (vectors * kept[..., None, :]) @ vectors.mT
    # Exactly the identity at full rank, so that such groups do not differ by rounding.
    projection[kept.all(axis=-1)] = np.eye(moment.shape[-1])
    return projection


def peer_regression(
    second_moment: Floats, with_scores: Floats, *, shrinkage: float | None, components: int | str | None
) -> Floats:
    """The slopes that a group learns of any scores, from `with_scores`, the mean of features times scores."""
    if shrinkage is not None and components is not None:
        raise InputError("shrinkage and components are two ways to learn. Give one of them.")
    if components is not None:
        values, vectors, kept = _leading_components(second_moment, components)
        inverses = np.divide(1, values, out=np.zeros(values.shape), where=kept)
        slopes: Floats = (vectors * inverses[..., None, :]) @ (vectors.mT @ with_scores)
        return slopes
    if shrinkage is None:
        shrinkage = DEFAULT_SHRINKAGE
    if not isinstance(shrinkage, Real) or not 0 < shrinkage < np.inf:
        raise InputError(f"shrinkage is {shrinkage!r}, but must be above 0. For none, use components='all'.")
    ridged = second_moment + shrinkage * np.eye(second_moment.shape[-1])
    return np.linalg.solve(ridged, with_scores).astype(np.float64, copy=False)


def _leading_components(moment: Floats, components: int | str) -> tuple[Floats, Floats, Bools]:
    """The eigenvalues, the eigenvectors, and which of them are kept."""
    size = moment.shape[-1]
    if components == "all":
        components = size
    if not isinstance(components, Integral) or components < 1:
        raise InputError(f"components is {components!r}, but must be a whole number from 1 up, or 'all'.")
    values, vectors = np.linalg.eigh(moment)
    tie = TIE * values[..., -1:]
    last = values[..., max(size - int(components), 0), None]
    return values, vectors, (values >= last - tie) & (values > tie)
