"""Populations made straight from arrays, and what assesses rules on them."""

import numpy as np

from fairstakes.assess.assessment import Assessor
from fairstakes.assess.assumptions import Assumptions, Learning
from fairstakes.assess.pairs import Pairs, measure_named
from fairstakes.estimate.coordinates import Coordinates
from fairstakes.estimate.population import Grouping, Population
from fairstakes.estimate.rows import Rows
from fairstakes.estimate.variables import variables_of
from fairstakes.settings import Feature
from fairstakes.table.hashing import row_keys


def population_of(values, outcome, groups, weights=None):
    """`values` is (rows, features), and the features are called x0, x1, …"""
    count, cells = len(outcome), tuple((group,) for group in range(groups.max() + 1))
    names = tuple(f"x{at}" for at in range(values.shape[1]))
    weights = np.ones(count) if weights is None else weights
    rows = Rows(
        values.T.copy(),
        outcome * 1.0,
        weights,
        np.ones(count),
        row_keys(0, 0, 0, count),
        groups,
        cells,
        names,
    )
    return Population.of(rows, Grouping.of(["group"], cells, rows.by_cell(rows.shares), [30]), binary=True)


def random_table(count=3000, size=4, groups=2, seed=0):
    """Features whose means and covariances differ by group, an outcome, and each row's group."""
    rng = np.random.default_rng(seed)
    codes = rng.integers(groups, size=count)
    mixes = np.eye(size) + 0.3 * rng.normal(size=(groups, size, size))
    values = np.einsum("nij,nj->ni", mixes[codes], rng.normal(size=(count, size))) + 0.3 * codes[:, None] * (
        np.arange(size) == 0
    )
    return values, rng.logistic(size=count) < values @ rng.uniform(0.3, 0.9, size), codes


def variables(population, blanks_apart=False, **features):
    tables = {name: Feature(**features.get(name, {})) for name in population.sample.columns}
    return variables_of(tables, population.sample, blanks_apart=blanks_apart)


def assessor_of(population, own, discrepancy="l1", confidence=0.95, learning=None):
    coordinates = Coordinates.whitened(own, population.sample)
    tables = {variable.name: variable.feature for variable in own}

    def cells_called(label, _):
        return np.array([str(cell[0]) == label for cell in population.sample.cell_names])

    assumptions = Assumptions.of(tables, coordinates, population, learning or Learning(), cells_called)
    pairs = Pairs(
        population.grouping, [measure_named(discrepancy, 0 if discrepancy == "asymmetric" else None)]
    )
    return Assessor(population, coordinates, assumptions, pairs, confidence, 0)
