import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import fairstakes as fs
from fairstakes.solvers import hinge, svm_matrix
from tests.parity.svm_oracle import KINDS, Oracle, adult, covariance_rows, simulated

SWEEP = int(os.environ.get("FAIRSTAKES_SWEEP", "1"))
pytestmark = pytest.mark.filterwarnings("ignore:Solution may be inaccurate")


def check_against_clarabel(X, y, group, *, C=1.0, weights=None, penalty="absolute", **settings):
    path = fs.fair_svm_path(
        X, y, sensitive_features=group, C=C, sample_weight=weights, penalty=penalty, **settings
    )
    for point in path.points:
        terms = {"tolerance": point.tolerance, "strength": point.strength, "penalty": penalty}
        oracle = Oracle(X, y, group, C=C, weights=weights, **terms)
        minimum = oracle.minimum()
        assert oracle.objective(point.coef, point.intercept) == pytest.approx(point.objective, rel=1e-9)
        assert point.objective == pytest.approx(minimum, rel=1e-6)
        assert 0 <= point.duality_gap <= 1e-7 * point.objective
        assert np.abs(oracle.covariances @ point.coef).max() <= point.tolerance + 1e-9


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "settings",
    [
        {"tolerances": [np.inf, 0.03, 1e-10, 0]},
        {"strengths": [3, 1000]},
        {"strengths": [3, 1000], "penalty": "squared", "tolerances": [np.inf, 0.02]},
    ],
    ids=["covariance", "absolute", "squared"],
)
def test_every_term_matches_clarabel(kind, settings):
    check_against_clarabel(*simulated(kind, rows=40 if kind == "wide" else 500, groups=3), **settings)


@pytest.mark.parametrize("seed", range(16 * SWEEP))
def test_random_problems_match_clarabel(seed):
    rng, kind = np.random.default_rng(seed), KINDS[seed % len(KINDS)]
    rows = 40 if kind == "wide" else rng.choice([60, 400, 1200])
    X, y, group = simulated(kind, rows, rng.choice([2, 5, 12]), rng.choice([2, 4, 16]), seed)
    weights, C = rng.lognormal(size=rows), 10 ** rng.uniform(-2, 2)
    check_against_clarabel(X, y, group, C=C, weights=weights, tolerances=[rng.uniform(0, 0.1), 0])


@pytest.mark.parametrize("kind", ["plain", "one-hot", "separable", "imbalanced"])
def test_a_start_from_samples_matches_clarabel(kind):
    check_against_clarabel(*simulated(kind, rows=5000, features=7, groups=4), tolerances=[0.02, 0])


@pytest.mark.parametrize("settings", [{"tolerances": [0.02, 0]}, {"strengths": [3, 1000]}])
def test_rows_held_as_a_sparse_matrix_match_clarabel(settings, monkeypatch):
    monkeypatch.setattr(svm_matrix, "_SIZE", 0)
    monkeypatch.setattr(svm_matrix, "_FILLED", 1)
    check_against_clarabel(*simulated("one-hot", rows=1500, groups=3), **settings)


def test_adult_matches_clarabel(real_data):
    check_against_clarabel(*adult(real_data / "adult.data"), tolerances=0.02)


@pytest.mark.parametrize(
    ("kind", "rows", "scale", "settings"),
    [
        ("unscaled", 3000, 1, {"C": 1000}),
        ("wide", 30, 1000, {"C": 30}),
        ("one-hot", 60, 1000, {"C": 200}),
        ("collinear", 400, 1, {"C": 0.01, "strengths": [0, 100, 1e7]}),
    ],
)
def test_rounding_does_not_spoil_the_bound_where_the_ridge_hardly_counts(kind, rows, scale, settings):
    X, y, group = simulated(kind, rows, groups=3)
    path = fs.fair_svm_path((X + 1000) * scale, y, sensitive_features=group, **settings)
    assert (path.duality_gaps <= 1e-7 * path.objectives).all()


