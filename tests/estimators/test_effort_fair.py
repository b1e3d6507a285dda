import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import fairstakes as fs
from tests.study.lenders import FEATURES, lender, study

FRAME = lender()
X, y, GROUPS = FRAME[FEATURES], FRAME.repaid == "yes", FRAME.sex


class WithGroups(fs.EffortFairClassifier):
    """scikit-learn's checks pass no groups and say nothing of which label is good; this supplies both."""

    def fit(self, X, y, sample_weight=None):
        _, labels, _ = self._validate_fit(X, y, None, sample_weight)
        self.pos_label, given = np.unique(labels)[-1], self.pos_label
        try:
            return super().fit(X, y, sample_weight, sensitive_features=labels)
        finally:
            self.pos_label = given


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks([WithGroups(min_group_size=1, confidence=False), WithGroups(min_group_size=1)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_it_chooses_the_rule_that_a_study_does():
    features = {"savings": {"caused_by": ["age"], "cost": {"male": 1.2}, "sign": "+", "desirability": 2}}
    results = study(data={"holdout": 0}, features=features, fairness={"reduce_by": 0.3}).run(FRAME)
    model = fs.EffortFairClassifier(
        reduce_by=0.3,
        fixed=["age"],
        caused_by={"savings": ["age"]},
        cost={"male": [1, 1, 1, 1.2, 1]},
        signs={"savings": "+"},
        desirability=[1, 1, 1, 2, 1],
    ).fit(X, y, sensitive_features=GROUPS)
    decided = results.saved_rule.score(FRAME)
    assert model.target_met_
    np.testing.assert_allclose(model.rule_, results.chosen.rule, atol=1e-9)
    np.testing.assert_array_equal(model.predict(X), decided.decision == "approve")


@pytest.mark.parametrize(("good", "bad"), [("good", "bad"), ("accept", "refuse"), (0, 2)])
def test_labels_come_back_as_given_and_are_never_guessed(good, bad):
    labels = np.where(y, good, bad)
    with pytest.raises(fs.InputError, match="pos_label"):
        fs.EffortFairClassifier().fit(X, labels, sensitive_features=GROUPS)
    model = fs.EffortFairClassifier(pos_label=good).fit(X, labels, sensitive_features=GROUPS)
    plain = fs.EffortFairClassifier().fit(X, y, sensitive_features=GROUPS)
    np.testing.assert_array_equal(model.predict(X), np.where(plain.predict(X), good, bad))
    np.testing.assert_allclose(model.rule_, plain.rule_)


def test_weights_repeats_row_order_refits_and_pickles_agree():
    counts = np.random.default_rng(0).integers(0, 4, len(X))
    model = fs.EffortFairClassifier(reduce_by=0.5, confidence=False)
    expected = model.fit(X, y, counts, sensitive_features=GROUPS).decision_function(X)
    rows = np.random.default_rng(1).permutation(np.repeat(np.arange(len(X)), counts))
    model.fit(
        pl.from_pandas(X.iloc[rows]), pl.Series(y.iloc[rows]), sensitive_features=pl.Series(GROUPS.iloc[rows])
    )
    np.testing.assert_allclose(pickle.loads(pickle.dumps(model)).decision_function(X), expected, atol=1e-6)
    model = fs.EffortFairClassifier()
    np.testing.assert_array_equal(*(model.fit(X, y, sensitive_features=GROUPS).coef_ for _ in range(2)))


def test_groups_are_routed_through_pipelines_and_searches():
    pipeline = make_pipeline(StandardScaler(), fs.EffortFairClassifier(confidence=False))
    with sklearn.config_context(enable_metadata_routing=True):
        search = GridSearchCV(
            pipeline, {"effortfairclassifier__reduce_by": [0.1, 0.7]}, cv=2, scoring="roc_auc"
        )
        search.fit(X, y, sensitive_features=GROUPS)
        scores = cross_validate(pipeline, X, y, cv=2, params={"sensitive_features": GROUPS})["test_score"]
    assert search.best_params_ == {"effortfairclassifier__reduce_by": 0.1}
    assert scores.min() > 0.7


def test_what_was_not_achieved_is_said():
    groups = GROUPS.mask(GROUPS.index < 5, "other")
    with (
        pytest.warns(UserWarning, match="too small"),
        pytest.warns(UserWarning, match="No rule on the frontier"),
    ):
        model = fs.EffortFairClassifier(tolerance=0).fit(X, y, sensitive_features=groups)
    assert (model.target_met_, model.small_groups_) == (False, ["other"])
    with pytest.warns(UserWarning, match="everyone the same decision"):
        fs.EffortFairClassifier(approval_rate=0.99999).fit(X, y, sensitive_features=GROUPS)


@pytest.mark.parametrize(
    ("settings", "groups", "message"),
    [
        ({}, None, "sensitive_features is missing"),
        ({}, ["a"] * 4000, "at least two groups"),
        ({}, [None, *GROUPS[1:]], "missing in 1 rows"),
        ({}, GROUPS.mask(GROUPS.index == 3), "missing in 1 rows"),
        ({}, GROUPS[::-1], "different pandas indexes"),
        ({}, FRAME.applicant, "past the limit"),
        ({"tolerance": -1}, GROUPS, "tolerance is -1"),
        ({"objective": "speed"}, GROUPS, "objective"),
        ({"desirability": [1, 2]}, GROUPS, "desirability has shape"),
        ({"cost": 0}, GROUPS, "cost"),
        ({"cost": {"men": 2}}, GROUPS, "cost names"),
        ({"fixed": ["height"]}, GROUPS, "'height', which is no feature"),
        ({"caused_by": {0: [1], 1: [0]}}, GROUPS, "cycle"),
        ({"discrepancy": "asymmetric", "privileged": "men"}, GROUPS, "privileged is 'men'"),
    ],
)
def test_bad_input_gets_a_named_error(settings, groups, message):
    with pytest.raises(fs.InputError, match=message):
        fs.EffortFairClassifier(**settings).fit(X, y, sensitive_features=groups)


def test_labelled_settings_go_by_name_not_by_position():
    scores = pd.Series([1.0, 5, 1, 0, 1], index=FEATURES)
    in_order, *by_name = (
        fs.EffortFairClassifier(desirability=given, confidence=False)
        .fit(X, y, sensitive_features=GROUPS)
        .rule_
        for given in (scores.to_numpy(), scores[::-1], {"savings": 0, "education": 5})
    )
    np.testing.assert_allclose(by_name, [in_order] * 2)


@pytest.mark.parametrize("model", [fs.EffortFairClassifier(), fs.FairLinearSVC()])
def test_rows_are_never_matched_by_position_or_groups_taken_for_weights(model):
    with pytest.raises(fs.InputError, match="sensitive_features="):
        model.fit(X, y, GROUPS)
    with pytest.raises(fs.InputError, match="different pandas indexes"):
        model.fit(X, y, sensitive_features=GROUPS).score(X, y[::-1])
