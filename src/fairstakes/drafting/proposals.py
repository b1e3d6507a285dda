"""How a column becomes a feature: as a number, as bands of numbers, or as categories."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fairstakes.arrays import Floats, Ints
from fairstakes.drafting.banded import bands_of, middles
from fairstakes.drafting.column_labels import Labels
from fairstakes.drafting.special_codes import Code
from fairstakes.table.numerals import look_like_numbers
from fairstakes.traits import words_in_order, words_of

MAX_CATEGORIES = 40
NEARLY_CONSTANT = "nearly the same in every row"
_MOST_JUDGED = 2000
_PLACEHOLDERS = re.compile(
    r"(?i)[-?.*–—]+|n\.a\.?|n/d|none|unknown|missing|exempt|not (available|applicable)"
)
_CODE_WORDS = "type code status purpose method reason category class region branch channel segment sector id"
_SMALL_CODE_WORDS = "education occupation industry housing product"
_IN_FULL = {
    "acct": "account",
    "amnt": "amount",
    "amt": "amount",
    "avg": "average",
    "bal": "balance",
    "cnt": "count",
    "dti": "debt to income",
    "emp": "employment",
    "inq": "inquiries",
    "ltv": "loan to value",
    "mths": "months",
    "num": "number",
    "pct": "percent",
    "util": "utilisation",
    "yrs": "years",
}


@dataclass
class Proposal:
    """A feature's table, each key with its comment. With a `reason`, it is written commented out."""

    name: str
    labels: Labels
    keys: dict[str, tuple[Any, str]] = field(default_factory=dict)
    note: str = ""
    reason: str | None = None
    # Why it is left out, where the user should check that: "leak" or "proxy".
    doubt: str | None = None
    codes: list[Code] = field(default_factory=list)
    # For a number, its value in each row, with NaN for a blank or a code.
    amounts: Floats | None = None
    # The rows sorted into a few bins, and how well those tell the outcome.
    bins: Ints = field(default_factory=lambda: np.empty(0, np.intp))
    auc: float = 0.5

    @property
    def numeric(self) -> bool:
        return "categories" not in self.keys

    @property
    def value(self) -> str:
        return str(self.keys.get("value", [self.name])[0])

    @property
    def terms(self) -> int:
        return 1 if self.numeric else len(self.keys["categories"][0])


def placeholders(labels: Labels) -> list[str]:
    """The words that stand for a blank: a question mark anywhere, and such as "Exempt" among numbers."""
    # Words sort after digits, so among a great many rare labels they come last.
    names = list(dict.fromkeys(labels.names[:_MOST_JUDGED] + labels.names[-20:]))
    words = [name for name in names if _PLACEHOLDERS.fullmatch(name)]
    others = [name for name in names if name not in words]
    if words and others and (not (strays := _words(others)) or bands_of(strays)):
        return words
    return ["?"] * ("?" in words)


def propose(name: str, labels: Labels, *, coded: bool) -> Proposal:
    """`coded` says that the column's numbers are known to be labels."""
    proposal, names = Proposal(name, labels), labels.names[:_MOST_JUDGED]
    words = _words(names)
    if words and (bands := bands_of(words)):
        ranged = any(band.low < band.high for band in bands.values())
        remark = "each band counts as its middle" if ranged else "the number, without its unit"
        proposal.keys["value"] = (middles(name, bands, labels.sayable), remark)
    elif not words and (coded or _is_code(name, names)):
        _categories(proposal, "" if coded else "codes, not amounts, to judge by the name and the values")
    elif 2 * len(words) > len(names) or (words and len(names) <= 20 and set(words) <= set(labels.sayable)):
        _categories(proposal, "")
    # What remains is numbers. If there is a stray word among them, reading them names its cell.
    return proposal


def readable(name: str) -> str | None:
    """A label for reports and reasons, where the name is written for a machine."""
    words = words_in_order(name)
    if (
        not re.fullmatch(r"[A-Za-z0-9_.-]+", name)
        or not words
        or (len(words) == 1 and words[0] not in _IN_FULL)
    ):
        return None
    return " ".join(_IN_FULL.get(word, word) for word in words).capitalize()


def _words(names: list[str]) -> list[str]:
    return [name for name, number in zip(names, look_like_numbers(names), strict=True) if not number]


def _is_code(name: str, names: list[str]) -> bool:
    if not all(label.removeprefix("-").isdecimal() for label in names) or set(names) == {"0", "1"}:
        return False
    signs = _CODE_WORDS.split() + (_SMALL_CODE_WORDS.split() if len(names) <= 8 else [])
    padded = any(re.match(r"0\d", label) for label in names)
    if len(names) > 20:  # "branch_code" is a code, but "branch_deposits" is not
        return padded or not set(words_in_order(name)[-1:]).isdisjoint(signs)
    return set(names) == {"1", "2"} or padded or not words_of(name).isdisjoint(signs)


def _categories(proposal: Proposal, note: str) -> None:
    labels = proposal.labels
    common = np.flatnonzero(labels.common)[: MAX_CATEGORIES + 1]
    baseline, *levels = [labels.names[code] for code in common] or [""]
    if labels.counts[common].sum() < labels.counts.sum() / 2:
        proposal.reason = "most of its labels are rare, as in names or free text"
    elif not levels and min(labels.counts[common].sum(), labels.blank.sum()) >= labels.enough:
        # A box that is ticked or left blank.
        proposal.keys = {"categories": ([baseline], "against the blanks"), "fill": (0, "")}
    elif not levels:
        proposal.reason = NEARLY_CONSTANT
    rare = " and the rare labels" * (len(common) < len(labels.names))
    proposal.keys.setdefault("categories", (levels, f"against {baseline!r}{rare}"))
    proposal.keys["cost"] = ("fixed", "")
    proposal.note = note
