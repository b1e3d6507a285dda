"""What a study returns and writes, against direct counts."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import fairstakes as fs
from tests.study.lenders import (
    FEATURES,
    PAPER,
    TWO_SPLITS,
    approved,
    codes,
    lender,
    numbers,
    study,
    unequal_lender,
)


def test_held_out_figures_match_a_direct_count_and_choose_nothing():
    frame = lender().assign(late=lambda table: table.index % 3 == 0)
    held_out = study(data={"holdout": "late"}, decision={"approval_rate": 0.6})
    results = held_out.run(frame)
    rule, held = results.document.recommended, frame[frame.late]
    decisions = results.saved_rule.score(frame).decision == "approve"
    assert rule.performance == pytest.approx(
        roc_auc_score(held.repaid, held[FEATURES] @ rule.points), abs=1e-12
    )
    assert decisions[~frame.late].mean() == pytest.approx(0.6, abs=1e-3)
    for name, members in held.groupby("sex"):
        assert rule.splits[0].groups[name].approval_rate == pytest.approx(
            decisions[members.index].mean(), abs=1e-12
        )
        repaid = members.index[members.repaid == "yes"]
        assert rule.splits[0].groups[name].true_positive_rate == pytest.approx(
            decisions[repaid].mean(), abs=1e-12
        )

    frame.loc[frame.late, ["repaid", "savings"]] = "no", 5.0
    other = held_out.run(frame)
    np.testing.assert_array_equal(other.chosen.rule, results.chosen.rule)
    assert other.saved_rule.cut_off == results.saved_rule.cut_off


def test_a_scorecard_column_equal_to_its_points_is_audited_alike():
    points = {"education": 6.0, "savings": 0.006, "on_time_share": 200.0}
    frame = lender().assign(today=lambda table: 500 + table[list(points)] @ pd.Series(points))
    by_points, by_column = (
        study(scorecard=card, data={"holdout": 0}).run(frame).document
        for card in ({"points": points}, {"value": "today"})
    )
    assert numbers(by_column.today.model_dump(), ["cut_off"]) == pytest.approx(
        numbers(by_points.today.model_dump(), ["cut_off"]), abs=1e-8
    )
    assert by_column.today.linear_fit == pytest.approx(1)
    assert by_points.today.performance == pytest.approx(roc_auc_score(frame.repaid, frame.today), abs=1e-4)
    assert by_points.recommended.performance >= by_points.today.performance
    assert by_points.recommended.gap < by_points.today.gap


def test_saving_writes_four_files_and_never_an_input(tmp_path):
    lender().to_csv(tmp_path / "loans.csv", index=False)
    results = study(data={"path": tmp_path / "loans.csv"}).run()
    report, document, frontier, rule = results.save(tmp_path / "out")
    assert json.loads(document.read_text(encoding="utf-8"))["target"]["met"] is True
    pd.testing.assert_frame_equal(pd.read_csv(frontier), results.to_frame())
    assert fs.load_rule(rule) == results.saved_rule
    assert str(tmp_path) not in report.read_text(encoding="utf-8") + document.read_text(encoding="utf-8")
    with pytest.raises(fs.InputError, match="one of the inputs"):
        replace(results, _inputs=(frontier,)).save(tmp_path / "out")


def test_replace_swaps_a_target_and_removes_a_table():
    first = study(fairness={"reduce_by": 0.5}, scorecard={"value": "income"})
    settings = first.replace(fairness={"max_drop": 0.02}, scorecard=None).settings
    assert (settings.fairness.max_drop, settings.fairness.reduce_by, settings.scorecard) == (0.02, None, None)
    with pytest.raises(fs.InputError, match=r"Study\.load"):
        fs.Study("study.toml")


@pytest.mark.parametrize(("form", "id_"), [("linear", None), ("scorecard", "applicant"), ("adjusted", None)])
def test_the_held_out_ids_let_every_count_be_checked(form, id_):
    frame = unequal_lender(8000).assign(
        today=lambda t: t.savings / 4000 + t.education / 3 + 12 * t.on_time_share
    )
    frame.loc[::50, "repaid"] = None
    tables = {"groups": TWO_SPLITS, "rule": {"form": form}, "scorecard": {"value": "today", "cut_off": 17}}
    results = study(data={"id": id_}, **tables).run(frame)
    scored = results.chosen.score(frame)
    held = frame.assign(now=scored.decision == "approve", before=frame.today > 17)[
        scored.id.astype(str).isin(results.held_out)
    ]
    assert len(held) == results.rows.held_out
    assert results.chosen.performance == pytest.approx(
        roc_auc_score(held.repaid, scored.score[held.index]), abs=1e-9
    )
    assert (results.saved_rule.form, results.document.search.kept) == (form, False)
    table = results.chosen.to_frame()
    assert (len(table), table.gained.notna().any()) == (5, True)
    for row in table.itertuples():
        own, rates = held[held[row.split] == row.group], held.groupby(row.split).now.mean()
        assert (row.approval_rate, row.baseline_approval_rate) == pytest.approx(
            (own.now.mean(), own.before.mean())
        )
        assert row.false_positive_rate == pytest.approx(own.now[own.repaid == "no"].mean())
        assert row.approval_ratio == pytest.approx(rates.min() / rates.max())
        if not np.isnan(row.gained):
            assert (row.gained, row.lost) == ((own.now > own.before).sum(), (own.now < own.before).sum())


def test_held_out_ids_are_not_listed_from_a_table_that_has_changed(tmp_path):
    lender().to_csv(tmp_path / "loans.csv", index=False)
    results = study(data={"path": tmp_path / "loans.csv"}).run()
    lender()[1:].to_csv(tmp_path / "loans.csv", index=False)
    with pytest.raises(fs.DataError, match="changed"):
        results.save_held_out(tmp_path / "held.csv")


@pytest.mark.parametrize("seed", range(2))
def test_a_shipped_card_has_whole_points_and_keeps_its_shapes(seed):
    frame = unequal_lender(seed=seed)
    frame.loc[::13, "savings"], frame.loc[::17, "years_employed"] = np.nan, -9
    features = {"age": {"shape": "peak"}, "years_employed": {"special": -9}, "balance": {"better": "lower"}}
    results = study(
        rule={"form": "scorecard"}, groups=TWO_SPLITS, features=features, data={"holdout": 0}
    ).run(frame)
    assert not results.document.search.kept
    for rule in (results.chosen, results.unconstrained):
        terms, scored = rule.saved_rule.features, rule.score(frame)
        assert (rule.saved_rule.to_frame().points % 1 == 0).all()
        assert (scored.score % 1 == 0).all()
        steps = {name: np.sign(np.diff(term.points)) for name, term in terms.items()}
        assert all((steps[name] > 0).all() for name in FEATURES[1:])
        assert (steps["balance"] < 0).all()
        assert (np.diff(steps["age"]) <= 0).all()
        for row in rule.to_frame().itertuples():
            assert row.approval_rate == pytest.approx(
                approved(rule, frame)[frame[row.split] == row.group].mean()
            )


def test_a_rule_keeps_an_open_range_and_can_monitor(tmp_path):
    open_ends = {"savings": {"range": [0, np.inf], "clip": [-np.inf, 30_000]}}
    rule = fs.load_rule(study(features=open_ends).run(lender()).save(tmp_path)[-1])
    assert not rule.monitor(lender(seed=1)).alerts


@pytest.mark.parametrize("fairness", [PAPER, {"approval_ratio": 0.9}])
def test_pick_ships_that_row_of_the_frontier(fairness):
    frame, plain = unequal_lender(), study(fairness=fairness)
    table = plain.run(frame).to_frame()
    for position in table.index[[0, -1]]:
        results = plain.replace(fairness={"pick": position}).run(frame)
        row = table.loc[position]
        assert (results.document.chosen, results.document.search.reason) == (position, "picked")
        assert (results.chosen.gap, results.chosen.performance) == pytest.approx((row.gap, row.auc))
        assert results.chosen.target_met == row.meets_target
        assert ("target-missed" in codes(results)) != row.meets_target


def test_a_picked_rule_keeps_the_warning_that_the_gap_is_chance():
    frame = lender().assign(sex=np.resize(["female", "male"], 4000))
    plain = study(fairness={"reduce_by": 0.5} | PAPER)
    picked = plain.replace(fairness={"pick": len(plain.run(frame).to_frame()) // 2}).run(frame)
    assert picked.chosen.gap < picked.unconstrained.gap
    assert "chance" in codes(picked)
    assert not picked.chosen.target_met


def test_a_comparison_names_its_groups_and_a_label_its_split():
    splits = [{"by": ["age >= 50"], "reference": "true"}, {"by": ["upper(sex)"], "label": "sex"}]
    older, by_sex = (
        study(groups=splits, features={"savings": {"cost": {"false": 2}}}).run(lender()).document.splits
    )
    assert [group.name for group in older.groups] == ["not age >= 50", "age >= 50"]
    assert (older.reference, by_sex.name) == ("age >= 50", "sex")
