"""The bytes of a file that may be gzipped, or inside a zip."""

import gzip
import zipfile
from pathlib import Path
from typing import IO, NamedTuple, cast


class Packed(NamedTuple):
    path: Path
    gzipped: bool = False
    member: str | None = None

    def open(self) -> IO[bytes]:
        if self.member:
            # The member keeps the file open after the archive is closed.
            with zipfile.ZipFile(self.path) as archive:
                return archive.open(self.member)
        return cast("IO[bytes]", gzip.open(self.path)) if self.gzipped else self.path.open("rb")

    def tail(self, size: int) -> bytes:
        """The last bytes. A packed file is read through to find them."""
        with self.open() as file:
            if not (self.gzipped or self.member):
                file.seek(max(self.path.stat().st_size - size, 0))
            last = b""
            while piece := file.read(2**20):
                last = (last + piece)[-size:]
        return last
