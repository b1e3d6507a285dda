"""The rows of a study, and the groups into which each split divides them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fairstakes.arrays import Floats, Ints
from fairstakes.errors import DataError
from fairstakes.estimate.passes import Batches, Local
from fairstakes.estimate.rows import Rows, Sample, batch_size

UNKNOWN = "(unknown)"
TOO_SMALL = "(small groups)"


@dataclass(frozen=True)
class Split:
    """One way to divide people. Its groups are positions in `Grouping.names`."""

    name: str
    compared: range
    # The unknown, and the pool of groups that are too small to compare.
    others: range
    # Each pooled group's name and its number of people.
    too_small: dict[Hashable, float]

    @property
    def groups(self) -> list[int]:
        return [*self.compared, *self.others]


@dataclass(frozen=True)
class Grouping:
    """The groups of all the splits on one axis, with every compared group before the others."""

    names: tuple[Hashable, ...]
    splits: tuple[Split, ...]
    # (splits, cells): each cell's group.
    of_cell: Ints

    @classmethod
    def of(
        cls,
        split_names: Sequence[str],
        cells: Sequence[tuple[Hashable, ...]],
        people: Floats,
        least: Sequence[float],
    ) -> Self:
        """From each cell's label in every split, its people, and each split's smallest group to compare."""
        sizes: list[dict[Hashable, float]] = [{} for _ in split_names]
        for cell, count in zip(cells, people.tolist(), strict=True):
            for found, label in zip(sizes, cell, strict=True):
                found[label] = found.get(label, 0) + count
        compared = [_compared(*each) for each in zip(split_names, sizes, least, strict=True)]
        names = [name for chosen in compared for name in chosen]
        splits, of_cell, first = [], [], 0
        for at, (name, found, chosen) in enumerate(zip(split_names, sizes, compared, strict=True)):
            small = {label: size for label, size in found.items() if label not in (*chosen, UNKNOWN)}
            others = [TOO_SMALL] * bool(small) + [UNKNOWN] * (UNKNOWN in found)
            split = Split(
                name, range(first, first + len(chosen)), range(len(names), len(names) + len(others)), small
            )
            positions = dict(zip([*chosen, *others], split.groups, strict=True))
            of_cell.append([positions[TOO_SMALL if cell[at] in small else cell[at]] for cell in cells])
            splits.append(split)
            names += others
            first += len(chosen)
        return cls(tuple(names), tuple(splits), np.array(of_cell, dtype=np.intp))

    @property
    def compared(self) -> int:
        """How many groups are compared, in all the splits."""
        return self.splits[-1].compared.stop

    def by_group(self, by_cell: Floats) -> Floats:
        """Sums by cell, along the first axis, as sums by group."""
        sums = np.zeros((len(self.names), *by_cell.shape[1:]))
        for groups in self.of_cell:
            np.add.at(sums, groups, by_cell)
        return sums

    def names_in(self, split: Split) -> tuple[Hashable, ...]:
        """The names of a split's compared groups."""
        return self.names[split.compared.start : split.compared.stop]


def _compared(split: str, sizes: dict[Hashable, float], least: float) -> list[Hashable]:
    known = {name: size for name, size in sizes.items() if name != UNKNOWN}
    compared = [name for name, size in known.items() if size >= least - 1e-6]
    if len(compared) < 2:
        found = ", ".join(f"{name!r} has {size:.0f}" for name, size in known.items()) or "none is known"
        raise DataError(
            f"Fairness compares at least two groups of {least:g} or more fitted people, but in {split}, {found}. "
            "Check the group column, merge small groups, or bring more rows."
        )
    return compared


@dataclass(frozen=True)
class Population:
    """The fitted rows, or the held-out ones. Every batch numbers its cells as the sample does."""

    batches: Batches
    sample: Rows
    # Whether the sample holds every row.
    whole: bool
    grouping: Grouping
    # By cell: the people, each counted once, and their total weight.
    cell_people: Floats
    cell_weights: Floats
    # Whether the outcome has two values; None if there is no outcome.
    binary: bool | None
    # The weighted mean of the outcome: for a two-valued one, the favourable share.
    mean_outcome: float

    @classmethod
    def of(cls, rows: Rows, grouping: Grouping, *, binary: bool | None) -> Self:
        """From rows that are all in memory."""
        size, sample = batch_size(len(rows.values)), Sample(len(rows.values))
        batches = [rows[start : start + size] for start in range(0, len(rows), size)]
        for batch in batches:
            sample.add(batch)
        totals = rows.by_cell(rows.heads), rows.by_cell(rows.weights)
        mean = float(np.average(rows.outcome, weights=rows.weights))
        held = rows if sample.whole else sample.rows()
        return cls(Local(batches), held, sample.whole, grouping, *totals, binary, mean)

    @property
    def people(self) -> Floats:
        """By group."""
        return self.grouping.by_group(self.cell_people)

    @property
    def ridge(self) -> float:
        """As scikit-learn's C=1, unless the weights are so small, as when they sum to 1, that it would swamp them."""
        return float(min(1.0, 10 * self.cell_weights.sum() / self.cell_people.sum()))

    def group_means(self, by_cell: Floats) -> Floats:
        """Each compared group's mean of a figure that is given by cell, along the first axis."""
        weights = self.cell_weights.reshape(-1, *[1] * (by_cell.ndim - 1))
        count, sums = self.grouping.compared, self.grouping.by_group
        means: Floats = sums(weights * by_cell)[:count] / sums(weights)[:count]
        return means
