"""Commands are timed whole, in a new process each, with Python's start and the imports included.

On Adult, `run` takes the paper's `adult.toml` from the raw file to the saved report. The peer starts, reads the
same eight features ready-made, and fits fairlearn's `ExponentiatedGradient` once, with logistic regression under
demographic parity. The two solve different problems, so there is no answer to compare. The estimator has no
peer; its rows are on simulated tables, at the default target and confidence.
"""

import tempfile
import tomllib
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import tomli_w

import fairstakes as fs
from benchmarks.harness import ROOT, Row, command, real_data, timed

FAIRLEARN = """
import sys, pandas
from fairlearn.reductions import DemographicParity, ExponentiatedGradient
from sklearn.linear_model import LogisticRegression
table = pandas.read_csv(sys.argv[1])
y, groups = table.pop("outcome"), table.pop("split")
model = ExponentiatedGradient(LogisticRegression(), DemographicParity())
model.fit((table - table.mean()) / table.std(), y, sensitive_features=groups)
"""
# Name, rows, features, groups, and how the features are made.
SHAPES = [
    ("200 rows, 5 features", 200, 5, 2, "normal"),
    ("30,000 rows, 10 features", 30_000, 10, 2, "normal"),
    ("30,000 rows, 10 features, heavy ties", 30_000, 10, 2, "ties"),
    ("30,000 rows, 100 one-hot features of rank 90", 30_000, 100, 2, "one-hot"),
    ("30,000 rows, 20 features, 8 groups", 30_000, 20, 8, "normal"),
    ("100,000 rows, 20 features, 64 groups", 100_000, 20, 64, "normal"),
    ("30,000 rows, 500 features", 30_000, 500, 2, "normal"),
    ("1,000,000 rows, 10 features", 1_000_000, 10, 2, "normal"),
]


def best(program: str, *arguments: object, runs: int = 5) -> float:
    return min(command(program, *arguments)[0] for _ in range(runs))


def simulated(rows: int, size: int, groups: int, kind: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    generator = np.random.default_rng(rows + size)
    codes = generator.integers(groups, size=rows)
    features = generator.normal(size=(rows, size)) * generator.uniform(0.4, 1.6, (groups, size))[codes]
    if kind == "ties":
        features = features.round()
    if kind == "one-hot":
        features = np.eye(10)[features.reshape(rows, -1, 10).argmax(axis=2)].reshape(rows, size)
    outcome = generator.logistic(size=rows) < features @ generator.normal(0, 2 / np.sqrt(size), size)
    return features, outcome, codes


def adult_rows(folder: Path, data: Path) -> Iterator[Row]:
    path = ROOT / "src/fairstakes/experiments/adult.toml"
    study = tomllib.loads(path.read_text(encoding="utf-8"))
    table = pd.read_csv(data, names=study["data"]["columns"], skipinitialspace=True, na_values="?").dropna()
    values = {name: feature.get("value", name) for name, feature in study["features"].items()}
    values |= {"outcome": study["outcome"]["value"], "split": study["groups"]["by"][0]}
    columns = [
        (duckdb.ColumnExpression(value) if value in table else duckdb.SQLExpression(value)).alias(name)
        for name, value in values.items()
    ]
    ready = duckdb.from_df(table).select(*columns).df()
    ready.assign(outcome=ready["outcome"] == ">50K").to_csv(folder / "ready.csv", index=False)

    reading = ("--data", data, "--out", folder / "out")
    ours, theirs = (
        best("fairstakes", "run", path, *reading),
        best("python", "-c", FAIRLEARN, folder / "ready.csv", runs=3),
    )
    yield Row("`run` on Adult, report included", ours, "fairlearn, one fit", theirs, 1)

    study["fairness"] = study.get("fairness", {}) | {"confidence": False}
    (folder / "plain.toml").write_text(tomli_w.dumps(study), encoding="utf-8")
    plain = best("fairstakes", "run", folder / "plain.toml", *reading)
    note = f"confidence adds {ours / plain - 1:.0%} (target: under 25%)"
    yield Row("`run` on Adult, `confidence = false`", plain, note=note, missed=ours >= 1.25 * plain)

    loaded = fs.Study.load(path).replace(data={"path": data})
    yield Row("`Study.run()` on Adult, imports aside", timed(loaded.run, budget=2)[0])
    yield Row(
        "`score` on Adult",
        best("fairstakes", "score", folder / "out/rule.json", data, "--out", folder / "d.csv"),
    )


def run() -> Iterator[Row]:
    ours = best("fairstakes", "--help", runs=15)
    imports = best("python", "-c", "import typer, rich", runs=15)
    note = f"{ours / imports:.1f} times importing Typer and Rich (target: at most 2)"
    yield Row("`fairstakes --help`", ours, note=note, missed=ours > 2 * imports)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        yield Row("`demo`", best("fairstakes", "demo", "--out", folder))
        table, asked = (
            folder / "simulated_loans.csv",
            ("--outcome", "repaid", "--favourable", "yes", "--group", "sex"),
        )
        drafts = (
            best("fairstakes", "init", table, *asked, "--out", folder / f"{at}.toml", runs=1)
            for at in range(3)
        )
        yield Row("`init` on the demo's 20,000 rows", min(drafts))
        rule, frame = fs.load_rule(folder / "rule.json"), pd.read_csv(table)
        for rows in (1, 20_000):
            yield Row(
                f"`load_rule(...).score` on a frame of {rows:,}",
                timed(lambda n=rows: rule.score(frame[:n]))[0],
            )
        if data := real_data("adult.data"):
            yield from adult_rows(folder, data.absolute())

    for name, *shape in SHAPES:
        features, outcome, groups = simulated(*shape)
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            fit = partial(fs.EffortFairClassifier().fit, features, outcome, sensitive_features=groups)
            yield Row(f"`EffortFairClassifier.fit`, {name}", timed(fit)[0])
