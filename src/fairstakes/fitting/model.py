"""An estimate under the user's assumptions: the game, and the efforts in a whole stack of resampled games."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.effort.game import Game, Group
from fairstakes.effort.learning import peer_projection
from fairstakes.fitting.estimate import Estimate
from fairstakes.fitting.moments import Units, reciprocal
from fairstakes.fitting.plan import Assumptions


@dataclass(frozen=True)
class Model:
    """Leading axes of the arrays, if any, are resamples."""

    assumptions: Assumptions
    estimate: Estimate
    edges: Floats
    contribution: Floats
    projections: Floats

    @classmethod
    def of(cls, estimate: Estimate, assumptions: Assumptions) -> Self:
        edges = causal_weights(assumptions.edges, estimate.moments.correlation)
        contribution: Floats = np.eye(len(assumptions.features))
        if assumptions.edges.any():
            contribution = np.asarray(np.linalg.inv(contribution - edges.mT), dtype=np.float64)
        projections = _projections(estimate.moments.second_moments, assumptions)
        return cls(assumptions, estimate, edges, contribution, projections)

    def learning_from(self, second_moments: Floats) -> Self:
        return replace(self, projections=_projections(second_moments, self.assumptions))

    @property
    def units(self) -> Units:
        return self.estimate.moments.units

    @property
    def true_rule(self) -> Floats:
        return _into_ball(self.estimate.coefficients)

    def game(self) -> Game:
        assumed, moments = self.assumptions, self.estimate.moments
        groups = {
            name: Group(cost=np.diag(costs), projection=projection, mean=mean, covariance=covariance)
            for name, costs, projection, mean, covariance in zip(
                assumed.groups,
                assumed.costs,
                self.projections,
                moments.means,
                moments.covariances,
                strict=True,
            )
        }
        return Game(
            true_rule=self.true_rule,
            groups=groups,
            desirability=assumed.desirability,
            contribution=self.contribution,
            features=assumed.features,
            fixed=np.flatnonzero(assumed.fixed).tolist(),
            signs={at: "+" if sign > 0 else "-" for at, sign in enumerate(assumed.signs) if sign},
        )

    def efforts(self, rules: Floats) -> Floats:
        """Direct effort, (..., rules, groups, features), under each of (..., rules, features)."""
        learnt = rules[..., None, :, :] @ self.projections
        ease = ~self.assumptions.fixed / self.assumptions.costs
        return (learnt @ self.contribution[..., None, :, :]).swapaxes(-2, -3) * ease

    def desirable_efforts(self, rules: Floats) -> Floats:
        return self.efforts(rules) * self.assumptions.desirability

    def unconstrained(self, objective: str) -> Floats:
        """The best rule with no limit on the gap."""
        best = self.true_rule
        if objective == "welfare":
            ease = ~self.assumptions.fixed / self.assumptions.costs
            changes = (best[..., None, :] @ self.contribution * ease) @ self.contribution.mT
            best = np.einsum("...gi,...gij->...j", changes, self.projections)
        best = np.where(best * self.assumptions.signs < 0, 0, best)
        return at_length(best, 1) if objective == "welfare" else best


def at_length(rules: Floats, length: Floats | float) -> Floats:
    """Rules rescaled to one length. Shrinking a rule changes no decision, so it must not count as fairness."""
    return rules * (length * reciprocal(np.linalg.norm(rules, axis=-1, keepdims=True)))


def causal_weights(edges: Floats, correlation: Floats) -> Floats:
    """Fill each NaN edge by regressing the effect on those causes."""
    weights = np.broadcast_to(edges, correlation.shape).copy()
    for effect in np.flatnonzero(np.isnan(edges).any(axis=0)):
        causes = np.flatnonzero(np.isnan(edges[:, effect]))
        # Exact copies of a cause share its weight evenly.
        inverse = np.linalg.pinv(correlation[..., causes[:, None], causes], rcond=1e-10, hermitian=True)
        weights[..., causes, effect] = (inverse @ correlation[..., causes, effect, None])[..., 0]
    return weights


def _projections(second_moments: Floats, assumed: Assumptions) -> Floats:
    return peer_projection(second_moments, shrinkage=assumed.shrinkage, components=assumed.components)


def _into_ball(rule: Floats) -> Floats:
    return np.asarray(rule / np.maximum(1, np.linalg.norm(rule, axis=-1, keepdims=True)))
