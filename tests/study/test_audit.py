"""An audit's figures against fairlearn and direct counts, and the faults that fairness libraries have shipped."""

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame, false_positive_rate, selection_rate, true_positive_rate

import fairstakes as fs
from tests.study.lenders import TWO_SPLITS, approved, assert_same, codes, study, unequal_lender

AUDIT = study(groups=TWO_SPLITS, scorecard={"value": "today", "cut_off": 17})


@pytest.fixture
def frame():
    table = unequal_lender(3000)
    return table.assign(
        today=table.savings / 4000 + table.education / 3 + 12 * table.on_time_share,
        w=np.random.default_rng(0).integers(1, 4, 3000),
    )


@pytest.mark.parametrize("weight", [None, "w"])
def test_rates_and_ratios_agree_with_fairlearn(frame, weight):
    table = AUDIT.replace(data={"weight": weight}).audit(frame).today.to_frame()
    metrics = {"approval_rate": selection_rate} | {
        each.__name__: each for each in (true_positive_rate, false_positive_rate)
    }
    weights = {name: {"sample_weight": frame.w} for name in metrics} if weight else None
    for split, found in table.set_index("group").groupby("split"):
        oracle = MetricFrame(
            metrics=metrics,
            y_true=(frame.repaid == "yes") * 1,
            y_pred=(frame.today > 17) * 1,
            sensitive_features=frame[split],
            sample_params=weights,
        )
        np.testing.assert_allclose(found[list(metrics)], oracle.by_group.loc[found.index])
        np.testing.assert_allclose(found.approval_ratio, oracle.ratio().approval_rate)


def test_each_group_is_set_against_the_reference(frame):
    document = (
        AUDIT.replace(groups=[{"by": "sex"}, {"by": "race", "reference": "purple"}]).audit(frame).document
    )
    references = {split.name: split.reference for split in document.splits}
    assert references == {"sex": "male", "race": "purple"}
    for row in document.comparisons:
        own, other = (frame[frame[row.split] == name] for name in (row.group, references[row.split]))
        pooled = np.average([own.today.var(ddof=0), other.today.var(ddof=0)], weights=[len(own), len(other)])
        difference = own.today.mean() - other.today.mean()
        assert row.standardised_difference.value == pytest.approx(difference / np.sqrt(pooled), abs=1e-3)
        assert row.approval_ratio.value == pytest.approx((own.today > 17).mean() / (other.today > 17).mean())
        assert row.outcome_rate == pytest.approx((own.repaid == "yes").mean())
        by_savings = (own.savings.mean() - other.savings.mean()) / 4000 / frame.today.std(ddof=0)
        assert (row.drivers[3], row.unexplained) == pytest.approx((by_savings, 0), abs=1e-9)
        if row.group != references[row.split]:
            error = np.sqrt(1 / len(own) + 1 / len(other))
            assert row.standardised_difference.high - row.standardised_difference.low == pytest.approx(
                3.92 * error, rel=0.05
            )


def test_an_audit_needs_no_outcome_and_writes_its_own_files(frame, tmp_path):
    results = AUDIT.replace(outcome=None).audit(frame.drop(columns="repaid"))
    with_outcome = AUDIT.audit(frame).today
    assert (results.today.performance, results.document.metric) == (None, None)
    assert (results.today.gap, results.today.approval_ratio) == pytest.approx(
        (with_outcome.gap, with_outcome.approval_ratio)
    )
    assert results.today.to_frame().true_positive_rate.isna().all()
    assert [path.name for path in results.save(tmp_path)] == ["audit.html", "audit.json"]
    with pytest.raises(fs.InputError, match="scorecard: is required for an audit"):
        study().audit(frame)


def test_todays_own_decisions_are_the_ones_counted(frame):
    frame["granted"] = (frame.today > 17) & (frame.index % 7 > 0)
    today = AUDIT.replace(scorecard={"cut_off": None, "decision": "granted"}).audit(frame).today
    for row in today.to_frame().itertuples():
        assert row.approval_rate == pytest.approx(frame.granted[frame[row.split] == row.group].mean())


