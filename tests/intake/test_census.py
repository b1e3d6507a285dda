"""Who is counted in which group, who is left out, and what a table is refused for."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import fairstakes as fs
from fairstakes.intake import first_pass
from tests.intake.small_samples import small_sample
from tests.study.lenders import (
    AT_FACE_VALUE,
    FEATURES,
    PAPER,
    TWO_SPLITS,
    approved,
    codes,
    lender,
    study,
    unequal_lender,
)


def test_probabilities_weigh_each_group():
    frame = lender().assign(p=lambda t: np.where(t.sex == "female", 0.7, 0.1), q=lambda t: 0.9 - t.p)
    groups = {"by": None, "probabilities": {"p": "p", "q": "q"}}
    results = study(groups=groups, data={"holdout": 0}).run(frame)
    standardised = (frame[FEATURES] - frame[FEATURES].mean()) / frame[FEATURES].std(ddof=0)
    np.testing.assert_allclose(
        results.game.groups["p"].mean, np.average(standardised, axis=0, weights=frame.p)
    )
    assert results.rows.used == 4000
    assert {group.name: group.people for group in results.document.splits[0].groups}["(unknown)"] == 400
    assert "chance" not in codes(results)


def test_rows_left_out_are_counted_by_reason_and_group():
    frame = lender().assign(status="open")
    frame.loc[0:99, "status"] = "Withdrawn"
    frame.loc[100:159, "repaid"] = None
    frame.loc[160:199, "repaid"] = "pending"
    frame.loc[200:249, "sex"] = None
    frame.loc[240:299, "savings"] = np.nan
    rows = study(data={"where": "status <> 'withdrawn'"}, outcome={"unfavourable": "no"}).run(frame).rows
    counted = pd.DataFrame([entry.model_dump() for entry in rows.left_out])
    assert counted.groupby("reason").rows.sum().to_dict() == {
        "excluded by data.where": 100,
        "outcome is blank": 60,
        "outcome is neither favourable nor unfavourable": 40,
        "group is blank": 50,
        "savings is blank": 50,
    }
    by_group = counted.groupby("group").rows.sum().to_dict()
    assert by_group == frame.sex[:300].fillna("(blank)").value_counts().to_dict()
    assert (rows.read, rows.used, rows.fitted + rows.held_out) == (4000, 3700, 3700)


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
    assert {group.name: group.people for group in document.splits[0].groups} == {
        "a × b,c": 1800,
        "a,b × c": 600,
        "x × 'y × z'": 600,
        "'x × y' × z": 600,
        "(unknown)": 600,
    }
    assert document.splits[0].reference == "a,b × c"
    assert [group.cost[3, 3] for group in crossed.game(frame).groups.values()] == [2, 1, 1, 1]


@pytest.mark.parametrize(
    ("tables", "change", "message"),
    [
        ({}, {"sex": "male"}, "at least two groups"),
        ({}, {"repaid": "yes"}, "every fitted row has a favourable outcome"),
        ({}, {"repaid": ["yes", "no", "late", "yes"] * 1000}, "more than two labels.*unfavourable"),
        ({}, {"savings": np.nan}, "no row is left to fit.*savings is blank"),
        ({}, dict.fromkeys(FEATURES, 0.1), "Every feature is constant"),
        ({"outcome": {"favourable": "good"}}, {}, "no row of .* has .*good.*'yes', 'no'"),
        ({"outcome": {"favourable": None}}, {}, "approval_rate is required"),
        ({"groups": {"by": ["applicant"]}}, {}, "past the limit of 128"),
        ({"groups": {"by": ["age", "education"]}}, {}, "past the limit of 128"),
        ({"groups": {"reference": "men"}}, {}, "groups.reference: no group is called 'men'"),
        ({"groups": {"by": None, "probabilities": {"a": "age", "b": "age"}}}, {}, "row 1: .*percentages"),
        ({"features": {"salary": {}}}, {}, "salary"),
        ({"features": {"savings": {"cost": {"women": 2}}}}, {}, "features.savings.cost: no group"),
        (
            {"features": {"savings": {"fill": "median"}}},
            {"savings": np.nan},
            "blank or a code in every fitted row",
        ),
        ({"data": {"weight": "age - 30"}}, {}, r"row \d+: data.weight is -"),
        ({"data": {"id": "sex"}}, {}, "few distinct values|no row is left"),
        ({"data": {"holdout": "age > 200"}}, {}, "no row .* meets the condition"),
        ({"welfare": {"income": "income / 1000", "loan": 10_000}}, {}, "different units"),
        ({"scorecard": {"value": "1"}}, {}, "same score"),
        ({"scorecard": {"value": "savings", "cut_off": -1}}, {}, "approves everyone"),
        ({"groups": TWO_SPLITS}, {"race": "green"}, "at least two groups.* in race"),
        ({"data": {"weight": "1e200"}}, {}, "data.weight is 1e.200, which is too large"),
        ({"data": {"weight": "1e-200"}}, {}, "data.weight is 1e-200, which is too small"),
        ({"data": {"count": "people"}}, {"people": np.nan}, "data row 1: data.count is blank"),
        ({"scorecard": {"value": "income * 1e200"}}, {}, "score is .*too large"),
        ({"decision": {"profit": {"favourable": "1e300", "unfavourable": -1}}}, {}, "profit is .*too large"),
        ({"welfare": {"weights": "0"}, "fairness": {"close": "welfare"}}, {}, "worth nothing to anyone"),
        ({"outcome": None}, {}, "outcome: is required to choose a rule"),
        ({"fairness": {"pick": 500}}, {}, "pick is 500, but .* from 0 to"),
    ],
)
def test_data_that_cannot_support_the_study_gets_a_named_error(tables, change, message):
    with pytest.raises(fs.InputError, match=message):
        study(**tables).run(lender().assign(**change))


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


def test_blanks_that_fall_on_one_group_are_said_first():
    frame = unequal_lender()
    frame.loc[(frame.race == "blue") & (frame.index % 2 == 0), "savings"] = np.nan
    results = study(groups=TWO_SPLITS).run(frame)
    share = frame.savings[frame.race == "blue"].isna().mean()
    assert results.document.checks.uneven_loss == ("race", "blue", pytest.approx(share), 0)
    assert results.document.verdict[0].startswith("The rows left out fall on one group")
    kept = study(groups=TWO_SPLITS, features={"savings": {"fill": "apart"}}).run(frame)
    assert (kept.document.checks.uneven_loss, kept.rows.used) == (None, 4000)


def test_a_group_that_blanks_remove_whole_is_named():
    frame = unequal_lender().assign(savings=lambda table: table.savings.mask(table.race == "blue"))
    assert study(groups={"by": "race"}).run(frame).document.checks.uneven_loss == ("race", "blue", 1, 0)


def test_a_groups_size_counts_people_and_not_their_weight():
    frame = lender().assign(sex=lambda table: table.sex.mask(table.index < 24, "other"))
    (split,) = study(data={"weight": "100", "holdout": 0}).run(frame).document.splits
    assert [(group.people, group.role) for group in split.groups][2:] == [(24, "too small")]
    assert split.too_small == ["other"]


@pytest.mark.parametrize("objective", ["likelihood", "accuracy"])
def test_a_small_group_drawn_at_random_hardly_moves_the_rule(objective):
    frame, plain = lender(8000), study(fairness={"objective": objective}, data={"holdout": 0})
    expected = plain.run(frame)
    results = plain.run(frame.assign(sex=frame.sex.mask(frame.index < 46, "other")))
    assert set(results.document.baseline.splits[0].worst_pair) == {"female", "male"}
    assert results.unconstrained.gap == pytest.approx(expected.unconstrained.gap, rel=0.03)
    assert (approved(results.chosen, frame) == approved(expected.chosen, frame)).mean() > 0.98


def test_rows_that_share_an_id_count_as_one_person_in_any_order():
    frame, by_id = unequal_lender(1000), study(data={"id": "applicant"})
    once = by_id.run(frame).document
    by_month = pd.concat([frame] * 12)
    for panel in (by_month, by_month.sort_values("applicant")):
        document = by_id.run(panel).document
        assert [group.people for group in document.splits[0].groups] == list(
            frame.sex.value_counts().sort_index()
        )
        assert document.splits[0].incentive_gap_clear
        assert document.splits[0].chance_gap == pytest.approx(once.splits[0].chance_gap, rel=0.3)
        for name, group in document.baseline.splits[0].groups.items():
            alone = once.baseline.splits[0].groups[name]
            width = alone.approval_high - alone.approval_low
            assert group.approval_high - group.approval_low == pytest.approx(width, rel=0.2)


@pytest.mark.parametrize("seed", [0, 1, 2, 3])
def test_a_placeholder_id_is_named_whichever_side_it_falls_on(seed):
    frame = lender().assign(applicant=lambda table: table.applicant.mask(table.index % 5 == 0, "0"))
    with pytest.raises(fs.DataError, match="'0' is the id of 800 rows") as refusal:
        study(data={"id": "applicant", "seed": seed, "holdout": 0.5}).run(frame)
    advised = str(refusal.value).split('"')[1]
    assert study(data={"id": advised}, fairness=AT_FACE_VALUE).run(frame).rows.used == 4000


@pytest.mark.parametrize("form", ["linear", "scorecard"])
def test_a_listed_label_that_looks_blank_is_a_label(form):
    frame = lender().assign(region=np.resize(["na", "eu", "asia"], 4000))
    frame.loc[(frame.region == "na") & (frame.index % 2 == 0), "repaid"] = "no"
    results = study(rule={"form": form}, features={"region": {"categories": ["na", "eu"]}}).run(frame)
    scores = results.chosen.score(frame.iloc[[0, 0]].assign(region=["na", "asia"])).score
    assert results.rows.used == 4000
    assert scores.iloc[0] < scores.iloc[1]


def test_a_typo_among_very_many_labels_is_noted_on_its_row():
    frame = lender().assign(job=lambda table: np.where(table.index < 2500, "clerk", table.applicant))
    rule = study(features={"job": {"categories": ["clerk"]}}).run(frame).chosen
    with pytest.warns(UserWarning, match="1 of the rows"):
        problems = rule.score(frame[:2].assign(job=["clerk", "clrek"])).problem.fillna("")
    assert (problems[0], "job" in problems[1]) == ("", True)


def test_a_card_scores_a_blank_that_only_held_out_rows_have():
    frame = lender().assign(late=lambda table: table.index >= 3000)
    frame.loc[3990:, "savings"] = np.nan
    today = {"points": {"savings": {"bins": [14_000], "points": [0, 10]}, "education": 2}}
    results = study(data={"holdout": "late"}, rule={"form": "scorecard"}, scorecard=today).run(frame)
    for rule in (results.chosen, results.today):
        assert rule.score(frame).score.notna().all()
        assert rule.figures.approval_rate == pytest.approx(approved(rule, frame)[frame.late].mean())


@pytest.mark.parametrize("tables", [{}, {"rule": {"form": "scorecard"}}, {"fairness": PAPER}])
def test_a_handful_of_bad_outcomes_gives_a_result_or_names_the_cause(tables, monkeypatch):
    frame = lender().assign(repaid=lambda table: np.where(table.index % 700 == 7, "no", "yes"))
    rare = study(**tables, decision={"approval_rate": 0.8}, data={"holdout": 0})
    assert approved(rare.run(frame).chosen, frame).mean() == pytest.approx(0.8, abs=0.1)
    monkeypatch.setattr(first_pass, "Sample", partial(small_sample, 300))
    with pytest.raises(fs.DataError, match="Too few people have the unfavourable outcome"):
        rare.run(frame)


@pytest.mark.parametrize("favourable", [np.int64(1), np.float64(1), np.array([1]), (1,), "1"])
def test_a_label_may_be_a_numpy_number(favourable):
    frame = lender(500).assign(repaid=lambda table: (table.repaid == "yes") * 1)
    game = study(outcome={"favourable": favourable}, data={"seed": np.int64(3)}).game(frame)
    np.testing.assert_array_equal(game.true_rule, study(data={"seed": 3}).game(lender(500)).true_rule)
