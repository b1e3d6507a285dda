"""An SVM's rows as a dense matrix or, where one-hot features leave most entries zero, a sparse one.

Both kinds multiply a vector with `@` and select rows with `[]`. What differs between them is here.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from fairstakes.arrays import Floats, Ints

# `Floats`, or a `scipy.sparse.csr_array`.
Matrix: TypeAlias = Any
# Measured: sparse algebra is faster below this share of filled entries, in a table of at least this size.
_FILLED, _SIZE = 0.15, 200_000


def compact(values: Floats) -> Matrix:
    """The same rows, in the form that is faster."""
    if values.size < _SIZE or (values[::16] != 0).mean() > _FILLED:
        return values
    places = np.flatnonzero(values != 0)
    starts = places.searchsorted(np.arange(len(values) + 1) * values.shape[1])
    return sparse.csr_array((values.take(places), places % values.shape[1], starts), shape=values.shape)


def dense(rows: Matrix) -> Floats:
    return rows if isinstance(rows, np.ndarray) else np.asarray(rows.toarray())


def stacked(rows: Matrix, more: Sequence[Floats]) -> Matrix:
    """The rows, with a few dense ones below them."""
    if isinstance(rows, np.ndarray):
        # Long columns make scaling the rows quick when the features are few.
        return np.asfortranarray(np.concatenate([rows, *more]))
    return sparse.vstack([rows, *map(sparse.csr_array, more)], format="csr")


def sum_by(codes: Ints, weights: Floats, rows: Matrix) -> tuple[Floats, Floats]:
    """For each code, its rows' total weight and their weighted sum."""
    totals = np.asarray(np.bincount(codes, weights), dtype=np.float64)
    members = sparse.csc_array((weights, codes, np.arange(len(codes) + 1)), shape=(len(totals), len(codes)))
    return totals, members @ rows if isinstance(rows, np.ndarray) else (rows.T @ members.T.toarray()).T


def gram_of(rows: Matrix) -> Callable[[Floats], Floats]:
    """A function from the rows' weights to `Σ weight · row ⊗ row`. Only its upper triangle is valid."""
    if isinstance(rows, np.ndarray):
        return partial(_dense_gram, rows)
    size, counts = rows.shape[1], np.diff(rows.indptr).astype(np.intp)
    # A row with many entries has too many products to store.
    full = np.flatnonzero(counts**2 > 4 * size)
    full_rows = rows[full].toarray()
    # In the other rows, multiply each entry once by itself and by each later one.
    ends = rows.indptr[1:].copy()
    ends[full] = 0
    entries = np.arange(rows.nnz)
    partners = np.maximum(ends.repeat(counts) - entries, 0)
    starts = np.append(0, partners.cumsum())
    later = np.arange(starts[-1]) + (entries - starts[:-1]).repeat(partners)
    products = sparse.csc_array(
        (
            rows.data.repeat(partners) * rows.data[later],
            (rows.indices * size).repeat(partners) + rows.indices[later],
            starts[rows.indptr],
        ),
        shape=(size * size, len(counts)),
    )
    return lambda weights: (products @ weights).reshape(size, size) + _dense_gram(full_rows, weights[full])


def _dense_gram(rows: Floats, weights: Floats) -> Floats:
    scaled = rows * np.sqrt(weights)[:, None]
    return scaled.T @ scaled
