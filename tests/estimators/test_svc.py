import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

import fairstakes as fs
from tests.parity.svm_oracle import covariance_rows, simulated

X, y, group = simulated()
NAMES = list("abcdef")
CONTAINERS = {
    "numpy": (X, y, group),
    "pandas": (pd.DataFrame(X, columns=NAMES), pd.Series(y), pd.Series(group)),
    "polars": (pl.DataFrame(X, schema=NAMES), pl.Series(y), pl.Series(group)),
}


class GroupedByLabel(fs.FairLinearSVC):
    """scikit-learn's checks pass no groups. The label is one that follows a row when it is repeated."""

    def fit(self, X, y, sample_weight=None):
        groups = None if y is None else np.asarray(y).ravel()
        return super().fit(X, y, sample_weight, sensitive_features=groups)


@parametrize_with_checks([fs.FairLinearSVC(tolerance=None), GroupedByLabel(tolerance=0.3)])
@pytest.mark.filterwarnings("ignore:The fitted rule")
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_the_plain_fit_is_libsvm():
    ours, theirs = fs.FairLinearSVC(0.3, tolerance=None).fit(X, y), SVC(C=0.3, kernel="linear", tol=1e-8)
    assert ours.decision_function(X) == pytest.approx(theirs.fit(X, y).decision_function(X), abs=1e-4)


def test_the_fit_is_the_paths_point():
    weights = np.linspace(1, 2, 300)
    model = fs.FairLinearSVC(2, tolerance=0.05, strength=40, penalty="squared")
    model.fit(X, y, weights, sensitive_features=group)
    (point,) = fs.fair_svm_path(
        X,
        y,
        sensitive_features=group,
        tolerances=0.05,
        strengths=40,
        penalty="squared",
        C=2,
        sample_weight=weights,
    ).points
    assert model.decision_function(X) == pytest.approx(X @ point.coef + point.intercept)
    assert (model.approval_gap_, model.objective_) == (point.approval_gap, point.objective)


@pytest.mark.parametrize("container", CONTAINERS)
def test_groups_are_routed_through_pipelines_and_searches_unasked(container):
    features, labels, groups = CONTAINERS[container]
    pipeline = make_pipeline(StandardScaler(), fs.FairLinearSVC())
    with sklearn.config_context(enable_metadata_routing=True):
        search = GridSearchCV(pipeline, {"fairlinearsvc__tolerance": [0, 0.02]}, cv=2, error_score="raise")
        search.fit(features, labels, sensitive_features=groups)
        folds = cross_validate(
            pipeline, features, labels, params={"sensitive_features": groups}, cv=2, return_estimator=True
        )
    covariance = np.cov(group, search.decision_function(features), bias=True)[0, 1]
    assert abs(covariance) == pytest.approx(search.best_params_["fairlinearsvc__tolerance"], abs=1e-8)
    assert [fitted[-1].covariance_ for fitted in folds["estimator"]] == pytest.approx([0.01, 0.01], abs=1e-8)


@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container_gives_the_same_rule(container):
    features, labels, groups = CONTAINERS[container]
    model = fs.FairLinearSVC().fit(features, labels, sensitive_features=groups)
    assert model.coef_ == pytest.approx(fs.FairLinearSVC().fit(X, y, sensitive_features=group).coef_)
    assert np.abs(covariance_rows(X, group, np.ones(300)) @ model.coef_[0]) == pytest.approx([0.01, 0.01])


@pytest.mark.parametrize("settings", [{}, {"tolerance": 1e9}, {"tolerance": None, "strength": 1}])
def test_a_fairness_term_without_groups_is_an_error(settings):
    with pytest.raises(fs.InputError, match="sensitive_features is missing"):
        fs.FairLinearSVC(**settings).fit(X, y)


@pytest.mark.parametrize("labels", [(0, 2), ("good", "bad"), (True, False)])
def test_labels_come_back_as_given(labels):
    expected = fs.FairLinearSVC().fit(X, y, sensitive_features=group).predict(X)
    model = fs.FairLinearSVC().fit(X, np.array(labels)[y], sensitive_features=group)
    assert model.predict(X).tolist() == np.array(labels)[expected].tolist()


def test_a_rule_that_decides_nothing_says_so():
    with pytest.warns(UserWarning, match="gives everyone the same decision"):
        fs.FairLinearSVC(tolerance=0).fit(X[:, :1], y, sensitive_features=group)


def test_a_second_fit_is_the_same_and_a_failed_one_leaves_no_rule():
    model = fs.FairLinearSVC()
    first = model.fit(X, y, sensitive_features=group).coef_
    assert (model.fit(X, y, sensitive_features=group).coef_ == first).all()
    with pytest.raises(fs.InputError):
        model.fit(X, np.where(y, "a", "b"))
    with pytest.raises(NotFittedError):
        model.predict(X)


@pytest.mark.parametrize("argument", ["y", "sensitive_features", "sample_weight"])
def test_indexes_that_differ_are_refused(argument):
    inputs = {"y": pd.Series(y), "sensitive_features": pd.Series(group), "sample_weight": pd.Series(y + 1)}
    inputs[argument] = inputs[argument][::-1]
    with pytest.raises(fs.InputError, match=f"X and {argument} have different pandas indexes"):
        fs.FairLinearSVC().fit(pd.DataFrame(X), **inputs)


@pytest.mark.parametrize(
    "container",
    [list, lambda y: np.array(y, dtype=object), pd.Series, lambda y: pd.Series(y, dtype="string")],
)
def test_a_missing_label_is_refused(container):
    with pytest.raises(fs.InputError, match="y is missing"):
        fs.FairLinearSVC(tolerance=None).fit(X[:4], container(["a", "a", np.nan, "a"]))


def test_scikit_learns_refusals_are_input_errors():
    features = CONTAINERS["pandas"][0]
    model = fs.FairLinearSVC(tolerance=None).fit(features, y)
    with pytest.raises(fs.InputError, match="feature names"):
        model.predict(features[NAMES[::-1]])
    with pytest.raises(fs.InputError, match="NaN"):
        model.fit(features.where(features < 2), y)
