"""One group's ROC hull, and the thresholds that reach a point on or under it.

A cut-off approves those who score above it, which takes some `negatives` and some `positives`. A lottery
between cut-offs reaches any mix of their points, so only the corners of the upper hull matter. Those are the
ends of the blocks of the isotonic regression of the outcome on the score.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairstakes.arrays import Bools, Floats, Ints
from fairstakes.groups import Groups
from fairstakes.ranking import ROUNDING

# Corners in their order along the hull, each with its share in a lottery between their cut-offs.
Mix = dict[int, float]
# This many scores show whether ties are common.
_SAMPLE = 400


def mixed(values: Floats, mix: Mix) -> float:
    """The expectation of a value for each corner."""
    return sum(values.item(corner) * share for corner, share in mix.items())


@dataclass(frozen=True, eq=False)
class Hull:
    """The corners, from approving nobody to approving everyone, with the people approved at each."""

    negatives: Floats
    positives: Floats
    # The distinct scores from the highest down, and how many of them each corner approves.
    scores: Floats
    passed: Ints

    @cached_property
    def people(self) -> Floats:
        return self.negatives + self.positives

    @cached_property
    def rates(self) -> dict[str, Floats]:
        """Each rate at each corner. One that has no denominator is 0 throughout."""
        return {
            "selection_rate": self.people / self.people[-1],
            "true_positive_rate": self.positives / (self.positives[-1] or 1),
            "false_positive_rate": self.negatives / (self.negatives[-1] or 1),
        }

    @cached_property
    def progress(self) -> Floats:
        """A place on the hull, from 0 to 2. Unlike a count of people, it moves with a rare outcome too."""
        return self.rates["true_positive_rate"] + self.rates["false_positive_rate"]

    @cached_property
    def bends(self) -> Ints:
        """The corners, less those along the first and last edges, which only narrow a lottery."""
        # A tiny weight can round away and repeat a corner, so the two edges' ends come in either order.
        ends = self.negatives.searchsorted(0, "right") - 1, self.positives.searchsorted(self.positives[-1])
        return np.concatenate([[0], np.arange(max(min(ends), 1), max(ends) + 1), [len(self.passed) - 1]])

    def height(self, false_positive_rate: float) -> float:
        """The highest true positive rate at this false positive rate."""
        rates = self.rates
        return float(
            np.interp(false_positive_rate, rates["false_positive_rate"], rates["true_positive_rate"])
        )

    def mix_on(self, progress: float) -> Mix:
        """The one or two corners that make a point on the hull."""
        later = min(max(int(self.progress.searchsorted(progress)), 1), len(self.progress) - 1)
        behind, ahead = progress - self.progress.item(later - 1), self.progress.item(later) - progress
        if min(behind, ahead) <= ROUNDING:
            return {later - 1 if behind <= ahead else later: 1.0}
        return {later - 1: ahead / (behind + ahead), later: behind / (behind + ahead)}

    def mix_under(self, false_positive_rate: float, true_positive_rate: float) -> Mix:
        """The same for a point between the hull and the diagonal, with the narrowest lottery between corners.

        A line from one corner through the point leaves the hull between two later corners. Those three make
        a triangle that holds the point.
        """
        from scipy.optimize import nnls

        x = self.rates["false_positive_rate"] - false_positive_rate
        y = self.rates["true_positive_rate"] - true_positive_rate
        bearings = np.arctan2(x, y)
        opposite = bearings.searchsorted(bearings + np.pi)
        # The line from the first corner always leaves, though rounding hides that on the diagonal.
        opposite[0] = min(opposite[0], len(x) - 1)
        first = int((np.concatenate([self.people, [np.inf]])[opposite] - self.people).argmin())
        three = [first, opposite.item(first) - 1, opposite.item(first)]
        # In a thin triangle a plain solve gives negative shares, and dropping those would move the point.
        shares = nnls([x[three], y[three], (1.0, 1.0, 1.0)], [0.0, 0.0, 1.0])[0].tolist()
        kept = [
            (corner, share) for corner, share in sorted(zip(three, shares, strict=True)) if share > ROUNDING
        ]
        total, mix = sum(share for _, share in kept), Mix()
        for corner, share in kept:
            mix[corner] = mix.get(corner, 0.0) + share / total
        return mix


def roc_hulls(scores: Floats, favourable: Bools, groups: Groups, weights: Floats | None) -> dict[int, Hull]:
    """The hull of each group that has any weight, by its code."""
    if len(scores) > 4 * _SAMPLE and len(set(scores[:: len(scores) // _SAMPLE].tolist())) < _SAMPLE / 2:
        scores, favourable, groups, weights = _counted(scores, favourable, groups, weights)
    members = groups.members()
    if weights is None:
        weights = np.ones(len(scores))
    elif not weights.all():
        members = [rows[weights[rows] > 0] for rows in members]
    return {
        code: _hull(scores[rows], favourable[rows], weights[rows])
        for code, rows in enumerate(members)
        if rows.size
    }


def _counted(
    scores: Floats, favourable: Bools, groups: Groups, weights: Floats | None
) -> tuple[Floats, Bools, Groups, Floats | None]:
    """One row for those that share a score, an outcome and a group. Hashing few scores beats sorting them."""
    import pyarrow as pa

    encoded = pa.array(scores).dictionary_encode()
    distinct, size = np.asarray(encoded.dictionary), len(groups.names)
    if 2 * len(distinct) * size > len(scores):
        return scores, favourable, groups, weights
    totals = np.bincount((2 * np.asarray(encoded.indices) + favourable) * size + groups.codes, weights)
    cells, codes = np.divmod(totals.nonzero()[0], size)
    return distinct[cells // 2], cells % 2 == 1, Groups(codes, groups.names), totals[totals > 0].astype(float)


def _hull(scores: Floats, favourable: Bools, weights: Floats) -> Hull:
    from scipy.optimize import isotonic_regression

    order = scores.argsort()[::-1]
    scores, weights = scores[order], weights[order]
    positives = weights * favourable[order]
    negatives = weights - positives
    if not (falls := scores[1:] != scores[:-1]).all():
        starts = np.concatenate([[True], falls]).nonzero()[0]
        scores, negatives, positives = (
            scores[starts],
            *(np.add.reduceat(side, starts) for side in (negatives, positives)),
        )
    # Scaling both outcomes up to one total keeps the corners, and keeps a rare outcome from rounding away.
    sums = negatives.sum(), positives.sum()
    run, rise = negatives * (sum(sums) / (sums[0] or np.inf)), positives * (sum(sums) / (sums[1] or np.inf))
    length = run + rise
    fit = isotonic_regression(rise / length, weights=length, increasing=False)
    # Where all outcomes are alike every score is on the hull, and a cut-off there saves a lottery.
    corner = np.concatenate([(fit.x == 0) | (fit.x == 1), [True]])
    corner[fit.blocks] = True
    passed = corner.nonzero()[0]
    approved = np.zeros((2, len(passed)))
    np.add.reduceat(negatives, passed[:-1]).cumsum(out=approved[0, 1:])
    np.add.reduceat(positives, passed[:-1]).cumsum(out=approved[1, 1:])
    return Hull(approved[0], approved[1], scores, passed)
