import numpy as np
import pandas as pd
import pytest
import sqlglot

import fairstakes as fs
from fairstakes.rule.inputs import Input
from fairstakes.rule.terms import Binned, Categorical, Linear
from fairstakes.schema import Reading
from tests.production.by_hand import linear, odd_applicants, rule_of, scorecard
from tests.production.test_stored import FOLDERS

pytestmark = pytest.mark.filterwarnings("ignore:.*does not list")
ODD_TEXTS = [
    "it's",
    'say "hi"',
    "back\\slash\\",
    "50%",
    "a_b",
    "{0}",
    "x'); DROP TABLE t; --",
    "Écrasé",
    "$1 ?",
    "na",
]


@pytest.fixture(params=["duckdb", "sqlite", "postgres"])
def agrees(request):
    """Checks that the database gives what `score` does, bit for bit and word for word."""
    run = request.getfixturevalue(f"in_{request.param}")

    def check(rule, frame, table="applicants"):
        expected = rule.score(frame, allow_blanks=True)
        found = run(frame, rule.to_sql(request.param, table), table)
        assert list(found) == ["id", "score", "decision", "reasons"]
        assert found.id.astype(str).tolist() == expected.id.tolist()
        assert found.decision.tolist() == expected.decision.tolist()
        np.testing.assert_array_equal(found.score.astype(float), expected.score)
        assert found.reasons.fillna("").tolist() == expected.reasons.fillna("").tolist()
        return found

    return check


@pytest.mark.parametrize("rule", [scorecard(), linear()], ids=["scorecard", "linear"])
def test_blanks_codes_boundaries_and_spellings(agrees, rule):
    assert agrees(rule, odd_applicants(1500)).decision.value_counts().min() > 150


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_stored_rules(agrees, folder):
    frame = pd.read_csv(folder / "simulated.csv", na_values="?")
    frame.loc[0, "education"] = -999
    assert agrees(fs.load_rule(folder / "rule.json"), frame).decision[0] == "not scored"


def test_a_score_on_the_cut_off_is_refused(agrees):
    frame = odd_applicants(50)
    score = linear().score(frame).score.dropna()
    for cut_off, decision in ((score.iloc[0], "refuse"), (np.nextafter(score.iloc[0], -9), "approve")):
        assert agrees(linear(cut_off=cut_off), frame).decision[score.index[0]] == decision


def test_names_and_labels_stay_text(agrees):
    points = list(range(len(ODD_TEXTS)))
    features = {
        text: Categorical(value=text, types={text: "text"}, labels=ODD_TEXTS, points=points, average=7)
        for text in ODD_TEXTS
    }
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({text: rng.choice([*ODD_TEXTS, "ÉCRASÉ", " IT'S "], 60) for text in ODD_TEXTS})
    found = agrees(rule_of(features, cut_off=50.0), frame, table="odd \"t`able'")
    assert set(found.decision) == {"approve", "refuse"}


def test_spaces_quotes_and_dashes_of_any_kind(agrees):
    term = Categorical(
        value="job", labels=["own  business", "chef’s aide", "part-time"], points=[1, 2, 3], blank=4
    )
    cells = [
        "Own business",
        "own \t  business\r\n",
        "\xa0chef's\xa0aide",
        "CHEF’S AIDE",
        "part–time",
        "\t",
        "\tNA",
    ]
    found = agrees(rule_of({"job": term}), pd.DataFrame({"job": [*cells, "ownbusiness"]}))
    assert found.score.fillna(0).tolist() == [1, 1, 2, 2, 3, 4, 4, 0]


@pytest.mark.parametrize("held", ["number", "text"])
def test_labels_that_are_numbers(agrees, held):
    term = Categorical(
        value="grade", types={"grade": held}, labels=["1", "2.5"], points=[1, -1], known=["10"]
    )
    cells = [1.0, 2.5, 10.0, 3.0, np.nan] if held == "number" else ["1.0", "2.50", "010", "3", None]
    found = agrees(rule_of({"grade": term}), pd.DataFrame({"grade": cells}))
    assert found.decision.tolist() == ["approve", "refuse", "refuse", "not scored", "not scored"]


def test_words_among_numbers(agrees):
    banded = "CASE ratio WHEN '<20%' THEN 15 ELSE ratio END"
    features = {
        "ratio": Binned(value=banded, types={"ratio": "mixed"}, cuts=[20], points=[5, -5], blank=1),
        "term": Linear(value="term", types={"term": "mixed"}, slope=0.01, blank=0),
    }
    frame = pd.DataFrame(
        {
            "ratio": ["<20%", " 36 ", "Exempt", None, "pending", "36", "36", "36"],
            "term": ["12", "-1", "NA", "exempt", "12", "soon", "9999", "-1.0"],
        }
    )
    rule = rule_of(features, reading=Reading(missing=["Exempt", "-1"]), inputs={"term": Input(highest=480)})
    assert (agrees(rule, frame).decision == "not scored").tolist() == [False] * 4 + [True] * 3 + [False]


def test_a_wide_rule(agrees):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(20, 130))).add_prefix("x")
    terms = {name: Linear(value=name, types={name: "number"}, slope=rng.normal()) for name in frame}
    assert set(agrees(rule_of(terms), frame).decision) == {"approve", "refuse"}


def test_one_feature_and_a_refusal_above_the_average(agrees):
    rule = rule_of({"x": Linear(value="x", slope=1, clip=[0, np.finfo(float).max])}, cut_off=5.0)
    assert agrees(rule, pd.DataFrame({"x": [-1, 2.5, 7]})).reasons[1] == "x too low (points lost: 0.000)"


@pytest.mark.parametrize("dialect", ["snowflake", "bigquery", "spark"])
def test_the_other_dialects_parse_and_mean_the_same_once_translated(dialect, in_duckdb):
    frame = odd_applicants(300)
    for rule in (scorecard(), linear()):
        (translated,) = sqlglot.transpile(rule.to_sql(dialect), read=dialect, write="duckdb")
        assert in_duckdb(frame, translated).decision.tolist() == rule.score(frame).decision.tolist()


def test_what_cannot_be_written_is_refused():
    with pytest.raises(fs.InputError, match="Give one of duckdb, sqlite"):
        scorecard().to_sql("oracle")
    with pytest.raises(fs.InputError, match="names no id"):
        scorecard(id=None).to_sql("bigquery")
    assert "`loan no` AS id" in scorecard(id=None).to_sql("bigquery", id="loan no")
    pattern = Linear(value="regexp_matches(job, '^a')", types={"job": "text"}, slope=1)
    with pytest.raises(fs.InputError, match=r"features\.job.* cannot be written for sqlite"):
        rule_of({"job": pattern}).to_sql("sqlite")


@pytest.mark.parametrize("dialect", ["duckdb", "sqlite", "postgres"])
@pytest.mark.parametrize(("yes", "no"), [("Yes", "no"), ("Y", "n"), ("true", "false")])
def test_labels_of_yes_and_no_are_found_in_a_boolean_column(request, dialect, yes, no):
    term = Categorical(value="owner", labels=[yes], points=[5], other=-3, known=[no], types={"owner": "text"})
    frame = pd.DataFrame({"owner": [True, False, True]})
    found = request.getfixturevalue(f"in_{dialect}")(frame, rule_of({"owner": term}).to_sql(dialect))
    assert found.score.tolist() == [5, -3, 5] == rule_of({"owner": term}).score(frame).score.tolist()
    assert found.reasons[1].startswith(f"owner is {no} (")
