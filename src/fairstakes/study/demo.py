"""A simulated lender, with a causal graph planted in it, and a study of that lender."""

from importlib.resources import files
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from fairstakes.arrays import Floats, Ints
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
# How much a feature's own part varies among women and among men. A group learns little about a feature
# on which its members hardly differ, and that is where most of this lender's incentive gap comes from.
_DEVIATIONS = {"savings": (0.35, 1.3)}
_WOMEN, _MINORITY = 0.45, 0.3
# The credit bureau's code for someone who has never been in arrears.
NEVER = 999


def simulated_lender(rows: int = 20_000, seed: int = 0) -> pa.Table:
    """A table of simulated applicants, each with the outcome of their loan."""
    generator = np.random.default_rng(seed)
    female, minority = generator.random(rows) < _WOMEN, generator.random(rows) < _MINORITY

    def noise(name: str = "") -> Floats:
        """Bounded, so that every feature stays in its natural range, with variance 1 over everyone."""
        women, men = _DEVIATIONS.get(name, (1, 1))
        deviation = np.where(female, women, men) / np.sqrt(_WOMEN * women**2 + (1 - _WOMEN) * men**2)
        return np.asarray(deviation * (generator.beta(4, 4, rows) - 0.5) * 6)

    # Where a group starts from behind, in standard deviations. Today's points weigh both more than risk warrants.
    behind = {"years_employed": 0.8 * (female - _WOMEN), "education": minority - _MINORITY}
    traits = {"age": noise()}
    for name, causes in CAUSES.items():
        inherited = sum(weight * traits[cause] for cause, weight in causes.items()) - behind.get(name, 0)
        traits[name] = inherited + np.sqrt(1 - np.var(inherited)) * noise(name)
    income = 46_000 * np.exp(0.2 * traits["education"] + 0.15 * traits["years_employed"] + 0.3 * noise())
    income *= np.where(female, 0.87, 1)
    limit = np.round(0.15 * income + 500, -2)
    in_arrears = generator.random(rows) < sigmoid(-0.9 - 0.5 * traits["on_time_share"])
    since_arrears = np.where(in_arrears, generator.integers(1, 73, rows), NEVER)
    enquiries = np.where(generator.random(rows) < 0.06, np.nan, generator.poisson(1.3, rows))
    repaid = generator.random(rows) < sigmoid(_log_odds(traits, since_arrears, enquiries))
    return pa.table(
        {
            "applicant": [f"A{number:06d}" for number in range(1, rows + 1)],
            "sex": np.where(female, "female", "male"),
            "ethnicity": np.where(minority, "minority", "majority"),
            "age": np.round(44 + 8.5 * traits["age"]),
            "education": np.round(13.5 + 2.2 * traits["education"]),
            "years_employed": np.round(np.maximum(11 + 3.5 * traits["years_employed"], 0), 1),
            "savings": np.round(np.maximum(14_000 + 4_200 * traits["savings"], 0), -1),
            "balance": np.round(limit * np.maximum(0.48 + 0.16 * traits["utilisation"], 0)),
            "credit_limit": limit,
            "on_time_share": np.round(np.minimum(0.85 + 0.05 * traits["on_time_share"], 1), 3),
            "months_since_arrears": since_arrears,
            "enquiries": pa.array(enquiries, from_pandas=True),
            "income": np.round(income, -2),
            "repaid": np.where(repaid, "yes", "no"),
        }
    )


def _log_odds(traits: dict[str, Floats], since_arrears: Ints, enquiries: Floats) -> Floats:
    """Of repaying. It reads no one's group, and it bends: a cushion helps up to a point, and a full card hurts."""
    return np.asarray(
        2.5
        + 0.1 * traits["age"]
        + 0.2 * traits["education"]
        + 0.3 * np.minimum(traits["years_employed"], 0.5)
        + 0.15 * traits["savings"]
        + 0.7 * np.minimum(traits["savings"] + 0.6, 0)
        - 0.2 * traits["utilisation"]
        - 0.9 * np.maximum(traits["utilisation"] - 0.3, 0)
        + 0.6 * traits["on_time_share"]
        - 1.5 * np.exp(-since_arrears / 24)
        - np.nan_to_num(0.3 * np.maximum(enquiries - 1, 0), nan=0.5)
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
