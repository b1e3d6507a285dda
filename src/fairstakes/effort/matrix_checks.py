"""Checks on the matrices that describe a game."""

import numpy as np
from numpy.typing import ArrayLike

from fairstakes.arrays import Floats, as_floats
from fairstakes.errors import InputError


def as_read_only(
    values: ArrayLike | None, name: str, shape: tuple[int | None, ...], *, default: Floats | None = None
) -> Floats:
    """A copy that cannot change: a game's maps are computed once, from these."""
    array = as_floats(np.asarray(default) if values is None else values, name, shape).copy()
    array.flags.writeable = False
    return array


def as_symmetric(values: ArrayLike, name: str, size: int) -> Floats:
    matrix = as_floats(values, name, (size, size))
    if abs(matrix - matrix.T).max() > 1e-8 * abs(matrix).max():
        raise InputError(f"{name} is not symmetric. Pass (matrix + matrix.T) / 2 if that is what you mean.")
    return (matrix + matrix.T) / 2


def as_semidefinite(values: ArrayLike, name: str, size: int) -> Floats:
    matrix = as_symmetric(values, name, size)
    eigenvalues = np.linalg.eigvalsh(matrix)
    if eigenvalues[0] < -1e-8 * abs(eigenvalues).max():
        raise InputError(
            f"{name} has the negative eigenvalue {eigenvalues[0]:.3g}, but must be positive semidefinite."
        )
    return matrix
