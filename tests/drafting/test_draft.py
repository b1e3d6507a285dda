"""The draft as a whole, and the options of init."""

import sys
import tomllib
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import typer.core
from typer.testing import CliRunner

from fairstakes.cli.commands import app
from fairstakes.drafting import toml_text
from fairstakes.errors import InputError
from tests.drafting.drafts import applicants, drafted, values_of

ADULT = (
    "age workclass fnlwgt education education-num marital-status occupation relationship race sex "
    "capital-gain capital-loss hours-per-week native-country income"
)


def export(size=2000):
    """A simulated lender's table, with one column of each awkward kind."""
    generator = np.random.default_rng(1)
    pick = lambda *labels: generator.choice(labels, size)  # noqa: E731
    income, sex = np.round(generator.lognormal(4, 0.3, size)), pick("F", "M", "F", "M", "Prefer not to say")
    good = np.log(income) - 3.5 > generator.logistic(size=size)
    return pd.DataFrame(
        {
            "Ref": np.arange(size) + 70_000,
            "Applicant": [f"Person {number}" for number in range(size)],
            "applied": pd.date_range("2025-01-01", periods=size).strftime("%d/%m/%Y"),
            "opened": 45_000 + generator.integers(0, 900, size),
            "zip": pick("02134", "10001"),
            "Marital Status": pick("a", "b"),
            "household": pick("Married", "Divorced", "Single"),
            "title": np.where(sex == "F", "Ms", np.where(sex == "M", "Mr", "Mx")),
            "income": income,
            "savings": np.round(generator.lognormal(8, 2, size), 2),
            "debt": np.where(np.arange(size) % 10, generator.integers(0, 900, size).astype(str), "?"),
            "bureau": np.where(np.arange(size) % 10, generator.integers(20, 90, size), -999),
            "tenure": pick("< 1 year", "1 year", "5 years", "10+ years"),
            "purpose_code": pick(1, 1, 2, 7),
            "cards": pick(0, 1, 2, 3),
            "cards_in_words": None,
            "home": pick("owns", "owns", "OWNS ", "rents", "?"),
            "age": generator.integers(20, 70, size),
            "currency": "USD",
            "rate": np.where(good, generator.normal(5, 1, size), np.nan),
            "arrears": np.where(good, 0, generator.lognormal(5, 1, size)),
            "closed_as": np.where(good, "settled", pick("sold", "written off")),
            "branch_code": generator.integers(100, 400, size),
            "sex": sex,
            "repaid": np.where(good, "yes", "no"),
        }
    ).assign(cards_in_words=lambda frame: frame["cards"].map(dict(enumerate(["nil", "one", "two", "three"]))))


def test_an_ordinary_export(tmp_path):
    draft = drafted(tmp_path, export(), income="income", loan="10000")
    tables, features = draft.tables, draft.features
    assert tables["data"] == {"path": "../loans.csv", "missing": ["?"], "id": "Ref", "holdout": 0.25}
    assert tables["groups"]["unknown"] == ["Prefer not to say"]
    assert tables["rule"] == {"form": "scorecard"}
    assert tables["welfare"] == {"income": '"income" * 1000', "loan": 10000, "utility": "log"}
    assert features.pop("savings")["clip"][1] < export()["savings"].max()
    assert "WHEN '10+ years' THEN 10.5" in features.pop("tenure")["value"]
    assert sorted(features["purpose_code"].pop("categories")) == ["2", "7"]
    assert features == {
        "income": {},
        "debt": {"fill": "apart"},
        "bureau": {"special": [-999]},
        "purpose_code": {"label": "Purpose code", "cost": "fixed"},
        "cards": {},
        "home": {"categories": ["rents"], "cost": "fixed", "fill": "apart"},
        "age": {"cost": "fixed"},
    }
    expected = {
        "Ref": "identifier",
        "Applicant": "labels are rare",
        "applied": "a date",
        "opened": "a date",
        "zip": "place",
        "Marital Status": "marital status",
        "household": "marital status",
        "title": "tells the groups of sex apart",
        "cards_in_words": "same information as cards",
        "currency": "same in every row",
        "branch_code": "labels are rare",
        "rate": "gives the outcome away",
        "arrears": "gives the outcome away",
        "closed_as": "gives the outcome away",
    }
    assert {
        name: expected[name] for name, reason in draft.reasons.items() if expected[name] in reason
    } == expected
    assert draft.run().rows.used == 2000


