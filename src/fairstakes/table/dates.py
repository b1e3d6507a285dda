"""Cells as moments in UTC, from any spelling that can mean only one day."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairstakes.table.cells import as_texts
from fairstakes.table.engine import query
from fairstakes.table.numbers import Faults

LOOKS_LIKE_DATE = (
    r"(?i)^\s*(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}"
    r"|\d\d?[- ][a-z]{3,9}[- ,]+\d{4}|[a-z]{3,9} \d\d?,? \d{4})([T ].*)?$"
)
NOT_A_DATE = (
    "is not a date with a four-digit year. Correct it, or give its form: strptime(column, '%d/%m/%y')"
)
_AMBIGUOUS = "could have the day or the month first. Give its form: strptime(column, '%d/%m/%Y')"


def _strptime(*days: str) -> str:
    forms = [day + time for day in days for time in ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")]
    return f"try_strptime(words, {forms})"


_READINGS = rf"""
    SELECT
        CASE WHEN regexp_matches(cell, '^\d{{4}}[-/.]')
                THEN try_cast(regexp_replace(cell, '^(\d+)\.(\d+)\.', '\1-\2-') AS TIMESTAMPTZ)::TIMESTAMP
            WHEN regexp_matches(cell, '^\d{{8}}$') THEN try_strptime(cell, '%Y%m%d')
            WHEN dated THEN {_strptime("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")} END,
        CASE WHEN dated THEN {_strptime("%d %m %Y")} END,
        CASE WHEN dated THEN {_strptime("%m %d %Y")} END
    FROM (
        SELECT cell, regexp_matches(cell, '^\w\w?\W.*\d{{4}}|^\pL.*\d{{4}}') AS dated,
            CASE WHEN dated THEN regexp_replace(cell, '[-/., ]+', ' ', 'g') END AS words
        FROM batch
    )
"""


def day_comes_first(column: pa.Array, missing: pa.Array) -> bool | None:
    """What the cells that can be read in only one order say, if they agree."""
    if column.type != pa.string():
        return None
    _, day_first, month_first = query(_READINGS, {"cell": as_texts(column, missing)})
    by_day = pc.and_(day_first.is_valid(), month_first.is_null()).true_count > 0
    by_month = pc.and_(month_first.is_valid(), day_first.is_null()).true_count > 0
    return by_day if by_day != by_month else None


@dataclass(frozen=True)
class DateReader:
    missing: pa.Array
    day_first: bool | None

    def __call__(self, column: pa.Array) -> tuple[pa.Array, Faults]:
        if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
            return column.cast(pa.timestamp("us"), safe=False), {}
        encoded = as_texts(column, self.missing).dictionary_encode(null_encoding="encode")
        dates, day_first, month_first = query(_READINGS, {"cell": encoded.dictionary})
        ambiguous = np.zeros(len(dates), bool)
        if self.day_first is None:
            ambiguous = np.asarray(pc.not_equal(day_first, month_first).fill_null(False))
            dates = pc.if_else(ambiguous, None, pc.coalesce(dates, day_first, month_first))
        else:
            dates = pc.coalesce(dates, day_first if self.day_first else month_first)
        unread = np.asarray(pc.and_(dates.is_null(), encoded.dictionary.is_valid())) & ~ambiguous
        rows = encoded.indices.to_numpy()
        faults = {NOT_A_DATE: unread, _AMBIGUOUS: ambiguous}
        return dates.take(rows), {cause: mask[rows] for cause, mask in faults.items() if mask.any()}
