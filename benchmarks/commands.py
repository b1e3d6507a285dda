"""Commands are timed whole, in a new process each, with Python's start and the imports included. So are their peers.

On Adult, each side starts from the same CSV file. `run` goes on to the saved report, by sex and race at once. No peer
does that whole job, so each does the nearest part of it: optbinning fits one scorecard, and fairlearn fits one fair
logistic regression, by sex. Against `audit`, fairlearn's `MetricFrame` gives three rates by sex and by race, with no
intervals. The estimator's rows are on simulated tables, at the defaults, and leave imports out.
"""

import tempfile
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import tomli_w

import fairstakes as fs
from benchmarks import tables, wide
from benchmarks.harness import Row, command, real_data, timed
from benchmarks.rule_peers import plain, regression

READ = """
import sys, pandas
table = pandas.read_csv(sys.argv[1])
y, sex, race, today = (table.pop(name) for name in ("good", "sex", "race", "today"))
"""
OPTBINNING = """
from optbinning import BinningProcess, Scorecard
from sklearn.linear_model import LogisticRegression
Scorecard(BinningProcess(list(table)), LogisticRegression()).fit(table, y.astype(int)).table()
"""
FAIRLEARN = """
from fairlearn.reductions import DemographicParity, ExponentiatedGradient
from sklearn.linear_model import LogisticRegression
table = pandas.get_dummies(table, dtype=float)
model = ExponentiatedGradient(LogisticRegression(solver="newton-cholesky"), DemographicParity())
model.fit((table - table.mean()) / table.std(), y.astype(int), sensitive_features=sex)
"""
METRIC_FRAME = """
from fairlearn.metrics import MetricFrame, false_positive_rate, selection_rate, true_positive_rate
rates = {rate.__name__: rate for rate in (selection_rate, true_positive_rate, false_positive_rate)}
for groups in (sex, race):
    MetricFrame(metrics=rates, y_true=y, y_pred=today > 0, sensitive_features=groups).ratio()
"""
# Rows, features, groups, the form, and how the features are changed.
SHAPES = [
    (200, 5, 2, "linear", ""),
    (30_000, 10, 2, "linear", ""),
    (30_000, 10, 2, "scorecard", ""),
    (30_000, 10, 2, "linear", "heavy ties"),
    (30_000, 100, 2, "linear", "one-hot in tens"),
    (30_000, 20, 8, "linear", ""),
    (1_000_000, 10, 2, "linear", ""),
]


def best(program: str, *arguments: object, runs: int = 2) -> float:
    return min(command(program, *arguments)[0] for _ in range(runs))


def demo_rows(folder: Path) -> Iterator[Row]:
    ours = best("fairstakes", "--help", runs=15)
    imports = best("python", "-c", "import typer, rich", runs=15)
    note = f"{ours / imports:.1f} times importing Typer and Rich (target: at most 2)"
    yield Row("`fairstakes --help`", ours, note=note, missed=ours > 2 * imports)
    yield Row("`demo`", best("fairstakes", "demo", "--out", folder))
    table, rule = folder / "simulated_loans.csv", folder / "rule.json"
    for task, *arguments in (
        (
            "init",
            table,
            "--outcome",
            "repaid",
            "--favourable",
            "yes",
            "--group",
            "sex",
            "--out",
            folder / "new.toml",
        ),
        ("score", rule, table, "--out", folder / "decisions.csv"),
        ("monitor", rule, table, "--out", folder / "monitored"),
        ("export", rule, folder / "rule.sql"),
    ):
        yield Row(f"`{task}` on the demo", best("fairstakes", task, *arguments, runs=1))


def adult_rows(folder: Path) -> Iterator[Row]:
    adult, data, study = tables.adult(), folder / "adult.csv", folder / "adult.toml"
    adult.frame.assign(today=plain(regression(), adult)(adult)).to_csv(data, index=False)

    def ours(task: str, form: str, **more: dict) -> float:
        settings = adult.settings(form) | {"data": {"path": data.name}} | more
        study.write_text(tomli_w.dumps(settings), encoding="utf-8")
        return best("fairstakes", task, study, "--out", folder / "out")

    def theirs(script: str) -> float:
        return best("python", "-c", READ + script, data)

    card = ours("run", "scorecard")
    yield Row("`run` on Adult, scorecard", card, "optbinning, one fit", theirs(OPTBINNING), 1)
    yield Row("`run` on Adult, linear", ours("run", "linear"), "fairlearn, one fit", theirs(FAIRLEARN), 1)
    bare = ours("run", "scorecard", fairness={"confidence": False})
    note = f"confidence adds {card / bare - 1:.0%} (target: under 25%)"
    yield Row("`run` on Adult, scorecard, `confidence = false`", bare, note=note, missed=card >= 1.25 * bare)
    audit = ours("audit", "linear", scorecard={"value": "today", "cut_off": 0})
    yield Row("`audit` on Adult", audit, "fairlearn's `MetricFrame`", theirs(METRIC_FRAME), 1)


def estimator_row(rows: int, size: int, groups: int, form: str, change: str) -> Row:
    table = wide.simulated(rows, size, groups)
    features = table.filter(regex="^x").to_numpy()
    if change == "heavy ties":
        features = features.round()
    if change == "one-hot in tens":
        features = np.eye(10)[features.reshape(rows, -1, 10).argmax(axis=2)].reshape(rows, size)
    model, codes = fs.EffortFairClassifier(form=form), pd.factorize(table["group"])[0]
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        seconds, _ = timed(partial(model.fit, features, table["good"].to_numpy(), sensitive_features=codes))
    shape = f"{form}, {rows:,} × {size}, {groups} groups" + f", {change}" * bool(change)
    return Row(f"`EffortFairClassifier.fit`, {shape}", seconds)


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        yield from demo_rows(Path(scratch))
        if real_data("adult.data"):
            yield from adult_rows(Path(scratch))
    for shape in SHAPES:
        yield estimator_row(*shape)
