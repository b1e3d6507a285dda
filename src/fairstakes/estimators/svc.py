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
    C : float, default=1
        The cost of a unit of hinge loss. The intercept is not penalised.
    tolerance : float or None, default=0.01
        The largest covariance between any group's indicator and the margin. None sets no limit.
    strength : float, default=0
        The price of differences between groups' mean margins within each label. The limit still applies.
    penalty : {"absolute", "squared"}, default="absolute"
        How those differences count.

    Attributes
    ----------
    coef_ : ndarray of shape (1, d)
    intercept_ : ndarray of shape (1,)
    classes_ : ndarray of shape (2,)
        As in scikit-learn's linear classifiers: a positive margin means `classes_[1]`.
    covariance_, approval_gap_ : float
        What the rule achieves on the fitted rows. NaN without two groups.
    objective_, duality_gap_ : float
        The objective, and the most by which it can exceed the minimum.

    Examples
    --------
    >>> import fairstakes as fs
    >>> X, y, group = [[0, 0], [1, 2], [2, 0], [3, 2]], [0, 1, 0, 1], list("aabb")
    >>> model = fs.FairLinearSVC(tolerance=0.01).fit(X, y, sensitive_features=group)
    >>> model.predict([[5, 0], [0, 3]])
    array([0, 1])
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
        """Fit the rule.

        Parameters
        ----------
        X : array-like of shape (n, d)
            The features, best standardised.
        y : array-like of shape (n,)
            The outcomes, as two labels.
        sample_weight : array-like of shape (n,), optional
            The number of people for whom each row stands.
        sensitive_features : array-like of shape (n,) or (n, k), optional
            Each row's group. Several columns are crossed. Only the plain SVM may go without.

        Returns
        -------
        FairLinearSVC
            This estimator, fitted. It warns if the fair rule gives everyone the same decision.
        """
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
            fix = "If one outcome is rare, weigh the two equally with sample_weight."
            warnings.warn(f"The fitted rule {point.note}, so its parity says nothing. {fix}", stacklevel=2)
        self.coef_, self.intercept_ = point.coef[None, :], np.array([point.intercept])
        self.covariance_, self.approval_gap_ = point.covariance, point.approval_gap
        self.objective_, self.duality_gap_ = point.objective, point.duality_gap
        return self
