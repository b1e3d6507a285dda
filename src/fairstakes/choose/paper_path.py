"""The effort paper's own game, from a table's moments, and its exact frontier as a path of rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairstakes.arrays import Floats, reciprocal
from fairstakes.assess.assessment import Assessor
from fairstakes.assess.assumptions import Response
from fairstakes.assess.baseline import cut_off_of
from fairstakes.assess.lineup import Entry
from fairstakes.effort.frontier import Frontier
from fairstakes.effort.game import Game, Group
from fairstakes.effort.learning import peer_projection
from fairstakes.estimate.moments import Moments

# Shares of the unconstrained gap. The rule turns fastest near zero, where it often vanishes.
_GRID = np.r_[np.linspace(1, 1 / 32, 32), np.geomspace(1 / 32, 1e-3, 9)[1:], 0]


def game_of(
    assessor: Assessor, moments: Moments, true_rule: Floats, signs: Floats, groups: Sequence[int]
) -> Game:
    """The game between these compared groups. A true rule longer than 1 is shortened to 1."""
    assumed, response = assessor.assumptions, Response.of(assessor.assumptions, moments)
    fixed = assumed.mean_inverse_costs == 0
    believed, covariances = (
        np.broadcast_to(response.believed, moments.second_moments.shape),
        moments.covariances,
    )
    return Game(
        true_rule=true_rule / max(1.0, float(np.linalg.norm(true_rule))),
        groups={
            assessor.population.grouping.names[at]: Group(
                cost=reciprocal(assumed.inverse_costs[at]) + fixed,
                projection=peer_projection(moments.second_moments[at], **vars(assumed.learning)),
                mean=moments.means[at],
                covariance=covariances[at],
                contribution=believed[at] if assumed.beliefs else None,
            )
            for at in groups
        },
        desirability=assumed.desirability,
        contribution=response.contribution,
        features=assessor.coordinates.names,
        fixed=np.flatnonzero(fixed).tolist(),
        signs={at: "+" if sign > 0 else "-" for at, sign in enumerate(signs) if sign},
    )


@dataclass(frozen=True)
class PaperPath:
    """A place on it is minus the tolerance. As in the paper, a rule's strength is its length."""

    frontier: Frontier
    assessor: Assessor
    moments: Moments
    approval_rate: float
    # The unconstrained rule, once it has an entry.
    first: Entry | None = None

    @cached_property
    def length(self) -> float:
        return float(np.linalg.norm(self.frontier.unconstrained))

    @cached_property
    def places(self) -> Floats:
        """A grid of tolerances, less those at which the rule only shrinks."""
        tolerances = np.unique(self.frontier.max_tolerance * _GRID**self.assessor.pairs.degree)[::-1]
        rules = self.frontier.rules(tolerances)
        lengths = np.linalg.norm(rules, axis=1, keepdims=True)
        turns = np.r_[True, np.linalg.norm(np.diff(rules * reciprocal(lengths), axis=0), axis=1) > 1e-7]
        return np.asarray(-tolerances[turns & (lengths[:, 0] > 1e-6 * self.length)])

    def entries(self, places: Floats) -> list[Entry]:
        rules = self.frontier.rules(np.abs(places))
        rules *= self.length * reciprocal(np.linalg.norm(rules, axis=1, keepdims=True))
        slopes = rules * reciprocal(self.moments.scale)
        coefficients = np.c_[-slopes @ self.moments.mean, slopes]
        strengths = np.sqrt(np.maximum(np.vecdot(rules @ self.moments.correlation, rules), 0))
        scores, sample = self.assessor.sample_design.scores(coefficients), self.assessor.population.sample
        return [
            self.first
            if self.first and -place >= self.frontier.max_tolerance
            else Entry(rule, cut_off_of(own, sample, self.approval_rate), float(strength))
            for place, rule, own, strength in zip(places, coefficients, scores, strengths, strict=True)
        ]
