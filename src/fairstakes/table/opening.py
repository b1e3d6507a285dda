"""Opening files or a data frame as a table of the fields asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from fairstakes.table import column_types
from fairstakes.table.cells import missing_words
from fairstakes.table.formats.detection import open_grid
from fairstakes.table.formats.frames import Frame
from fairstakes.table.grid import Grid
from fairstakes.table.header import Names, Wanted, name_key
from fairstakes.table.paths import find_files
from fairstakes.table.request import Batch, Coded, Field, Source
from fairstakes.table.streaming import WHERE, Part, Version, reading

__all__ = ["Batch", "Coded", "Field", "Part", "Source", "Table", "open_table"]

# Notes on how a column is written come from this many files at most.
_FILES_NOTED = 8


class _Survey:
    """What each column holds: one answer for all the files."""

    def __init__(self, grids: Sequence[Grid], source: Source) -> None:
        self._named = [(grid, Names(grid.name, grid.names)) for grid in grids]
        self._missing = missing_words(source.missing)
        self._found: dict[str, str] = {}

    def __call__(self, name: str) -> str:
        if (key := name_key(name)) not in self._found:
            heads = (
                grid.head([names.place(name, "data")])[0] for grid, names in self._named if name in names
            )
            self._found[key] = column_types.held_in(heads, self._missing)
        return self._found[key]


@dataclass(frozen=True)
class Table:
    """Files, or a frame, bound to the fields asked for."""

    paths: tuple[Path, ...]
    parts: tuple[Part, ...]
    _survey: _Survey | None = None

    @cached_property
    def types(self) -> Mapping[str, dict[str, str]]:
        """For each field, the settled type of each column that it reads. Pass it back as `Field.types`."""
        notes = [part.notes() for part in self.parts[:_FILES_NOTED]] if self._survey else []
        settled = {}
        for key in self.inputs:
            field, formula = self.parts[0].fields[key], self.parts[0].binding.formulas[key]
            types = settled[key] = dict(field.types or {})
            for name in (use.name for use in formula.uses if field.types is None):
                holds = self._survey(name) if self._survey else column_types.UNKNOWN
                # Words that the expression expects may lie below the first rows.
                holds = "mixed" if holds == "number" and formula.expects_words(name) else holds
                types[name] = column_types.joined(
                    holds, {n for found in notes for n in found.get((key, name), ())}
                )
        return settled

    @cached_property
    def inputs(self) -> Mapping[str, tuple[str, ...]]:
        """For each field, the columns that it reads as numbers, by their names in `Batch.inputs`."""
        return {
            key: tuple(use.name for use in views if use.reading == "number")
            for key, views in self.parts[0].binding.views.items()
            if key != WHERE
        }


def open_table(
    source: Source, fields: Mapping[str, Field], *, where: Field | None = None, lenient: bool = False
) -> Table:
    """Find each file's header and check every field against it. Rows are read later, by `Part.batches`.

    Parameters
    ----------
    source
        The files or the frame, and the settings for reading them.
    fields
        What to read from each row, by key.
    where
        A condition for the rows to keep.
    lenient
        By default a cell that cannot be read raises `DataError`, unless `where` excludes its row. If lenient, it
        becomes a blank and `Batch.problems` says why; and no row's value is inferred from other rows.

    Returns
    -------
    Table
    """
    fields = {**fields, WHERE: where} if where else dict(fields)
    paths = find_files(source.data) if isinstance(source.data, tuple | list) else ()
    wanted = Wanted(field.value for field in fields.values())
    opened: list[tuple[Grid, Version | None]] = []
    for path in paths:
        with reading(path.name):
            version = Version.of(path)
            opened.append((open_grid(path, source, wanted), version))
    if not paths:
        with reading(Frame.name):
            opened.append((Frame(source.data), None))
    survey = None if lenient else _Survey([grid for grid, _ in opened], source)
    first, *others = parts = tuple(Part(*pair, source, fields, survey) for pair in opened)
    if unlike := {key for part in others for key in part.in_percent ^ first.in_percent}:
        typical = first.typical(unlike)
        for part in others:
            part.check_percentages(typical, first.in_percent, first.name)
    return Table(paths, parts, survey)
