"""Bands of income that hold about equal numbers of people."""

from itertools import pairwise
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from fairstakes.arrays import as_floats, as_weights, check_aligned
from fairstakes.errors import InputError
from fairstakes.ranking import ROUNDING, rank, share_below

if TYPE_CHECKING:
    import pandas as pd


def income_bands(
    income: ArrayLike, bands: int | ArrayLike = 5, *, sample_weight: ArrayLike | None = None
) -> "pd.Categorical[str]":
    """Sort people into bands of income.

    Parameters
    ----------
    income : array-like of shape (n,)
        Each row's income.
    bands : int or array-like, default=5
        The number of bands of about equal numbers of people, or the incomes at which a new band starts.
        Equal incomes share a band, so many ties give fewer bands.
    sample_weight : array-like of shape (n,), optional
        The number of people for whom each row stands.

    Returns
    -------
    pandas.Categorical
        Each row's band, as ordered labels.

    Examples
    --------
    >>> import fairstakes as fs
    >>> list(fs.income_bands([12_345, 31_111, 68_000], 3))
    ['under 20,000', '20,000 to under 50,000', '50,000 and over']
    """
    import pandas as pd

    check_aligned(income=income, sample_weight=sample_weight)
    incomes = as_floats(income, "income", (None,))
    people = as_weights(sample_weight, len(incomes))
    if np.ndim(bands):
        edges = np.unique(as_floats(bands, "bands", (None,)))
    elif isinstance(bands, Integral) and (count := int(bands)) >= 1:
        ranking = rank(incomes[people > 0], people[people > 0])
        band = np.floor((share_below(ranking.weights_by_level) + ROUNDING) * count).clip(max=count - 1)
        firsts = ranking.starts[np.flatnonzero(np.diff(band)) + 1]
        below, above = ranking.ordered[firsts - 1], ranking.ordered[firsts]
        edges = np.array([_roundest(low, high) for low, high in zip(below, above, strict=True)])
    else:
        raise InputError(f"bands is {bands!r}, but must be a whole number from 1, or a list of incomes.")
    codes = np.searchsorted(edges, incomes, side="right")
    texts = [f"{edge:,}".removesuffix(".0") for edge in edges.tolist()]
    between = [f"{low} to under {high}" for low, high in pairwise(texts)]
    labels = [f"under {texts[0]}", *between, f"{texts[-1]} and over"] if texts else ["all incomes"]
    return pd.Categorical.from_codes(codes, categories=pd.Index(labels), ordered=True)


def _roundest(below: float, above: float) -> float:
    """A number of few digits in (below, above], so that a label is exact but seldom someone's income."""
    roundings = (
        float(f"{value:.{digits}e}") for digits in range(17) for value in ((below + above) / 2, above)
    )
    return next(edge for edge in roundings if below < edge <= above)
