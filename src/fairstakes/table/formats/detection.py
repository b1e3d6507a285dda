"""Telling a file's form from its first bytes, whatever its name."""

import re
import zipfile
from pathlib import Path, PurePosixPath

from fairstakes.errors import DataError
from fairstakes.table.formats.delimited import Delimited
from fairstakes.table.formats.packing import Packed
from fairstakes.table.formats.parquet import Parquet
from fairstakes.table.grid import Grid
from fairstakes.table.header import Wanted
from fairstakes.table.request import Source

_STATISTICAL = {
    "SAS": rb"\0{12}\xc2\xea\x81\x60",
    "SAS transport": rb"HEADER RECORD\*{7}LIB",
    "Stata": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    "SPSS": rb"\$FL[23]",
}
_READ = {"Parquet": rb"PAR1", "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0", **_STATISTICAL}
_NOT_READ = {
    "an ARFF file": rb"(?i)(\s*%[^\n]*\n)*\s*@relation\s",
    "JSON": rb'\s*(\[\s*)?\{\s*"',
    "XML or HTML": rb"(?i)\s*<(\?xml|!doctype|html|table)",
    "a PDF": rb"%PDF-",
    "a SQLite database": rb"SQLite format 3",
    "a DuckDB database": rb"(?s).{8}DUCK.\0\0\0",
    "an Access database": rb"\0\x01\0\0Standard ",
    "an Arrow or Feather file": rb"ARROW1\0|FEA1",
    "an ORC file": rb"ORC[\0-\x08\x0a\x11]",
    "an Avro file": rb"Obj\x01",
    "an R data file": rb"RD[XA][23]\n|X\n\0\0\0",
    "an HDF5 file": rb"\x89HDF",
    "a Python pickle": rb"\x80[\x02-\x05]",
    "an SPSS portable file": rb"(?s).{40}ASCII SPSS PORT FILE",
    "a tar archive": rb"(?s).{257}ustar",
    "a bzip2 archive": rb"BZh\d1AY",
    "an xz archive": rb"\xfd7zXZ",
    "a Zstandard archive": rb"\x28\xb5\x2f\xfd",
    "a 7-Zip archive": rb"7z\xbc\xaf",
    "a RAR archive": rb"Rar!\x1a",
}


def open_grid(path: Path, source: Source, wanted: Wanted) -> Grid:
    packed = _packing(path)
    with packed.open() as file:
        start = file.read(2**15).removeprefix(b"\xef\xbb\xbf")
    if unread := _form(start, _NOT_READ):
        fix = "Unpack it" if unread.endswith("archive") else "Save the table as CSV or Parquet"
        raise DataError(f"{path.name} is {unread}, which fairstakes does not read. {fix}.")
    form = _form(start, _READ)
    if form is None:
        return Delimited(packed, source, wanted)
    if packed.gzipped or packed.member:
        raise DataError(f"{path.name} holds a {form} file, but only text is read while packed. Unpack it.")
    if form == "Parquet":
        return Parquet(path)
    if form == "workbook":
        from fairstakes.table.formats.workbook import Workbook

        return Workbook(path, source, wanted)
    from fairstakes.table.formats.statistical import StatisticalFile

    return StatisticalFile(path, source, form)


def _form(start: bytes, signatures: dict[str, bytes]) -> str | None:
    return next((form for form, signature in signatures.items() if re.match(signature, start)), None)


def _packing(path: Path) -> Packed:
    with path.open("rb") as file:
        start = file.read(4)
    if start != b"PK\x03\x04":
        return Packed(path.absolute(), gzipped=start.startswith(b"\x1f\x8b"))
    with zipfile.ZipFile(path) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
    if {"[Content_Types].xml", "mimetype"} & {member.filename for member in members}:
        return Packed(path.absolute())
    if any(member.flag_bits & 1 for member in members):
        raise DataError(f"{path.name} is a zip with a password. Unpack it.")
    # macOS adds a hidden file for each one that it zips.
    names = [member.filename for member in members if not PurePosixPath(member.filename).name.startswith(".")]
    tables = [name for name in names if name.lower().endswith((".csv", ".tsv"))] or names
    if len(tables) != 1:
        shown = ", ".join(tables[:5]) + ", …" * (len(tables) > 5)
        raise DataError(
            f"{path.name} is a zip of {len(tables)} files ({shown}). Unpack it, and give the data's path."
        )
    return Packed(path.absolute(), member=tables[0])
