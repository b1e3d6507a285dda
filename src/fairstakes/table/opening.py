"""Opening files or a data frame as a table of the fields asked for."""

import glob
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from fairstakes.errors import DataError
from fairstakes.table.delimited import Delimited
from fairstakes.table.grid import Grid
from fairstakes.table.header import Wanted
from fairstakes.table.part import WHERE, Part, reading
from fairstakes.table.request import Batch, Coded, Field, Source
from fairstakes.table.typed import Frame, Parquet

__all__ = ["Batch", "Coded", "Field", "Part", "Source", "Table", "open_table"]


@dataclass(frozen=True)
class Table:
    """Files, or a frame, bound to the fields asked for."""

    paths: tuple[Path, ...]
    parts: tuple[Part, ...]

    @property
    def types(self) -> Mapping[str, dict[str, str]]:
        """For each field, the settled type of each column that it reads. Pass it back as `Field.types`."""
        return {key: types for key, types in self.parts[0].types.items() if key != WHERE}

    @property
    def inputs(self) -> Mapping[str, tuple[str, ...]]:
        """For each field, the columns that it reads as numbers, by their names in `Batch.inputs`."""
        return {key: names for key, names in self.parts[0].inputs.items() if key != WHERE}


def open_table(
    source: Source, fields: Mapping[str, Field], *, where: Field | None = None, lenient: bool = False
) -> Table:
    """Find each file's header and check every field against it. Rows are read later, by `Part.batches`.

    A cell that cannot be read raises `DataError`, unless `where` excludes its row. With `lenient` it becomes
    a missing value, and `Batch.problems` says why.
    """
    fields = {**fields, WHERE: where} if where else dict(fields)
    if not isinstance(source.data, tuple | list):
        with reading(Frame.name):
            return Table((), (Part(Frame(source.data), source, fields, lenient=lenient),))
    paths, parts = find_files(source.data), []
    wanted = Wanted(field.value for field in fields.values())
    for path in paths:
        with reading(path.name):
            parts.append(Part(_grid(path, source, wanted), source, fields, lenient=lenient))
    first, *others = parts
    if unlike := {key for part in others for key in part.in_percent ^ first.in_percent}:
        typical = first.typical(unlike)
        for part in others:
            part.check_percentages(typical, first.in_percent, first.name)
    return Table(paths, tuple(parts))


def find_files(patterns: Iterable[str | Path]) -> tuple[Path, ...]:
    """Each file once, in sorted order."""
    found: dict[Path, Path] = {}
    for pattern in patterns:
        path = Path(pattern).expanduser()
        if path.exists() and not path.is_file():
            raise DataError(f"{path} is not a plain file. For a folder, give a pattern such as {path}/*.csv.")
        # Only the part of the path that does not exist is a pattern: a folder's name may hold brackets.
        folder = next(parent for parent in (path, *path.parents) if parent.exists())
        inner = glob.glob(str(path.relative_to(folder)), root_dir=folder, recursive=True)  # noqa: PTH207
        matches = [path] if folder == path else [folder / name for name in inner]
        # Excel keeps a lock file, ~$name.xlsx, beside a workbook that is open.
        files = [match for match in matches if match.is_file() and not match.name.startswith("~$")]
        if not files:
            raise DataError(f"{path}: no such file. Check the path; in a study it is relative to the study.")
        found |= {file.resolve(): file for file in files}
    if not found:
        raise DataError("No data was given. Set data.path, or pass --data.")
    return tuple(sorted(found.values()))


def _grid(path: Path, source: Source, wanted: Wanted) -> Grid:
    with path.open("rb") as file:
        signature = file.read(4)
    if signature == b"PAR1":
        return Parquet(path)
    if signature in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        from fairstakes.table.workbook import Workbook

        return Workbook(path, source, wanted)
    return Delimited(path, source, wanted, zipped=signature.startswith(b"\x1f\x8b"))
