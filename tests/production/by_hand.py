"""Rules written by hand, and simulated applicants for them."""

import numpy as np
import pandas as pd

from fairstakes.production.saved import Calibration, Promise, SavedRule, SplitPromise
from fairstakes.rule.inputs import Input
from fairstakes.rule.terms import Binned, Categorical, Linear
from fairstakes.schema import Reading

USED = {"value": "balance / credit_limit", "types": {"balance": "number", "credit_limit": "number"}}
INPUTS = {
    "income": Input(lowest=0, highest=400_000, blank_share=0.1, mean=45_000, standard_deviation=24_000),
    "bureau": Input(
        lowest=200, highest=1000, special=[-9, 9999], blank_share=0, mean=650, standard_deviation=80
    ),
    "balance": Input(lowest=0, highest=50_000, blank_share=0),
    "credit_limit": Input(lowest=0, highest=50_000, blank_share=0),
    "age": Input(lowest=10, highest=100, blank_share=0),
}


def rule_of(features, **changes):
    split = SplitPromise(
        name="sex",
        groups=["female", "male"],
        gap=0.1,
        gap_at_most=0.2,
        approval_ratio=0.9,
        approval_ratio_at_least=None,
    )
    promise = Promise(
        objective="likelihood",
        discrepancy="l1",
        targets={"max_drop": 0.01},
        confidence=0.95,
        target_met=True,
        approval_rate=0.6,
        performance=0.8,
        strength=1.0,
        splits=[split],
    )
    plain = {
        "written_by": "a test",
        "form": "linear",
        "id": None,
        "reading": Reading(),
        "inputs": {},
        "cut_off": 0.0,
        "calibration": Calibration(gives="log-odds", intercept=0.5, slope=0.01),
        "promise": promise,
        "fingerprint": "0123",
    }
    return SavedRule(features=features, **plain | changes)


def scorecard(**changes):
    features = {
        "income": Binned(
            value="income", cuts=[20_000, 50_000], points=[0, 20, 45], blank=5, average=24, label="Income"
        ),
        "bureau": Binned(
            value="bureau",
            cuts=[600, 700],
            points=[0, 30, 60],
            special=[-9, 9999],
            special_points=[10, 25],
            average=31.4,
            label="Bureau score",
        ),
        "used": Binned(
            **USED, cuts=[0.35, 0.8], points=[40, 15, 0], average=20, reason="Too much credit is in use"
        ),
        "age": Binned(value="age", cuts=[30, 60], points=[0, 12, 4], average=8, fixed=True),
        "home": Categorical(
            value="home",
            labels=["Owned", "rented", "1"],
            points=[25, 0, 9],
            other=6,
            known=["family"],
            blank=3,
            blank_share=0.05,
            average=11,
        ),
    }
    plain = {"form": "scorecard", "id": "applicant", "inputs": INPUTS, "base": 500.0, "cut_off": 595.0}
    return rule_of(features, **plain | changes)


def linear(**changes):
    features = {
        "income": Linear(value="income", slope=1e-5, centre=45_000.3, clip=[0, 150_000], blank=-0.1),
        "bureau": Linear(
            value="bureau", slope=0.007, centre=651.7, special=[-9, 9999], special_points=[-0.3, 0.1]
        ),
        "used": Linear(**USED, slope=-1.3, centre=0.47, clip=[0, 1]),
        "age": Linear(value="age", slope=0.003, centre=44.1, fixed=True),
        "home": Categorical(
            value="home",
            labels=["Owned", "rented"],
            points=[0.3, -0.2],
            other=0.01,
            complete=False,
            known=["family", "1"],
            blank=0.0,
            blank_share=0.05,
        ),
    }
    return rule_of(features, **{"id": "applicant", "inputs": INPUTS, "base": 0.1} | changes)


def applicants(rows=400, seed=0):
    """Like the people of the study that the rules above stand for. Many sit exactly on a cut."""
    rng = np.random.default_rng(seed)
    income = np.round(rng.lognormal(10.6, 0.5, rows), -4).clip(max=300_000)
    limit = rng.integers(1, 20, rows) * 1000.0
    return pd.DataFrame(
        {
            "applicant": [f"A{number}" for number in range(rows)],
            "income": np.where(rng.random(rows) < 0.1, np.nan, income),
            "bureau": np.where(
                rng.random(rows) < 0.1, rng.choice([-9, 9999], rows), rng.integers(52, 79, rows) * 10
            ),
            "balance": limit * rng.integers(0, 23, rows) / 20,
            "credit_limit": limit,
            "age": rng.integers(18, 80, rows),
            "home": rng.choice(
                np.array(["Owned", "rented", "family", "1", None]), rows, p=[0.4, 0.3, 0.2, 0.05, 0.05]
            ),
        }
    )


def odd_applicants(rows=400, seed=0):
    """The same, with one cell in twenty replaced by something that a real feed might hold."""
    frame, rng = applicants(rows, seed), np.random.default_rng(seed + 1)
    for name in INPUTS:
        odd = rng.choice([np.nan, 0, -999, -9, 1111, 999_999_999, 0.5], rows)
        frame[name] = frame[name].mask(rng.random(rows) < 0.05, odd)
    labels = [" OWNED ", "Rented.", "1.0", "01", "own", "", " ", "NA", "it's", "Family"]
    return frame.assign(home=frame.home.mask(rng.random(rows) < 0.2, rng.choice(labels, rows)))
