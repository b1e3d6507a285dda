"""Small simulated tables, and studies of them."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import fairstakes as fs

FEATURES = ["age", "education", "years_employed", "savings", "on_time_share"]
AT_FACE_VALUE = {"confidence": False}
PAPER = {"objective": "accuracy"}
TWO_SPLITS = [{"by": ["sex"]}, {"by": ["race"]}]

_CAUSES = {
    "education": {"age": 0.2},
    "years_employed": {"age": 0.5, "education": 0.15},
    "savings": {"education": 0.3, "years_employed": 0.3},
    "utilisation": {"savings": -0.4},
    "on_time_share": {"utilisation": -0.35},
}
_LOG_ODDS = dict(zip(["age", *_CAUSES], [0.1, 0.35, 0.3, 0.5, -0.6, 0.7], strict=True))
# Among women and among men. Groups that vary differently learn differently, which makes the incentive gap.
_DEVIATIONS = {"education": (1.15, 0.85), "years_employed": (0.7, 1.2), "savings": (0.5, 1.3)}
_WOMEN = 0.45


@cache
def _lender(rows, seed, behind):
    generator = np.random.default_rng(seed)
    female = generator.random(rows) < _WOMEN
    race = np.random.default_rng(seed + 1000).choice(["green", "blue", "purple"], rows, p=[0.55, 0.25, 0.2])

    def noise(name=""):
        women, men = _DEVIATIONS.get(name, (1, 1))
        deviation = np.where(female, women, men) / np.sqrt(_WOMEN * women**2 + (1 - _WOMEN) * men**2)
        return deviation * (generator.beta(4, 4, rows) - 0.5) * 6

    traits = {"age": noise()}
    for name, causes in _CAUSES.items():
        inherited = sum(weight * traits[cause] for cause, weight in causes.items())
        traits[name] = inherited + np.sqrt(1 - np.var(inherited)) * noise(name)
    traits["savings"] -= behind * female
    traits["education"] -= behind * (race == "blue")
    log_odds = 1.4 + sum(weight * traits[name] for name, weight in _LOG_ODDS.items())
    income = 46_000 * np.exp(0.2 * traits["education"] + 0.15 * traits["years_employed"] + 0.3 * noise())
    income *= np.where(female, 0.87, 1)
    limit = np.round(0.15 * income + 500, -2)
    columns = {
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
        "repaid": np.where(generator.random(rows) < 1 / (1 + np.exp(-log_odds)), "yes", "no"),
    }
    return pd.DataFrame(columns | ({"race": race} if behind else {}))


def lender(rows=4000, seed=0):
    """Women and men differ in what they learn, and hardly in how often they are approved."""
    return _lender(rows, seed, 0).copy()


def unequal_lender(rows=4000, seed=0):
    """Women also have less savings, and the blue race less education, so both are approved less often."""
    return _lender(rows, seed, 0.9).copy()


def study(**tables):
    """A study of the simulated lender, with these keys changed."""
    plain = {
        "outcome": {"value": "repaid", "favourable": "yes"},
        "groups": {"by": ["sex"]},
        "features": {name: {} for name in FEATURES} | {"age": {"cost": "fixed"}},
    }
    return fs.Study(plain).replace(**tables)


def codes(results):
    return [finding.code for finding in results.document.findings]


def approved(rule, frame):
    return pd.Series((rule.score(frame).decision == "approve").to_numpy(), frame.index)


def numbers(content, skipped=()):
    """Every number in a nested structure, by its path."""
    if isinstance(content, dict | list | tuple):
        items = content.items() if isinstance(content, dict) else enumerate(content)
        return {
            f"{key}/{path}": number
            for key, value in items
            if key not in skipped
            for path, number in numbers(value, skipped).items()
        }
    return {"": content} if isinstance(content, int | float) and not isinstance(content, bool) else {}


def figures(results, skipped=()):
    return numbers(results.document.model_dump(), ("duality_gap", *skipped))


def assert_same(first, second, skipped=(), tolerance=1e-6):
    found, expected = figures(first, skipped), figures(second, skipped)
    assert found.keys() == expected.keys()
    assert {
        path: (found[path], number)
        for path, number in expected.items()
        if found[path] != number and found[path] != pytest.approx(number, rel=tolerance, abs=tolerance)
    } == {}
