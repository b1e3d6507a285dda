"""Decisions audited by group: rates and their ratios, with intervals and no pass mark.

Everything but the scores' standardised difference comes from a `Tally`, and tallies add, so a stream can be
audited a batch at a time. Intervals rest on Kish's effective size `(Σ weight)² / Σ weight²`: rescaling the
weights changes nothing, and heavy survey weights do not pass for more evidence.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from fairstakes.arrays import Bools, Floats, as_floats, as_probabilities, as_weights, check_aligned, ratio
from fairstakes.errors import InputError
from fairstakes.groups import Groups, Labels, as_groups, as_labels, as_labels_among, group_frame
from fairstakes.parity.intervals import Estimate, rate_ratio, standardised_difference, wilson

if TYPE_CHECKING:
    import altair as alt
    import pandas as pd

# Each rate's numerator and denominator, over true negatives, false positives, false negatives and
# true positives.
_RATES = {
    "selection_rate": ([0, 1, 0, 1], [1, 1, 1, 1]),
    "true_positive_rate": ([0, 0, 0, 1], [0, 0, 1, 1]),
    "false_positive_rate": ([0, 1, 0, 0], [1, 1, 0, 0]),
    "false_negative_rate": ([0, 0, 1, 0], [0, 0, 1, 1]),
    "precision": ([0, 0, 0, 1], [0, 1, 0, 1]),
    "accuracy": ([1, 0, 0, 1], [1, 1, 1, 1]),
}
_COUNTS = {
    "count": [1, 1, 1, 1],
    "positives": [0, 0, 1, 1],
    "negatives": [1, 1, 0, 0],
    "approved": [0, 1, 0, 1],
}


@dataclass(frozen=True, eq=False)
class Tally:
    """Sums of weights and of squared weights, indexed by [group, favourable, approved]."""

    counts: Floats
    squares: Floats

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.counts + other.counts, self.squares + other.squares)


def tally(favourable: Bools, approved: Floats, groups: Groups, weights: Floats | None = None) -> Tally:
    """Count a batch whose arrays are already checked. An approval probability splits its row's weight."""
    cells, size = 2 * groups.codes + favourable, 2 * len(groups.names)

    def sums(refusals: Floats, approvals: Floats) -> Floats:
        columns = [np.bincount(cells, values, size) for values in (refusals, approvals)]
        return np.column_stack(columns).astype(float).reshape(-1, 2, 2)

    if weights is None:
        counts = sums(1.0 - approved, approved)
        return Tally(counts, counts)
    refusals, approvals = weights * (1.0 - approved), weights * approved
    return Tally(sums(refusals, approvals), sums(weights * refusals, weights * approvals))


@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    """`audit["selection_rate"]` has `.value`, `.low` and `.high`, each in the order of `names`."""

    names: tuple[Hashable, ...]
    reference: Hashable
    confidence: float
    # The rates' denominators: count, positives, negatives and approved.
    counts: Mapping[str, Floats]
    estimates: Mapping[str, Estimate]

    def __getitem__(self, measure: str) -> Estimate:
        if measure not in self.estimates:
            raise InputError(f"There is no measure {measure!r}. Choose one of {list(self.estimates)}.")
        return self.estimates[measure]

    def gap(self, measure: str = "selection_rate") -> float:
        """The largest difference between two groups. It is NaN if the measure is undefined for any."""
        return float(np.ptp(self[measure].value[self.counts["count"] > 0]))

    @property
    def notes(self) -> tuple[str, ...]:
        notes, people, approved = [], self.counts["count"], self.counts["approved"]
        if not approved.any() or (approved == people).all():
            whom = "Everyone" if approved.any() else "Nobody"
            notes.append(f"{whom} is approved, so equal rates say nothing about fairness.")
        elif not approved[self.names.index(self.reference)]:
            notes.append(f"Nobody in {self.reference!r} is approved, so ratios to that group are undefined.")
        for count, lack in (
            ("positives", "no favourable outcomes, so true positive and false negative rates are"),
            ("negatives", "no unfavourable outcomes, so false positive rates are"),
            ("approved", "nobody approved, so precision is"),
        ):
            if names := [self.names[k] for k in np.flatnonzero(self.counts[count] == 0)]:
                notes.append(f"The groups {names} have {lack} undefined there.")
        return tuple(notes)

    def to_frame(self) -> "pd.DataFrame":
        """A row a group: the counts, then each measure followed by its `_low` and `_high` limits."""
        columns = dict(self.counts)
        for name, estimate in self.estimates.items():
            columns |= {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}
        return group_frame(self.names, columns)

    def plot(self, measure: str = "selection_rate") -> "alt.TopLevelMixin":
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


