"""What a rule gives up, in the unit of the study's budget, against whichever reference rule does better."""

from collections.abc import Sequence

import numpy as np

from fairstakes.assess.assessment import Assessor
from fairstakes.assess.lineup import Entry
from fairstakes.assess.performance import Merit
from fairstakes.errors import InputError


class Losses:
    def __init__(self, assessor: Assessor, references: Sequence[Entry], *, in_profit: bool) -> None:
        self._assessor, self._in_profit = assessor, in_profit
        self._known: dict[Entry, float] = {}
        merits = dict(zip(references, self._merits(references), strict=True))
        self._best = max(references, key=lambda entry: merits[entry].value + self._optimism(entry))
        self._merit = merits[self._best]
        if in_profit and self._merit.value <= 0:
            raise InputError(
                "fairness.max_profit_drop is a share of the profit, but the rule makes none at this approval "
                "rate. Check decision.profit, or lower decision.approval_rate."
            )

    @property
    def best(self) -> float:
        """The better reference's performance or profit."""
        return self._merit.value

    def at_most(self, entry: Entry) -> float:
        """An upper limit, at the study's confidence, on the AUC or R² lost, or on the share of profit."""
        if entry not in self._known:
            (merit,) = self._merits([entry])
            lead = self._merit.lead_at_most(
                merit, self._assessor.population.sample, self._assessor.confidence
            )
            lead += max(self._optimism(self._best) - self._optimism(entry), 0)
            self._known[entry] = lead / (self._merit.value if self._in_profit else 1)
        return self._known[entry]

    def _optimism(self, entry: Entry) -> float:
        return entry.optimism.profit if self._in_profit else entry.optimism.performance

    def _merits(self, entries: Sequence[Entry]) -> list[Merit]:
        population = self._assessor.population
        scores, sample = self._assessor.sample_scores(entries), population.sample
        if self._in_profit:
            return [
                Merit.profit(np.asarray(own > entry.cut_off), sample)
                for own, entry in zip(scores, entries, strict=True)
            ]
        return [Merit.performance(own, sample, binary=bool(population.binary)) for own in scores]
