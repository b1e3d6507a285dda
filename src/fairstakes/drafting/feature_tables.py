"""The features of a draft, as tables of the study and as a few lines for the terminal."""

from collections import Counter
from collections.abc import Iterator

from fairstakes.drafting.proposals import Proposal, readable
from fairstakes.drafting.toml_text import key, remarked, setting, some_of, value

_HEADING = """
# REVIEW: only the tables below are scored. What effort costs and achieves is your assumption, not a finding.
# Each feature may take:
#   cost = 2               effort per squared standard deviation (1 if absent); numbers by group; or "fixed"
#   desirability = 2       how worthwhile it is to improve (1 if absent; 0 for mere gaming)
#   caused_by = ["other"]  features whose improvement spills over into this one
#   better = "higher"      or "lower": the way that earns points (from the data if absent)
#   reason = "..."         what a refused applicant is told"""
_ORDER = ["label", "value", "categories", "special", "clip", "fill", "cost"]


def feature_tables(proposals: list[Proposal]) -> Iterator[str]:
    kept = [proposal for proposal in proposals if not proposal.reason]
    labels = Counter(readable(proposal.name) for proposal in kept)
    yield _HEADING
    for proposal in kept:
        label = readable(proposal.name)
        keys = proposal.keys | ({"label": (label, "")} if label and labels[label] == 1 else {})
        yield "\n" + remarked(f"[features.{key(proposal.name)}]", proposal.note)
        yield from (setting(name, *keys[name]) for name in sorted(keys, key=_ORDER.index))
    if len(kept) < len(proposals):
        yield "\n# Left out. To score one, remove its first # and, if it holds labels, list them as categories."
    for proposal in proposals:
        if proposal.reason:
            yield remarked(
                f"# [features.{key(proposal.name)}]", "REVIEW: " * bool(proposal.doubt) + proposal.reason
            )


def feature_findings(proposals: list[Proposal]) -> Iterator[str]:
    if codes := _codes(proposals, unclear=False):
        yield f"Codes, scored apart from the amounts: {codes}."
    if apart := [p.name for p in proposals if not p.reason and p.keys.get("fill", [None])[0] == "apart"]:
        yield f"Blanks, scored apart: {some_of(apart)}."
    if proxies := [proposal.name for proposal in proposals if proposal.doubt == "proxy"]:
        yield f"Left out for telling the groups apart: {some_of(proxies)}."


def feature_questions(proposals: list[Proposal], auc: float) -> Iterator[str]:
    kept = [proposal for proposal in proposals if not proposal.reason]
    if leaks := [proposal.name for proposal in proposals if proposal.doubt == "leak"]:
        yield f"Left out as likely to give the outcome away: {some_of(leaks)}. Is any known before the decision?"
    if auc >= 0.9:
        strongest = [proposal.name for proposal in sorted(kept, key=lambda proposal: -proposal.auc)[:3]]
        yield (
            f"The features predict unusually well (AUC {auc:.2f}), led by {some_of(strongest)}. "
            "Is each known before the decision?"
        )
    if codes := _codes(proposals, unclear=True):
        yield f"Are these codes or amounts? The draft scores them apart, as codes: {codes}."
    if zeros := [proposal.name for proposal in kept if proposal.note.startswith("0 in")]:
        yield f'Does 0 mean "not known" in {some_of(zeros)}? Many hold it, and the draft takes it as an amount.'
    if movable := [proposal.name for proposal in kept if "cost" not in proposal.keys]:
        yield f'Can applicants change {some_of(movable)}? Where they cannot, set cost = "fixed".'


def _codes(proposals: list[Proposal], *, unclear: bool) -> str:
    """Such as "-2 and -1 in PAY_0 and PAY_2; 999 in months"."""
    columns: dict[str, list[str]] = {}
    for proposal in proposals:
        codes = [value(code.value) for code in proposal.codes if code.unclear == unclear]
        if codes and not proposal.reason:
            columns.setdefault(some_of(codes), []).append(proposal.name)
    told = [f"{codes} in {some_of(names)}" for codes, names in columns.items()]
    return "; ".join(told[:4] + ["others in the study"] * (len(told) > 4))
