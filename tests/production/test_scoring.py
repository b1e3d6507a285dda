import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from typer.testing import CliRunner

import fairstakes as fs
from fairstakes.cli.commands import app
from fairstakes.production.decision_file import write_decisions
from fairstakes.rule.inputs import Input
from fairstakes.rule.terms import Categorical, Linear
from tests.production.by_hand import applicants, linear, odd_applicants, rule_of, scorecard

PLAIN = {
    "applicant": "a",
    "income": 30_000,
    "bureau": 650,
    "balance": 500,
    "credit_limit": 1000,
    "age": 40,
    "home": "rented",
}
unlisted_labels = pytest.mark.filterwarnings("ignore:.*does not list")


def people(*changes):
    return pd.DataFrame([PLAIN | change for change in changes])


def saved(rule, folder):
    (folder / "rule.json").write_text(rule.model_dump_json(), encoding="utf-8")
    return folder / "rule.json"


def through_a_file(rule, frame, folder):
    frame.to_csv(folder / "new.csv", index=False)
    write_decisions(saved(rule, folder), [folder / "new.csv"], folder / "decisions.csv", lambda _: None)
    return pl.read_csv(folder / "decisions.csv", schema_overrides={"id": str}).to_pandas()


def test_a_scorecard_adds_up_as_by_hand():
    found = scorecard().score(
        people(
            {},
            {"income": 50_000, "bureau": 700, "balance": 350, "age": 60},
            {"income": 50_001, "bureau": 701, "balance": 351, "age": 61, "home": " OWNED"},
            {"income": None, "bureau": 9999, "home": None},
            {"bureau": -9, "home": "Family"},
            {"income": 60_000, "bureau": 9999, "balance": 900, "age": 20, "home": "owned"},
        )
    )
    assert (found.score - 500).tolist() == [77, 102, 149, 60, 63, 95]
    # The last is exactly on the cut-off.
    assert found.decision.tolist() == ["refuse", "approve", "approve", "refuse", "refuse", "refuse"]
    np.testing.assert_allclose(found.probability, 1 / (1 + np.exp(-0.5 - 0.01 * found.score)))


def test_a_linear_rule_adds_up_as_by_hand():
    found = linear().score(people({"income": 200_000, "balance": 1500}, {"income": None, "bureau": -9}))
    shared = 0.1 + 0.003 * (40 - 44.1) - 0.2
    expected = [shared + 1e-5 * 104_999.7 - 0.007 * 1.7 - 1.3 * 0.53, shared - 0.1 - 0.3 - 1.3 * 0.03]
    np.testing.assert_allclose(found.score, expected, atol=1e-12)


@unlisted_labels
@pytest.mark.parametrize("rule", [scorecard(), linear()], ids=["scorecard", "linear"])
def test_a_row_gets_one_result_alone_in_any_batch_and_from_any_container(rule, tmp_path, monkeypatch):
    frame = odd_applicants(300)
    expected = rule.score(frame)
    assert expected.decision.value_counts().min() > 30

    def check(found, rows=slice(None)):
        assert found.astype(object).fillna("").to_numpy().tolist() == (
            expected.iloc[rows].astype(object).fillna("").to_numpy().tolist()
        )

    frame.to_parquet(tmp_path / "new.parquet")
    for container in (pl.from_pandas(frame), pa.table(frame), tmp_path / "new.parquet", frame.astype(object)):
        check(rule.score(container))
    check(through_a_file(rule, frame, tmp_path))
    order = np.random.default_rng(0).permutation(len(frame))
    check(rule.score(frame.iloc[order]), order)
    for row in order[:15]:
        check(rule.score(frame.iloc[[row]]), [row])
    monkeypatch.setattr("fairstakes.production.scoring._MOST_ROWS", 47)
    check(rule.score(frame))


def test_many_terms_round_alike_for_one_row_and_for_many():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(10, 40))).add_prefix("x")
    rule = rule_of({name: Linear(value=name, slope=0.1) for name in frame})
    assert [rule.score(frame[at : at + 1]).score.item() for at in range(10)] == rule.score(
        frame
    ).score.tolist()


def test_an_index_is_kept_and_rows_are_numbered_without_an_id():
    frame = applicants(3).set_axis([7, 5, 9])
    found = scorecard(id=None).score(frame)
    assert (found.index.tolist(), found.id.tolist()) == ([7, 5, 9], ["1", "2", "3"])
    assert list(scorecard().score(frame[:0])) == list(found)


def test_a_row_that_cannot_be_scored_says_why_and_keeps_its_place(tmp_path):
    new = people({}, {"age": None}, {"age": "twelve"}, {"income": None}, {}, {"home": "own"})
    found = through_a_file(scorecard(), new.assign(applicant=["007", "=1+1", "c", "d", "-5", "@x"]), tmp_path)
    assert found.id.tolist() == ["007", "'=1+1", "c", "d", "-5", "'@x"]
    assert (found.decision == "not scored").tolist() == [False, True, True, False, False, True]
    assert found.problem[1] == "age is blank"
    assert "twelve" in found.problem[2]
    assert found.problem[5] == "home is 'own', a label that the study never saw"
    assert found.score.isna().tolist() == found.problem.notna().tolist()


