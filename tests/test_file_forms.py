"""One simulated export, saved in each form that users bring, through init, run and score."""

import csv
import gzip
import io
import tomllib
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt

from fairstakes.drafting.draft import draft_study
from fairstakes.errors import DataError
from fairstakes.production.decision_file import write_decisions
from fairstakes.study.study import Study


def simulated(size=400):
    generator = np.random.default_rng(3)
    female = generator.random(size) < 0.5
    income = np.round(generator.lognormal(10.5, 0.3, size))
    used = np.round(generator.beta(2, 3, size) + 0.1 * female, 2)
    years = np.round(generator.normal(0, 3, size), 3)
    good = np.log(income) - 10.5 - 3 * used + 0.2 * years + 2 > generator.logistic(size=size)
    return pd.DataFrame(
        {
            "loan_id": [f"{number:05}" for number in range(size)],
            "income": income.astype(int),
            "used": used,
            "trend": np.where(np.arange(size) % 40 == 7, np.nan, years),
            "home": generator.choice(["owns", "rents flat", "other"], size, p=[0.5, 0.3, 0.2]),
            "sex": np.where(female, "female", "male"),
            "repaid": np.where(good, "yes", "no"),
        }
    )


LOANS = simulated()
ROWS = [list(LOANS.columns), *LOANS.astype(object).where(LOANS.notna(), "").to_numpy().tolist()]


