"""What may not get worse than under the baseline, in each split. A value above 0 is a harm."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from fairstakes.arrays import Bools, Floats, Ints, ratio
from fairstakes.assess.assessment import Figures
from fairstakes.assess.pairs import Clear, Pairs
from fairstakes.choose.constraint import Constraint
from fairstakes.choose.space import Linearisation
from fairstakes.estimate.population import Population

# Rounding a card, or one person at the cut-off, moves a counted figure by about this much.
_SLACK = 0.005
# Without this much room for each group's distance, several splits leave none for anything else.
_DISTANCE_ALLOWED = 0.02
_NEWLY_APPROVED, _MOST_FOR_NEWLY_APPROVED = 2, 0.03
# How far an approval ratio may fall in a split where it is within chance.
_RATIO_WITHIN_CHANCE = 0.01
# A smaller group's figures are too noisy to hold, unless it is a fair part of everyone or clearly apart.
_FEWEST_PEOPLE, _FAIR_PART = 100, 0.05


@dataclass(frozen=True)
class Harm:
    protection: Literal["approvals", "effort", "distance"]
    split: int
    group: int
    before: float
    after: float


@dataclass(frozen=True, eq=False)
class Protection(Constraint):
    name: ClassVar[Literal["approvals", "effort", "distance"]]
    split: int
    # The protected groups, as positions among the compared ones.
    groups: Ints

    @abstractmethod
    def by_row(self, figures: Figures) -> Floats:
        """The figure that is protected, for each of its rows. Each group's rows come together."""

    def slack(self, baseline: Figures) -> Floats | float:
        """How far above 0 a counted value may be without being called a harm."""
        return _SLACK

    def noise(self, baseline: Figures) -> Floats | float:
        """The sampling error of each value, where it is large enough for the search to allow for it."""
        return 0.0

    def harms(self, figures: Figures, baseline: Figures) -> Iterator[Harm]:
        """Each harmed group's worst row."""
        excess = self.values(figures, baseline) - self.slack(baseline)
        by_group = (
            each.reshape(len(self.groups), -1)
            for each in (excess, self.by_row(baseline), self.by_row(figures))
        )
        for group, own, before, after in zip(self.groups.tolist(), *by_group, strict=True):
            if own[worst := own.argmax()] > 0:
                yield Harm(self.name, self.split, group, float(before[worst]), float(after[worst]))


@dataclass(frozen=True, eq=False)
class Approvals(Protection):
    """No pair's ratio of approval rates falls below the baseline's lowest, and no clear disparity widens.

    Without the second part, a lucky gain for a small group could hide a real loss for a larger one.
    """

    name = "approvals"
    # [g, h]: whether the baseline approves g clearly less often than h. There is a row for each entry.
    behind: Bools
    people: Floats

    def noise(self, baseline: Figures) -> Floats:
        rates = baseline.rates[self.groups]
        variances = rates * (1 - rates) / self.people
        errors = np.sqrt(np.abs(variances[:, None] + self._floors(baseline) ** 2 * variances))
        return np.asarray((errors * self.behind).ravel() / self._unit(baseline))

    def by_row(self, figures: Figures) -> Floats:
        rates = figures.rates[self.groups]
        return np.nan_to_num(ratio(rates[:, None], rates), nan=1.0).ravel()

    def values(self, figures: Figures, baseline: Figures) -> Floats:
        rates = figures.rates[self.groups]
        return (self._floors(baseline) * rates - rates[:, None]).ravel() / self._unit(baseline)

    def gradients(self, point: Linearisation, rows: Ints) -> Floats:
        (lower, higher), baseline = np.divmod(rows, len(self.groups)), point.space.baseline
        slopes, floors = point.rate_gradients[self.groups], self._floors(baseline)[lower, higher, None]
        return np.asarray((floors * slopes[higher] - slopes[lower]) / self._unit(baseline))

    def _floors(self, baseline: Figures) -> Floats:
        ratios = self.by_row(baseline).reshape(self.behind.shape)
        return np.where(self.behind, ratios, ratios.min() - _RATIO_WITHIN_CHANCE * (not self.behind.any()))

    def _unit(self, baseline: Figures) -> float:
        return max(float(baseline.rates[self.groups].max()), 1e-12)


class Effort(Protection):
    """No group's worthwhile effort falls below what the worse-off group's was."""

    name = "effort"

    def by_row(self, figures: Figures) -> Floats:
        return figures.worthwhile[self.groups]

    def values(self, figures: Figures, baseline: Figures) -> Floats:
        return (float(self.by_row(baseline).min()) - self.by_row(figures)) / self._unit(baseline)

    def gradients(self, point: Linearisation, rows: Ints) -> Floats:
        space = point.space
        return np.asarray(-(space.better @ space.effort_maps)[self.groups[rows]] / self._unit(space.baseline))

    def _unit(self, baseline: Figures) -> float:
        """The least effort in any direction, since worthwhile effort can itself be 0 or less."""
        efforts = np.abs(baseline.desirable_efforts[self.groups]).sum(axis=1)
        return max(float(efforts.min()), 0.01 * float(efforts.max()), 1e-12)


@dataclass(frozen=True, eq=False)
class Distance(Protection):
    """No group's refused members end further from approval, in effort."""

    name = "distance"
    people: Floats

    def slack(self, baseline: Figures) -> Floats:
        """Approving someone just below the cut-off harms no one, yet lengthens the mean distance of the rest."""
        refused = self.people * (1 - baseline.rates[self.groups])
        return _SLACK + np.minimum(_NEWLY_APPROVED / np.maximum(refused, 1), _MOST_FOR_NEWLY_APPROVED)

    def by_row(self, figures: Figures) -> Floats:
        return figures.distances[self.groups]

    def values(self, figures: Figures, baseline: Figures) -> Floats:
        before, after = self.by_row(baseline), self.by_row(figures)
        # A group that is refused under both rules, and had a way to approval, must keep one.
        after = np.where(np.isnan(after) & (figures.rates[self.groups] < 1 - 1e-9), 100 * before, after)
        growth = np.nan_to_num(ratio(after, before), nan=1.0)
        return np.log(np.maximum(growth, 1e-9) / (1 + _DISTANCE_ALLOWED))

    def gradients(self, point: Linearisation, rows: Ints) -> Floats:
        return point.distance_gradients[self.groups[rows]]


def protected_groups(population: Population, pairs: Pairs, clear: Clear) -> Bools:
    """By compared group. A tiny group within chance of the others must not steer the rule."""
    people = population.people[: population.grouping.compared]
    protected: Bools = people >= min(_FEWEST_PEOPLE, _FAIR_PART * population.cell_people.sum())
    protected[np.concatenate(pairs.groups)[clear.gaps]] = True
    return protected | clear.approvals.any(axis=0) | clear.approvals.any(axis=1)


def protections_of(
    population: Population, protected: Bools, clear: Clear, *, at_face_value: bool
) -> Iterator[Protection]:
    # At face value nothing is sampled: there is no noise, and a row of weight 3 is three people.
    drawn = np.full(len(protected), np.inf) if at_face_value else population.people
    people = np.maximum(
        population.people, population.grouping.by_group(population.cell_weights) * at_face_value
    )
    for at, split in enumerate(population.grouping.splits):
        if len(groups := np.array(split.compared)[protected[split.compared]]):
            yield Approvals(at, groups, clear.approvals[np.ix_(groups, groups)], drawn[groups])
            yield Effort(at, groups)
            yield Distance(at, groups, people[groups])
