"""Whether a gap can be told from what shuffled groups would show.

A shuffled group is a random draw of people. Its second moment differs from everyone's by noise that
falls as 1/√size, so a few thousand people are drawn and their noise is scaled to the group's real size.
Differences in cost are assumed, not estimated: they count towards the gap and not towards the noise.
"""

from dataclasses import dataclass

import numpy as np

from fairstakes.arrays import Floats, Ints
from fairstakes.fitting.confidence import gap_errors, upper_quantile
from fairstakes.fitting.estimate import Blocks, Population
from fairstakes.fitting.model import Model
from fairstakes.fitting.moments import reciprocal
from fairstakes.fitting.passes import in_threads
from fairstakes.fitting.plan import Measure

_SHUFFLES = 199
_PEOPLE_PER_SHUFFLE = 4000
_FEWEST_PER_GROUP = 250
_CHUNK_BUDGET = 1_000_000


@dataclass(frozen=True)
class Chance:
    # What the worst pair's gap stays under by chance alone.
    gap: float
    exceeded: bool


def compare_with_chance(
    population: Population,
    blocks: Blocks,
    model: Model,
    rule: Floats,
    measure: Measure,
    confidence: float,
    seed: int,
) -> Chance:
    sample, groups = population.sample, model.assumptions.groups
    _, first, people = np.unique(sample.keys, return_index=True, return_inverse=True)
    standardised = model.units.standardise(sample.features[:, first])
    weights = sample.weights[first] / sample.shares[first]
    terms = np.ascontiguousarray((standardised * np.sqrt(weights)).T)
    pooled = terms.T @ terms / weights.sum()

    sizes, mixing = _independent_people(population, people, np.flatnonzero(blocks.slots >= 0))
    drawn = np.clip(sizes, 1, max(_FEWEST_PER_GROUP, _PEOPLE_PER_SHUFFLE // len(groups))).astype(int)
    alike = model.learning_from(np.stack([pooled] * len(groups))).desirable_efforts(rule[None])
    generator = np.random.default_rng(seed)
    chunk = max(1, _CHUNK_BUDGET // (len(pooled) * max(drawn.max(), len(groups) * len(pooled))))
    shuffles = (
        [generator.integers(len(terms), size=(min(chunk, _SHUFFLES - start), count)) for count in drawn]
        for start in range(0, _SHUFFLES, chunk)
    )

    def deviation(chosen: Ints) -> Floats:
        members = terms.take(chosen, axis=0)
        moments = members.mT @ members / weights[chosen].sum(axis=1)[:, None, None]
        return np.asarray((moments - pooled) * np.sqrt(chosen.shape[1]))

    def noise_of(shuffle: list[Ints]) -> Floats:
        deviations = np.tensordot(mixing / np.sqrt(sizes)[:, None], list(map(deviation, shuffle)), 1)
        efforts = model.learning_from(pooled + deviations.swapaxes(0, 1)).desirable_efforts(rule[None])
        return gap_errors(measure, alike, efforts, groups)[:, 0]

    # Each pair is judged against its own noise, so that a small group cannot hide a gap between large ones.
    noise = np.concatenate(list(in_threads(noise_of, shuffles)))
    typical = noise.mean(axis=0)
    bars = typical * upper_quantile((noise * reciprocal(typical)).max(axis=1), confidence)
    gaps = measure.gaps(model.desirable_efforts(rule[None])[0], groups)
    return Chance(float(bars[gaps.argmax()]), bool((gaps > bars).any()))


def _independent_people(population: Population, people: Ints, compared: Ints) -> tuple[Floats, Floats]:
    """How many independent people each group amounts to, and a square root of the groups' correlation.

    With plain labels these are the groups' sizes and the identity. With probabilities, groups share people.
    """
    sample = population.sample
    cells = (people.max() + 1, len(sample.names))
    membership = np.bincount(people * cells[1] + sample.groups, sample.shares, np.prod(cells)).reshape(cells)
    overlap = (membership.T @ membership)[np.ix_(compared, compared)]
    totals, squares = membership.sum(axis=0)[compared], np.diag(overlap)
    sizes = population.sizes[compared] * np.where(squares > 0, totals * reciprocal(squares), 1)
    correlation = overlap * reciprocal(np.sqrt(np.outer(squares, squares)))
    np.fill_diagonal(correlation, 1)
    values, vectors = np.linalg.eigh(correlation)
    return sizes, vectors * np.sqrt(np.maximum(values, 0)) @ vectors.T
