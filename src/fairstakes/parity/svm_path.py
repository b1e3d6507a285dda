"""The fair SVMs along a path, and one of them."""

from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fairstakes.arrays import Floats, as_floats
from fairstakes.errors import InputError
from fairstakes.groups import as_text

if TYPE_CHECKING:
    import pandas as pd

    from fairstakes.charts.style import Chart

ONE_DECISION = "gives everyone the same decision"


@dataclass(frozen=True, eq=False)
class SVMPoint:
    """One SVM on a path. Its figures are weighted, on the rows that it fitted.

    Attributes
    ----------
    coef : ndarray of shape (d,)
    intercept : float
        The margin is `X @ coef + intercept`.
    tolerance, strength : float
        The limit on the covariance, and the penalty's price.
    covariance : float
        The largest absolute covariance of a group's indicator with the margin. NaN without two groups.
    approval_gap : float
        The highest approval rate of any group less the lowest. NaN without two groups.
    accuracy : float
        The share of rows on the right side of the boundary.
    objective, duality_gap : float
        The objective, and the most by which it can exceed the minimum.
    note : str
        Empty, unless the rule gives everyone the same decision.
    """

    coef: Floats = field(repr=False)
    intercept: float = field(repr=False)
    tolerance: float
    strength: float
    covariance: float
    approval_gap: float
    accuracy: float
    objective: float
    duality_gap: float
    note: str


@dataclass(frozen=True, eq=False, repr=False)
class SVMPath:
    """An SVM for each tolerance or strength.

    Attributes
    ----------
    points : tuple of SVMPoint
        In the order given.
    classes : ndarray of shape (2,)
        The labels. A positive margin means `classes[1]`.
    """

    points: tuple[SVMPoint, ...]
    classes: NDArray[Any]

    @property
    def coefs(self) -> Floats:
        """The coefficients, a row for each point."""
        return self._column("coef")

    @property
    def intercepts(self) -> Floats:
        """Each point's intercept."""
        return self._column("intercept")

    @property
    def tolerances(self) -> Floats:
        """Each point's limit on the covariance."""
        return self._column("tolerance")

    @property
    def objectives(self) -> Floats:
        """Each point's objective."""
        return self._column("objective")

    @property
    def duality_gaps(self) -> Floats:
        """The most by which each point's objective can exceed its minimum."""
        return self._column("duality_gap")

    @property
    def approval_gaps(self) -> Floats:
        """Each point's highest approval rate of any group, less the lowest."""
        return self._column("approval_gap")

    def at(self, *, approval_gap: float) -> SVMPoint:
        """Pick the least constrained point that keeps the groups' approval rates close enough.

        Parameters
        ----------
        approval_gap : float
            The largest difference allowed between two groups' approval rates.

        Returns
        -------
        SVMPoint
            Never one that gives everyone the same decision. If none qualifies, `InputError` is raised.
        """
        limit = float(as_floats(approval_gap, "approval_gap", ()))
        if np.isnan(self.approval_gaps).any():
            raise InputError("This path has no approval gaps. Fit it with sensitive_features.")
        if not (deciding := [point for point in self.points if not point.note]):
            raise InputError(f"Every rule on this path {ONE_DECISION}. Loosen it, or raise C.")
        if (least := min(point.approval_gap for point in deciding)) > limit:
            raise InputError(
                f"No rule on this path tells people apart with an approval gap of {limit:g} or less: the "
                f"least is {least:.4g}. Allow that much, or try FairThresholds, which can meet any gap."
            )
        within = (point for point in deciding if point.approval_gap <= limit)
        return min(within, key=lambda point: (point.strength, -point.tolerance))

    def to_frame(self) -> "pd.DataFrame":
        """The figures as a table.

        Returns
        -------
        pandas.DataFrame
            A row for each point, without its coefficients.
        """
        import pandas as pd

        return pd.DataFrame({item.name: self._column(item.name) for item in fields(SVMPoint) if item.repr})

    def plot(self) -> "Chart":
        """The figures as a chart.

        Returns
        -------
        altair.Chart
            The error rate and approval gap against the penalty's strength if it varies, else the covariance.
        """
        from fairstakes.charts.basic import curves

        by_strength = np.ptp(self._column("strength")) > 0
        rows = [
            {"x": point.strength if by_strength else point.covariance, "share": share, "measure": measure}
            for point in self.points
            for measure, share in (("Error rate", 1 - point.accuracy), ("Approval gap", point.approval_gap))
        ]
        x_title = "Strength of the penalty" if by_strength else "Covariance of group and margin"
        return curves(rows, x="x", y="share", x_title=x_title, y_title="Share of rows", colour="measure")

    def __repr__(self) -> str:
        return f"SVMPath: a positive margin means {self.classes.tolist()[1]!r}\n{as_text(self.to_frame())}"

    def _column(self, name: str) -> NDArray[Any]:
        return np.array([getattr(point, name) for point in self.points])
