import os

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import rankdata

import fairstakes as fs

SWEEP = int(os.environ.get("FAIRSTAKES_SWEEP", "1"))
LOG, LINEAR = fs.LogUtility(5), fs.LinearUtility(1)


def people(seed=0, rows=60):
    rng = np.random.default_rng(seed)
    return rng.normal(size=rows).round(seed % 3), rng.lognormal(3, 1, rows), np.arange(rows) % 4


def test_weights_are_the_percentile_over_the_gain():
    margins, income, group = people()
    expected = (rankdata(margins) - 0.5) / np.log((income + 5) / income)
    weights = fs.implied_weights(pd.Series(margins, range(100, 160)), income, utility=LOG)
    assert weights.values == pytest.approx(expected / expected.sum())
    assert weights.shares(group).share == pytest.approx(np.bincount(group, expected) / expected.sum())
    assert weights.to_frame().weight[159] == weights.values[-1]
    assert "lowest" in str(weights.shares(group))
    assert "welfare weight" in weights.shares(group).plot().to_json()


@pytest.mark.parametrize("flat_top", [0, 0.1, 0.5])
def test_range_is_that_of_every_threshold_and_holds_every_f(flat_top):
    for seed in range(20 * SWEEP):
        margins, income, group = people(seed)
        rng = np.random.default_rng(seed)
        counts, settings = rng.random(60) * (rng.random(60) > 0.2), {"utility": LOG, "flat_top": flat_top}
        steps = [(margins >= t) * counts for t in np.unique(margins)]
        steps = [step / LOG.gains(income) for step in steps if step.sum() > flat_top * counts.sum()]
        by_step = np.array([np.bincount(group, step) / step.sum() for step in steps])
        for f in ("percentile", np.exp, lambda h: 1e-9 + (h > 0.3)):
            shares = fs.implied_weights(margins, income, f=f, sample_weight=counts, **settings).shares(group)
            assert shares.lowest == pytest.approx(by_step.min(axis=0), abs=1e-12)
            assert shares.highest == pytest.approx(by_step.max(axis=0), abs=1e-12)
            assert ((shares.lowest <= shares.share) & (shares.share <= shares.highest)).all()


def test_shares_depend_on_an_f_that_the_data_does_not_identify():
    margins, group = [-2, 2, -1, 1], list("AABB")
    steep, capped = (
        fs.implied_weights(margins, [1] * 4, utility=LINEAR, f=f).shares(group)
        for f in (lambda h: np.exp(3 * h), lambda h: np.interp(h, [-2, -1, 1, 2], [1, 31, 33, 35]))
    )
    assert steep.share[0] == pytest.approx(0.95, abs=0.005)
    assert capped.share[0] == pytest.approx(0.36)
    assert (steep.lowest[0], steep.highest[0]) == pytest.approx((1 / 3, 1))


def test_a_flat_top_keeps_one_top_scorer_from_emptying_the_range():
    margins, group = np.arange(100.0), np.arange(100) % 2
    free, flat = (
        fs.implied_weights(margins, [1] * 100, utility=LINEAR, flat_top=share) for share in (0, 0.1)
    )
    assert free.shares(group).highest[1] == 1
    assert flat.shares(group).highest[1] == pytest.approx(6 / 11)
    assert len(set(flat.values[-11:])) == 2


def test_a_saturating_f_makes_false_ties_and_the_default_does_not():
    for f, expected in ((expit, [0.5, 0.5]), ("percentile", [0, 1])):
        weights = fs.implied_weights([40, 50], [1, 1], utility=LINEAR, f=f)
        assert fs.planner_allocation(weights.values, weights.gains, 1).tolist() == expected


def test_weight_at_equal_margin_is_the_inverse_ratio_of_gains():
    weights = fs.implied_weights([3, -1], [5, 5 / 3], utility=LOG)
    assert weights.shares(["rich", "poor"]).weight_at_equal_margin == pytest.approx([2 / 3, 4 / 3])


def test_whole_weights_equal_repeated_rows():
    margins, income, group = people(1)
    counts = np.arange(60) % 3
    rows = np.repeat(np.arange(60), counts)
    weighted = fs.implied_weights(margins, income, utility=LOG, flat_top=0.1, sample_weight=counts)
    repeated = fs.implied_weights(margins[rows], income[rows], utility=LOG, flat_top=0.1)
    assert weighted.values[rows] == pytest.approx(repeated.values)
    pd.testing.assert_frame_equal(weighted.shares(group).to_frame(), repeated.shares(group[rows]).to_frame())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"income": [1, 0]}, "positive income"),
        ({"f": lambda h: h}, "positive and increasing"),
        ({"f": lambda h: np.exp(-h)}, "positive and increasing"),
        ({"f": "logistic"}, "must be"),
        ({"flat_top": 10}, "share of people"),
        ({"utility": "log"}, "such as LogUtility"),
        ({"margins": [], "income": []}, "no rows"),
        ({"margins": pd.Series([1, 2]), "income": pd.Series([1, 2], [1, 0])}, "different pandas indexes"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(fs.InputError, match=message):
        fs.implied_weights(**{"margins": [-1, 1], "income": [1, 2], "utility": LOG} | change)


@pytest.mark.parametrize(
    ("groups", "message"),
    [(pd.Series(["a", "b"], [1, 0]), "different pandas indexes"), (["a", None], "missing")],
)
def test_groups_must_match_the_margins(groups, message):
    with pytest.raises(fs.InputError, match=message):
        fs.implied_weights([-1, 1], pd.Series([1, 2]), utility=LOG).shares(groups)
