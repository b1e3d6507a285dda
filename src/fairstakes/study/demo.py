"""A simulated lender, with a causal graph planted in it, and a study of that lender."""

from importlib.resources import files
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from fairstakes.errors import InputError
from fairstakes.outputs import replacing
from fairstakes.solvers.logistic import sigmoid

# effect: {cause: standard deviations of the effect for one of the cause}
CAUSES = {
    "education": {"age": 0.2},
    "years_employed": {"age": 0.5, "education": 0.15},
    "savings": {"education": 0.3, "years_employed": 0.3},
    "utilisation": {"savings": -0.4},
    "on_time_share": {"utilisation": -0.35},
}
_LOG_ODDS = {
    "age": 0.1,
    "education": 0.35,
    "years_employed": 0.3,
    "savings": 0.5,
    "utilisation": -0.6,
    "on_time_share": 0.7,
}
# How much each feature's own part varies among women and among men. A group learns little about a
# feature on which its members hardly differ, and that is where this lender's incentive gap comes from.
_SPREADS = {"education": (1.15, 0.85), "years_employed": (0.7, 1.2), "savings": (0.5, 1.3)}
_WOMEN = 0.45


def simulated_lender(rows: int = 20_000, seed: int = 0) -> pa.Table:
    generator = np.random.default_rng(seed)
    female = generator.random(rows) < _WOMEN

    def noise(name: str = "") -> np.ndarray:
        """Bounded, so that every feature stays in its natural range, with variance 1 over everyone."""
        women, men = _SPREADS.get(name, (1, 1))
        spread = np.where(female, women, men) / np.sqrt(_WOMEN * women**2 + (1 - _WOMEN) * men**2)
        return np.asarray(spread * (generator.beta(4, 4, rows) - 0.5) * 6)

    traits = {"age": noise()}
    for name, causes in CAUSES.items():
        inherited = sum(weight * traits[cause] for cause, weight in causes.items())
        traits[name] = inherited + np.sqrt(1 - np.var(inherited)) * noise(name)
    log_odds = 1.4 + np.sum([weight * traits[name] for name, weight in _LOG_ODDS.items()], axis=0)
    income = 46_000 * np.exp(0.2 * traits["education"] + 0.15 * traits["years_employed"] + 0.3 * noise())
    income *= np.where(female, 0.87, 1)
    limit = np.round(0.15 * income + 500, -2)
    return pa.table(
        {
            "applicant": [f"A{number:06d}" for number in range(1, rows + 1)],
            "sex": np.where(female, "female", "male"),
            "age": np.round(44 + 8.5 * traits["age"]),
            "education": np.round(13.5 + 2.2 * traits["education"]),
            "years_employed": np.round(np.maximum(11 + 3.5 * traits["years_employed"], 0), 1),
            "savings": np.round(np.maximum(14_000 + 4_200 * traits["savings"], 0), -1),
            "balance": np.round(limit * np.maximum(0.48 + 0.16 * traits["utilisation"], 0)),
            "credit_limit": limit,
            "on_time_share": np.round(np.minimum(0.85 + 0.05 * traits["on_time_share"], 1), 3),
            "income": np.round(income, -2),
            "repaid": np.where(generator.random(rows) < sigmoid(log_odds), "yes", "no"),
        }
    )


def write_demo(folder: Path) -> Path:
    """Write the simulated table and its study. A study that has been edited since is kept."""
    table, study = folder / "simulated_loans.csv", folder / "simulated_lender.toml"
    text = files(__package__).joinpath("demo.toml").read_text(encoding="utf-8")
    if study.exists() and study.read_text(encoding="utf-8", errors="replace") != text:
        raise InputError(
            f"{study} has been edited, and is kept. Run it with `fairstakes run`, or choose another --out."
        )
    with replacing([table, study]) as (table_draft, study_draft):
        pyarrow.csv.write_csv(simulated_lender(), str(table_draft))
        study_draft.write_text(text, encoding="utf-8")
    return study
