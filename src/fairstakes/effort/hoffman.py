"""The Hoffman constant: how far a point can lie from a polyhedron, for each unit by which it breaks it.

It is the least H with  distance(z, {w : matrix·w ≤ b}) ≤ H·‖(matrix·z − b)₊‖  for all z and feasible b.
The step from z to its nearest point is a positive mix of independent rows J, so

    1/H = min over J, and over unit y ≥ 0, of ‖matrix[J]ᵀ y‖.

Shrink J to the entries where y is positive, and y is J's last left singular vector. So 1/H is the least
singular value among the sets whose last singular vector has one sign. When every row's negative is a row
too, any signs can be had, and a larger set never has a larger least singular value: only full bases count.
"""

from itertools import combinations, product
from math import comb

import numpy as np
from numpy.typing import ArrayLike

from fairstakes.arrays import Floats, as_floats
from fairstakes.errors import InputError

MAX_ROW_SETS = 20_000
# Unit rows count as dependent when their least singular value is below this.
DEPENDENT = 1e-13


def hoffman_constant(matrix: ArrayLike) -> float:
    """The exact Hoffman constant, in the Euclidean norm, of the system `matrix @ rule <= limits`.

    Parameters
    ----------
    matrix : array_like of shape (limits, d)
        With at most 20,000 sets of rows to try.

    Returns
    -------
    float
        The most that a point can lie from the polyhedron, for each unit by which it breaks the limits.

    Examples
    --------
    >>> import fairstakes as fs
    >>> fs.hoffman_constant([[2, 0], [0, 4]])
    0.5
    """
    rows = as_floats(matrix, "matrix", (None, None))
    rows = np.unique(rows[rows.any(axis=1)], axis=0)
    if not len(rows):
        return 0.0
    # Sorted rows that come in opposite pairs read the same backwards, but for the sign.
    paired = np.array_equal(rows, -rows[::-1])
    if paired:
        rows = rows[: len(rows) // 2]
    # The triangular factor has the same lengths and angles, in no more columns than there are rows.
    rows = np.linalg.qr(rows.T).R.T
    # The wider margin leaves at least one basis that counts as independent.
    rank = int(np.linalg.matrix_rank(_unit(rows), tol=DEPENDENT * len(rows)))
    sizes = [rank] if paired else range(1, rank + 1)
    if sum(comb(len(rows), size) for size in sizes) > MAX_ROW_SETS:
        raise InputError(
            f"matrix has more than {MAX_ROW_SETS:,} sets of rows, and its Hoffman constant needs them all. "
            "Give fewer rows."
        )
    return 1 / min(_least_singular_value(rows, size, any_signs=paired) for size in sizes)


def sign_expanded(matrix: Floats) -> Floats:
    """Lemma A.8: the rows aᵀ·matrix for every vector of signs a, whose largest value is ‖matrix·w‖₁."""
    half = np.array([(1, *signs) for signs in product((1, -1), repeat=len(matrix) - 1)]) @ matrix
    # Where rows cancel, what rounding leaves of them is no constraint.
    half[np.abs(half).max(axis=1) <= 16 * np.finfo(float).eps * np.abs(matrix).max()] = 0
    return np.vstack([half, -half])


def _unit(rows: Floats) -> Floats:
    lengths: Floats = np.linalg.norm(rows, axis=-1, keepdims=True)
    return rows / lengths


def _least_singular_value(rows: Floats, size: int, *, any_signs: bool) -> float:
    sets = rows[np.array(list(combinations(range(len(rows)), size)))]
    sets = sets[np.linalg.svd(_unit(sets), compute_uv=False)[:, -1] > DEPENDENT]
    if any_signs:
        return float(np.linalg.svd(sets, compute_uv=False)[:, -1].min())
    left, values, _ = np.linalg.svd(sets, full_matrices=False)
    one_sign = (left[:, :, -1] * left[:, :1, -1] > 0).all(axis=1)
    return float(values[one_sign, -1].min(initial=np.inf))
