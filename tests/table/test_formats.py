"""Files as other programs write them. All the data is made up."""

import bz2
import datetime
import gzip
import os
import zipfile

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import xlsxwriter

from fairstakes.errors import DataError
from fairstakes.table.formats import delimited, statistical
from fairstakes.table.opening import Field, Source, open_table
from tests.table.reading import read, written


def opened(path, value="income"):
    return open_table(Source((path,)), {"x": Field(value, "number", "x")})


def zipped(folder, members):
    with zipfile.ZipFile(folder / "loans.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return folder / "loans.zip"


def test_the_dots_of_sas_and_stata_are_blanks(tmp_path):
    path = written(tmp_path, "income,sex\n.,.\n.a,.Z\n.5,f\n._,m\n")
    assert read(path, "income") == [None, None, 0.5, None]
    assert read(path, "sex", "label") == [None, None, "f", "m"]


@pytest.mark.parametrize(
    ("write", "program"),
    [
        (pyreadstat.write_dta, "Stata"),
        (pyreadstat.write_sav, "SPSS"),
        (pyreadstat.write_xport, "SAS transport"),
    ],
)
def test_a_statistics_file_is_read_in_pieces(tmp_path, monkeypatch, write, program):
    monkeypatch.setattr(statistical, "_PIECE_CELLS", 2)
    days = [datetime.date(2026, 1, 31), None, None, None]
    write(
        pd.DataFrame({"income": [1.5, 2, None, None], "home": ["owns", "", "b", "c"], "day": days}),
        tmp_path / "a",
    )
    assert opened(tmp_path / "a").parts[0].description == f"a: {program}."
    assert read(tmp_path / "a", "income", rows=1) == [1.5, 2, None, None]
    assert read(tmp_path / "a", "home", "label", rows=3) == ["owns", None, "b", "c"]
    assert read(tmp_path / "a", "day(day)", rows=2) == [31, None, None, None]


@pytest.mark.parametrize(
    ("write", "blank", "options"),
    [
        (pyreadstat.write_sav, 9, {"missing_ranges": {"sex": [9]}}),
        (pyreadstat.write_dta, "a", {"missing_user_values": {"sex": ["a"]}}),
    ],
)
def test_value_labels_and_declared_blanks_are_heeded(tmp_path, write, blank, options):
    path, labels = tmp_path / "a", {"sex": {1: "Male", 2: "Female", blank: "Refused"}}
    write(pd.DataFrame({"sex": [1, 2, 3, blank]}), path, variable_value_labels=labels, **options)
    assert read(path, "sex", "label") == ["Male", "Female", "3", None]
    assert read(path, "sex") == [1, 2, 3, None]
    assert read(path, "sex = 2") == read(path, "sex = 'female'") == [0, 1, 0, None]


def test_a_stata_float_has_the_value_of_its_digits(tmp_path):
    pd.DataFrame({"dti": [0.34]}, dtype="float32").to_stata(tmp_path / "a.dta")
    assert read(tmp_path / "a.dta", "dti") == [0.34]


def test_a_zip_of_one_table_is_read(tmp_path):
    members = {"export/loans.csv": "income,x\n1,a\n", "__MACOSX/._loans.csv": "", "README.txt": "Notes"}
    assert read(zipped(tmp_path, members), "income") == [1]
    with pytest.raises(DataError, match=r"zip of 2 files \(a.csv, b.csv\)"):
        opened(zipped(tmp_path, {"a.csv": "", "b.csv": ""}))
    with pytest.raises(DataError, match=r"holds a Parquet file.*Unpack"):
        opened(zipped(tmp_path, {"a.parquet": "PAR1"}))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"% German credit\n\n@RELATION loans\n@ATTRIBUTE income NUMERIC\n@DATA\n1\n", "is an ARFF file"),
        (b'[{"income": 1}]', "is JSON"),
        (b"<html><table><tr><td>income", "is XML or HTML"),
        (b"SQLite format 3\0", "is a SQLite database"),
        (gzip.compress(b"X\n\0\0\0\3"), "is an R data file"),
        (bz2.compress(b"income\n1\n"), "is a bzip2 archive.*Unpack"),
        (bytes(12) + b"\xc2\xea\x81\x60 and no more", "cannot be read as a SAS file"),
    ],
    ids=range(7),
)
def test_a_form_that_is_not_read_is_named(tmp_path, content, message):
    with pytest.raises(DataError, match=f"loans.csv {message}"):
        opened(written(tmp_path, content))


def test_a_folder_of_parquet_is_read_once_with_its_partitions(tmp_path):
    parts = [
        "year=2025/region=a%20b",
        "year=2026/region=__HIVE_DEFAULT_PARTITION__",
        "_temporary/0",
        ".staging",
    ]
    for number, name in enumerate(parts):
        (tmp_path / name).mkdir(parents=True)
        pq.write_table(pa.table({"income": [number]}), tmp_path / name / "part-0.parquet")
    written(tmp_path, "", "_SUCCESS")
    for pattern in (tmp_path, tmp_path / "**/*.parquet", tmp_path / "**/*"):
        assert read(pattern, "year + income") == [2025, 2027]
        assert read(pattern, "region", "label") == ["a b", None]
    assert read(tmp_path / "_temp*/0/*", "income") == [2]
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(DataError, match="Delta table"):
        opened(tmp_path)


