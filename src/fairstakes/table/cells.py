"""Cells as texts and labels, the same whichever kind of file they came from."""

import string
from collections.abc import Iterable, Sequence
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairstakes.table.grid import holds, stored_numbers
from fairstakes.table.labels import fold
from fairstakes.table.request import Coded

_ERROR_CELLS = ("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!")
# SAS and Stata write a blank as a full stop, with a letter if they record why it is blank.
_DOTS = (".", "._", *(f".{letter}" for letter in string.ascii_lowercase))
_MISSING = ("", "na", "n/a", "nan", "null", "<na>", *_ERROR_CELLS, *_DOTS)


def missing_words(extra: Sequence[str], keep: Iterable[str] = ()) -> pa.Array:
    """The words that mean a blank, in lower case."""
    kept = {word.strip().lower() for word in keep} - {""}
    words = (*_MISSING, *(word.strip().lower() for word in extra))
    return pa.array([word for word in words if word not in kept])


def looks_blank(word: str) -> bool:
    """Whether a word means a blank in any file, whatever the missing setting says."""
    return word.strip().lower() in _MISSING


def plain(column: pa.Array) -> pa.Array:
    """The column without dictionary encoding, and text in one type."""
    if pa.types.is_dictionary(column.type):
        return plain(column.dictionary).take(column.indices)
    if column.type in (pa.large_string(), pa.string_view(), pa.null()):
        return column.cast(pa.string())
    if stored_numbers(column) is not None:
        return column.field(0)
    if getattr(column.type, "extension_name", "").startswith("pandas."):
        # A period or an interval, which only pandas can spell.
        valid = np.asarray(column.is_valid())
        spelt = pa.array(map(str, column.drop_null().to_pandas()), pa.string())
        return spelt.take(pa.array(np.cumsum(valid) - 1, mask=~valid))
    return column


def trimmed(texts: pa.Array, missing: pa.Array) -> pa.Array:
    """Texts without the spaces around them, null where they stand for a missing value."""
    texts = pc.utf8_trim_whitespace(texts)
    absent = pc.is_in(pc.utf8_lower(texts), missing)
    return pc.if_else(absent, None, texts) if absent.true_count else texts


def as_texts(column: pa.Array, missing: pa.Array) -> pa.Array:
    """Any column as text. Whole numbers lose their point and dates their midnight; leading zeros stay."""
    column = plain(column)
    if pa.types.is_floating(column.type):
        # Arrow would write a long id in exponent form.
        wide = column.cast(pa.float64())
        whole = pc.and_(pc.equal(pc.floor(wide), wide), pc.less(pc.abs(wide), 2.0**63))
        column = pc.coalesce(
            pc.if_else(whole, wide, None).cast(pa.int64()).cast(pa.string()), column.cast(pa.string())
        )
    elif pa.types.is_decimal(column.type):
        column = _decimal_digits(column)
    elif pa.types.is_timestamp(column.type):
        column = column.cast(pa.timestamp("us"), safe=False).cast(pa.string())
        column = pc.replace_substring_regex(column, r"\.0+$", "")
    elif _is_exotic(column.type):
        column = pa.array(map(_spelt, column.to_pylist()), pa.string())
    texts = pc.utf8_trim_whitespace(column.cast(pa.string()))
    if holds(texts, b".") or holds(texts, b":"):
        texts = pc.replace_substring_regex(texts, r"^(-?\d+)\.0+$|^([\d-]{10}) 00:00:00(?:\.0+)?$", r"\1\2")
    return trimmed(texts, missing)


def as_labels(column: pa.Array, missing: pa.Array) -> Coded:
    """Only the distinct values are cleaned, and only those become Python strings."""
    if not pa.types.is_dictionary(column.type):
        column = plain(column)
        column = (as_texts(column, missing) if _is_exotic(column.type) else column).dictionary_encode()
    indices = column.indices.cast(pa.int32())
    indices = (indices.fill_null(len(column.dictionary)) if indices.null_count else indices).to_numpy()
    # A stored dictionary can list values that no row of this batch has.
    used = np.flatnonzero(np.bincount(indices, minlength=len(column.dictionary) + 1)[:-1])
    names = as_texts(plain(column.dictionary).take(used), missing).dictionary_encode()
    codes = np.full(len(column.dictionary) + 1, -1, np.int32)
    codes[used] = names.indices.fill_null(-1).to_numpy()
    return Coded(codes.take(indices), names.dictionary.to_pylist())


def as_keys(column: pa.Array, missing: pa.Array) -> pa.Array:
    """Each cell's label, folded, for comparisons."""
    labels = as_labels(column, missing)
    keys = pa.array(map(fold, labels.names), pa.string())
    return keys.take(pa.array(labels.codes, mask=labels.codes < 0))


def _decimal_digits(column: pa.Array) -> pa.Array:
    """Decimals without the zeros that pad them to their type's scale, and with no exponent."""
    texts = column.cast(pa.string())
    if holds(texts, b"E"):
        distinct = texts.dictionary_encode()
        spelt = [f"{Decimal(text):f}" for text in distinct.dictionary.to_pylist()]
        texts = pa.array(spelt, pa.string()).take(distinct.indices)
    return pc.replace_substring_regex(texts, r"(\.\d*[1-9])0+$", r"\1")


def _is_exotic(kind: pa.DataType) -> bool:
    """Lists, UUIDs, raw bytes and the like, which Arrow cannot always write as text."""
    raw = pa.types.is_binary(kind) or pa.types.is_large_binary(kind) or pa.types.is_fixed_size_binary(kind)
    return bool(raw or pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType))


def _spelt(cell: object) -> str | None:
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return None if cell is None else str(cell)
