"""Rows, assumptions and fits made straight from arrays."""

import numpy as np

from fairstakes.fitting.plan import Assumptions
from fairstakes.fitting.rows import Rows
from fairstakes.table.hashing import row_keys


def rows_of(features, outcome, groups, weights=None):
    count = len(outcome)
    weights = np.ones(count) if weights is None else weights
    names = tuple(range(groups.max() + 1))
    return Rows(
        features.T.copy(), outcome * 1.0, weights, np.ones(count), row_keys(0, 0, 0, count), groups, names
    )


def random_rows(count=3000, size=4, groups=2, seed=0):
    generator = np.random.default_rng(seed)
    codes = generator.integers(groups, size=count)
    mixes = np.eye(size) + 0.4 * generator.normal(size=(groups, size, size))
    features = (
        np.einsum("nij,nj->ni", mixes[codes], generator.normal(size=(count, size))) + 0.3 * codes[:, None]
    )
    outcome = generator.logistic(size=count) < features @ generator.normal(0.3, 0.3, size)
    return rows_of(features, outcome, codes, generator.uniform(0.5, 2, count))


def assumptions(size=4, groups=2, **changes):
    plain = {
        "features": tuple(f"x{at}" for at in range(size)),
        "groups": tuple(range(groups)),
        "desirability": np.ones(size),
        "costs": np.ones((groups, size)),
        "fixed": np.zeros(size, dtype=bool),
        "signs": np.zeros(size),
        "edges": np.zeros((size, size)),
        "shrinkage": None,
        "components": None,
    }
    return Assumptions(**plain | changes)
