"""Which columns become features, and how they are read."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from fairstakes.drafting.association import auc_alone, auc_of_scores
from tests.drafting.drafts import applicants, drafted, values_of


def test_aucs_agree_with_scikit_learn():
    generator = np.random.default_rng(0)
    bins, halves = generator.integers(0, 6, 4000), np.arange(4000) % 2 == 0
    rates = np.array([0.5, 0.1, 0.9, 0.3, 0.7, 0.98])
    good = generator.random(4000) < rates[bins]
    expected = roc_auc_score(good, rates[bins])
    assert auc_of_scores(rates[bins], good) == pytest.approx(expected)
    assert auc_alone(bins, good.astype(int), halves) == pytest.approx(expected, abs=0.002)
    # Many small bins fit noise, which the other half of the rows shows up.
    assert auc_alone(generator.integers(0, 2000, 4000), good.astype(int), halves) < 0.53


@pytest.mark.parametrize("size", [800, 3000])
def test_blanks_that_predict_the_outcome_are_scored_apart(tmp_path, size):
    frame, generator = applicants(size)
    blank = generator.random(size) < np.where(frame["repaid"] == "yes", 0.05, 0.7)
    frame = frame.assign(bureau=np.where(blank, np.nan, generator.integers(300, 851, size)))
    frame.loc[:5, "income"] = np.nan
    draft = drafted(tmp_path, frame)
    assert (draft.features["bureau"]["fill"], draft.features["income"]["fill"]) == ("apart", "median")
    assert roc_auc_score(frame["repaid"] == "yes", draft.run().unconstrained.score(frame)["score"]) > 0.85


def test_blanks_that_only_one_outcome_has_earn_no_points(tmp_path):
    frame, _ = applicants()
    frame.loc[(frame["repaid"] == "no") & (frame.index % 10 == 0), "income"] = np.nan
    assert drafted(tmp_path, frame).features["income"]["fill"] == "median"


def test_dates_are_known_in_any_spelling(tmp_path):
    frame, generator = applicants(400)
    days = pd.Timestamp("2010-01-01") + pd.to_timedelta(generator.integers(0, 900, 400), "D")
    forms = ["%b-%Y", "%b-%y", "%Y%m", "%d%b%Y", "%Y%m%d", "%Y-%m", "%m/%d/%y", "%d/%m/%Y"]
    dates = {f"c{at}": days.strftime(form).str.upper() for at, form in enumerate(forms)}
    dates |= {
        "c": 45_000 + generator.integers(0, 900, 400),
        "start_date": generator.choice([46023, 46054], 400),
    }
    draft = drafted(tmp_path, frame.assign(**dates, price=generator.integers(190_000, 210_000, 400)))
    assert {name: reason[:6] for name, reason in draft.reasons.items()} == dict.fromkeys(dates, "a date")


@pytest.mark.parametrize(
    "middles",
    [
        {f"{low}-{low + 4}": low + 2 for low in range(660, 850, 5)},
        {f"{low}-{low + 4}": low + 2 for low in range(660, 850, 5)} | {"<660": 658, "850+": 852, "-1": -1},
        {"<20%": 15, "20%-<30%": 25, "42": 42, "50%-60%": 55, ">60%": 65},
        {f"${low:,} to ${low + 1000:,}": low + 500 for low in range(0, 30_000, 1000)},
        {"< 1 year": 0.5, "1 year": 1, "5 years": 5, "10+ years": 10.5},
        {f"{months} months": months for months in range(6, 72)},
    ],
)
def test_bands_count_as_their_middles(tmp_path, middles):
    frame, generator = applicants(600)
    frame["band"] = generator.choice(list(middles), 600)
    value = drafted(tmp_path, frame).features["band"]["value"]
    np.testing.assert_allclose(values_of(value, frame), frame["band"].map(middles))


def test_a_clip_spares_the_few_who_are_not_at_zero(tmp_path):
    frame, generator = applicants(20_000)
    frame["arrears"] = np.round(generator.lognormal(6, 1.5, 20_000)) * (generator.random(20_000) < 0.012)
    low, high = drafted(tmp_path, frame).features["arrears"]["clip"]
    assert low == 0
    assert 0.01 < np.mean(frame["arrears"][frame["arrears"] > 0] > high) <= 0.05


def test_columns_that_fix_one_another_in_another_order_are_both_kept(tmp_path):
    frame, generator = applicants()
    plan = generator.integers(0, 5, 3000)
    frame = frame.assign(months=12 * plan + 12, fee=np.array([30, 5, 50, 10, 32])[plan])
    assert abs(frame["months"].corr(frame["fee"])) < 0.1
    assert drafted(tmp_path, frame).reasons == {}


def test_a_value_that_lies_in_one_group_is_no_reason(tmp_path):
    frame, generator = applicants()
    months = generator.integers(0, 240, 3000)
    frame = frame.assign(months_on_file=months, mortgages=generator.integers(0, 3, 3000) * (months > 150))
    draft = drafted(tmp_path, frame, group=["months_on_file < 120"])
    assert set(draft.features) == {"income", "debt", "mortgages"}
    assert "tells the groups of months_on_file < 120 apart" in draft.reasons["months_on_file"]


def test_names_that_only_sound_suspect_are_kept(tmp_path):
    frame, generator = applicants()
    names = (
        "account_state id_verified foreign_transactions car_color white_collar months_at_address prior_denial"
    )
    frame = frame.assign(**{name: generator.integers(0, 2, 3000) for name in names.split()})
    frame["trade"] = [f"trade {number}" for number in np.minimum(generator.geometric(0.1, 3000), 90)]
    assert drafted(tmp_path, frame).reasons == {}


def test_a_proxy_for_any_split_is_commented_out_with_its_figure(tmp_path):
    frame, generator = applicants()
    race = generator.choice(["a", "b", "c"], 3000, p=[0.6, 0.3, 0.1])
    noise = generator.normal(size=(2, 3000))
    frame = frame.assign(race=race, school=noise[0] + 2.7 * (race == "c"), commute=noise[1] + (race == "c"))
    draft = drafted(tmp_path, frame, also=["race"])
    assert set(draft.reasons) == {"school"}
    figure = float(draft.reasons["school"].partition("race apart (AUC ")[2][:4])
    assert figure == pytest.approx(roc_auc_score(race == "c", frame["school"]), abs=0.015)


@pytest.mark.parametrize("seed", range(3))
def test_columns_that_give_the_outcome_away_together(tmp_path, seed):
    frame, generator = applicants(seed=seed)
    amount = np.round(generator.lognormal(9, 0.8, 3000))
    share = np.where(frame["repaid"] == "yes", 1, generator.uniform(0.2, 0.95, 3000))
    frame = frame.assign(
        amount=amount,
        figure_a=np.round(amount * share),
        figure_b=np.round(amount * share * 1.1 + generator.normal(0, 30, 3000)),
    )
    assert roc_auc_score(frame["repaid"] == "yes", frame["figure_a"]) < 0.75
    draft = drafted(tmp_path, frame)
    assert set(draft.features) == {"income", "debt", "amount"}
    assert "with amount, it gives the outcome away" in draft.reasons["figure_a"]
    assert "figure_a and figure_b" in draft.asked


def test_leaks_that_tell_nothing_alone_or_that_add_up(tmp_path):
    frame, generator = applicants()
    good, noise = frame["repaid"] == "yes", generator.normal(size=(4, 3000))
    hidden = frame.assign(before=100 * noise[0], after=100 * noise[0] + 4 * good + noise[1])
    assert set(drafted(tmp_path, hidden).reasons) == {"before", "after"}
    several = frame.assign(**{name: noise[at] + 1.9 * good for at, name in enumerate("abc")})
    assert set(drafted(tmp_path, several).reasons) == {"a", "b", "c"}


def test_the_columns_that_fixed_a_past_decision_are_kept_and_asked_about(tmp_path):
    frame, generator = applicants()
    approved = np.where(np.log(frame["income"]) - frame["debt"] > 3.4, "yes", "no")
    frame = frame.drop(columns="repaid").assign(approved=approved, cards=generator.poisson(2, 3000))
    draft = drafted(tmp_path, frame, outcome="approved")
    assert draft.reasons == {}
    assert "predict unusually well" in draft.asked


def test_a_column_that_one_outcome_fixes_is_a_leak(tmp_path):
    frame, generator = applicants()
    good, rare = frame["repaid"] == "yes", generator.random((3, 3000)) < 0.1
    frame = frame.assign(
        offer=np.where(good & rare[0], "made", "not made"),
        points=np.where(good & rare[1], generator.normal(size=3000), np.nan),
        bankrupt=(rare[2] & (~good | (frame.index % 8 == 0))).astype(int),
        buyer=np.where(generator.random(3000) < np.where(good, 0.5, 0.01), generator.integers(1, 9, 3000), 0),
        paid_principal=generator.normal(size=3000),
    )
    reasons = drafted(tmp_path, frame).reasons
    assert set(reasons) == {"offer", "points", "buyer", "paid_principal"}
    assert "'not made' on every row of one outcome" in reasons["offer"]


def test_coded_traits_and_sums_are_left_out(tmp_path):
    frame, generator = applicants()
    age, school = generator.integers(20, 70, 3000), generator.integers(8, 20, 3000)
    frame = frame.assign(
        hispan=generator.integers(2, size=3000), age=age, school=school, experience=age - school
    )
    reasons = drafted(tmp_path, frame).reasons
    assert reasons == {
        "hispan": "likely a protected trait (ethnicity)",
        "age": "all but a weighted sum of other features",
    }


def test_hmda_fields_mean_what_their_definitions_say(tmp_path):
    frame, generator = applicants()
    pick = lambda *labels: generator.choice(labels, 3000)  # noqa: E731
    action = np.where(frame.pop("repaid") == "yes", pick(1, 1, 1, 2, 8, 4), pick(3, 3, 3, 7, 5))
    ratio = np.round(generator.uniform(40, 100, 3000), 1).astype(str)
    frame = frame.drop(columns="sex").assign(
        action_taken=action,
        applicant_sex=pick(1, 1, 2, 2, 3, 4),
        preapproval=pick(1, 2),
        balloon_payment=pick(1, 2, 2, 2, 1111),
        combined_loan_to_value_ratio=np.where(pick(0, 1, 1, 1), ratio, "Exempt"),
    )
    options = {"outcome": "action_taken", "group": ["applicant_sex"]}
    draft = drafted(tmp_path, frame, favourable=["1", "2"], **options)
    assert draft.tables["outcome"]["unfavourable"] == ["3"]
    assert draft.tables["groups"]["unknown"] == ["3", "4"]
    assert draft.tables["data"]["missing"] == ["Exempt"]
    assert set(draft.reasons) == {"preapproval"}
    assert sorted(draft.features["balloon_payment"]["categories"]) == ["1", "1111"]
    with_preapprovals = drafted(tmp_path, frame, favourable=["1", "2", "8"], **options)
    assert with_preapprovals.tables["outcome"]["unfavourable"] == ["3", "7"]
