"""From a batch of a table to the rows that a study uses, with a count of those that it leaves out."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fairstakes.arrays import Bools, Floats, Ints
from fairstakes.errors import DataError
from fairstakes.fitting.rows import Keys, Rows, held_out_by_chance
from fairstakes.settings import Settings
from fairstakes.study.features import feature_fields, feature_matrix, owners
from fairstakes.study.intake.membership import GroupKey, Membership, group_fields, membership_of
from fairstakes.table.hashing import id_keys, row_keys
from fairstakes.table.labels import fold
from fairstakes.table.request import Batch, Field

MOST_LABELS = 1000
_LARGEST = 1e100


@dataclass
class Tally:
    """What a pass over the table counts. Tallies add up."""

    read: int = 0
    fitted: int = 0
    held_out: int = 0
    left_out: Counter[tuple[str, GroupKey | None]] = field(default_factory=Counter)
    # Group labels by (column, spelling), and outcome labels by spelling.
    spellings: Counter[tuple[int, str]] = field(default_factory=Counter)
    outcomes: Counter[str] = field(default_factory=Counter)
    # By (held out, group): people, then weight, then weight times outcome.
    amounts: dict[tuple[bool, GroupKey], Floats] = field(default_factory=dict)
    # The folded labels of each feature that has categories, until there are too many to list.
    labels: dict[str, set[str]] = field(default_factory=dict)
    # For each column of the matrix, its greatest value and minus its least.
    extremes: Floats = field(default_factory=lambda: np.full((2, 1), -np.inf))
    checksum: int = 0

    def add(self, other: "Tally") -> None:
        for name in ("read", "fitted", "held_out", "left_out", "spellings", "outcomes", "checksum"):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        self.extremes = np.maximum(self.extremes, other.extremes)
        for cell, amounts in other.amounts.items():
            self.amounts[cell] = self.amounts.get(cell, 0) + amounts
        for name, labels in other.labels.items():
            if len(self.labels.setdefault(name, set())) <= MOST_LABELS:
                self.labels[name] |= labels


@dataclass(frozen=True)
class Encoded:
    fitted: Rows
    held_out: Rows
    tally: Tally


def study_fields(settings: Settings) -> dict[str, Field]:
    data, welfare = settings.data, settings.welfare
    optional: list[tuple[str, object, Any]] = [
        ("outcome.value", settings.outcome.value, "label" if settings.outcome.favourable else "number"),
        ("data.holdout", data.holdout, "condition"),
        ("data.id", data.id, "text"),
        ("data.weight", data.weight, "number"),
        ("scorecard.value", settings.scorecard and settings.scorecard.value, "number"),
        ("welfare.income", welfare and welfare.income, "number"),
        ("welfare.loan", welfare and welfare.loan, "number"),
    ]
    fields = {key: Field(value, kind, key) for key, value, kind in optional if isinstance(value, str)}
    return fields | group_fields(settings.groups) | feature_fields(settings.features)


def encode(settings: Settings, part_index: int, part_name: str, batch: Batch) -> Encoded:
    tally = Tally(read=batch.size)
    columns = batch.columns
    features = feature_matrix(settings.features, batch)
    membership = membership_of(settings.groups, batch, part_name, tally.spellings)
    outcome, has_outcome = _outcome(settings, batch, tally)
    ones = np.ones(batch.size)
    weights = columns.get("data.weight", ones)
    if (negative := np.flatnonzero((weights < 0) & batch.kept)).size:
        raise DataError(
            f"{part_name}, data row {batch.first_row + negative[0] + 1}: data.weight is "
            f"{weights[negative[0]]:g}, but a weight counts people. Mend it, or leave it out with data.where."
        )

    used = np.ones(batch.size, dtype=bool)
    for reason, unusable in _reasons(settings, batch, features, membership, outcome, has_outcome, weights):
        if (dropped := used & unusable).any():
            for key, count in membership.counts(dropped):
                tally.left_out[reason, key] = count
            used &= ~dropped

    for name, feature in settings.features.items():
        if feature.categories:
            cells = columns[f"features.{name}"]
            present = np.flatnonzero(np.bincount(cells.codes[used] + 1)[1:])
            tally.labels[name] = {fold(cells.names[code]) for code in present}

    keys = _keys(settings.data.seed, part_index, batch)
    holdout = settings.data.holdout
    held = columns["data.holdout"] if isinstance(holdout, str) else held_out_by_chance(keys, holdout)
    extras = {
        key: columns[key] for key in ("scorecard.value", "welfare.income", "welfare.loan") if key in columns
    }
    everyone = Rows(features, outcome, weights, ones, keys, membership.codes, membership.keys, extras)
    fitted, held_out = (_of_groups(everyone, used & side, membership) for side in (~held, held))
    tally.fitted, tally.held_out = int((used & ~held).sum()), int((used & held).sum())
    for is_held, rows in enumerate((fitted, held_out)):
        amounts = [rows.totals(values) for values in (rows.shares, rows.weights, rows.weights * rows.outcome)]
        for key, column in zip(membership.keys, np.transpose(amounts), strict=True):
            if column[0]:
                tally.amounts[bool(is_held), key] = column
        tally.checksum += _checksum(rows)
        tally.extremes = np.maximum(tally.extremes, _extremes(rows.features))
    if tally.extremes.max() > _LARGEST:
        column, row = np.argwhere((np.abs(features) > _LARGEST) & used)[0]
        raise DataError(
            f"{part_name}, data row {batch.first_row + row + 1}: {owners(settings.features)[column]} is "
            f"{features[column, row]:g}, which is too large to compute with. Correct it, or clip the feature."
        )
    return Encoded(fitted, held_out, tally)


def _reasons(
    settings: Settings,
    batch: Batch,
    features: Floats,
    membership: Membership,
    outcome: Floats,
    has_outcome: Bools,
    weights: Floats,
) -> Iterator[tuple[str, Bools]]:
    """Why a row may be left out. It is counted under the first reason that applies."""
    yield "excluded by data.where", ~batch.kept
    yield "outcome is blank", ~has_outcome
    yield "outcome is neither favourable nor unfavourable", np.isnan(outcome)
    yield "group is blank", membership.codes < 0
    yield "weight is blank or zero", ~(weights > 0)
    if "scorecard.value" in batch.columns:
        yield "today's score is blank", np.isnan(batch.columns["scorecard.value"])
    for name, values in dict(zip(owners(settings.features), features, strict=True)).items():
        if settings.features[name].fill is None:
            yield f"{name} is blank", np.isnan(values)


def _outcome(settings: Settings, batch: Batch, tally: Tally) -> tuple[Floats, Bools]:
    cells, outcome = batch.columns["outcome.value"], settings.outcome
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


def _keys(seed: int, part_index: int, batch: Batch) -> Keys:
    keys = row_keys(seed, part_index, batch.first_row, batch.size)
    if (ids := batch.columns.get("data.id")) is None:
        return keys
    return np.where(ids.is_valid().to_numpy(zero_copy_only=False), id_keys(seed, ids), keys)


def _of_groups(everyone: Rows, chosen: Bools, membership: Membership) -> Rows:
    """The chosen rows; with probabilities, a copy for each group that the person may be in."""
    if membership.probabilities is None:
        return everyone if chosen.all() else everyone[chosen]
    people: Ints
    people, groups = np.nonzero((membership.probabilities > 0) & chosen[:, None])
    shares, rows = membership.probabilities[people, groups], everyone[people]
    return replace(rows, weights=rows.weights * shares, shares=shares, groups=groups)


def _extremes(features: Floats) -> Floats:
    greatest = np.fmax.reduce(features, axis=1, initial=-np.inf)
    return np.array([greatest, -np.fmin.reduce(features, axis=1, initial=np.inf)])


def _checksum(rows: Rows) -> int:
    """Of the values, whatever the file type and however the rows are batched. It wraps around on purpose."""
    multipliers = rows.keys | np.uint64(1)
    total = 0
    for place, values in enumerate((rows.outcome, rows.weights, *rows.features)):
        mixed = values.view(np.uint64) >> np.uint64(32)
        mixed ^= values.view(np.uint64)
        total += (2 * place + 1) * int(np.einsum("i,i", mixed, multipliers))
    return total
