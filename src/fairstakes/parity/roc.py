"""One group's ROC hull, and the thresholds that reach a point on or under it.

A cut-off approves those who score above it, which takes some `negatives` and some `positives`. A lottery
between cut-offs reaches any mix of their points, so only the corners of the upper hull matter. Those are the
ends of the blocks of the isotonic regression of the outcome on the score.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairstakes.arrays import Bools, Floats

# A share of a group that is below this is rounding, and starts no lottery.
ROUNDING = 1e-12
_APPROVED = {
    "selection_rate": "people",
    "true_positive_rate": "positives",
    "false_positive_rate": "negatives",
}


@dataclass(frozen=True, eq=False)
class Hull:
    """The corners, from approving nobody (cut-off +∞) to everyone (−∞), with the people approved at each."""

    cut_offs: Floats
    # How far each cut-off is from the nearest score.
    room: Floats
    negatives: Floats
    positives: Floats

    @cached_property
    def people(self) -> Floats:
        return self.negatives + self.positives

    @cached_property
    def progress(self) -> Floats:
        """A place along the hull, from 0 to 2. Unlike a count of people, it resolves a rare outcome."""
        return np.asarray(sum(side / (side[-1] or 1) for side in (self.negatives, self.positives)))

    def approved(self, rate: str) -> Floats:
        """The rate's numerator at each corner. The last is its denominator."""
        return np.asarray(getattr(self, _APPROVED[rate]))

    def rates(self, rate: str) -> Floats:
        approved = self.approved(rate)
        return np.asarray(approved / approved[-1])

    def sharp(self) -> "Hull":
        """Without the points along the first and last edges, which narrow a lottery but bend nothing."""
        # A tiny weight can round away and repeat a corner, so the two bends come in either order.
        first, last = sorted([(self.negatives == 0).sum() - 1, (self.positives < self.positives[-1]).sum()])
        keep = np.unique(np.r_[0, first : last + 1, len(self.cut_offs) - 1])
        return Hull(self.cut_offs[keep], self.room[keep], self.negatives[keep], self.positives[keep])

    def mix_on(self, progress: float) -> Floats:
        """Each corner's share in a point on the hull."""
        corners, distances = np.arange(len(self.cut_offs)), np.abs(self.progress - progress)
        if distances.min() <= ROUNDING:
            return np.where(corners == distances.argmin(), 1.0, 0.0)
        return np.asarray(np.maximum(1 - np.abs(corners - np.interp(progress, self.progress, corners)), 0))

    def mix_under(self, false_positive_rate: float, true_positive_rate: float) -> Floats:
        """The same for a point between the hull and the diagonal, with the narrowest lottery between corners.

        A line from one corner through the point leaves the hull between two later ones, and those three
        hold the point.
        """
        from scipy.optimize import nnls

        x = self.rates("false_positive_rate") - false_positive_rate
        y = self.rates("true_positive_rate") - true_positive_rate
        bearings = np.arctan2(x, y)
        opposite = np.searchsorted(bearings, bearings + np.pi)
        # From the first corner the line always leaves, though rounding hides that on the diagonal.
        opposite[0] = min(opposite[0], len(x) - 1)
        first = (np.append(self.people, np.inf)[opposite] - self.people).argmin()
        three = [first, opposite[first] - 1, opposite[first]]
        # In a sliver of a triangle a plain solve gives negative shares, and dropping those moves the point.
        shares = nnls([x[three], y[three], np.ones(3)], [0.0, 0.0, 1.0])[0]
        mix = np.bincount(three, np.where(shares > ROUNDING, shares, 0.0), len(x))
        return np.asarray(mix / mix.sum())


def roc_hull(scores: Floats, favourable: Bools, weights: Floats) -> Hull:
    """The hull of rows whose weights are all positive."""
    from scipy.optimize import isotonic_regression

    order = np.argsort(scores)[::-1]
    scores, weights = scores[order], weights[order]
    starts = np.flatnonzero(np.append(True, scores[1:] != scores[:-1]))
    positives = weights * favourable[order]
    negatives = weights - positives
    if len(starts) < len(scores):
        negatives, positives = np.add.reduceat(negatives, starts), np.add.reduceat(positives, starts)
    # Scaling both outcomes up to one total keeps the corners, and keeps a rare outcome from rounding away.
    total = weights.sum()
    run, rise = (side * (total / (side.sum() or total)) for side in (negatives, positives))
    length = run + rise
    fit = isotonic_regression(rise / length, weights=length, increasing=False)
    # Where all outcomes are alike every score is on the hull, and a cut-off there saves a lottery.
    corner = (fit.x == 0) | (fit.x == 1)
    corner[fit.blocks[:-1]] = True
    blocks = np.flatnonzero(corner)
    above, below = scores[starts[blocks[1:]] - 1], scores[starts[blocks[1:]]]
    # Halfway between neighbouring floats may round up, which would refuse the higher score.
    halfway = np.minimum(above / 2 + below / 2, np.nextafter(above, -np.inf))
    return Hull(
        np.concatenate([[np.inf], halfway, [-np.inf]]),
        np.concatenate([[0.0], halfway - below, [0.0]]),
        np.append(0.0, np.cumsum(np.add.reduceat(negatives, blocks))),
        np.append(0.0, np.cumsum(np.add.reduceat(positives, blocks))),
    )
