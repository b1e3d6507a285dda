"""Which of a table's columns `init` makes features."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from fairstakes.arrays import Bools, Floats
from fairstakes.drafting import screening
from fairstakes.drafting.preview import Labels, Preview
from fairstakes.drafting.proposals import MAX_LEVELS, Proposal, propose, tidy_numbers
from fairstakes.errors import DataError
from fairstakes.table.header import name_key
from fairstakes.table.labels import fold
from fairstakes.table.opening import Field, Source
from fairstakes.traits import protected_trait

_LEAK = "it gives the outcome away"
_COPY = "a copy of the group, or nearly"


@dataclass(frozen=True)
class Targets:
    """The outcome and the groups, by the value that was given for each, in the rows that the study will use."""

    used: Bools
    outcome_value: str
    outcome: Labels
    groups: Mapping[str, Labels]
    # For an outcome with labels, whether each row's is favourable; else its number.
    favourable: Labels | None
    amounts: Floats | None


def select_features(preview: Preview, source: Source, targets: Targets) -> tuple[list[Proposal], Source]:
    """A proposal for every other column, and the source with any further words for a missing value."""
    given = {name_key(value) for value in (targets.outcome_value, *targets.groups)}
    repeats = Counter(map(name_key, preview.names))
    for name in preview.names:
        if repeats[name_key(name)] > 1 and not screening.reason_from_name(name):
            preview.labels(source, {name: Field(name, "label", "features")})  # raises, with their places
    names = [name for name in preview.names if name_key(name) not in given and repeats[name_key(name)] == 1]
    columns = preview.labels(source, {name: Field(name, "label", name) for name in names})
    if any("?" in labels.names for labels in columns.values()):
        source = replace(source, missing=(*source.missing, "?"))
        columns = {name: labels.without("?") for name, labels in columns.items()}
    proposals = [_screened(name, labels[targets.used], targets) for name, labels in columns.items()]

    numeric = [proposal for proposal in proposals if proposal.numeric and not proposal.reason]
    labelled = {
        fold(label) for labels in (targets.outcome, *targets.groups.values()) for label in labels.names
    }
    words = {word for proposal in numeric for word in proposal.placeholders if fold(word) not in labelled}
    source = replace(source, missing=(*source.missing, *sorted(words)))
    fields = {p.name: Field(p.value, "number", f"features.{p.name}") for p in numeric}
    scored = {}
    for proposal, values in zip(numeric, preview.numbers(source, fields).values(), strict=True):
        scored[proposal.name] = tidy_numbers(proposal, values[targets.used])
        proposal.reason = proposal.reason or _reason_from_numbers(values[targets.used], targets)
    _leave_out_repeats(proposals)
    _leave_out_sums([proposal for proposal in numeric if not proposal.reason], scored)
    if all(proposal.reason for proposal in proposals):
        why = "".join(f" {proposal.name}: {proposal.reason}." for proposal in proposals[:10])
        raise DataError(f"No column can be a feature.{why} Add columns that describe the applicants.")
    return proposals, source


def _screened(name: str, labels: Labels, targets: Targets) -> Proposal:
    reason = screening.reason_from_name(name)
    if not reason and targets.favourable and labels.names:
        reason = screening.leak_by_absence(labels, targets.outcome)
    reason = reason or screening.reason_from_labels(name, labels)
    if not reason and labels.blank.mean() > 0.5:
        reason = f"blank in {labels.blank.mean():.0%} of rows"
    if not reason and len(labels.names) <= MAX_LEVELS:
        favourable = targets.favourable
        if favourable and (
            screening.reveals(labels, favourable) or screening.has_telling_label(labels, favourable, 0.5)
        ):
            reason = _LEAK
        elif any(screening.reveals(labels, group) for group in targets.groups.values()):
            reason = _COPY
        elif any(screening.has_telling_label(labels, group, 0.2) for group in targets.groups.values()):
            reason = "one of its values occurs in a single group"
    if reason:
        return Proposal(name, labels, reason=reason)
    return propose(name, labels)


def _reason_from_numbers(values: Floats, targets: Targets) -> str | None:
    if targets.favourable and screening.separates(values, targets.favourable):
        return _LEAK
    if targets.amounts is not None and screening.tracks(values, targets.amounts):
        return _LEAK
    return _COPY if any(screening.separates(values, group) for group in targets.groups.values()) else None


def _leave_out_repeats(proposals: list[Proposal]) -> None:
    """Keep one of the columns that sort the rows alike, a number before a label, and one measure of age."""
    first: dict[bytes, str] = {}
    for proposal in sorted(proposals, key=lambda proposal: not proposal.numeric):
        if proposal.reason:
            continue
        codes, marks = proposal.labels.codes, []
        if len(proposal.labels.names) <= min(MAX_LEVELS, len(codes) / 5):
            _, starts, inverse = np.unique(codes, return_index=True, return_inverse=True)
            marks.append(starts[inverse].tobytes())
        if protected_trait(proposal.name) == "age":
            marks.append(b"age")
            proposal.keys["cost"] = ("fixed", "REVIEW: age is a protected trait; the law may limit its use")
        if earlier := next((mark for mark in marks if mark in first), None):
            like = "a protected trait (age), already in" if earlier == b"age" else "the same information as"
            proposal.reason = f"{like} {first[earlier]}"
        else:
            first |= dict.fromkeys(marks, proposal.name)


def _leave_out_sums(proposals: list[Proposal], scored: Mapping[str, Floats]) -> None:
    """A regression gives huge, opposed coefficients to such columns, and the gap then means little."""
    # Of age, schooling and experience, age is the one to lose.
    ordered = sorted(proposals, key=lambda proposal: protected_trait(proposal.name) == "age")
    columns = np.array([scored[proposal.name] for proposal in ordered])
    if columns.size > 3 * len(columns) ** 2:
        for at in screening.redundant(columns):
            ordered[at].reason = "all but a weighted sum of other features"