def test_a_numeric_outcome(tmp_path):
    frame = export()[["income", "savings", "cards", "sex"]].assign(monthly=lambda frame: frame["income"] / 12)
    draft = drafted(tmp_path, frame.assign(curved=frame["income"] ** 4), outcome="income", favourable=[])
    assert draft.tables["outcome"] == {"value": "income"}
    assert [name for name, reason in draft.reasons.items() if "outcome away" in reason] == [
        "monthly",
        "curved",
    ]
    assert draft.run().rows.used == 2000


def test_further_outcome_labels_are_listed_for_review(tmp_path):
    frame = export()[["income", "sex", "closed_as"]]
    options = {"outcome": "closed_as", "favourable": ["Settled"]}
    draft = drafted(tmp_path, frame, **options)
    assert draft.tables["outcome"]["unfavourable"] == ["sold", "written off"]
    assert "Are 'sold' and 'written off' all bad outcomes?" in draft.asked
    draft = drafted(tmp_path, frame, **options, unfavourable=["sold"])
    assert draft.run().rows.used == (frame["closed_as"] != "written off").sum()


def test_group_crosses_and_each_also_is_a_split(tmp_path):
    frame = export()[["income", "home", "zip", "age", "sex", "repaid"]]
    draft = drafted(tmp_path, frame, group=["sex", "zip"], also=["age >= 62", "home"], where="income > 40")
    assert [split["by"] for split in draft.tables["groups"]] == [["sex", "zip"], ["age >= 62"], ["home"]]
    assert list(draft.features) == ["income"]
    assert draft.run().rows.used == ((frame["income"] > 40) & (frame["home"] != "?")).sum()


def test_where_decides_what_is_drafted(tmp_path):
    frame, generator = applicants()
    frame["product"] = generator.choice(["card", "loan"], 3000)
    frame["limit"] = np.where(frame["product"] == "card", generator.integers(1, 50, 3000), -999)
    assert drafted(tmp_path, frame).features["limit"] == {"special": [-999]}
    draft = drafted(tmp_path, frame, where="product = 'card'")
    assert (draft.features["limit"], draft.reasons) == ({}, {"product": "the same in every row"})


@pytest.mark.parametrize("with_outcome", [True, False])
@pytest.mark.parametrize("today", ["points", "risk", "pd", "chance"])
def test_todays_score_is_turned_so_that_higher_is_better(tmp_path, today, with_outcome):
    frame, _ = applicants(1200)
    log_odds = 2 * np.log(frame["income"]) - 2 * frame["debt"] - 6.3
    chance = 1 / (1 + np.exp(-log_odds))
    frame[today] = {"points": log_odds, "risk": -log_odds, "pd": 1 - chance, "chance": chance}[today]
    options = {} if with_outcome else {"outcome": None, "favourable": []}
    rows = frame.assign(band=100 * log_odds).drop(columns=[] if with_outcome else "repaid")
    draft = drafted(tmp_path, rows, today=today, **options)
    np.testing.assert_allclose(values_of(draft.tables["scorecard"]["value"], frame), log_odds, atol=1e-3)
    assert list(draft.features) == ["income", "debt"]
    assert ("outcome" in draft.tables, 'form = "adjusted"' in draft.said) == (with_outcome, with_outcome)
    assert ("score better today?" in draft.asked) != with_outcome
    (cut_off,) = [line for line in draft.text.splitlines() if line.startswith("# cut_off")]
    assert ("in log-odds" in cut_off) == (today in ("pd", "chance"))
    assert ("for a chance of 0.25" in cut_off) == (today == "pd")


