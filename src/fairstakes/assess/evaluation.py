"""How rules perform, and whom they approve, on all the held-out rows: one pass, in bounded memory.

AUC comes from counts between edges taken from the sample's own scores. It is exact while there are no
more distinct scores than edges, and beyond that each bin holds too few people to move it by 1e-4.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.assess.decisions import Decisions, decision_sums
from fairstakes.assess.lineup import Lineup
from fairstakes.estimate.moments import Segments
from fairstakes.estimate.passes import Summary
from fairstakes.estimate.population import Grouping, Population
from fairstakes.estimate.regression import Link, calibrate
from fairstakes.estimate.rows import Rows
from fairstakes.ranking import rank, share_below

_MOST_EDGES = 2**13


@dataclass(frozen=True)
class Evaluation:
    # AUC or R²; NaN where the rows have no outcome, or all the same one.
    performance: float
    decisions: Decisions


def evaluate(lineup: Lineup, fitted: Population, reported: Population, blocks: int) -> list[Evaluation]:
    """Performance and decisions, from one pass."""
    performance, (sums,) = _measured(lineup, fitted, reported, blocks)
    return [
        Evaluation(value, Decisions(sums[:, :, 0], sums[:, :, 1 + at], reported.people))
        for at, value in enumerate(performance)
    ]


def performance_on(lineup: Lineup, fitted: Population) -> list[float]:
    """Performance alone, where the decisions have been counted already."""
    return (
        [np.nan] * len(lineup.entries) if fitted.binary is None else _measured(lineup, fitted, fitted, 0)[0]
    )


def _measured(
    lineup: Lineup, fitted: Population, reported: Population, blocks: int
) -> tuple[list[float], Summary]:
    """A numeric outcome is predicted by the line through each score that fits the fitted rows."""
    edges: list[Floats] = []
    lines = np.empty((0, 2))
    if reported.binary:
        edges = [_edges(scores) for scores in lineup.scores(reported.sample)]
    elif reported.binary is not None:
        link = Link.of(fitted)
        lines = np.array([calibrate(fitted, scores) for scores in lineup.scores(fitted.sample)]) * link.scale
        lines[:, 0] += link.mean
    kernel = partial(_summarise, lineup, reported.grouping, blocks, edges, lines, reported.mean_outcome)
    (variation, *errors), *rest = reported.batches.total(kernel)
    histograms = rest[: len(edges)]

    performance = [np.nan] * len(lineup.entries)
    if histograms and all(outcomes.any() for outcomes in histograms[0]):
        performance = [good @ share_below(bad) / good.sum() for bad, good in histograms]
    elif errors and variation > 0:
        performance = [1 - error / variation for error in errors]
    return list(map(float, performance)), tuple(rest[len(edges) :])


def _edges(scores: Floats) -> Floats:
    ranking = rank(scores)
    if len(ranking.edges) <= _MOST_EDGES:
        return ranking.edges
    # Edges on both sides of evenly spaced people, so that a crowd on one score gets a bin to itself.
    marks = ranking.levels[ranking.order[:: len(scores) // (_MOST_EDGES // 2)]]
    return ranking.edges.take(np.unique(np.clip(np.append(marks - 1, marks), 0, len(ranking.edges) - 1)))


def _summarise(
    lineup: Lineup,
    grouping: Grouping,
    blocks: int,
    edges: list[Floats],
    lines: Floats,
    mean: float,
    rows: Rows,
) -> Summary:
    """With no blocks, the decisions are not counted."""
    segments = Segments.of(rows, grouping, blocks) if blocks else None
    rows = segments.rows if segments else rows
    scores = lineup.scores(rows)
    errors = np.vstack(
        [rows.outcome - mean, rows.outcome - lines[:, :1] - lines[:, 1:] * scores[: len(lines)]]
    )
    histograms = (_histogram(own, between, rows) for own, between in zip(scores, edges, strict=False))
    decisions = [decision_sums(segments, lineup.approved(scores, rows))] if segments else []
    return errors**2 @ rows.weights, *histograms, *decisions


def _histogram(scores: Floats, edges: Floats, rows: Rows) -> Floats:
    """The weight between each two edges, (outcome, bins)."""
    # Looking up sorted scores is several times faster, the sort included.
    order, bins = np.argsort(scores), len(edges) + 1
    cells = np.searchsorted(edges, scores[order]) + bins * (rows.outcome[order] > 0)
    return np.bincount(cells, rows.weights[order], 2 * bins).astype(np.float64).reshape(2, bins)
