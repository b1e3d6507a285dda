"""How people learn a rule and respond to it: the study's assumptions, on the coordinates of effort.

Group g regresses its peers' scores on their features, and then makes its best response to what it learnt:

    learnt = (E_g[x·xᵀ] + λI)⁻¹ E_g[x·score]        effort = cost⁻¹ · contributionᵀ · learnt
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np

from fairstakes.arrays import Bools, Floats
from fairstakes.effort.causes import contribution_matrix
from fairstakes.effort.learning import DEFAULT_SHRINKAGE, peer_regression
from fairstakes.effort.response import best_response
from fairstakes.errors import InputError
from fairstakes.estimate.basis import stated_sign
from fairstakes.estimate.coordinates import Coordinates
from fairstakes.estimate.limits import check_size
from fairstakes.estimate.moments import Moments
from fairstakes.estimate.population import Population
from fairstakes.settings import Feature

# From a group's label, and its place in the study for messages, to the cells that the label stands for.
CellsCalled = Callable[[str, str], Bools]


@dataclass(frozen=True)
class Learning:
    shrinkage: float | None = None
    components: int | Literal["all"] | None = None

    def __str__(self) -> str:
        if self.components == "all":
            return "least squares on their peers"
        if self.components is not None:
            return f"regression on their peers' top {self.components} components"
        return f"ridge regression on their peers, shrinkage {self.shrinkage or DEFAULT_SHRINKAGE:g}"

    def learnt(self, second_moments: Floats, with_scores: Floats) -> Floats:
        return peer_regression(
            second_moments, with_scores, shrinkage=self.shrinkage, components=self.components
        )


@dataclass(frozen=True)
class Belief:
    """What some people take the causes of one feature to be."""

    # The share of each compared group that holds it.
    shares: Floats
    effects: Bools
    edges: Floats


@dataclass(frozen=True)
class Assumptions:
    """Everything is in standard deviations of the features."""

    desirability: Floats
    # By compared group, and over everyone: the mean of 1/cost, which is 0 for a fixed feature.
    inverse_costs: Floats
    mean_inverse_costs: Floats
    # +1 where higher is better and -1 where lower is. It is 0 until a rule settles what the study leaves open.
    better: Floats
    # [cause, effect]: 0 for no edge, NaN for a weight to estimate.
    edges: Floats
    beliefs: tuple[Belief, ...]
    learning: Learning

    @classmethod
    def of(
        cls,
        features: Mapping[str, Feature],
        coordinates: Coordinates,
        population: Population,
        learning: Learning,
        cells_called: CellsCalled,
    ) -> Self:
        check_size(len(coordinates), population.grouping.compared)
        columns = coordinates.columns.columns
        owners = np.array([column.owner for column in columns])
        by_cell = {
            name: _inverse_costs(name, each, population, cells_called) for name, each in features.items()
        }
        # No one can work on holding a code, or on leaving a number blank.
        movable = [not column.cells or features[column.owner].categories is not None for column in columns]
        inverse_costs = np.column_stack([by_cell[owner] for owner in owners]) * movable

        def edges_into(effect: str, causes: Mapping[str, float] | Sequence[str]) -> Floats:
            edges = np.zeros((len(owners), len(owners)))
            for cause, weight in (
                causes if isinstance(causes, Mapping) else dict.fromkeys(causes, np.nan)
            ).items():
                called = np.array([cause in (column.owner, column.name) for column in columns])
                edges[np.ix_(called, owners == effect)] = weight
            return edges

        edges = np.zeros((len(owners), len(owners)))
        beliefs = []
        for name, feature in features.items():
            if feature.caused_by:
                edges += edges_into(name, feature.caused_by)
            for label, causes in feature.believed_causes.items():
                holders = cells_called(label, f"features.{name}.believed_causes").astype(float)
                beliefs.append(
                    Belief(population.group_means(holders), owners == name, edges_into(name, causes))
                )
        return cls(
            desirability=np.array([features[owner].desirability for owner in owners]),
            inverse_costs=population.group_means(inverse_costs),
            mean_inverse_costs=np.average(inverse_costs, axis=0, weights=population.cell_weights),
            better=np.array([stated_better(features[owner]) for owner in owners]),
            edges=edges,
            beliefs=tuple(beliefs),
            learning=learning,
        )

    @cached_property
    def inverse_cost_matrices(self) -> Floats:
        return self.inverse_costs[:, :, None] * np.eye(len(self.desirability))


def stated_better(feature: Feature) -> float:
    """+1 if the study says that higher is better, -1 if lower, and 0 if it does not say."""
    return {"higher": 1.0, "lower": -1.0, None: stated_sign(feature)}[feature.better]


def check_causes(features: Mapping[str, Feature]) -> None:
    """Refuse a cause that is no feature, and a cycle, before any row is read."""
    names = list(features)
    positions = {name: at for at, name in enumerate(names)}
    for at, (name, feature) in enumerate(features.items()):
        positions |= {f"{name} = {label}": at for label in feature.categories or ()}
    edges = np.zeros((len(names), len(names)))
    for at, (name, feature) in enumerate(features.items()):
        believed = [cause for causes in feature.believed_causes.values() for cause in causes]
        for key, causes in (("caused_by", feature.caused_by), ("believed_causes", believed)):
            for cause in causes:
                if cause not in positions:
                    raise InputError(
                        f"features.{name}.{key}: {cause!r} is not a feature. Add a [features] table for it, or "
                        f"name one of {names}."
                    )
                edges[positions[cause], at] = 1e-3
    contribution_matrix(edges, names)


def _inverse_costs(name: str, feature: Feature, population: Population, cells_called: CellsCalled) -> Floats:
    cells, setting = len(population.cell_weights), f"features.{name}.cost"
    if not isinstance(feature.cost, dict):
        return np.full(cells, 0.0 if feature.cost == "fixed" else 1 / feature.cost)
    costs = np.full(cells, np.nan)
    for label, cost in feature.cost.items():
        chosen = cells_called(label, setting)
        if (np.nan_to_num(costs[chosen], nan=cost) != cost).any():
            raise InputError(
                f"{setting} gives some people two costs. Give costs by the groups of one split, and name each "
                "crossed group in full."
            )
        costs[chosen] = cost
    return np.asarray(1 / np.nan_to_num(costs, nan=1.0))


@dataclass(frozen=True)
class Response:
    """The assumptions with their causal weights estimated. Leading axes, if any, are resamples."""

    assumptions: Assumptions
    edges: Floats
    contribution: Floats
    # The contribution that each compared group believes in; one for them all if no group has a belief.
    believed: Floats

    @classmethod
    def of(cls, assumptions: Assumptions, moments: Moments) -> Self:
        edges = _causal_weights(assumptions.edges, moments.correlation)
        contribution = _total_effects(edges)
        if not assumptions.beliefs:
            return cls(assumptions, edges, contribution, contribution[..., None, :, :])
        true = edges[..., None, :, :]
        errors = (
            each.shares[:, None, None] * each.effects * (each.edges - true) for each in assumptions.beliefs
        )
        return cls(assumptions, edges, contribution, _total_effects(true + sum(errors)))

    def efforts(self, second_moments: Floats, with_scores: Floats) -> Floats:
        """Direct effort under each score, (..., groups, coordinates, scores)."""
        return self.best(self.assumptions.learning.learnt(second_moments, with_scores))

    def best(self, learnt: Floats) -> Floats:
        return best_response(learnt, self.believed, self.assumptions.inverse_cost_matrices)

    def desirable_efforts(self, second_moments: Floats, with_scores: Floats) -> Floats:
        """The same weighted by desirability, as (..., scores, groups, coordinates)."""
        efforts: Floats = np.moveaxis(self.efforts(second_moments, with_scores), -1, -3)
        return efforts * self.assumptions.desirability


def _causal_weights(edges: Floats, correlation: Floats) -> Floats:
    """Fill each NaN edge by regressing the effect on those causes."""
    if not np.isnan(edges).any():
        return edges
    weights = np.broadcast_to(edges, correlation.shape).copy()
    for effect in np.flatnonzero(np.isnan(edges).any(axis=0)):
        causes = np.flatnonzero(np.isnan(edges[:, effect]))
        # Exact copies of a cause share its weight evenly.
        inverse = np.linalg.pinv(correlation[..., causes[:, None], causes], rcond=1e-10, hermitian=True)
        weights[..., causes, effect] = (inverse @ correlation[..., causes, effect, None])[..., 0]
    return weights


def _total_effects(edges: Floats) -> Floats:
    identity = np.eye(edges.shape[-1])
    return np.asarray(np.linalg.inv(identity - edges.mT), dtype=np.float64) if edges.any() else identity
