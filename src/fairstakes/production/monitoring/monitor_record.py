"""The shape of `monitor.json`. A figure is None where it is undefined, or would describe fewer than ten people."""

import math
from typing import Any, Literal

from fairstakes.production.monitoring.alerting import Thresholds
from fairstakes.report.formats import count, counted
from fairstakes.schema import Section

Kind = Literal[
    "stability", "blanks", "unseen labels", "rare values", "not scored",
    "approval rate", "approval ratio", "performance", "incentive gap",
]  # fmt: skip


def known(**figures: float | None) -> dict[str, Any]:
    """The figures, with None for each that is not finite."""
    return {
        name: float(value) if value is not None and math.isfinite(value) else None
        for name, value in figures.items()
    }


class Check(Section):
    """One figure, then and now."""

    check: Kind
    # A feature's or a split's name; None for the score, or for the rule as a whole.
    subject: str | None = None
    study: float | None
    now: float | None
    # An interval for `now`.
    low: float | None = None
    high: float | None = None
    # The value of `now` past which there is an alert.
    limit: float | None = None
    alert: str | None = None


class BinShares(Section):
    """The people of a bin that has one to nine are counted in the largest bin."""

    bin: str
    study: float | None
    now: float | None


class GroupRate(Section):
    """A group's approval rate, with a two-sided 95% interval."""

    split: str
    group: str
    people: int
    rate: float | None
    low: float | None
    high: float | None


class Record(Section):
    format: Literal[1] = 1
    title: str
    files: list[str]
    rule_fingerprint: str
    rows: int
    alerts: list[str]
    # What could not be checked, and why.
    notes: list[str]
    score_psi: float | None
    # None if no promise is broken, but some could not be checked.
    promise_holds: bool | None
    metric: Literal["AUC", "R²"]
    checks: list[Check]
    groups: list[GroupRate]
    score_bins: list[BinShares]
    feature_bins: dict[str, list[BinShares]]
    thresholds: Thresholds

    @property
    def headline(self) -> str:
        found = counted(len(self.alerts), "alert") if self.alerts else "No alerts"
        promise = {
            None: "",
            True: " Nothing shows that the study's promise is broken.",
            False: " The study's promise no longer holds.",
        }
        return f"{found} in {count(self.rows)} rows.{promise[self.promise_holds]}"
