"""How a text file is laid out: its separator, and how its header lines up with its rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from fairstakes.table.header import Wanted, filled

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_SPLIT_NUMBER = re.compile(r"\D?\D?\d{1,3},\d{3}(\.\d+)?")


def split_rows(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    lines = (line.strip() for line in lines) if separator == " " else lines
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def separator(lines: list[str], wanted: Wanted) -> str:
    """The separator that shows the columns asked for; among equals, the one that gives most rows one width."""
    text = "".join(lines)
    marks = [mark for mark in SEPARATORS if mark in text or mark == ","]

    def merit(mark: str) -> tuple[float, float]:
        try:
            rows = list(split_rows(lines, mark))
        except csv.Error:
            return 0, 0
        share = wanted.best_share(rows)
        agreeing = max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
        # Spaces also stand inside values and titles, so they count for less.
        return share if share > 0.5 else 0, agreeing / 2 if mark == " " else agreeing

    return max(marks, key=merit) if len(marks) > 1 else marks[0]


def fitted_names(names: list[str], rows: list[list[str]]) -> list[str]:
    """The header's names, less or plus a blank one where a separator ends the header alone or each row alone."""
    usual = Counter(map(len, rows)).most_common(1)[0][0] if rows else len(names)
    if not filled(names[usual:]) and not any(filled(row[len(names) :]) for row in rows):
        return [*names, *[""] * usual][:usual]
    return names


def has_row_names(width: int, rows: list[list[str]], lines: list[str], separator: str) -> bool:
    """Whether each row starts with a name of its own that the header has no place for, as R writes them."""
    if not rows or any(len(row) != width + 1 for row in rows) or len({row[0] for row in rows}) < len(rows):
        return False
    if all(line.startswith('"') for line in lines):
        return True
    if separator != ",":
        return len(rows) > 1
    # An unquoted 1,200 or "Smith, Ann" in every row also makes the rows one longer.
    pairs = ((f"{row[n]},{row[n + 1]}" for row in rows) for n in range(width))
    split = any(", " in line for line in lines) or any(
        all(map(_SPLIT_NUMBER.fullmatch, cells)) for cells in pairs
    )
    return len(rows) > 1 and not split and all(row[0].isdecimal() for row in rows)