def test_a_small_table_gets_a_simple_rule(tmp_path):
    frame, generator = applicants(120)
    frame = frame.assign(**{f"noise{at}": generator.normal(size=120) for at in range(30)})
    draft = drafted(tmp_path, frame)
    assert draft.tables["rule"] == {"form": "linear"}
    assert {"income", "debt"} < set(draft.features)
    assert len(draft.features) == (frame["repaid"] == "no").sum() // 5
    # Two groups of about 60: 1.96 × √(2 × 0.25 / 60).
    assert "can show little: approval rates that differ by up to 18 points" in draft.said
    assert draft.run().rows.used == 120


def test_the_draft_of_a_tiny_table_runs(tmp_path):
    draft = drafted(tmp_path, applicants(50)[0])
    assert (draft.tables["data"]["holdout"], draft.tables["groups"]["min_size"]) == (0, 10)
    assert draft.run().rows.fitted == 50


def test_many_groups_leave_room_for_fewer_features(tmp_path):
    frame, generator = applicants()
    noise = pd.DataFrame(generator.normal(size=(3000, 60)).round(2)).add_prefix("noise")
    draft = drafted(tmp_path, frame.join(noise).assign(sex=frame.index % 100))
    assert len(draft.features) == 50
    assert {"income", "debt"} < set(draft.features)


def test_the_dots_of_sas_and_stata_are_blanks(tmp_path):
    frame = applicants()[0].astype(str)
    frame.loc[:99, "repaid"], frame.loc[100:199, "sex"] = ".", "."
    frame.loc[200:299, "income"], frame.loc[300:399, "income"] = ".", ".a"
    draft = drafted(tmp_path, frame)
    assert draft.tables["outcome"] == {"value": "repaid", "favourable": "yes"}
    assert draft.tables["groups"] == {"by": ["sex"], "shrinkage": 0.25}
    assert draft.features["income"] == {"fill": "apart"}
    assert draft.run().rows.used == 2800


def test_a_name_that_two_columns_share_is_left_out(tmp_path):
    frame, _ = applicants()
    draft = drafted(tmp_path, pd.concat([frame, frame["debt"]], axis=1))
    assert draft.reasons == {"debt": "several columns have this name"}


