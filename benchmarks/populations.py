"""Tables that stand for whole populations, each with a study of it and an oracle."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

import fairstakes as fs
from benchmarks.harness import real_data
from benchmarks.oracle import Oracle


@dataclass
class Population:
    name: str
    # Its outcome is the column "good".
    table: pd.DataFrame
    # +1 or -1 for the way in which a feature is better, and 0 for one that is fixed.
    features: dict[str, int]
    splits: list[str]
    privileged: dict[str, str] = field(default_factory=dict)
    # Each person drawn has this many like rows, under one id.
    rows_each: int = 1

    @property
    def title(self) -> str:
        return f"{self.name}, by {' and '.join(self.splits)}"

    @cached_property
    def oracle(self) -> Oracle:
        splits = {name: self.table[name].to_numpy(str) for name in self.splits}
        return Oracle(self.table[list(self.features)], self.features, splits, self.table.good)

    def study(self, form: str = "linear", **fairness) -> fs.Study:
        ways = {0: {"cost": "fixed"}, 1: {"better": "higher"}, -1: {"better": "lower"}}
        return fs.Study(
            {
                "data": {"id": "person"} if self.rows_each > 1 else {},
                "outcome": {"value": "good", "favourable": True},
                "groups": [{"by": [name]} for name in self.splits],
                "rule": {"form": form},
                "features": {name: ways[way] for name, way in self.features.items()},
                "fairness": fairness,
            }
        )

    def sample(self, rows: int, seed: int) -> pd.DataFrame:
        """Drawn with replacement."""
        people = rows // self.rows_each
        drawn = self.table.iloc[np.random.default_rng(seed).integers(len(self.table), size=people)]
        drawn = drawn.reset_index(drop=True).assign(person=np.arange(people))
        return drawn.loc[drawn.index.repeat(self.rows_each)]

    def scores(self, rule) -> np.ndarray:
        """Everyone's score under one of a study's rules, however far out their values are."""
        saved = rule.saved_rule
        return saved.scores(
            {name: self.table[term.value].to_numpy(float) for name, term in saved.features.items()}
        )


def simulated(people: int = 100_000, *, groups: int = 0, tail: float = 0, rows_each: int = 1) -> Population:
    """A simulated lender whose risk is not linear. `tail` is the σ of a lognormal income, and `groups` adds regions."""
    rng = np.random.default_rng(1)
    female, minority, region = (
        rng.random(people) < 0.45,
        rng.random(people) < 0.2,
        rng.integers(groups or 1, size=people),
    )
    table = pd.DataFrame(
        rng.normal(size=(people, 6)), columns=["age", "education", "tenure", "savings", "debt", "income"]
    )
    table["savings"] *= np.where(female, 0.55, 1.25) * (1 + 0.8 * region / max(groups, 1))
    table["tenure"] += 0.4 * table.age - 0.45 * female
    table["debt"] = table.debt * np.where(minority, 0.7, 1) + 0.5 * minority
    log_odds = 0.7 + 0.3 * table.age - 0.15 * table.age**2 + 0.5 * table.education + 0.5 * table.tenure
    log_odds += 0.9 * np.tanh(table.savings) - 0.9 * np.maximum(table.debt, -0.5) + 0.4 * table.income
    table = table.assign(
        income=np.exp(tail * table.income) if tail else table.income,
        good=rng.logistic(size=people) < log_odds,
        sex=np.where(female, "female", "male"),
        race=np.where(minority, "minority", "majority"),
        region=[f"region {at}" for at in region],
    )
    features = {"age": 0, "education": 1, "tenure": 1, "savings": 1, "debt": -1, "income": 1}
    name = (
        "Simulated"
        + f", {groups} groups" * bool(groups)
        + ", lognormal income" * bool(tail)
        + f", {rows_each} rows an id" * (rows_each > 1)
    )
    return Population(
        name,
        table,
        features,
        ["region"] if groups else ["sex", "race"],
        {"sex": "male", "race": "majority"},
        rows_each,
    )


def adult() -> Population:
    parts = [
        pd.read_csv(real_data(name), header=None, skipinitialspace=True, comment="|")
        for name in ("adult.data", "adult.test")
    ]
    raw = pd.concat(parts, ignore_index=True)
    table = raw[[0, 4, 10, 11, 12, 8, 9]].set_axis(
        ["age", "education", "gain", "loss", "hours", "race", "sex"], axis=1
    )
    table = table.assign(
        gain=table.gain.clip(upper=30_000),
        professional=raw[6].isin(["Exec-managerial", "Prof-specialty"]) * 1.0,
        service=raw[6].isin(["Other-service", "Handlers-cleaners", "Priv-house-serv"]) * 1.0,
        self_employed=raw[1].str.startswith("Self") * 1.0,
        good=raw[14].str.startswith(">"),
    )
    features = {
        "age": 0,
        "education": 1,
        "gain": 1,
        "loss": 1,
        "hours": 1,
        "professional": 0,
        "service": 0,
        "self_employed": 0,
    }
    return Population("Adult", table, features, ["sex", "race"], {"sex": "Male", "race": "White"})


def taiwan() -> Population:
    raw = pd.read_csv(real_data("default_of_credit_card_clients.csv"), header=1)
    table = pd.DataFrame(
        {
            "limit": raw.LIMIT_BAL,
            "late_now": raw.PAY_0.clip(lower=0),
            "late_before": raw[[f"PAY_{month}" for month in range(2, 7)]].clip(lower=0).mean(axis=1),
            "utilisation": (raw.BILL_AMT1 / raw.LIMIT_BAL).clip(0, 1.5),
            "paid": np.log1p(raw.filter(like="PAY_AMT").mean(axis=1)),
            "bill": raw.BILL_AMT1.clip(0, 400_000),
            "education": raw.EDUCATION.clip(1, 4),
            "sex": np.where(raw.SEX == 1, "male", "female"),
            "age": np.where(raw.AGE <= 25, "young", "older"),
            "good": raw.iloc[:, -1] == 0,
        }
    )
    features = {
        "limit": 1,
        "late_now": -1,
        "late_before": -1,
        "utilisation": -1,
        "paid": 1,
        "bill": 0,
        "education": 0,
    }
    return Population("Taiwan", table, features, ["sex", "age"], {"sex": "female", "age": "older"})
