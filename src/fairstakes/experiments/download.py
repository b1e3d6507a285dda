"""Fetching a data set from the UCI Machine Learning Repository, once, and checking it."""

import hashlib
import io
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import pooch

from fairstakes.errors import DataError
from fairstakes.table.opening import Field, Source, open_table


@dataclass(frozen=True)
class Checksum:
    sha256: str

    def matches(self, path: Path) -> bool:
        return hashlib.sha256(path.read_bytes()).hexdigest() == self.sha256


@dataclass(frozen=True)
class Counts:
    """The published number of rows, and of ones in a column: the check for a file with no known checksum."""

    rows: int
    column: str
    ones: int

    def matches(self, path: Path) -> bool:
        rows = ones = 0
        try:
            (part,) = open_table(Source((path,)), {"counted": Field(self.column, "number", "outcome")}).parts
            for batch in part.batches(self.rows):
                rows += batch.size
                ones += (batch.columns["counted"] == 1).sum()
        except DataError:
            return False
        return (rows, ones) == (self.rows, self.ones)


@dataclass(frozen=True)
class Archive:
    url: str
    member: str
    check: Checksum | Counts


ARCHIVES = {
    "adult": Archive(
        "https://archive.ics.uci.edu/static/public/2/adult.zip",
        "adult.data",
        Checksum("5b00264637dbfec36bdeaab5676b0b309ff9eb788d63554ca0a249491c86603d"),
    ),
    "taiwan": Archive(
        "https://archive.ics.uci.edu/static/public/350/default+of+credit+card+clients.zip",
        "default of credit card clients.xls",
        Counts(rows=30_000, column="default payment next month", ones=6_636),
    ),
}


def fetch(dataset: str) -> Path:
    """The checked file, in the user's cache folder. A copy there that fails the check is fetched again."""
    archive = ARCHIVES[dataset]
    kept = Path(pooch.os_cache("fairstakes"), archive.member)
    if kept.is_file() and archive.check.matches(kept):
        return kept
    fix = f'Get {archive.url} another way, unzip it, and pass --data "{archive.member}".'
    packed = io.BytesIO()
    try:
        pooch.HTTPDownloader(timeout=30)(archive.url, packed, None)
    except OSError as error:
        cause = getattr(error, "response", None)
        reason = "no connection" if cause is None else f"the server answered {cause.status_code}"
        raise DataError(f"Could not download the {dataset} data: {reason}. {fix}") from error
    try:
        kept.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=kept.parent) as folder, zipfile.ZipFile(packed) as unpacked:
            draft = Path(unpacked.extract(archive.member, folder))
            if not archive.check.matches(draft):
                raise DataError(f"The downloaded {archive.member} is not the published one. {fix}")
            draft.replace(kept)
    except (zipfile.BadZipFile, zlib.error, KeyError) as error:
        raise DataError(f"The download is not a zip file that holds {archive.member}. {fix}") from error
    except OSError as error:
        raise DataError(f"Could not write to {kept.parent}: {error.strerror}. {fix}") from error
    return kept
