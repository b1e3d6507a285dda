"""Studies with many features or many groups, on simulated tables of 20,000 rows whose groups differ in variance.

Each row is the whole `run` command, from a Parquet file to the saved report, with its peak resident memory. The
rule is linear. No peer does this job, so the targets are limits on time and memory. A run is stopped at twice its
limit on time.
"""

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import tomli_w

from benchmarks.harness import Row, command, within_limits

ROWS = 20_000
# Features, groups, the objective, and the most seconds. 88 features are the most that 128 groups may have.
CASES = [
    (500, 4, "likelihood", 15),
    (500, 4, "prediction_error", 60),
    (125, 64, "likelihood", 10),
    (88, 128, "likelihood", None),
]
_CAP_WITHOUT_A_LIMIT = 60


def simulated(rows: int, features: int, groups: int) -> pd.DataFrame:
    rng = np.random.default_rng(rows + features)
    group = rng.integers(groups, size=rows)
    values = rng.normal(size=(rows, features)) * rng.uniform(0.4, 1.6, (groups, features))[group]
    good = rng.logistic(size=rows) < values @ rng.normal(0, 2 / np.sqrt(features), features)
    return pd.DataFrame(values).add_prefix("x").assign(good=good, group=[f"group {at}" for at in group])


def write_study(folder: Path, features: int, groups: int, objective: str) -> Path:
    simulated(ROWS, features, groups).to_parquet(folder / "table.parquet")
    study = {
        "data": {"path": "table.parquet"},
        "outcome": {"value": "good", "favourable": True},
        "groups": {"by": ["group"]},
        "features": {f"x{at}": {} for at in range(features)},
        "fairness": {"objective": objective},
    }
    (folder / "study.toml").write_text(tomli_w.dumps(study), encoding="utf-8")
    return folder / "study.toml"


def run() -> Iterator[Row]:
    for features, groups, objective, most_seconds in CASES:
        task = f"`run`, {features} features, {groups} groups" + f", `{objective}`" * (
            objective != "likelihood"
        )
        cap = 2 * most_seconds if most_seconds else _CAP_WITHOUT_A_LIMIT
        with tempfile.TemporaryDirectory() as scratch:
            study = write_study(Path(scratch), features, groups, objective)
            try:
                yield within_limits(
                    task, *command("fairstakes", "run", study, "--out", scratch, cap=cap), most_seconds
                )
            except subprocess.TimeoutExpired:
                yield Row(task, None, note=f"stopped after {cap} s", missed=True)
