"""Whether the study's promise still holds: each split's approval ratio and incentive gap, assessed afresh.

The later table goes through a study's own intake, with the saved rule in the place of today's score. A promise is
broken when the later figure is past the study's limit by more than both a threshold and its own error. Only the
groups that the study compared count, since the promise said nothing of any other.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.assess.decisions import Amount, Decisions, approval_ratio, ratio_at_least, ratio_at_most
from fairstakes.assess.evaluation import evaluate
from fairstakes.assess.lineup import Entry, Lineup
from fairstakes.assess.pairs import Clear
from fairstakes.errors import InputError
from fairstakes.estimate.population import Split
from fairstakes.intake.census import Census, take_census
from fairstakes.intake.fields import study_fields
from fairstakes.intake.membership import split_name
from fairstakes.intake.setting_up import assessor_of
from fairstakes.production.contents import RuleContents, SplitPromise
from fairstakes.production.deciding import decide_batch
from fairstakes.production.monitoring.alerting import Thresholds
from fairstakes.production.monitoring.monitor_record import Check, GroupRate, known
from fairstakes.report.formats import fixed
from fairstakes.rule.model import TODAY, Rule
from fairstakes.rule.reading import field_key
from fairstakes.rule.terms import Linear
from fairstakes.settings import Groups, Settings, Today
from fairstakes.table.labels import fold
from fairstakes.table.opening import Batch, Field, Part, Table

_SCORE = Rule(features={TODAY: Linear(value=TODAY, slope=1.0)}, cut_off=0.0)
_BLOCKS = 64


@dataclass(frozen=True)
class _Scored:
    """A part of a table, whose batches also hold the rule's score: blank where a row is not scored."""

    rule: RuleContents
    part: Part

    def __getattr__(self, name: str) -> Any:
        return getattr(self.part, name)

    def batches(self, rows: int) -> Iterator[Batch]:
        for batch in self.part.batches(rows):
            yield replace(
                batch, columns={**batch.columns, field_key(TODAY): decide_batch(self.rule, batch).scores}
            )


