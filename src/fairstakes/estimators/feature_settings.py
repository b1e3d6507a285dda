"""An estimator's parameters as a study's feature tables, so that both go through the same assumptions."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from fairstakes.arrays import Floats, as_floats
from fairstakes.effort.features import feature_position, sign_limits
from fairstakes.errors import InputError
from fairstakes.schema import validated
from fairstakes.settings import Feature


def feature_settings(
    parameters: Mapping[str, Any], names: Sequence[str], groups: Sequence[Hashable]
) -> dict[str, Feature]:
    """Costs by group are keyed by each group's `repr`."""

    def name_of(feature: str | int, setting: str) -> str:
        return names[feature_position(feature, names, setting)]

    tables: dict[str, dict[str, Any]] = {name: {} for name in names}
    desirability = _each(
        1.0 if parameters["desirability"] is None else parameters["desirability"], "desirability", names
    )
    signs, cost = sign_limits(parameters["signs"] or {}, names), parameters["cost"]
    if isinstance(cost, Mapping) and (strangers := [group for group in cost if group not in groups]):
        raise InputError(f"cost names {strangers}, but the groups are {list(groups)}.")
    by_group = cost.items() if isinstance(cost, Mapping) else [(None, cost)]
    costs = {group: _each(own, "cost", names).tolist() for group, own in by_group}
    for at, table in enumerate(tables.values()):
        own = {
            repr(groups[groups.index(group)]): each[at] for group, each in costs.items() if group is not None
        }
        table |= {"desirability": float(desirability[at]), "cost": costs[None][at] if None in costs else own}
        table["sign"] = {1: "+", -1: "-", 0: None}[signs[at]]
    for feature in _several(parameters["fixed"]):
        tables[name_of(feature, "fixed")]["cost"] = "fixed"
    for effect, causes in (parameters["caused_by"] or {}).items():
        tables[name_of(effect, "caused_by")]["caused_by"] = (
            {name_of(cause, "caused_by"): float(weight) for cause, weight in causes.items()}
            if isinstance(causes, Mapping)
            else [name_of(cause, "caused_by") for cause in _several(causes)]
        )
    for key in ("better", "bins", "shape", "special"):
        given = parameters[key]
        for feature, value in (
            given.items() if isinstance(given, Mapping) else dict.fromkeys(names, given).items()
        ):
            tables[name_of(feature, key)] |= {} if value is None else {key: value}
    return {name: _feature(name, table) for name, table in tables.items()}


def _feature(name: str, table: dict[str, Any]) -> Feature:
    try:
        return validated(Feature, table)
    except InputError as error:
        raise InputError(f"For {name}, {str(error).removeprefix('the top level: ')}") from None


def _several(features: Any) -> Sequence[str | int]:
    return [features] if isinstance(features, str | int) else features


def _each(values: Any, name: str, features: Sequence[str]) -> Floats:
    """From one number, one for each feature, or a mapping or a Series, in which those left out are 1."""
    each = np.ones(len(features))
    if not hasattr(values, "items"):
        return each * as_floats(values, name, each.shape if np.ndim(values) else ())
    for feature, value in values.items():
        each[feature_position(feature, features, name)] = as_floats(value, name, ())
    return each