def test_moving_a_rule_within_the_limit_does_not_shift_collinear_margins():
    for seed in range(8):
        X, y, group = simulated("collinear", 1000, 2, 4, seed)
        (point,) = fs.fair_svm_path(X, y, sensitive_features=group, tolerances=0, C=1000).points
        # Only a constant rule is fair here, and each of the 400 positives then loses 2.
        assert point.objective == pytest.approx(1000 * 400 * 2, rel=2e-9)


def test_two_points_have_the_textbook_solutions():
    X, y = [[1.0], [3.0]], [0, 1]
    hard = fs.fair_svm_path(X, y, tolerances=np.inf, C=10).points[0]
    assert [*hard.coef, hard.intercept, hard.objective] == pytest.approx([1, -2, 0.5])
    # Both rows are inside the margin, so a range of intercepts is optimal: its middle is returned.
    soft = fs.fair_svm_path(X, y, tolerances=np.inf, C=0.1).points[0]
    assert [*soft.coef, soft.intercept] == pytest.approx([0.2, -0.4])
    # The covariance is half the coefficient.
    assert fs.fair_svm_path(X, y, sensitive_features=y, tolerances=0.2, C=10).coefs[0] == pytest.approx([0.4])


def test_an_unfinished_solve_is_an_error(monkeypatch):
    monkeypatch.setattr(hinge, "MAX_STEPS", 3)
    with pytest.raises(fs.SolverError, match="duality gap"):
        fs.fair_svm_path(*simulated()[:2], tolerances=np.inf)


def test_the_default_path_runs_from_the_plain_svm_to_no_covariance():
    X, y, group = simulated()
    path = fs.fair_svm_path(X, y, sensitive_features=group)
    covariances = np.abs(path.coefs @ covariance_rows(X, group, np.ones(300))[0])
    assert covariances == pytest.approx(np.linspace(covariances[0], 0, 20), abs=1e-8)
    assert path.coefs[0] == pytest.approx(fs.fair_svm_path(X, y, tolerances=np.inf).coefs[0])
    assert (np.diff(path.objectives) > 0).all()


def test_points_come_in_the_order_given():
    X, y, group = simulated()
    tolerances = [0.05, np.inf, 0, 0.05, 7]
    alone = [fs.fair_svm_path(X, y, sensitive_features=group, tolerances=t).coefs[0] for t in tolerances]
    path = fs.fair_svm_path(X, y, sensitive_features=group, tolerances=tolerances)
    assert path.coefs == pytest.approx(np.array(alone), abs=1e-5)


@pytest.mark.parametrize("settings", [{"tolerances": [0.05, 0]}, {"strengths": [30]}])
@pytest.mark.parametrize("C", [1e-3, 1])
def test_whole_weights_equal_repeated_rows_in_any_order(settings, C):
    X, y, group = simulated(groups=4)
    rng = np.random.default_rng(1)
    weights = rng.integers(0, 4, 300) * (group != 1)
    rows = rng.permutation(np.repeat(np.arange(300), weights))
    weighted = fs.fair_svm_path(X, y, sensitive_features=group, sample_weight=weights, C=C, **settings)
    repeated = fs.fair_svm_path(X[rows], y[rows], sensitive_features=group[rows], C=C, **settings)
    assert weighted.coefs == pytest.approx(repeated.coefs, abs=1e-8)
    assert weighted.intercepts == pytest.approx(repeated.intercepts, abs=1e-8)
    pd.testing.assert_frame_equal(weighted.to_frame(), repeated.to_frame(), atol=1e-7)


def test_groups_with_the_same_features_cost_nothing():
    X, y, _ = simulated()
    path = fs.fair_svm_path(
        np.vstack([X, X[::-1]]), np.r_[y, y[::-1]], sensitive_features=np.arange(600) < 300, tolerances=0
    )
    assert path.coefs == pytest.approx(fs.fair_svm_path(X, y, tolerances=np.inf, C=2).coefs, abs=1e-7)


@pytest.mark.parametrize("share", [0.5, 0.7])
def test_a_rule_forced_to_zero_treats_everyone_alike_and_says_so(share):
    X, _, group = simulated(features=2, groups=5)
    y = X[:, 0] > np.quantile(X[:, 0], share)
    (point,) = fs.fair_svm_path(X, y, sensitive_features=group, tolerances=0).points
    assert not point.coef.any()
    assert point.approval_gap == 0
    assert "gives everyone the same decision" in repr(point)


