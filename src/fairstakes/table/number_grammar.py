"""The ways in which people write a number: 1200.5, "$1,200.50", "1.200,5", "12%", "(300)"."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fairstakes.table.cells import trimmed
from fairstakes.table.grid import holds

Numbers = NDArray[np.float64]
Mask = NDArray[np.bool_]

OTHER_MARK = {".": ",", ",": "."}
TRUTH_WORDS = {"true": "1", "false": "0"}
FLAG_WORDS = TRUTH_WORDS | {"yes": "1", "no": "0", "y": "1", "n": "0", "t": "1", "f": "0"}
_CURRENCY = r"(?:\p{Sc}|usd|eur|gbp|chf)"
_SIGNS = rf"^[-+( ]*{_CURRENCY}?[-+( ]*|[ )]*(?:{_CURRENCY}|%)?[-) ]*$"
_NEGATIVE = rf"^{_CURRENCY}? ?\(.*\) ?(?:{_CURRENCY}|%)?$|^{_CURRENCY}? ?-|-$"
_ODD_SIGNS = r"^[^\d]*[-+(][^\d]*[-+(]|^[^\d]*[-+(].*-$|^[^(]*\)|\([^)]*$|-.*- *$"
# Dollars and pounds in front are written with a decimal point.
_DOLLARS = r"^[-( ]*[$£][\d ]+,\d{3}\)? *$"


def _grammar(mark: str, other: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{other} '’]\d{{3}})+|[1-9]\d?(?:[{other}]\d\d)+[{other}]\d{{3}}"
    return rf"^(?:(?:\d+|{grouped})(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[-+]?\d+)?$"


_GRAMMARS = {mark: _grammar(mark, other) for mark, other in OTHER_MARK.items()}


class Parsed(NamedTuple):
    values: Numbers
    percent: Mask  # has a % sign
    unread: Mask  # is neither a blank nor a number
    other_mark: Mask  # would be a number with the other decimal mark


def parse_numbers(texts: pa.Array, mark: str, words: dict[str, str], *, mark_is_known: bool) -> Parsed:
    """Trimmed texts as numbers with this decimal mark. `words` says which words stand for numbers."""
    texts = _normal(texts)
    texts = pc.coalesce(pa.array(words.values()).take(pc.index_in(texts, pa.array(words))), texts)
    texts = pc.if_else(pc.match_substring_regex(texts, r"^[-+]?inf(inity)?$"), None, texts)
    digits = pc.replace_substring_regex(texts, _SIGNS, "")
    odd = _matches(texts, _ODD_SIGNS)
    fits = _matches(digits, _GRAMMARS[mark]) & ~odd
    if mark == "," and not mark_is_known:
        fits &= ~_matches(texts, _DOLLARS)
    bare = pc.replace_substring_regex(pc.if_else(fits, digits, None), rf"[^-+e\d{mark}]", "")
    bare = pc.replace_substring(bare, ",", ".")
    values = _doubles(bare)
    if (percent := _matches(texts, "%")).any():
        # Moving the point is exact where dividing is not: 5.6% is the same number as 0.056.
        moved = _doubles(pc.replace_substring_regex(bare, r"^([\d.]+)$", r"\1e-2"))
        values = np.where(percent, np.where(_matches(bare, "e"), values / 100, moved), values)
    unread = ~fits & np.asarray(texts.is_valid())
    other = unread & ~odd & _matches(digits, _GRAMMARS[OTHER_MARK[mark]]) if unread.any() else unread
    return Parsed(np.where(_matches(texts, _NEGATIVE), -values, values), percent, unread, other)


def decimal_mark(columns: Iterable[pa.Array]) -> str | None:
    """The mark that most of the telling cells use: 0.5 and 1,234,567 tell, and 1,234 does not."""
    texts = [column for column in columns if has_marks(column)]
    if not texts:
        return None
    cells = _normal(pa.concat_arrays([column[: 1 + 4000 // len(texts)] for column in texts]))
    digits = pc.replace_substring_regex(cells, _SIGNS, "")
    lead = _matches(cells, _DOLLARS).sum() + _matches(digits, _GRAMMARS["."]).sum()
    lead -= _matches(digits, _GRAMMARS[","]).sum()
    return "." if lead > 0 else "," if lead < 0 else None


def has_marks(column: pa.Array) -> bool:
    return column.type == pa.string() and (holds(column, b".") or holds(column, b","))


def in_percent(column: pa.Array, missing: pa.Array) -> bool | None:
    """Whether most of the column's cells end in %, or None if it has none to judge by."""
    if column.type != pa.string() or column.null_count == len(column):
        return None
    if not holds(column, b"%"):
        return False if holds(column, b"1") or trimmed(column, missing).null_count < len(column) else None
    signed = _matches(column, r"^[-+−( ]*[\d.,\pZ]+([eE][-+]?\d+)?%\)?\s*$").sum()
    return bool(signed > 0 and signed >= _matches(column, r"^[^%]*[1-9][^%]*$").sum())


def _normal(texts: pa.Array) -> pa.Array:
    return pc.replace_substring(pc.utf8_lower(pc.utf8_normalize(texts, "NFKC")), "−", "-")


def _matches(texts: pa.Array, pattern: str) -> Mask:
    return np.asarray(pc.match_substring_regex(texts, pattern).fill_null(False))


def _doubles(texts: pa.Array) -> Numbers:
    values: Numbers = texts.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return values
