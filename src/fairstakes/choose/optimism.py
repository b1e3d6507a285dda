"""How much a path's figures flatter it, because its rules were fitted to the same rows.

The whole search is repeated on each half of the people, and judged on the other half. The two directions'
sampling errors cancel, and what remains is the optimism of a search on half the rows. On all the rows it is
between half as large and, where it is large, nearly the same, so it is taken in full.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.assess.assessment import Assessor
from fairstakes.assess.lineup import PROFIT, Optimism
from fairstakes.assess.performance import Merit
from fairstakes.choose.space import Space
from fairstakes.choose.tracing import Traced, Tracer
from fairstakes.estimate.population import Population

# It is measured at this many steps along the path, and is taken to grow evenly between them.
_POINTS = 3
# With this many people in every protected group for each coefficient, optimism is far inside the limits.
_AMPLE_PEOPLE = 300


def optimism_along(
    path: Sequence[Traced],
    assessor: Assessor,
    fewest_people: float,
    tracer_on: Callable[[Assessor], Tracer],
    strength: float,
) -> list[Optimism]:
    """One for each rule of the path. `tracer_on` sets the same search up on other rows."""
    population, sample = assessor.population, assessor.population.sample
    halves = [sample[sample.blocks(2) == half] for half in (0, 1)]
    usable = all(len(half) and np.ptp(half.outcome) for half in halves)
    if not assessor.confidence or not usable or fewest_people > _AMPLE_PEOPLE * len(path[0].rule):
        return [Optimism()] * len(path)
    tracers = [
        tracer_on(
            replace(assessor, population=Population.of(half, population.grouping, binary=population.binary))
        )
        for half in halves
    ]
    places = np.unique(np.linspace(0, len(path) - 1, _POINTS + 1).round().astype(int))
    differences = []
    for tracer, other in (tracers, tracers[::-1]):
        rule, spaces = tracer.descent.start, (other.descent.space, tracer.descent.space)
        for place in places:
            rule = tracer.settled(rule, path[place].pressure, 0.06)
            differences.append(
                np.subtract(*(_flattened(space, rule, bool(population.binary)) for space in spaces))
            )
    share_seen = sample.heads.sum() / population.cell_people.sum()
    measured = share_seen * np.reshape(differences, (2, len(places), -1)).mean(axis=0)

    groups, optimism = population.grouping.compared, []
    for place in range(len(path)):
        weights = np.array([np.interp(place, places, unit) for unit in np.eye(len(places))])
        (performance, profit), rates, efforts = np.split(weights @ measured, [2, 2 + groups])
        rates = np.r_[rates, np.zeros(len(population.people) - groups)]
        optimism.append(Optimism(strength * efforts.reshape(groups, -1), rates, performance, profit))
    return optimism


def _flattened(space: Space, rule: Floats, binary: bool) -> Floats:
    """A rule's performance, profit, rates and efforts on one half."""
    point, sample = space.linearised(space.normalised(rule)), space.sample
    profit = space.shares @ (point.approved * sample.named.get(PROFIT, 0))
    performance = Merit.performance(point.scores, sample, binary=binary).value
    return np.concatenate(
        [[performance, profit], point.figures.rates, point.figures.desirable_efforts.ravel()]
    )
