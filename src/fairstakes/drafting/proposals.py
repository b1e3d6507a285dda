"""How `init` turns a column into a feature: as a number, as bands of numbers, or as categories."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.drafting.preview import Labels
from fairstakes.table.numbers import look_like_numbers
from fairstakes.traits import words_of

MAX_CATEGORIES = 15
MAX_LEVELS = 60
_NEARLY_CONSTANT = "nearly the same in every row"
_PLACEHOLDERS = re.compile(
    r"(?i)[-?.*–—]+|n\.a\.?|n/d|none|unknown|missing|exempt|not (available|applicable)"
)
_CODE_WORDS = "type code status purpose method reason category class region branch channel segment sector"
_SMALL_CODE_WORDS = "education occupation industry housing product aus"
_AMOUNT = r"[$£€]?(\d{1,3}(?:,\d{3})+|\d+(?:\.\d+)?) ?%?"
_BAND = re.compile(rf"([<>≤≥]?)=? ?{_AMOUNT}(?:(\+)| ?(?:-|–|to) ?<? ?{_AMOUNT})?(?: [A-Za-z]+)?")


@dataclass
class Proposal:
    """A feature's table, each key with its comment; with a `reason`, it is written commented out."""

    name: str
    labels: Labels
    keys: dict[str, tuple[Any, str]] = field(default_factory=dict)
    note: str = ""
    reason: str | None = None
    # Words in a column of numbers that stand for a missing value.
    placeholders: list[str] = field(default_factory=list)

    @property
    def numeric(self) -> bool:
        return "categories" not in self.keys

    @property
    def value(self) -> str:
        return str(self.keys.get("value", [self.name])[0])


def quoted_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def propose(name: str, labels: Labels) -> Proposal:
    proposal = Proposal(name, labels)
    names = labels.names[:2000]
    is_number = look_like_numbers(names)
    words = [label for label, number in zip(names, is_number, strict=True) if not number]
    placeholders = [word for word in words if _PLACEHOLDERS.fullmatch(word)]
    bands = {word: band for word in words if (band := _band(word))}
    if bands and len(bands) + len(placeholders) == len(words) and len(bands) <= 30:
        proposal.keys["value"] = (_banded(name, bands, placeholders), "each band counts as its middle")
    elif is_number.all() and _is_code(name, names):
        _categories(proposal, "codes, not quantities, to judge by the name and the values")
    elif is_number.any() and len(placeholders) == len(words):
        proposal.placeholders = placeholders
    elif 2 * is_number.sum() < len(names) or (len(names) <= 20 and labels.common[~is_number].all()):
        _categories(proposal, "")
        if len(bands) > 30:
            proposal.reason = "numbers with a unit; a value such as replace(column, ' kg', '') reads them"
    # What remains is a column of numbers with a stray word, and reading it names the cell.
    return proposal


def _is_code(name: str, names: list[str]) -> bool:
    if not all(label.removeprefix("-").isdecimal() for label in names) or set(names) == {"0", "1"}:
        return False
    signs = _CODE_WORDS.split() + (_SMALL_CODE_WORDS.split() if len(names) <= 8 else [])
    padded = any(re.match(r"0\d", label) for label in names)
    if len(names) > 20:  # "branch_code" is a code, but "branch_deposits" is not
        return padded or name.lower().endswith(tuple(signs))
    return set(names) == {"1", "2"} or padded or not words_of(name).isdisjoint(signs)


def _categories(proposal: Proposal, note: str) -> None:
    labels = proposal.labels
    levels = labels.names[1 : min(int(labels.common.sum()), MAX_CATEGORIES + 1)]
    if len(labels.names) > MAX_LEVELS or len(labels.names) > max(len(labels.codes) / 3, 5):
        proposal.reason = "too many different labels, as in names or free text"
    elif not levels:
        proposal.reason = _NEARLY_CONSTANT
    baseline = f"against {labels.names[0]!r}" + " and the rare labels" * (len(levels) + 1 < len(labels.names))
    proposal.keys["categories"] = (levels, baseline)
    proposal.keys["cost"] = ("fixed", "")
    proposal.note = note
    if labels.blank.any():
        proposal.keys["fill"] = (0, f"{_share(labels.blank.mean())} are blank, and join the baseline")


def _band(label: str) -> tuple[float, float] | None:
    """The ends of a band such as "30%-<36%", "<20" or "10+ years"."""
    if not (match := _BAND.fullmatch(label)):
        return None
    side, first, plus, second = match.groups()
    low, high = (float(end.replace(",", "")) for end in (first, second or first))
    if second and high <= low:
        return None
    return (-np.inf, low) if side in ("<", "≤") else (low, np.inf) if side or plus else (low, high)


def _banded(name: str, bands: dict[str, tuple[float, float]], placeholders: list[str]) -> str:
    widths = [high - low for low, high in bands.values() if 0 < high - low < np.inf]
    half = float(np.median(widths)) / 2 if widths else 0.5
    middles = {
        label: max(high - half, high / 2)
        if low == -np.inf
        else low + half
        if high == np.inf
        else (low + high) / 2
        for label, (low, high) in sorted(bands.items(), key=lambda item: item[1])
    }
    cases = [f"WHEN '{label}' THEN {middle:.10g}" for label, middle in middles.items()]
    cases += [f"WHEN '{word}' THEN NULL" for word in placeholders]
    return f"CASE {quoted_name(name)} {' '.join(cases)} ELSE {quoted_name(name)} END"


def tidy_numbers(proposal: Proposal, values: Floats) -> Floats:
    """Add what a numeric feature calls for: a code for blanks, `fill` and `clip`. Returns the values as scored."""
    keys, distinct = proposal.keys, np.unique(values[~np.isnan(values)])
    by_size = distinct[np.argsort(-np.abs(distinct))]
    code = f"{by_size[0]:.10g}" if distinct.size > 2 else ""
    if re.fullmatch(r"-?(999+|8888+)", code) and abs(by_size[0]) > 5 * abs(by_size[1]):
        value, note = keys.get("value", (quoted_name(proposal.name), ""))
        keys["value"] = (f"nullif({value}, {code})", f"{note}; {code} is taken to mean a blank".lstrip("; "))
        values = np.where(values == by_size[0], np.nan, values)
    known = values[~np.isnan(values)]
    if not known.size or not np.ptp(known):
        proposal.reason = "the same in every row that has it"
        return values
    if known.size < values.size:
        values = np.where(np.isnan(values), np.median(known), values)
        keys["fill"] = ("median", f"{_share(1 - known.size / values.size)} are blank")
    if distinct.size == 2:
        keys["cost"] = ("fixed", "it has two values, and effort moves a feature by degrees")
        if not proposal.labels.common[1]:
            proposal.reason = _NEARLY_CONSTANT
        return values
    if distinct.size <= 12 and "value" not in keys and not (distinct % 1).any():
        proposal.note = "taken as a quantity; if these are codes, list them as categories"
    squares = np.sort((known - known.mean()) ** 2)
    outer = squares[-max(known.size // 100, 1) :].sum() / squares.sum()
    low, high = np.quantile(known, [0.005, 0.995], method="closest_observation")
    if known.size < 200:
        low, high = np.sort(known)[[1, -2]]
    if outer > 0.4 and squares[-1] > 25 * squares.mean() and 0 < high - low < np.ptp(known):
        digits = 2 - int(np.floor(np.log10(high - low)))
        ends = [round(float(end), digits) + 0.0 for end in (low, high)]
        keys["clip"] = (ends, f"the outermost 1% of rows hold {outer:.0%} of the variance")
        return np.clip(values, low, high)
    return values


def _share(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "under 1%"
