"""Rules that are assessed together, so that one pass over the rows serves them all."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairstakes.arrays import Bools, Floats, reciprocal
from fairstakes.estimate.basis import Basis
from fairstakes.estimate.rows import Rows
from fairstakes.rule.model import Rule

# The columns of `Rows` that hold today's own decisions, an approval's profit, and its worth to the planner.
DECISION, PROFIT, WORTH = "scorecard.decision", "decision.profit", "welfare.weights"


@dataclass(frozen=True)
class Optimism:
    """What to add to figures from the fitted rows, since the rule was chosen to look good on those rows."""

    desirable_efforts: Floats | float = 0.0
    rates: Floats | float = 0.0
    performance: float = 0.0
    profit: float = 0.0


@dataclass(frozen=True, eq=False)
class Entry:
    # A rule, or its coefficients in the lineup's basis.
    rule: Rule | Floats
    cut_off: float
    # The standard deviation to which its score is rescaled. Shrinking a score must not count as fairness.
    strength: float = 1.0
    # Whether its decisions are in the rows, as today's are when a person can override the score.
    own_decisions: bool = False
    optimism: Optimism = Optimism()


@dataclass(frozen=True)
class Lineup:
    """The first entry is the baseline, against which people gain and lose."""

    entries: Sequence[Entry]
    basis: Basis | None
    # Each score's mean and standard deviation in a sample. Sums of scores are taken in these units.
    means: Floats
    scales: Floats

    @property
    def cut_offs(self) -> Floats:
        return np.array([entry.cut_off for entry in self.entries])

    def scores(self, rows: Rows) -> Floats:
        """(entries, rows)"""
        scores = np.empty((len(self.entries), len(rows)))
        vectors = {}
        for at, entry in enumerate(self.entries):
            if isinstance(entry.rule, Rule):
                scores[at] = entry.rule.scores(rows.named)
            else:
                vectors[at] = entry.rule
        if self.basis and vectors:
            scores[list(vectors)] = self.basis.design(rows).scores(np.stack(list(vectors.values())))
        return scores

    def approved(self, scores: Floats, rows: Rows) -> Bools:
        approved: Bools = scores > self.cut_offs[:, None]
        for at, entry in enumerate(self.entries):
            if entry.own_decisions:
                approved[at] = rows.named[DECISION] > 0
        return approved

    def standardised(self, scores: Floats) -> Floats:
        standardised: Floats = scores - self.means[:, None]
        standardised *= reciprocal(self.scales)[:, None]
        return standardised
