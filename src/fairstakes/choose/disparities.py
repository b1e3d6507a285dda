"""The disparities that a rule can close. Each value is a share of the baseline's, so 1 is no change."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fairstakes.arrays import Bools, Floats, Ints
from fairstakes.assess.assessment import Figures
from fairstakes.assess.pairs import Clear, Pairs
from fairstakes.choose.constraint import Constraint
from fairstakes.choose.space import Linearisation
from fairstakes.effort.discrepancies import L1, Asymmetric, SquaredL2

# A difference in effort under this share of the baseline's typical one counts as near the kink at zero.
_NEAR_KINK = 0.03
_TINY = 1e-12


@dataclass(frozen=True)
class Disparity(Constraint):
    # Its name in `fairness.close`, and its split's position.
    kind: str
    split: int


@dataclass(frozen=True)
class PairedDisparity(Disparity):
    # A row for each pair that stands clear of chance, as positions among the compared groups.
    first: Ints
    second: Ints

    def sizes(self, figures: Figures) -> Floats:
        raise NotImplementedError

    def values(self, figures: Figures, baseline: Figures) -> Floats:
        return self.sizes(figures) / self.unit(baseline)

    def unit(self, baseline: Figures) -> float:
        return max(float(self.sizes(baseline).max()), _TINY)


class ApprovalGap(PairedDisparity):
    """1 less the ratio of the first group's approval rate to the second's."""

    def sizes(self, figures: Figures) -> Floats:
        return 1 - figures.rates[self.first] / np.maximum(figures.rates[self.second], _TINY)

    def gradients(self, point: Linearisation, rows: Ints) -> Floats:
        lower, higher, slopes = self.first[rows], self.second[rows], point.rate_gradients
        rates = np.maximum(point.figures.rates, 1e-6)[:, None]
        of_ratio = (slopes[lower] - rates[lower] / rates[higher] * slopes[higher]) / rates[higher]
        return -of_ratio / self.unit(point.space.baseline)


class _NormGap(PairedDisparity):
    """A norm of two groups' difference in desirable effort.

    A norm has kinks, so its gradient alone would overshoot. `_weights` gives the quadratic `½·Σ weight·e²`
    that touches it from above, as in iteratively reweighted least squares.
    """

    def _weights(self, differences: Floats, unit: float) -> Floats:
        raise NotImplementedError

    def gradients(self, point: Linearisation, rows: Ints) -> Floats:
        differences, unit = self._differences(point.figures)[rows], self.unit(point.space.baseline)
        slopes, maps = self._weights(differences, unit) * differences / unit, point.space.effort_maps
        pairs = zip(slopes, self.first[rows], self.second[rows], strict=True)
        return np.stack([slope @ maps[first] - slope @ maps[second] for slope, first, second in pairs])

    def curvature_root(self, point: Linearisation, rows: Ints, multipliers: Floats) -> Floats:
        unit, maps = self.unit(point.space.baseline), point.space.effort_maps
        weights = self._weights(self._differences(point.figures)[rows], unit) * multipliers[:, None] / unit
        return np.concatenate(
            np.sqrt(weights)[:, :, None] * (maps[self.first[rows]] - maps[self.second[rows]])
        )

    def _differences(self, figures: Figures) -> Floats:
        return figures.desirable_efforts[self.first] - figures.desirable_efforts[self.second]


class AbsoluteGap(_NormGap):
    def sizes(self, figures: Figures) -> Floats:
        return np.asarray(np.abs(self._differences(figures)).sum(axis=1))

    def _weights(self, differences: Floats, unit: float) -> Floats:
        return 1 / np.hypot(differences, _NEAR_KINK * unit / max(differences.any(axis=0).sum(), 1))


class EuclideanGap(_NormGap):
    def sizes(self, figures: Figures) -> Floats:
        return np.asarray(np.linalg.norm(self._differences(figures), axis=1))

    def _weights(self, differences: Floats, unit: float) -> Floats:
        return np.asarray(1 / np.hypot(np.linalg.norm(differences, axis=1, keepdims=True), _NEAR_KINK * unit))


class OneSidedGap(PairedDisparity):
    """How far the first group's squared desirable effort exceeds the second's."""

    def sizes(self, figures: Figures) -> Floats:
        squares: Floats = np.vecdot(figures.desirable_efforts, figures.desirable_efforts)
        return squares[self.first] - squares[self.second]

    def gradients(self, point: Linearisation, rows: Ints) -> Floats:
        slopes = 2 * (point.figures.desirable_efforts[:, None] @ point.space.effort_maps)[:, 0]
        return np.asarray(
            (slopes[self.first[rows]] - slopes[self.second[rows]]) / self.unit(point.space.baseline)
        )

    def curvature_root(self, point: Linearisation, rows: Ints, multipliers: Floats) -> Floats:
        """Of the convex half alone."""
        weight = 2 * multipliers.sum() / self.unit(point.space.baseline)
        return np.asarray(np.sqrt(weight) * point.space.effort_maps[self.first[0]])


class WelfareShortfall(Disparity):
    """How far the worth of the approvals falls short of the planner's optimum."""

    def values(self, figures: Figures, baseline: Figures) -> Floats:
        return np.array([(1 - figures.welfare) / max(1 - baseline.welfare, _TINY)])

    def gradients(self, point: Linearisation, rows: Ints) -> Floats:
        return -point.welfare_gradient[None] / max(1 - point.space.baseline.welfare, _TINY)


_GAPS = {L1: AbsoluteGap, SquaredL2: EuclideanGap, Asymmetric: OneSidedGap}


def disparities_to_close(
    close: Sequence[str], pairs: Pairs, clear: Clear, baseline: Figures
) -> Iterator[Disparity]:
    """Those that stand clear of chance, pair by pair."""
    for at, split in enumerate(pairs.grouping.splits):
        first, second = pairs.groups[at][clear.gaps[pairs.spans[at]]].T
        if "incentives" in close and len(first):
            yield _GAPS[type(pairs.measures[at])]("incentives", at, first, second)
        lower, higher = np.nonzero(clear.approvals[split.compared])
        if "approvals" in close and len(lower):
            yield ApprovalGap("approvals", at, lower + split.compared.start, higher)
    if "welfare" in close and baseline.welfare < 1 - 1e-6:
        yield WelfareShortfall("welfare", 0)


def gaps_to_hold(
    pairs: Pairs, clear: Clear, protected: Bools, baseline_gaps: Floats
) -> Iterator[tuple[Disparity, float]]:
    """Each split's incentive gap that is within chance, and the multiple of it at which it no longer would be."""
    if clear.chance_gaps is None or pairs.one_sided:
        return
    for at, (groups, span) in enumerate(zip(pairs.groups, pairs.spans, strict=True)):
        held = protected[groups].all(axis=1)
        if held.any() and not clear.gaps[span].any():
            bar, gap = pairs.in_effort(np.array([clear.chance_gaps[at], baseline_gaps[span][held].max()]))
            yield (
                _GAPS[type(pairs.measures[at])]("incentives", at, *groups[held].T),
                max(bar / max(gap, _TINY), 1),
            )
