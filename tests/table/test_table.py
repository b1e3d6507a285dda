import gzip
import pickle

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fairstakes.errors import DataError, InputError
from fairstakes.table.formats import delimited
from fairstakes.table.opening import Field, Source, open_table
from tests.table.reading import batches, listed, read, written

FIELDS = {"id": "text", "income": "number", "note": "label"}


def workbook(folder, **sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(folder / "loans.xlsx")
    return folder / "loans.xlsx"


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(delimited, "_PIECE_CHARACTERS", 100_000)


def long_file(folder, last):
    """Many pieces, with an empty line and a quoted line break near the top."""
    rows = "".join(f"{number},{number}.5,{'x' * 40}\n" for number in range(1, 30_000))
    return written(folder, f'Title\nid,income,note\n\n0,0.5,"two\nlines"\n{rows}'.encode() + last)


@pytest.mark.parametrize(
    "text",
    [
        'id,income,note\n007,1.5,"a, b"\n008,2,\n',
        "\ufeffID ;Income;NOTE\r007;1,5;a, b\r\n\r\n;;\n008;2;NA",
        'id, income, note\n007, 1.5, "a, b"\n   \n008, 2, \n',
        ' id  income note\n007     1.5 "a, b"\n008       2 NA  \n',
        'sep=|\n"A title\nin two lines"\n\nWho|Money|\nid|income|note\n007|1.5|a, b\n008|2|\n',
        "income\tid\tnote\t\n1.5\t007\ta, b\n2\t008\t\n",
        "income\tid\tnote\n1.5\t007\ta, b\t\n2\t008\t\t\n",
        "Loans by id and income\n\n\nid\tincome\tnote\n007\t1.5\ta, b\n008\t2\t\n",
    ],
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_layouts_give_the_same_rows(tmp_path, text, pack):
    (batch,) = batches(written(tmp_path, pack(text.encode())), FIELDS)
    assert [listed(batch.columns[key]) for key in FIELDS] == [["007", "008"], [1.5, 2], ["a, b", None]]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_piece_may_end_anywhere(tmp_path, monkeypatch, end):
    notes = ['say "hi"', f"two{end}lines", "é, è", f'"{end}"']
    rows = [f'{n},{n},"{note.replace(chr(34), 2 * chr(34))}"' for n, note in enumerate(notes)]
    path = written(tmp_path, end.join(["id,income,note", *rows, "4,oops,x"]))
    for size in range(1, 40):
        monkeypatch.setattr(delimited, "_PIECE_CHARACTERS", size)
        assert read(path, "note", "text") == [*notes, "x"]
        with pytest.raises(DataError, match="row 6, "):
            read(path, "income")


def test_batches_are_whole_and_in_order_across_both_parsers(tmp_path):
    found = batches(long_file(tmp_path, b" \n30000,30000.5,x"), FIELDS, rows=7000)
    assert [(batch.first_row, batch.size) for batch in found[-2:]] == [(21_000, 7000), (28_000, 2001)]
    assert [cell for batch in found for cell in batch.columns["income"]] == [n + 0.5 for n in range(30_001)]


@pytest.mark.parametrize(
    ("last", "message"),
    [
        (b"9,refused,x\n", ", column 'income': 'refused' is not a number.*missing setting"),
        (b"9,1.5\n", ": the table has 3 columns, but the row has 2"),
        (b"9,1,200,x\n", ": .* the row has 4"),
        (b"Total,99,\n", ": 'Total' .* totals row.*where"),
        (b"9,1,caf\xe9\n", ", column 'note': 'caf\ufffd' is not utf-8 text. Set encoding"),
        (b'9,1,"open\n10,1,x\n11,1,x\n', ": a quote .* is not closed"),
    ],
)
def test_a_fault_far_down_is_named_with_its_row(tmp_path, last, message):
    with pytest.raises(DataError, match=f"loans.csv, row 30004{message}"):
        batches(long_file(tmp_path, last), FIELDS)


def test_lenient_reading_keeps_every_row_and_says_why(tmp_path):
    path = written(tmp_path, "id,income,note\n1,2,a\n2,lots,a\n\n3,4\n4,,a\n5,6,a\nTotal,12,\n")
    (batch,) = batches(path, FIELDS, lenient=True)
    assert listed(batch.columns["id"]) == ["1", "2", "3", "4", "5", "Total"]
    assert listed(batch.columns["income"])[:2] == [2, None]
    assert batch.problems == {
        1: "column 'income': 'lots' is not a number",
        2: "the table has 3 columns, but the row has 2",
        5: "'Total' in the first column marks a totals row",
    }


def test_a_bad_cell_in_an_excluded_row_is_excused(tmp_path):
    path = written(tmp_path, "id,income,note\n1,2,a\n2,lots,withdrawn\nTotal,2,\n")
    (batch,) = batches(path, FIELDS, where="id <> 'total' AND note <> 'Withdrawn' AND income > 0")
    assert batch.kept.tolist() == [True, False, False]
    with pytest.raises(DataError, match=r"row 3.*'lots'"):
        batches(path, {"id": "text"}, where="income > 0")


def test_a_category_called_total_is_no_totals_row(tmp_path):
    assert read(written(tmp_path, "cover,x\nTotal,1\nPartial,2\nTotal,3\n"), "x") == [1, 2, 3]


def test_columns_name_a_file_without_a_header_and_yield_to_a_header(tmp_path):
    names = ["id", "income", "note"]
    for text in ("|1x3 A title\n1, 2, a\n3, 4, b\n", "1,2,a\n3,4,b\n", "note,income\na,2\nb,4\n"):
        assert read(written(tmp_path, text), "income", columns=names) == [2, 4]
    with pytest.raises(DataError, match="has 2 columns, but the columns setting names 3"):
        read(written(tmp_path, "1,2\n"), "income", columns=names)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_an_encoding_is_a_setting(tmp_path, encoding):
    path = written(tmp_path, "id,note\n1,café\n".encode(encoding))
    assert read(path, "note", "label", encoding=encoding) == ["café"]
    with pytest.raises(DataError, match="Set encoding"):
        read(path, "note", "label")
    with pytest.raises(InputError, match="'base64' is unknown"):
        read(path, "note", "label", encoding="base64")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"income,x,Income\n1,2,3\n", r"2 columns named 'income' \(columns 1 and 3\)"),
        (b"1,2\n3,4\n", "no column 'income'.*columns setting"),
        (b"PAR1 and no more", "cannot be read"),
        (b"PK\x03\x04 and no more", "cannot be read: .*zip"),
        (gzip.compress(b"income,x\n" + b"1,2\n" * 100_000)[:-20], "cannot be read"),
    ],
    ids=range(6),
)
def test_a_broken_file_is_named(tmp_path, content, message):
    with pytest.raises(DataError, match=f"loans.csv .*{message}"):
        read(written(tmp_path, content), "income")


