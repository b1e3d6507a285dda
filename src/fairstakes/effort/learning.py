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

from fairstakes.arrays import Floats, as_floats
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
    """The projection for one second moment, or for each of a stack of them, (..., d, d).

    `components` is capped at the rank, and keeps whole any block of tied eigenvalues that it would cut.
    """
    shape = np.shape(second_moment)
    size = shape[-1] if shape else None
    moment = as_floats(second_moment, "second_moment", (*shape[:-2], size, size))
    if shrinkage is not None and components is not None:
        raise InputError("shrinkage and components are two ways to learn. Give one of them.")
    if components is not None:
        return _leading(moment, components)
    if shrinkage is None:
        shrinkage = DEFAULT_SHRINKAGE
    if not isinstance(shrinkage, Real) or not 0 < shrinkage < np.inf:
        raise InputError(f"shrinkage is {shrinkage!r}, but must be above 0. For none, use components='all'.")
    return np.linalg.solve(moment + shrinkage * np.eye(shape[-1]), moment).astype(np.float64, copy=False)


def _leading(moment: Floats, components: int | str) -> Floats:
    size = moment.shape[-1]
    if components == "all":
        components = size
    if not isinstance(components, Integral) or components < 1:
        raise InputError(f"components is {components!r}, but must be a whole number from 1 up, or 'all'.")
    values, vectors = np.linalg.eigh(moment)
    tie = TIE * values[..., -1:]
    last = values[..., max(size - int(components), 0), None]
    kept = (values >= last - tie) & (values > tie)
    projection: Floats = (vectors * kept[..., None, :]) @ vectors.mT
    # Exactly the identity at full rank, so that such groups do not differ by rounding.
    projection[kept.all(axis=-1)] = np.eye(size)
    return projection
