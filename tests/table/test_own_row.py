"""A value depends on its own row alone: not on its neighbours, its batch or its container."""

import csv
import datetime
import pickle
import random
from dataclasses import replace
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fairstakes.errors import DataError
from fairstakes.table.opening import Field, Source, open_table
from fairstakes.table.record import RecordReader
from tests.table.random_expressions import expression, typed_table
from tests.table.reading import listed, read, written


def rows_of(batch):
    """Each row's values, inputs and problem."""
    columns = map(listed, (*batch.columns.values(), *batch.inputs.values()))
    return [(*row, batch.problems.get(n)) for n, row in enumerate(zip(*columns, strict=True))]


def scored(data, fields, rows=1000, **settings):
    source = Source((data,) if hasattr(data, "read_bytes") else data, **settings)
    parts = open_table(source, fields, lenient=True).parts
    return [row for part in parts for batch in part.batches(rows) for row in rows_of(batch)]


def settled(data, fields):
    types = open_table(Source((data,) if hasattr(data, "read_bytes") else data), fields).types
    return {key: replace(field, types=types[key]) for key, field in fields.items()}


def numbers(*values):
    return {value: Field(value, "number", "x") for value in values}


def results(data, fields):
    """The first field's value in each row, or the row's problem."""
    return [row[-1] or row[0] for row in scored(data, fields)]


def saved_csv(path, rows, delimiter=","):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return path


@pytest.mark.parametrize("has_types", [True, False])
def test_junk_rows_are_not_scored_and_change_no_other(has_types):
    fields = numbers("balance > credit_limit")
    if has_types:
        fields = settled(pa.table({"balance": [1], "credit_limit": [2]}), fields)
    frame = pa.table({"balance": ["900", "pending", "pending"], "credit_limit": ["1000", "pending", "5"]})
    assert results(frame[:1], fields) == [0]
    assert results(frame, fields) == [0, *["column 'balance': 'pending' is not a number"] * 2]


def test_without_types_each_row_says_whether_it_has_numbers_or_dates():
    frame = pa.table({"a": ["10", "2026-01-31", "2026-01-31", None], "b": ["9.0", "1 Jan 2026", "9", "1"]})
    unlike = "column 'a': '2026-01-31' is a date, but is set against a number"
    assert results(frame, numbers("a - b")) == [1, 30, unlike, None]
    frame = pa.table({"a": ["$1,200", "2026-01-01", "Paid", "x"], "b": ["1200", "1 Jan 2026", "paid", "1"]})
    assert results(frame, numbers("a = b")) == [1, 1, 1, 0]


def test_many_junk_rows_do_not_make_a_study_compare_amounts_as_text():
    frame = pa.table({"a": ["900", *["pending"] * 9], "b": ["1000", *["pending"] * 9]})
    assert read(frame, "a > b", where="a <> 'pending'")[0] == 0


def test_types_are_one_answer_for_all_files_and_keep_the_expressions_spelling(tmp_path):
    written(tmp_path, "Closed,OPENED,Debt,Home\n,,1,a\n", "a.csv")
    written(tmp_path, "closed,opened,debt,home\n2026-01-31,2026-01-01,2,b\n", "b.csv")
    fields = numbers("closed - opened", "DEBT", "least(debt, 1)") | {"h": Field("home", "label", "")}
    table = open_table(Source((tmp_path / "*.csv",)), fields)
    assert list(table.types.values()) == [
        {"closed": "date", "opened": "date"},
        {"DEBT": "number"},
        {"debt": "number"},
        {"home": "text"},
    ]
    assert list(table.inputs.values()) == [(), ("DEBT",), ("debt",), ()]
    (batch,) = table.parts[1].batches(9)
    assert [batch.columns["closed - opened"], batch.columns["least(debt, 1)"], batch.inputs["debt"]] == [
        30,
        1,
        2,
    ]


def test_a_decimal_mark_comes_from_the_row_else_from_the_study(tmp_path):
    path = written(tmp_path, "x;y\n1.234;0,5\n1.234;0.5\n1.234;7\n0,5;7\n")
    *told, unsure, plain = results(path, numbers("x", "y"))
    assert (told, plain) == ([1234, 1.234], 0.5)
    assert "could have a decimal mark" in unsure
    fields = settled(written(tmp_path, "x;y\n1.000;0,25\n", "study.csv"), numbers("x", "y"))
    assert results(path, fields) == [1234, 1.234, 1234, 0.5]
    tabs = settled(written(tmp_path, "x\ty\n1.5\t2\n", "study.tsv"), numbers("x"))
    with pytest.raises(DataError, match="decimal mark, but the study's data had"):
        results(written(tmp_path, "x\ty\n1.234\t0,5\n"), tabs)


def test_percent_signs_are_judged_against_the_study_not_the_file():
    frame = pa.table({"x": ["5.6%", "0.056", "14"]})
    assert results(frame, numbers("x")) == [0.056, 0.056, 14]
    signed, fractions, amounts = (
        results(frame, settled(pa.table({"x": cells}), numbers("x"))) for cells in (["45%"], [0.45], [45])
    )
    assert signed == [0.056, 0.056, "column 'x': '14' has no % sign, unlike the study's data"]
    assert fractions == [0.056, 0.056, 14]
    assert amounts == ["column 'x': '5.6%' has a % sign, unlike the study's data", 0.056, 14]


def test_the_order_of_day_and_month_comes_from_the_study_not_the_file():
    frame, fields = pa.table({"x": ["01/02/2026", "13/02/2026"]}), numbers("month(x)")
    assert results(frame, fields) == ["column 'x': '01/02/2026' could have the day or the month first", 2]
    assert results(frame[:1], settled(frame, fields)) == [2]
    with pytest.raises(DataError, match="opposite order"):
        results(pa.table({"x": ["01/02/2026", "02/13/2026"]}), settled(frame, fields))


