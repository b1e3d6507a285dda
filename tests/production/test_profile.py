import numpy as np
import pytest

from fairstakes.production.profile import Profile
from fairstakes.rule.model import Rule
from fairstakes.rule.terms import Binned, Categorical, Linear

RULE = Rule(
    features={
        "income": Linear(value="income", slope=0.001, blank=0.0, special=[-9.0], special_points=[0.0]),
        "late": Binned(value="late", cuts=[0.0, 1.0, 5.0], points=[3.0, 2.0, 1.0, 0.0]),
        "home": Categorical(value="home", labels=["own", "boat"], points=[1.0, 2.0]),
    },
    cut_off=3.0,
)


def applicants(rows, seed=0):
    rng = np.random.default_rng(seed)
    income = rng.lognormal(8, size=rows) * (rng.random(rows) < 0.7)
    income[:3], income[3:20] = np.nan, -9
    home = rng.choice([0.0, 2.0], rows)
    home[:4] = 1
    return {"income": income, "late": rng.poisson(0.8, rows).astype(float), "home": home}


@pytest.mark.parametrize("rows", [40, 150, 5000])
def test_no_cell_holds_under_ten_people_and_no_cut_is_a_rare_value(rows):
    values = applicants(rows)
    profile = Profile.of(RULE, values, np.ones(rows), rows)
    columns = [*values.values(), RULE.scores(values)]
    for found, column in zip([*profile.features.values(), profile.score], columns, strict=True):
        people = np.array(found.shares) * rows
        assert people.sum() == pytest.approx(rows)
        assert people[people > 0].min() > 9.99
        if found is not profile.features["late"]:
            assert not any(0 < (column == cut).sum() < 10 for cut in found.cuts)
    code, blank = profile.features["income"].shares[-2:]
    assert blank == 0
    # Of forty rows, the code is the largest cell, and takes in the three blanks.
    assert code * rows == pytest.approx(20 if rows == 40 else 17)
    assert profile.features["home"].shares[1] == 0


def test_bins_are_deciles_and_a_common_value_has_its_own():
    values = applicants(20_000)
    income = Profile.of(RULE, values, np.ones(20_000), 20_000).features["income"]
    assert income.shares[0] == pytest.approx(0.3, abs=0.015)
    assert income.shares[-8:-2] == pytest.approx([0.1] * 6, abs=0.011)


def test_counts_equal_repeated_rows():
    values, counts = applicants(300), np.random.default_rng(1).integers(1, 9, 300)
    repeated = {name: np.repeat(column, counts) for name, column in values.items()}
    counted = Profile.of(RULE, values, counts.astype(float), counts.sum())
    plain = Profile.of(RULE, repeated, np.ones(counts.sum()), counts.sum())
    assert counted.effective_size == plain.effective_size == counts.sum()
    for name in ("late", "home"):
        assert counted.features[name].shares == pytest.approx(plain.features[name].shares)


def test_a_few_heavy_rows_are_not_ten_people():
    weights = np.r_[[50.0] * 4, np.ones(496)]
    profile = Profile.of(RULE, applicants(500), weights, 500)
    assert profile.features["home"].shares[1] == 0
    assert profile.effective_size == round(696**2 / (4 * 2500 + 496))
