import os

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.stats import binomtest

from fairstakes import InputError, audit
from fairstakes.groups import Groups
from fairstakes.parity.audit import audit_tally, tally

SWEEP = int(os.environ.get("FAIRSTAKES_SWEEP", "1"))


def decided(seed=0, rows=400):
    rng = np.random.default_rng(seed)
    group = rng.choice(3, rows, p=[0.2, 0.5, 0.3])
    scores = rng.normal(group / 3)
    return (scores + rng.normal(size=rows) > 0).astype(int), scores, group


def point_estimates(result):
    return result.to_frame().filter(regex="(?<!_low)(?<!_high)$")


def test_rates_equal_fairlearns():
    from fairlearn import metrics
    from sklearn.metrics import accuracy_score, precision_score

    y, scores, group = decided()
    weights = np.random.default_rng(0).random(len(y))
    names = ["selection_rate", "true_positive_rate", "false_positive_rate", "false_negative_rate"]
    rates = {name: getattr(metrics, name) for name in names}
    rates |= {"precision": precision_score, "accuracy": accuracy_score}
    theirs = metrics.MetricFrame(
        metrics=rates,
        y_true=y,
        y_pred=(scores > 0.3) * 1,
        sensitive_features=group,
        sample_params={name: {"sample_weight": weights} for name in rates},
    )
    ours = audit(y, scores > 0.3, sensitive_features=group, sample_weight=weights)
    np.testing.assert_allclose(ours.to_frame()[list(rates)], theirs.by_group)
    assert [ours.gap(name) for name in rates] == pytest.approx(theirs.difference().tolist())


@pytest.mark.parametrize(("approved", "base"), [(0, 10), (7, 10), (20, 1), (13, 30)])
def test_intervals_solve_their_defining_equations(approved, base):
    decisions = np.append(np.arange(20) < approved, np.arange(30) < base)
    result = audit(np.arange(50) % 2, decisions, sensitive_features=["a"] * 20 + ["b"] * 30, confidence=0.9)
    row = result.to_frame().loc["a"]
    low, high = binomtest(approved, 20).proportion_ci(0.9, "wilson")
    base_low, base_high = binomtest(base, 30).proportion_ci(0.9, "wilson")
    assert (row.selection_rate_low, row.selection_rate_high) == pytest.approx((low, high))
    top, bottom = approved / 20, base / 30
    lower = brentq(lambda r: top - r * bottom - np.hypot(top - low, r * (base_high - bottom)), 0, 1e4)
    upper = brentq(lambda r: top - r * bottom + np.hypot(high - top, r * (bottom - base_low)), 0, 1e4)
    assert result.reference == "b"
    assert row.filter(like="adverse").tolist() == pytest.approx([top / bottom, lower, upper])


def test_standardised_difference_is_cohens_d():
    arguments = {"y": [0, 1] * 3, "decisions": [0, 1, 1, 1, 0, 0], "sensitive_features": list("aabbbb")}
    of_scores = audit(**arguments, scores=np.array([0, 2, 2, 2, 6, 6]) + 1e9)
    assert of_scores["standardised_mean_difference"].value == pytest.approx([-3 / np.sqrt(18 / 6), 0])
    assert audit(**arguments)["standardised_mean_difference"].value.tolist() == [0, 0]
    assert np.isnan(audit(**arguments, scores=[0.1] * 6)["standardised_mean_difference"].value).all()


@pytest.mark.parametrize("spread", [0, 0.8])
def test_intervals_cover_the_truth(spread):
    rng, group, trials = np.random.default_rng(0), np.repeat([0, 1], [40, 200]), 400 * SWEEP
    below = 0.3085375387259869
    truth = {"selection_rate": below, "adverse_impact_ratio": 2 * below, "standardised_mean_difference": -0.5}
    covered = dict.fromkeys(truth, 0)
    for _ in range(trials):
        scores, weights = rng.normal((group - 1) / 2), 1000 * rng.lognormal(0, spread, 240)
        result = audit(scores > 0, scores > 0, sensitive_features=group, scores=scores, sample_weight=weights)
        for name, value in truth.items():
            covered[name] += result[name].low[0] <= value <= result[name].high[0]
    assert all(0.93 <= count / trials <= 0.985 for count in covered.values()), covered


