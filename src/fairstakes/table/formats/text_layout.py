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


def fitted_names(
    names: list[str], rows: list[list[str]], *, commas_may_group: bool
) -> tuple[list[str], bool]:
    """A name for each column of the rows, and whether the first holds row names, as R writes them."""
    width = len(names)
    usual = Counter(map(len, rows)).most_common(1)[0][0] if rows else width
    # A separator at the end of the header alone, or of each row alone, adds no column.
    if not filled(names[usual:]) and not any(filled(row[width:]) for row in rows):
        return [*names, *[""] * usual][:usual], False
    if any(len(row) != width + 1 for row in rows) or len({row[0] for row in rows}) < len(rows):
        return names, False
    # An unquoted 1,200 in every row also makes the rows one longer.
    pairs = ((f"{row[n]},{row[n + 1]}" for row in rows) for n in range(commas_may_group * width))
    if any(all(map(_SPLIT_NUMBER.fullmatch, cells)) for cells in pairs):
        return names, False
    return ["", *names], True
