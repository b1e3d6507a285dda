"""What a rule gives up, in the unit of the study's budget, against whichever reference rule does better."""

from collections.abc import Sequence

from fairstakes.assess.assessment import Assessor
from fairstakes.assess.lineup import Entry
from fairstakes.assess.performance import Merit
from fairstakes.choose.targets import Target
from fairstakes.errors import InputError
from fairstakes.rule.model import Rule


class Losses:
    def __init__(self, assessor: Assessor, references: Sequence[Entry], target: Target) -> None:
        self._assessor, self._in_profit = assessor, target.max_profit_drop is not None
        self._leads: dict[object, float] = {}
        merits = {entry: self._merit_of(entry) for entry in references}
        self._reference = max(merits, key=lambda entry: merits[entry].value + self._optimism(entry))
        self._merit = merits[self._reference]
        if self._in_profit and self._merit.value <= 0:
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
        if (key := entry if isinstance(entry.rule, Rule) else entry.rule.tobytes()) not in self._leads:
            sample, confidence = self._assessor.population.sample, self._assessor.confidence
            self._leads[key] = self._merit.lead_at_most(self._merit_of(entry), sample, confidence)
        flattery = max(self._optimism(self._reference) - self._optimism(entry), 0)
        return (self._leads[key] + flattery) / (self._merit.value if self._in_profit else 1)

    def _optimism(self, entry: Entry) -> float:
        return entry.optimism.profit if self._in_profit else entry.optimism.performance

    def _merit_of(self, entry: Entry) -> Merit:
        population, (scores,) = self._assessor.population, self._assessor.sample_scores([entry])
        if self._in_profit:
            return Merit.profit(scores > entry.cut_off, population.sample)
        return Merit.performance(scores, population.sample, binary=bool(population.binary))
