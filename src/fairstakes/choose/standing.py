"""How a rule stands against each stated target, in each split."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fairstakes.arrays import Floats, ratio
from fairstakes.assess.assessment import Assessment
from fairstakes.assess.decisions import ratio_at_least
from fairstakes.assess.pairs import Clear, Pairs
from fairstakes.choose.targets import Target


@dataclass(frozen=True)
class Standing:
    target: Literal["approval_ratio", "reduce_by", "tolerance"]
    split: int
    # Whether any of the split's pairs stands clear of chance, so that the search works on it.
    clear: bool
    # On the fitted rows, and the worst that it can be at the study's confidence.
    estimate: float
    limit: float
    wanted: float
    # The change that brings it one unit nearer: 1 for a share, and minus the baseline's gap for a tolerance.
    unit: float = 1.0

    def shortfall(self, *, face_value: bool = False) -> float:
        """Above 0 where the target is missed."""
        figure = self.estimate if face_value else self.limit
        return np.inf if np.isnan(figure) else (self.wanted - figure) / self.unit


def standings(
    target: Target,
    assessment: Assessment,
    pairs: Pairs,
    clear: Clear,
    reference_gaps: Floats,
    *,
    every_pair: bool,
) -> Iterator[Standing]:
    """Over every pair, which a claim needs, or over the pairs that stand clear of chance, which alone may steer."""
    limits, among = assessment.limits, 0 if every_pair else 1
    assert limits
    gaps = pairs.worst(assessment.gaps, every_pair or clear.headline)
    cuts = 1 - ratio(gaps, reference_gaps)
    counted = assessment.decisions.intervals(0.5)
    corrected = assessment.decisions.intervals(target.confidence or 0.5, assessment.entry.optimism.rates)
    for at, split in enumerate(pairs.grouping.splits):
        is_clear = bool(clear.gaps[pairs.spans[at]].any())
        if clear.any_gap and (every_pair or is_clear):
            if target.reduce_by is not None:
                yield Standing(
                    "reduce_by", at, is_clear, cuts[at], limits.reduction[among, at], target.reduce_by
                )
            if target.tolerance is not None:
                unit = -max(abs(reference_gaps[at]), 1e-300)
                yield Standing(
                    "tolerance", at, is_clear, gaps[at], limits.high[among, at], target.tolerance, unit
                )
        is_clear = bool(clear.approvals[split.compared].any())
        if target.approval_ratio and (every_pair or is_clear):
            steering = None if every_pair else clear.approvals
            estimate, limit = (ratio_at_least(rates, split, steering) for rates in (counted, corrected))
            yield Standing("approval_ratio", at, is_clear, estimate, limit, target.approval_ratio)
