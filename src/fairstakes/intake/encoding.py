"""From a batch of a table to the rows that a study uses, with a count of those that it leaves out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from fairstakes.arrays import Bools, Floats, Ints
from fairstakes.assess.lineup import DECISION, PROFIT, WORTH
from fairstakes.errors import DataError
from fairstakes.estimate.rows import Keys, Rows, batch_size, held_out_by_chance
from fairstakes.intake.counts import as_people
from fairstakes.intake.fields import INCOME, LOAN, Layout
from fairstakes.intake.membership import Membership, crossed, membership_of
from fairstakes.intake.tally import Tally
from fairstakes.rule.model import TODAY
from fairstakes.rule.reading import field_key
from fairstakes.rule.terms import label_positions
from fairstakes.settings import Settings, Welfare
from fairstakes.table.hashing import id_keys, row_keys
from fairstakes.table.labels import fold
from fairstakes.table.opening import Part
from fairstakes.table.request import Batch
from fairstakes.welfare.utilities import IsoelasticUtility, LinearUtility, LogUtility, Utility

# Rows left out for these reasons were chosen by the study. For any other, something was missing.
EXCLUDED, OTHER_OUTCOME = "excluded by data.where", "outcome is neither favourable nor unfavourable"
_LARGEST = 1e100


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


def utility_of(welfare: Welfare, loans: Floats) -> Utility:
    if welfare.aversion is not None:
        return IsoelasticUtility(loans, aversion=welfare.aversion)
    return (LogUtility if welfare.utility == "log" else LinearUtility)(loans)


def encode(layout: Layout, part_index: int, part_name: str, batch: Batch) -> Encoded:
    settings, tally = layout.settings, Tally(read=batch.size)
    memberships = [
        membership_of(groups, at, batch, part_name, tally.spellings[at])
        for at, groups in enumerate(settings.splits)
    ]
    outcome, has_outcome = _outcome(settings, batch, tally)
    values = _values(layout, batch, outcome)
    weights = batch.columns.get("data.weight", np.ones(batch.size))

    def refuse(rows: Bools, column: Floats, name: str, cause: str) -> None:
        if rows.any():
            row = int(rows.argmax())
            raise DataError(
                f"{part_name}, data row {batch.first_row + row + 1}: {name} is {column[row]:g}, {cause}."
            )

    refuse(
        (weights < 0) & batch.kept,
        weights,
        "data.weight",
        "but a weight counts people. Correct it, or use data.where",
    )
    used = np.ones(batch.size, dtype=bool)
    for reason, unusable in _reasons(settings, batch, values, memberships, outcome, has_outcome, weights):
        if (dropped := used & unusable).any():
            for split, membership in enumerate(memberships):
                tally.left_out.update(
                    {(reason, split, key): count for key, count in membership.counts(dropped)}
                )
            used &= ~dropped
    for name, feature in settings.features.items():
        if feature.categories:
            cells = batch.columns[field_key(name)]
            for label, count in zip(
                cells.names, np.bincount(cells.codes[used] + 1)[1:].tolist(), strict=False
            ):
                tally.labels[name][fold(label)] += count
        elif not (feature.clip and np.isfinite(feature.clip).all()):
            clipped = np.clip(values[name], *feature.clip) if feature.clip else values[name]
            refuse(
                (np.abs(clipped) > _LARGEST) & used,
                clipped,
                name,
                "which is too large to compute with. Correct it, or clip it",
            )
    if WORTH in values:
        refuse((values[WORTH] < 0) & used, values[WORTH], WORTH, "but no one's weight may be negative")
    tally.extremes = np.array(
        [_extremes(values[each.column], used, each.special) for each in layout.inputs.values()]
    ).reshape(-1, 2)

    keys, matrix = _keys(settings.data.seed, part_index, batch, tally), np.stack(list(values.values()))
    holdout = settings.data.holdout
    held = batch.columns["data.holdout"] if isinstance(holdout, str) else held_out_by_chance(keys, holdout)
    sides = []
    for is_held in (False, True):
        at, shares, codes = _by_group(used & (held == is_held), memberships)
        cells, names = crossed(memberships, codes)
        sides.append(
            rows := Rows(
                matrix.take(at, axis=1),
                outcome[at],
                weights[at] * shares,
                shares,
                keys[at],
                cells,
                names,
                layout.columns,
            )
        )
        amounts = [
            rows.by_cell(amount) for amount in (rows.shares, rows.weights, rows.weights * rows.outcome)
        ]
        tally.amounts |= {
            (is_held, cell): column for cell, column in zip(names, np.transpose(amounts), strict=True)
        }
        tally.checksum += _checksum(rows)
    return Encoded(sides[0], sides[1], tally, at)


def _values(layout: Layout, batch: Batch, outcome: Floats) -> dict[str, Floats]:
    """Each of the layout's columns, in its order."""
    settings, given = layout.settings, batch.columns
    values = {each.column: batch.inputs[name] for name, each in layout.inputs.items()}
    for name, feature in settings.features.items():
        column = given[field_key(name)]
        values[name] = label_positions(feature.categories, column) if feature.categories else column
    if TODAY in layout.columns:
        values[TODAY] = given[field_key(TODAY)]
    if DECISION in layout.columns:
        values[DECISION] = given[DECISION].astype(float)
    if profit := settings.decision.profit:
        good, bad = (given.get(f"{PROFIT}.{key}", amount) for key, amount in profit)
        values[PROFIT] = np.where(outcome > 0, good, bad).astype(float)
    if welfare := settings.welfare:
        values[WORTH] = given.get(WORTH, np.ones(batch.size))
        if welfare.income:
            values[INCOME], values[LOAN] = (
                given[INCOME],
                np.broadcast_to(given.get(LOAN, welfare.loan), batch.size).astype(float),
            )
        if welfare.income and WORTH in layout.columns:
            # Where the utility is undefined, an approval counts for nothing.
            defined, gains = utility_of(welfare, values[LOAN]).defined(values[INCOME]), np.zeros(batch.size)
            if defined.any():
                gains[defined] = utility_of(welfare, values[LOAN][defined]).gains(values[INCOME][defined])
            values[WORTH] = values[WORTH] * gains
    return {column: values[column] for column in layout.columns}


