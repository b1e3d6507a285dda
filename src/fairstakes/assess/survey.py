"""The one pass over the fitted rows from which every figure of a lineup follows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from fairstakes.arrays import Floats, reciprocal
from fairstakes.assess.decisions import decision_sums
from fairstakes.assess.lineup import Lineup
from fairstakes.estimate.coordinates import Coordinates
from fairstakes.estimate.moments import Moments, Segments
from fairstakes.estimate.passes import Summary
from fairstakes.estimate.population import Grouping, Population
from fairstakes.estimate.rows import Rows

# How many numbers one stack of resamples may take up.
_STACK_BUDGET = 500_000


@dataclass(frozen=True)
class Survey:
    """Sums by block and group. Scores are in the lineup's standard units."""

    lineup: Lineup
    grouping: Grouping
    coordinates: Coordinates
    # Of [1, x] ⊗ [1, x] and [1, x] ⊗ scores; of each squared score; of each refused person's shortfall.
    products: Floats
    with_scores: Floats
    squares: Floats
    shortfalls: Floats
    decisions: Floats

    @classmethod
    def of(
        cls, lineup: Lineup, population: Population, coordinates: Coordinates, blocks: int, *, resampled: bool
    ) -> Self:
        """The moments, which are the bulk of it, are kept by block only if they are to be `resampled`."""
        kept = (blocks, blocks if resampled else 1)
        sums = population.batches.total(partial(_sums, lineup, population.grouping, coordinates, *kept))
        return cls(lineup, population.grouping, coordinates, *sums)

    def moments(self, counts: Floats | None = None) -> tuple[Moments, Floats]:
        """The moments with each score rescaled to its strength, and the scores' standard deviations before that.

        `counts`, (resamples, blocks), counts each block so many times.
        """
        counts = np.ones(len(self.products)) if counts is None else counts
        products = np.concatenate(
            [np.tensordot(counts, sums, 1) for sums in (self.products, self.with_scores)], axis=-1
        )
        everyone = self.grouping.splits[0].groups
        moments = Moments.of(products, self.grouping, self.coordinates.is_whitened)
        totals = products[..., everyone, 0, :].sum(axis=-2)
        means = totals[..., 1 + len(self.coordinates) :] / totals[..., :1]
        squares = counts @ self.squares[:, everyone].sum(axis=1) / totals[..., :1]
        deviations = np.sqrt(np.maximum(squares - means**2, 0))
        factors = (np.array([entry.strength for entry in self.lineup.entries]) * reciprocal(deviations))[
            ..., None, :
        ]
        rescaled = replace(
            moments,
            covariance_with_scores=moments.covariance_with_scores * factors,
            score_means=moments.score_means * factors,
            with_scores=moments.with_scores * factors[..., None, :, :],
        )
        return rescaled, deviations

    def resampled_counts(self, resamples: int, seed: int) -> Iterator[Floats]:
        """Bootstrap counts of the blocks, in stacks. Drawing blocks makes the cost free of the number of rows."""
        blocks = len(self.products)
        draws = np.random.default_rng(seed).multinomial(blocks, np.full(blocks, 1 / blocks), resamples)
        pairs = len(self.grouping.names) ** 2 * len(self.lineup.entries)
        stack = max(1, _STACK_BUDGET // max(self.products[0].size, pairs))
        return (draws[start : start + stack].astype(np.float64) for start in range(0, resamples, stack))


def _sums(
    lineup: Lineup, grouping: Grouping, coordinates: Coordinates, blocks: int, of_moments: int, rows: Rows
) -> Summary:
    segments = Segments.of(rows, grouping, blocks)
    rows = segments.rows
    scores = lineup.scores(rows)
    approved, scores = lineup.approved(scores, rows), lineup.standardised(scores)
    shortfalls = np.maximum(lineup.standardised(lineup.cut_offs[:, None]) - scores, 0)
    shortfalls *= ~approved
    weights, roots = rows.weights[None], np.sqrt(rows.weights)
    features = coordinates.with_ones(rows)
    features *= roots
    return (
        segments.products(features, features, of_moments),
        segments.products(features, scores * roots, of_moments),
        segments.products(weights, scores**2, of_moments)[:, :, 0],
        segments.products(weights, shortfalls)[:, :, 0],
        decision_sums(segments, approved),
    )
