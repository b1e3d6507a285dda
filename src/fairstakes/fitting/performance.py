"""How well scores rank or predict the outcome on rows in memory, and where to cut them off."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np

from fairstakes.arrays import Floats, Ints
from fairstakes.fitting.moments import Units
from fairstakes.fitting.rows import Rows

# Scores have a spread near 1. Closer ones differ by rounding, and are one level: tied people stay together.
_TIED = 1e-10
# Not quite half way between two levels, where a new applicant's whole-number feature could land exactly.
_PART_WAY = 0.4987654321


@dataclass(frozen=True)
class Ranking:
    # Each row's level, from the lowest score up, and a score between each two levels.
    levels: Ints
    edges: Floats
    lowest: float
    highest: float

    @classmethod
    def of(cls, scores: Floats) -> Self:
        order = np.argsort(scores)
        ranked = scores[order]
        steps = np.diff(ranked)
        rises = steps > _TIED
        levels = np.zeros(len(scores), dtype=np.intp)
        levels[order[1:]] = np.cumsum(rises)
        return cls(levels, (ranked[:-1] + _PART_WAY * steps)[rises], ranked[0], ranked[-1])

    def cut_off(self, weights: Floats, approval_rate: float) -> float:
        """The score above which the share approved is nearest to the rate."""
        refused = np.r_[0, np.cumsum(np.bincount(self.levels, weights))] / weights.sum()
        nearest = np.argmin(np.abs(1 - refused - approval_rate).round(12))
        return float(np.r_[self.lowest - 1, self.edges, self.highest + 1][nearest])


def share_below(weights: Floats | Ints) -> Floats:
    """For each level, the share of the weight that lies below it, ties counting half."""
    return np.asarray((np.cumsum(weights) - weights / 2) / weights.sum())


def performance(scores: Floats, rows: Rows, *, binary: bool) -> tuple[float, Floats]:
    """AUC, or R² of the best rising line, and each row's influence on it."""
    if not binary:
        columns = np.stack([scores, rows.outcome])
        score, outcome = Units.of(columns, rows.weights).standardise(columns)
        shares = rows.weights / rows.weights.sum()
        correlation = max(float(shares @ (score * outcome)), 0)
        influence = 2 * score * outcome - correlation * (score**2 + outcome**2)
        return correlation**2, correlation * shares * influence
    levels = Ranking.of(scores).levels
    good = rows.weights * rows.outcome
    bad = rows.weights - good
    beats = share_below(np.bincount(levels, bad))[levels]
    beaten = 1 - share_below(np.bincount(levels, good))[levels]
    good, bad = good / good.sum(), bad / bad.sum()
    auc = float(good @ beats)
    return auc, good * (beats - auc) + bad * (beaten - auc)


class Drops:
    """How far rules perform below a baseline on the same rows, with an upper limit by DeLong's method."""

    def __init__(self, baseline: Floats, rows: Rows, *, binary: bool, confidence: float | None) -> None:
        self._rows, self._binary, self._people = rows, binary, rows.people()
        self._baseline, self._influence = performance(baseline, rows, binary=binary)
        self._errors = NormalDist().inv_cdf(confidence) if confidence else 0.0

    def at_most(self, scores: Floats) -> float:
        value, influence = performance(scores, self._rows, binary=self._binary)
        error = np.linalg.norm(np.bincount(self._people, self._influence - influence))
        return self._baseline - value + self._errors * float(error)
