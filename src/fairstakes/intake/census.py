"""A table as a study's populations: who is fitted, who is held out, and which groups are compared.

Every figure is published for groups of ten or more people that together make up everyone, so that none can
be found by subtraction. The few people whom those figures would still single out are left out.
"""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from fairstakes.arrays import Bools, Floats, ratio
from fairstakes.errors import InputError
from fairstakes.estimate.passes import Prepared
from fairstakes.estimate.population import Grouping, Population
from fairstakes.estimate.rows import Rows, Sample, joined
from fairstakes.intake.fields import Layout
from fairstakes.intake.first_pass import Progress, read_once
from fairstakes.intake.membership import Cell, GroupNames, split_name
from fairstakes.intake.tally import Tally
from fairstakes.intake.usability import check_ids, check_not_counts, check_someone_is_valued, check_usable
from fairstakes.intake.withholding import (
    SINGLED_OUT,
    check_compared,
    dominated,
    new_positions,
    singled_out,
    with_common_labels,
    without_emptied,
)
from fairstakes.schema import SMALLEST_CELL
from fairstakes.settings import Feature, Settings
from fairstakes.table.labels import fold
from fairstakes.table.opening import Table


@dataclass(frozen=True)
class Census:
    layout: Layout
    # By field: the settled type of each column that it reads.
    types: Mapping[str, dict[str, str]]
    tally: Tally
    # By split.
    names: list[GroupNames]
    cells: tuple[Cell, ...]
    # The study's features, less any listed label that fewer than ten people hold.
    features: dict[str, Feature]
    # The most rows that one person has in the sample.
    most_rows: float
    fitted: Population
    held_out: Population | None
    # By group: whether one person has most of its held-out weight.
    held_out_dominated: Bools

    @property
    def fingerprint(self) -> str:
        rows = sorted((cell, float(round(amounts[0], 3))) for cell, amounts in self.tally.amounts.items())
        return hashlib.sha256(repr((self.tally.checksum % 2**64, rows)).encode()).hexdigest()[:16]

    def common_labels(self, name: str) -> list[str]:
        """A category's folded labels that ten or more people surely hold."""
        return sorted(
            label for label, rows in self.tally.labels[name].items() if rows >= SMALLEST_CELL * self.most_rows
        )

    def cells_called(self, label: str, setting: str) -> Bools:
        """The cells of the groups with this label. Written `split = label`, it is sought in that split alone."""
        found = {}
        for at, (split, names) in enumerate(zip(self.fitted.grouping.splits, self.names, strict=True)):
            if groups := names.called([label.removeprefix(f"{split.name} = ")]):
                found[split.name] = np.array([names.by_key[cell[at]] in groups for cell in self.cells])
        if len(found) > 1:
            raise InputError(
                f'{setting}: {label!r} is a group of several splits. Write "{min(found)} = {label}".'
            )
        if not found:
            compared = list(self.fitted.grouping.names[: self.fitted.grouping.compared])
            raise InputError(f"{setting}: no group is called {label!r}. The groups are {compared}.")
        return found.popitem()[1]


def take_census(
    settings: Settings, table: Table, client: Any, progress: Progress, cleanup: ExitStack
) -> Census:
    # Settling types reads the top of every column, in memory that the first pass then reuses.
    layout, types = Layout.of(settings, table), table.types
    count, sides = read_once(layout, table, client, progress, cleanup)
    tally = count.tally
    check_usable(settings, tally, ", ".join(part.name for part in table.parts[:3]))
    # In the order of their keys, so that nothing taken from a sample depends on the order of the table.
    samples = [rows[np.lexsort((rows.shares, rows.keys))] for rows in map(Sample.rows, count.samples)]
    check_someone_is_valued(samples[0])
    if settings.data.id:
        check_ids(settings.data.id, tally, samples[0])
    if settings.data.weight and count.samples[0].whole and not settings.data.count:
        check_not_counts(settings.data.weight, joined(samples), len(settings.features))
    rows_of_each = (np.bincount(sample.people, sample.shares).max(initial=1) for sample in samples)
    most_rows = float(round(max(rows_of_each))) if settings.data.id else 1.0

    def amounts(held: bool) -> Floats:
        return _amounts(tally, samples[held], cells, most_rows, held=held)

    names = [
        GroupNames(groups, _keys_of(tally, at), tally.spellings[at])
        for at, groups in enumerate(settings.splits)
    ]
    cells = sorted({cell for _, cell in tally.amounts}, key=lambda cell: [(not key, key) for key in cell])
    cells, grouping = _grouped(settings, names, cells, amounts(False), amounts(True))
    _leave_out_all_but(cells, tally)
    features = {
        name: with_common_labels(name, each, tally, samples[0], most_rows)
        for name, each in settings.features.items()
    }
    relabelled = {
        at: new_positions(feature, features[name])
        for at, (name, feature) in enumerate(settings.features.items())
        if features[name] is not feature
    }
    prepare = partial(_prepared, tuple(cells), relabelled)
    binary = None if settings.outcome is None else settings.outcome.favourable is not None

    def population(held: bool) -> Population:
        people, weights, outcomes, _ = amounts(held)
        rows = Prepared(sides[held], prepare), prepare(samples[held]), count.samples[held].whole
        return Population(*rows, grouping, people, weights, binary, outcomes.sum() / weights.sum())

    kept = without_emptied(features)
    held_out = population(held=True) if tally.rows(held_out=True) else None
    _, weights, _, heaviest = amounts(held=True)
    by_one = dominated(grouping, weights, heaviest)
    return Census(
        layout, types, tally, names, tuple(cells), kept, most_rows, population(held=False), held_out, by_one
    )


