import datetime
import decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from fairstakes.errors import DataError
from fairstakes.table.labels import fold
from tests.table.reading import batches, read, written


def column(*cells):
    return pa.table({"x": pa.array(cells, pa.string())})


@pytest.mark.parametrize(
    "spellings",
    [
        ("Male", " male ", "MALE.", "Ｍａｌｅ"),
        (1, 1.0, "1", "01", "1.00", "1,0", "+1"),
        (True, "true", "TRUE"),
        ("Zoe\u0308", "Zoë"),
        ("not\xa0 known", "Not known"),
        (-2.5, "-2.50"),
    ],
)
def test_spellings_of_a_label_fold_together(spellings):
    assert len(set(map(fold, spellings))) == 1


def test_different_labels_stay_apart():
    labels = [
        "1",
        "10",
        "1,000",
        "-1",
        "0",
        "0.1",
        "1.5",
        "true",
        "a b",
        "ab",
        ".",
        "A+",
        "A",
        2**63,
        2**63 + 1,
    ]
    assert len(set(map(fold, labels))) == len(labels)


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        (" 5 ", 5),
        ("1e3", 1000),
        ("$1,200", 1200),
        ("-$1,200.50", -1200.5),
        ("$-3", -3),
        ("($1,200.50)", -1200.5),
        ("(300)", -300),
        ("300-", -300),
        ("−4", -4),
        ("12.5%", 0.125),
        ("-1e-2%", -1e-4),
        ("1.234,5 €", 1234.5),
        ("1\xa0234,5", 1234.5),
        ("1'234.5", 1234.5),
        ("12,34,567", 1234567),
        ("EUR 12", 12),
        ("１２", 12),
        ("TRUE", 1),
        *[
            (blank, None)
            for blank in ("", " ", "NA", "n/a", "NaN", "null", "#DIV/0!", "#N/A", "inf", "-Infinity")
        ],
    ],
)
def test_a_number_is_read_however_it_is_written(cell, number):
    assert read(column(cell), "x") == [number]


@pytest.mark.parametrize(
    "cell",
    [
        "about 5",
        "5 kg",
        "1-2",
        "--5",
        "(5",
        "5)",
        "(-5)",
        "-5-",
        "1,23,4",
        "1.2.3",
        "$",
        "-",
        "<20%",
        "1_000",
        "0x1F",
    ],
)
def test_anything_else_is_refused(cell):
    with pytest.raises(DataError, match=r"row 2, column 'x': .* is not a number"):
        read(column("0.5", cell), "x")


@pytest.mark.parametrize(("mark", "thousands"), [(".", ""), (".", ","), (",", ""), (",", "."), (",", " ")])
def test_random_numbers_survive_each_convention(tmp_path, mark, thousands):
    generator = np.random.default_rng(0)
    numbers = np.round(generator.normal(size=500) * 10.0 ** generator.integers(-1, 9, 500), 3)
    cells = [f"{number:,.3f}".translate({44: thousands, 46: mark}) for number in numbers]
    path = written(tmp_path, "y;x\n" + "".join(f"a;{cell}\n" for cell in cells))
    assert read(path, "x", rows=7) == numbers.tolist()


@pytest.mark.parametrize(
    ("text", "as_point", "as_comma"),
    [('x,y\n7,a\n"1,234",b\n', 1234, 1.234), ("x;y\n7;a\n1.234;b\n", 1.234, 1234)],
)
def test_an_ambiguous_number_needs_the_setting(tmp_path, text, as_point, as_comma):
    path = written(tmp_path, text)
    for value in ("x", "try_cast(x AS DOUBLE)"):
        with pytest.raises(DataError, match=r"loans.csv, row 3, column 'x': '1.234' could .* Set decimal"):
            read(path, value)
    assert read(path, "x", decimal=".") == [7, as_point]
    assert read(path, "x", decimal=",") == [7, as_comma]


def test_other_columns_settle_the_decimal_mark(tmp_path):
    assert read(written(tmp_path, "x;y\n1.234;0,5\n"), "x") == [1234]
    assert read(written(tmp_path, 'x,y\n"1,234",0.5\n'), "x") == [1234]


def test_a_cell_with_the_other_mark_is_refused(tmp_path):
    with pytest.raises(DataError, match=r"row 4.*'2.5' is not a number with \",\""):
        read(written(tmp_path, "x;y\n0,5;a\n1,5;a\n2.5;a\n"), "x", rows=1)