@pytest.mark.parametrize("rule", [scorecard(), linear()], ids=["scorecard", "linear"])
def test_inputs_are_doubted_before_any_clip_or_arithmetic(rule):
    found = rule.score(
        people({"income": 999_999_999}, {"credit_limit": -999}, {"bureau": 1111}, {"bureau": 1000})
    )
    assert found.problem[:3].tolist() == [
        "income is outside the range that the study allows, 0 to 400000",
        "credit_limit is outside the range that the study allows, 0 to 50000",
        "bureau is outside the range that the study allows, 200 to 1000",
    ]
    assert (found.decision == "not scored").tolist() == [True, True, True, False]


def test_a_score_that_overflows_is_no_approval():
    found = rule_of({"x": Linear(value="x", slope=1e10)}).score(pd.DataFrame({"x": [1e300, 1.0]}))
    assert found.decision.tolist() == ["not scored", "approve"]


def test_an_unknown_label_of_an_open_list_is_scored_noted_and_counted():
    with pytest.warns(UserWarning, match="^2 of the rows scored had a label for home"):
        found = linear().score(
            people({"home": "family"}, {"home": "own"}, {"home": "x"}, {"home": "y", "age": None})
        )
    assert found.score[0] == found.score[1] == found.score[2]
    assert found.problem.fillna("").tolist()[:2] == [
        "",
        "home is 'own', a label that the rule does not list; scored as other",
    ]
    assert found.problem[3] == "age is blank"


def test_a_listed_label_that_looks_like_a_blank_is_a_label():
    rule = rule_of({"region": Categorical(value="region", labels=["na", "eu"], points=[1, 2])})
    found = rule.score(pd.DataFrame({"region": ["NA", "eu", "null"]}))
    assert found.score.fillna(-1).tolist() == [1, 2, -1]


def test_a_feed_that_has_gone_blank_is_refused_and_earlier_decisions_stay(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(scorecard(), tmp_path)
    applicants().assign(income=None, home=None).to_csv("new.csv", index=False)
    (tmp_path / "decisions.csv").write_text("earlier")
    refused = CliRunner().invoke(app, "score rule.json new.csv")
    assert refused.exit_code == 2
    assert "home (100% of rows, against 5% in the study), income (100% of rows, against 10%" in refused.stderr
    assert (tmp_path / "decisions.csv").read_text() == "earlier"
    allowed = CliRunner().invoke(app, "score rule.json new.csv --allow-blanks --json")
    assert json.loads(allowed.stdout)["not_scored"] == 0
    with pytest.raises(fs.DataError, match="allow_blanks=True"):
        scorecard().score("new.csv")
    assert len(scorecard().score("new.csv", allow_blanks=True)) == 400


def test_blanks_are_not_refused_where_chance_or_the_study_explains_them():
    frame = applicants()
    assert len(scorecard().score(frame[:20].assign(income=None))) == 20
    assert len(scorecard().score(frame.assign(income=frame.income.mask(frame.index < 60)))) == 400
    # These rows are not scored, so nothing happens to them in silence.
    assert (scorecard().score(frame.assign(age=None)).problem == "age is blank").all()


def test_one_blank_file_does_not_hide_among_sound_ones(tmp_path):
    applicants(1000).to_csv(tmp_path / "a.csv", index=False)
    applicants(50).assign(income=None).to_csv(tmp_path / "b.csv", index=False)
    with pytest.raises(fs.DataError, match=r"^b\.csv has far more blanks"):
        scorecard().score(tmp_path / "*.csv")


def test_a_changed_unit_is_noticed(recwarn):
    frame = applicants(200)
    scorecard().score(frame)
    assert not recwarn
    with pytest.warns(UserWarning, match=r"income is 1\.9 standard deviations below"):
        scorecard().score(frame.assign(income=frame.income / 1000))


def test_percent_signs_beside_numbers_a_hundred_times_as_large_are_refused():
    points = pd.DataFrame({"paid": [45, 80, 62]})
    signs = points.astype(str) + "%"

    def rule(mean, **term):
        return rule_of({"paid": Linear(value="paid", slope=1, **term)}, inputs={"paid": Input(mean=mean)})

    for fitted, new in ((rule(60), signs), (rule(0.6, percent_signs=True), points)):
        with pytest.raises(fs.InputError, match=r"paid.* has % signs"):
            fitted.score(new)
    assert (
        rule(0.6, percent_signs=True).score(points / 100).score.tolist()
        == rule(0.6).score(signs).score.tolist()
    )


def test_decisions_never_replace_an_input(tmp_path):
    applicants(6).to_csv(tmp_path / "new.csv", index=False)
    rule = saved(scorecard(), tmp_path)
    for out in (tmp_path / "new.csv", rule):
        with pytest.raises(fs.InputError, match="one of the inputs"):
            write_decisions(rule, [tmp_path / "new.csv"], out, lambda _: None)
