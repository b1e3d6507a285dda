"""Monitoring from start to end: read the table, make the checks, and record them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from fairstakes.errors import DataError, InputError
from fairstakes.intake.fields import study_fields
from fairstakes.intake.membership import group_fields, split_name
from fairstakes.production.contents import RuleContents
from fairstakes.production.deciding import decide_batch
from fairstakes.production.monitoring.alerting import Chance, Thresholds
from fairstakes.production.monitoring.counting import COUNT, ID, WEIGHT, Totals
from fairstakes.production.monitoring.monitor_record import Check, Record
from fairstakes.production.monitoring.monitored import Monitored
from fairstakes.production.monitoring.outcomes import Outcomes
from fairstakes.production.monitoring.promises import Promises
from fairstakes.production.monitoring.stability import Stability
from fairstakes.production.scoring import numbered_batches, open_applicants
from fairstakes.report.formats import joined
from fairstakes.rule.reading import term_fields
from fairstakes.schema import SMALLEST_CELL, validated
from fairstakes.settings import Data, Decision, Settings
from fairstakes.table.opening import Field, Table

_OUTCOME = "outcome.value"


@dataclass(frozen=True)
class _Source:
    """The later table, which must have the rule's features and may have any of the study's other columns."""

    rule: RuleContents
    data: Any
    reading: dict[str, Any]

    def open(self, fields: dict[str, Field]) -> Table:
        return open_applicants(self.rule, self.data, fields | term_fields(self.rule.features), **self.reading)

    def has(self, fields: dict[str, Field]) -> bool:
        try:
            self.open(fields)
        except DataError:
            return False
        return True


def monitor(
    rule: RuleContents,
    data: Any,
    thresholds: Thresholds,
    progress: Callable[[str], None] = lambda _: None,
    **reading: Any,
) -> Monitored:
    """`data` is a path, a tuple of paths or a frame."""
    if rule.profile is None or rule.study is None:
        raise InputError(
            "This rule keeps no profile of its study to compare a table with, as none in format 1 does. "
            "Run the study again, and use the new rule.json."
        )
    study, profile, rule = validated(Settings, rule.study), rule.profile, rule.model_copy(update={"id": None})
    source, wanted = _Source(rule, data, reading), study_fields(study)
    wanted = {key: wanted[key] for key in (ID, WEIGHT, COUNT, _OUTCOME) if key in wanted}
    found = {key: field for key, field in wanted.items() if source.has({key: field})}
    table = source.open(found)
    splits = [split for split in study.splits if source.has(group_fields(split, 0))]
    # Every row counts: the study's `where` and `holdout` were about its own table.
    kept = {key.removeprefix("data."): found[key].value for key in (ID, WEIGHT, COUNT) if key in found}
    rows = Data(holdout=0.0, seed=study.data.seed, **kept)  # type: ignore[arg-type]

    totals = Totals(rule, profile)
    outcomes = Outcomes(rows, study.outcome) if study.outcome and _OUTCOME in found else None
    for at, batch, _ in numbered_batches(rule, table):
        decided = decide_batch(rule, batch)
        totals.add(batch, decided)
        if outcomes:
            outcomes.add(at, table.parts[at].name, batch, decided)
        progress(f"Counting: {totals.rows:,} rows")
    if totals.people < SMALLEST_CELL:
        raise DataError(
            "The table has fewer than ten people, and no output may describe so few. Give more rows."
        )

    # Half the chance of a false alarm goes to the checks of the applicants, and half to those of the rule.
    stability, false_alarm = Stability(rule, profile, totals, thresholds), thresholds.false_alarms / 2
    checks = stability.checks(false_alarm / stability.count)
    promises = Promises(
        rule, profile.effective_size, thresholds, false_alarm / (1 + 2 * len(splits)), source.open, progress
    )
    if splits:
        bare = {"data": rows, "outcome": None, "scorecard": None, "welfare": None, "decision": Decision()}
        promises.check(study.model_copy(update=bare), splits)
    # Beside the groups' rates, the rate of all the rows would give away the decisions of the few who are in none.
    rate = totals.approval_rate if promises.approval_rate is None else promises.approval_rate
    checks += [Check(check="approval rate", study=rule.promise.approval_rate, now=rate), *promises.checks]
    notes = [*_lacking(study, wanted, found, [split_name(split) for split in splits]), *promises.notes]
    if outcomes:
        chance = Chance(
            promises.false_alarm, profile.effective_size * _held_out_per_fitted(study), totals.people
        )
        checks += outcomes.checks(
            rule.promise.performance, chance, rate or 0, thresholds.max_performance_drop
        )
        notes += outcomes.notes

    broken = any(check.alert for check in promises.checks)
    complete = sum(check.limit is not None for check in promises.checks) == 2 * len(study.splits)
    record = Record(
        title=study.title or "A saved rule",
        files=[path.name for path in table.paths],
        rule_fingerprint=rule.fingerprint,
        rows=totals.rows,
        alerts=[check.alert for check in checks if check.alert],
        notes=notes,
        score_psi=next(check.now for check in checks if (check.check, check.subject) == ("stability", None)),
        promise_holds=not broken if broken or complete else None,
        metric="AUC" if rule.calibration.gives == "log-odds" else "R²",
        checks=checks,
        groups=promises.groups,
        score_bins=stability.score_bins,
        feature_bins=stability.feature_bins,
        thresholds=thresholds,
    )
    return Monitored(record, table.paths)


def _held_out_per_fitted(study: Settings) -> float:
    """The study's performance is on its held-out rows, if any. A condition is taken to hold out a quarter."""
    share = 0.25 if isinstance(study.data.holdout, str) else study.data.holdout
    return min(share / (1 - share), 1) or 1.0


def _lacking(
    study: Settings, wanted: dict[str, Field], found: dict[str, Field], splits: list[str]
) -> list[str]:
    effects = {
        WEIGHT: "so its rows have equal weight",
        COUNT: "so each row is one person",
        _OUTCOME: "so performance was not checked",
    }
    notes = [
        f"The table lacks {wanted[key].value}, {effects[key]}."
        for key in effects
        if key in wanted.keys() - found
    ]
    if absent := [name for name in map(split_name, study.splits) if name not in splits]:
        notes.append(
            f"The table lacks the columns of {joined(absent)}, so the promise was not checked there."
        )
    return notes