@pytest.mark.parametrize("cells", [("12%", "15%", "14"), ("12", "15", "14%")])
def test_percentages_may_not_be_mixed_with_plain_numbers(cells):
    with pytest.raises(DataError, match=r"row 3.*mixes percentages"):
        read(column(*cells), "x", rows=1)


def test_the_missing_setting_takes_words_and_numbers():
    assert read(column("?", "-999.0", "3"), "x", missing=["?", "-999"]) == [None, None, 3]
    assert read(pa.table({"x": [-999, 3]}), "x", "label", missing=["-999"]) == [None, "3"]


@pytest.mark.parametrize(
    "frame",
    [
        column("1", " 123456789012.0", "NA"),
        pa.table({"x": [1, 123456789012, None]}),
        pa.table({"x": [decimal.Decimal("1.00"), decimal.Decimal(123456789012), None]}),
        pd.DataFrame({"x": [1.0, 123456789012.0, np.nan]}),
        pd.DataFrame({"x": [1, "123456789012", None], "other": [b"\xff", {}, 3]}),
        pd.DataFrame({"x": pd.Categorical([1, 123456789012, None], categories=[5, 123456789012, 1])}),
        pd.DataFrame({"y": 0}, index=pd.Index([1, 123456789012, None], name="x", dtype="Int64")),
        pl.DataFrame({"x": pl.Series(["1", "123456789012", None], dtype=pl.Categorical)}),
    ],
)
def test_a_value_is_the_same_in_any_type(frame):
    assert read(frame, "x", "text") == read(frame, "x", "label", rows=2) == ["1", "123456789012", None]
    assert read(frame, "x") == [1, 123456789012, None]
    assert sorted(batches(frame, {"x": "label"})[0].columns["x"].names) == ["1", "123456789012"]


def test_a_date_is_no_number():
    with pytest.raises(DataError, match="'2026-01-31' is not a number"):
        read(pa.table({"x": [datetime.date(2026, 1, 31)]}), "x")


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%Y%m%d",
        "%d/%m/%Y",
        "%m/%d/%Y %I:%M %p",
        "%d.%m.%Y",
        "%d-%b-%Y",
        "%B %d, %Y",
        "%Y-%m-%dT%H:%MZ",
    ],
)
def test_dates_compare_as_dates_in_any_spelling(form):
    days = [datetime.datetime(2025, 12, 31), datetime.datetime(2026, 1, 2), datetime.datetime(2025, 2, 1)]
    frame = column(*(day.strftime(form) for day in days), None)
    assert read(frame, "x >= '2026-01-01'", "condition", rows=1) == [False, True, False, False]
    assert read(frame, "month(x)") == [12, 1, 2, None]


def test_months_and_the_dates_of_sas_and_of_spreadsheets_are_dates():
    cells = {
        "Feb-2011": "2011-02-01",
        "201102": "2011-02-01",
        "2011-02": "2011-02-01",
        "01JUN2011": "2011-06-01",
        "01JUN2011:10:30:00": "2011-06-01 10:30:00",
        "46023": "2026-01-01",
        "46023.5": "2026-01-01 12:00:00",
    }
    assert read(column(*cells), "x::TIMESTAMP", "label") == list(cells.values())
    assert read(pa.table({"x": [201102, 46023]}), "year(x)") == [2011, 2026]
    for cell in ("24107", "201113"):
        with pytest.raises(DataError, match="is not a date"):
            read(column(cell), "year(x)")


def test_an_offset_is_converted_to_utc():
    assert read(column("2025-12-31T23:00:00-05:00"), "year(x)") == [2026]


@pytest.mark.parametrize(
    ("cell", "cause"), [("01/02/2026", "day or the month first"), ("01/02/26", "four-digit")]
)
def test_an_ambiguous_date_needs_its_form(cell, cause):
    with pytest.raises(DataError, match=f"row 1, column 'x'.*{cause}.*strptime"):
        read(column(cell), "x >= '2026-01-01'", "condition")
    assert read(column(cell), "month(strptime(left(x, 5), '%d/%m'))") == [2]


def test_lists_and_raw_bytes_are_labels_too():
    assert read(pa.table({"x": [b"a", b"\xff", None]}), "x", "label") == ["a", r"\xff", None]
    assert read(pa.table({"x": [[1], None]}), "x", "label") == ["[1]", None]
