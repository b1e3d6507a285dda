"""Cells as moments in UTC, from any spelling that can mean only one day."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairstakes.table.cells import as_texts, plain
from fairstakes.table.numerals import Faults
from fairstakes.table.sandbox import query

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
LOOKS_LIKE_DAY = (
    r"(?i)^\s*(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}"
    rf"|\d\d?[- ]?{_MONTH}[- ,]*\d{{4}}|{_MONTH} \d\d?,? \d{{4}})([T :]\d.*)?\s*$"
)
LOOKS_LIKE_MONTH = rf"(?i)^\s*({_MONTH}[- ]?\d{{4}}|(19|20)\d\d[-/](0[1-9]|1[0-2]))\s*$"
LOOKS_LIKE_DATE = f"{LOOKS_LIKE_DAY}|{LOOKS_LIKE_MONTH.removeprefix('(?i)')}"
NOT_A_DATE = (
    "is not a date with a four-digit year. Correct it, or give its form: strptime(column, '%d/%m/%y')"
)
_AMBIGUOUS = (
    "could have the day or the month first. Write it like 2026-01-31, or give its form: "
    "strptime(column, '%d/%m/%Y')"
)
_OTHER_ORDER = "has the day and the month in the opposite order to the column's other dates. Correct it"


def _strptime(*days: str) -> str:
    forms = [day + time for day in days for time in ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")]
    return f"try_strptime(words, {forms})"


# A month counts as its first day. Five digits are a spreadsheet's count of days from 1982 to 2099; a smaller
# count could as well be SAS's or Stata's, which start sixty years later.
_READINGS = rf"""
    SELECT
        CASE WHEN regexp_matches(cell, '^(19|20)\d\d[-/]?(0[1-9]|1[0-2])$')
                THEN make_date(try_cast(left(cell, 4) AS INT), try_cast(right(cell, 2) AS INT), 1)::TIMESTAMP
            WHEN regexp_matches(cell, '^\d{{5}}(\.\d+)?$') THEN CASE WHEN serial BETWEEN 30000 AND 73050
                THEN TIMESTAMP '1899-12-30' + to_seconds(round(serial * 86400)) END
            WHEN regexp_matches(cell, '^\d{{4}}[-/.]')
                THEN try_cast(regexp_replace(cell, '^(\d+)\.(\d+)\.', '\1-\2-') AS TIMESTAMPTZ)::TIMESTAMP
            WHEN regexp_matches(cell, '^\d{{8}}$') THEN try_strptime(cell, '%Y%m%d')
            WHEN dated THEN coalesce(
                {_strptime("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")},
                try_strptime(words, ['%b %Y', '%B %Y', '%d %b %Y:%H:%M:%S'])
            ) END,
        CASE WHEN dated THEN {_strptime("%d %m %Y")} END,
        CASE WHEN dated THEN {_strptime("%m %d %Y")} END
    FROM (
        SELECT cell, try_cast(cell AS DOUBLE) AS serial,
            regexp_matches(cell, '^\w\w?\D.*\d{{4}}|^\pL.*\d{{4}}') AS dated,
            CASE WHEN dated THEN trim(regexp_replace(
                regexp_replace(cell, '^(\d*)(\pL{{3,9}})(\d{{4}})', '\1 \2 \3'), '[-/., ]+', ' ', 'g'
            )) END AS words
        FROM batch
    )
"""


def day_comes_first(column: pa.Array, missing: pa.Array) -> bool | None:
    """What the cells that can be read in only one order say, if they agree."""
    if column.type != pa.string() or not len(column):
        return None
    _, day_first, month_first = query(_READINGS, {"cell": as_texts(column, missing)})
    by_day = pc.and_(day_first.is_valid(), month_first.is_null()).true_count > 0
    by_month = pc.and_(month_first.is_valid(), day_first.is_null()).true_count > 0
    return by_day if by_day != by_month else None


@dataclass(frozen=True)
class DateReader:
    missing: pa.Array
    day_first: bool | None = None

    def __call__(self, column: pa.Array) -> tuple[pa.Array, Faults]:
        column = plain(column)
        if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
            return column.cast(pa.timestamp("us"), safe=False), {}
        encoded = as_texts(column, self.missing).dictionary_encode(null_encoding="encode")
        dates, day_first, month_first = query(_READINGS, {"cell": encoded.dictionary})
        ambiguous = np.zeros(len(dates), bool)
        either = np.asarray(pc.coalesce(day_first, month_first).is_valid())
        if self.day_first is None:
            ambiguous = np.asarray(pc.not_equal(day_first, month_first).fill_null(False))
            dates = pc.if_else(ambiguous, None, pc.coalesce(dates, day_first, month_first))
        else:
            dates = pc.coalesce(dates, day_first if self.day_first else month_first)
        unread = np.asarray(pc.and_(dates.is_null(), encoded.dictionary.is_valid())) & ~ambiguous
        rows = encoded.indices.to_numpy()
        faults = {NOT_A_DATE: unread & ~either, _OTHER_ORDER: unread & either, _AMBIGUOUS: ambiguous}
        return dates.take(rows), {cause: mask[rows] for cause, mask in faults.items() if mask.any()}