def text(rows=ROWS, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return buffer.getvalue().encode()


def changed(name, change, at=slice(None)):
    place, rows = ROWS[0].index(name), [list(row) for row in ROWS]
    for row in rows[1:][at]:
        row[place] = change(row[place])
    return rows


def xlsx(rows):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append([None if cell == "" else cell for cell in row])
    book.save(buffer)
    return buffer.getvalue()


def xls(rows):
    book, buffer = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("Loans")
    for number, row in enumerate(rows):
        for place, cell in enumerate(row):
            sheet.write(number, place, cell)
    book.save(buffer)
    return buffer.getvalue()


def zipped(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("loans.csv", content)
    return buffer.getvalue()


def stata():
    buffer = io.BytesIO()
    LOANS.astype({"used": "float32", "home": "category", "sex": "category"}).to_stata(
        buffer, write_index=False
    )
    return buffer.getvalue()


def commas(rows):
    return [[str(cell).replace(".", ",") for cell in row] for row in rows]


TITLED = [["Loan book, by income"], [], ["Who", "Money", "", "", "", "", "End"], *ROWS]
SAME = {
    "tabs.tsv": lambda: text(delimiter="\t"),
    "spaces.txt": lambda: text(changed("trend", lambda cell: "NA" if cell == "" else cell), delimiter=" "),
    "packed.csv.gz": lambda: gzip.compress(text()),
    "typed.parquet": LOANS.to_parquet,
    "titled.xlsx": lambda: xlsx([*TITLED[:20], [], *TITLED[20:]]),
    "footed.zip": lambda: zipped(text([*ROWS, [], ["Total amount funded: 1200"]])),
    "labelled.dta": stata,
    "from_sas.csv": lambda: text(changed("trend", lambda cell: "." if cell == "" else cell)),
    "from_r.csv": lambda: LOANS.to_csv(index_label=False, quoting=csv.QUOTE_NONNUMERIC).encode(),
    "old.xls": lambda: xls(ROWS),
    "german.csv": lambda: (
        text(commas(changed("income", lambda cell: f"{cell:_}")), delimiter=";")
        .replace(b"loan_id", b"loan id")
        .replace(b"_", b".")
    ),
    "windows.csv": lambda: b"\xef\xbb\xbf" + text(lineterminator="\r\n", quoting=csv.QUOTE_ALL),
    "mac.csv": lambda: text(lineterminator="\r"),
    "gaps.csv": lambda: text([*TITLED[:9], [], [" "], *TITLED[9:], [""] * 7]),
    "padded.csv": lambda: text([[f" {cell} " for cell in row] for row in ROWS]),
    "shouting.csv": lambda: text(
        [[str(c).upper() for c in row] if n % 3 == 0 else row for n, row in enumerate(ROWS)]
    ),
    "errors.csv": lambda: text(changed("trend", lambda cell: "#DIV/0!" if cell == "" else cell)),
    "errors.xlsx": lambda: xlsx(changed("trend", lambda cell: "#N/A" if cell == "" else cell)),
    "percent.csv": lambda: text(changed("used", lambda cell: f"{cell:.0%}")),
    "dollars.csv": lambda: text(changed("income", lambda cell: f"${cell:,}.00")),
    "thousands.csv": lambda: text(changed("income", lambda cell: f"{cell:,}")),
}
LAST = slice(-1, None)
# The message of init and run, and the problem that score gives the last row, unless it also refuses the file.
BROKEN = {
    "word.csv": (
        lambda: text(changed("income", lambda _: "see note", LAST)),
        "row 401, column 'income': 'see note' is not a number.*missing",
        "column 'income': 'see note' is not a number",
    ),
    "short.csv": (
        lambda: text([*ROWS, ROWS[1][:3]]),
        "row 402: .* the row has 3",
        "the row has 3",
    ),
    "totals.xlsx": (lambda: xlsx([*ROWS, ["Total", 1e7, 99, 5]]), "row 402: 'Total'.*where", "totals row"),
    "twice.csv": (lambda: text([[*row, row[1]] for row in ROWS]), "2 columns named 'income'", None),
    "latin.csv": (lambda: text().replace(b"rents", b"lou\xe9"), r"row \d+, column 5.*Set encoding", None),
}


def init(folder, data):
    study = folder / "study.toml"
    study.write_text(
        draft_study(data, outcome="repaid", favourable=["yes"], group=["sex"], out=study).text, "utf-8"
    )
    return study


def run(study, **data):
    return Study.load(study).replace(data=data, fairness={"confidence": False}).run().saved_rule


def score(rule, data, folder):
    write_decisions(rule, data, folder / "decisions.csv", lambda _: None)
    return pd.read_csv(folder / "decisions.csv", dtype={"id": str})


def saved(folder, name, content):
    (folder / name).write_bytes(content)
    return folder / name


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    data = [saved(folder, "loans.csv", text())]
    study = init(folder, data)
    rule = saved(folder, "rule.json", run(study).model_dump_json().encode())
    return study, rule, score(rule, data, folder)


def check_same(folder, data, clean):
    clean_study, clean_rule, decisions = clean
    study = init(folder, data)
    drafted, expected = (tomllib.loads(path.read_text("utf-8").lower()) for path in (study, clean_study))
    assert drafted["features"] == expected["features"]
    rule = saved(folder, "rule.json", run(study).model_dump_json().encode())
    for used in (rule, clean_rule):
        found = score(used, data, folder)
        pd.testing.assert_frame_equal(
            found.drop(columns="reasons"), decisions.drop(columns="reasons"), atol=1e-6
        )


def test_the_clean_file_is_scored_in_full(clean):
    study, _, decisions = clean
    assert list(tomllib.loads(study.read_text("utf-8"))["features"]) == ["income", "used", "trend", "home"]
    assert decisions["id"].tolist() == LOANS["loan_id"].tolist()
    assert set(decisions["decision"]) == {"approve", "refuse"}


@pytest.mark.parametrize("name", SAME)
def test_another_form_gives_the_clean_result(tmp_path, clean, name):
    check_same(tmp_path, [saved(tmp_path, name, SAME[name]())], clean)


def test_many_files_give_the_clean_result(tmp_path, clean):
    saved(tmp_path, "part-1.csv", text([row[::-1] for row in ROWS[:151]]))
    saved(tmp_path, "part-2.parquet", LOANS[150:].to_parquet())
    check_same(tmp_path, [tmp_path / "part-*"], clean)


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_file_gets_its_cause(tmp_path, clean, name):
    content, message, problem = BROKEN[name]
    study, rule, decisions = clean
    data = saved(tmp_path, name, content())
    refusing = [lambda: run(study, path=data)]
    # A draft can do without a column whose name is used twice.
    refusing += [lambda: init(tmp_path, [data])] if name != "twice.csv" else []
    if problem:
        found = score(rule, [data], tmp_path)
        assert problem in found["problem"].iloc[-1]
        assert found["decision"].tolist() == [*decisions["decision"][: len(found) - 1], "not scored"]
    else:
        refusing.append(lambda: score(rule, [data], tmp_path))
    for command in refusing:
        with pytest.raises(DataError, match=f"{name}.*{message}"):
            command()
