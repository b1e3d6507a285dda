"""A simulated table of 12 columns: ten numeric features, a group and an outcome.

The fitted game is `Study.game()` with nothing held out. The peer reads the file with pandas, standardises
it, takes each group's SVD with NumPy and fits scikit-learn's logistic regression at its defaults. Both are
timed after their imports, in a process of their own, and their true rules and projections must agree to 0.001.
`run` and `score` are whole commands, start-up included, with their peak resident memory.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import tomli_w

from benchmarks.harness import Row, capped, command, timed

FEATURES = [f"x{at}" for at in range(10)]
MILLION = 1_000_000
COMPONENTS = 5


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
        "groups": {"by": ["sex"], "components": COMPONENTS},
        "features": {name: {} for name in FEATURES},
    }


def our_game(path: Path) -> tuple[float, np.ndarray]:
    from fairstakes import Study

    seconds, game = timed(Study(settings(path)).replace(data={"holdout": 0}).game, budget=6)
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

    return timed(fit, budget=6)


def game_row(path: Path, kind: str, target: float) -> Row:
    (ours, found), (theirs, expected) = (capped(side, path, seconds=200) for side in (our_game, peer_game))
    np.testing.assert_allclose(found, expected, atol=1e-3)
    return Row(
        f"5 million rows of {kind} to the fitted game", ours, "pandas, NumPy, scikit-learn", theirs, target
    )


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        study, out = folder / "study.toml", folder / "out"
        first: dict[str, float] = {}
        for name, millions in (("small.csv", 5), ("small.parquet", 5), ("large.parquet", 50)):
            path, kind = folder / name, "CSV" if name.endswith("csv") else "Parquet"
            write_table(path, millions)
            if millions == 5:
                yield game_row(path, kind, 2 if kind == "CSV" else 3)
            study.write_text(tomli_w.dumps(settings(path)))
            for task, arguments in (
                ("run", (study, "--out", out)),
                ("score", (out / "rule.json", path, "--out", out / "decisions.csv")),
            ):
                seconds, megabytes = command("fairstakes", task, *arguments)
                note, growth = f"{megabytes:,.0f} MB (target: under 1,000)", 0.0
                if millions == 5:
                    first[task] = seconds
                else:
                    growth = seconds / first[task]
                    note += f"; {growth:.1f} times the time for 5 million (target: at most 11)"
                missed = megabytes >= 1000 or growth > 11
                yield Row(f"`{task}`, {millions} million rows of {kind}", seconds, note=note, missed=missed)
            path.unlink()
