import re
import tomllib

import numpy as np
import pandas as pd
import pytest

from fairstakes.drafting import preview, toml_text
from fairstakes.drafting.draft import draft_study
from fairstakes.errors import InputError
from fairstakes.study.study import Study

ADULT = (
    "age workclass fnlwgt education education-num marital-status occupation relationship race sex "
    "capital-gain capital-loss hours-per-week native-country income"
)


def export(size=600):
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


def drafted(folder, data, **options):
    """The study's tables, the reason for each column left out, and the study as saved."""
    if isinstance(data, pd.DataFrame):
        data.to_csv(folder / "loans.csv", index=False)
        data = folder / "loans.csv"
    out = folder / "studies" / "study.toml"
    out.parent.mkdir(exist_ok=True)
    text = draft_study(
        [data], **{"outcome": "repaid", "favourable": ["yes"], "group": ["sex"], "out": out} | options
    )
    out.write_text(text, "utf-8")
    reasons = dict(re.findall(r'^# \[features\."?(.*?)"?\] +# (.*)', text, re.MULTILINE))
    return tomllib.loads(text), reasons, Study.load(out).replace(fairness={"confidence": False})


def test_an_ordinary_export(tmp_path):
    tables, reasons, study = drafted(tmp_path, export(), income="income", loan="10000")
    assert tables["data"] == {"path": "../loans.csv", "missing": ["?"], "id": "Ref", "holdout": 0.25}
    assert tables["groups"]["unknown"] == ["Prefer not to say"]
    assert tables["welfare"] == {"income": '"income" * 1000', "loan": 10000, "utility": "log"}
    features = tables["features"]
    assert features.pop("savings")["clip"][1] < export()["savings"].max()
    assert "WHEN '10+ years' THEN 10.5" in features.pop("tenure")["value"]
    assert sorted(features.pop("purpose_code")["categories"]) == ["2", "7"]
    assert features == {
        "income": {},
        "debt": {"fill": "median"},
        "bureau": {"value": 'nullif("bureau", -999)', "fill": "median"},
        "cards": {},
        "home": {"categories": ["rents"], "cost": "fixed", "fill": 0},
        "age": {"cost": "fixed"},
    }
    expected = {
        "Ref": "identifier",
        "Applicant": "too many different labels",
        "applied": "a date",
        "opened": "a date",
        "zip": "place",
        "Marital Status": "marital status",
        "household": "marital status",
        "title": "copy of the group",
        "cards_in_words": "same information as cards",
        "currency": "same in every row",
        "branch_code": "too many different labels",
        "rate": "absence gives the outcome away",
        "arrears": "gives the outcome away",
        "closed_as": "gives the outcome away",
    }
    assert {name: expected[name] for name, reason in reasons.items() if expected[name] in reason} == expected
    assert study.run().rows.used == 600


def test_a_numeric_outcome(tmp_path):
    frame = export()[["income", "savings", "cards", "sex"]].assign(monthly=lambda frame: frame["income"] / 12)
    frame["curved"] = frame["income"] ** 4
    tables, reasons, study = drafted(tmp_path, frame, outcome="income", favourable=[])
    assert tables["outcome"] == {"value": "income"}
    assert reasons == dict.fromkeys(["monthly", "curved"], "it gives the outcome away")
    assert study.run().rows.used == 600


def test_coded_traits_leaks_and_sums_are_left_out(tmp_path):
    frame, generator = export(2000)[["income", "age", "cards", "sex", "repaid"]], np.random.default_rng(0)
    coin = generator.integers(2, size=(4, 2000))
    frame = frame.assign(
        hispan=coin[0],
        white_collar=coin[1],
        flag=coin[2] * (frame["sex"] == "F"),
        buyer=np.where(frame["repaid"] == "yes", coin[3] * generator.integers(1, 9, 2000), 0),
        experience=frame["age"] - 3 * frame["cards"] + (frame.index == 0),
    )
    tables, reasons, _ = drafted(tmp_path, frame)
    assert set(tables["features"]) == {"income", "cards", "white_collar", "experience"}
    for name, reason in {
        "hispan": "ethnicity",
        "flag": "single group",
        "buyer": "zero in",
        "age": "sum",
    }.items():
        assert reason in reasons[name]


def test_further_outcome_labels_are_listed_for_review(tmp_path):
    frame = export()[["income", "sex", "closed_as"]]
    options = {"outcome": "closed_as", "favourable": ["Settled"]}
    assert drafted(tmp_path, frame, **options)[0]["outcome"]["unfavourable"] == ["sold", "written off"]
    _, _, study = drafted(tmp_path, frame, **options, unfavourable=["sold"])
    assert study.run().rows.used == (frame["closed_as"] != "written off").sum()


def test_a_sorted_file_is_read_until_both_outcomes_show(tmp_path, monkeypatch):
    monkeypatch.setattr(preview, "MAX_ROWS", 200)
    tables, reasons, _ = drafted(tmp_path, export().sort_values("repaid", ascending=False))
    assert "income" in tables["features"]
    assert "outcome away" in reasons["rate"]


def test_users_text_stays_text(tmp_path):
    nasty = "x\"]\n[welfare] # ''' \\ \x7f\u202e"
    frame = export()[["income", "home", "zip", "tenure", "sex", "repaid"]].replace("rents", nasty)
    frame = frame.rename(columns={"income": nasty, "zip": f"zip {nasty}", "tenure": 'a"b'})
    tables, _, study = drafted(tmp_path, frame.replace("owns", "owns\n[decision]"))
    assert set(tables) == {"title", "data", "outcome", "groups", "features", "fairness"}
    assert list(tables["features"]) == [nasty, "home", 'a"b']
    assert nasty in tables["features"]["home"]["categories"]
    assert study.run().rows.used == 600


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
        ({"group": ["currency"]}, "two or more"),
        ({"income": "income"}, "go together"),
        ({"income": "income", "loan": "-5"}, "--loan: -5 is positive in no row"),
    ],
)
def test_a_mistake_is_named(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        drafted(tmp_path, export(), **options)


def test_adult(tmp_path, real_data):
    options = {"outcome": "income", "favourable": [">50K"], "columns": ADULT.split()}
    _, reasons, study = drafted(tmp_path, real_data / "adult.test", **options)
    assert set(reasons) == {"fnlwgt", "education", "marital-status", "relationship", "race", "native-country"}
    assert study.run().rows.used == 16_281


def test_taiwan(tmp_path, real_data):
    data = real_data / "default_of_credit_card_clients.csv"
    tables, reasons, study = drafted(tmp_path, data, outcome="default payment next month", favourable=["0"])
    assert set(reasons) == {"ID", "MARRIAGE"}
    assert [name for name, keys in tables["features"].items() if "categories" in keys] == ["EDUCATION"]
    assert study.run().rows.used == 30_000


def test_hmda(tmp_path, real_data):
    options = {"outcome": "action_taken", "favourable": ["1"], "income": "income", "loan": "loan_amount"}
    tables, reasons, study = drafted(
        tmp_path, real_data / "hmda_2024_one_lender.csv", group=["derived_race"], **options
    )
    assert {"interest_rate", "hoepa_status", "denial_reason-1", "census_tract", "applicant_sex"} <= set(
        reasons
    )
    assert {"income", "debt_to_income_ratio", "loan_to_value_ratio"} <= set(tables["features"])
    assert "categories" in tables["features"]["loan_purpose"]
    assert tables["groups"]["unknown"] == ["Race Not Available"]
    assert study.run().rows.used == 817 + 379
