"""How far each disparity must fall on the sample for a stated target to hold at the study's confidence."""

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.assess.assessment import Assessment
from fairstakes.assess.decisions import ratio_at_least
from fairstakes.choose.disparities import ApprovalGap, Disparity
from fairstakes.choose.judge import Judge


def aims_of(judge: Judge, reference: Assessment) -> tuple[Floats, Floats]:
    """As shares of the baseline's: where the target is likely to be met, and a share well past that."""
    shares, errors = np.reshape(
        [_target_and_error(each, judge, reference) for each in judge.disparities], (-1, 2)
    ).T
    needed = np.minimum(shares - errors, 2)
    beyond = 2 * errors + 0.25 * np.maximum(1 - needed, 0) + 0.03 * (needed < 1)
    return np.maximum(needed, 0), np.maximum(needed - beyond, -0.05)


def _target_and_error(disparity: Disparity, judge: Judge, reference: Assessment) -> tuple[float, float]:
    """The target, infinite if there is none, and the baseline's own sampling error."""
    target, pairs, split = judge.request.target, judge.assessor.pairs, disparity.split
    if isinstance(disparity, ApprovalGap) and target.approval_ratio is not None:
        gap, rates = (
            disparity.unit(reference.figures),
            reference.decisions.intervals(target.confidence or 0.5),
        )
        at_least = ratio_at_least(rates, pairs.grouping.splits[split], judge.clear.approvals)
        return (1 - target.approval_ratio) / gap, (1 - at_least) / gap - 1
    if disparity.kind == "incentives" and target.limits_the_gap and reference.limits:
        gap = judge.reference_gaps[split]
        kept = (target.tolerance or 0) / gap if target.reduce_by is None else 1 - target.reduce_by
        shares = np.array([kept, reference.limits.high[1, split] / gap])
        share, high = shares if pairs.one_sided else pairs.in_effort(shares)
        return share, high - 1 if np.isfinite(high) else 0
    return np.inf, 0
