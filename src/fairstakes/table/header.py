"""Finding the header: it is the row that holds the columns asked for."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence

from fairstakes.errors import DataError

HEADER_ROWS = 100
_WORDS = re.compile(r"""'[^']*'|"((?:[^"]|"")+)"|([^\W\d]\w*)""")


def name_key(name: str) -> str:
    """Names match whatever their letter case, and a space matches an underscore."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


class Wanted:
    """The names that each field could be asking for: its whole value, or a word of its expression."""

    def __init__(self, values: Iterable[str]) -> None:
        self._options = [
            {name_key(value), *(name_key(a or b) for a, b in _WORDS.findall(value))} - {""}
            for value in set(values)
        ]

    def share(self, row: Iterable[str]) -> float:
        """The share of the fields that name a cell of this row."""
        keys = set(map(name_key, row))
        return sum(not keys.isdisjoint(options) for options in self._options) / max(len(self._options), 1)

    def best_share(self, rows: Iterable[Iterable[str]]) -> float:
        best = 0.0
        for row in rows:
            if (best := max(best, self.share(row))) == 1:
                break
        return best


def filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def find_header(
    name: str, rows: Sequence[Sequence[str]], wanted: Wanted, columns: Sequence[str] | None
) -> tuple[list[str], int, str]:
    """The columns' names, the count of rows above the data, and those facts in words."""
    rows = rows[:HEADER_ROWS]
    widest = max(map(filled, rows), default=0)
    if not widest:
        raise DataError(f"{name} is empty. Give a file with a header and rows of data.")
    best, rank = 0, (-1.0, False)
    for index, row in enumerate(rows):
        # Among equals, a row as full as the table beats a title.
        if (found := (wanted.share(row), 2 * filled(row) > widest)) > rank:
            best, rank = index, found
        if rank == (1, True):
            break
    if columns is None or rank[0] > 0.5:
        return [cell.strip() for cell in rows[best]], best + 1, f"header in row {best + 1}"
    start = next(index for index, row in enumerate(rows) if 2 * filled(row) > widest)
    if not widest <= len(columns) <= max(map(len, rows)):
        raise DataError(
            f"{name} has {widest} columns, but the columns setting names {len(columns)}. Name each one once."
        )
    return list(columns), start, f"no header, data from row {start + 1}"


class Names:
    """A table's columns, looked up by name."""

    def __init__(self, table: str, names: Sequence[str]) -> None:
        self._table, self._names = table, names
        self._places: dict[str, list[int]] = {}
        for place, name in enumerate(names):
            self._places.setdefault(name_key(name), []).append(place)

    def __contains__(self, name: str) -> bool:
        return name_key(name) in self._places

    def place(self, name: str, setting: str) -> int:
        places = self._places.get(name_key(name))
        if not places:
            raise self.unknown(name, setting)
        if len(places) > 1:
            raise DataError(
                f"{setting}: {self._table} has {len(places)} columns named {name!r} (columns "
                f"{' and '.join(str(place + 1) for place in places)}). Rename all but one."
            )
        return places[0]

    def closest(self, name: str) -> str | None:
        close = difflib.get_close_matches(name_key(name), self._places, n=1, cutoff=0.75)
        return self._names[self._places[close[0]][0]] if close else None

    def unknown(self, name: str, setting: str) -> DataError:
        if close := self.closest(name):
            fix = f"Write {close!r} if that is meant."
        else:
            shown = ", ".join(repr(name[:40]) for name in self._names[:20]) + ", …" * (len(self._names) > 20)
            fix = f"Its columns are {shown}. If it has no header, name them in the columns setting."
        return DataError(f"{setting}: {self._table} has no column {name!r}. {fix}")