def test_a_points_table_scores_as_written(frame):
    frame.loc[:49, "savings"], frame.loc[50:99, "savings"] = np.nan, -9
    table = {
        "savings": {"bins": [9000, 14_000], "points": [0, 10, 30], "blank": 4, "special": [7]},
        "education": 2,
    }
    written = study(
        features={"savings": {"special": -9, "fill": "apart"}}, scorecard={"points": table, "base": 100}
    )
    savings = frame.savings
    expected = np.select(
        [savings.isna(), savings == -9, savings <= 9000, savings <= 14_000], [4, 7, 0, 10], 30
    )
    np.testing.assert_allclose(
        written.audit(frame).today.score(frame).score, 100 + expected + 2 * frame.education
    )


def test_a_rate_with_no_one_to_count_is_undefined(frame):
    frame.loc[frame.race == "blue", "repaid"] = "no"
    frame.loc[frame.race == "green", "today"] = 0
    results = AUDIT.audit(frame)
    groups = results.today.figures.splits[1].groups
    assert groups["blue"].true_positive_rate is None
    assert (groups["green"].approval_rate, results.today.approval_ratio) == (0, 0)
    against_green = [row.approval_ratio for row in results.document.comparisons if row.split == "race"]
    assert against_green == [None] * 3


def test_a_blank_in_any_split_is_left_out_and_counted(frame):
    frame.loc[:99, "race"] = None
    results = AUDIT.audit(frame)
    assert {(each.reason, each.group): each.rows for each in results.rows.left_out} == {
        ("group is blank", sex): rows for sex, rows in frame.sex[:100].value_counts().items()
    }
    assert results.today.figures.approval_rate == pytest.approx((frame.today[100:] > 17).mean())


def test_splits_that_share_their_labels_stay_apart(frame):
    frame = frame.assign(a=frame.sex == "male", b=frame.race == "blue")
    shared = AUDIT.replace(groups=[{"by": "a"}, {"by": "b"}])
    for row in shared.audit(frame).today.to_frame().itertuples():
        members = frame[row.split] == (row.group.casefold() == "true")
        assert row.approval_rate == pytest.approx((frame.today[members] > 17).mean())
    with pytest.raises(fs.InputError, match="a group of several splits"):
        shared.replace(features={"savings": {"cost": {"true": 2}}}).audit(frame)
    by_split = shared.replace(features={"savings": {"cost": {"a = true": 2}}}).audit(frame)
    by_sex = AUDIT.replace(features={"savings": {"cost": {"male": 2}}}).audit(frame)
    assert by_split.today.figures.splits[0].gap == pytest.approx(by_sex.today.figures.splits[0].gap)


def test_tied_people_are_treated_alike_and_the_rate_reached_is_reported(frame):
    frame["today"] = (frame.today / 2).round()
    today = AUDIT.replace(scorecard={"cut_off": None}, decision={"approval_rate": 0.6}).audit(frame).today
    decisions = approved(today, frame)
    assert (decisions.groupby(frame.today).nunique() == 1).all()
    assert today.figures.approval_rate == pytest.approx(decisions.mean())
    assert abs(decisions.mean() - 0.6) > 0.02


def test_whole_weights_equal_repeated_rows_and_a_second_audit_the_first(frame):
    by_id = AUDIT.replace(data={"id": "applicant"}, fairness={"confidence": False})
    weighted = by_id.replace(data={"weight": "w"}).audit(frame).today.to_frame()
    repeated = by_id.audit(frame.loc[frame.index.repeat(frame.w)]).today.to_frame()
    pd.testing.assert_frame_equal(
        *(each.drop(columns=["approval_low", "approval_high"]) for each in (weighted, repeated))
    )
    assert_same(by_id.audit(frame), by_id.audit(frame), tolerance=0)


def test_approving_everyone_is_said_in_words(frame):
    everyone = AUDIT.replace(scorecard={"cut_off": None}, decision={"approval_rate": 0.99999})
    assert "one-decision" in codes(everyone.audit(frame))
