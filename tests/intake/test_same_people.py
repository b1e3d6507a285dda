"""The same people give the same result, however the table holds them."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.metrics import roc_auc_score

import fairstakes as fs
from fairstakes.intake import encoding, first_pass
from tests.intake.small_samples import small_sample
from tests.study.lenders import (
    AT_FACE_VALUE,
    PAPER,
    TWO_SPLITS,
    approved,
    assert_same,
    codes,
    figures,
    lender,
    study,
    unequal_lender,
)


@pytest.mark.parametrize(
    ("tables", "as_frame", "name"),
    [
        ({"welfare": {"income": "income", "loan": 5000}}, pl.from_pandas, "a.parquet"),
        ({"rule": {"form": "scorecard"}, "groups": TWO_SPLITS}, pa.table, "a.csv"),
    ],
)
def test_frames_files_and_batch_sizes_agree(tables, as_frame, name, tmp_path, monkeypatch):
    frame = unequal_lender(2000)
    frame.loc[::17, "savings"] = np.nan
    frame.to_csv(tmp_path / "a.csv", index=False)
    frame.to_parquet(tmp_path / "a.parquet")
    full = study(**tables, features={"savings": {"fill": "apart"}})
    expected, of_frame = full.run(frame), full.run(as_frame(frame))
    monkeypatch.setattr(encoding, "batch_size", lambda _: 333)
    for results in (of_frame, full.replace(data={"path": tmp_path / name}).run()):
        assert_same(results, expected)
        assert results.saved_rule.fingerprint == expected.saved_rule.fingerprint


def test_one_changed_value_changes_the_fingerprint():
    frame, audit = lender(500), study(scorecard={"value": "income"}).audit
    before = audit(frame).document.method.fingerprint
    frame.loc[5, "age"] += 1
    assert audit(frame).document.method.fingerprint != before


@pytest.mark.parametrize("objective", ["likelihood", "accuracy"])
def test_whole_number_weights_equal_repeated_rows(objective):
    frame = lender().assign(
        count=np.random.default_rng(0).integers(0, 4, 4000), savings_known=lambda table: table.savings
    )
    frame.loc[::9, "savings"] = np.nan
    plain = study(
        data={"id": "applicant"},
        fairness={"reduce_by": 0.2, "objective": objective} | AT_FACE_VALUE,
        features={"savings": {"fill": "median", "caused_by": ["age"]}},
        scorecard={"value": "savings_known + 1000 * age"},
        welfare={"income": "income", "loan": 5000},
    )
    weighted = plain.replace(data={"weight": "count"}).run(frame)
    repeated = plain.run(frame.loc[frame.index.repeat(frame["count"])])
    # Head counts, what the small-cell rule hides by them, and intervals are not point estimates.
    limits = [f"{figure}{end}" for figure in ("", "approval_", "ratio_") for end in ("low", "high")]
    counted = ["rows", "people", "advice", "proxies", *limits]
    found, expected = figures(weighted, counted), figures(repeated, counted)
    shared = sorted(found.keys() & expected.keys())
    assert len(shared) > 0.9 * len(expected)
    np.testing.assert_allclose(*([each[path] for path in shared] for each in (found, expected)), 1e-4, 1e-5)


def test_probabilities_of_0_and_1_equal_labels():
    frame = lender().assign(female=lambda t: t.sex.eq("female") * 1.0, male=lambda t: t.sex.eq("male") * 1.0)
    labelled = study(welfare={"income": "income", "loan": 5000})
    probable = labelled.replace(
        groups={"by": None, "probabilities": {"female": "female", "male": "male"}}
    ).run(frame)
    assert_same(probable, labelled.run(frame))
    assert "probabilities" in codes(probable)


def test_categories_equal_indicator_expressions():
    frame = lender().assign(region=np.resize(["North", "south ", "West", None, "north"], 4000))
    listed = study(fairness=PAPER, features={"region": {"categories": ["north", "South"], "fill": 0}}).run(
        frame
    )
    spelt = {name: {"value": f"region = '{name}'", "fill": 0} for name in ("north", "south")}
    assert_same(listed, study(fairness=PAPER, features=spelt).run(frame), ["proxies", "advice"])
    assert listed.game.features[-2:] == ("region = north", "region = South")


def test_a_sample_stands_in_only_where_rows_must_be_held(monkeypatch):
    frame = lender(20_000)
    whole = study(fairness={"reduce_by": 0.5} | PAPER).run(frame)
    monkeypatch.setattr(first_pass, "Sample", partial(small_sample, 3000))
    sampled = study(fairness={"reduce_by": 0.5} | PAPER).run(frame)
    np.testing.assert_allclose(sampled.game.true_rule, whole.game.true_rule, atol=1e-5)
    np.testing.assert_allclose(sampled.game.effort_maps, whole.game.effort_maps, atol=1e-12)
    assert sampled.document.frontier[0].performance == pytest.approx(
        whole.document.frontier[0].performance, abs=1e-4
    )
    assert (sampled.rows.sampled, whole.rows.sampled) == (3000, None)
    assert "sampled" in codes(sampled)


def test_weights_that_sum_to_one_do_not_shrink_the_rule():
    plain = study(fairness={"tolerance": 0.1, "confidence": False})
    tiny, whole = (plain.replace(data={"weight": weight}).run(lender()) for weight in ("1 / 4000", "1"))
    np.testing.assert_allclose(tiny.game.true_rule, whole.game.true_rule, atol=0.01)


@pytest.mark.parametrize("form", ["linear", "scorecard"])
def test_with_an_id_the_order_of_rows_changes_no_verdict_or_decision(form, monkeypatch):
    monkeypatch.setattr(encoding, "batch_size", lambda _: 1000)
    frame, by_id = (
        unequal_lender(2000),
        study(data={"id": "applicant"}, rule={"form": form}, groups=TWO_SPLITS),
    )
    expected = by_id.run(frame)
    assert not expected.document.search.kept
    for other in (frame.sample(frac=1, random_state=0), frame.sort_values(["sex", "savings"])):
        results = by_id.run(other)
        assert repr(results) == repr(expected)
        assert_same(results, expected)
        assert approved(results.chosen, frame).equals(approved(expected.chosen, frame))
        assert sorted(results.held_out) == sorted(expected.held_out)


@pytest.fixture(scope="module")
def counts():
    """20,000 people in a few dozen rows."""
    frame = unequal_lender(20_000)
    coarse = (frame[["education", "savings"]].rank(pct=True) * 3.999).astype(int)
    return coarse.join(frame[["sex", "repaid"]]).value_counts().reset_index(name="people")


COARSE = dict.fromkeys(["age", "years_employed", "on_time_share"])


@pytest.mark.parametrize("form", ["linear", "scorecard"])
def test_a_table_of_counts_equals_its_people(counts, form):
    plain = study(features=COARSE, rule={"form": form})
    counted = plain.replace(data={"count": "people"}).run(counts)
    people = plain.run(counts.loc[counts.index.repeat(counts.people)])
    assert_same(counted, people)
    assert (counted.rows.used, counted.held_out) == (20_000, people.held_out)
    assert "chance" not in codes(counted)
    everyone = roc_auc_score(
        counts.repaid, counted.unconstrained.score(counts).score, sample_weight=counts.people
    )
    assert counted.unconstrained.performance == pytest.approx(everyone, abs=0.02)


def test_counts_given_as_weights_are_refused(counts):
    with pytest.raises(fs.DataError, match=r'table of counts.*count = "people"'):
        study(features=COARSE, data={"weight": "people"}).run(counts)
    with pytest.raises(fs.DataError, match=r"data row \d+: data.count is .*whole number"):
        study(features=COARSE, data={"count": "people + 0.5"}).run(counts)


@pytest.mark.parametrize("form", ["linear", "scorecard"])
def test_the_outcomes_unit_changes_no_decision(form):
    frame = unequal_lender()
    plain = study(rule={"form": form}, decision={"approval_rate": 0.6})
    usual, tiny = (
        approved(plain.replace(outcome={"value": value, "favourable": None}).run(frame).chosen, frame)
        for value in ("income", "income * 1e-12")
    )
    assert tiny.mean() == pytest.approx(0.6, abs=0.02)
    assert tiny.equals(usual)


@pytest.mark.parametrize("form", ["linear", "scorecard"])
def test_the_baseline_label_or_a_copied_fixed_feature_hardly_moves_the_result(form):
    frame = unequal_lender(8000)
    frame["job"] = pd.qcut(frame.balance / frame.credit_limit, [0, 0.1, 0.5, 1], ["owner", "staff", "casual"])
    plain = study(rule={"form": form}, features={"job": {"categories": ["owner", "staff"]}})
    expected = plain.run(frame)
    assert not expected.document.search.kept
    for features in (
        {"job": {"categories": ["casual", "staff"]}},
        {"again": {"value": "age", "cost": "fixed"}},
    ):
        results = plain.replace(features=features).run(frame)
        assert (approved(results.chosen, frame) == approved(expected.chosen, frame)).mean() > 0.98
        assert results.chosen.gap == pytest.approx(expected.chosen.gap, abs=0.1 * expected.unconstrained.gap)
