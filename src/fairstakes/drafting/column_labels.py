"""A sampled column as labels, with the number of people who hold each."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairstakes.arrays import Bools, Ints
from fairstakes.schema import SMALLEST_CELL
from fairstakes.table.labels import fold

# A column with more labels holds amounts or ids, whose spellings need no merging.
_MOST_MERGED = 1000


@dataclass(frozen=True, eq=False)
class Labels:
    """Each row's position in `names`, which has the commonest label first. Code -1 is a blank."""

    codes: Ints
    names: list[str]
    # Each row's person, where a person can have several rows.
    persons: Ints | None = None

    @classmethod
    def of(cls, texts: pa.Array) -> "Labels":
        """A label goes by its commonest spelling. Nothing depends on the order of the rows."""
        distinct = pc.unique(texts).drop_null().sort()
        labels = _ordered(pc.index_in(texts, distinct).fill_null(-1).to_numpy(), distinct.to_pylist(), None)
        if len(labels.names) > _MOST_MERGED:
            return labels
        first: dict[str, int] = {}
        merged = [first.setdefault(fold(name), code) for code, name in enumerate(labels.names)]
        return _ordered(np.array([*merged, -1])[labels.codes], labels.names, None)

    @cached_property
    def counts(self) -> Ints:
        """The rows that have each label."""
        return _counts(self.codes, len(self.names))

    @cached_property
    def once(self) -> Ints:
        """One row for each person and label."""
        if self.persons is None:
            return np.arange(len(self.codes))
        return np.unique(self.persons * (len(self.names) + 1) + self.codes, return_index=True)[1]

    @cached_property
    def people(self) -> Ints:
        """The people who hold each label."""
        return _counts(self.codes[self.once], len(self.names))

    @property
    def sayable(self) -> list[str]:
        """The labels that enough people hold for a draft to name them."""
        return [self.names[code] for code in np.flatnonzero(self.people >= SMALLEST_CELL)]

    @property
    def enough(self) -> float:
        """How many people a label needs for points of its own."""
        return min(max(len(self.codes) / 100, SMALLEST_CELL), 100)

    @property
    def common(self) -> Bools:
        return self.people >= self.enough

    @property
    def blank(self) -> Bools:
        return self.codes < 0

    def among(self, names: Iterable[str]) -> Bools:
        keys = set(map(fold, names))
        return np.array([*(fold(name) in keys for name in self.names), False])[self.codes]

    def without(self, words: Iterable[str]) -> "Labels":
        """With these words as blanks."""
        keys = {word.lower() for word in words}
        gone = np.array([*(name.lower() in keys for name in self.names), False]) if keys else np.zeros(0)
        if not gone.any():
            return self
        return _ordered(np.where(gone[self.codes], -1, self.codes), self.names, self.persons)

    def at(self, rows: Ints, persons: Ints | None = None) -> "Labels":
        """The labels of these rows, which may repeat, and belong to these persons."""
        return _ordered(self.codes[rows], self.names, persons)


def _counts(codes: Ints, size: int) -> Ints:
    return np.bincount(codes + 1, minlength=size + 1)[1:]


def _ordered(codes: Ints, names: list[str], persons: Ints | None) -> Labels:
    counts = _counts(codes, len(names))
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    ranks = np.full(len(names) + 1, -1)
    ranks[order] = np.arange(order.size)
    return Labels(ranks[codes], [names[code] for code in order.tolist()], persons)
