"""A pseudo-random 64-bit key for each row, which depends on the seed and the row's identity alone.

Both kinds of key are built from SplitMix64's finaliser in integer arithmetic, so that no library version
or platform can change who is held out.
"""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Keys = NDArray[np.uint64]

_STEP = np.uint64(0x9E3779B97F4A7C15)
_LOW_BYTES = np.array([2 ** (8 * count) - 1 for count in range(9)], dtype=np.uint64)


def row_keys(seed: int, part_index: int, first_row: int, size: int) -> Keys:
    """Keys of `size` consecutive rows of one file."""
    keys = np.arange(first_row, first_row + size, dtype=np.uint64)
    keys *= _STEP
    keys += _mix(_start(seed) ^ np.uint64(part_index))
    return _mix(keys)


def id_keys(seed: int, texts: pa.Array) -> Keys:
    """Keys of ids, from their UTF-8 bytes taken eight at a time. A missing id counts as the empty text."""
    if not len(texts):
        return np.empty(0, np.uint64)
    texts = texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts
    texts = texts.cast(pa.string()).fill_null("")
    _, offset_buffer, data = texts.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32, len(texts) + 1, 4 * texts.offset)
    padded = data[offsets[0] : offsets[-1]].to_pybytes() + bytes(8)
    words = np.ndarray(len(padded) - 7, "<u8", padded, strides=1)  # the word that starts at each byte
    starts, left = offsets[:-1] - offsets[0], np.diff(offsets)
    keys = _mix(left.astype(np.uint64) * _STEP + _start(seed))
    keys = _mix(keys ^ (words[starts] & _LOW_BYTES[np.minimum(left, 8)]))
    longer, done = np.flatnonzero(left > 8), 8
    while longer.size:
        word = words[starts[longer] + done] & _LOW_BYTES[np.minimum(left[longer] - done, 8)]
        keys[longer] = _mix(keys[longer] ^ word)
        done += 8
        longer = longer[left[longer] > done]
    return keys


def _start(seed: int) -> Keys:
    return _mix(np.array([seed % 2**64], np.uint64) + _STEP)


def _mix(keys: Keys) -> Keys:
    """Scramble the keys, in place and one to one."""
    keys ^= keys >> np.uint64(30)
    keys *= np.uint64(0xBF58476D1CE4E5B9)
    keys ^= keys >> np.uint64(27)
    keys *= np.uint64(0x94D049BB133111EB)
    keys ^= keys >> np.uint64(31)
    return keys