def test_whole_weights_equal_repeated_rows():
    y, scores, group = decided()
    weights, chances = np.arange(len(y)) % 4, scores.clip(0, 1)
    rows = np.repeat(np.arange(len(y)), weights)
    weighted = audit(y, chances, sensitive_features=group, scores=scores, sample_weight=weights)
    repeated = audit(y[rows], chances[rows], sensitive_features=group[rows], scores=scores[rows])
    pd.testing.assert_frame_equal(point_estimates(weighted), point_estimates(repeated))


def test_tallies_of_batches_add_up_to_the_audit():
    y, scores, group = decided()
    weights, chances, names = np.linspace(0.1, 2, len(y)), scores.clip(0, 1), (0, 1, 2)
    first, second, empty = (
        tally(y[rows] == 1, chances[rows], Groups(group[rows], names), weights[rows])
        for rows in (slice(1), slice(1, None), slice(0))
    )
    whole = audit(y, chances, sensitive_features=group, sample_weight=weights, reference=2)
    streamed = audit_tally(first + second + empty, names, reference=2)
    pd.testing.assert_frame_equal(streamed.to_frame(), whole.to_frame())


def test_a_rate_without_a_denominator_is_undefined_and_never_fair():
    result = audit([0, 0, 0, 1, 1], [0, 0, 1, 1, 0], sensitive_features=list("aabbb"))
    row = result.to_frame().loc["a"]
    assert (row.positives, row.approved, row.adverse_impact_ratio) == (0, 0, 0)
    assert row.filter(regex="true_positive|precision").isna().all()
    assert np.isnan(result.gap("true_positive_rate"))
    assert "['a'] have no favourable outcomes" in str(result)
    assert "true positive rate" in result.plot("true_positive_rate").to_json().lower()
    against_nobody = audit([0, 0, 0, 1, 1], [0, 0, 1, 1, 0], sensitive_features=list("aabbb"), reference="a")
    assert against_nobody.to_frame().filter(like="adverse").isna().all(axis=None)


def test_a_group_of_one_gets_a_wide_interval():
    row = audit([1, 0, 1, 1], [1, 0, 1, 0], sensitive_features=list("abbb")).to_frame().loc["a"]
    assert row.selection_rate_low < 0.21
    assert row.standardised_mean_difference_low < 0


@pytest.mark.parametrize(("decision", "words"), [(1, "Everyone is approved"), (0, "Nobody is approved")])
def test_a_rule_that_treats_all_alike_is_said_in_words(decision, words):
    result = audit(
        [0, 1, 0, 1], [decision] * 4, sensitive_features=list("aabb"), sample_weight=[0.1, 0.7, 0.3, 1]
    )
    assert words in str(result)


@pytest.mark.parametrize(
    ("y", "decisions", "pos_label"),
    [
        ([2, 0, 2, 0], [2, 2, 2, 0], 2),
        ([2, 0, 2, 0], [1.0, 1.0, 0.75, 0.25], 2),
        ([0, 1, 0, 1], [0, 0, 0, 1], 0),
        ([0, 1, 0, 1], [1.0, 1.0, 0.75, 0.25], 0),
        ([1, 2, 1, 2], [1, 1, 1, 2], 1),
        ([1, -1, 1, -1], [1.0, 1.0, 1.0, -1.0], None),
        (["good", "bad"] * 2, ["good"] * 3 + ["bad"], "good"),
        (["good", "bad"] * 2, pd.Series(["good"] * 3 + ["bad"], dtype="category"), "good"),
        (["good", "bad"] * 2, [True, True, True, False], "good"),
        (["good"] * 4, ["good"] * 3 + ["bad"], "good"),
        (["bad"] * 4, ["good"] * 3 + ["bad"], "good"),
        ([0] * 4, [0, 0, 0, 1], 0),
        ([0] * 4, [1, 1, 1, 0], None),
    ],
)
def test_decisions_are_labels_or_probabilities(y, decisions, pos_label):
    result = audit(y, decisions, sensitive_features=list("aabb"), pos_label=pos_label)
    assert result["selection_rate"].value.tolist() == [1, 0.5]


