"""Real databases, each as a function from a frame of applicants and a query to the rows that it gives."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import duckdb
import pandas as pd
import psycopg
import pyarrow as pa
import pytest

_TYPES = {"f": "DOUBLE PRECISION", "i": "BIGINT", "b": "BOOLEAN", "M": "TIMESTAMP"}


def _quoted(name):
    return '"' + name.replace('"', '""') + '"'


def _creation(frame, table):
    columns = ", ".join(f"{_quoted(name)} {_TYPES.get(frame[name].dtype.kind, 'TEXT')}" for name in frame)
    return f"CREATE TEMPORARY TABLE {_quoted(table)} ({columns})"


def _rows(frame):
    return frame.astype(object).where(frame.notna(), None).to_numpy().tolist()


def _result(cursor):
    return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])


@pytest.fixture
def in_duckdb():
    def run(frame, query, table="applicants"):
        with duckdb.connect(config={"threads": 1}) as database:
            database.register(table, pa.table(frame))
            return _result(database.execute(query))

    return run


@pytest.fixture
def in_sqlite():
    def run(frame, query, table="applicants"):
        with closing(sqlite3.connect(":memory:")) as database:
            database.execute(_creation(frame, table))
            marks = ", ".join("?" * frame.shape[1])
            database.executemany(f"INSERT INTO {_quoted(table)} VALUES ({marks})", _rows(frame))
            return _result(database.execute(query))

    return run


@pytest.fixture(scope="session")
def in_postgres():
    """A server of the tests' own, which listens only on a socket in a temporary folder."""
    debians = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not (initdb := debians[-1] if debians else shutil.which("initdb")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "needs PostgreSQL: install it, with initdb on PATH"
        )
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def call(program, *arguments):
            words = [Path(initdb).with_name(program), "--pgdata", f"{folder}/data", *arguments]
            subprocess.run(words, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        def run(frame, query, table="applicants"):
            with psycopg.connect(host=folder, port=5432, user="tests", dbname="postgres") as database:
                database.execute(_creation(frame, table))
                with database.cursor().copy(f"COPY {_quoted(table)} FROM STDIN") as copy:
                    for row in _rows(frame):
                        copy.write_row(row)
                return _result(database.execute(query))

        call("initdb", "--username=tests", "--auth=trust", "--no-sync", "--encoding=UTF8", "--locale=C.UTF-8")
        options = f"-c listen_addresses='' -c unix_socket_directories='{folder}' -c port=5432 -c fsync=off"
        call("pg_ctl", "--options", options, "--log", f"{folder}/log", "start")
        try:
            yield run
        finally:
            call("pg_ctl", "--mode=immediate", "stop")