@dataclass
class Promises:
    """`check` adds to `checks`, `groups` and `notes`. Each check has the chance `false_alarm` on a like sample."""

    rule: RuleContents
    study_size: float
    thresholds: Thresholds
    false_alarm: float
    # Opens the table with these fields beside the rule's own.
    open_with: Callable[[dict[str, Field]], Table]
    progress: Callable[[str], None]
    checks: list[Check] = field(default_factory=list)
    groups: list[GroupRate] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # Over the people whom the groups make up.
    approval_rate: float | None = None

    def check(self, settings: Settings, splits: Sequence[Groups]) -> None:
        """All the splits together, as in the study, or else each that can be checked alone."""
        own = settings.model_copy(update={"groups": list(splits)})
        with ExitStack() as cleanup:
            try:
                table = self.open_with(study_fields(own))
                table = replace(
                    table, parts=cast(Any, tuple(_Scored(self.rule, part) for part in table.parts))
                )
                own = own.model_copy(update={"scorecard": Today(value=TODAY)})
                census = take_census(own, table, None, self.progress, cleanup)
            except InputError:
                if len(splits) > 1:
                    for split in splits:
                        self.check(settings, [split])
                    return
                # The error's own words could name a group of fewer than ten.
                self.notes.append(
                    f"The promise was not checked by {split_name(splits[0])}. That needs two groups of "
                    f"{splits[0].min_size} or more people with a score, in columns that the study could read."
                )
            else:
                self._assess(own, census)

    def _assess(self, settings: Settings, census: Census) -> None:
        self.progress("Assessing the rule")
        population, promises = census.fitted, {split.name: split for split in self.rule.promise.splits}
        names, splits = population.grouping.names, population.grouping.splits
        promised = [
            [at for at in split.compared if fold(names[at]) in map(fold, promises[split.name].groups)]
            for split in splits
        ]
        entry = Entry(_SCORE, self.rule.cut_off, self.rule.promise.strength or 1.0)
        (evaluation,) = evaluate(
            Lineup([entry], None, np.zeros(1), np.ones(1)), population, population, _BLOCKS
        )
        rates, gaps = evaluation.decisions.intervals(0.975), self._gaps(settings, census, entry, promised)
        self.approval_rate = evaluation.decisions.overall(Amount.WEIGHT, splits[0])
        # Where the study set no limit, its error is taken to be this table's, scaled to its size.
        scale = math.sqrt(population.cell_people.sum() / self.study_size)
        for split, groups, gap in zip(splits, promised, gaps, strict=True):
            for at in split.compared:
                figures = known(rate=rates.value[at], low=rates.low[at], high=rates.high[at])
                self.groups.append(
                    GroupRate(
                        split=split.name, group=str(names[at]), people=round(population.people[at]), **figures
                    )
                )
            promise = promises[split.name]
            if len(groups) < len(promise.groups):
                self.notes.append(
                    f"By {split.name}, some groups that the study compared are absent or too small here."
                )
            if len(groups) > 1:
                among = replace(split, compared=cast(range, groups))
                self.checks += [
                    self._ratio(promise, among, evaluation.decisions, scale),
                    self._gap(promise, gap, scale),
                ]

    def _gaps(self, settings: Settings, census: Census, entry: Entry, promised: list[list[int]]) -> Floats:
        """For each split: the widest gap between promised groups, and its lower and upper limits."""
        try:
            assessor, _ = assessor_of(
                settings, census, as_in_the_paper=self.rule.promise.objective != "likelihood"
            )
        except InputError:
            self.notes.append(
                "The incentive gap was not checked: it rests on a group or a feature that this table lacks."
            )
            return np.full((len(promised), 3), np.nan)
        pairs = assessor.pairs
        among = np.concatenate(
            [np.isin(own, groups).all(axis=1) for own, groups in zip(pairs.groups, promised, strict=True)]
        )
        # Every split needs some pair, though the gap of one that has no promised pair is not used.
        among = np.concatenate([among[span] | ~among[span].any() for span in pairs.spans])
        clear = Clear(among, np.zeros((0, 0), dtype=bool), among, None, any_gap=True)
        (assessment,) = replace(assessor, confidence=1 - self.false_alarm).assess([entry], clear)
        assert assessment.limits
        return np.column_stack(
            [pairs.worst(assessment.gaps, among), assessment.limits.low[1], assessment.limits.high[1]]
        )

    def _ratio(self, promise: SplitPromise, split: Split, decisions: Decisions, scale: float) -> Check:
        now, study, least = (
            approval_ratio(decisions.rates, split),
            promise.approval_ratio,
            promise.approval_ratio_at_least,
        )
        low = high = limit = math.nan
        if not math.isnan(now):
            low, high = (
                ratio_at_least(decisions.intervals(0.975), split),
                ratio_at_most(decisions, split, 0.975),
            )
            # Near a ratio of 1, only the lower limit shows how large the error is.
            sure = 1 - self.false_alarm
            error = max(
                ratio_at_most(decisions, split, sure) - now,
                now - ratio_at_least(decisions.intervals(sure), split),
            )
            least = (study or 0) - scale * error if least is None else least
            limit = max(least - self.thresholds.max_ratio_drop - error, 0)
        said = f"By {promise.name}, the approval ratio fell from {fixed(study, 2)} in the study to {fixed(now, 2)}."
        figures = known(study=study, now=now, low=low, high=high, limit=limit)
        return Check(
            check="approval ratio", subject=promise.name, alert=said if now < limit else None, **figures
        )

    def _gap(self, promise: SplitPromise, gap: Floats, scale: float) -> Check:
        (now, low, high), most = gap, promise.gap_at_most
        most = promise.gap + scale * (now - low) if most is None else most
        limit = most * (1 + self.thresholds.max_gap_rise) + now - low
        said = f"By {promise.name}, the incentive gap rose from {fixed(promise.gap)} in the study to {fixed(now)}."
        figures = known(study=promise.gap, now=now, low=low, high=high, limit=limit)
        return Check(
            check="incentive gap", subject=promise.name, alert=said if now > limit else None, **figures
        )
