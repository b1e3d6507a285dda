"""Cells as numbers, however people write them: 1200.5, "$1,200.50", "1.200,5", "12%", "(300)"."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fairstakes.table.cells import missing_words, plain, trimmed
from fairstakes.table.grid import holds

Numbers = NDArray[np.float64]
# For each cause, with its mend, the rows that it applies to.
Faults = dict[str, NDArray[np.bool_]]

NOT_A_NUMBER = "is not a number. Correct it, or list it in the missing setting"
AMBIGUOUS = 'could have a decimal mark or a thousands separator. Set decimal to "." or ","'
_CURRENCY = r"(?:\p{Sc}|usd|eur|gbp|chf)"
_SIGNS = rf"^[-+( ]*{_CURRENCY}?[-+( ]*|[ )]*(?:{_CURRENCY}|%)?[-) ]*$"
_NEGATIVE = rf"^{_CURRENCY}? ?\(.*\) ?(?:{_CURRENCY}|%)?$|^{_CURRENCY}? ?-|-$"
_ODD_SIGNS = r"^[^\d]*[-+(][^\d]*[-+(]|^[^\d]*[-+(].*-$|^[^(]*\)|\([^)]*$|-.*- *$"
_WORDS = {"true": "1", "false": "0"}
_FLAG_WORDS = _WORDS | {"yes": "1", "no": "0", "y": "1", "n": "0", "t": "1", "f": "0"}


def _grammar(mark: str, other: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{other} '’]\d{{3}})+|[1-9]\d?(?:[{other}]\d\d)+[{other}]\d{{3}}"
    return rf"^(?:(?:\d+|{grouped})(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[-+]?\d+)?$"


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}


def _normal(texts: pa.Array) -> pa.Array:
    return pc.replace_substring(pc.utf8_lower(pc.utf8_normalize(texts, "NFKC")), "−", "-")


def _fits(digits: pa.Array, mark: str) -> pa.Array:
    return pc.match_substring_regex(digits, _GRAMMARS[mark])


def decimal_mark(columns: Iterable[pa.Array]) -> str | None:
    """The mark that most of the telling cells use: 0.5 and 1,234,567 tell, and 1,234 does not."""
    texts = [column for column in columns if column.type == pa.string()]
    texts = [column for column in texts if holds(column, b".") or holds(column, b",")]
    if not texts:
        return None
    cells = _normal(pa.concat_arrays([column[: 1 + 4000 // len(texts)] for column in texts]))
    digits = pc.replace_substring_regex(cells, _SIGNS, "")
    # Dollars and pounds in front are written with a decimal point.
    lead = pc.match_substring_regex(cells, r"^[-( ]*[$£][\d ]+,\d{3}\)? *$").true_count
    lead += _fits(digits, ".").true_count - _fits(digits, ",").true_count
    return "." if lead > 0 else "," if lead < 0 else None


def in_percent(column: pa.Array, missing: pa.Array) -> bool | None:
    """Whether most of the column's cells end in %, or None if it has none to judge by."""
    if column.type != pa.string() or column.null_count == len(column):
        return None
    if not holds(column, b"%"):
        return False if holds(column, b"1") or trimmed(column, missing).null_count < len(column) else None
    signed = pc.match_substring_regex(column, r"^[-+−( ]*[\d.,\pZ]+([eE][-+]?\d+)?%\)?\s*$").true_count
    return bool(signed > 0 and signed >= pc.match_substring_regex(column, r"^[^%]*[1-9][^%]*$").true_count)


