"""From paths, folders and patterns to the files that hold a table."""

import glob
from collections.abc import Iterable
from pathlib import Path

from fairstakes.errors import DataError

_PARQUET = (".parquet", ".parq", ".pq")


def find_files(patterns: Iterable[str | Path]) -> tuple[Path, ...]:
    """Each file once, in sorted order. A folder stands for the Parquet files in it, at any depth."""
    found: dict[Path, Path] = {}
    for pattern in patterns:
        path = Path(pattern).expanduser()
        if path.is_dir():
            files = [file for file in _matches(path, Path("**/*")) if file.suffix.lower() in _PARQUET]
            if not files:
                raise DataError(
                    f"{path} is a folder with no Parquet files. Give a pattern such as {path}/*.csv."
                )
        elif path.exists():
            if not path.is_file():
                raise DataError(f"{path} is not a plain file. Save the data in one, and give its path.")
            files = [path]
        else:
            # Only the part of the path that does not exist is a pattern: a folder's name may hold brackets.
            folder = next(parent for parent in path.parents if parent.exists())
            files = _matches(folder, path.relative_to(folder))
        if not files:
            raise DataError(f"{path}: no such file. Check the path; in a study it is relative to the study.")
        found |= {file.resolve(): file for file in files}
    if not found:
        raise DataError("No data was given. Set data.path, or pass --data.")
    return tuple(sorted(found.values()))


def _matches(folder: Path, pattern: Path) -> list[Path]:
    # Spark keeps unfinished files under _temporary, and Excel a lock file ~$name.xlsx. glob skips dots itself.
    skipped = ("~$",) if any(part.startswith("_") for part in pattern.parts) else ("~$", "_")
    names = map(Path, glob.glob(str(pattern), root_dir=folder, recursive=True))  # noqa: PTH207
    wanted = (
        name for name in names if not any(part.startswith(skipped) and "=" not in part for part in name.parts)
    )
    files = [folder / name for name in wanted if (folder / name).is_file()]
    if len(files) > 1 and (folder / "_delta_log").is_dir():
        raise DataError(
            f"{folder} is a Delta table, whose files include rows that were since changed or deleted. "
            "Export its current rows as Parquet or CSV."
        )
    return files
