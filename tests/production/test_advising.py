from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from fairstakes.cli.commands import app
from fairstakes.errors import DataError, InputError
from fairstakes.production.saved import load_rule
from fairstakes.rule.inputs import Input
from fairstakes.rule.levers import Lever
from fairstakes.rule.terms import Binned, Linear
from tests.production.by_hand import applicants, linear, odd_applicants, rule_of, scorecard


def lever(deviation, lowest, highest, better="higher", inverse_cost=1.0, **more):
    given = {"standard_deviation": deviation, "lowest": lowest, "highest": highest, "desirability": 1.0}
    return Lever(better=better, inverse_cost=inverse_cost, **given, **more)


LEVERS = {
    "income": lever(24_000, 0, 150_000, step=1000),
    "bureau": lever(80, 500, 800, step=1, causes={"used": -0.2}),
    "used": lever(0.3, 0, 1.1, "lower"),
    "age": lever(18, 18, 79, inverse_cost=0, step=1),
}


def applied(frame, advice):
    frame = frame.set_index("applicant").astype(dict.fromkeys(["bureau", "balance"], float))
    for change in advice.dropna(subset="feature").itertuples():
        if change.feature == "used":
            frame.loc[change.id, "balance"] = change.needed * frame.loc[change.id, "credit_limit"]
        else:
            assert frame.loc[change.id, change.column] == change.now
            frame.loc[change.id, change.column] = change.needed
    return frame.reset_index()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("make", [scorecard, linear])
def test_each_plan_gets_approved_and_everyone_else_is_told_why_not(make):
    rule, frame = make(levers=LEVERS), odd_applicants()
    before, advice = rule.score(frame).set_index("id"), rule.advise(frame)
    assert list(advice.id.unique()) == list(before.index[before.decision != "approve"])
    problems = advice.dropna(subset="problem").set_index("id").problem
    unscored = before.problem[before.decision == "not scored"]
    assert problems[unscored.index].tolist() == ["not scored: " + text for text in unscored]
    planned = advice.dropna(subset="feature")
    assert planned.id.nunique() > 80
    assert set(planned.feature) == {"income", "bureau", "used"}
    assert planned.column.isna().equals(planned.feature == "used")
    after = rule.score(applied(frame, advice)).set_index("id")
    assert set(after.decision[planned.id]) == {"approve"}


def one_feature(term, moves, seen, cut_off):
    return rule_of({"f": term}, inputs={"x": seen}, levers={"f": moves}, cut_off=cut_off)


def test_a_plan_stays_within_the_range_that_is_scored():
    term, seen = Linear(value="x", slope=1.0), Input(lowest=0, highest=50)
    frame = pd.DataFrame({"x": [10]})
    assert one_feature(term, lever(10, 0, 99, step=1), seen, 49.0).advise(frame).needed.tolist() == [50]
    (row,) = one_feature(term, lever(10, 0, 99, step=1), seen, 50.0).advise(frame).itertuples()
    assert row.problem == "no allowed changes get this applicant approved"


@pytest.mark.parametrize(
    ("value", "slope", "cut_off", "now", "needed", "cost"),
    [
        ("ln(1 + x)", 1.0, 5.0, 20, 148, np.log(149 / 21) ** 2 / 2),
        ("ln(1 + x)", 1.0, 5.0, 20.5, 147.5, np.log(148.5 / 21.5) ** 2 / 2),
        ("x / 1000", -1.0, -0.0025, 9, 2, 0.007**2 / 2),
        ("10 - x", 1.0, 7.5, 9, 2, 7**2 / 2),
        ("x > 0", -1.0, -0.5, 3, 0, 0.5),
    ],
)
def test_an_expression_of_one_column_is_advised_in_that_column(value, slope, cut_off, now, needed, cost):
    term = Linear(value=value, types={"x": "number"}, slope=slope)
    moves = lever(1, 0, 9, "higher" if slope > 0 else "lower", step=1.0 if ">" in value else None)
    rule = one_feature(term, moves, Input(lowest=0, highest=5000), cut_off)
    (row,) = rule.advise(pd.DataFrame({"x": [now]})).itertuples()
    assert (row.feature, row.column, row.now, row.needed) == ("f", "x", now, needed)
    assert row.cost == pytest.approx(cost)
    assert rule.score(pd.DataFrame({"x": [needed]})).decision.tolist() == ["approve"]


def test_an_expression_that_rises_and_falls_is_advised_in_its_own_values():
    term = Binned(value="abs(x - 40)", types={"x": "number"}, cuts=[5.0], points=[1.0, 0.0])
    rule = one_feature(term, lever(10, 0, 40, "lower", step=1), Input(lowest=0, highest=99), 0.5)
    (row,) = rule.advise(pd.DataFrame({"x": [20]})).itertuples()
    assert (row.now, row.needed, pd.isna(row.column)) == (20, 5, True)


def test_features_of_the_same_column_are_left_alone_and_named():
    terms = {name: Linear(value=name, types={"x": "number"}, slope=1.0) for name in ("x", "x * x")}
    rule = rule_of(terms, levers=dict.fromkeys(terms, lever(1, 0, 99)), cut_off=9.0)
    (problem,) = rule.advise(pd.DataFrame({"x": [1]})).problem
    assert "x, x * x cannot be changed apart" in problem


def test_a_table_with_no_refusals_gives_no_rows():
    rule = scorecard(levers=LEVERS, cut_off=0.0)
    for rows in (0, 30):
        advice = rule.advise(applicants().head(rows))
        assert (len(advice), *advice) == (0, "id", "feature", "now", "needed", "cost", "problem", "column")


def test_rules_and_tables_that_cannot_give_advice_say_why():
    with pytest.raises(InputError, match="Run the study again"):
        load_rule(Path(__file__).parents[1] / "stored/format-1/rule.json").advise(applicants())
    with pytest.raises(InputError, match="adjusted rule cannot advise"):
        scorecard(levers=LEVERS, form="adjusted").advise(applicants())
    with pytest.raises(DataError, match="far more blanks"):
        scorecard(levers=LEVERS).advise(applicants().assign(income=np.nan))


@pytest.fixture
def score(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rule.json").write_text(scorecard(levers=LEVERS).model_dump_json())

    def run(frame, advice="advice.csv"):
        frame.to_csv("new.csv", index=False)
        return CliRunner().invoke(app, ["score", "rule.json", "new.csv", "--advice", advice])

    return run


def test_the_file_holds_the_same_advice_and_keeps_text_as_text(score):
    frame = applicants().assign(applicant=lambda rows: "=" + rows.applicant)
    assert score(frame).exit_code == 0
    expected = scorecard(levers=LEVERS).advise(frame).assign(id=lambda rows: "'" + rows.id)
    pd.testing.assert_frame_equal(
        pd.read_csv("advice.csv", dtype={"problem": str}), expected, check_dtype=False
    )


@pytest.mark.parametrize("advice", ["decisions.csv", "new.csv", "advice.xlsx", "rule.json/advice.csv"])
def test_a_failure_leaves_the_earlier_files(score, advice):
    score(applicants())
    earlier = {path: path.read_bytes() for path in Path().iterdir() if path.name != "new.csv"}
    assert score(applicants(seed=1), advice).exit_code == 2
    assert {path: path.read_bytes() for path in Path().iterdir() if path.name != "new.csv"} == earlier