def test_labels_come_back_as_given_and_only_set_the_sign():
    X, y, group = simulated()
    words = np.where(y, "bad", "good")
    shared = {"sensitive_features": group, "strengths": 30}
    numbers, sorted_last = fs.fair_svm_path(X, 2 * y, **shared), fs.fair_svm_path(X, words, **shared)
    named = fs.fair_svm_path(X, words, pos_label="bad", **shared)
    assert [p.classes.tolist() for p in (numbers, sorted_last, named)] == [
        [0, 2],
        ["bad", "good"],
        ["good", "bad"],
    ]
    assert named.coefs == pytest.approx(numbers.coefs)
    assert sorted_last.coefs == pytest.approx(-numbers.coefs, abs=1e-7)
    assert sorted_last.approval_gaps == pytest.approx(numbers.approval_gaps)


def test_crossed_groups_stay_apart():
    X, y, group = simulated()
    crossed = np.array([("a,b", "c"), ("a", "b,c")])[group]
    assert fs.fair_svm_path(X, y, sensitive_features=crossed, tolerances=0).coefs == pytest.approx(
        fs.fair_svm_path(X, y, sensitive_features=group, tolerances=0).coefs, abs=1e-7
    )


def test_a_group_with_no_positives_has_a_covariance_but_no_penalty():
    X, y, group = simulated(groups=3)
    y[group == 2] = 0
    check_against_clarabel(X, y, group, tolerances=0.01)
    with pytest.raises(fs.InputError, match=r"groups \[2\] have no row with the label 1"):
        fs.fair_svm_path(X, y, sensitive_features=group, strengths=1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sensitive_features": None}, "sensitive_features is missing"),
        ({"sensitive_features": None, "strengths": 1}, "sensitive_features is missing"),
        ({"sensitive_features": ["a", None, "b", "b"]}, "missing in 1 rows"),
        ({"sensitive_features": np.array([0, np.nan, 1, 1])}, "missing in 1 rows"),
        ({"sensitive_features": pd.Series(["a", None, "b", "b"])}, "missing in 1 rows"),
        ({"sensitive_features": ["a"] * 4}, "at least two groups"),
        ({"sensitive_features": pd.Series(list("aabb"), index=[3, 2, 1, 0])}, "different pandas indexes"),
        ({"sample_weight": [1, 1, 0, 0]}, "only the group 'a'"),
        ({"sample_weight": [1, 0, 1, 0]}, "one class"),
        ({"y": [0, 1, 2, 1]}, "3 classes"),
        ({"y": [0, 1, None, 1]}, "y is missing"),
        ({"y": [0, 1]}, "inconsistent numbers of rows"),
        ({"X": [[0], [1], [np.nan], [3]]}, "X holds NaN"),
        ({"X": np.empty((4, 0))}, "one column"),
        ({"C": 0}, "C is 0"),
        ({"penalty": "l2"}, "penalty is 'l2'"),
        ({"tolerances": [0.1, -1]}, "Each tolerance"),
        ({"tolerances": [np.nan]}, "Each tolerance"),
        ({"tolerances": []}, "Each tolerance"),
        ({"strengths": "much"}, "Each strength"),
        ({"strengths": np.inf}, "strength is infinite"),
        ({"tolerances": [0, 1], "strengths": [0, 1, 2]}, "differ in length"),
    ],
)
def test_bad_input_is_named(change, message):
    good = {"X": [[0], [1], [2], [3]], "y": pd.Series([0, 1, 0, 1]), "sensitive_features": list("aabb")}
    with pytest.raises(fs.InputError, match=message):
        fs.fair_svm_path(**good | change)


def test_a_path_loads_no_scikit_learn():
    code = (
        "import sys, fairstakes as fs; fs.fair_svm_path([[0], [1]], [0, 1], sensitive_features=[0, 1]);"
        "assert 'sklearn' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