@pytest.mark.parametrize("text", ['"income","x"\n"1",5,100\n"2",6,200\n', "income\tx\nann\t5\t1\nbo\t6\t2\n"])
def test_row_names_as_r_writes_them_are_passed_over(tmp_path, text):
    path = written(tmp_path, text)
    assert read(path, "income") == [5, 6]
    assert "row names" in opened(path).parts[0].description


@pytest.mark.parametrize("rows", ["1,5,100\n2,6,200\n", "1,Li, Ann\n2,Ng, Bo\n", "1,0,5\n"])
def test_an_unquoted_comma_is_not_taken_for_row_names(tmp_path, rows):
    with pytest.raises(DataError, match="Quote values"):
        read(written(tmp_path, f"id,x\n{rows}"), "id")


def test_columns_that_nothing_asks_for_do_no_harm(tmp_path):
    twice = pa.table([["a"], [1], ["b"]], ["x", "income", "x"])
    pq.write_table(twice, tmp_path / "a.parquet")
    wide = pl.DataFrame({"income": [1], "id": pl.Series([2**100], dtype=pl.Int128)})
    for data in (written(tmp_path, "x,income,x\na,1,b\n"), tmp_path / "a.parquet", twice, wide):
        assert read(data, "income") == [1]
    assert read(wide, "id", "text") == [str(2**100)]


FOOTED = "income,x,y\n1,a,b\n2,a,b\n\n\nTotal amount funded: 1200\n(2 rows affected),,\n\n"


@pytest.mark.parametrize("form", ["text", "zip", "xlsx"])
def test_notes_at_the_foot_are_left_out_and_told(tmp_path, form):
    path = written(tmp_path, FOOTED) if form == "text" else zipped(tmp_path, {"a.csv": FOOTED})
    if form == "xlsx":
        pd.DataFrame([*line.split(","), "", ""][:3] for line in FOOTED.splitlines()).to_excel(
            path := tmp_path / "a.xlsx", header=False, index=False
        )
    assert read(path, "income") == [1, 2]
    told = "2 lines of notes at the foot are left out, starting 'Total amount funded'."
    assert opened(path).parts[0].description.endswith(told)


def test_a_note_is_left_out_only_at_the_foot_wherever_a_piece_ends(tmp_path, monkeypatch):
    for size in range(1, 50, 3):
        monkeypatch.setattr(delimited, "_PIECE_CHARACTERS", size)
        assert read(written(tmp_path, FOOTED), "income") == [1, 2]
        for last, row in ((FOOTED + "3,a,b\n", 6), ("income,x,y\n1,a,b\n2", 3)):
            with pytest.raises(DataError, match=f"row {row}: .* the row has 1"):
                read(written(tmp_path, last), "income")


def test_formulas_that_were_never_calculated_are_named(tmp_path):
    book = openpyxl.Workbook()
    book.active.append([None, "income", "twice"])
    book.active.append([None, 1, "=2*B2"])
    book.save(tmp_path / "empty.xlsx")
    for name, result in (("zero.xlsx", 0), ("calculated.xlsx", 2)):
        with xlsxwriter.Workbook(tmp_path / name) as other:
            sheet = other.add_worksheet()
            sheet.write_row("B1", ["income", "twice"])
            sheet.write("B2", 1)
            sheet.write_formula("C2", "=2*B2", None, result)
    assert read(tmp_path / "calculated.xlsx", "twice") == [2]
    for name in ("empty.xlsx", "zero.xlsx"):
        assert read(tmp_path / name, "income") == [1]
        with pytest.raises(DataError, match="column 'twice': the formula in C2 has never been calculated"):
            read(tmp_path / name, "twice")


def test_a_visible_sheet_comes_before_a_hidden_one_and_any_error_is_a_blank(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "a.xlsx"
    for name, value in (("Old", 1), ("New", 2)):
        sheet = book.create_sheet(name)
        for row in (["income", "x"], [value, "a"], ["#SPILL!", "a"]):
            sheet.append(row)
        sheet["A3"].data_type = "e"
    book["Old"].sheet_state = "hidden"
    book.save(path)
    assert read(path, "income") == [2, None]
    assert read(path, "income", sheet="Old") == [1, None]


def test_a_stored_number_is_not_swayed_by_a_typed_one_in_its_column(tmp_path):
    pd.DataFrame({"income": [1.234, "2,5"]}).to_excel(tmp_path / "a.xlsx", index=False)
    assert read(tmp_path / "a.xlsx", "income") == [1.234, 2.5]


def test_a_file_replaced_since_it_was_opened_is_named(tmp_path):
    path = written(tmp_path, "income\n1\n2\n")
    (part,) = opened(path).parts
    under_way = part.batches(1)
    next(under_way)
    written(tmp_path, "income\n3\n4\n")
    os.utime(path, (0, 0))
    for batches in (under_way, part.batches(1)):
        with pytest.raises(DataError, match=r"loans\.csv was changed or replaced"):
            next(batches)