def _keys_of(tally: Tally, split: int) -> list[Any]:
    """The split's groups, those whose rows were all left out included."""
    spelt = {(at, fold(label)) for at, label in tally.spellings[split]}
    lost = {
        key
        for _, at, key in tally.left_out
        if at == split and key is not None and spelt >= set(enumerate(key))
    }
    return list({cell[split] for _, cell in tally.amounts} | lost)


def _amounts(tally: Tally, sample: Rows, cells: Sequence[Cell], most_rows: float, *, held: bool) -> Floats:
    """By cell: its people, its weight, its weight times its outcome, and the weight of its heaviest person."""
    rows, weights, outcomes = np.transpose([tally.amounts.get((held, cell), np.zeros(3)) for cell in cells])
    heaviest = np.array([tally.heaviest.get((held, cell), 0.0) for cell in cells])
    if most_rows > 1:
        sample = sample.among(tuple(cells))
        people_per_row = ratio(sample.by_cell(sample.heads), sample.by_cell(sample.shares))
        rows = rows * np.nan_to_num(people_per_row, nan=1 / most_rows)
        places, place = np.unique(sample.people * len(cells) + sample.cells, return_inverse=True)
        np.maximum.at(heaviest, places % len(cells), np.bincount(place, sample.weights))
    return np.stack([rows, weights, outcomes, heaviest])


def _grouped(
    settings: Settings, names: Sequence[GroupNames], cells: list[Cell], fitted: Floats, held_out: Floats
) -> tuple[list[Cell], Grouping]:
    """The cells that are kept, and their groups. Leaving some out for one split can thin another's."""
    labels = [tuple(own.by_key[key] for own, key in zip(names, cell, strict=True)) for cell in cells]
    (people, weights, _, heaviest), splits = fitted, settings.splits
    grouping = Grouping.of(
        list(map(split_name, splits)), labels, people, [groups.min_size for groups in splits]
    )
    by_one = dominated(grouping, weights, heaviest)
    by_one |= dominated(grouping, weights + held_out[1], np.maximum(heaviest, held_out[3]))
    pooled = by_one & (np.arange(len(by_one)) >= grouping.compared)
    unfitted = grouping.by_group(people) < 0.5
    kept = ~singled_out(grouping, people) & ~(pooled | unfitted)[grouping.of_cell].any(axis=0)
    if kept.all():
        check_compared(grouping, by_one)
        return cells, grouping
    return _grouped(settings, names, list(compress(cells, kept)), fitted[:, kept], held_out[:, kept])


def _leave_out_all_but(cells: Sequence[Cell], tally: Tally) -> None:
    kept = set(cells)
    for held, cell in [place for place in tally.amounts if place[1] not in kept]:
        rows = round(tally.amounts.pop((held, cell))[0])
        tally.left_out.update({(SINGLED_OUT, split, key): rows for split, key in enumerate(cell)})


def _prepared(cells: tuple[Cell, ...], relabelled: dict[int, Floats], rows: Rows) -> Rows:
    rows = rows.among(cells)
    if relabelled:
        rows = replace(rows, values=rows.values.copy())
    for at, positions in relabelled.items():
        known = ~np.isnan(rows.values[at])
        rows.values[at, known] = positions[rows.values[at, known].astype(np.intp)]
    return rows
