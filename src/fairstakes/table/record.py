"""One record read as a batch of one row, quickly enough for a service."""

import math
import re
import threading
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from fairstakes.table import sandbox
from fairstakes.table.binding import Binding
from fairstakes.table.column_readers import Reader, TextReader
from fairstakes.table.formats.frames import Record
from fairstakes.table.labels import fold
from fairstakes.table.numerals import NumberReader
from fairstakes.table.request import Batch, Coded, Field, Source
from fairstakes.table.streaming import batch_of

_PLAIN_LABEL = re.compile(r"[^.:\s\0]([^.:\0]*[^.:\s\0])?")
_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,15}(\.[0-9]+)?")
_SQL_TYPES = {"number": "DOUBLE", "flag": "BOOLEAN", "date": "TIMESTAMP", "other date": "TIMESTAMP"}
_MOST_LAYOUTS = 64


class _NotPlainError(Exception):
    """A value needs the reader that batches use."""


class RecordReader:
    """Reads records, such as the JSON of a request, as `open_table(..., lenient=True)` reads rows.

    Parameters
    ----------
    fields
        The fields to read, by key.
    source_settings
        The settings of a `Source` other than its data, such as `decimal` and `missing`.

    Examples
    --------
    >>> reader = RecordReader({"debt": Field("debt", "number", "features.debt")}, {})
    >>> reader.read({"Debt": "$1,200"}).columns["debt"]
    array([1200.])
    """

    def __init__(self, fields: Mapping[str, Field], source_settings: Mapping[str, Any]) -> None:
        self._fields, self._settings = dict(fields), dict(source_settings)
        self._layouts: dict[tuple[str, ...], _Layout] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return RecordReader, (self._fields, self._settings)

    def read(self, record: Mapping[str, Any]) -> Batch:
        """Read one record. Threads may share the reader.

        Parameters
        ----------
        record
            A value for each column's name. None is a blank; a name that is left out raises `DataError`.

        Returns
        -------
        Batch
            One row, with the values and the problem that it would have in any table.
        """
        names, cells = tuple(record.keys()), [record[name] for name in record.keys()]  # noqa: SIM118
        if (layout := self._layouts.get(names)) is None:
            binding = Binding(Record(names), Source(None, **self._settings), self._fields, None)
            if len(self._layouts) >= _MOST_LAYOUTS:
                self._layouts.clear()
            layout = self._layouts[names] = _Layout(binding, self._fields)
        try:
            return layout.read(cells)
        except _NotPlainError:
            block = next(Record(names, cells).blocks(layout.binding.places, 1))
            return batch_of(block, 0, layout.binding, self._fields, lenient=True)


class _Layout:
    """The short way for records with one set of names, while every value is a plain number or label."""

    def __init__(self, binding: Binding, fields: Mapping[str, Field]) -> None:
        self.binding, self._kinds = binding, {key: field.kind for key, field in fields.items()}
        order = list(binding.readers)
        self._cells = [(view.place, _plain_reader(reader)) for view, reader in binding.readers.items()]
        self._direct = {key: order.index(view) for key, view in binding.direct.items()}
        self._inputs = {name: order.index(view) for name, view in binding.inputs.items()}
        self._operands = list(map(order.index, binding.operands))
        self._finishers = {key: _plain_reader(reader) for key, reader in binding.finishers.items()}
        self._per_thread = threading.local()

    def read(self, cells: list[Any]) -> Batch:
        read = [reader(cells[place]) for place, reader in self._cells]
        values = {key: read[n] for key, n in self._direct.items()}
        if self._finishers:
            results = self._prepared()([read[n] for n in self._operands])
            values |= {
                key: end(value) for (key, end), value in zip(self._finishers.items(), results, strict=True)
            }
        columns = {key: _AS_COLUMN[kind](values[key]) for key, kind in self._kinds.items()}
        inputs = {name: np.array([read[n]], float) for name, n in self._inputs.items()}
        return Batch(0, 1, columns, np.array([True]), {}, inputs)

    def _prepared(self) -> sandbox.Prepared:
        if not hasattr(self._per_thread, "query"):
            types = {
                name: _SQL_TYPES.get(view.reading, "TEXT") for view, name in self.binding.operands.items()
            }
            self._per_thread.query = sandbox.Prepared(str(self.binding.statement), types)
        query: sandbox.Prepared = self._per_thread.query
        return query


_AS_COLUMN: dict[str, Callable[[Any], Any]] = {
    "number": lambda value: np.array([value], float),
    "condition": lambda value: np.array([bool(value)]),
    "text": lambda value: pa.array([value], pa.string()),
    "label": lambda value: Coded(np.array([0 if value else -1], np.int32), [value] if value else []),
}


def _plain_reader(reader: Reader) -> Callable[[Any], Any]:
    """What a column's reader makes of one plain value, with None for a blank."""
    if isinstance(reader, NumberReader):
        return _plain_numbers(reader)
    if isinstance(reader, TextReader):
        return _plain_texts(reader)
    among_numbers = getattr(reader, "numbers", None)

    def date(value: Any) -> None:
        if value is not None and not (among_numbers and isinstance(value, int | float)):
            raise _NotPlainError

    return date


def _plain_numbers(reader: NumberReader) -> Callable[[Any], float | None]:
    blanks = set(reader.missing.to_pylist())
    by_point = (reader.decimal or reader.fallback or reader.trusts_point) in (".", True)
    takes_texts = by_point and reader.percent != "shares"

    def number(value: Any) -> float | None:
        if isinstance(value, str):
            if value.lower() in blanks:
                return None
            if not (takes_texts and _PLAIN_NUMBER.fullmatch(value)):
                raise _NotPlainError
        elif value is None:
            return None
        elif not (
            isinstance(value, float) or (isinstance(value, int | np.integer) and abs(int(value)) < 2**63)
        ):
            raise _NotPlainError
        found = float(value)
        return found if math.isfinite(found) and found not in reader.codes else None

    return number


def _plain_texts(reader: TextReader) -> Callable[[Any], str | None]:
    blanks = set(reader.missing.to_pylist())

    def text(value: Any) -> str | None:
        if value is None:
            return None
        if isinstance(value, int) or (isinstance(value, float) and value.is_integer() and abs(value) < 2**63):
            value = str(value).lower() if isinstance(value, bool) else str(int(value))
        elif not (isinstance(value, str) and value.isascii() and _PLAIN_LABEL.fullmatch(value)):
            raise _NotPlainError
        if value.lower() in blanks:
            return None
        return fold(value) if reader.reading == "key" else str(value)

    return text
