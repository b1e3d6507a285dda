import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_validate

from fairstakes import FairThresholds, InputError, audit
from tests.parity.test_thresholds import applicants


@pytest.mark.parametrize("labels", [(0, 2), ("good", "bad"), ("bad", "good"), (1, 0), (True, False)])
def test_labels_come_back_as_given(labels):
    scores, y, group = applicants()
    named, rows = np.array(labels)[y], {"sensitive_features": group, "ids": np.arange(len(y))}
    plain = FairThresholds().fit(scores, y, sensitive_features=group)
    model = FairThresholds(pos_label=labels[1]).fit(scores, named, sensitive_features=group)
    predicted = model.predict(scores, **rows)
    assert predicted.dtype == named.dtype
    assert (predicted == np.array(labels)[plain.predict(scores, **rows)]).all()
    assert model.classes_.tolist() == sorted(labels)
    assert model.score(scores, named, sensitive_features=group) == pytest.approx(plain.rule_.accuracy)


def test_settings_reach_the_rule():
    scores, y, group = applicants()
    weights = np.linspace(0.5, 2, len(y))
    model = FairThresholds("demographic_parity", tolerance=0.01, false_positive_cost=4, false_negative_cost=2)
    model.fit(pd.DataFrame({"score": scores}), y, sensitive_features=group, sample_weight=weights)
    refused, approved = model.predict_proba(scores, sensitive_features=group).T
    assert audit(y, approved, sensitive_features=group, sample_weight=weights).gap() == pytest.approx(0.01)
    assert model.rule_.cost == pytest.approx(
        np.average(np.where(y, 2 * refused, 4 * approved), weights=weights)
    )
    assert ((model.decision_function(scores, sensitive_features=group) > 0) == (approved == 1)).all()
    assert model.frontier([0.01]).rules[0].cut_offs == model.rule_.cut_offs


def test_refit_clone_and_pickle_decide_alike():
    scores, y, group = applicants()
    model = FairThresholds(random_state=3).fit(scores, y, sensitive_features=group)
    refitted = (
        clone(model)
        .fit(scores * 2, y, sensitive_features=group == 0)
        .fit(scores, y, sensitive_features=group)
    )
    reseeded = clone(model).set_params(random_state=4).fit(scores, y, sensitive_features=group)
    decisions = [
        each.predict(scores, sensitive_features=group, ids=range(len(y))).tolist()
        for each in (model, model, refitted, pickle.loads(pickle.dumps(model)), reseeded)
    ]
    assert decisions[:4] == [decisions[0]] * 4
    assert decisions[4] != decisions[0]


def test_groups_are_routed_through_a_grid_search():
    scores, y, group = applicants()
    with sklearn.config_context(enable_metadata_routing=True):
        search = GridSearchCV(FairThresholds(), {"tolerance": [0, 1]}, cv=3, error_score="raise")
        search.fit(scores[:, None], y, sensitive_features=group)
    assert search.best_params_ == {"tolerance": 1}


@pytest.mark.parametrize("labels", [("denied", "approved"), ("bad", "good")])
def test_columns_and_signs_follow_scikit_learns_order_of_classes(labels):
    scores, y, group = applicants()
    named, groups = np.array(labels)[y], {"sensitive_features": group}
    plain = FairThresholds().fit(scores, y, **groups)
    model = FairThresholds(pos_label=labels[1]).fit(scores, named, **groups)
    for method in (
        lambda m: m.predict_proba(scores, **groups)[:, 1],
        lambda m: m.decision_function(scores, **groups),
    ):
        assert roc_auc_score(named, method(model)) == pytest.approx(roc_auc_score(y, method(plain)))
        assert roc_auc_score(named, method(model)) > 0.7


@pytest.mark.parametrize(
    ("routing", "scoring"),
    [(False, None), (False, "accuracy"), (True, "roc_auc"), (True, ["accuracy", "f1"])],
)
def test_a_search_that_cannot_pass_the_groups_stops_and_says_how(routing, scoring):
    scores, y, group = applicants()
    search = GridSearchCV(FairThresholds(), {"tolerance": [0, 1]}, scoring=scoring, refit=False)
    for run in (
        search.fit,
        lambda *data, **params: cross_validate(FairThresholds(), *data, params=params, scoring=scoring),
    ):
        with (
            sklearn.config_context(enable_metadata_routing=routing),
            warnings.catch_warnings(action="ignore"),
            pytest.raises(UserWarning, match="enable_metadata_routing=True"),
        ):
            run(scores[:, None], y, sensitive_features=group)


def test_a_rule_that_approves_everyone_warns():
    with pytest.warns(UserWarning, match="approves everyone"):
        model = FairThresholds().fit([0.5] * 6, [1, 1, 0] * 2, sensitive_features=list("aaabbb"))
    assert model.predict([-9.0], sensitive_features=["b"]).tolist() == [1]


def test_misuse_is_named():
    scores, y, group = applicants()
    with pytest.raises(NotFittedError):
        FairThresholds().predict_proba(scores, sensitive_features=group)
    model = FairThresholds().fit(scores, y, sensitive_features=group)
    with pytest.raises(InputError, match="sensitive_features is missing"):
        model.predict_proba(scores)
    with pytest.raises(InputError, match=r"\[3\] were not seen"):
        model.predict_proba(scores, sensitive_features=group + 1)
    with pytest.raises(InputError, match="outcome's labels are"):
        model.score(scores, y + 1, sensitive_features=group)
