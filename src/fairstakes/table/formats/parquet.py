"""Parquet files, with the columns that their folders' names give, as in year=2026/part-0.parquet."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from fairstakes.table.grid import HEAD_ROWS, block
from fairstakes.table.header import name_key

_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


class Parquet:
    usual_mark: str | None = "."

    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        folders = list(takewhile(lambda name: "=" in name[1:], self._path.parent.parts[::-1]))[::-1]
        self.name = "/".join([*folders, path.name])
        with self._open() as file:
            schema = file.schema_arrow
        self._stored, own = schema.names, set(map(name_key, schema.names))
        pairs = (map(unquote, folder.split("=", 1)) for folder in folders)
        partition = {name: value for name, value in pairs if name_key(name) not in own}
        self._values = [None if value == _NO_VALUE else value for value in partition.values()]
        self.names = [*self._stored, *partition]
        self.written = frozenset(place for place, field in enumerate(schema) if _is_text(field.type))
        self._from_pandas = any(b"pandas." in b"".join((field.metadata or {}).values()) for field in schema)
        self._heads: dict[int, pa.Array] = {}

    @property
    def description(self) -> str:
        extra = ", ".join(self.names[len(self._stored) :])
        return f"{self.name}: Parquet{f', with {extra} from its folder' if extra else ''}."

    def _open(self, **options: Any) -> Any:
        from pyarrow.parquet import ParquetFile

        # A small buffer keeps memory flat however large a row group is. In nanoseconds, 9999 would wrap round.
        return ParquetFile(
            self._path, buffer_size=2**16, pre_buffer=False, coerce_int96_timestamp_unit="us", **options
        )

    def head(self, places: Sequence[int]) -> list[pa.Array]:
        if unread := sorted(set(places) - self._heads.keys()):
            first = next(self._blocks(unread, HEAD_ROWS, []), None)
            self._heads |= {place: first[str(place)] if first else pa.nulls(0) for place in unread}
        return [self._heads[place] for place in places]

    def blocks(self, places: Sequence[int], rows: int) -> Iterator[pa.RecordBatch]:
        texts = sorted(self.written.intersection(places))
        # Labels are quickest read as they are stored, in a dictionary; for ids that would grow without end.
        repeating = [
            p for p, head in zip(texts, self.head(texts), strict=True) if 2 * len(head.unique()) < len(head)
        ]
        return self._blocks(places, rows, [self.names[place] for place in repeating])

    def _blocks(self, places: Sequence[int], rows: int, labels: list[str]) -> Iterator[pa.RecordBatch]:
        if self._from_pandas:
            _register_pandas_types()
        width, done = len(self._stored), 0
        names = list(dict.fromkeys(self.names[place] for place in places if place < width))
        with self._open(read_dictionary=labels) as file:
            for batch in file.iter_batches(rows, columns=names, use_threads=False):
                columns = [
                    batch.column(batch.schema.names.index(self.names[place]))
                    if place < width
                    else pa.repeat(pa.scalar(self._values[place - width], pa.string()), batch.num_rows)
                    for place in places
                ]
                yield block(columns, places, done + 1, batch.num_rows)
                done += batch.num_rows


def _register_pandas_types() -> None:
    """Arrow knows periods and intervals only once pandas has handed it one."""
    import pandas as pd

    pa.array(pd.period_range("2026-01", periods=1, freq="M").array)


def _is_text(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return kind in (pa.string(), pa.large_string(), pa.string_view())
