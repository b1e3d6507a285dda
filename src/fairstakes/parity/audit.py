"""Decisions audited by group: rates and their ratios, with intervals and no pass mark.

Everything but the scores' standardised difference comes from a `Tally`, and tallies add, so a stream can be
audited a batch at a time. Intervals rest on Kish's effective size `(Σ weight)² / Σ weight²`: rescaling the
weights changes nothing, and heavy survey weights do not pass for more evidence.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fairstakes.arrays import Bools, Floats, as_floats, as_probabilities, as_weights, check_aligned, ratio
from fairstakes.errors import InputError
from fairstakes.groups import Groups, Labels, as_groups, as_labels, as_labels_among, plain_label
from fairstakes.parity.audit_result import Audit
from fairstakes.parity.intervals import Estimate, rate_ratio, standardised_difference, wilson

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
    """Measure any decisions by group: rates, adverse impact ratios and their intervals.

    Parameters
    ----------
    y : array-like of shape (n,), or None
        The outcomes, as two labels. With None, the audit leaves out the rates that need them.
    decisions : array-like of shape (n,)
        Labels like those of `y`, or approval probabilities.
    sensitive_features : array-like of shape (n,) or (n, k)
        Each row's group. Several columns are crossed.
    sample_weight : array-like of shape (n,), optional
        Sampling weights. For intervals, a sample counts as `(Σ weight)² / Σ weight²` rows.
    reference : label, optional
        The group with which the others are compared. By default, the largest.
    pos_label : label, optional
        The favourable label. It may be left out only for 0/1, ±1 and booleans.
    scores : array-like of shape (n,), optional
        What the standardised mean difference compares. By default, the decisions.
    confidence : float, default=0.95
        The level of the two-sided intervals.

    Returns
    -------
    Audit
        Each measure by group, with `gap()`, `to_frame()` and `plot()`. There is no pass mark.

    Examples
    --------
    >>> import fairstakes as fs
    >>> decisions, group = [1] * 30 + [0] * 30 + [1] * 10 + [0] * 30, ["a"] * 60 + ["b"] * 40
    >>> result = fs.audit(None, decisions, sensitive_features=group)
    >>> result["selection_rate"].value
    array([0.5 , 0.25])
    >>> result["adverse_impact_ratio"].high.round(2)
    array([1.  , 0.87])
    """
    check_aligned(
        y=y,
        decisions=decisions,
        sensitive_features=sensitive_features,
        sample_weight=sample_weight,
        scores=scores,
    )
    groups = as_groups(sensitive_features)
    if y is None:
        favourable, approved = np.zeros(len(groups.codes), bool), _approvals_alone(decisions, pos_label)
    else:
        labels = as_labels(y, pos_label, at_least=1)
        favourable, approved = labels.favourable, _approvals(decisions, labels)
    weights = None if sample_weight is None else as_weights(sample_weight, len(groups.codes))
    counted = tally(favourable, approved, groups, weights)
    people = counted.counts.sum(axis=(1, 2))
    if np.count_nonzero(people) < 2:
        raise InputError("sample_weight leaves only one group. Fairness compares at least two groups.")
    moments = None
    if scores is not None:
        score = as_floats(scores, "scores", (None,))
        # Subtracting the first score gives constant scores a variance of exactly 0.
        score, weight = score - score[0], 1.0 if weights is None else weights
        means = ratio(groups.sums(weight * score), people)
        moments = means, ratio(groups.sums(weight * (score - means[groups.codes]) ** 2), people)
    return audit_tally(
        counted,
        groups.names,
        reference=reference,
        confidence=confidence,
        moments=moments,
        outcomes=y is not None,
    )


def audit_tally(
    counted: Tally,
    names: tuple[Hashable, ...],
    *,
    reference: Hashable | None = None,
    confidence: float = 0.95,
    moments: tuple[Floats, Floats] | None = None,
    outcomes: bool = True,
) -> Audit:
    """The audit of a tally.

    `moments` holds each group's mean and variance of the scores. With `outcomes=False`, the tally's outcomes
    are placeholders, and what depends on them is left out.
    """
    reference = plain_label(reference)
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
    if not outcomes:
        counts = {name: counts[name] for name in ("count", "approved")}
        estimates = {"selection_rate": selection}
    estimates["adverse_impact_ratio"] = rate_ratio(selection, base)
    estimates["standardised_mean_difference"] = standardised_difference(
        means, variances, counts["count"], sizes[0], base, z
    )
    return Audit(names, names[base], float(confidence), counts, estimates)


def _approvals_alone(decisions: Any, pos_label: Hashable | None) -> Floats:
    """Without outcomes, decisions are probabilities unless they are plainly labels."""
    values = np.asarray(decisions)
    if pos_label in (None, 1) and values.dtype.kind in "biuf" and not np.isin(values, (-1, 1)).all():
        return as_probabilities(decisions, "decisions")
    return as_labels(decisions, pos_label, "decisions", at_least=1).favourable.astype(float)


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