@pytest.mark.parametrize(
    "kind",
    [pa.float32(), pa.decimal128(9, 2), pa.decimal128(38, 10), pa.decimal128(38, 20), pa.decimal256(40, 4)],
)
def test_a_number_has_the_value_of_its_digits_in_any_type(kind):
    digits = [f"{n / 100:.2f}" for n in range(-150, 151)] + [None]
    frame = pa.table({"x": pa.array(digits).cast(kind)})
    assert read(frame, "x", rows=50) == [cell and float(cell) for cell in digits]
    assert sum(read(frame, "x <= 0.35", "condition")) == 186
    assert read(frame, "x", "label")[149:152] == ["-0.01", "0", "0.01"]


def test_an_old_style_timestamp_keeps_its_year(tmp_path):
    frame = pa.table({"x": [datetime.datetime(9999, 12, 31)]})
    pq.write_table(frame, tmp_path / "a.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    assert read(tmp_path / "a.parquet", "year(x)") == [9999]


def test_periods_and_intervals_are_spelt_as_pandas_shows_them(tmp_path):
    frame = pd.DataFrame(
        {"month": pd.PeriodIndex(["2026-07", None], freq="M"), "age": pd.cut([30, 99], [0, 45])}
    )
    frame[["month"]].to_parquet(tmp_path / "a.parquet")
    assert read(frame, "age", "label") == ["(0, 45]", None]
    for data in (frame, tmp_path / "a.parquet"):
        assert read(data, "month", "label") == ["2026-07", None]
        assert read(data, "month >= '2026-07-01'") == [1, None]


def test_a_listed_label_is_no_blank():
    frame = pa.table({"x": ["NA", "null", ""]})
    fields = {value: Field(value, "label", "", keep=("na",)) for value in ("x", "lower(x)")}
    assert scored(frame, fields) == [("NA", "na", None), (None, None, None), (None, None, None)]
    assert read(frame, "x = 'na'") == [1, None, None]


CELLS = [
    *("900", "1000", "-3", "0", "0.35", "1.234", "1,234", "0,5", "$1,200", "12%", "007", " 5 ", "1e3", "inf"),
    *("pending", "Paid", "it's", "é", "NA", ".", "", "true", "yes", "2026-01-31", "01/02/2026", "13/02/2026"),
    *(900, 0, -999, 2**70, 0.35, 1.234, 7.0, float("nan"), True, None, Decimal("0.35"), np.float32(0.34)),
    *(np.int64(4), datetime.date(2026, 1, 31)),
]
PLAIN_CELLS = [900, 0, -999, 7.0, "-999", "7", "NA", None, float("inf"), True]
MESSY_FIELDS = [
    {"a": "number", "b": "number", "c": "label"},
    {"a": "text", "b": "condition", "a / nullif(c, 0)": "number", "c IN ('paid', '7')": "condition"},
    {"a > b": "number", "b - c": "number", "a = c": "label", "coalesce(c, 'none')": "label"},
]


@pytest.mark.parametrize("has_types", [True, False])
@pytest.mark.parametrize("kinds", MESSY_FIELDS, ids=range(3))
@pytest.mark.parametrize("seed", [3])
def test_a_messy_row_reads_alike_alone_in_any_batch_and_as_a_record(kinds, has_types, seed):
    generator = random.Random(seed)
    records = [{name: generator.choice(cells) for name in "abc"} for cells in [CELLS, PLAIN_CELLS] * 45]
    fields = {value: Field(value, kind, "x") for value, kind in kinds.items()}
    fields = settled(pa.table({name: [1.5, 20] for name in "abc"}), fields) if has_types else fields
    frame = pd.DataFrame(records, dtype=object)
    reader = pickle.loads(pickle.dumps(RecordReader(fields, {"missing": ["-999"]})))
    alone = [row for record in records for row in rows_of(reader.read(record))]
    assert scored(frame, fields, missing=["-999"]) == alone
    assert scored(frame[::-1], fields, rows=7, missing=["-999"]) == alone[::-1]


def test_a_record_that_lacks_a_column_is_refused():
    with pytest.raises(DataError, match="the record has no column 'income'"):
        RecordReader(numbers("income"), {}).read({"debt": 1})


@pytest.mark.parametrize("has_types", [True, False])
@pytest.mark.parametrize("seed", [0])
def test_a_row_reads_alike_from_any_container(tmp_path, has_types, seed):
    table, generator = typed_table(seed, 25), random.Random(seed)
    fields = numbers("amount", "ratio", *(expression(generator, kind, 2)[0] for kind in "NNWWCCC"))
    fields |= {name: Field(name, "label", "x") for name in ("age", "ratio", "status", "owner", "opened")}
    fields = settled(table, fields) if has_types else fields
    rows = [table.column_names, *(list(row.values()) for row in table.to_pylist())]
    texts = [[str(cell).lower() if isinstance(cell, bool) else cell for cell in row] for row in rows]
    narrow = table.set_column(1, "ratio", table["ratio"].cast(pa.float32()))
    pq.write_table(
        narrow.set_column(0, "amount", table["amount"].cast(pa.decimal128(38, 10))), tmp_path / "a.parquet"
    )
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    expected, reader = scored(table, fields), RecordReader(fields, {})
    assert not any(row[-1] for row in expected)
    files = saved_csv(tmp_path / "a.csv", texts), tmp_path / "a.parquet", tmp_path / "a.xlsx"
    for data in (*files, table.to_pandas(), pl.from_arrow(table)):
        assert scored(data, fields, rows=13) == expected
    assert [row for record in table.to_pylist()[:8] for row in rows_of(reader.read(record))] == expected[:8]