@dataclass(frozen=True)
class NumberReader:
    """With no decimal mark known, a cell is read only if it can be read in one way."""

    missing: pa.Array
    codes: Sequence[float]  # numbers that stand for a missing value
    decimal: str | None
    trusts_point: bool
    percent: bool | None = None
    flags: bool = False

    def __call__(self, column: pa.Array) -> tuple[Numbers, Faults]:
        column = plain(column)
        faults: Faults = {}
        if column.type == pa.string():
            values = self._cast(column)
            if values is None:
                column = trimmed(column, self.missing)
                values = self._cast(column)
            if values is None:
                values, faults = self._parse(column)
        else:
            try:
                values = _to_numpy(column)
            except pa.ArrowException:
                return np.full(len(column), np.nan), {NOT_A_NUMBER: np.asarray(column.is_valid())}
        absent = np.isinf(values)
        if self.codes:
            absent |= np.isin(values, self.codes)
        return np.where(absent, np.nan, values) if absent.any() else values, faults

    def _cast(self, texts: pa.Array) -> Numbers | None:
        """The quick way, for cells that are all plain numbers."""
        if self.percent:
            return None
        if not (self.decimal == "." or (self.decimal is None and self.trusts_point)):
            if holds(texts, b"."):
                return None
            if self.decimal:
                texts = pc.replace_substring(texts, ",", ".")
        try:
            texts[:16].cast(pa.float64())  # a cast that fails on every cell is slow to say so
            return _to_numpy(texts)
        except pa.ArrowInvalid:
            return None

    def _parse(self, texts: pa.Array) -> tuple[Numbers, Faults]:
        encoded = texts.dictionary_encode(null_encoding="encode")
        values, faults = self._parse_distinct(_normal(encoded.dictionary))
        rows = encoded.indices.to_numpy()
        return values[rows], {cause: mask[rows] for cause, mask in faults.items() if mask.any()}

    def _parse_distinct(self, texts: pa.Array) -> tuple[Numbers, Faults]:
        words = _FLAG_WORDS if self.flags else _WORDS
        texts = pc.coalesce(pa.array(words.values()).take(pc.index_in(texts, pa.array(words))), texts)
        texts = pc.if_else(pc.match_substring_regex(texts, r"^[-+]?inf(inity)?$"), None, texts)
        digits = pc.replace_substring_regex(texts, _SIGNS, "")
        values = _read(digits, self.decimal or ".")
        ambiguous = np.zeros(len(texts), bool)
        if self.decimal is None:
            other = _read(digits, ",")
            ambiguous = np.abs(values - other) > 0
            if self.trusts_point:
                ambiguous &= _matches(digits, ",")
            values = np.where(np.isnan(values), other, values)
        values = np.where(_matches(texts, _NEGATIVE), -values, values)
        percent = _matches(texts, "%")
        values = np.where(percent, values / 100, values)
        unread = (np.isnan(values) | _matches(texts, _ODD_SIGNS)) & np.asarray(texts.is_valid())
        faults = {NOT_A_NUMBER: unread, AMBIGUOUS: ambiguous}
        if self.decimal and unread.any():
            mark = "," if self.decimal == "." else "."
            cause = f'is not a number with "{self.decimal}" as its decimal mark. Correct it, or set decimal'
            faults[cause] = unread & np.asarray(_fits(digits, mark).fill_null(False))
            faults[NOT_A_NUMBER] = unread & ~faults[cause]
        if self.percent is not None:
            cause = "is in a column that mixes percentages with plain numbers. Write them all in one way"
            faults[cause] = (percent != self.percent) & (np.abs(values) > 0)
        return np.where(np.any(list(faults.values()), axis=0), np.nan, values), faults


def look_like_numbers(texts: Sequence[str] | pa.Array) -> NDArray[np.bool_]:
    """Which texts are numbers, with one decimal mark or the other."""
    _, faults = NumberReader(missing_words(()), (), None, trusts_point=True)(pa.array(texts, pa.string()))
    return ~faults.get(NOT_A_NUMBER, np.zeros(len(texts), bool))


def _read(digits: pa.Array, mark: str) -> Numbers:
    digits = pc.if_else(_fits(digits, mark), digits, None)
    digits = pc.replace_substring_regex(digits, rf"[^-+e\d{mark}]", "")
    return _to_numpy(pc.replace_substring(digits, ",", "."))


def _matches(texts: pa.Array, pattern: str) -> NDArray[np.bool_]:
    return np.asarray(pc.match_substring_regex(texts, pattern).fill_null(False))


def _to_numpy(column: pa.Array) -> Numbers:
    numbers = column if column.type == pa.float64() else column.cast(pa.float64(), safe=False)
    values: Numbers = numbers.to_numpy(zero_copy_only=False)
    return values
