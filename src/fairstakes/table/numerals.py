"""Cells as numbers, the same whether they were stored as text, decimals or floats."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairstakes.table.cells import missing_words, plain, trimmed
from fairstakes.table.grid import holds, stored_numbers
from fairstakes.table.number_grammar import (
    FLAG_WORDS,
    OTHER_MARK,
    TRUTH_WORDS,
    Mask,
    Numbers,
    has_marks,
    parse_numbers,
)

# For each cause, with its fix, the rows that it applies to.
Faults = dict[str, Mask]

NOT_A_NUMBER = "is not a number. Correct it, or list it in the missing setting"
AMBIGUOUS = 'could have a decimal mark or a thousands separator. Set decimal to "." or ","'
MIXES_PERCENT = "is in a column that mixes percentages with plain numbers. Write them all in one way"
_WRONG_MARK = {
    mark: f'is not a number with "{mark}" as its decimal mark. Correct it, or set decimal' for mark in ".,"
}
_UNLIKE_STUDY = {
    "shares": "has no % sign, unlike the study's data. Write 45% as 45% or as 0.45",
    "amounts": "has a % sign, unlike the study's data. Write it as the study's data did",
}
# Beside percentages, a plain number up to this is a fraction; a larger one has lost its sign.
LARGEST_FRACTION = 2


@dataclass(frozen=True)
class NumberReader:
    """Reads one column.

    With no `decimal` mark, a cell such as 1,234 takes the mark that the rest of its row shows, else
    `fallback`. Failing both it is a fault, unless it has a point and `trusts_point` is set.

    `percent` says what this file's cells are, "signed" or "plain", or what the study's were: "shares" with
    % signs, or "amounts" too large to be fractions. Cells that go against it are faults.
    """

    missing: pa.Array
    codes: Sequence[float] = ()  # numbers that stand for a blank
    decimal: str | None = None
    fallback: str | None = None
    trusts_point: bool = True
    percent: Literal["signed", "plain", "shares", "amounts"] | None = None
    flags: bool = False

    def __call__(self, column: pa.Array) -> tuple[Numbers, Faults]:
        return read_together([self], [column])[0]

    def with_mark(self, column: pa.Array, mark: str) -> tuple[Numbers, Faults]:
        stored, column = stored_numbers(column), plain(column)
        faults: Faults = {}
        if column.type != pa.string():
            try:
                values = _to_numpy(column)
            except pa.ArrowException:
                return np.full(len(column), np.nan), {NOT_A_NUMBER: np.asarray(column.is_valid())}
        elif stored is None:
            values, faults = self._from_texts(column, mark)
        else:
            values, faults = self._from_texts(pc.if_else(stored.is_valid(), None, column), mark)
            counts = np.asarray(pc.and_(stored.is_valid(), trimmed(column, self.missing).is_valid()))
            values = np.where(counts, _to_numpy(stored), values)
        absent = np.isinf(values)
        if self.codes:
            absent |= np.isin(values, self.codes)
        return np.where(absent, np.nan, values) if absent.any() else values, faults

    def _from_texts(self, texts: pa.Array, mark: str) -> tuple[Numbers, Faults]:
        if (values := self._cast(texts, mark)) is not None:
            return values, {}
        if (values := self._cast(texts := trimmed(texts, self.missing), mark)) is not None:
            return values, {}
        encoded = texts.dictionary_encode(null_encoding="encode")
        words = FLAG_WORDS if self.flags else TRUTH_WORDS
        found = parse_numbers(encoded.dictionary, mark, words, mark_is_known=bool(self.decimal))
        faults = {NOT_A_NUMBER: found.unread & ~found.other_mark, _WRONG_MARK[mark]: found.other_mark}
        values = found.values
        if self.percent:
            odd = found.percent != (self.percent in ("signed", "shares"))
            odd &= np.abs(values) > (LARGEST_FRACTION if self.percent == "shares" else 0)
            odd &= np.isfinite(values) & ~np.isin(values, self.codes)
            faults[_UNLIKE_STUDY.get(self.percent, MIXES_PERCENT)] = odd
            values = np.where(odd, np.nan, values)
        rows = encoded.indices.to_numpy()
        return values[rows], {cause: mask[rows] for cause, mask in faults.items() if mask.any()}

    def _cast(self, texts: pa.Array, mark: str) -> Numbers | None:
        """The quick way, for cells that are all plain numbers."""
        if self.percent in ("signed", "shares") or (mark == "," and holds(texts, b".")):
            return None
        texts = pc.replace_substring(texts, ",", ".") if mark == "," else texts
        try:
            texts[:16].cast(pa.float64())  # a cast that fails on every cell is slow to say so
            values = _to_numpy(texts)
        except pa.ArrowInvalid:
            return None
        # Arrow also takes spellings of NaN that are not among the blanks.
        return values if np.isnan(values).sum() == texts.null_count else None


def read_together(
    readers: Sequence[NumberReader], columns: Sequence[pa.Array]
) -> list[tuple[Numbers, Faults]]:
    """Read the number columns of the same rows. The readers share `fallback` and `trusts_point`."""
    found, unsure = [], []
    for n, (reader, column) in enumerate(zip(readers, columns, strict=True)):
        found.append(reader.with_mark(column, reader.decimal or reader.fallback or "."))
        unsure += [n] if reader.decimal is None and has_marks(plain(column)) else []
    if not unsure:
        return found
    fallback, trusts_point = readers[unsure[0]].fallback, readers[unsure[0]].trusts_point
    mark = fallback or "."
    assured = fallback or (trusts_point and not any(holds(plain(columns[n]), b",") for n in unsure))
    if assured and not any(_WRONG_MARK[mark] in found[n][1] for n in unsure):
        return found
    others = {n: readers[n].with_mark(columns[n], OTHER_MARK[mark]) for n in unsure}
    nowhere = np.zeros(len(columns[0]), bool)
    against = {n: found[n][1].get(_WRONG_MARK[mark], nowhere) for n in unsure}
    towards = {n: others[n][1].get(_WRONG_MARK[OTHER_MARK[mark]], nowhere) for n in unsure}
    lead = np.sum(list(towards.values()), axis=0) - np.sum(list(against.values()), axis=0)
    for n in unsure:
        (values, faults), (other_values, other_faults) = found[n], others[n]
        switched = against[n] | ((lead < 0) & ~towards[n])
        agreed = (values == other_values) | (np.isnan(values) & np.isnan(other_values))
        ambiguous = (lead == 0) & ~against[n] & ~towards[n] & ~agreed & (fallback is None)
        if trusts_point:
            ambiguous &= np.asarray(pc.match_substring(plain(columns[n]), ",").fill_null(False))
        merged = {AMBIGUOUS: ambiguous} | {
            cause: np.where(switched, other_faults.get(cause, nowhere), faults.get(cause, nowhere))
            for cause in faults | other_faults
        }
        values = np.where(ambiguous, np.nan, np.where(switched, other_values, values))
        found[n] = values, {cause: mask for cause, mask in merged.items() if mask.any()}
    return found


def look_like_numbers(texts: Sequence[str] | pa.Array) -> Mask:
    """Which texts are numbers or blanks, with one decimal mark or the other."""
    _, faults = NumberReader(missing_words(())).with_mark(pa.array(texts, pa.string()), ".")
    return ~faults.get(NOT_A_NUMBER, np.zeros(len(texts), bool))


def _to_numpy(column: pa.Array) -> Numbers:
    """A decimal or a 32-bit float becomes the double nearest to its digits, as it would in a text file."""
    if pa.types.is_decimal(column.type):
        return _from_decimals(column)
    numbers = column if column.type == pa.float64() else column.cast(pa.float64(), safe=False)
    values: Numbers = numbers.to_numpy(zero_copy_only=False)
    if column.type == pa.float32() and (np.trunc(values) != values).sum() > np.isnan(values).sum():
        distinct = column.dictionary_encode()
        digits = distinct.dictionary.cast(pa.string()).cast(pa.float64())
        return np.where(np.trunc(values) == values, values, _to_numpy(digits.take(distinct.indices)))
    return values


def _from_decimals(column: pa.Array) -> Numbers:
    if column.type.byte_width == 16 and 0 <= column.type.scale <= 22 and len(column):
        low, high = (
            np.frombuffer(column.buffers()[1], np.int64, 2 * len(column), 16 * column.offset).reshape(-1, 2).T
        )
        # Both sides of this division are exact doubles, so that its result is the nearest one.
        if ((high == low >> 63) & (np.abs(low) < 2**53)).all():
            return np.where(np.asarray(column.is_valid()), low / float(10**column.type.scale), np.nan)
    return _to_numpy(column.cast(pa.string()))