def test_many_files_of_any_kind_are_parts_that_pickle(tmp_path):
    folder = tmp_path / "exports [2026]"
    folder.mkdir()
    written(folder, "x;income\n0;1,5\n", "a.csv")
    pq.write_table(pa.table({"INCOME": [2, 3]}), folder / "b.parquet")
    workbook(folder, Notes=[["Read me"]], Data=[[], [None, "Income"], [None, 4]])
    written(folder, "a lock", "~$loans.xlsx")
    table = open_table(Source((folder / "*", folder / "a.csv")), {"twice": Field("2 * income", "number", "")})
    parts = pickle.loads(pickle.dumps(table.parts))
    assert [cell for part in parts for batch in part.batches(9) for cell in batch.columns["twice"]] == [
        3,
        4,
        6,
        8,
    ]
    assert [part.description for part in parts] == [
        "a.csv: text separated by semicolons, header in row 1, encoding utf-8.",
        "b.parquet: Parquet.",
        "loans.xlsx: workbook, sheet 'Data', header in row 2.",
    ]


def test_a_choice_of_sheets_is_the_users(tmp_path):
    path = workbook(tmp_path, May=[["income"], [1]], June=[["income"], [2]])
    assert read(path, "income", sheet="june") == read(path, "income", sheet=2) == [2]
    with pytest.raises(DataError, match=r"\['May', 'June'\]. Set sheet"):
        read(path, "income")
    with pytest.raises(DataError, match="no sheet 'July'"):
        read(path, "income", sheet="July")


def test_a_workbooks_numbers_are_exact_whatever_the_decimal_setting(tmp_path):
    rows = [["stored", "typed"], [1.234, "1.234"], [1.2345678901e-5, "2,5"], ["#NAME?", "NA"]]
    path = workbook(tmp_path, Data=rows)
    assert read(path, "stored", decimal=",") == [1.234, 1.2345678901e-5, None]
    assert read(path, "typed") == [1234, 2.5, None]


def test_what_is_not_a_table_is_refused():
    with pytest.raises(InputError, match="a dict is not a table"):
        read({"income": [1]}, "income")
