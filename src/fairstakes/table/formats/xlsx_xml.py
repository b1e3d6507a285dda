"""What an xlsx file's XML says that its cells' values do not."""

import io
import re
import zipfile
from pathlib import PurePosixPath
from xml.etree import ElementTree

_FORMULA = re.compile(rb'<c r="([A-Z]+)(\d+)"([^>]*)><f\b[^>]*?(?:/>|>[^<]*</f>)(?:<v>([^<]*))?')
_ERROR = re.compile(rb'(t="e"[^>]*>(?:<f\b[^>]*?(?:/>|>[^<]*</f>))?<v>)#[^<]*')


def uncalculated(content: bytes, sheet: str) -> dict[int, str]:
    """For each column, counted from 0, that has formulas with no result: the first such cell, as "D2".

    A program that writes formulas without calculating them stores no result, or stores 0 for all of them and
    asks the spreadsheet to calculate on opening.
    """
    if not content.startswith(b"PK"):
        return {}
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return {}
        book = archive.read("xl/workbook.xml")
        cells = archive.read(_sheet_path(archive, book, sheet))
    if b"<f>" not in cells and b"<f " not in cells:
        return {}
    empty: dict[bytes, bytes] = {}
    zero: dict[bytes, bytes] = {}
    calculated = set()
    for letters, row, attributes, result in _FORMULA.findall(cells):
        if not result and b't="str"' not in attributes:
            empty.setdefault(letters, row)
        elif result == b"0":
            zero.setdefault(letters, row)
        else:
            calculated.add(letters)
    if re.search(rb'fullCalcOnLoad="(1|true)"', book):
        empty |= {letters: row for letters, row in zero.items() if letters not in calculated}
    return {_column_number(letters): (letters + row).decode() for letters, row in empty.items()}


def with_plain_errors(content: bytes) -> bytes:
    """The workbook with #N/A for every error, since the parser does not know newer ones such as #SPILL!."""
    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as archive, zipfile.ZipFile(copy, "w") as rewritten:
        for name in archive.namelist():
            rewritten.writestr(name, _ERROR.sub(rb"\1#N/A", archive.read(name)))
    return copy.getvalue()


def _sheet_path(archive: zipfile.ZipFile, book: bytes, sheet: str) -> str:
    entry = next(
        one for one in ElementTree.fromstring(book).iterfind(".//{*}sheet") if one.get("name") == sheet
    )
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(one.attrib["Target"] for one in links if one.get("Id") == link)
    return str(PurePosixPath("/xl") / target).lstrip("/")


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(letters[::-1])) - 1