def _reasons(
    settings: Settings,
    batch: Batch,
    values: dict[str, Floats],
    memberships: Sequence[Membership],
    outcome: Floats,
    has_outcome: Bools,
    weights: Floats,
) -> Iterator[tuple[str, Bools]]:
    """Why a row may be left out. It is counted under the first reason that applies."""
    yield EXCLUDED, ~batch.kept
    if settings.outcome:
        yield "outcome is blank", ~has_outcome
        yield OTHER_OUTCOME, np.isnan(outcome)
    for membership in memberships:
        yield "group is blank", membership.codes < 0
    yield "weight is blank or zero", ~(weights > 0)
    for name in (TODAY, PROFIT, WORTH):
        if name in values:
            yield f"{name} is blank", np.isnan(values[name])
    for name, feature in settings.features.items():
        if feature.fill is None and settings.rule.form == "linear":
            yield f"{name} is blank", np.isnan(values[name])


def _outcome(settings: Settings, batch: Batch, tally: Tally) -> tuple[Floats, Bools]:
    if not (outcome := settings.outcome):
        return np.full(batch.size, np.nan), np.zeros(batch.size, dtype=bool)
    cells = batch.columns["outcome.value"]
    if outcome.favourable is None:
        return cells, ~np.isnan(cells)
    counts = np.bincount(cells.codes[batch.kept] + 1, minlength=len(cells.names) + 1)[1:]
    for label, count in zip(cells.names, counts.tolist(), strict=True):
        tally.outcomes[label] += count
    values = {fold(label): 0.0 for label in outcome.unfavourable or ()}
    values |= {fold(label): 1.0 for label in outcome.favourable}
    otherwise = np.nan if outcome.unfavourable else 0.0
    by_code = np.array([*(values.get(fold(label), otherwise) for label in cells.names), np.nan])
    return by_code[cells.codes], cells.codes >= 0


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
