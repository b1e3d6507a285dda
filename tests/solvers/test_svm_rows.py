import numpy as np
import pytest

from fairstakes.solvers.svm_rows import SignedRows
from tests.parity.svm_oracle import simulated


def loss(values, costs, rule):
    return costs @ np.maximum(1 - values @ rule, 0)


def test_merging_keeps_each_distinct_row_once_and_the_loss_whole():
    X, y, _ = simulated("tied", rows=2000, features=3)
    signs, costs, rule = 2.0 * y - 1, np.linspace(1, 2, 2000), np.array([0.3, -0.7, 0.2, 0.1])
    rows = SignedRows.merged(X, signs, costs)
    assert len(rows.costs) == len(np.unique(np.column_stack([X, y]), axis=0))
    unmerged = np.column_stack([X - rows.centre, np.ones(2000)]) * signs[:, None]
    assert loss(rows.values, rows.costs, rule) == pytest.approx(loss(unmerged, costs, rule))


def test_rows_that_only_round_to_the_same_key_stay_apart():
    X = np.array([[1e20, 0.0], [1e20, 1.0], [1e20, 1.0]])
    assert len(SignedRows.merged(X, np.array([1.0, 1.0, -1.0]), np.ones(3)).costs) == 3


def test_pooling_is_exact_at_its_own_rule_and_lower_elsewhere():
    X, y, _ = simulated()
    rows = SignedRows.merged(X, 2.0 * y - 1, np.linspace(1, 2, 300))
    rule, *others = np.random.default_rng(0).normal(size=(20, 7))
    pooled = rows.pooled(np.arange(300) < 30, rows.values @ rule < 1)
    assert len(pooled[1]) == 34
    assert loss(*pooled, rule) == pytest.approx(loss(rows.values, rows.costs, rule))
    assert all(loss(*pooled, other) < loss(rows.values, rows.costs, other) for other in others)


def test_a_sample_keeps_a_rare_class():
    X, _, _ = simulated(rows=5000)
    sample = SignedRows.merged(X, np.where(np.arange(5000) < 3, 1.0, -1.0), np.ones(5000)).sample(1000)
    assert sample.costs[sample.signs > 0].tolist() == [1, 1, 1]
    assert sample.costs.sum() == pytest.approx(5000, rel=0.15)


def test_standardised_one_hot_features_stay_sparse():
    levels = np.random.default_rng(0).integers(20, size=(5000, 4))
    X, y = np.eye(20)[levels].reshape(5000, -1), levels[:, 0] % 2
    assert (
        SignedRows.merged((X - X.mean(axis=0)) / X.std(axis=0), 2.0 * y - 1, np.ones(5000)).values.format
        == "csr"
    )
