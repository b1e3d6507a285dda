"""How rules perform, and whom they approve, on all the reported rows: one pass, in bounded memory.

AUC comes from counts between edges taken from the sample's own scores. It is exact while there are no
more distinct scores than edges, and beyond that each bin holds too few people to move it by 1e-4.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.fitting.passes import Batches, Summary
from fairstakes.fitting.performance import Ranking, share_below
from fairstakes.fitting.rows import Rows

_MOST_EDGES = 2**13


@dataclass(frozen=True)
class Scorers:
    """Several rules at once. The first is the baseline against which people gain or lose."""

    # From a batch to (rules, rows) scores.
    score: Callable[[Rows], Floats]
    cut_offs: Floats
    # For a numeric outcome, each rule's intercept and slope; None for a two-valued one.
    lines: Floats | None


@dataclass(frozen=True)
class Evaluation:
    # AUC or R² by rule; NaN where the reported rows all have one outcome.
    performance: Floats
    # Both (rules, groups, favourable, approved by the baseline, approved): weighted, and as a head count.
    weights: Floats
    people: Floats
    squared_weights: Floats
    binary: bool


def evaluate(batches: Batches, sample: Rows, scorers: Scorers) -> Evaluation:
    edges = [] if scorers.lines is not None else [_edges(scores) for scores in scorers.score(sample)]
    centre = float(sample.outcome.mean())
    weights, people, squared, *rest = batches.total(partial(_summarise, scorers, edges, centre))
    if scorers.lines is None:
        performance = [
            good @ share_below(bad) / good.sum() if good.any() and bad.any() else np.nan for bad, good in rest
        ]
    else:
        (total, first, second), errors = rest
        spread = second - first**2 / total
        performance = list(1 - errors / (spread if spread > 0 else np.nan))
    return Evaluation(np.array(performance), weights, people, squared, scorers.lines is None)


def _edges(scores: Floats) -> Floats:
    ranking = Ranking.of(scores)
    if len(ranking.edges) <= _MOST_EDGES:
        return ranking.edges
    # Edges on both sides of evenly spaced people, so that a crowd on one score gets a bin to itself.
    marks = np.sort(ranking.levels)[:: len(scores) // (_MOST_EDGES // 2)]
    return ranking.edges.take(np.unique(np.clip(np.append(marks - 1, marks), 0, len(ranking.edges) - 1)))


def _summarise(scorers: Scorers, edges: list[Floats], centre: float, rows: Rows) -> Summary:
    scores = scorers.score(rows)
    approved = scores > scorers.cut_offs[:, None]
    favourable = rows.outcome.astype(np.intp) if scorers.lines is None else 0
    cells = ((rows.groups * 2 + favourable) * 2 + approved[0]) * 2
    shape = (len(scores), len(rows.names), 2, 2, 2)
    counts = tuple(
        np.array([np.bincount(cells + row, amounts, 8 * shape[1]) for row in approved], float).reshape(shape)
        for amounts in (rows.weights, rows.shares, rows.weights**2)
    )
    if scorers.lines is not None:
        errors = rows.outcome - scorers.lines[:, :1] - scorers.lines[:, 1:] * scores
        powers = np.vander(rows.outcome - centre, 3, increasing=True)
        return (*counts, rows.weights @ powers, errors**2 @ rows.weights)
    return (*counts, *(_histogram(row, between, rows) for row, between in zip(scores, edges, strict=True)))


def _histogram(scores: Floats, edges: Floats, rows: Rows) -> Floats:
    """The weight between each two edges, (outcome, bins)."""
    # Looking up sorted scores is several times faster, the sort included.
    order, bins = np.argsort(scores), len(edges) + 1
    cells = np.searchsorted(edges, scores[order]) + bins * (rows.outcome[order] > 0)
    return np.bincount(cells, rows.weights[order], 2 * bins).astype(np.float64).reshape(2, bins)
