"""From one linear classifier's margins to another's, and what that does to each person's weight (§3.2.2).

With unit normals `old` and `new`, a person at signed distance `before` from the old boundary has a foot
`x − before·old` on it. Then `after = alignment·before + offset`, where `alignment = old·new` and `offset` is
the foot's distance from the new boundary. The offset varies along the old boundary by
`tilt = new − alignment·old`, so no map takes margins alone to margins unless the boundaries are parallel.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from fairstakes.arrays import Floats, RowLabels, as_floats, as_weights, check_aligned, ratio, row_labels
from fairstakes.errors import InputError
from fairstakes.ranking import rank
from fairstakes.welfare.weights import MarginFunction, priorities

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class MarginMap:
    """Each row's margin under two linear classifiers, related by `after = alignment·before + offset`.

    Attributes
    ----------
    before, after : ndarray of shape (n,)
        Each row's signed distance from the old boundary, and from the new.
    alignment : float
        The cosine of the angle between the boundaries.
    normal : ndarray of shape (d,)
        The old boundary's unit normal.
    tilt : ndarray of shape (d,)
        The part of the new boundary's unit normal that lies along the old boundary.
    """

    before: Floats
    after: Floats
    alignment: float
    normal: Floats
    tilt: Floats
    _rows: RowLabels

    @property
    def offset(self) -> Floats:
        """The signed distance from the new boundary of each row's nearest point on the old one."""
        return self.after - self.alignment * self.before

    def differential(self, steps: ArrayLike) -> Floats:
        """How changes in the features move the distance from the new boundary.

        Parameters
        ----------
        steps : array-like of shape (m, d)
            Rows of changes in the features.

        Returns
        -------
        ndarray of shape (m,)
            `alignment·d(before) + tilt·step` for each.
        """
        moves = as_floats(steps, "steps", (None, len(self.normal)))
        return self.alignment * (moves @ self.normal) + moves @ self.tilt

    def weight_shift(
        self, f: MarginFunction = "percentile", *, sample_weight: ArrayLike | None = None
    ) -> Floats:
        """How the change of classifier changes each person's welfare weight. Income and utility cancel.

        Parameters
        ----------
        f : "percentile" or callable, default="percentile"
            As in `implied_weights`.
        sample_weight : array-like of shape (n,), optional
            The number of people for whom each row stands.

        Returns
        -------
        ndarray of shape (n,)
            The new weight over the old, `f(after) / f(before)`.
        """
        check_aligned(X=self._rows, sample_weight=sample_weight)
        people = as_weights(sample_weight, len(self.before))
        return ratio(*(priorities(f, rank(margins, people)) for margins in (self.after, self.before)))

    def to_frame(self) -> "pd.DataFrame":
        """The figures as a table.

        Returns
        -------
        pandas.DataFrame
            Each row's `before`, `after` and `offset`, under the index of `X`.
        """
        import pandas as pd

        columns = {"before": self.before, "after": self.after, "offset": self.offset}
        return pd.DataFrame(columns, index=self._rows.index)

    def __repr__(self) -> str:
        angle = np.degrees(np.arctan2(np.linalg.norm(self.tilt), self.alignment))
        return f"MarginMap({len(self.before):,} rows, boundaries {angle:.3g}° apart)"


def margin_map(
    X: ArrayLike,
    *,
    before: ArrayLike,
    after: ArrayLike,
    before_intercept: ArrayLike,
    after_intercept: ArrayLike,
) -> MarginMap:
    """Relate each row's margin under one linear classifier to its margin under another.

    Parameters
    ----------
    X : array-like of shape (n, d)
        The features.
    before, after : array-like of shape (d,) or (1, d)
        The two classifiers' coefficients.
    before_intercept, after_intercept : float or array-like of shape (1,)
        Their intercepts.

    Returns
    -------
    MarginMap
        The signed distances from both boundaries, in the units of `X`.

    Examples
    --------
    >>> import fairstakes as fs
    >>> moved = fs.margin_map([[1, 2]], before=[1, 0], after=[3, 4], before_intercept=0, after_intercept=0)
    >>> moved.to_frame()
       before  after  offset
    0     1.0    2.2     1.6
    """
    features = as_floats(X, "X", (None, None))
    old, old_shift = _boundary(before, before_intercept, "before", features.shape[1])
    new, new_shift = _boundary(after, after_intercept, "after", features.shape[1])
    alignment = float(old @ new)
    distances = features @ old + old_shift, features @ new + new_shift
    return MarginMap(*distances, alignment, old, new - alignment * old, row_labels(X=X))


def _boundary(coefficients: ArrayLike, intercept: ArrayLike, name: str, size: int) -> tuple[Floats, float]:
    # scikit-learn wraps a binary classifier's coefficients and intercept in an extra axis.
    normal = as_floats(np.ravel(coefficients), name, (size,))
    shift = as_floats(np.ravel(intercept), f"{name}_intercept", (1,))[0]
    if not (length := float(np.linalg.norm(normal))):
        raise InputError(f"{name} is all zeros, so it has no boundary to measure a distance from.")
    return normal / length, shift / length
