import json
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.metrics import r2_score, roc_auc_score

import fairstakes as fs
from fairstakes.study.intake import census
from tests.study.lenders import FEATURES, codes, lender, numbers, study

AT_FACE_VALUE = {"confidence": False}


def figures(results, skipped=("duality_gap",)):
    return numbers(results.document.model_dump(), skipped)


def assert_same(first, second, skipped=("duality_gap",), tolerance=1e-7):
    assert figures(first, skipped) == pytest.approx(figures(second, skipped), rel=tolerance, abs=tolerance)


def scores(frame, rule):
    return frame[FEATURES].to_numpy() @ rule.points


@pytest.mark.parametrize("objective", ["accuracy", "welfare", "prediction_error"])
@pytest.mark.parametrize("discrepancy", ["l1", "squared_l2"])
def test_reduce_by_is_met_exactly_at_equal_strength(objective, discrepancy):
    fairness = {"reduce_by": 0.4, "objective": objective, "discrepancy": discrepancy} | AT_FACE_VALUE
    results = study(fairness=fairness).run(lender())
    frontier, rule = results.frontier, results.chosen.rule
    assert results.chosen.target_met
    assert np.linalg.norm(rule) == pytest.approx(np.linalg.norm(frontier.unconstrained))
    assert results.game.discrepancy(rule, frontier.discrepancy) == pytest.approx(
        0.6 * frontier.max_tolerance, 1e-4
    )


def test_a_tolerance_holds_for_the_upper_limit():
    results = study(fairness={"tolerance": 0.15}).run(lender(20_000))
    assert results.chosen.gap < results.chosen.gap_at_most <= 0.15 < results.frontier.max_tolerance
    assert results.chosen.gap_at_most == pytest.approx(0.15, rel=0.01)


def test_max_drop_spends_its_allowance_and_no_more():
    frame = lender()
    document = study(data={"holdout": 0}, fairness={"max_drop": 0.002} | AT_FACE_VALUE).run(frame).document
    before, after = (
        roc_auc_score(frame.repaid, scores(frame, document.frontier[at])) for at in (0, document.chosen)
    )
    assert 0.0019 < before - after <= 0.002
    assert document.frontier[document.chosen].performance == pytest.approx(after, abs=1e-12)


def test_asymmetric_binds_the_privileged_group():
    fairness = {"discrepancy": "asymmetric", "privileged": "MALE", "reduce_by": 1} | AT_FACE_VALUE
    results = study(fairness=fairness).run(lender())
    efforts = results.game.effort(results.chosen.rule)
    assert results.chosen.target_met
    assert np.linalg.norm(efforts["male"]) == pytest.approx(np.linalg.norm(efforts["female"]))


def test_held_out_figures_match_a_direct_count_and_choose_nothing():
    frame = lender().assign(late=lambda table: table.index % 3 == 0)
    held_out = study(data={"holdout": "late"}, decision={"approval_rate": 0.6})
    results = held_out.run(frame)
    rule, held = results.document.frontier[results.document.chosen], frame[frame.late]
    decisions = results.saved_rule.score(frame).decision == "approve"
    assert rule.performance == pytest.approx(roc_auc_score(held.repaid, scores(held, rule)), abs=1e-12)
    assert decisions[~frame.late].mean() == pytest.approx(0.6, abs=1e-3)
    for name, members in held.groupby("sex"):
        assert rule.outcomes[name].approval_rate == pytest.approx(decisions[members.index].mean(), abs=1e-12)
        repaid = members.index[members.repaid == "yes"]
        assert rule.outcomes[name].true_positive_rate == pytest.approx(decisions[repaid].mean(), abs=1e-12)

    frame.loc[frame.late, ["repaid", "savings"]] = "no", 5.0
    other = held_out.run(frame)
    np.testing.assert_array_equal(other.chosen.rule, results.chosen.rule)
    assert other.saved_rule.cut_off == results.saved_rule.cut_off


def test_a_numeric_outcome_is_fitted_by_least_squares():
    frame = lender()
    numeric = {"outcome": {"value": "income", "favourable": None}, "data": {"holdout": 0}}
    results = study(**numeric, decision={"approval_rate": 0.5}).run(frame)
    features = frame[FEATURES]
    slopes = np.linalg.lstsq((features - features.mean()) / features.std(ddof=0), frame.income)[0]
    np.testing.assert_allclose(results.game.true_rule, slopes / np.linalg.norm(slopes), atol=1e-9)
    expected = results.saved_rule.score(frame).expected_outcome
    assert results.to_frame().query("chosen").r2.item() == pytest.approx(r2_score(frame.income, expected))


