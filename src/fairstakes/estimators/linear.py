"""What the package's binary linear classifiers share: the gate for their inputs, and their predictions."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from fairstakes.arrays import Floats, as_weights, check_aligned
from fairstakes.errors import InputError
from fairstakes.groups import as_groups


class BinaryLinearClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A subclass's `fit` calls `_validate_fit`, then sets `coef_` (1, d) and `intercept_` (1,).

    As everywhere in scikit-learn, `classes_` is sorted and a positive score stands for `classes_[1]`.
    """

    __metadata_request__fit: ClassVar = {"sensitive_features": True}

    classes_: NDArray[Any]
    coef_: Floats
    intercept_: Floats

    def decision_function(self, X: ArrayLike) -> Floats:
        """Each row's score.

        Parameters
        ----------
        X
            The features, with the columns that `fit` saw.

        Returns
        -------
        numpy.ndarray
            Above zero, the prediction is `classes_[1]`.
        """
        check_is_fitted(self, "intercept_")
        with _as_input_error():
            return self._scores(validate_data(self, X, reset=False, **self._accepted()))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Each row's decision.

        Parameters
        ----------
        X
            The features, with the columns that `fit` saw.

        Returns
        -------
        numpy.ndarray
            Labels, as they were given to `fit`.
        """
        positive = self.decision_function(X) > 0
        return self.classes_[positive.astype(np.intp)]

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy.

        Parameters
        ----------
        X, y
            The features and the true labels.
        sample_weight
            Each row's weight.

        Returns
        -------
        float
        """
        check_aligned(X=X, y=y, sample_weight=sample_weight)
        return float(super().score(X, y, sample_weight))

    def _scores(self, features: Floats) -> Floats:
        scores: Floats = features @ self.coef_[0] + self.intercept_[0]
        return scores

    def _accepted(self) -> dict[str, Any]:
        allow_nan = self.__sklearn_tags__().input_tags.allow_nan
        return {"dtype": np.float64, "ensure_all_finite": "allow-nan" if allow_nan else True}

    def _validate_fit(
        self, X: ArrayLike, y: ArrayLike, sensitive_features: Any, sample_weight: ArrayLike | None
    ) -> tuple[Floats, NDArray[Any], Floats]:
        """Features, labels and weights as arrays, whose rows match the groups'. Sets `classes_`."""
        # A fit that fails must not leave the last fit's rule beside this one's labels.
        for name in ("coef_", "intercept_"):
            if hasattr(self, name):
                delattr(self, name)
        if (
            sensitive_features is None
            and sample_weight is not None
            and np.asarray(sample_weight).dtype.kind in "OSU"
        ):
            raise InputError("The third argument is sample_weight. Pass the groups as sensitive_features=.")
        if y is not None:
            # scikit-learn would take a NaN in a list of text for the label "nan".
            as_groups(y, at_least=1, name="y")
        with _as_input_error():
            features, labels = validate_data(self, X, y, **self._accepted())
            check_classification_targets(labels)
        check_aligned(X=X, y=y, sensitive_features=sensitive_features, sample_weight=sample_weight)
        self.classes_ = np.unique(labels)
        if len(self.classes_) != 2:
            found = "one class" if len(self.classes_) == 1 else f"{len(self.classes_)} classes"
            raise InputError(f"y holds {found}. Only binary classification is supported. Give two labels.")
        return features, labels, as_weights(sample_weight, len(labels))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


@contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(str(error)) from None
