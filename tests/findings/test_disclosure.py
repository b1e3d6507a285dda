"""What someone who holds the four files, and knows everyone else, can learn of a few people."""

import numpy as np
import pytest

import fairstakes as fs
from tests.study.lenders import PAPER, approved, assert_same, codes, lender, study, unequal_lender

WELFARE = {"income": "income", "loan": 5000}
FORMS = [{}, {"rule": {"form": "scorecard"}}, {"fairness": PAPER}]


def written(results, folder):
    return "".join(path.read_text(encoding="utf-8") for path in results.save(folder)).casefold()


def changed(frame, rows):
    """These people with other features, the other outcome and another income."""
    frame = frame.copy()
    frame.loc[rows, ["savings", "education", "on_time_share", "income"]] = 9000, 11, 0.8, 31_000
    frame.loc[rows, "repaid"] = frame.repaid[rows].map({"yes": "no", "no": "yes"})
    return frame


@pytest.mark.parametrize("tables", FORMS)
def test_no_label_that_fewer_than_ten_hold_is_written(tables, tmp_path):
    frame = lender(2000).assign(job=np.resize(["clerk", "driver", "nurse"], 2000), post="none")
    frame.loc[0:3, "job"] = ["Rare listed", "Rare unlisted", "Rare unfinished", "Rare dropped"]
    frame.loc[2, "repaid"], frame.loc[3, "sex"] = None, "Rare group"
    frame.loc[4, ["sex", "savings"]] = "Rare blank", np.nan
    frame.loc[5:13, "post"] = "Rare nine"
    # One person with many rows is still one person.
    frame.loc[20:39, ["applicant", "job"]] = "A0", "Rare regular"
    listed = ["clerk", "Rare listed", "Rare unfinished", "Rare dropped", "Rare regular"]
    features = {"job": {"categories": listed}, "post": {"categories": ["Rare nine"]}}
    features["savings"] = {"caused_by": ["job = clerk", "job = Rare listed", "post"]}
    today = {"points": {"savings": 0.001, "job = clerk": 1, "job = Rare listed": 5, "post = Rare nine": 1}}
    plain = study(**tables, features=features, scorecard=today, welfare=WELFARE, data={"id": "applicant"})
    results = plain.run(frame)
    text = written(results, tmp_path) + written(plain.audit(frame), tmp_path)
    assert "clerk" in text
    assert [
        label
        for label in {*frame.job, *frame.sex, *frame.post}
        if label[:4] == "Rare" and label.casefold() in text
    ] == []
    assert results.document.checks.rare_labels == ["job", "post"]
    # The study that the files hold still runs.
    (tmp_path / "again.toml").write_text(results.document.method.study, encoding="utf-8")
    assert_same(fs.Study.load(tmp_path / "again.toml").run(frame), results)


@pytest.mark.parametrize(
    ("labels", "tables"),
    [
        (["other"], {"data": {"weight": "w"}}),
        (["other"] * 9 + ["not given"] * 20, {"groups": {"unknown": "not given"}}),
        # A pool of twenty, nearly all of whose weight is one person's.
        (["other"] + ["another"] * 19, {"data": {"weight": "w"}}),
    ],
)
def test_no_figure_depends_on_a_person_in_a_tiny_group(labels, tables):
    frame = lender(2000).assign(w=lambda table: np.where(table.index == 0, 500, 1.0))
    frame.loc[: len(labels) - 1, "sex"] = labels
    plain = study(data={"holdout": 0}, welfare=WELFARE).replace(**tables)
    first, second = plain.run(frame), plain.run(changed(frame, [0]))
    assert_same(first, second, tolerance=0)
    assert first.saved_rule.model_dump(exclude={"fingerprint"}) == second.saved_rule.model_dump(
        exclude={"fingerprint"}
    )
    assert first.rows.used < 2000


def test_two_splits_never_tell_a_few_people_apart():
    frame = lender(2000).assign(tenure=lambda table: np.where(table.index % 2, 10, 30))
    frame.loc[0, "tenure"] = 20
    plain = study(groups=[{"by": "tenure > 15"}, {"by": "tenure > 25"}], data={"holdout": 0})
    first = plain.run(frame)
    assert_same(first, plain.run(changed(frame, [0])), tolerance=0)
    assert (first.rows.used, [each.rows for each in first.rows.left_out]) == (1999, [None])


