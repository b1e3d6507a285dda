import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import fairstakes as fs
from fairstakes.study.scoring.decisions import write_decisions
from tests.study.lenders import FEATURES, lender, study

STORED = Path(__file__).parents[2] / "stored"


@pytest.fixture(scope="module")
def results():
    features = {"savings": {"fill": "median", "clip": [0, float("inf")]}}
    return study(data={"id": "applicant", "holdout": 0}, features=features).run(lender())


@pytest.fixture(scope="module")
def rule_path(results, tmp_path_factory):
    return results.save(tmp_path_factory.mktemp("out"))[-1]


def through_a_file(rule_path, frame, folder):
    frame.to_csv(folder / "new.csv", index=False)
    write_decisions(rule_path, [folder / "new.csv"], folder / "decisions.csv", lambda _: None)
    return pd.read_csv(folder / "decisions.csv", dtype={"id": str})


def test_the_file_the_frame_and_the_study_agree_on_every_row(results, rule_path, tmp_path):
    frame = lender()
    new = frame.drop(columns=["sex", "repaid"])
    decided = fs.load_rule(rule_path).score(new)
    for other in (
        through_a_file(rule_path, new, tmp_path),
        fs.load_rule(rule_path).score(pl.from_pandas(new)),
    ):
        columns = ["id", "score", "probability", "decision", "reasons"]
        pd.testing.assert_frame_equal(other[columns], decided[columns], rtol=1e-13)
    standardised = (frame[FEATURES] - frame[FEATURES].mean()) / frame[FEATURES].std(ddof=0)
    np.testing.assert_allclose(decided.score, standardised @ results.chosen.rule, atol=1e-12)
    reported = results.document.frontier[results.document.chosen].approval_rate
    assert (decided.decision == "approve").mean() == pytest.approx(reported, abs=1e-12)
    assert decided.probability.mean() == pytest.approx((frame.repaid == "yes").mean())


def test_reasons_are_the_features_that_cost_the_most_points(results):
    frame = lender().set_index(np.arange(4000) * 2)
    decided = results.saved_rule.score(frame)
    earned = (frame[FEATURES] - frame[FEATURES].mean()) * results.document.frontier[
        results.document.chosen
    ].points
    for at in decided.index[decided.decision == "refuse"][:200]:
        worst = earned.loc[at].sort_values()[:4]
        assert decided.reasons[at] == "; ".join(worst[worst < 0].index)
    assert decided.reasons[decided.decision == "approve"].isna().all()


def test_a_row_that_cannot_be_scored_says_why_and_keeps_its_place(rule_path, tmp_path):
    new = lender(6).astype(object).assign(applicant=["007", "=1+1", "c", "d", "-5", "@x"])
    new.loc[1, "education"], new.loc[2, "education"], new.loc[3, "savings"] = None, "twelve", None
    decided = through_a_file(rule_path, new, tmp_path)
    assert decided.id.tolist() == ["007", "'=1+1", "c", "d", "-5", "'@x"]
    assert (decided.decision == "not scored").tolist() == [False, True, True, False, False, False]
    assert decided.problem[1] == "education is blank"
    assert "twelve" in decided.problem[2]
    assert decided.score.isna().tolist() == decided.problem.notna().tolist()


def test_a_label_that_the_study_never_saw_is_not_scored_as_the_baseline():
    frame = lender().assign(home=np.resize(["owned", "rented", "other"], 4000))
    rule = study(features={"home": {"categories": ["owned"]}}).run(frame).saved_rule
    decided = rule.score(frame[:4].assign(home=["OWNED", "Other", "own", None]))
    assert decided.problem.fillna("").tolist() == [
        "",
        "",
        "home is 'own', a label that the study never saw",
        "home is blank",
    ]


def test_a_value_far_outside_the_studys_range_is_not_scored(results):
    decided = results.saved_rule.score(lender(3).assign(education=[-999, 30, 12]))
    assert (decided.decision == "not scored").tolist() == [True, False, False]
    assert decided.problem[0] == "education is far outside the range that the study saw"


