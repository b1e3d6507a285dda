"""A bounded sample of a table, from which `init` drafts a study."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from fairstakes.arrays import Bools, Floats, Ints
from fairstakes.errors import DataError
from fairstakes.table.hashing import row_keys
from fairstakes.table.header import name_key
from fairstakes.table.labels import fold
from fairstakes.table.opening import Batch, Coded, Field, Source, open_table

MAX_ROWS = 50_000
MAX_CELLS = 2_000_000


@dataclass(frozen=True, eq=False)
class Labels:
    """A column's labels with their spellings merged, commonest first. Code -1 is a blank."""

    codes: Ints
    names: list[str]

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.codes + 1, minlength=len(self.names) + 1)[1:]

    @property
    def common(self) -> Bools:
        """Which labels have rows enough for a coefficient of their own."""
        return self.counts >= max(5, len(self.codes) / 100)

    @property
    def blank(self) -> Bools:
        return self.codes < 0

    def among(self, names: list[str]) -> Bools:
        keys = set(map(fold, names))
        return np.array([*(fold(name) in keys for name in self.names), False])[self.codes]

    def without(self, name: str) -> "Labels":
        """With this label as a blank."""
        return (
            _ordered(np.where(self.among([name]), -1, self.codes), self.names) if name in self.names else self
        )

    def __getitem__(self, rows: Bools) -> "Labels":
        return self if rows.all() else _ordered(self.codes[rows], self.names)


class Preview:
    """The first rows of each file. A sorted file is read on, and thinned, until each of `varying` varies."""

    def __init__(self, source: Source, varying: Mapping[str, Field]) -> None:
        self._varying = varying
        parts = open_table(source, varying).parts
        self.descriptions = [part.description for part in parts]
        shared = set.intersection(*(set(map(name_key, part.names)) for part in parts))
        self.names = [name for name in parts[0].names if name_key(name) and name_key(name) in shared]
        wanted = min(MAX_ROWS, MAX_CELLS // max(len(self.names), 1))
        self._rows = max(wanted // len(parts), 100)
        self._batches: list[int] = []
        seen: dict[str, set[str]] = {key: set() for key in varying}
        read = 0
        for part in parts:
            self._batches.append(0)
            for batch in part.batches(self._rows):
                self._batches[-1] += 1
                read += batch.size
                for key, labels in seen.items():
                    labels.update(map(fold, batch.columns[key].names[:2]))
                if all(len(labels) > 1 for labels in seen.values()):
                    break
        if not read:
            raise DataError(f"{parts[0].name} has a header but no rows. Give a file with rows of data.")
        self._share = wanted / read

    def labels(self, source: Source, fields: Mapping[str, Field]) -> dict[str, Labels]:
        pieces: dict[str, list[tuple[Ints, list[str]]]] = {key: [] for key in fields}
        for batch, rows in self._read(source, fields):
            for key, found in pieces.items():
                column: Coded = batch.columns[key]
                used, codes = np.unique(np.concatenate([column.codes[rows], [-1]]), return_inverse=True)
                found.append((codes[:-1] - 1, [column.names[code] for code in used[1:].tolist()]))
        return {key: _merged(found) for key, found in pieces.items()}

    def numbers(self, source: Source, fields: Mapping[str, Field]) -> dict[str, Floats]:
        pieces = [[batch.columns[key][rows] for key in fields] for batch, rows in self._read(source, fields)]
        return dict(zip(fields, map(np.concatenate, zip(*pieces, strict=True)), strict=True))

    def _read(self, source: Source, fields: Mapping[str, Field]) -> Iterator[tuple[Batch, Bools]]:
        parts = open_table(source, {**self._varying, **fields}).parts
        for index, (part, count) in enumerate(zip(parts, self._batches, strict=True)):
            for batch in islice(part.batches(self._rows), count):
                yield batch, row_keys(0, index, batch.first_row, batch.size) / 2**64 <= self._share


def _merged(pieces: list[tuple[Ints, list[str]]]) -> Labels:
    """One column from several batches. A label goes by its commonest spelling in the first that has it."""
    if len(pieces) == 1 and len(pieces[0][1]) > 1000:  # amounts or ids, whose spellings do not matter
        return _ordered(*pieces[0])
    spelt: dict[str, tuple[int, str]] = {}
    recoded = []
    for codes, names in pieces:
        piece = _ordered(codes, names)
        merged = [spelt.setdefault(fold(name), (len(spelt), name))[0] for name in piece.names]
        recoded.append(np.array([*merged, -1])[piece.codes])
    return _ordered(np.concatenate(recoded), [name for _, name in spelt.values()])


def _ordered(codes: Ints, names: list[str]) -> Labels:
    counts = Labels(codes, names).counts
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    ranks = np.full(len(names) + 1, -1)
    ranks[order] = np.arange(order.size)
    return Labels(ranks[codes], [names[code] for code in order.tolist()])
