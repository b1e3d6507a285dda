"""The DuckDB that evaluates expressions. It sees only the batch in hand: no file, network or extension."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import pyarrow as pa

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


@cache
def _database() -> "DuckDBPyConnection":
    import duckdb

    database = duckdb.connect(
        config={
            "threads": 1,
            "memory_limit": "512MB",
            "temp_directory": "",
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
        }
    )
    database.execute(
        "SET GLOBAL TimeZone = 'UTC'; SET enable_external_access = false; SET lock_configuration = true"
    ).fetchall()
    return database


def query(statement: str, batch: dict[str, pa.Array]) -> list[pa.Array]:
    """The columns of a statement that selects from `batch`."""
    with _database().cursor() as connection:
        connection.register("batch", pa.table(batch))
        return [column.combine_chunks() for column in connection.sql(statement).to_arrow_table().columns]


class Prepared:
    """A statement that selects from `batch`, planned once and then run on one row at a time by one thread."""

    def __init__(self, statement: str, types: Mapping[str, str]) -> None:
        self._types, self._connection = list(types.values()), _database().cursor()
        row = "".join(f", ${n}::{kind} AS {name}" for n, (name, kind) in enumerate(types.items(), 1))
        self._connection.execute(f"PREPARE one_row AS WITH batch AS (SELECT 1{row}) {statement}").fetchall()

    def __call__(self, values: Sequence[float | str | None]) -> tuple[Any, ...]:
        # Python's own parameters would have the statement planned again on each call.
        listed = ", ".join(map(_constant, values, self._types))
        return tuple(self._connection.execute("EXECUTE one_row" + f"({listed})" * bool(listed)).fetchall()[0])


def _constant(value: float | str | None, kind: str) -> str:
    if value is None:
        return f"NULL::{kind}"
    text = str(bool(value)) if kind == "BOOLEAN" else str(value).replace("'", "''")
    return f"'{text}'::{kind}"
