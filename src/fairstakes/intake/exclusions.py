"""Which rows of a batch a study leaves out, and which values stop it."""

from collections.abc import Iterator, Sequence

import numpy as np

from fairstakes.arrays import Bools, Floats
from fairstakes.assess.lineup import PROFIT, WORTH
from fairstakes.errors import DataError
from fairstakes.intake.fields import INPUT
from fairstakes.intake.membership import Membership
from fairstakes.intake.tally import Tally
from fairstakes.rule.model import TODAY
from fairstakes.settings import Settings
from fairstakes.table.request import Batch

# Rows left out for these reasons were chosen by the study. For any other, something was missing.
EXCLUDED, OTHER_OUTCOME = "excluded by data.where", "outcome is neither favourable nor unfavourable"
_LARGEST = 1e100


def rows_to_use(
    settings: Settings,
    batch: Batch,
    values: dict[str, Floats],
    memberships: Sequence[Membership],
    outcome: Floats,
    tally: Tally,
) -> Bools:
    """Each other row is counted, by group, under the first reason that applies to it."""
    used = np.ones(batch.size, dtype=bool)
    for reason, unusable in _reasons(settings, batch, values, memberships, outcome):
        if (dropped := used & unusable).any():
            for split, membership in enumerate(memberships):
                tally.left_out.update(
                    {(reason, split, key): count for key, count in membership.counts(dropped)}
                )
            used &= ~dropped
    return used


def check_values(
    settings: Settings, batch: Batch, values: dict[str, Floats], outcome: Floats, used: Bools, part: str
) -> None:
    def refuse(rows: Bools, column: Floats, name: str, cause: str) -> None:
        if rows.any():
            row = int(rows.argmax())
            raise DataError(
                f"{part}, data row {batch.first_row + row + 1}: {name} is {column[row]:g}, {cause}."
            )

    if (weights := batch.columns.get("data.weight")) is not None:
        cause = "but a weight counts people. Correct it, or use data.where"
        refuse((weights < 0) & batch.kept, weights, "data.weight", cause)
        refuse((weights < 1 / _LARGEST) & used, weights, "data.weight", "which is too small to compute with")
        values = values | {"data.weight": weights}
    # An input is only compared with its limits, so it may be any size.
    computed = {name: column for name, column in values.items() if not name.startswith(INPUT)}
    for name, column in (computed | {"outcome.value": outcome}).items():
        if (feature := settings.features.get(name)) and feature.clip:
            column = column.clip(feature.clip[0], feature.clip[1])
        cause = "which is too large to compute with. Correct it" + ", or clip it" * bool(feature)
        refuse((np.abs(column) > _LARGEST) & used, column, name, cause)
    if WORTH in values:
        refuse((values[WORTH] < 0) & used, values[WORTH], WORTH, "but no one's weight may be negative")


def _reasons(
    settings: Settings,
    batch: Batch,
    values: dict[str, Floats],
    memberships: Sequence[Membership],
    outcome: Floats,
) -> Iterator[tuple[str, Bools]]:
    yield EXCLUDED, ~batch.kept
    if settings.outcome:
        cells = batch.columns["outcome.value"]
        yield "outcome is blank", cells.codes < 0 if settings.outcome.favourable else np.isnan(cells)
        yield OTHER_OUTCOME, np.isnan(outcome)
    for membership in memberships:
        yield "group is blank", membership.codes < 0
    if settings.data.weight:
        yield "weight is blank or zero", ~(batch.columns["data.weight"] > 0)
    for name in (TODAY, PROFIT, WORTH):
        if name in values:
            yield f"{name} is blank", np.isnan(values[name])
    for name, feature in settings.features.items():
        if feature.fill is None and settings.rule.form == "linear":
            yield f"{name} is blank", np.isnan(values[name])
