"""Which of a table's columns become features. A column is left out only for a reason that is written beside it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fairstakes.arrays import Bools, Floats, Ints
from fairstakes.drafting import hmda, leaks, screening
from fairstakes.drafting.amounts import add_amounts, add_fill
from fairstakes.drafting.association import auc_alone, auc_of_scores, bins_of_labels, tracks
from fairstakes.drafting.column_labels import Labels
from fairstakes.drafting.people import is_identifier
from fairstakes.drafting.proposals import Proposal, propose
from fairstakes.errors import DataError
from fairstakes.traits import protected_trait

_PROXY = 0.9


@dataclass(frozen=True)
class Targets:
    """What a feature must not give away, in the rows that the study will use."""

    # Whether each row's outcome is favourable, or for a number above the median.
    good: Bools | None
    # The outcome, if it is a number.
    amounts: Floats | None
    # Whether the outcome is a past decision, which a few honest columns may well have fixed.
    decided: bool
    today: Floats | None
    # Each row's group, by the name of the split; -1 where it is unknown.
    groups: Mapping[str, Ints]
    # Half of the people, to fit on while the others judge.
    halves: Bools


def screened(name: str, labels: Labels, distinct: Labels, total: int, *, is_hmda: bool) -> Proposal:
    """What the name and the labels alone suggest. `distinct` has the labels of the sample's distinct rows."""
    if is_hmda and hmda.follows_the_decision(name):
        return Proposal(name, labels, reason="in HMDA, what is reported here depends on the action taken")
    reason = screening.reason_from_name(name) or screening.reason_from_labels(name, labels)
    if not reason and is_identifier(name, distinct, total):
        reason = "an identifier"
    if reason:
        return Proposal(name, labels, reason=reason, doubt="leak" if reason == screening.AFTERWARDS else None)
    return propose(name, labels, coded=is_hmda and hmda.is_coded(name))


def select_features(
    proposals: list[Proposal],
    numbers: Mapping[str, Floats],
    targets: Targets,
    *,
    most_terms: int,
    small: bool,
) -> float:
    """Complete each proposal, or give it a reason to be left out. Returns the AUC of those that stay."""
    good = targets.good
    for proposal in _kept(proposals):
        if proposal.numeric:
            add_amounts(proposal, numbers[proposal.name], good)
        else:
            proposal.bins = bins_of_labels(proposal.labels)
    # A straight line through half of a numeric outcome's range is no leak, so the bar is higher.
    bar = leaks.TOO_GOOD if targets.amounts is None else 0.995
    for proposal in _kept(proposals):
        _judge_alone(proposal, targets, bar)
    auc = 0.5
    if good is not None and _kept(proposals):
        auc = leaks.leave_out_joint_leaks(
            _kept(proposals), good, targets.halves, np.inf if targets.decided else bar
        )
    _leave_out_repeats(_kept(proposals), good)
    _leave_out_sums([proposal for proposal in _kept(proposals) if proposal.numeric])
    _leave_out_weakest(_kept(proposals), good, most_terms)
    for proposal in _kept(proposals):
        add_fill(proposal, good, small=small)
    if not _kept(proposals):
        why = "".join(f" {proposal.name}: {proposal.reason}." for proposal in proposals[:10])
        raise DataError(f"No column can be a feature.{why} Add columns that describe the applicants.")
    return auc


def _kept(proposals: list[Proposal]) -> list[Proposal]:
    return [proposal for proposal in proposals if not proposal.reason]


def _judge_alone(proposal: Proposal, targets: Targets, bar: float) -> None:
    good, amounts, leak = targets.good, proposal.amounts, None
    if good is not None:
        proposal.auc = auc_alone(proposal.bins, good.astype(np.intp), targets.halves)
        if proposal.auc >= bar:
            leak = f"it gives the outcome away (AUC {proposal.auc:.2f})"
        elif targets.amounts is None:
            leak = leaks.leak_by_pattern(proposal, good)
        elif amounts is not None and tracks(amounts, targets.amounts):
            leak = "it gives the outcome away"
    if leak:
        proposal.reason, proposal.doubt = leak, "leak"
    elif amounts is not None and targets.today is not None and tracks(amounts, targets.today):
        proposal.reason = "it ranks people as today's score does"
    else:
        told = {
            split: auc_alone(proposal.bins, groups, targets.halves)
            for split, groups in targets.groups.items()
        }
        split = max(told, key=told.__getitem__)
        if told[split] >= _PROXY:
            proposal.reason, proposal.doubt = (
                f"it tells the groups of {split} apart (AUC {told[split]:.2f})",
                "proxy",
            )


def _leave_out_repeats(proposals: list[Proposal], good: Bools | None) -> None:
    """Labels that only spell out another column, and any second measure of age."""
    first: dict[bytes, Proposal] = {}
    age = None
    for proposal in sorted(proposals, key=lambda proposal: not proposal.numeric):
        if protected_trait(proposal.name) == "age":
            age = age or proposal.name
            proposal.keys["cost"] = ("fixed", "REVIEW: age is a protected trait; the law may limit its use")
            if age != proposal.name:
                proposal.reason = f"a protected trait (age), beside {age}"
                continue
        if len(proposal.labels.names) > min(60, len(proposal.bins) / 5):
            continue
        _, starts, inverse = np.unique(proposal.labels.codes, return_index=True, return_inverse=True)
        twin = first.setdefault(starts[inverse].tobytes(), proposal)
        if twin is proposal or proposal.numeric:
            continue
        # A number is scored in its order, and the labels may tell more than that order does.
        if _auc_in_order(twin, good) >= proposal.auc - 0.02:
            proposal.reason = f"the same information as {twin.name}"


def _auc_in_order(proposal: Proposal, good: Bools | None) -> float:
    if good is None or proposal.amounts is None:
        return proposal.auc
    return 0.5 + abs(auc_of_scores(proposal.amounts, good) - 0.5)


def _leave_out_sums(proposals: list[Proposal]) -> None:
    """A regression gives huge, opposed coefficients to such columns, and the gap then means little."""
    # Of age, schooling and experience, age is the one to lose.
    ordered = sorted(proposals, key=lambda proposal: protected_trait(proposal.name) == "age")
    columns = np.array([_as_scored(proposal) for proposal in ordered])
    if columns.size <= 3 * len(columns) ** 2:
        return
    left = np.atleast_2d(np.corrcoef(columns))
    for at, proposal in enumerate(ordered):
        if left[at, at] < 0.01:
            proposal.reason = "all but a weighted sum of other features"
        else:
            left = left - np.outer(left[at], left[at]) / left[at, at]


def _as_scored(proposal: Proposal) -> Floats:
    assert proposal.amounts is not None
    ends, _ = proposal.keys.get("clip", ([-np.inf, np.inf], ""))
    return np.asarray(np.clip(np.nan_to_num(proposal.amounts, nan=np.nanmedian(proposal.amounts)), *ends))


def _leave_out_weakest(proposals: list[Proposal], good: Bools | None, most_terms: int) -> None:
    def worth(proposal: Proposal) -> float:
        # In a small table, a number's order shows more surely than its bins do.
        return float((max(proposal.auc, _auc_in_order(proposal, good)) - 0.5) / np.sqrt(proposal.terms))

    room = most_terms
    if sum(proposal.terms for proposal in proposals) <= room:
        return
    for place, proposal in enumerate(sorted(proposals, key=worth, reverse=True)):
        if place and proposal.terms > room:
            proposal.reason = f"the rule has room for {most_terms} features and labels, and others tell more"
        else:
            room -= proposal.terms
