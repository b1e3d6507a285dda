"""A table as a study's populations: who is fitted, who is held out, and which groups are compared.

Every figure is published for groups of ten or more people that together make up everyone, so that none can
be found by subtraction. Fewer than ten people who belong to no such group are therefore left out.
"""

import hashlib
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from fairstakes.arrays import Bools, Floats, ratio
from fairstakes.errors import DataError, InputError
from fairstakes.estimate.passes import Prepared
from fairstakes.estimate.population import Grouping, Population
from fairstakes.estimate.rows import Rows, joined
from fairstakes.intake.encoding import batches_of, encode
from fairstakes.intake.fields import Layout
from fairstakes.intake.first_pass import Progress, read_once
from fairstakes.intake.membership import Cell, GroupNames, split_name
from fairstakes.intake.tally import Tally
from fairstakes.intake.usability import check_ids, check_not_counts, check_usable
from fairstakes.schema import SMALLEST_CELL
from fairstakes.settings import Feature, Settings
from fairstakes.table.labels import fold
from fairstakes.table.opening import Table

TOO_FEW = "group has fewer than ten people"


@dataclass(frozen=True)
class Census:
    layout: Layout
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
    layout = Layout.of(settings, table)
    count, sides = read_once(layout, table, client, progress, cleanup)
    tally = count.tally
    check_usable(settings, tally, ", ".join(part.name for part in table.parts[:3]))
    samples = [sample.rows() for sample in count.samples]
    if settings.data.id:
        check_ids(settings.data.id, tally, samples[0])
    if settings.data.weight and count.samples[0].whole and not settings.data.count:
        check_not_counts(settings.data.weight, joined(samples), len(settings.features))
    most_rows = float(np.bincount(samples[0].people, samples[0].shares).max().round())

    def amounts(held: bool, cells: Sequence[Cell]) -> Floats:
        """By cell: its people, its weight, and its weight times its outcome."""
        rows, weights, outcomes = np.transpose(
            [tally.amounts.get((held, cell), np.zeros(3)) for cell in cells]
        )
        sample = samples[held].among(tuple(cells))
        people_per_row = (
            ratio(sample.by_cell(sample.heads), sample.by_cell(sample.shares)) if settings.data.id else 1
        )
        return np.stack([rows * np.nan_to_num(people_per_row, nan=1 / most_rows), weights, outcomes])

    names = [GroupNames(_keys_of(tally, at), tally.spellings[at]) for at in range(len(settings.splits))]
    cells = sorted({cell for _, cell in tally.amounts}, key=lambda cell: [(not key, key) for key in cell])
    cells, grouping = _grouped(settings, names, cells, amounts(False, cells)[0])
    _leave_out_all_but(cells, tally)
    features = {
        name: _with_common_labels(name, each, tally, samples[0], most_rows)
        for name, each in settings.features.items()
    }
    relabelled = {
        at: np.array(
            [*map(partial(_position, features[name]), feature.categories), _position(features[name], None)]
        )
        for at, (name, feature) in enumerate(settings.features.items())
        if feature.categories and features[name] is not feature
    }
    prepare = partial(_prepared, tuple(cells), relabelled)

    def population(held: bool) -> Population:
        people, weights, outcomes = amounts(held, cells)
        binary = None if settings.outcome is None else settings.outcome.favourable is not None
        batches, whole = Prepared(sides[held], prepare), count.samples[held].whole
        return Population(
            batches,
            prepare(samples[held]),
            whole,
            grouping,
            people,
            weights,
            binary,
            outcomes.sum() / weights.sum(),
        )

    kept = {name: feature for name, feature in features.items() if feature.categories != []}
    if not kept:
        raise DataError(
            "features: fewer than ten people hold each of the labels listed, so there is nothing to score."
        )
    held_out = population(held=True) if tally.rows(held_out=True) else None
    return Census(layout, tally, names, tuple(cells), kept, most_rows, population(held=False), held_out)


def held_out_ids(layout: Layout, table: Table, cells: tuple[Cell, ...]) -> list[str]:
    """By reading the table again. With no id column, an id is the row's number, from 1."""
    ids: dict[str, None] = {}
    done = 0
    for index, part in enumerate(table.parts):
        for batch in batches_of(layout, part):
            encoded = encode(layout, index, part.name, batch)
            used = np.array([cell in cells for cell in encoded.held_out.cell_names], dtype=bool)
            at = encoded.held_at[used[encoded.held_out.cells]]
            given = batch.columns.get("data.id")
            ids |= dict.fromkeys(
                map(str, (done + at + 1).tolist())
                if given is None
                else given.take(at).drop_null().to_pylist()
            )
            done += batch.size
    return list(ids)


def _keys_of(tally: Tally, split: int) -> list[Any]:
    """The split's groups, those whose rows were all left out included."""
    spelt = {(at, fold(label)) for at, label in tally.spellings[split]}
    lost = {
        key
        for _, at, key in tally.left_out
        if at == split and key is not None and spelt >= set(enumerate(key))
    }
    return list({cell[split] for _, cell in tally.amounts} | lost)


def _grouped(
    settings: Settings, names: Sequence[GroupNames], cells: list[Cell], people: Floats
) -> tuple[list[Cell], Grouping]:
    """The cells that are kept, and their groups. Leaving some out for one split can thin another's."""
    labels = [tuple(own.by_key[key] for own, key in zip(names, cell, strict=True)) for cell in cells]
    splits = settings.splits
    grouping = Grouping.of(
        list(map(split_name, splits)), labels, people, [groups.min_size for groups in splits]
    )
    kept = (grouping.by_group(people) > SMALLEST_CELL - 0.5)[grouping.of_cell].all(axis=0)
    if kept.all():
        return cells, grouping
    return _grouped(settings, names, [cells[at] for at in np.flatnonzero(kept)], people[kept])


def _leave_out_all_but(cells: Sequence[Cell], tally: Tally) -> None:
    kept = set(cells)
    for held, cell in [place for place in tally.amounts if place[1] not in kept]:
        rows = round(tally.amounts.pop((held, cell))[0])
        tally.left_out.update({(TOO_FEW, split, key): rows for split, key in enumerate(cell)})


def _with_common_labels(name: str, feature: Feature, tally: Tally, sample: Rows, most_rows: float) -> Feature:
    """A label that no one holds gives no one away, and stays."""
    if not (listed := feature.categories):
        return feature
    heads = np.bincount(np.fmin(sample.named[name], len(listed)).astype(np.intp), sample.heads, len(listed))
    rows = [tally.labels[name][fold(label)] for label in listed]
    kept = [
        label
        for label, count, people in zip(listed, rows, heads, strict=False)
        if not count or max(count / most_rows, people) > SMALLEST_CELL - 0.5
    ]
    return feature if kept == listed else feature.model_copy(update={"categories": kept})


def _position(feature: Feature, label: str | None) -> float:
    labels = feature.categories or []
    return float(labels.index(label) if label in labels else len(labels))


def _prepared(cells: tuple[Cell, ...], relabelled: dict[int, Floats], rows: Rows) -> Rows:
    rows = rows.among(cells)
    if relabelled:
        rows = replace(rows, values=rows.values.copy())
    for at, positions in relabelled.items():
        known = ~np.isnan(rows.values[at])
        rows.values[at, known] = positions[rows.values[at, known].astype(np.intp)]
    return rows
