"""Simulated tables, and the drafts that init makes of them."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from fairstakes.drafting.draft import draft_study
from fairstakes.schema import validated
from fairstakes.settings import Settings
from fairstakes.study.study import Study
from fairstakes.table.opening import Field, Source, open_table


def applicants(size=3000, seed=0):
    """Two honest predictors, a group and an outcome; and a generator for further columns."""
    generator = np.random.default_rng(seed)
    income, debt = np.round(generator.lognormal(4, 0.3, size), 1), np.round(generator.uniform(0, 1, size), 3)
    good = 2 * np.log(income) - 2 * debt - 6.3 > generator.logistic(size=size)
    columns = {"income": income, "debt": debt, "sex": generator.choice(["F", "M"], size)}
    return pd.DataFrame(columns | {"repaid": np.where(good, "yes", "no")}), generator


def values_of(expression, frame):
    (part,) = open_table(Source(frame), {"": Field(expression, "number", "")}).parts
    return next(part.batches(len(frame))).columns[""]


@dataclass
class Drafted:
    path: Path
    text: str
    tables: dict
    # Why each column was left out.
    reasons: dict
    # What the terminal says, and what it asks.
    said: str
    asked: str

    @property
    def features(self):
        return self.tables["features"]

    @property
    def study(self):
        return Study.load(self.path)

    def run(self):
        return self.study.replace(fairness={"confidence": False}).run()


def drafted(folder, data, **options):
    if isinstance(data, pd.DataFrame):
        data.to_csv(folder / "loans.csv", index=False)
        data = folder / "loans.csv"
    out = folder / "studies" / "study.toml"
    out.parent.mkdir(exist_ok=True)
    usual = {"outcome": "repaid", "favourable": ["yes"], "group": ["sex"], "out": out}
    draft = draft_study([data], **usual | options)
    out.write_text(draft.text, "utf-8")
    tables = tomllib.loads(draft.text)
    validated(Settings, tables)
    reasons = dict(re.findall(r'^# \[features\."?(.*?)"?\] +# (.*)', draft.text, re.MULTILINE))
    return Drafted(out, draft.text, tables, reasons, " ".join(draft.findings), " ".join(draft.questions))
