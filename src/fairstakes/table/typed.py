"""Tables whose columns come with names and types: Parquet files and data frames."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from fairstakes.errors import InputError
from fairstakes.table.cells import plain
from fairstakes.table.grid import HEAD_ROWS, block


class Parquet:
    trusts_point = True
    stored: frozenset[int] = frozenset()

    def __init__(self, path: Path) -> None:
        self.name, self._path = path.name, path.absolute()
        self.description = f"{self.name}: Parquet."
        with self._open() as file:
            schema = file.schema_arrow
            texts = [field.name for field in schema if _is_text(field.type)]
            first = next(file.iter_batches(HEAD_ROWS, columns=texts, use_threads=False), None)
        found = {} if first is None else dict(zip(first.schema.names, first.columns, strict=True))
        self.names = schema.names
        self._head = [plain(found.get(field.name, pa.nulls(0, field.type))) for field in schema]

    def _open(self, **options: Any) -> Any:
        from pyarrow.parquet import ParquetFile

        # A small buffer keeps memory flat however large a row group is.
        return ParquetFile(self._path, buffer_size=2**16, pre_buffer=False, **options)

    def head(self) -> Sequence[pa.Array]:
        return self._head

    def _repeats(self, place: int) -> bool:
        return (
            2 * len(self._head[place].unique()) < len(self._head[place]) if len(self._head[place]) else False
        )

    def blocks(self, places: Sequence[int], rows: int) -> Iterator[pa.RecordBatch]:
        names, done = [self.names[place] for place in places], 0
        # Labels are quickest read as they are stored, in a dictionary; for ids that would grow without end.
        labels = [self.names[place] for place in places if self._repeats(place)]
        with self._open(read_dictionary=labels) as file:
            for batch in file.iter_batches(rows, columns=names, use_threads=False):
                yield block([batch[name] for name in names], places, done + 1, batch.num_rows)
                done += batch.num_rows


class Frame:
    trusts_point = True
    stored: frozenset[int] = frozenset()
    name = "the data frame"
    description = "A data frame."

    def __init__(self, frame: Any) -> None:
        self._pandas = hasattr(frame, "iloc") and hasattr(frame, "columns")
        if self._pandas:
            levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
            self._frame = frame.reset_index(levels) if levels else frame
            self.names = list(map(str, self._frame.columns))
        elif hasattr(frame, "__arrow_c_stream__") and not hasattr(frame, "dtype"):
            self._frame = pa.table(frame)
            self.names = self._frame.column_names
        else:
            raise InputError(
                f"data: a {type(frame).__name__} is not a table. Give a path, or a pandas, Polars or Arrow "
                "frame (collect a lazy one first)."
            )

    def _columns(self, places: Sequence[int], start: int, stop: int) -> list[pa.Array]:
        if not self._pandas:
            return [self._frame.column(place)[start:stop].combine_chunks() for place in places]
        rows = self._frame.iloc[start:stop, list(places)]
        return [_from_pandas(column) for _, column in rows.items()]

    def head(self) -> Sequence[pa.Array]:
        return self._columns(range(len(self.names)), 0, HEAD_ROWS)

    def blocks(self, places: Sequence[int], rows: int) -> Iterator[pa.RecordBatch]:
        for start in range(0, len(self._frame), rows):
            stop = min(start + rows, len(self._frame))
            yield block(self._columns(places, start, stop), places, start + 1, stop - start)


def _from_pandas(column: Any) -> pa.Array:
    try:
        array = pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # numbers beside words, say
        array = pa.array(column.astype(object).map(str, na_action="ignore"), pa.string(), from_pandas=True)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def _is_text(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return kind in (pa.string(), pa.large_string(), pa.string_view())