def test_the_terminal_says_what_was_found_and_what_to_do(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    export().to_csv("loans.csv", index=False)
    line = (
        "init loans.csv --outcome repaid --favourable yes --group sex --also 'age >= 62' --where 'cards < 3'"
    )
    lines = CliRunner().invoke(app, line, catch_exceptions=False).stdout.splitlines()
    assert lines[0].startswith(f"Read {(export()['cards'] < 3).sum():,} rows.")
    assert lines[-1].endswith("fairstakes run study.toml")
    assert len(lines) <= 8
    audit = CliRunner().invoke(app, "init loans.csv --today bureau --group sex --out audit.toml")
    assert audit.stdout.endswith("fairstakes audit audit.toml\n")


def test_on_windows_a_pattern_reaches_the_reader_whole(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed in range(2):
        applicants(100, seed)[0].to_parquet(f"part{seed}.parquet")
    monkeypatch.setattr(typer.core, "os", SimpleNamespace(name="nt", environ={}))
    line = "fairstakes init *.parquet --outcome repaid --favourable yes --group sex"
    monkeypatch.setattr(sys, "argv", line.split())
    app(standalone_mode=False)
    assert tomllib.loads((tmp_path / "study.toml").read_text("utf-8"))["data"]["path"] == "*.parquet"


def test_users_text_stays_text(tmp_path):
    nasty = "x\"]\n[welfare] # ''' \\ \x7f\u202e"
    frame = export()[["income", "home", "zip", "tenure", "sex", "repaid"]].replace("rents", nasty)
    frame = frame.rename(columns={"income": nasty, "zip": f"zip {nasty}", "tenure": 'a"b'})
    draft = drafted(tmp_path, frame.replace("owns", "owns\n[decision]"))
    assert set(draft.tables) == {"title", "data", "outcome", "groups", "rule", "features", "fairness"}
    assert list(draft.features) == [nasty, "home", 'a"b']
    assert nasty in draft.features["home"]["categories"]
    assert draft.run().rows.used == 2000


def test_any_text_survives_as_toml():
    generator = np.random.default_rng(0)
    for _ in range(2000):
        text = "".join(generator.choice(list("'''\"\\\n#a é\x7f\U0001f600"), generator.integers(0, 7)))
        line = toml_text.setting(toml_text.key(text), text, text)
        assert tomllib.loads(line) == {text: text}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"outcome": "repayed"}, "--outcome: loans.csv has no column 'repayed'. Write 'repaid'"),
        ({"favourable": ["good"]}, "no row has 'good'. The labels of repaid are 'yes', 'no'"),
        ({"favourable": []}, "--favourable is required"),
        ({"favourable": ["yes", "no"]}, "every row of repaid is favourable"),
        ({"unfavourable": ["YES"]}, "both --favourable and --unfavourable"),
        ({"group": ["Ref"]}, "past the limit"),
        ({"group": ["sex,zip"]}, "repeat --group"),
        ({"also": ["currency"]}, "--also: currency gives one group"),
        ({"outcome": None}, "--outcome is required"),
        ({"where": "income < 0"}, "no row that meets --where"),
        ({"where": "incom > 0"}, "--where: loans.csv has no column 'incom'"),
        ({"today": "home"}, "column 'home': .* is not a number"),
        ({"group": ["currency"]}, "two or more"),
        ({"income": "income"}, "go together"),
        ({"income": "income", "loan": "-5"}, "--loan: -5 is positive in no row"),
    ],
)
def test_a_mistake_is_named(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        drafted(tmp_path, export(200), **options)


def test_a_file_with_no_rows_is_not_blamed_on_the_condition(tmp_path):
    with pytest.raises(InputError, match="a header but no rows"):
        drafted(tmp_path, export(200)[:0], where="income > 0")


def test_adult(tmp_path, real_data):
    options = {"outcome": "income", "favourable": [">50K"], "columns": ADULT.split()}
    draft = drafted(tmp_path, real_data / "adult.test", **options)
    assert set(draft.reasons) == {
        "fnlwgt",
        "education",
        "marital-status",
        "relationship",
        "race",
        "native-country",
    }
    assert "99999 in capital-gain" in draft.asked
    assert draft.run().rows.used == 16_281


def test_taiwan(tmp_path, real_data):
    data = real_data / "default_of_credit_card_clients.csv"
    draft = drafted(tmp_path, data, outcome="default payment next month", favourable=["0"])
    assert set(draft.reasons) == {"ID", "MARRIAGE"}
    assert [name for name, keys in draft.features.items() if "categories" in keys] == ["EDUCATION"]
    special = {name: keys["special"] for name, keys in draft.features.items() if "special" in keys}
    assert special == {f"PAY_{month}": [-2, -1] for month in (0, 2, 3, 4, 5, 6)}


def test_hmda(tmp_path, real_data):
    options = {"outcome": "action_taken", "favourable": ["1"], "income": "income", "loan": "loan_amount"}
    draft = drafted(tmp_path, real_data / "hmda_2024_one_lender.csv", group=["derived_race"], **options)
    assert {"interest_rate", "preapproval", "denial_reason-1", "census_tract", "applicant_sex"} <= set(
        draft.reasons
    )
    assert {"income", "debt_to_income_ratio", "loan_to_value_ratio"} <= set(draft.features)
    assert "special" not in draft.features["debt_to_income_ratio"]
    assert draft.features["applicant_age"]["special"] == [8888]
    assert draft.tables["groups"]["unknown"] == ["Race Not Available"]
    assert draft.run().rows.used == 817 + 379