@pytest.mark.parametrize(("held_out", "counted_on"), [(1, "all"), (10, "held-out")])
def test_two_splits_never_tell_a_few_held_out_people_apart(held_out, counted_on):
    frame = lender(2000).assign(
        tenure=lambda table: np.where(table.index % 2, 10, 30), late=lambda table: table.index < 500
    )
    frame.loc[500 - held_out : 520, "tenure"] = 20
    results = study(groups=[{"by": "tenure > 15"}, {"by": "tenure > 25"}], data={"holdout": "late"}).run(
        frame
    )
    assert (results.rows.used, {split.counted_on for split in results.document.splits}) == (
        2000,
        {counted_on},
    )


def test_small_cells_that_no_figure_singles_out_are_kept():
    frame = unequal_lender(2000)
    frame.loc[(frame.race == "blue") & (frame.index > 12), "sex"] = "male"
    assert 0 < len(frame.query("race == 'blue' and sex == 'female'")) < 10
    assert study(groups=[{"by": "sex"}, {"by": "race"}]).run(frame).rows.used == 2000


@pytest.mark.parametrize("holdout", ["applicant < 'A000500'", "applicant > 'A000500'"])
def test_a_compared_group_that_is_mostly_one_person_is_refused(holdout):
    frame = lender(2000).assign(w=lambda table: np.where(table.index == 0, 1e5, 1.0))
    with pytest.raises(fs.DataError, match=f"One person has most of the weight of '{frame.sex[0]}'"):
        study(data={"weight": "w", "holdout": holdout}).run(frame)


def test_held_out_rows_that_are_mostly_one_person_are_not_counted_alone():
    frame = lender().assign(
        w=lambda table: np.where(table.index == 0, 400, 1.0), late=lambda table: table.index < 400
    )
    assert study(data={"weight": "w", "holdout": "late"}).run(frame).document.splits[0].counted_on == "all"
    assert study(data={"holdout": "late"}).run(frame).document.splits[0].counted_on == "held-out"


@pytest.mark.parametrize("tables", FORMS)
def test_a_flag_that_one_person_holds_gets_no_points(tables):
    frame = lender(2000).assign(judge=lambda table: (table.index == 0) * 1)
    results = study(**tables, data={"holdout": 0}, features={"judge": {}}).run(frame)
    scores = results.chosen.score(frame.iloc[[0, 0]].assign(judge=[0, 1])).score
    assert scores.iloc[0] == scores.iloc[1]
    assert "constant-feature" in codes(results)
    assert {comparison.drivers[-1] for comparison in results.document.comparisons} == {0}


def test_a_bin_or_a_code_that_one_person_holds_has_no_points_or_outcomes_of_its_own():
    frame = lender(2000)
    frame.loc[0, "savings"], frame.loc[1, "savings"] = 60_000, -9
    features = {"savings": {"bins": [10_000, 15_000, 50_000], "special": -9, "shape": "free"}}
    results = study(rule={"form": "scorecard"}, data={"holdout": 0}, features=features).run(frame)
    bins = next(feature.bins for feature in results.document.card if feature.name == "savings")
    assert [each.name for each in bins][2:] == ["x > 15,000", "code -9"]
    # The smallest other bin is hidden too, or the total would give the code's outcome.
    assert [each.outcome_rate is None for each in bins] == [True, False, False, True]
    term = results.unconstrained.saved_rule.features["savings"]
    assert term.special_points == [term.points[1]]


def test_a_person_with_no_income_is_not_found_by_subtraction():
    frame = unequal_lender(2000).assign(income=lambda table: table.income.mask(table.index == 0))
    results = study(data={"holdout": 0}, welfare=WELFARE).run(frame)
    chosen, decisions = results.document.welfare.rules[1], approved(results.chosen, frame)
    for stake in chosen.by_group:
        assert stake.people * stake.approval_rate == pytest.approx(decisions[frame.sex == stake.name].sum())
    assert sum(stake.people * stake.approval_rate for stake in chosen.by_income) == pytest.approx(
        decisions.sum()
    )


def test_a_few_gains_are_hidden_with_their_complement():
    frame = unequal_lender().assign(today=lambda table: table.savings / 4000 + 12 * table.on_time_share)
    frame.loc[:119, "race"] = "orange"
    results = study(groups={"by": "race"}, data={"holdout": 0}, scorecard={"value": "today"}).run(frame)
    gained = (
        (approved(results.unconstrained, frame) > approved(results.today, frame)).groupby(frame.race).sum()
    )
    assert 0 < gained["orange"] < 10 <= gained.drop("orange").min()
    hidden = results.unconstrained.to_frame().set_index("group").gained.isna()
    assert set(hidden.index[hidden]) == set(gained.nsmallest(2).index)