def test_frames_files_and_batch_sizes_agree(tmp_path, monkeypatch):
    frame = lender()
    frame.loc[::17, "savings"] = np.nan
    full = study(features={"savings": {"fill": "median"}}, welfare={"income": "income", "loan": 5000})
    expected = full.run(frame)
    frame.to_csv(tmp_path / "a.csv", index=False)
    frame.to_parquet(tmp_path / "a.parquet")
    found = [full.run(other) for other in (pl.from_pandas(frame), pa.table(frame))]
    monkeypatch.setattr(census, "batch_size", lambda _: 333)
    found += [full.replace(data={"path": tmp_path / name}).run() for name in ("a.csv", "a.parquet")]
    for results in found:
        assert_same(results, expected)
        assert results.saved_rule.fingerprint == expected.saved_rule.fingerprint
    frame.loc[5, "age"] += 1
    assert full.run(frame).saved_rule.fingerprint != expected.saved_rule.fingerprint


def test_with_an_id_the_order_of_rows_does_not_matter():
    by_id = study(data={"id": "applicant"}, fairness=AT_FACE_VALUE)
    assert_same(by_id.run(lender()), by_id.run(lender().sample(frac=1, random_state=0)))


def test_whole_number_weights_equal_repeated_rows():
    frame = lender().assign(count=np.random.default_rng(0).integers(0, 4, 4000))
    frame.loc[::9, "savings"] = np.nan
    plain = study(
        data={"id": "applicant"},
        fairness={"reduce_by": 0.5} | AT_FACE_VALUE,
        features={"savings": {"fill": "median", "caused_by": ["age"]}},
        scorecard={"value": "credit_limit"},
        welfare={"income": "income", "loan": 5000},
    )
    weighted = plain.replace(data={"weight": "count"}).run(frame)
    repeated = plain.run(frame.loc[frame.index.repeat(frame["count"])])
    # Head counts, what the small-cell rule hides by them, and intervals are not point estimates.
    counted = ("rows", "groups", "people", "approval_low", "approval_high", "duality_gap")
    found, expected = figures(weighted, counted), figures(repeated, counted)
    assert len(found) > 0.9 * len(expected)
    assert found == pytest.approx({path: expected[path] for path in found}, rel=1e-4, abs=1e-5)


def test_probabilities_of_0_and_1_equal_labels():
    frame = lender().assign(female=lambda t: t.sex.eq("female") * 1.0, male=lambda t: t.sex.eq("male") * 1.0)
    labelled = study(welfare={"income": "income", "loan": 5000})
    probable = labelled.replace(
        groups={"by": None, "probabilities": {"female": "female", "male": "male"}}
    ).run(frame)
    assert_same(probable, labelled.run(frame))
    assert "probabilities" in codes(probable)


def test_probabilities_weigh_each_group():
    frame = lender().assign(p=lambda t: np.where(t.sex == "female", 0.7, 0.1), q=lambda t: 0.9 - t.p)
    groups = {"by": None, "probabilities": {"p": "p", "q": "q"}}
    results = study(groups=groups, data={"holdout": 0}).run(frame)
    standardised = (frame[FEATURES] - frame[FEATURES].mean()) / frame[FEATURES].std(ddof=0)
    np.testing.assert_allclose(
        results.game.groups["p"].mean, np.average(standardised, axis=0, weights=frame.p)
    )
    assert results.rows.used == 4000
    assert {group.name: group.fitted for group in results.document.groups}["(unknown)"] == 400
    assert "chance" not in codes(results)


def test_rows_left_out_are_counted_by_reason_and_group():
    frame = lender().assign(status="open")
    frame.loc[0:9, "status"] = "Withdrawn"
    frame.loc[10:12, "repaid"] = None
    frame.loc[13:16, "repaid"] = "pending"
    frame.loc[17:21, "sex"] = None
    frame.loc[20:25, "savings"] = np.nan
    rows = study(data={"where": "status <> 'withdrawn'"}, outcome={"unfavourable": "no"}).run(frame).rows
    counted = pd.DataFrame([entry.model_dump() for entry in rows.left_out])
    assert counted.groupby("reason").rows.sum().to_dict() == {
        "excluded by data.where": 10,
        "outcome is blank": 3,
        "outcome is neither favourable nor unfavourable": 4,
        "group is blank": 5,
        "savings is blank": 4,
    }
    by_group = counted.groupby("group").rows.sum().to_dict()
    assert by_group == frame.sex[:26].fillna("(blank)").value_counts().to_dict()
    assert (rows.read, rows.used, rows.fitted + rows.held_out) == (4000, 3974, 3974)


