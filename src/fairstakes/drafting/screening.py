"""Why `init` leaves a column out: it names a person, a place or a protected trait, or it gives something away."""

import re

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.drafting.preview import Labels
from fairstakes.table.dates import LOOKS_LIKE_DATE
from fairstakes.traits import protected_trait, words_of

IDENTIFIER = "an identifier"
DATE = "a date; a condition on it can be the holdout"
_BY_NAME = {
    IDENTIFIER: "id uuid guid lei uli",
    "a personal detail": "ssn surname firstname lastname iban",
    "a sampling weight; see data.weight": "fnlwgt wgt pwgtp",
    "about a place, which can stand in for race": "zip zipcode postcode postal tract county msa fips "
    "state city address latitude longitude neighborhood neighbourhood",
    "likely known only after the decision": "denial purchaser recoveries chargeoff",
}
# "months_at_address" measures time, and "county_court_judgments" counts events.
_QUANTITIES = {"years", "months", "days", "time", "count", "judgments", "judgements"}
_NUMBERING = {"number", "no", "num", "nr", "ref", "reference", "key", "phone", "index"}


def reason_from_name(name: str) -> str | None:
    words = words_of(name)
    if (trait := protected_trait(name)) not in (None, "age"):
        return f"likely a protected trait ({trait})"
    if words in ({"weight"}, {"sample", "weight"}, {"sampling", "weight"}):
        words = {"wgt"}
    named = (reason for reason, signs in _BY_NAME.items() if words & set(signs.split()))
    return None if words & _QUANTITIES else next(named, None)


def reason_from_labels(name: str, labels: Labels) -> str | None:
    names, filled, words = labels.names, labels.counts.sum(), words_of(name)
    if len(names) < 2:
        return "the same in every row that has it" if names else "empty"
    common = names[:20]
    # A spreadsheet counts days from 1900, so that 40,000 is in 2009 and 49,999 in 2036.
    serial = all(re.fullmatch(r"4\d{4}|(19|20)\d\d[01]\d[0-3]\d", label) for label in names)
    serial &= "date" in words or len(names) >= 20
    if serial or 2 * sum(bool(re.match(LOOKS_LIKE_DATE, label)) for label in common) > len(common):
        return DATE
    traits = [trait for label in common if (trait := protected_trait(label))]
    if len(traits) >= max(2, len(common) / 3):
        return f"likely a protected trait ({max(traits, key=traits.count)})"
    if len(names) >= max(20, 0.98 * filled):
        if words & _NUMBERING or all(re.fullmatch(r"[A-Za-z]+[-_]?\d+", label) for label in common):
            return IDENTIFIER
        if all(label.isdecimal() for label in names):
            padded = any(len(label) > 1 and label[0] == "0" for label in names)
            if padded or max(map(float, names)) - min(map(float, names)) < 3 * len(names):
                return IDENTIFIER
    return None


def leak_by_absence(labels: Labels, outcome: Labels) -> str | None:
    """A column that one outcome always lacks, or always has, while another is far from it."""
    judged = np.flatnonzero(outcome.counts >= 10)
    # Among codes and amounts, a zero often stands for "does not apply". In a flag it is just one answer.
    kinds = {"blank": labels.blank} | ({"zero": labels.among(["0"])} if len(labels.names) > 2 else {})
    for kind, absent in kinds.items():
        shares = np.bincount(outcome.codes + 1, absent)[1:][judged] / outcome.counts[judged]
        if shares.size and np.ptp(shares) >= 0.4 and (shares.max() >= 0.98 or shares.min() <= 0.01):
            return f"its absence gives the outcome away ({kind} in {shares.max():.0%} of one outcome's rows)"
    return None


def reveals(labels: Labels, target: Labels) -> bool:
    """Whether the labels nearly fix the target: they remove 95% of the errors of guessing its commonest."""
    table = _crossed(labels, target)
    errors = table.sum() - table.sum(axis=0).max(initial=0)
    # A label seen once fixes anything, so it earns nothing.
    left = table.sum() - table.max(axis=1, initial=0)[table.sum(axis=1) > 1].sum()
    return bool(errors >= 5 and left <= 0.05 * errors)


def has_telling_label(labels: Labels, target: Labels, share: float) -> bool:
    """Whether a label marks this share of one of the target's labels and, beyond all chance, no other row."""
    table = _crossed(labels, target)
    sizes, totals = table.sum(axis=1, keepdims=True), table.sum(axis=0)
    unlikely = sizes * np.log(totals / totals.sum()) < np.log(1e-9)
    return bool(((table == sizes) & (table >= share * totals) & unlikely).any())


def separates(values: Floats, target: Labels) -> bool:
    """Whether one threshold all but splits the target's two commonest labels (an AUC beyond 0.995)."""
    first, second = (np.sort(values[(target.codes == code) & ~np.isnan(values)]) for code in (0, 1))
    if min(first.size, second.size) < 10:
        return False
    below = np.searchsorted(first, second, "left") + np.searchsorted(first, second, "right")
    return bool(abs(below.mean() / (2 * first.size) - 0.5) > 0.495)


def tracks(values: Floats, amounts: Floats) -> bool:
    """Whether the values all but fix the amounts, by a straight line or by their order, as a logarithm does."""
    pairs = np.array([values, amounts])[:, ~np.isnan(values)]
    ranks = [np.searchsorted(np.sort(row), row) for row in pairs]
    return bool(np.ptp(pairs[1]) and max(abs(np.corrcoef(both)).min() for both in (pairs, ranks)) > 0.995)


def redundant(columns: Floats) -> list[int]:
    """The rows of `columns` of which the others before them explain over 99% of the variance."""
    left = np.atleast_2d(np.corrcoef(columns))
    found = []
    for at in range(len(left)):
        if left[at, at] < 0.01:
            found.append(at)
        else:
            left = left - np.outer(left[at], left[at]) / left[at, at]
    return found


def _crossed(labels: Labels, target: Labels) -> Floats:
    width, known = len(target.names), ~target.blank
    cells = (labels.codes[known] + 1) * width + target.codes[known]
    return np.bincount(cells, minlength=(len(labels.names) + 1) * width).reshape(-1, width).astype(float)
