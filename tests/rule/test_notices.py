import re

import numpy as np
import pandas as pd

from fairstakes.rule.notices import wordings
from fairstakes.rule.terms import Binned, Categorical, Linear
from tests.production.by_hand import linear, rule_of, scorecard
from tests.production.test_scoring import people


def test_reasons_are_in_words_worst_first():
    found = scorecard().score(
        people(
            {"income": None, "bureau": -9, "balance": 900, "age": 70, "home": "owned"},
            {"income": 10_000, "bureau": 550, "balance": 100, "age": 20, "home": None},
            {"income": 60_000, "bureau": 750},
        )
    )
    assert found.reasons[0].split("; ") == [
        "Bureau score reported as code -9 (points lost: 21)",
        "Too much credit is in use (points lost: 20)",
        "Income missing (points lost: 19)",
        "age too high (fixed, points lost: 4)",
    ]
    # The last two tie, and go in the order of the features.
    assert found.reasons[1].split("; ") == [
        "Bureau score too low (points lost: 31)",
        "Income too low (points lost: 24)",
        "age too low (fixed, points lost: 8)",
        "home missing (points lost: 8)",
    ]
    assert pd.isna(found.reasons[2])


def test_a_linear_rule_gives_each_direction():
    assert linear().score(people({"balance": 900, "age": 50, "bureau": 660})).reasons[0].split("; ") == [
        "used too high (points lost: 0.559)",
        "home is rented (points lost: 0.200)",
        "income too low (points lost: 0.150)",
    ]


def test_reasons_are_the_features_that_cost_the_most_points():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(300, 9))).add_prefix("x")
    slopes, averages = rng.normal(size=(2, 9))
    terms = {
        name: Linear(value=name, slope=slopes[at], average=averages[at]) for at, name in enumerate(frame)
    }
    found = rule_of(terms).score(frame)
    lost = (averages - frame * slopes).round(3)
    assert found.reasons.notna().tolist() == (found.decision == "refuse").tolist()
    for at, reasons in found.reasons.dropna().items():
        worst = lost.loc[at].sort_values(ascending=False, kind="stable")[:4]
        said = [(name, float(points)) for name, points in re.findall(r"(x\d).*?: ([\d.]+)\)", reasons)]
        assert said == list(worst[worst > 0].items())


def test_someone_above_average_on_everything_still_gets_a_reason():
    terms = {name: Linear(value=name, slope=slope) for name, slope in {"idle": 0, "a": 1, "b": 1}.items()}
    found = rule_of(terms, cut_off=9.0).score(pd.DataFrame({"idle": [1], "a": [3], "b": [2]}))
    assert found.reasons[0] == "b too low (points lost: 0.000)"


def test_a_bin_points_towards_the_nearest_better_one():
    valley = Binned(value="x", cuts=[1, 2, 3, 4], points=[9, 3, 1, 4, 8])
    assert wordings("x", valley) == ["x", "x too high", "x too low", "x too low", "x too high", "x missing"]


def test_a_flag_is_told_as_yes_or_no():
    assert wordings("Owner", Linear(value="x", slope=2, flag=True))[0] == "Owner: no"
    assert wordings("Bankrupt", Binned(value="x", cuts=[0.5], points=[9, 0], flag=True))[1] == "Bankrupt: yes"


def test_the_one_unlisted_label_is_named_only_if_no_other_can_be_meant():
    def other(**known):
        return wordings("region", Categorical(value="region", labels=["west"], points=[1], **known))[1]

    assert other(known=["south"]) == "region is south"
    assert other(known=["south", "east"]) == "region is in a category that earns fewer points"
    assert other(known=["south"], complete=False) == "region is in a category that earns fewer points"
