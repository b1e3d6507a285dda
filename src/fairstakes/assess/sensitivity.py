"""How much two rules' gaps depend on the assumptions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from fairstakes.arrays import Floats, reciprocal
from fairstakes.assess.assessment import Assessment, Assessor
from fairstakes.assess.assumptions import Assumptions, Learning, Response
from fairstakes.assess.pairs import Clear
from fairstakes.effort.learning import DEFAULT_SHRINKAGE

# The multiples of one group's costs that are tried, in steps of about 2%.
_COST_RATIOS = 2.0 ** np.linspace(-1, 1, 81)


@dataclass(frozen=True)
class Change:
    kind: Literal["learning", "costs", "causes"]
    setting: Literal["shrinkage", "components", "own sample", "costs", "causes"]
    # The setting's new value, or for costs their multiple; and whether that is above the study's.
    value: float | None = None
    raised: bool = False
    group: str | None = None


@dataclass(frozen=True)
class Sensitivity:
    """For the baseline and the chosen rule, in the split where the baseline's gap is widest."""

    assessor: Assessor
    clear: Clear
    rules: Sequence[Assessment]

    @property
    def pair(self) -> int:
        """The baseline's worst pair, among those that stand clear of chance if any does."""
        among = self.clear.gaps if self.clear.gaps.any() else self.clear.headline
        return int(np.where(among, self.rules[0].gaps, -np.inf).argmax())

    @property
    def split(self) -> int:
        return next(at for at, span in enumerate(self.assessor.pairs.spans) if self.pair < span.stop)

    @property
    def groups(self) -> list[int]:
        return list(np.concatenate(self.assessor.pairs.groups)[self.pair])

    def cases(self) -> Iterator[tuple[Change, Floats]]:
        """Each change of assumption, and the rules' gaps under it."""
        assumed, names = self.assessor.assumptions, self.assessor.population.grouping.names
        for change, learning in _other_learning(assumed):
            yield change, self._gaps(self._efforts(replace(assumed, learning=learning)))
        yield Change("learning", "own sample"), self._gaps(self._efforts_from_own_samples())
        for group in self.groups:
            for factor, gaps in zip((0.5, 2), self._at_costs(group, np.array([0.5, 2])), strict=True):
                yield Change("costs", "costs", factor, factor > 1, str(names[group])), gaps
        if assumed.edges.any() or assumed.beliefs:
            without = replace(assumed, edges=np.zeros_like(assumed.edges), beliefs=())
            yield Change("causes", "causes"), self._gaps(self._efforts(without))

    def cost_range(self) -> tuple[int, float, float] | None:
        """The pair's better-off group, and the multiples of its costs between which the gap is cut."""
        group = max(self.groups, key=lambda at: self.rules[0].figures.worthwhile[at])
        gaps = self._at_costs(group, _COST_RATIOS)
        failing, assumed = np.flatnonzero(gaps[:, -1] >= gaps[:, 0]), len(_COST_RATIOS) // 2
        if assumed in failing:
            return None
        lowest, highest = (
            failing[failing < assumed].max(initial=-1) + 1,
            failing[failing > assumed].min(initial=len(gaps)) - 1,
        )
        return group, float(_COST_RATIOS[lowest]), float(_COST_RATIOS[highest])

    def _at_costs(self, group: int, multiples: Floats) -> Floats:
        """(multiples, rules)"""
        efforts = np.stack([rule.figures.desirable_efforts for rule in self.rules])
        scaled = (
            efforts / np.where(np.arange(efforts.shape[1]) == group, multiple, 1)[:, None]
            for multiple in multiples
        )
        return np.array([self._gaps(each) for each in scaled])

    def _efforts(self, assumptions: Assumptions) -> Floats:
        moments = self.rules[0].moments
        with_scores = np.concatenate([rule.moments.with_scores for rule in self.rules], axis=-1)
        return Response.of(assumptions, moments).desirable_efforts(moments.second_moments, with_scores)

    def _efforts_from_own_samples(self) -> Floats:
        """Each group centres and scales the features on its own members before it regresses."""
        moments, response = self.rules[0].moments, self.rules[0].response
        centred = [
            rule.moments.with_scores - moments.means[:, :, None] * rule.moments.score_means[:, None]
            for rule in self.rules
        ]
        variances = np.diagonal(moments.covariances, axis1=1, axis2=2)
        inverse = reciprocal(np.sqrt(np.where(variances > 1e-10, variances, 0)))[:, :, None]
        learnt = response.assumptions.learning.learnt(
            moments.covariances * inverse * inverse.mT, np.concatenate(centred, axis=-1) * inverse
        )
        return np.moveaxis(response.best(learnt * inverse), -1, 0) * response.assumptions.desirability

    def _gaps(self, efforts: Floats) -> Floats:
        pairs = self.assessor.pairs
        return pairs.worst(pairs.gaps(efforts), self.clear.headline)[:, self.split]


def _other_learning(assumed: Assumptions) -> Iterator[tuple[Change, Learning]]:
    learning, size = assumed.learning, len(assumed.desirability)
    if learning.components is None:
        for factor in (0.25, 0.5, 2, 4):
            shrinkage = factor * (learning.shrinkage or DEFAULT_SHRINKAGE)
            yield Change("learning", "shrinkage", shrinkage, factor > 1), Learning(shrinkage=shrinkage)
        return
    kept = size if learning.components == "all" else learning.components
    for components in (kept - 1, kept + 1):
        if 1 <= components <= size:
            yield (
                Change("learning", "components", components, components > kept),
                Learning(components=components),
            )