def audit(
    y: Any,
    decisions: Any,
    *,
    sensitive_features: Any,
    sample_weight: ArrayLike | None = None,
    reference: Hashable | None = None,
    pos_label: Hashable | None = None,
    scores: ArrayLike | None = None,
    confidence: float = 0.95,
) -> Audit:
    """Audit decisions, given as labels of `y` or as approval probabilities, against the largest group.

    The standardised mean difference is of `scores`, or of the decisions when there are none.
    """
    check_aligned(
        y=y,
        decisions=decisions,
        sensitive_features=sensitive_features,
        sample_weight=sample_weight,
        scores=scores,
    )
    labels, groups = as_labels(y, pos_label, at_least=1), as_groups(sensitive_features)
    weights = None if sample_weight is None else as_weights(sample_weight, len(groups.codes))
    counted = tally(labels.favourable, _approvals(decisions, labels), groups, weights)
    people = counted.counts.sum(axis=(1, 2))
    if np.count_nonzero(people) < 2:
        raise InputError("sample_weight leaves only one group. Fairness compares at least two groups.")
    if scores is None:
        return audit_tally(counted, groups.names, reference=reference, confidence=confidence)
    score = as_floats(scores, "scores", (None,))
    # Measured from one of their own, constant scores have a variance of exactly 0.
    score, weight = score - score[0], 1.0 if weights is None else weights
    means = ratio(groups.sums(weight * score), people)
    variances = ratio(groups.sums(weight * (score - means[groups.codes]) ** 2), people)
    return audit_tally(
        counted, groups.names, reference=reference, confidence=confidence, moments=(means, variances)
    )


def audit_tally(
    counted: Tally,
    names: tuple[Hashable, ...],
    *,
    reference: Hashable | None = None,
    confidence: float = 0.95,
    moments: tuple[Floats, Floats] | None = None,
) -> Audit:
    """The audit of a tally. `moments` holds each group's mean and variance of the scores."""
    if not 0 < as_floats(confidence, "confidence", ()) < 1:
        raise InputError(f"confidence is {confidence}, but must lie between 0 and 1, such as 0.95.")
    z = NormalDist().inv_cdf((1 + confidence) / 2)
    cells, squares = counted.counts.reshape(-1, 4), counted.squares.reshape(-1, 4)
    counts = {name: cells @ np.array(chosen) for name, chosen in _COUNTS.items()}
    if reference is not None and reference not in names:
        raise InputError(f"reference={reference!r} is not one of the groups, {list(names)}.")
    base = int(counts["count"].argmax()) if reference is None else names.index(reference)
    if reference is not None and not counts["count"][base]:
        raise InputError(f"reference={reference!r} has no weight. Choose a group that has some.")

    parts, wholes = np.array(list(_RATES.values()), dtype=float).transpose(1, 0, 2)
    totals = wholes @ cells.T
    sizes = ratio(totals**2, wholes @ squares.T)
    rates = wilson(ratio(parts @ cells.T, totals).clip(max=1), sizes, z)
    estimates = {name: Estimate(rates.value[k], rates.low[k], rates.high[k]) for k, name in enumerate(_RATES)}
    selection = estimates["selection_rate"]
    means, variances = moments or (selection.value, selection.value * (1 - selection.value))
    estimates["adverse_impact_ratio"] = rate_ratio(selection, base)
    estimates["standardised_mean_difference"] = standardised_difference(
        means, variances, counts["count"], sizes[0], base, z
    )
    return Audit(names, names[base], float(confidence), counts, estimates)


def _approvals(decisions: Any, labels: Labels) -> Floats:
    """Decisions are read as labels or as probabilities, and refused where the two readings differ."""
    values, known = np.asarray(decisions), labels.classes.tolist()
    if values.dtype.kind in "biuf" and values.min() >= 0 and values.max() <= 1:
        chances = as_floats(decisions, "decisions", (None,))
        misread = [label for label in known if label in (0, 1) and label != (label == known[-1])]
        could_be_labels = np.isin(chances, known if len(known) == 2 else (0, 1))
        if not (misread and could_be_labels.all() and np.isin(chances, misread).any()):
            return chances
        if values.dtype.kind == "f" or values.dtype.kind != labels.classes.dtype.kind:
            raise InputError(
                f"decisions could be labels of y, of which {known[-1]!r} is favourable, or approval "
                f"probabilities, and the two readings differ. Pass y == {known[-1]!r} as y, with no "
                "pos_label, and decisions in which 1 approves."
            )
    elif values.dtype.kind == "f" and (values != values.round()).any():
        return as_probabilities(decisions, "decisions")
    if len(known) == 1:
        # Every outcome is favourable, so the other label can show only in the decisions.
        return as_labels(decisions, known[0], "decisions", at_least=1).favourable.astype(float)
    return as_labels_among(decisions, labels.classes, "decisions").astype(float)
