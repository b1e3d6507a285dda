"""The DuckDB that evaluates expressions. It sees only the batch in hand: no file, network or extension."""

from functools import cache
from typing import TYPE_CHECKING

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


def call(function: str, argument: str) -> str:
    with _database().cursor() as connection:
        return str(connection.execute(f"SELECT {function}(?)", [argument]).fetchall()[0][0])


def query(statement: str, batch: dict[str, pa.Array]) -> list[pa.Array]:
    """The columns of a statement that selects from `batch`."""
    with _database().cursor() as connection:
        connection.register("batch", pa.table(batch))
        return [column.combine_chunks() for column in connection.sql(statement).to_arrow_table().columns]