def test_crossed_groups_stay_apart_and_spellings_come_together():
    pairs = [
        ("a,b", "c"),
        ("a", "b,c"),
        ("A ", "B,c"),
        ("a", "b,c"),
        ("x × y", "z"),
        ("x", "y × z"),
        ("a", "n/k"),
    ]
    frame = lender(4200).assign(first=[a for a, _ in pairs] * 600, second=[b for _, b in pairs] * 600)
    groups = {"by": ["first", "second"], "unknown": "N/K", "reference": ["a,b", "c"]}
    crossed = study(groups=groups, data={"holdout": 0}, features={"savings": {"cost": {"a": 2}}})
    document = crossed.run(frame).document
    assert {group.name: group.fitted for group in document.groups} == {
        "a × b,c": 1800,
        "a,b × c": 600,
        "x × 'y × z'": 600,
        "'x × y' × z": 600,
        "(unknown)": 600,
    }
    assert document.reference == "a,b × c"
    assert list(document.features[3].cost.values()) == [2, 1, 1, 1]


def test_the_tolerance_binds_the_worst_of_many_pairs():
    frame = lender(12_000).assign(older=lambda table: table.age > 44)
    results = study(groups={"by": ["sex", "older"]}, fairness={"reduce_by": 0.3} | AT_FACE_VALUE).run(frame)
    efforts = results.game.effort(results.chosen.rule)
    gaps = {(a, b): np.abs(efforts[a] - efforts[b]).sum() for a in efforts for b in efforts}
    assert max(gaps.values()) == pytest.approx(0.7 * results.frontier.max_tolerance, rel=1e-5)
    named = results.document.frontier[results.document.chosen].worst_pair
    assert gaps[named] == pytest.approx(max(gaps.values()))


def test_categories_equal_indicator_expressions():
    frame = lender().assign(region=np.resize(["North", "south ", "West", None, "north"], 4000))
    listed = study(features={"region": {"categories": ["north", "South"], "fill": 0}}).run(frame)
    spelt = {name: {"value": f"region = '{name}'", "fill": 0} for name in ("north", "south")}
    assert_same(listed, study(features=spelt).run(frame))
    assert listed.game.features[-2:] == ("region = north", "region = South")


def test_a_scorecard_column_equal_to_its_points_is_audited_alike():
    points = {"education": 6.0, "savings": 0.006, "on_time_share": 200.0}
    frame = lender().assign(today=lambda table: 500 + table[list(points)] @ pd.Series(points))
    by_points, by_column = (
        study(scorecard=card, data={"holdout": 0}).run(frame).document.scorecard
        for card in ({"points": points}, {"value": "today"})
    )
    assert numbers(by_column.today.model_dump()) == pytest.approx(
        numbers(by_points.today.model_dump()), abs=1e-8
    )
    assert by_column.linear_fit == pytest.approx(1)
    assert by_points.today.performance == pytest.approx(roc_auc_score(frame.repaid, frame.today), abs=1e-4)
    assert by_points.alternative.performance >= by_points.today.performance
    assert by_points.alternative.gap < by_points.today.gap


def test_sensitivity_is_the_gap_in_the_changed_game():
    frame = lender()
    results = study().run(frame)
    cases = {case.change: case.chosen_gap for case in results.document.sensitivity}
    doubled = {name: {"cost": {"female": 2}} for name in FEATURES[1:]}
    for change, other in {
        "Peers learn with shrinkage 1": study(groups={"shrinkage": 1}),
        "Costs doubled for female": study(features=doubled),
    }.items():
        assert cases[change] == pytest.approx(other.game(frame).discrepancy(results.chosen.rule))


