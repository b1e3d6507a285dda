"""Which of a rule's disparities can be told from what shuffled groups would show.

Each pair is judged against its own noise, so that a small group cannot hide a gap between large ones. The
chance of any false alarm, over all the pairs and splits, is shared between incentives and approvals.

A shuffled group is a random draw of whole people. Its moments differ from everyone's by noise that falls as
1/√size, so a few thousand people are drawn and their noise is scaled to the group's real size. Differences in
cost are assumed, not estimated: they count towards the gap and not towards the noise.
"""

from statistics import NormalDist

import numpy as np

from fairstakes.arrays import Bools, Floats, reciprocal
from fairstakes.assess.assumptions import Response
from fairstakes.assess.confidence import draws_for, upper_quantile
from fairstakes.assess.decisions import Decisions
from fairstakes.assess.pairs import Pairs
from fairstakes.estimate.passes import in_threads
from fairstakes.estimate.population import Grouping, Population

_ROWS_PER_SHUFFLE, _VALUES_PER_SHUFFLE = 4000, 1_000_000
_FEWEST_PER_GROUP = 250
_STACK_BUDGET = 500_000


def gaps_by_chance(
    population: Population,
    features: Floats,
    scores: Floats,
    response: Response,
    pairs: Pairs,
    confidence: float,
    seed: int,
) -> Floats:
    """What each pair's gap stays under by chance. The sample's features and scores are centred and rescaled."""
    sample, size = population.sample, len(features)
    # Sorted by key, each person's rows lie together, in an order that does not depend on the file's.
    order = np.argsort(sample.people, kind="stable")
    weights = sample.weights[order]
    terms = np.empty((len(order), size + 1))
    terms[:, :-1], terms[:, -1] = features.T[order], scores[order]
    terms *= np.sqrt(weights)[:, None]
    pooled = terms[:, :-1].T @ terms / weights.sum()
    lengths = np.bincount(sample.people)
    starts = np.cumsum(lengths) - lengths

    sizes, mixing = _independent_people(population)
    usual = max(
        _FEWEST_PER_GROUP, min(_ROWS_PER_SHUFFLE, _VALUES_PER_SHUFFLE / size) / len(sizes) / lengths.mean()
    )
    drawn = np.clip(sizes, 1, usual).astype(int)
    last_of_group = np.cumsum(drawn) - 1

    def efforts(moments: Floats) -> Floats:
        return response.desirable_efforts(moments[..., :-1], moments[..., -1:])[..., 0, :, :]

    def deviations(shuffle: int) -> Floats:
        chosen = np.random.default_rng([seed, shuffle]).integers(len(lengths), size=drawn.sum())
        ends = np.cumsum(lengths[chosen])
        rows = np.repeat(starts[chosen] - ends + lengths[chosen], lengths[chosen]) + np.arange(ends[-1])
        bounds = np.r_[0, ends[last_of_group]]
        products = np.stack([own[:, :-1].T @ own for own in np.split(terms.take(rows, axis=0), bounds[1:-1])])
        return np.asarray(products / np.add.reduceat(weights[rows], bounds[:-1])[:, None, None] - pooled)

    alike = efforts(np.stack([pooled] * len(sizes)))
    scaling = mixing * np.sqrt(drawn / sizes[:, None])

    def noise_of(shuffles: range) -> Floats:
        stack = np.stack([deviations(shuffle) for shuffle in shuffles])
        stack = (scaling @ stack.reshape(*stack.shape[:2], -1)).reshape(stack.shape)
        return pairs.errors(alike, efforts(pooled + stack))

    count = draws_for(size**2 * (drawn.sum() / 8 + len(sizes) * (size / 8 + 30)), confidence)
    step = max(1, min(50, _STACK_BUDGET // (len(sizes) * pooled.size)))
    noise = np.concatenate(
        list(in_threads(noise_of, (range(count)[at : at + step] for at in range(0, count, step))))
    )
    typical = noise.mean(axis=0)
    return np.asarray(typical * upper_quantile((noise * reciprocal(typical)).max(axis=1), confidence))


def _independent_people(population: Population) -> tuple[Floats, Floats]:
    """How many independent people each compared group amounts to, and a square root of the groups' correlation.

    With plain labels these are the groups' sizes and the identity. With probabilities, groups share people.
    """
    sample, grouping = population.sample, population.grouping
    sizes, correlation = population.people[: grouping.compared], np.eye(grouping.compared)
    if sample.shares.min() == 1:
        return sizes, correlation
    for split, of_cell in zip(grouping.splits, grouping.of_cell, strict=True):
        shape = (sample.people.max() + 1, len(grouping.names))
        cells = sample.people * shape[1] + of_cell[sample.cells]
        membership = np.bincount(cells, sample.heads, shape[0] * shape[1]).reshape(shape)[:, split.compared]
        overlap = membership.T @ membership
        squares = np.diag(overlap)
        sizes[split.compared] *= np.where(squares > 0, membership.sum(axis=0) * reciprocal(squares), 1)
        correlation[np.ix_(split.compared, split.compared)] = overlap * reciprocal(
            np.sqrt(np.outer(squares, squares))
        )
    np.fill_diagonal(correlation, 1)
    values, vectors = np.linalg.eigh(correlation)
    return sizes, vectors * np.sqrt(np.maximum(values, 0)) @ vectors.T


def clear_approval_gaps(decisions: Decisions, grouping: Grouping, confidence: float | None) -> Bools:
    """[g, h]: whether g is approved less often than h, in one split, by more than chance explains."""
    rates, sizes = decisions.rates[: grouping.compared], decisions.effective_sizes[: grouping.compared]
    together = np.zeros((len(rates), len(rates)), dtype=bool)
    for split in grouping.splits:
        together[np.ix_(split.compared, split.compared)] = True
    bar = NormalDist().inv_cdf(1 - (1 - confidence) / (together.sum() - len(rates))) if confidence else 1e-9
    error = np.sqrt(1 / sizes + 1 / sizes[:, None])
    pooled = np.add.outer(rates * sizes, rates * sizes) / np.add.outer(sizes, sizes)
    # With few approvals each statistic is too bold in one tail, so both must agree.
    by_difference = (rates - rates[:, None]) * reciprocal(np.sqrt(np.abs(pooled * (1 - pooled))))
    angles = 2 * np.arcsin(np.sqrt(rates))
    clear: Bools = together & (np.minimum(by_difference, angles - angles[:, None]) > bar * error)
    return clear
