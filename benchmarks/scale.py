"""A simulated table of 12 columns: ten numeric features, a group and an outcome.

The fitted game is `Study.game()` with nothing held out. The peer reads the file with pandas, standardises
it, takes each group's SVD with NumPy and fits scikit-learn's logistic regression at its defaults. Both are
timed after their imports, in a process of their own, and their true rules and projections must agree to 0.001.
`run`, `audit` and `score` are whole commands, start-up included, with their peak resident memory. `run` and
`audit` read one study: a linear rule at the defaults, with today's rule as points on three of the features.
"""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import tomli_w

from benchmarks.harness import Row, capped, command, timed, within_limits

FEATURES = [f"x{at}" for at in range(10)]
MILLION = 1_000_000
COMPONENTS = 5
TODAY = {"points": {"x0": -1, "x8": 1, "x9": 2}}


def simulated(seed: int) -> pa.Table:
    generator = np.random.default_rng(seed)
    second = generator.random(MILLION) < 0.4
    spreads = np.where(second, np.linspace(0.5, 2, 10)[:, None], np.linspace(2, 0.5, 10)[:, None])
    features = generator.normal(size=(10, MILLION)) * spreads + 0.3 * generator.normal(size=MILLION)
    repaid = generator.logistic(size=MILLION) < 0.5 + np.linspace(-0.5, 0.7, 10) @ features
    columns = {name: np.round(50 + 10 * values, 3) for name, values in zip(FEATURES, features, strict=True)}
    return pa.table(columns | {"sex": np.where(second, "female", "male"), "repaid": repaid.astype(int)})


def write_table(path: Path, millions: int) -> None:
    writer = pyarrow.csv.CSVWriter if path.suffix == ".csv" else pyarrow.parquet.ParquetWriter
    with writer(str(path), simulated(0).schema) as file:
        for seed in range(millions):
            file.write_table(simulated(seed))


def settings(path: Path) -> dict:
    return {
        "data": {"path": str(path)},
        "outcome": {"value": "repaid", "favourable": 1},
        "groups": {"by": ["sex"]},
        "features": {name: {} for name in FEATURES},
    }


def our_game(path: Path) -> tuple[float, np.ndarray]:
    from fairstakes import Study

    study = Study(settings(path)).replace(data={"holdout": 0}, groups={"components": COMPONENTS})
    seconds, game = timed(study.game, budget=2)
    return seconds, np.vstack([game.true_rule, *(group.projection for group in game.groups.values())])


def peer_game(path: Path) -> tuple[float, np.ndarray]:
    import pandas as pd
    from sklearn.linear_model import LogisticRegression

    def fit() -> np.ndarray:
        frame = pd.read_csv(path) if path.suffix == ".csv" else pd.read_parquet(path)
        features = frame[FEATURES].to_numpy()
        features = (features - features.mean(axis=0)) / features.std(axis=0)
        tops = [
            np.linalg.svd(features[(frame["sex"] == name).to_numpy()], full_matrices=False)[2][:COMPONENTS]
            for name in ("female", "male")
        ]
        rule = LogisticRegression().fit(features, frame["repaid"]).coef_[0]
        return np.vstack([rule / max(1, np.linalg.norm(rule)), *(top.T @ top for top in tops)])

    return timed(fit, budget=2)


def game_row(path: Path, kind: str, target: float) -> Row:
    (ours, found), (theirs, expected) = (capped(side, path, seconds=200) for side in (our_game, peer_game))
    np.testing.assert_allclose(found, expected, atol=1e-3)
    return Row(
        f"5 million rows of {kind} to the fitted game", ours, "pandas, NumPy, scikit-learn", theirs, target
    )


def command_rows(path: Path, size: str, tasks: list[str]) -> dict[str, Row]:
    study, out = path.with_name("study.toml"), path.with_name("out")
    study.write_text(tomli_w.dumps(settings(path) | {"scorecard": TODAY}), encoding="utf-8")
    arguments = {
        "run": (study, "--out", out),
        "audit": (study, "--out", out),
        "score": (out / "rule.json", path, "--out", out / "decisions.csv"),
    }
    return {
        task: within_limits(f"`{task}`, {size}", *command("fairstakes", task, *arguments[task]))
        for task in tasks
    }


def at_most(row: Row, other: Row, name: str, times: float) -> Row:
    """The row, with one more target: to take at most so many times as long as another."""
    share = row.ours / other.ours
    note = f"{row.note}; {share:.2f} times {name} (target: at most {times:g})"
    return replace(row, note=note, missed=row.missed or share > times)


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        for kind, target in (("CSV", 2), ("Parquet", 3)):
            write_table(path := Path(scratch, f"small.{kind.lower()}"), 5)
            yield game_row(path, kind, target)
            small = command_rows(path, f"5 million rows of {kind}", ["run", "audit", "score"])
            yield from (small["run"], at_most(small["audit"], small["run"], "`run`", 0.5), small["score"])
            path.unlink()
        write_table(path := Path(scratch, "large.parquet"), 20)
        for task, row in command_rows(path, "20 million rows of Parquet", ["run", "score"]).items():
            yield at_most(row, small[task], "the time for 5 million", 4.4)
