"""`fit_thresholds` as a scikit-learn estimator."""

import warnings
from collections.abc import Hashable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from fairstakes.arrays import Floats, as_weights, check_aligned
from fairstakes.errors import InputError
from fairstakes.groups import as_labels_among
from fairstakes.parity.threshold_rule import Constraint, ThresholdFrontier
from fairstakes.parity.thresholds import fit_thresholds

_NO_GROUPS = "sensitive_features is missing, and FairThresholds decides by group"


class FairThresholds(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The least-cost thresholds by group on any model's scores, with the groups' rates close together.

    This is Hardt et al.'s post-processing. It uses the group at decision time, which US credit rules forbid
    for protected classes. In a search or a cross-validation, turn on scikit-learn's metadata routing and
    keep the default scoring: no other scorer passes the groups on.

    Parameters
    ----------
    constraint : {"equalized_odds", "equal_opportunity", "demographic_parity"}, default="equalized_odds"
        The rates kept together: true and false positive rates, true positive rates, or selection rates.
    tolerance : float, default=0
        The largest difference between two groups in each such rate.
    false_positive_cost, false_negative_cost : float, default=1
        The cost of approving an unfavourable outcome, and of refusing a favourable one.
    pos_label : label, optional
        The favourable label. It may be left out only for 0/1, ±1 and booleans.
    random_state : int, default=0
        The lottery's seed.

    Attributes
    ----------
    rule_ : ThresholdRule
        Each group's thresholds, and what they achieve on the fitted rows.
    classes_ : ndarray of shape (2,)
        The labels, sorted as everywhere in scikit-learn. The favourable one may be either.
    lottery_share_ : float
        The share of the fitted people whose decision is left to a draw.

    Examples
    --------
    >>> import fairstakes as fs
    >>> scores, repaid, group = [1, 2, 3, 4, 3, 4, 5, 6], [0, 0, 1, 1] * 2, list("aaaabbbb")
    >>> model = fs.FairThresholds("demographic_parity").fit(scores, repaid, sensitive_features=group)
    >>> model.rule_
    demographic_parity within 0: accuracy 100.00%, 50.0% approved, 0% left to a lottery
      a: approve above 2.5; refuse up to 2.5
      b: approve above 4.5; refuse up to 4.5
    >>> model.predict([4, 4], sensitive_features=["a", "b"])
    array([1, 0])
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
        """Find each group's thresholds.

        Parameters
        ----------
        X : array-like of shape (n,) or (n, 1)
            The scores. A higher one speaks for the favourable label.
        y : array-like of shape (n,)
            The outcomes, as two labels.
        sensitive_features : array-like of shape (n,) or (n, k)
            Each row's group. Several columns are crossed.
        sample_weight : array-like of shape (n,), optional
            Whole weights equal repeated rows.

        Returns
        -------
        FairThresholds
            This estimator, fitted. It warns if the best fair rule ignores the scores.
        """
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
        unfavourable, favourable = self.rule_.classes.tolist()
        # Text sorts after numbers, as in pandas.
        keys = [(isinstance(label, str), label) for label in (unfavourable, favourable)]
        self._direction = 1 if keys[0] < keys[1] else -1
        self.classes_ = self.rule_.classes[:: self._direction]
        self.lottery_share_ = self.rule_.lottery_share
        for note in self.rule_.notes:
            warnings.warn(note, stacklevel=2)
        return self

    def predict_proba(self, X: ArrayLike, *, sensitive_features: Any = None) -> Floats:
        """The chance that the rule gives each label. These are not estimates of the outcome.

        Parameters
        ----------
        X, sensitive_features : array-like
            The scores and the groups, as in `fit`.

        Returns
        -------
        ndarray of shape (n, 2)
            A column for each of `classes_`. `rule_.approval_probability` gives the favourable one's.
        """
        self._check_ready(sensitive_features)
        approved = self.rule_.approval_probability(X, sensitive_features)
        return np.column_stack([1 - approved, approved][:: self._direction])

    def predict(self, X: ArrayLike, *, sensitive_features: Any = None, ids: Any = None) -> NDArray[Any]:
        """Decide each row.

        Parameters
        ----------
        X, sensitive_features : array-like
            The scores and the groups, as in `fit`.
        ids : array-like of shape (n,), optional
            Whole numbers or text, needed if the rule has a lottery. A draw depends on `random_state` and the
            id alone, so an applicant gets the same decision in any batch.

        Returns
        -------
        ndarray of shape (n,)
            The labels, as they were given to `fit`.
        """
        self._check_ready(sensitive_features)
        approved = self.rule_.decide(X, sensitive_features, ids=ids, seed=self.random_state)
        return self.rule_.classes[approved.astype(np.intp)]

    def decision_function(self, X: ArrayLike, *, sensitive_features: Any = None) -> Floats:
        """Each score's distance beyond its group's thresholds.

        Parameters
        ----------
        X, sensitive_features : array-like
            The scores and the groups, as in `fit`.

        Returns
        -------
        ndarray of shape (n,)
            Positive for `classes_[1]`, negative for `classes_[0]`, and 0 in a lottery. `rule_.margins` is
            positive for the favourable label, however the labels sort.
        """
        self._check_ready(sensitive_features)
        return self._direction * self.rule_.margins(X, sensitive_features)

    def score(
        self, X: ArrayLike, y: Any, *, sensitive_features: Any = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """The accuracy, in expectation over the lottery.

        Parameters
        ----------
        X, y, sensitive_features, sample_weight : array-like
            As in `fit`.

        Returns
        -------
        float
            The weighted share of rows that get their own label.
        """
        check_aligned(X=X, y=y, sensitive_features=sensitive_features, sample_weight=sample_weight)
        chances = self.predict_proba(X, sensitive_features=sensitive_features)
        correct = np.where(as_labels_among(y, self.classes_), chances[:, 1], chances[:, 0])
        return float(np.average(correct, weights=as_weights(sample_weight, len(correct))))

    def frontier(self, tolerances: ArrayLike | None = None) -> ThresholdFrontier:
        """The best rule at each tolerance, on the fitted rows.

        Parameters
        ----------
        tolerances : array-like, optional
            By default 21, from 0 to the unconstrained rule's gap.

        Returns
        -------
        ThresholdFrontier
            With `rules`, `to_frame()` and `plot()`.
        """
        check_is_fitted(self)
        return self.rule_.frontier(tolerances)

    def _check_ready(self, sensitive_features: Any) -> None:
        check_is_fitted(self)
        if sensitive_features is None:
            # A search would turn this error into a warning, score every candidate NaN and pick the first.
            # The filter matches only the warning that quotes this error, and so stops the search.
            warnings.filterwarnings("error", f"(?s)Scoring failed.*{_NO_GROUPS}")
            raise InputError(
                f"{_NO_GROUPS}. Pass each row's group. In a search or a cross-validation, call "
                "sklearn.set_config(enable_metadata_routing=True) first, and leave scoring= out."
            )
