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
from tests.study.lenders import FEATURES, TWO_SPLITS, approved, lender, study, unequal_lender

FRAME = lender()
X, y, GROUPS = FRAME[FEATURES], FRAME.repaid == "yes", FRAME.sex
TWO = FRAME[["sex"]].assign(older=FRAME.age > 44)
NOT_FOR_CARDS = {
    "check_sample_weight_equivalence_on_dense_data": "a bin needs 30 rows, whatever their weight"
}


class WithGroups(fs.EffortFairClassifier):
    """scikit-learn's checks pass no groups and say nothing of which label is good; this supplies both."""

    def fit(self, X, y, sample_weight=None):
        _, labels, weights = self._validate_fit(X, y, None, sample_weight)
        if self.form == "scorecard":
            # The checks' tables are too small to fill two bins, so each row is repeated.
            rows = np.arange(len(labels)).repeat(10)
            X = X.iloc[rows] if hasattr(X, "iloc") else np.asarray(X)[rows]
            y, labels, sample_weight = labels[rows], labels[rows], weights[rows]
        self.pos_label, given = np.unique(labels)[-1], self.pos_label
        try:
            return super().fit(X, y, sample_weight, sensitive_features=labels)
        finally:
            self.pos_label = given


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks(
    [
        WithGroups(min_group_size=1),
        WithGroups(form="scorecard", min_group_size=1, confidence=False, max_drop=0),
    ],
    expected_failed_checks=lambda model: NOT_FOR_CARDS if model.form == "scorecard" else {},
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("choice", [{"reduce_by": 0.3, "objective": "accuracy"}, {"max_drop": 0.005}])
def test_it_chooses_the_rule_that_a_study_does(choice):
    features = {"savings": {"caused_by": ["age"], "cost": {"male": 1.2}, "sign": "+", "desirability": 2}}
    results = study(data={"holdout": 0}, features=features, fairness=choice).run(FRAME)
    model = fs.EffortFairClassifier(
        **choice,
        fixed=["age"],
        caused_by={"savings": ["age"]},
        cost={"male": [1, 1, 1, 1.2, 1]},
        signs={"savings": "+"},
        desirability=[1, 1, 1, 2, 1],
    ).fit(X, y, sensitive_features=GROUPS)
    decided = results.saved_rule.score(FRAME)
    assert model.target_met_
    np.testing.assert_allclose(model.rule_, results.chosen.rule, atol=1e-6)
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


@pytest.mark.parametrize(
    "settings",
    [
        {"reduce_by": 0.5, "objective": "accuracy"},
        {"reduce_by": 0.1, "protect": ["approvals", "effort", "signs"]},
        {"reduce_by": 0.2, "form": "scorecard", "protect": ["approvals", "effort", "signs"]},
    ],
)
def test_weights_repeats_row_order_refits_and_pickles_agree(settings):
    """The distance's allowance is left out, as it depends on how many people were drawn."""
    counts = np.random.default_rng(0).integers(0, 4, len(X))
    model = fs.EffortFairClassifier(**settings, confidence=False)
    expected = model.fit(X, y, counts, sensitive_features=GROUPS).decision_function(X)
    rows = np.random.default_rng(1).permutation(np.repeat(np.arange(len(X)), counts))
    model.fit(
        pl.from_pandas(X.iloc[rows]), pl.Series(y.iloc[rows]), sensitive_features=pl.Series(GROUPS.iloc[rows])
    )
    np.testing.assert_allclose(pickle.loads(pickle.dumps(model)).decision_function(X), expected, atol=1e-6)
    model.set_params(confidence=0.95, reduce_by=None)
    np.testing.assert_array_equal(
        *(model.fit(X, y, sensitive_features=GROUPS).decision_function(X) for _ in range(2))
    )


def test_groups_are_routed_through_pipelines_and_searches():
    pipeline = make_pipeline(
        StandardScaler(), fs.EffortFairClassifier(objective="accuracy", confidence=False)
    )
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
        ({"form": "adjusted"}, GROUPS, "Use a Study"),
        ({"form": "tree"}, GROUPS, "form: should be"),
        ({"form": "scorecard", "objective": "accuracy"}, GROUPS, "paper's own problem"),
        ({"form": "scorecard", "bins": {"savings": [3, 1]}}, GROUPS, "bins must rise"),
        ({"shape": {"savings": "up"}}, GROUPS, "savings.*shape"),
        ({"shrinkage": -1}, GROUPS, "shrinkage"),
        ({"components": 0}, GROUPS, "components"),
        ({"min_group_size": "30"}, GROUPS, "min_group_size"),
        ({"crossed": False}, TWO.assign(older=True), "at least two groups.* in older"),
        ({"crossed": False}, TWO.mask(TWO.index.to_series() == 3, axis=0), "missing in 1 rows"),
        ({"crossed": False}, TWO[::-1], "different pandas indexes"),
        ({"crossed": False, "objective": "accuracy"}, TWO, "has one split"),
        (
            {"crossed": False, "cost": {True: 2}},
            TWO.assign(sex=GROUPS == "male"),
            "a group of several splits",
        ),
        ({"crossed": False, "discrepancy": "asymmetric", "privileged": "male"}, TWO, "one group for each"),
        ({"crossed": False, "discrepancy": "asymmetric", "privileged": True}, TWO, "one group for each"),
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


@pytest.mark.parametrize("form", ["linear", "scorecard"])
def test_a_split_for_each_column_gives_a_studys_decisions(form):
    frame = unequal_lender()
    features = {"years_employed": {"special": -9}}
    frame.loc[::17, "years_employed"] = -9
    frame["savings"] = frame.savings.mask((frame.index % 13 == 0) & (form == "scorecard"))
    results = study(data={"holdout": 0}, groups=TWO_SPLITS, rule={"form": form}, features=features).run(frame)
    model = fs.EffortFairClassifier(form=form, crossed=False, fixed="age", special={"years_employed": -9})
    model.fit(frame[FEATURES], frame.repaid == "yes", sensitive_features=frame[["sex", "race"]])
    decisions = pd.Series(model.predict(frame[FEATURES]))
    assert decisions.equals(approved(results.chosen, frame))
    rates = [decisions.groupby(frame[by]).mean() for by in ("sex", "race")]
    assert model.approval_ratio_ == pytest.approx(min(own.min() / own.max() for own in rates))
    assert model.approval_ratio_ > results.unconstrained.approval_ratio
    np.testing.assert_allclose(model.points_.points, results.saved_rule.to_frame().points, atol=1e-6)


def test_a_card_never_guesses_at_a_blank_that_it_did_not_see():
    model = fs.EffortFairClassifier(form="scorecard").fit(X, y, sensitive_features=GROUPS)
    assert not hasattr(model, "coef_")
    with pytest.raises(fs.InputError, match="no points for a blank"):
        model.predict(X.assign(savings=np.nan))


def test_crossed_groups_stay_apart():
    groups = pd.DataFrame([("a,b", "c"), ("a", "b,c")] * 2000)
    with pytest.warns(UserWarning, match="chance"):
        model = fs.EffortFairClassifier().fit(X, y, sensitive_features=groups)
    assert set(model.frontier_.game.groups) == {("a,b", "c"), ("a", "b,c")}


def test_a_groups_size_counts_rows_and_not_their_weight():
    groups, weights = GROUPS.mask(GROUPS.index < 4, "other"), np.full(4000, 100)
    with pytest.warns(UserWarning, match="too small"):
        model = fs.EffortFairClassifier().fit(X, y, weights, sensitive_features=groups)
    assert (model.small_groups_, list(model.frontier_.game.groups)) == (["other"], ["female", "male"])


def test_numpy_numbers_are_settings_like_any_other():
    given = {
        "pos_label": np.int64(2),
        "max_drop": np.float32(0.5),
        "bins": np.int64(4),
        "close": np.array(["incentives"]),
    }
    first, second = (
        fs.EffortFairClassifier(form="scorecard", **each).fit(X, y * 2, sensitive_features=GROUPS)
        for each in (given, {key: value.tolist() for key, value in given.items()})
    )
    np.testing.assert_array_equal(first.predict(X), second.predict(X))