def test_crossed_groups_stay_apart():
    table = audit([0, 1], [0, 1], sensitive_features=[("a,b", "c"), ("a", "b,c")]).to_frame()
    assert table.selection_rate.to_dict() == {("a", "b,c"): 1, ("a,b", "c"): 0}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"decisions": [0.0, 1.0, 1.0, 1.0], "pos_label": 0}, "two readings differ"),
        ({"decisions": [False, True, True, True], "pos_label": 0}, "two readings differ"),
        ({"decisions": [0.3, 1.7, 0, 1]}, "approval probabilities"),
        ({"decisions": [0, 1, np.nan, 1]}, "NaN"),
        ({"decisions": [0, 1, None, 1]}, "decisions is missing"),
        ({"decisions": ["yes", "no"] * 2}, "outcome's labels are"),
        ({"decisions": np.full((4, 2), 0.5)}, "shape"),
        ({"y": ["good", "bad"] * 2}, "pos_label"),
        ({"reference": "c"}, "not one of the groups"),
        ({"reference": "c", "sensitive_features": list("abbc"), "sample_weight": [1, 1, 1, 0]}, "no weight"),
        ({"confidence": 95}, "between 0 and 1"),
        ({"sensitive_features": ["a"] * 4}, "at least two groups"),
        ({"sample_weight": [1, 1, 0, 0]}, "at least two groups"),
        ({"sensitive_features": ["a", "a", np.nan, "b"]}, "missing in 1 rows"),
        (
            {"y": pd.Series([0, 1, 0, 1]), "scores": pd.Series(range(4), [3, 2, 1, 0])},
            "different pandas indexes",
        ),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(InputError, match=message):
        audit(**{"y": [0, 1, 0, 1], "decisions": [0, 1, 1, 1], "sensitive_features": list("aabb")} | change)


@pytest.mark.parametrize(
    ("labels", "pos_label"),
    [((0, 1), None), ((False, True), None), ((-1, 1), None), ((1, 0), np.int64(0)), (("no", "yes"), "yes")],
)
def test_without_outcomes_the_audit_gives_what_needs_none(labels, pos_label):
    y, scores, group = decided()
    decisions = np.array(labels)[(scores > 0) * 1]
    result = audit(None, decisions, sensitive_features=group, pos_label=pos_label, scores=scores)
    assert result["selection_rate"].value == pytest.approx(
        [(scores[group == k] > 0).mean() for k in range(3)]
    )
    whole = audit(y, scores > 0, sensitive_features=group, scores=scores).to_frame()
    pd.testing.assert_frame_equal(
        result.to_frame(), whole.filter(regex="count|approved|selection|adverse|standardised")
    )
    assert result.notes == ()
    with pytest.raises(InputError, match="without outcomes"):
        result.gap("accuracy")


def test_without_outcomes_chances_are_read_and_labels_are_never_guessed():
    groups = {"sensitive_features": list("aabb")}
    assert audit(None, [0.5, 1, 0, 0.5], **groups).gap() == 0.5
    with pytest.raises(InputError, match="pos_label="):
        audit(None, ["yes", "no", "no", "no"], **groups)
    with pytest.raises(InputError, match="approval probabilities"):
        audit(None, [1, 2, 2, 2], **groups)


def test_numpy_scalars_name_the_reference():
    crossed = np.array([(0, 0), (0, 1), (0, 1)])
    assert (
        repr(audit(None, [1, 0, 1], sensitive_features=crossed, reference=tuple(crossed[0])).reference)
        == "(0, 0)"
    )
    with pytest.raises(InputError, match="reference=0 is not one of"):
        audit(None, [1, 0, 1], sensitive_features=crossed, reference=crossed[0, 0])
