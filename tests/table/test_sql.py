"""Expressions against DuckDB's own answer, and exported SQL against ours."""

import random
import sqlite3
from contextlib import closing
from dataclasses import replace
from functools import partial

import duckdb
import pyarrow as pa
import pytest
import sqlglot

from fairstakes.errors import InputError
from fairstakes.table.opening import Field, Source, open_table
from fairstakes.table.sql import DIALECTS, matches_sql, to_sql
from tests.table.random_expressions import FORMS, expression, typed_table
from tests.table.reading import listed

KINDS = {"N": "number", "W": "number", "C": "condition", "T": "label"}


def ours(table, fields, *, lenient=False, **settings):
    """Each field with its settled types, and each field's values."""
    opened = open_table(Source(table, **settings), dict(enumerate(fields)), lenient=lenient)
    (batch,) = opened.parts[0].batches(1000)
    assert not batch.problems
    settled = [replace(field, types=opened.types[n]) for n, field in enumerate(fields)]
    return settled, [listed(column) for column in batch.columns.values()]


def run(dialect, table, expressions):
    if dialect == "duckdb":
        connection = duckdb.connect(config={"threads": 1})
        connection.register("people", table)
    else:
        connection = sqlite3.connect(":memory:")
        names = ", ".join('"' + name.replace('"', '""') + '"' for name in table.column_names)
        connection.execute(f"CREATE TABLE people ({names})")
        columns = [c.cast(pa.string()) if pa.types.is_temporal(c.type) else c for c in table.columns]
        rows = zip(*(column.to_pylist() for column in columns), strict=True)
        connection.executemany(f"INSERT INTO people VALUES ({', '.join('?' * len(columns))})", rows)
    with closing(connection):
        rows = connection.execute(f"SELECT {', '.join(expressions)} FROM people").fetchall()
    return [list(column) for column in zip(*rows, strict=True)]


def random_fields(seed):
    """Each form once, with random arguments."""
    generator = random.Random(seed)
    kinds, forms = zip(*((kind, form) for kind in KINDS for form in FORMS[kind]), strict=True)
    depths = generator.choices([1, 1, 2, 3], k=len(forms))
    pairs = list(map(partial(expression, generator), kinds, depths, forms))
    fields = [Field(pair[0], KINDS[kind], "x") for pair, kind in zip(pairs, kinds, strict=True)]
    wrappers = {"N": "({})::DOUBLE", "W": "({})::DOUBLE", "C": "coalesce({}, false)", "T": "nullif({}, '')"}
    return fields, [wrappers[kind].format(pair[1]) for pair, kind in zip(pairs, kinds, strict=True)]


def check_same(fields, found, expected):
    for field, one, other in zip(fields, found, expected, strict=True):
        close = [pytest.approx(cell, rel=1e-9) if isinstance(cell, float) else cell for cell in other]
        assert one == close, field.value


@pytest.mark.parametrize("lenient", [False, True], ids=["settled", "unknown"])
@pytest.mark.parametrize("seed", [0])
def test_a_random_expression_agrees_with_duckdb(lenient, seed):
    table, (fields, plain) = typed_table(seed), random_fields(seed + lenient)
    check_same(fields, ours(table, fields, lenient=lenient)[1], run("duckdb", table, plain))


@pytest.mark.parametrize("dialect", ["duckdb", "sqlite"])
@pytest.mark.parametrize("seed", [2])
def test_a_random_expression_is_exported_with_its_meaning(dialect, seed):
    table = typed_table(seed)
    fields, values = ours(table, random_fields(seed)[0])
    check_same(fields, run(dialect, table, [to_sql(field, dialect) for field in fields]), values)


def test_each_dialect_gets_sql_that_parses_as_one_value():
    fields, _ = ours(typed_table(3), random_fields(3)[0][::11])
    for dialect in DIALECTS:
        for field in fields:
            columns = sqlglot.parse_one(to_sql(field, dialect), dialect).find_all(sqlglot.exp.Column)
            assert {column.name for column in columns} == set(field.types)


ODD = pa.table(
    {
        'a "b`': [" It's ", "x'); --", "NA", "A\\b", "Late.", None],
        "dti": ["42", "<20%", "36.5", "Exempt", "", "-999"],
        "code": ["01", "1.0", "2", "x", ".", "1"],
        "n": [7, -7, 0, -999, 2, None],
        "x": [2.5, 3.5, -0.5, float("inf"), 0.49999999999999994, float("nan")],
    }
)


@pytest.mark.parametrize("dialect", ["duckdb", "sqlite"])
def test_odd_names_labels_and_numbers_are_exported_with_their_meaning(dialect):
    cases = {
        ('a "b`', "label"): ["It's", "x'); --", None, "A\\b", "Late.", None],
        ("\"a \"\"b`\" IN ('it''S', 'late', 'a\\b')", "number"): [1, 0, None, 1, 1, None],
        ("CASE dti WHEN '<20%' THEN 15 ELSE try_cast(dti AS DOUBLE) END", "number"): [
            42,
            15,
            36.5,
            None,
            None,
            None,
        ],
        ("code = '1'", "number"): [1, 1, 0, 0, None, 1],
        ("n", "label"): ["7", "-7", "0", None, "2", None],
        ("n / 2", "number"): [3.5, -3.5, 0, None, 1, None],
        ("n // 2", "number"): [3, -3, 0, None, 1, None],
        ("coalesce(14 / n, ln(n), -1)", "number"): [2, -2, -1, -1, 7, -1],
        ("pow(n, 0.5) > 2", "number"): [1, None, 0, None, 0, None],
        ("round(x)", "number"): [3, 4, -1, None, 0, None],
        ("x::INT", "number"): [2, 4, 0, None, 0, None],
        ("n", "condition"): [True, True, False, False, True, False],
        (" + ".join(["n"] * 96), "number"): [672, -672, 0, None, 192, None],
    }
    fields, values = ours(ODD, [Field(*case, "x") for case in cases], missing=["-999"])
    exported = [to_sql(field, dialect, missing=["-999"]) for field in fields]
    assert run(dialect, ODD, exported) == values == list(cases.values())


@pytest.mark.parametrize("dialect", ["duckdb", "sqlite"])
def test_a_label_is_matched_in_any_spelling(dialect):
    fields, _ = ours(
        ODD,
        [Field('a "b`', "label", "x", keep=("na",)), *(Field(v, "label", "x") for v in ("code", "n > 0"))],
    )
    tests = map(matches_sql, fields, [["na", "LATE"], ["1", "X"], ["true"]], [dialect] * 3)
    assert run(dialect, ODD, list(tests)) == [
        [False, False, True, False, True, None],
        [True, True, False, True, None, True],
        [True, False, False, False, True, None],
    ]


@pytest.mark.parametrize(
    ("value", "dialect", "cause"),
    [
        ("regexp_matches(status, 'a')", "sqlite", "regexp_matches"),
        ("opened + INTERVAL 1 MONTH > closed", "sqlite", "same meaning"),
        ("amount % 0.1 > 0", "postgres", "%"),
        ("left(status, -1) = 'a'", "spark", "left"),
        ("year(count) > 1", "duckdb", "'count' as a date"),
        ("nullif(" * 30 + "amount" + ", 1)" * 30, "duckdb", "characters of SQL"),
        ("owner", "oracle", "unknown"),
    ],
    ids=range(7),
)
def test_what_a_dialect_cannot_say_is_refused(value, dialect, cause):
    field = Field(value, "condition", "x")
    with pytest.raises(InputError, match=cause):
        to_sql(replace(field, types=open_table(Source(typed_table(0)), {"x": field}).types["x"]), dialect)
