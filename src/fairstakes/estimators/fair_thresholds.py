"""`fit_thresholds` as a scikit-learn estimator."""

import warnings
from collections.abc import Hashable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from fairstakes.arrays import Floats, as_weights, check_aligned
from fairstakes.groups import as_labels_among
from fairstakes.parity.thresholds import Constraint, ThresholdFrontier, fit_thresholds


class FairThresholds(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The least-cost thresholds by group on any model's scores, with the groups' rates within `tolerance`.

    `X` is one score a row, higher speaking for the favourable label. After `fit`, `rule_` is the rule in
    words and figures, and `classes_` holds the labels with the favourable one last.
    """

    # With metadata routing on, the groups and ids reach the estimator without being asked for.
    __metadata_request__fit: ClassVar = {"sensitive_features": True}
    __metadata_request__predict: ClassVar = {"sensitive_features": True, "ids": True}
    __metadata_request__predict_proba: ClassVar = {"sensitive_features": True}
    __metadata_request__decision_function: ClassVar = {"sensitive_features": True}
    __metadata_request__score: ClassVar = {"sensitive_features": True}

    def __init__(
        self,
        constraint: Constraint = "equalized_odds",
        *,
        tolerance: float = 0.0,
        false_positive_cost: float = 1.0,
        false_negative_cost: float = 1.0,
        pos_label: Hashable | None = None,
        random_state: int = 0,
    ) -> None:
        self.constraint = constraint
        self.tolerance = tolerance
        self.false_positive_cost = false_positive_cost
        self.false_negative_cost = false_negative_cost
        self.pos_label = pos_label
        self.random_state = random_state

    def fit(
        self, X: ArrayLike, y: Any, *, sensitive_features: Any = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        self.rule_ = fit_thresholds(
            X,
            y,
            sensitive_features=sensitive_features,
            constraint=self.constraint,
            tolerance=self.tolerance,
            false_positive_cost=self.false_positive_cost,
            false_negative_cost=self.false_negative_cost,
            pos_label=self.pos_label,
            sample_weight=sample_weight,
        )
        self.classes_ = self.rule_.classes
        self.lottery_share_ = self.rule_.lottery_share
        for note in self.rule_.notes:
            warnings.warn(note, stacklevel=2)
        return self

    def predict_proba(self, X: ArrayLike, *, sensitive_features: Any = None) -> Floats:
        """The chances of refusal and of approval. They are the rule's own, not estimates of the outcome."""
        check_is_fitted(self)
        approved = self.rule_.approval_probability(X, sensitive_features)
        return np.column_stack([1 - approved, approved])

    def predict(self, X: ArrayLike, *, sensitive_features: Any = None, ids: Any = None) -> NDArray[Any]:
        """Labels. A draw depends on `random_state` and the row's id alone, so a lottery needs `ids`."""
        check_is_fitted(self)
        approved = self.rule_.decide(X, sensitive_features, ids=ids, seed=self.random_state)
        return self.classes_[approved.astype(np.intp)]

    def decision_function(self, X: ArrayLike, *, sensitive_features: Any = None) -> Floats:
        """The post-processed margins: positive if approved, negative if refused, and 0 in a lottery."""
        check_is_fitted(self)
        return self.rule_.margins(X, sensitive_features)

    def score(
        self, X: ArrayLike, y: Any, *, sensitive_features: Any = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """The accuracy, in expectation over the lottery."""
        check_aligned(X=X, y=y, sensitive_features=sensitive_features, sample_weight=sample_weight)
        chances = self.predict_proba(X, sensitive_features=sensitive_features)
        correct = np.where(as_labels_among(y, self.classes_), chances[:, 1], chances[:, 0])
        return float(np.average(correct, weights=as_weights(sample_weight, len(correct))))

    def frontier(self, tolerances: ArrayLike | None = None) -> ThresholdFrontier:
        """The best rule at each tolerance, on the fitted rows."""
        check_is_fitted(self)
        return self.rule_.frontier(tolerances)
