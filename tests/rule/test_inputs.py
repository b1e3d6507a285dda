import numpy as np
import pandas as pd
import pytest

from fairstakes.rule.inputs import Input

COLUMNS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "lognormal": lambda rng, n: rng.lognormal(10, 1.5, n),
    "pareto": lambda rng, n: rng.pareto(1.5, n),
    "count": lambda rng, n: rng.poisson(0.3, n),
    "rare count": lambda rng, n: rng.poisson(0.01, n),
    "mostly zero": lambda rng, n: -rng.exponential(900, n) * (rng.random(n) < 0.005),
    "share": lambda rng, n: rng.beta(8, 1, n),
}


def seen(values, **given):
    values = np.asarray(values, dtype=float)
    ordinary = values[~np.isin(values, given.get("special", ()))]
    return Input.of(values, (np.nanmin(ordinary), np.nanmax(ordinary)), **given)


def outside(study, *values):
    return study.outside(np.array(values, dtype=float)).tolist()


@pytest.mark.parametrize("rows", [200, 3000])
@pytest.mark.parametrize("name", COLUMNS)
def test_applicants_like_the_studys_are_in_range(name, rows):
    rng, shares = np.random.default_rng(0), []
    for _ in range(30):
        study = COLUMNS[name](rng, rows).astype(float)
        assert not seen(study).outside(study).any()
        shares.append(seen(study).outside(COLUMNS[name](rng, 10_000)).mean())
    assert np.mean(shares) < 0.6 / rows


@pytest.mark.parametrize("rows", [1000, 5000, 50_000])
@pytest.mark.parametrize(("mean", "deviation"), [(700, 60), (650, 80), (600, 60), (575, 150)])
def test_a_code_among_bureau_scores_is_out_of_range(rows, mean, deviation):
    for seed in range(5):
        scores = np.random.default_rng(seed).normal(mean, deviation, rows).clip(300, 850).round()
        assert outside(seen(scores), 1111, 7777, -9, 850) == [True, True, True, False]


def test_a_sign_that_nobody_had_is_out_of_range():
    limits = np.random.default_rng(0).lognormal(9, 1, 2000)
    assert outside(seen(limits), -1, -999, 1) == [True, True, False]
    assert outside(seen(-limits), 1, 365_243, -1) == [True, True, False]


def test_a_count_has_room_and_a_flag_has_none():
    assert outside(seen([0] * 500 + [1] * 30), 3, 98) == [False, True]
    assert outside(seen([0] * 500 + [1] * 300), 1, 2) == [False, True]


def test_codes_and_blanks_are_neither_out_of_range_nor_averaged():
    study = seen([*range(100, 180), *[9999] * 10, *[np.nan] * 10], special=[9999])
    assert outside(study, 9999, np.nan, 9998) == [False, False, True]
    assert (study.blank_share, study.mean, study.standard_deviation) == (0.1, 140, 23)


def test_a_stated_range_replaces_the_ends_that_it_closes():
    study = seen(range(100, 200), stated=[0, np.inf])
    assert outside(study, 0, -1, 999_999_999) == [False, True, True]


def test_the_limits_give_nobodys_value_away():
    others = np.random.default_rng(0).lognormal(10.5, 0.6, 2000)
    assert len({seen([*others, richest]).highest for richest in np.linspace(1_200_000, 1_450_000, 50)}) <= 2
    assert seen([31_250, 48_000, 52_125]) == Input(blank_share=0)


def test_held_out_rows_of_the_public_data_are_in_range(real_data):
    tables = {
        "adult": pd.read_csv(real_data / "adult.data", header=None),
        "taiwan": pd.read_csv(real_data / "default_of_credit_card_clients.csv", header=1),
        "hmda": pd.read_csv(real_data / "hmda_2024_one_lender.csv", na_values="Exempt")[
            ["loan_amount", "loan_to_value_ratio", "income", "property_value", "loan_term", "lien_status"]
        ],
    }
    for name, table in tables.items():
        columns, shares = table.select_dtypes("number").to_numpy(float).T, []
        for seed in range(40 if name == "hmda" else 3):
            held_out = np.random.default_rng(seed).random(len(table)) < 0.25
            shares.append(np.any([seen(x[~held_out]).outside(x[held_out]) for x in columns], axis=0).mean())
        assert np.mean(shares) < 0.001, name
