"""From the study file's feature tables, once the groups are known, to the assumptions of a fit."""

from collections.abc import Hashable

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.errors import InputError
from fairstakes.fitting.plan import Assumptions
from fairstakes.settings import Settings
from fairstakes.study.features import column_names, owners
from fairstakes.study.intake.membership import GroupNames


def matrix_columns(settings: Settings) -> tuple[str, ...]:
    return tuple(
        column for name, feature in settings.features.items() for column in column_names(name, feature)
    )


def assumptions_of(settings: Settings, compared: tuple[Hashable, ...], names: GroupNames) -> Assumptions:
    features = [settings.features[name] for name in owners(settings.features)]
    costs = {name: _costs(settings, name, compared, names) for name in settings.features}
    return Assumptions(
        features=matrix_columns(settings),
        groups=compared,
        desirability=np.array([feature.desirability for feature in features]),
        costs=np.column_stack([costs[name] for name in owners(settings.features)]),
        fixed=np.array([feature.cost == "fixed" for feature in features]),
        signs=np.array([{"+": 1.0, "-": -1.0, None: 0.0}[feature.sign] for feature in features]),
        edges=causal_edges(settings),
        shrinkage=settings.groups.shrinkage,
        components=settings.groups.components,
    )


def causal_edges(settings: Settings) -> Floats:
    owner = np.array(owners(settings.features))
    edges = np.zeros((len(owner), len(owner)))
    for effect, feature in settings.features.items():
        causes = feature.caused_by
        for cause, weight in (causes if isinstance(causes, dict) else dict.fromkeys(causes, np.nan)).items():
            chosen = columns_called(settings, cause, f"features.{effect}.caused_by")
            edges[np.ix_(chosen, owner == effect)] = weight
    return edges


def columns_called(settings: Settings, name: str, setting: str) -> list[int]:
    """The columns of the matrix that a name stands for: a feature's, or one of its categories."""
    called = zip(matrix_columns(settings), owners(settings.features), strict=True)
    if found := [at for at, names in enumerate(called) if name in names]:
        return found
    raise InputError(
        f"{setting}: {name!r} is not a feature. Add a [features] table for it, or name one of "
        f"{list(settings.features)}."
    )


def _costs(settings: Settings, name: str, compared: tuple[Hashable, ...], names: GroupNames) -> Floats:
    cost, setting = settings.features[name].cost, f"features.{name}.cost"
    if not isinstance(cost, dict):
        return np.full(len(compared), 1.0 if cost == "fixed" else cost)
    by_group: dict[Hashable, float] = {}
    for label, amount in cost.items():
        for group in names.matching([label], setting):
            if by_group.setdefault(group, amount) != amount:
                raise InputError(f"{setting} gives {group!r} two costs. Name each crossed group in full.")
    return np.array([by_group.get(group, 1.0) for group in compared])
