"""From an estimator's arrays and parameters to what assesses a rule, as `intake` does for a study's table."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from fairstakes.arrays import Bools, Floats, unwrapped
from fairstakes.assess.assessment import Assessor
from fairstakes.assess.assumptions import Assumptions, Learning, check_causes
from fairstakes.assess.pairs import Pairs, measure_named
from fairstakes.choose.targets import Request
from fairstakes.errors import InputError
from fairstakes.estimate.coordinates import Coordinates
from fairstakes.estimate.limits import MOST_SPLITS, check_size
from fairstakes.estimate.population import Grouping, Population
from fairstakes.estimate.rows import Rows
from fairstakes.estimate.variables import Variable, variables_of
from fairstakes.estimators.feature_settings import feature_settings
from fairstakes.groups import as_groups
from fairstakes.table.hashing import row_keys


def population_of(
    parameters: Mapping[str, Any],
    names: Sequence[str],
    features: Floats,
    outcome: Floats,
    weights: Floats,
    sensitive_features: Any,
) -> Population:
    """Rows of no weight are left out."""
    groups, table = as_groups(sensitive_features), unwrapped(sensitive_features)
    cells: Any = tuple((name,) for name in groups.names)
    splits = ["sensitive_features"]
    if not parameters["crossed"] and table.ndim == 2 and table.shape[1] > 1:
        cells, splits = groups.names, [*map(str, getattr(table, "columns", range(table.shape[1])))]
    if len(splits) > MOST_SPLITS:
        raise InputError(
            f"sensitive_features has {len(splits)} columns, past the limit of {MOST_SPLITS} splits."
        )
    check_size(features.shape[1], max(len(set(labels)) for labels in zip(*cells, strict=True)))
    keys, shares = row_keys(int(parameters["random_state"]), 0, 0, len(weights)), np.ones(len(weights))
    rows = Rows(
        np.ascontiguousarray(features.T), outcome, weights, shares, keys, groups.codes, cells, tuple(names)
    )
    rows = rows if weights.all() else rows[weights > 0]
    least = [parameters["min_group_size"]] * len(splits)
    return Population.of(rows, Grouping.of(splits, cells, rows.by_cell(rows.shares), least), binary=True)


def assessor_for(
    parameters: Mapping[str, Any], request: Request, population: Population
) -> tuple[Assessor, list[Variable]]:
    sample, grouping = population.sample, population.grouping
    if request.is_the_papers and len(grouping.splits) > 1:
        raise InputError(
            f"objective={parameters['objective']!r} is the paper's own problem, which has one split. "
            "Pass crossed=True."
        )
    cells: Any = sample.cell_names
    labels = list(dict.fromkeys(label for cell in cells for label in cell))
    features = feature_settings(parameters, sample.columns, labels)
    check_causes(features)
    variables = variables_of(features, sample, blanks_apart=request.rule.form != "linear")
    coordinates = (Coordinates.of_paper if request.is_the_papers else Coordinates.whitened)(variables, sample)
    learning = Learning(parameters["shrinkage"], parameters["components"])
    assumptions = Assumptions.of(features, coordinates, population, learning, partial(_cells_called, cells))
    privileged = _by_split(parameters["privileged"], len(grouping.splits))
    pairs = Pairs(grouping, [measure_named(parameters["discrepancy"], each) for each in privileged])
    confidence, seed = request.target.confidence, int(parameters["random_state"])
    return Assessor(population, coordinates, assumptions, pairs, confidence, seed), variables


def _cells_called(cells: Sequence[tuple[object, ...]], label: str, _setting: str) -> Bools:
    """`label` is a group's `repr`."""
    matches = np.array([[repr(own) == label for own in cell] for cell in cells])
    if matches.any(axis=0).sum() > 1:
        raise InputError(
            f"cost names {label}, a group of several splits. Give each column labels of its own."
        )
    return np.asarray(matches.any(axis=1))


def _by_split(privileged: Any, splits: int) -> list[Any]:
    if privileged is None or splits == 1:
        return [privileged] * splits
    if np.ndim(privileged) != 1 or len(privileged) != splits:
        raise InputError(f"privileged must list one group for each of the {splits} splits.")
    return list(privileged)
