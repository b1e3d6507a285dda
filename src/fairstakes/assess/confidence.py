"""How large a rule's incentive gap may be in the population that the rows were drawn from.

A rule chosen to meet a target on a sample has fitted some of that sample's noise, and a bootstrap percentile
of its gap inherits the optimism. So the limit rests on the triangle inequality:

    true gap ≤ estimated gap + gap of (true efforts − estimated efforts),

with the second term's quantile taken over resamples of all that is estimated: scales, what each group learns,
causal weights and the score's standard deviation. The estimate is first corrected for the entry's optimism.
"""

from dataclasses import dataclass

import numpy as np

from fairstakes.arrays import Bools, Floats
from fairstakes.assess.assumptions import Assumptions, Response
from fairstakes.assess.pairs import Pairs
from fairstakes.assess.survey import Survey
from fairstakes.estimate.coordinates import Coordinates
from fairstakes.estimate.passes import in_threads
from fairstakes.estimate.rows import Rows

# About how many arithmetic operations a set of resamples may take.
_WORK_BUDGET = 2e9
# A tail is too heavy for the bootstrap when one person holds this share of a feature's variance.
_DECISIVE_SHARE = 0.04


@dataclass(frozen=True)
class GapLimits:
    """One-sided limits by split: first over every pair, then over the headline pairs alone."""

    low: Floats
    # Infinite where the data sets no limit.
    high: Floats
    # The gap is at least this share below the reference rule's.
    reduction: Floats


def gap_limits(
    survey: Survey,
    assumptions: Assumptions,
    pairs: Pairs,
    headline: Bools,
    reference: int,
    confidence: float,
    seed: int,
) -> list[GapLimits]:
    def desirable_efforts(counts: Floats | None) -> tuple[Floats, Floats]:
        moments, _ = survey.moments(counts)
        response = Response.of(assumptions, moments)
        return response.desirable_efforts(moments.second_moments, moments.with_scores), moments.weights

    efforts, _ = desirable_efforts(None)
    entries = survey.lineup.entries
    corrected = pairs.gaps(
        np.stack([own + each.optimism.desirable_efforts for own, each in zip(efforts, entries, strict=True)])
    )
    gaps = pairs.gaps(efforts)
    reference_gap = pairs.worst(gaps[reference], headline)
    among = np.stack([np.ones_like(headline), headline])
    first, second = np.concatenate(pairs.groups).T

    def judged(counts: Floats) -> tuple[Floats, Floats, Floats]:
        resampled, weights = desirable_efforts(counts)
        errors = pairs.errors(efforts, resampled)
        # A resample that loses a group says nothing of that group's pairs.
        errors = np.where(((weights[:, first] == 0) | (weights[:, second] == 0))[:, None], np.inf, errors)
        low, high = pairs.widened(gaps, errors)[0], pairs.widened(np.maximum(gaps, corrected), errors)[1]
        # Noise inflates the reference's gap, and reflecting each resample about the estimate takes that out.
        unbiased = 2 * reference_gap - pairs.worst(pairs.gaps(resampled[:, reference]), headline)
        return (
            pairs.worst(low[:, :, None], among),
            pairs.worst(high[:, :, None], among),
            unbiased[:, None, None],
        )

    size = len(survey.coordinates)
    work = len(assumptions.inverse_costs) * size**2 * (size / 8 + 30) + 3 * gaps.size * size
    stacks = in_threads(judged, survey.resampled_counts(draws_for(work, confidence), seed))
    low, high, references = map(np.concatenate, zip(*stacks, strict=True))
    kept = np.divide(high, references, out=np.full(high.shape, np.inf), where=references > 0)
    limits = (
        -upper_quantile(-low, confidence),
        upper_quantile(high, confidence),
        1 - upper_quantile(kept, confidence),
    )
    return [GapLimits(*own) for own in zip(*limits, strict=True)]


def draws_for(work: float, confidence: float) -> int:
    """How many resamples to draw. The quantile keeps its level with few, and is only noisier."""
    fewest = round(1 / (1 - confidence))
    return fewest * int(np.clip(_WORK_BUDGET / work / fewest, 1 + (fewest < 40), max(200 // fewest, 1))) - 1


def upper_quantile(draws: Floats, confidence: float) -> Floats:
    """What one more draw stays under, with that chance."""
    rank = min(int(np.ceil(confidence * (len(draws) + 1) - 1e-9)), len(draws))
    return np.asarray(np.sort(draws, axis=0)[rank - 1])


def heavy_tailed(sample: Rows, coordinates: Coordinates, assumptions: Assumptions) -> list[str]:
    """The movable numbers whose variance rests on a few people, so that resampling understates its error."""
    counted = (assumptions.mean_inverse_costs > 0) & (assumptions.desirability > 0)
    share, names = max(_DECISIVE_SHARE, 40 / sample.heads.sum()), []
    for column, counts, values in zip(
        coordinates.columns.columns, counted, coordinates.with_ones(sample)[1:], strict=True
    ):
        if counts and not column.cells:
            squares = values**2
            held = np.bincount(sample.people, sample.weights * squares)
            # A value that several people hold is a cap, and nothing lies beyond it.
            if held.max() > share * held.sum() and sample.heads[squares == squares.max()].sum() < 5:
                names.append(column.name)
    return names
