import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV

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
    assert model.classes_.tolist() == list(labels)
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
