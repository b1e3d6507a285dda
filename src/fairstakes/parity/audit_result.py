"""What `audit` returns."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.errors import InputError
from fairstakes.groups import group_frame
from fairstakes.parity.intervals import Estimate

if TYPE_CHECKING:
    import altair as alt
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    """Rates by group, with intervals. `result["selection_rate"]` has `.value`, `.low` and `.high`.

    Attributes
    ----------
    names : tuple
        The groups, in the order of every array here.
    reference : label
        The group with which the others are compared.
    confidence : float
        The level of the two-sided intervals.
    counts : mapping of str to ndarray
        The rates' denominators: "count" and "approved", and with outcomes "positives" and "negatives".
    estimates : mapping of str to Estimate
        "selection_rate", "adverse_impact_ratio" and "standardised_mean_difference"; and with outcomes
        "true_positive_rate", "false_positive_rate", "false_negative_rate", "precision" and "accuracy".
    """

    names: tuple[Hashable, ...]
    reference: Hashable
    confidence: float
    counts: Mapping[str, Floats]
    estimates: Mapping[str, Estimate]

    def __getitem__(self, measure: str) -> Estimate:
        if measure not in self.estimates:
            cause = "" if "positives" in self.counts else " in an audit without outcomes"
            raise InputError(f"There is no measure {measure!r}{cause}. Choose one of {list(self.estimates)}.")
        return self.estimates[measure]

    def gap(self, measure: str = "selection_rate") -> float:
        """The largest difference between two groups.

        Parameters
        ----------
        measure : str, default="selection_rate"
            A key of `estimates`.

        Returns
        -------
        float
            NaN if the measure is undefined for any group.
        """
        return float(np.ptp(self[measure].value[self.counts["count"] > 0]))

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences on what is undefined, and on a rule that approves everyone or nobody."""
        notes, people, approved = [], self.counts["count"], self.counts["approved"]
        if not approved.any() or (approved == people).all():
            whom = "Everyone" if approved.any() else "Nobody"
            notes.append(f"{whom} is approved, so equal rates say nothing about fairness.")
        elif not approved[self.names.index(self.reference)]:
            notes.append(f"Nobody in {self.reference!r} is approved, so ratios to that group are undefined.")
        if "positives" not in self.counts:
            return tuple(notes)
        for count, lack in (
            ("positives", "no favourable outcomes, so true positive and false negative rates are"),
            ("negatives", "no unfavourable outcomes, so false positive rates are"),
            ("approved", "nobody approved, so precision is"),
        ):
            if names := [self.names[k] for k in np.flatnonzero(self.counts[count] == 0)]:
                notes.append(f"The groups {names} have {lack} undefined there.")
        return tuple(notes)

    def to_frame(self) -> "pd.DataFrame":
        """The audit as a table.

        Returns
        -------
        pandas.DataFrame
            A row for each group: the counts, then each measure with its `_low` and `_high` limits.
        """
        columns = dict(self.counts)
        for name, estimate in self.estimates.items():
            columns |= {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}
        return group_frame(self.names, columns)

    def plot(self, measure: str = "selection_rate") -> "alt.TopLevelMixin":
        """Draw one measure.

        Parameters
        ----------
        measure : str, default="selection_rate"
            A key of `estimates`.

        Returns
        -------
        altair.Chart
            A bar for each group, with its interval.
        """
        from fairstakes.charts.basic import bars

        estimate = self[measure]
        rows = [
            {"group": str(name), "value": value, "low": low, "high": high}
            for name, value, low, high in zip(
                self.names, estimate.value, estimate.low, estimate.high, strict=True
            )
            if not np.isnan(value)
        ]
        title = f"{measure.replace('_', ' ').capitalize()}, with its {100 * self.confidence:g}% interval"
        return bars(rows, label="group", value="value", value_title=title, low="low", high="high")

    def __repr__(self) -> str:
        columns = {
            name: [f"{count:,.10g}" for count in counts.round(2)] for name, counts in self.counts.items()
        }
        for name, estimate in self.estimates.items():
            columns[name] = [
                "undefined" if np.isnan(value) else f"{value:.3f} [{low:.3f}, {high:.3f}]"
                for value, low, high in zip(estimate.value, estimate.low, estimate.high, strict=True)
            ]
        heading = f"Audit against {self.reference!r}, with {100 * self.confidence:g}% intervals"
        table = group_frame(self.names, columns).T.to_string(line_width=120)
        return "\n".join([heading, table, *self.notes])
