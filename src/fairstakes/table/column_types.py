"""What a study settles about each column, so that later rows are read without looking at their neighbours.

A type is what the column holds: "number", "mixed" (numbers and words), "text", "date", "boolean" or "unknown".
Notes on how it was written may follow, after commas: "percent", "fraction", "decimal point", "decimal comma",
"day first", "month first" and "32-bit".
"""

from collections.abc import Callable, Iterable, Mapping

import pyarrow as pa
import pyarrow.compute as pc

from fairstakes.table.cells import as_texts, plain
from fairstakes.table.dates import LOOKS_LIKE_DATE
from fairstakes.table.grid import HEAD_ROWS
from fairstakes.table.numerals import look_like_numbers

UNKNOWN = "unknown"
MARKS = {"decimal point": ".", "decimal comma": ","}
ORDERS = {"day first": True, "month first": False}


def base(column_type: str) -> str:
    return column_type.partition(",")[0]


def settled(types: Mapping[str, str] | None) -> Callable[[str], str]:
    """What each column holds, by its name."""
    return lambda name: base((types or {}).get(name, UNKNOWN))


def notes(column_type: str) -> set[str]:
    return set(column_type.split(", ")[1:])


def joined(holds: str, found: set[str]) -> str:
    """A type with its notes, less those on which files disagree."""
    disputed = [note for pair in (MARKS, ORDERS) if found >= pair.keys() for note in pair]
    return ", ".join([holds, *sorted(found.difference(disputed))])


def held_in(heads: Iterable[pa.Array], missing: pa.Array) -> str:
    """What a column holds, from the first rows of one file after another."""
    cells: list[pa.Array] = []
    for head in map(plain, heads):
        if pa.types.is_timestamp(head.type) or pa.types.is_date(head.type):
            return "date"
        cells.append(as_texts(head, missing).drop_null())
        if sum(map(len, cells)) >= HEAD_ROWS:
            break
    # Each distinct value counts once, so that many rows of "pending" do not outvote the amounts.
    texts = pa.concat_arrays(cells).unique()
    if not len(texts):
        return UNKNOWN
    if pc.is_in(pc.utf8_lower(texts), pa.array(["true", "false"])).false_count == 0:
        return "boolean"
    if 2 * pc.match_substring_regex(texts, LOOKS_LIKE_DATE).true_count >= len(texts):
        return "date"
    numbers = look_like_numbers(texts).sum()
    return "number" if numbers == len(texts) else "mixed" if 2 * numbers >= len(texts) else "text"
