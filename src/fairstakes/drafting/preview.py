"""A bounded sample of a whole table, which is the same in any order of its rows.

Each row's key is a hash of its cells, and the sample is the rows with the lowest keys. Identical rows share a
key, so they are kept once, with their count. A row that is repeated very often would then be missed, or would
swamp the others. A count-min sketch finds such rows, and they are always kept, at their share of the table.
"""

import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa

from fairstakes.arrays import Floats, Ints
from fairstakes.drafting.column_labels import Labels
from fairstakes.errors import DataError
from fairstakes.table.hashing import Keys, id_keys
from fairstakes.table.header import name_key
from fairstakes.table.opening import Batch, Field, Source, open_table

MAX_ROWS = 50_000
MAX_CELLS = 2_000_000
_BATCH_CELLS = 1_000_000
_SKETCH_BITS = 21


class Preview:
    """The distinct rows that were sampled.

    Parameters
    ----------
    source
        The table.
    asked
        The values that the user named. They show where the header is, and are sampled beside the columns.
    where
        A condition that a row must meet.

    Attributes
    ----------
    columns, asked
        The labels of each column, by its name, and of each value asked for, by its key.
    repeated
        The names that several columns share. Those columns are not read.
    copies
        How many rows of the sample each distinct row stands for.
    total
        The rows of the whole table that meet the condition.
    """

    def __init__(self, source: Source, asked: Mapping[str, Field], where: str | None) -> None:
        self._where = Field(where, "condition", "--where") if where else None
        self._texts = {key: replace(field, kind="text") for key, field in asked.items()}
        parts = open_table(source, self._texts, where=self._where).parts
        self.descriptions = [part.description for part in parts]
        repeats = [Counter(map(name_key, part.names)) for part in parts]
        shared = {
            name_key(name): name for name in parts[0].names if all(name_key(name) in r for r in repeats)
        }
        shared.pop("", None)
        self.repeated = [name for key, name in shared.items() if any(found[key] > 1 for found in repeats)]
        names = [name for name in shared.values() if name not in self.repeated]
        self.size = min(MAX_ROWS, MAX_CELLS // max(len(names), 1))
        self._batch_rows = _BATCH_CELLS // (len(names) + len(asked))

        # A value that is a column is read once.
        keys = {key: shared.get(name_key(field.value), key) for key, field in asked.items()}
        fields = {name: Field(name, "text", name) for name in names}
        fields |= {key: field for key, field in self._texts.items() if keys[key] == key}
        pool, read = _Pool(self.size), 0
        for first, batch in self._read(source, fields):
            read += batch.size
            hashes = (id_keys(zlib.crc32(name_key(name).encode()), batch.columns[name]) for name in names)
            rows = pa.table(
                [*(batch.columns[key] for key in fields), first + np.arange(batch.size)], [*fields, ""]
            )
            pool.add(sum(hashes, np.zeros(batch.size, np.uint64)), rows, np.flatnonzero(batch.kept))
        if not pool.seen:
            fix = (
                "no row that meets --where. Correct it"
                if read
                else "a header but no rows. Give a file with data"
            )
            raise DataError(f"{parts[0].name} has {fix}.")
        rows, self.copies = pool.result()
        self.total, self._places = pool.seen, rows[""].to_numpy()
        labels = {key: Labels.of(rows[key].combine_chunks()) for key in fields}
        self.columns = {name: labels[name] for name in names}
        self.asked = {key: labels[keys[key]] for key in asked}

    def numbers(self, source: Source, fields: Mapping[str, Field]) -> dict[str, Floats]:
        """These numbers in the sampled rows. They are read as `run` will read them, so a bad cell is named now."""
        found = {key: np.full(len(self._places), np.nan) for key in fields}
        for first, batch in self._read(source, fields) if fields else ():
            rows = np.flatnonzero((self._places >= first) & (self._places < first + batch.size))
            for key, values in found.items():
                values[rows] = batch.columns[key][self._places[rows] - first]
        return found

    def _read(self, source: Source, fields: Mapping[str, Field]) -> Iterator[tuple[int, Batch]]:
        # One of the user's own values keeps the header where it was first found.
        anchor = dict(list(self._texts.items())[:1])
        first = 0
        for part in open_table(source, {**anchor, **fields}, where=self._where).parts:
            for batch in part.batches(self._batch_rows):
                yield first, batch
                first += batch.size


def drawn(copies: Floats, most: int) -> Ints:
    """Each row's index as often as it has copies, thinned evenly to at most `most` in all."""
    ends = np.floor(np.cumsum(copies) * min(1, most / max(copies.sum(), 1)) + 0.5).astype(np.intp)
    return np.repeat(np.arange(len(copies)), np.diff(ends, prepend=0))


class _Pool:
    """The distinct rows with the lowest keys, and the frequent ones, in order of key."""

    def __init__(self, size: int) -> None:
        self.seen, self._size = 0, size
        self._highest = np.uint64(2**64 - 1)
        self._keys, self._counts = np.empty(0, np.uint64), np.empty(0)
        self._rows: list[pa.Table] = []
        self._sketch = np.zeros((3, 2**_SKETCH_BITS), np.uint32)

    def add(self, keys: Keys, rows: pa.Table, kept: Ints) -> None:
        keys = keys[kept]
        self.seen += len(keys)
        for counters, slots in zip(self._sketch, _slots(keys), strict=True):
            np.add.at(counters, slots, np.uint32(1))
        # Half the final bar, so that a frequent row is kept wherever in the table its copies stand.
        wanted = (keys <= self._highest) | (2 * self._frequency(keys) >= self._frequent)
        counts = np.append(self._counts, np.ones(wanted.sum()))
        keys, first, inverse = np.unique(
            np.append(self._keys, keys[wanted]), return_index=True, return_inverse=True
        )
        if len(keys) > self._size:
            self._highest = min(self._highest, keys[self._size - 1])
        stays = (keys <= self._highest) | (2 * self._frequency(keys) >= self._frequent)
        self._keys, self._counts = keys[stays], np.bincount(inverse, counts)[stays].astype(float)
        self._rows = [pa.concat_tables([*self._rows, rows.take(kept[wanted])]).take(first[stays])]

    def result(self) -> tuple[pa.Table, Floats]:
        share = float(self._highest) / 2**64
        if share == 1:
            return self._rows[0], self._counts
        frequency = self._frequency(self._keys)
        frequent, sampled = frequency >= self._frequent, self._keys <= self._highest
        others = np.minimum(self._counts, max(share * self.seen / 100, 1))
        stays = frequent | sampled
        return self._rows[0].filter(stays), np.where(frequent, share * frequency, others)[stays]

    @property
    def _frequent(self) -> float:
        return max(200, self.seen / 5000)

    def _frequency(self, keys: Keys) -> Floats:
        """Never less than each key's count so far, and seldom more."""
        counts = [counters[slots] for counters, slots in zip(self._sketch, _slots(keys), strict=True)]
        return np.asarray(np.min(counts, axis=0), float)


def _slots(keys: Keys) -> list[Ints]:
    return [((keys >> (_SKETCH_BITS * at)) % 2**_SKETCH_BITS).astype(np.intp) for at in range(3)]