def test_a_sample_stands_in_only_where_rows_must_be_held(monkeypatch):
    frame = lender(20_000)
    whole = study(fairness={"reduce_by": 0.5}).run(frame)
    original = census.Sample

    def small(features):
        sample = original(features)
        sample.size = 3000
        return sample

    monkeypatch.setattr(census, "Sample", small)
    sampled = study(fairness={"reduce_by": 0.5}).run(frame)
    np.testing.assert_allclose(sampled.game.true_rule, whole.game.true_rule, atol=1e-6)
    np.testing.assert_allclose(sampled.game.effort_maps, whole.game.effort_maps, atol=1e-12)
    assert sampled.document.frontier[0].performance == pytest.approx(
        whole.document.frontier[0].performance, abs=1e-4
    )
    assert (sampled.rows.sampled, whole.rows.sampled) == (3000, None)
    assert "sampled" in codes(sampled)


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


@pytest.mark.parametrize(
    ("tables", "change", "message"),
    [
        ({}, {"sex": "male"}, "at least two groups"),
        ({}, {"repaid": "yes"}, "every fitted row has a favourable outcome"),
        ({}, {"repaid": ["yes", "no", "late", "yes"] * 1000}, "more than two labels.*unfavourable"),
        ({}, {"savings": np.nan}, "no row is left to fit.*savings is blank"),
        ({}, dict.fromkeys(FEATURES, 0.1), "Every feature is constant"),
        ({"outcome": {"favourable": "good"}}, {}, "no row of .* has .*good.*'yes', 'no'"),
        ({"outcome": {"favourable": None}}, {}, "approval_rate is then required"),
        ({"groups": {"by": ["applicant"]}}, {}, "past the limit of 128"),
        ({"groups": {"by": ["age", "education"]}}, {}, "past the limit of 128"),
        ({"groups": {"reference": "men"}}, {}, "groups.reference: no group is called 'men'"),
        ({"groups": {"by": None, "probabilities": {"a": "age", "b": "age"}}}, {}, "row 1: .*percentages"),
        ({"features": {"salary": {}}}, {}, "salary"),
        ({"features": {"savings": {"cost": {"women": 2}}}}, {}, "features.savings.cost: no group"),
        ({"features": {"savings": {"fill": "median"}}}, {"savings": np.nan}, "no median"),
        ({"data": {"weight": "age - 30"}}, {}, r"row \d+: data.weight is -"),
        ({"data": {"id": "sex"}}, {}, "few distinct values|no row is left"),
        ({"data": {"holdout": "age > 200"}}, {}, "no row .* meets the condition"),
        ({"welfare": {"income": "income / 1000", "loan": 10_000}}, {}, "different units"),
        ({"scorecard": {"value": "1"}}, {}, "same score"),
    ],
)
def test_data_that_cannot_support_the_study_gets_a_named_error(tables, change, message):
    with pytest.raises(fs.InputError, match=message):
        study(**tables).run(lender().assign(**change))


def test_weights_that_sum_to_one_do_not_shrink_the_rule():
    plain = study(fairness={"tolerance": 0.1, "confidence": False})
    tiny, whole = (plain.replace(data={"weight": weight}).run(lender()) for weight in ("1 / 4000", "1"))
    np.testing.assert_allclose(tiny.game.true_rule, whole.game.true_rule, atol=0.01)


@pytest.mark.parametrize(
    ("tables", "change", "message"),
    [
        (
            {"outcome": {"unfavourable": ["no", "charged of"]}},
            {"repaid": "charged off"},
            "have 'charged off'",
        ),
        ({"outcome": {"unfavourable": ["no", "YES"]}}, {}, "both favourable and unfavourable"),
        ({"groups": {"unknown": ["not givn"]}}, {"sex": "Not given"}, "have 'Not given'"),
        ({"features": {"sex": {"categories": ["femal"]}}}, {}, "have 'female'"),
        ({}, {"savings": 1e300}, "data row 4: savings is 1e\\+300"),
    ],
)
def test_a_slip_that_would_change_the_result_is_refused(tables, change, message):
    frame = lender().astype({"savings": float})
    frame.loc[3, list(change)] = list(change.values())
    with pytest.raises(fs.InputError, match=message):
        study(**tables).run(frame)


def test_replace_swaps_a_target_and_removes_a_table():
    first = study(fairness={"reduce_by": 0.5}, scorecard={"value": "income"})
    settings = first.replace(fairness={"max_drop": 0.02}, scorecard=None).settings
    assert (settings.fairness.max_drop, settings.fairness.reduce_by, settings.scorecard) == (0.02, None, None)
    with pytest.raises(fs.InputError, match=r"Study\.load"):
        fs.Study("study.toml")