@pytest.mark.parametrize("row", range(8))
@pytest.mark.filterwarnings("ignore:On average")
def test_every_row_of_the_study_is_in_range_held_out_or_not(row):
    frame = lender(400).assign(savings=lambda table: table.savings.mask(table.index == row, 1e9))
    assert study(fairness={"confidence": False}).run(frame).saved_rule.score(frame).problem.isna().all()


def test_a_changed_unit_is_noticed(results, recwarn):
    new = lender(200, seed=1)
    results.saved_rule.score(new)
    assert not recwarn
    with pytest.warns(UserWarning, match="on_time_share is .* standard deviations below"):
        results.saved_rule.score(new.assign(on_time_share=new.on_time_share / 100))


def test_percent_signs_beside_numbers_a_hundred_times_as_large_are_refused(tmp_path):
    fractions = lender(600).assign(on_time_share=lambda table: table.on_time_share.round(2))
    points = fractions.assign(on_time_share=(100 * fractions.on_time_share).round())
    signs = points.assign(on_time_share=points.on_time_share.astype(str) + "%")
    for name, frame in {"a": points, "b": signs, "c": points, "d": fractions}.items():
        frame.to_csv(tmp_path / f"{name}.csv", index=False)
    for fitted, new in ((points, signs), (signs, points)):
        with pytest.raises(fs.InputError, match=r"on_time_share.* has % signs"):
            study().run(fitted).saved_rule.score(new)
    for names in ("[ab]", "[bc]"):
        with pytest.raises(fs.InputError, match=r"b\.csv has % signs"):
            study(data={"path": tmp_path / f"{names}.csv"}).run()
    rule = study(data={"path": tmp_path / "[bd].csv"}).run().saved_rule
    np.testing.assert_allclose(rule.score(tmp_path / "b.csv").score, rule.score(fractions).score)


def test_decisions_never_replace_an_input(rule_path, tmp_path):
    lender(6).to_csv(tmp_path / "new.csv", index=False)
    for out in (tmp_path / "new.csv", rule_path):
        with pytest.raises(fs.InputError, match="one of the inputs"):
            write_decisions(rule_path, [tmp_path / "new.csv"], out, lambda _: None)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2, "novelty": 1}, "format 2, from a newer fairstakes"),
        ({"cut_off": "high"}, "changed or damaged. cut_off: should be a valid number"),
        ({"features": {"a": {"points": [1, 2], "means": [0]}}}, "features.a: needs points and a mean"),
    ],
)
def test_a_bad_rule_is_refused(rule_path, tmp_path, change, message):
    (tmp_path / "rule.json").write_text(json.dumps(json.loads(rule_path.read_bytes()) | change))
    with pytest.raises(fs.InputError, match=message):
        fs.load_rule(tmp_path / "rule.json")


def test_another_file_is_not_taken_for_a_rule(rule_path):
    for name, message in (("results.json", "not a saved rule"), ("frontier.csv", "not valid JSON")):
        with pytest.raises(fs.InputError, match=message):
            fs.load_rule(rule_path.with_name(name))


def test_an_expression_in_a_rule_cannot_read_a_file(rule_path, tmp_path):
    (tmp_path / "secret.csv").write_text("a\n1\n")
    content = json.loads(rule_path.read_bytes())
    content["features"]["age"]["value"] = f"(SELECT a FROM '{tmp_path / 'secret.csv'}')"
    (tmp_path / "rule.json").write_text(json.dumps(content))
    with pytest.raises(fs.InputError, match=r"features\.age"):
        fs.load_rule(tmp_path / "rule.json").score(lender(6))


@pytest.mark.parametrize("folder", sorted(STORED.glob("format-*")), ids=lambda folder: folder.name)
def test_stored_files_of_every_format_still_open(folder):
    """These files are never regenerated: they stand for what users have on disk."""
    rule = fs.load_rule(folder / "rule.json")
    found, expected = rule.score(pd.read_csv(folder / "simulated.csv")), pd.read_csv(folder / "decisions.csv")
    np.testing.assert_allclose(found.score, expected.score, atol=1e-12)
    assert found.decision.tolist() == expected.decision.tolist()
    again = fs.Study.load(folder / "study.toml").run().saved_rule
    assert again.fingerprint == rule.fingerprint
    for name, term in rule.features.items():
        np.testing.assert_allclose(again.features[name].points, term.points, rtol=1e-3, atol=1e-9)
