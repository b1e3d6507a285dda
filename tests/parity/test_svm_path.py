import pickle

import numpy as np
import pytest
from fairlearn.metrics import demographic_parity_difference

import fairstakes as fs
from tests.parity.svm_oracle import simulated

X, y, group = simulated(rows=600, groups=3)
weights = np.linspace(0.5, 2, 600)


@pytest.fixture(scope="module")
def path():
    return fs.fair_svm_path(X, y, sensitive_features=group, sample_weight=weights)


def test_gaps_and_accuracy_are_those_of_the_decisions(path):
    for point in path.points[::6]:
        decisions = (X @ point.coef + point.intercept > 0).astype(int)
        gap = demographic_parity_difference(y, decisions, sensitive_features=group, sample_weight=weights)
        assert point.approval_gap == pytest.approx(gap)
        assert point.accuracy == pytest.approx(np.average(decisions == y, weights=weights))


def test_a_point_is_picked_by_its_approval_gap(path):
    point = path.at(approval_gap=0.2)
    assert point.approval_gap <= 0.2 < path.approval_gaps[path.tolerances > point.tolerance].min()
    assert path.at(approval_gap=1) is path.points[0]


def test_a_rule_that_decides_nothing_is_never_picked(path):
    gaps = path.to_frame().groupby("note")["approval_gap"].min()
    assert gaps["gives everyone the same decision"] == 0
    with pytest.raises(fs.InputError, match=f"the least is {gaps['']:.4g}"):
        path.at(approval_gap=0)
    with pytest.raises(fs.InputError, match="Every rule"):
        fs.fair_svm_path(X[:, :1], y, sensitive_features=group, tolerances=0).at(approval_gap=1)


def test_of_penalties_the_weakest_that_meets_the_gap_is_picked():
    path = fs.fair_svm_path(X, y, sensitive_features=group, strengths=[60, 0, 30])
    assert path.at(approval_gap=path.approval_gaps[[0, 2]].max()).strength == 30


def test_without_groups_the_gap_is_undefined_rather_than_zero():
    path = fs.fair_svm_path(X, y, tolerances=np.inf)
    assert np.isnan(path.approval_gaps).all()
    with pytest.raises(fs.InputError, match="sensitive_features"):
        path.at(approval_gap=0.1)


def test_a_path_is_a_table_and_a_picture(path):
    frame = pickle.loads(pickle.dumps(path)).to_frame()
    assert frame["duality_gap"].tolist() == path.duality_gaps.tolist()
    assert "a positive margin means 1" in repr(path)
    drawn = path.plot().to_dict()
    rows = drawn["data"].get("values") or drawn["datasets"][drawn["data"]["name"]]
    assert [row["y"] for row in rows if row["colour"] == "Approval gap"] == frame["approval_gap"].tolist()
