"""Rules with ten numbers, a ratio and a category, on simulated applicants, of whom four in ten are refused.

`score` and DuckDB each start cold, read the same file and write a CSV with the same ids, scores, decisions and
reasons; `score` also writes the probability and the problem. Their times are CPU times. One applicant is decided
from a dictionary, while scikit-learn is handed a ready one-row frame. Its time on an array that is
already encoded is given too, though that leaves most of the work undone.
"""

import resource
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.harness import Row, command, timed
from fairstakes.production.saved import SavedRule
from fairstakes.rule.inputs import Input
from fairstakes.rule.terms import Binned, Categorical, Linear
from tests.production.by_hand import rule_of

NUMBERS = [f"x{at}" for at in range(10)]
HOMES = ["owned", "rented", "family", "other"]
DUCKDB = """
import sys, pathlib, duckdb
sql, data, out = sys.argv[1:]
duckdb.sql(f"CREATE VIEW applicants AS FROM '{data}'")
duckdb.sql(f"COPY ({pathlib.Path(sql).read_text()}) TO '{out}'")
"""


def applicants(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    columns = {name: rng.lognormal(5, 0.5, rows).round(at % 3) for at, name in enumerate(NUMBERS)}
    columns["x0"][rng.random(rows) < 0.1] = np.nan
    limit = rng.integers(1, 20, rows) * 1000
    others = {"balance": (limit * rng.random(rows)).astype(int), "credit_limit": limit}
    return pd.DataFrame({"id": np.arange(rows), **columns, **others, "home": rng.choice(HOMES, rows)})


def rule_for(form: str) -> SavedRule:
    frame = applicants(20_000)
    values = {name: name for name in NUMBERS} | {"used": "balance / credit_limit"}
    features = {}
    for at, (name, value) in enumerate(values.items()):
        column = frame.eval(value).dropna()
        if form == "linear":
            slope = (at + 3) / 30 / column.std()
            features[name] = Linear(value=value, slope=slope, centre=column.mean(), blank=0.0)
        else:
            cuts = column.quantile(np.arange(1, 6) / 6).round(2).tolist()
            points = [(at + 3.0) * step for step in range(6)]
            features[name] = Binned(value=value, cuts=cuts, points=points, blank=0.0, average=np.mean(points))
    features["home"] = Categorical(value="home", labels=HOMES, points=[2, -2, 1, 0])
    columns = {name: frame[name].to_numpy(float) for name in [*NUMBERS, "balance", "credit_limit"]}
    inputs = {name: Input.of(x, (np.nanmin(x), np.nanmax(x))) for name, x in columns.items()}
    rule = rule_of(features, form=form, id="id", inputs=inputs)
    return rule.model_copy(update={"cut_off": rule.score(frame).score.quantile(0.4)})


def cpu_and_memory(*words: object) -> tuple[float, float]:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    _, megabytes = command(*words)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, megabytes


def file_rows(rules: dict[str, SavedRule], folder: Path, rows: int) -> Iterator[Row]:
    table = pa.table(applicants(rows))
    pyarrow.csv.write_csv(table, folder / "new.csv")
    pyarrow.parquet.write_table(table, folder / "new.parquet")
    for form, rule in rules.items():
        (folder / "rule.json").write_text(rule.model_dump_json(), encoding="utf-8")
        (folder / "rule.sql").write_text(rule.to_sql(), encoding="utf-8")
        for data in (folder / "new.csv", folder / "new.parquet"):
            ours, memory = cpu_and_memory(
                "fairstakes", "score", folder / "rule.json", data, "--out", folder / "a.csv"
            )
            theirs, _ = cpu_and_memory("python", "-c", DUCKDB, folder / "rule.sql", data, folder / "b.csv")
            found, expected = (
                pl.read_csv(folder / name, schema_overrides={"score": float}).sort("id")
                for name in ("a.csv", "b.csv")
            )
            assert found[expected.columns].equals(expected)
            task = f"`score`, {form}, {rows:,} rows of {data.suffix[1:]}"
            yield Row(task, ours, "DuckDB, the exported SQL", theirs, round(1 / 1.5, 2), f"{memory:.0f} MB")


def applicant_rows(rules: dict[str, SavedRule]) -> Iterator[Row]:
    frame = applicants(2000).drop(columns="id")
    refused = next(iter(rules.values())).score(applicants(2000)).decision == "refuse"
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    columns = make_column_transformer((OneHotEncoder(), ["home"]), remainder=numbers)
    on_frame = make_pipeline(columns, LogisticRegression()).fit(frame, refused)
    array = pd.get_dummies(frame).to_numpy(float)
    on_array = make_pipeline(SimpleImputer(), StandardScaler(), LogisticRegression()).fit(array, refused)
    # A refusal is the slower case, as it has reasons.
    row = frame[refused][:1]
    peers = {
        "scikit-learn pipeline, on a frame": timed(lambda: on_frame.predict_proba(row))[0],
        "scikit-learn pipeline, on an encoded array": timed(lambda: on_array.predict_proba(array[:1]))[0],
    }
    (applicant,) = row.to_dict("records")
    for form, rule in rules.items():
        ours, _ = timed(lambda rule=rule: rule.decide(applicant))
        for peer, theirs in peers.items():
            yield Row(f"`decide`, {form}", ours, peer, theirs, 2 if "frame" in peer else None)


def run(rows: int = 5_000_000) -> Iterator[Row]:
    rules = {form: rule_for(form) for form in ("scorecard", "linear")}
    yield from applicant_rows(rules)
    with tempfile.TemporaryDirectory() as scratch:
        yield from file_rows(rules, Path(scratch), rows)
