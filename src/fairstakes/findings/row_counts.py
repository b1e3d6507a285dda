"""How many rows were used and left out, and whether those left out fall on one group."""

from collections import Counter

import numpy as np

from fairstakes.estimate.population import TOO_SMALL
from fairstakes.intake.census import Census
from fairstakes.intake.exclusions import EXCLUDED, OTHER_OUTCOME
from fairstakes.intake.membership import GroupKey
from fairstakes.intake.withholding import SINGLED_OUT
from fairstakes.report import document
from fairstakes.schema import SMALLEST_CELL

# A group is hit unevenly when it loses this much more of its rows than the others do.
_UNEVEN = 0.1


def row_counts(census: Census) -> document.Rows:
    tally, names = census.tally, _public_names(census, 0)
    left_out: Counter[tuple[str, str]] = Counter()
    for (reason, split, key), rows in tally.left_out.items():
        if split == 0:
            left_out[reason, "(blank)" if key is None else names.get(key, TOO_SMALL)] += rows
    fitted, held_out = tally.rows(held_out=False), tally.rows(held_out=True)
    return document.Rows(
        read=tally.read,
        used=fitted + held_out,
        fitted=fitted,
        held_out=held_out,
        left_out=[
            document.LeftOut(reason=reason, group=group, rows=rows if rows >= SMALLEST_CELL else None)
            for (reason, group), rows in sorted(left_out.items())
        ],
        sampled=max(
            (len(side.sample) for side in (census.fitted, census.held_out) if side and not side.whole),
            default=None,
        ),
    )


def uneven_loss(census: Census) -> tuple[str, str, float, float] | None:
    """The split and group that lose the largest share of their rows to blanks, that share, and the others'."""
    found = []
    for at, split in enumerate(census.fitted.grouping.splits):
        lost: Counter[GroupKey] = Counter()
        for (reason, own, key), rows in census.tally.left_out.items():
            if own == at and key is not None and reason not in (EXCLUDED, OTHER_OUTCOME, SINGLED_OUT):
                lost[key] += rows
        totals = _rows_used(census, at) + lost
        for key, name in _public_names(census, at).items():
            if lost[key] >= SMALLEST_CELL and totals[key] < totals.total():
                share = lost[key] / totals[key]
                others = (lost.total() - lost[key]) / (totals.total() - totals[key])
                if share - others > max(_UNEVEN, 3 * np.sqrt(others * (1 - others) / totals[key])):
                    found.append((split.name, name, share, others))
    return max(found, key=lambda each: each[2] - each[3], default=None)


def _rows_used(census: Census, split: int) -> Counter[GroupKey]:
    rows: Counter[GroupKey] = Counter()
    for (_, cell), amounts in census.tally.amounts.items():
        rows[cell[split]] += amounts[0]
    return rows


def _public_names(census: Census, split: int) -> dict[GroupKey, str]:
    """The names of the groups that surely have ten or more people in the table."""
    rows = _rows_used(census, split)
    for (_, own, key), count in census.tally.left_out.items():
        if own == split and key is not None:
            rows[key] += count
    compared = census.fitted.grouping.names_in(census.fitted.grouping.splits[split])
    names = census.names[split].by_key.items()
    return {
        key: name for key, name in names if name in compared or rows[key] >= SMALLEST_CELL * census.most_rows
    }
