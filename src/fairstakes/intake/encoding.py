"""From a batch of a table to the rows that a study uses, with a count of those that it leaves out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow.compute as pc

from fairstakes.arrays import Bools, Floats, Ints
from fairstakes.estimate.rows import Keys, Rows, batch_size, held_out_by_chance
from fairstakes.intake.counts import as_people
from fairstakes.intake.exclusions import check_values, rows_to_use
from fairstakes.intake.fields import Layout
from fairstakes.intake.membership import Membership, crossed, membership_of
from fairstakes.intake.row_values import outcome_of, values_of
from fairstakes.intake.tally import Tally
from fairstakes.rule.reading import field_key
from fairstakes.table.hashing import id_keys, row_keys
from fairstakes.table.labels import fold
from fairstakes.table.opening import Part
from fairstakes.table.request import Batch


@dataclass(frozen=True)
class Encoded:
    fitted: Rows
    held_out: Rows
    tally: Tally
    # Where each held-out row is in the batch.
    held_at: Ints


def batches_of(layout: Layout, part: Part) -> Iterator[Batch]:
    size = batch_size(len(layout.columns))
    return (
        as_people(part.batches(size), part.name, size) if layout.settings.data.count else part.batches(size)
    )


def encode(layout: Layout, part_index: int, part_name: str, batch: Batch) -> Encoded:
    settings, tally = layout.settings, Tally(read=batch.size)
    memberships = [
        membership_of(groups, at, batch, part_name, tally.spellings[at])
        for at, groups in enumerate(settings.splits)
    ]
    outcome = outcome_of(settings, batch, tally)
    values = values_of(layout, batch, outcome)
    weights = batch.columns.get("data.weight", np.ones(batch.size))
    used = rows_to_use(settings, batch, values, memberships, outcome, tally)
    check_values(settings, batch, values, outcome, used, part_name)
    _count_values(layout, batch, values, used, tally)

    keys, matrix = _keys(settings.data.seed, part_index, batch, tally), np.stack(list(values.values()))
    holdout = settings.data.holdout
    held = batch.columns["data.holdout"] if isinstance(holdout, str) else held_out_by_chance(keys, holdout)
    sides = []
    for is_held in (False, True):
        at, shares, codes = _by_group(used & (held == is_held), memberships)
        per_row = matrix.take(at, axis=1), outcome[at], weights[at] * shares, shares, keys[at]
        sides.append(Rows(*per_row, *crossed(memberships, codes), layout.columns))
        _count_cells(sides[-1], tally, held=is_held, weighted=bool(settings.data.weight))
    return Encoded(sides[0], sides[1], tally, at)


def _count_values(layout: Layout, batch: Batch, values: dict[str, Floats], used: Bools, tally: Tally) -> None:
    for name, feature in layout.settings.features.items():
        if (np.isnan(values[name]) & used).any():
            tally.blank.add(name)
        if feature.categories:
            cells, listed = batch.columns[field_key(name)], set(map(fold, feature.categories))
            in_use, anywhere = (
                np.bincount(codes + 1, minlength=len(cells.names) + 1)[1:].tolist()
                for codes in (cells.codes[used], cells.codes)
            )
            for label, rows, held in zip(map(fold, cells.names), in_use, anywhere, strict=True):
                tally.labels[name][label] += rows
                if held and label in listed:
                    tally.listed_labels.add((name, label))
    tally.extremes = np.array(
        [_extremes(values[each.column], used, each.special) for each in layout.inputs.values()]
    ).reshape(-1, 2)


def _count_cells(rows: Rows, tally: Tally, *, held: bool, weighted: bool) -> None:
    places: list[tuple[bool, Any]] = [(held, cell) for cell in rows.cell_names]
    amounts = [rows.by_cell(amount) for amount in (rows.shares, rows.weights, rows.weights * rows.outcome)]
    tally.amounts |= dict(zip(places, np.transpose(amounts), strict=True))
    tally.checksum += _checksum(rows)
    if weighted:
        heaviest = np.zeros(len(places))
        np.maximum.at(heaviest, rows.cells, rows.weights)
        tally.heaviest |= dict(zip(places, heaviest.tolist(), strict=True))


def _keys(seed: int, part_index: int, batch: Batch, tally: Tally) -> Keys:
    keys = row_keys(seed, part_index, batch.first_row, batch.size)
    if (ids := batch.columns.get("data.id")) is None:
        return keys
    keys = np.where(ids.is_valid().to_numpy(zero_copy_only=False), id_keys(seed, ids), keys)
    # An id on a hundredth of the rows crowds its bucket, so most batches need no count of their ids.
    if np.bincount(keys[batch.kept].astype(np.uint16), minlength=1).max() > batch.size / 100:
        counts = pc.value_counts(ids.filter(batch.kept).drop_null())
        common = counts.filter(pc.greater(counts.field("counts"), batch.size // 100))
        tally.common_ids.update({each["values"]: each["counts"] for each in common.to_pylist()})
    return keys


def _by_group(chosen: Bools, memberships: Sequence[Membership]) -> tuple[Ints, Floats, list[Ints]]:
    """The chosen rows, their shares and their groups. A row is repeated for each group that it may be in."""
    at = np.flatnonzero(chosen)
    shares, probable = np.ones(len(at)), np.empty(0, dtype=np.intp)
    for membership in memberships:
        if membership.probabilities is not None:
            at, probable = np.nonzero((membership.probabilities > 0) & chosen[:, None])
            shares = membership.probabilities[at, probable]
    return at, shares, [each.codes[at] if each.probabilities is None else probable for each in memberships]


def _extremes(values: Floats, used: Bools, special: Sequence[float]) -> tuple[float, float]:
    counted = used & ~np.isin(values, special) if special else used
    values = values if counted.all() else values[counted]
    return np.fmax.reduce(values, initial=-np.inf), -np.fmin.reduce(values, initial=np.inf)


def _checksum(rows: Rows) -> int:
    """Of the values, whatever the file type and however the rows are batched. It wraps around on purpose."""
    multipliers = rows.keys | np.uint64(1)
    total = 0
    for place, values in enumerate((rows.outcome, rows.weights, *rows.values)):
        # A blank's sign bit depends on where it came from.
        bits = np.fmax(values, -np.inf).view(np.uint64)
        total += (2 * place + 1) * int(np.einsum("i,i", bits ^ (bits >> np.uint64(32)), multipliers))
    return total
