"""How well scores rank or predict the outcome, and what their approvals earn, on rows in memory."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np

from fairstakes.arrays import Bools, Floats, reciprocal
from fairstakes.assess.lineup import PROFIT, WORTH
from fairstakes.estimate.rows import Rows
from fairstakes.ranking import rank, share_below


@dataclass(frozen=True)
class Merit:
    """A figure of which more is better, and each row's influence on it."""

    value: float
    influence: Floats

    @classmethod
    def performance(cls, scores: Floats, rows: Rows, *, binary: bool) -> Self:
        """AUC, or the R² of the best rising line."""
        if not binary:
            shares = rows.weights / rows.weights.sum()
            columns = np.stack([scores, rows.outcome])
            columns -= (columns @ shares)[:, None]
            score, outcome = columns * reciprocal(np.sqrt(columns**2 @ shares))[:, None]
            correlation = max(float(shares @ (score * outcome)), 0)
            influence = 2 * score * outcome - correlation * (score**2 + outcome**2)
            return cls(correlation**2, correlation * shares * influence)
        good = rows.weights * rows.outcome
        bad = rows.weights - good
        if not (good.any() and bad.any()):
            return cls(np.nan, np.zeros(len(rows)))
        levels = rank(scores).levels
        beats = share_below(np.bincount(levels, bad))[levels]
        beaten = 1 - share_below(np.bincount(levels, good))[levels]
        good, bad = good / good.sum(), bad / bad.sum()
        auc = float(good @ beats)
        return cls(auc, good * (beats - auc) + bad * (beaten - auc))

    @classmethod
    def profit(cls, approved: Bools, rows: Rows) -> Self:
        """The mean profit for each applicant."""
        shares, earned = rows.weights / rows.weights.sum(), approved * rows.named[PROFIT]
        return cls(float(shares @ earned), shares * (earned - shares @ earned))

    def lead_at_most(self, other: "Merit", rows: Rows, confidence: float | None) -> float:
        """An upper limit on how far this is above another on the same rows. For AUC it is DeLong's."""
        error = np.linalg.norm(np.bincount(rows.people, self.influence - other.influence))
        return self.value - other.value + NormalDist().inv_cdf(confidence or 0.5) * float(error)


def performance(scores: Floats, rows: Rows, *, binary: bool) -> float:
    """AUC or R²."""
    return (
        auc(scores, rows.outcome, rows.weights)
        if binary
        else Merit.performance(scores, rows, binary=False).value
    )


def auc(scores: Floats, favourable: Floats, weights: Floats) -> float:
    """NaN unless both outcomes occur."""
    ranking = rank(scores)
    good, bad = (
        np.add.reduceat((weights * each)[ranking.order], ranking.starts)
        for each in (favourable, 1 - favourable)
    )
    return float(good @ share_below(bad) / good.sum()) if good.any() and bad.any() else np.nan


def planner_optimum(rows: Rows, approval_rate: float) -> float:
    """The most worth for each applicant that any rule with this approval rate can deliver."""
    worth = rows.named[WORTH]
    served = rank(worth, rows.weights).top(approval_rate * rows.weights.sum())
    return float(np.average(served * worth, weights=rows.weights))


def welfare_share(approved: Bools, rows: Rows) -> float:
    """The worth of a rule's approvals, as a share of the planner's optimum at the same approval rate."""
    best = planner_optimum(rows, float(np.average(approved, weights=rows.weights)))
    return (
        float(np.average(approved * rows.named[WORTH], weights=rows.weights) / best) if best > 0 else np.nan
    )
