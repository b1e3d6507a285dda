"""The fair linear SVM as a scikit-learn classifier."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fairstakes.estimators.linear import BinaryLinearClassifier
from fairstakes.parity.svm import Penalty, fair_svm_path


class FairLinearSVC(BinaryLinearClassifier):
    """A hinge-loss linear SVM with a limit on the covariance of group and margin, a penalty, or neither.

    Groups are needed to fit, never to predict. `fair_svm_path` states the problem, and fits many at once.

    Parameters
    ----------
    C : the cost of a unit of hinge loss. The intercept is not penalised.
    tolerance : the largest covariance between any group's indicator and the margin. `None` sets no limit.
    strength : the price of differences between groups' mean margins within each label. It adds to the limit.
    penalty : whether those differences are "absolute" or "squared".

    Attributes
    ----------
    coef_, intercept_, classes_ : as in scikit-learn's linear classifiers.
    covariance_, approval_gap_ : what the rule achieves on the fitted rows; NaN without two groups.
    objective_, duality_gap_ : the objective, and the most by which it can exceed the minimum.
    """

    def __init__(
        self,
        C: float = 1.0,
        *,
        tolerance: float | None = 0.01,
        strength: float = 0.0,
        penalty: Penalty = "absolute",
    ) -> None:
        self.C = C
        self.tolerance = tolerance
        self.strength = strength
        self.penalty = penalty

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        sensitive_features: Any = None,
    ) -> Self:
        """Fit the rule. Only the plain SVM may go without `sensitive_features`."""
        features, labels, weights = self._validate_fit(X, y, sensitive_features, sample_weight)
        (point,) = fair_svm_path(
            features,
            labels,
            sensitive_features=sensitive_features,
            tolerances=[np.inf if self.tolerance is None else self.tolerance],
            strengths=[self.strength],
            penalty=self.penalty,
            C=self.C,
            sample_weight=weights,
        ).points
        if point.note and (self.tolerance is not None or self.strength):
            mend = "If one outcome is rare, weigh the two equally with sample_weight."
            warnings.warn(f"The fitted rule {point.note}, so its parity says nothing. {mend}", stacklevel=2)
        self.coef_, self.intercept_ = point.coef[None, :], np.array([point.intercept])
        self.covariance_, self.approval_gap_ = point.covariance, point.approval_gap
        self.objective_, self.duality_gap_ = point.objective, point.duality_gap
        return self
