"""Monitoring from start to end: read the table, make the checks, and record them."""

from collections.abc import Callable
from typing import Any

from fairstakes.errors import DataError, InputError
from fairstakes.production.contents import RuleContents
from fairstakes.production.monitoring.alerting import Thresholds
from fairstakes.production.monitoring.counting import COUNT, WEIGHT, Totals
from fairstakes.production.monitoring.monitored import Monitored
from fairstakes.production.monitoring.record import Record
from fairstakes.production.monitoring.stability import Stability
from fairstakes.production.scoring import numbered_batches, open_applicants
from fairstakes.schema import SMALLEST_CELL
from fairstakes.table.opening import Table
from fairstakes.table.request import Field


def monitor(
    rule: RuleContents,
    data: Any,
    thresholds: Thresholds,
    progress: Callable[[str], None] = lambda _: None,
    **reading: Any,
) -> Monitored:
    """`data` is a path, a tuple of paths or a frame."""
    if rule.profile is None:
        raise InputError(
            "This rule was saved in format 1, which keeps no profile of its study to compare a table with. "
            "Run the study again, and use the new rule.json."
        )
    table, notes = _open(rule, data, reading)
    totals = Totals(rule, rule.profile)
    for _, batch, _ in numbered_batches(rule.model_copy(update={"id": None}), table):
        totals.add(batch)
        progress(f"Counting: {totals.rows:,} rows")
    if totals.people < SMALLEST_CELL:
        raise DataError(
            "The table has fewer than ten people, and no output may describe so few. Give more rows."
        )

    stability = Stability(rule, rule.profile, totals, thresholds)
    checks = stability.checks(thresholds.false_alarms / stability.count)
    record = Record(
        title=(rule.study or {}).get("title") or "A saved rule",
        files=[path.name for path in table.paths],
        rule_fingerprint=rule.fingerprint,
        rows=totals.rows,
        alerts=[check.alert for check in checks if check.alert],
        notes=notes,
        score_psi=next(check.now for check in checks if (check.check, check.subject) == ("stability", None)),
        promise_holds=None,
        metric="AUC" if rule.calibration.gives == "log-odds" else "R²",
        checks=checks,
        groups=[],
        score_bins=stability.score_bins,
        feature_bins=stability.feature_bins,
        thresholds=thresholds,
    )
    return Monitored(record, table.paths)


def _open(rule: RuleContents, data: Any, reading: dict[str, Any]) -> tuple[Table, list[str]]:
    """The table, with the study's id, weight and count where it has them, and a note on each that it lacks."""
    settings, notes = (rule.study or {}).get("data", {}), []
    wanted = {
        key: Field(settings[key], "number", f"data.{key}") for key in (WEIGHT, COUNT) if settings.get(key)
    }
    wanted |= {"id": Field(rule.id, "text", "data.id")} if rule.id else {}
    rule, found = rule.model_copy(update={"id": None}), {}
    table = open_applicants(rule, data, **reading)
    for key, field in wanted.items():
        try:
            table = open_applicants(rule, data, found | {key: field}, **reading)
            found[key] = field
        except DataError:
            notes.append(f"The table lacks the study's {key}, {field.value}, so it was read without one.")
    return table, notes
