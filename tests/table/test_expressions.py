import http.server
import threading

import duckdb
import pyarrow as pa
import pytest

from fairstakes.errors import DataError, InputError
from fairstakes.table import sandbox
from fairstakes.table.expressions.tree import FUNCTIONS
from tests.table.reading import read, written

TABLE = pa.table(
    {
        "Balance": ["$1,200", "300", "0", None],
        "credit limit": ["2400", "0", "1000", "9"],
        "status": [" Paid", "LATE ", "paid", None],
        "code": ["1.0", "02", "3", "1"],
        "ratio": ["42", "30%-<36%", "Exempt", "NA"],
        "opened": ["2025-01-01", "2025-06-30", "2026-01-01", None],
        "closed": ["31 Jan 2025", "1 Jul 2025", "1 Jan 2026", None],
        "owner": ["yes", "No", "TRUE", None],
        "a-b": ["1", "2", "3", "4"],
    }
)


@pytest.mark.parametrize(
    ("value", "kind", "expected"),
    [
        ("balance / credit_limit", "number", [0.5, None, 0, None]),
        ('coalesce(BALANCE / "credit limit", -1)', "number", [0.5, -1, 0, -1]),
        ("balance / credit_limit > 0.1", "condition", [True, False, False, False]),
        ("balance < credit_limit", "number", [1, 0, 1, None]),
        ("balance > '1000'", "number", [1, 0, 0, None]),
        ("ln(balance) > 0", "label", ["true", "true", None, None]),
        ("ln(balance - 300 + 1)", "number", [pytest.approx(6.803505), 0, None, None]),
        ("balance % 0", "number", [None] * 4),
        ("(balance > 0) + (code = 1)", "number", [2, 1, 0, None]),
        ("balance IS NULL", "number", [0, 0, 0, 1]),
        ("balance BETWEEN 1 AND 1000", "condition", [False, True, False, False]),
        ("greatest(balance, credit_limit)", "number", [2400, 300, 1000, 9]),
        ("status = 'PAID '", "condition", [True, False, True, False]),
        ("status <> 'paid'", "condition", [False, True, False, False]),
        ("status NOT IN ('Late', 'x')", "condition", [True, False, True, False]),
        ("status LIKE 'PA%'", "condition", [True, False, True, False]),
        ("left(status, 1) = 'p'", "condition", [True, False, True, False]),
        ("coalesce(status, 'none')", "label", ["Paid", "LATE", "paid", "none"]),
        ("code IN (1, 2)", "condition", [True, True, False, True]),
        ("code IN ('1', '2')", "condition", [True, True, False, True]),
        ("code || '/' || status", "text", ["1/Paid", "02/LATE", "3/paid", None]),
        ("CASE WHEN balance > 500 THEN 'high' ELSE 'low' END", "label", ["high", "low", "low", "low"]),
        ("if(owner, balance, 1)", "number", [1200, 1, 0, 1]),
        ("owner", "condition", [True, False, True, False]),
        ("NOT owner OR code = 3", "condition", [False, True, True, False]),
        ("try_cast(ratio AS DOUBLE)", "number", [42, None, None, None]),
        (
            "CASE ratio WHEN '30%-<36%' THEN 33 WHEN 'exempt' THEN 0 ELSE ratio END",
            "number",
            [42, 33, 0, None],
        ),
        ("CASE WHEN ratio LIKE '30%' THEN 33 ELSE ratio END", "number", [42, 33, None, None]),
        ("nullif(balance, 0) * 2", "number", [2400, 600, None, None]),
        ("closed - opened", "number", [30, 1, 0, None]),
        ("closed > opened", "condition", [True, True, False, False]),
        ("opened + INTERVAL 1 MONTH > closed", "number", [1, 1, 1, None]),
        ("extract(year FROM closed)", "label", ["2025", "2025", "2026", None]),
        ('"a-b"', "label", ["1", "2", "3", "4"]),
        ("code::DOUBLE", "label", ["1", "2", "3", "1"]),
        ("code // 2", "number", [0, 1, 1, 0]),
        ("month(make_date(2026, code, 1))", "number", [1, 2, 3, 1]),
        ("year(opened + to_years(code))", "number", [2026, 2027, 2029, None]),
        ("opened >= '2025/06/30'", "number", [0, 1, 1, None]),
        ("opened >= '2025-7-1'", "number", [0, 0, 1, None]),
        ("closed = '2025-07-01T02:00:00+02:00'", "number", [0, 1, 0, None]),
        ("opened > 'Feb-2025'", "number", [0, 1, 1, None]),
        ("balance >= '$300'", "number", [1, 1, 0, None]),
        ("ratio IN (42, 'exempt')", "number", [1, 0, 1, None]),
        ("code / 10 <= 0.1 + 0.2 - 0.1", "number", [1, 1, 0, 1]),
        ("sqrt(code - 2) > 0", "number", [None, 0, 1, None]),
        ("CASE WHEN isinf(ln(balance)) THEN -1 ELSE 1 END", "number", [1, 1, -1, 1]),
        ("year(opened) || 'Q' || quarter(opened)", "label", ["2025Q1", "2025Q2", "2026Q1", None]),
        (
            "year(coalesce(strptime(closed, '%Y'), strptime(closed, '%d %b %Y')))",
            "number",
            [2025, 2025, 2026, None],
        ),
        ("A-B", "number", [1, 2, 3, 4]),
        ("10000 -- a comment", "number", [10000] * 4),
    ],
)
def test_a_column_is_read_as_its_use_demands(value, kind, expected):
    assert read(TABLE, value, kind) == read(TABLE, value, kind, rows=1) == expected


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("coalesce(ratio, 0)", "row 2, column 'ratio': '30%-<36%' is not a number"),
        (
            "CASE ratio WHEN '30%-<36%' THEN 33 ELSE ratio END",
            "row 3, column 'ratio': 'Exempt' is not a number",
        ),
        ("nullif(ratio, 'Exempt') * 2", "row 2, column 'ratio'"),
        ("lower(status)", "row 1, the.setting: 'paid' is not a number"),
    ],
)
def test_a_word_that_the_expression_does_not_expect_is_named(value, message):
    with pytest.raises(DataError, match=message):
        read(TABLE, value)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("balanse / 2", "no column 'balanse'. Write 'Balance'"),
        ("credit limits", "no column 'credit limits'. Write 'credit limit'"),
        ("(code + 1", "neither a column nor a SQL expression"),
        ("", "has no column ''"),
        ("sqrt(balance, 2)", "cannot be computed"),
        ("credit limit $", "Write 'credit limit'"),
        ("opened + INTERVAL 1 DAY", "gives a date"),
        ("opened >= '01/07/2026'", "uses '01/07/2026' as a date"),
        ("opened >= '1/7/26'", "uses '1/7/26' as a date"),
        ("opened = '2026-06-31'", "uses '2026-06-31' as a date"),
        ("opened > DATE 'soon'", "uses 'soon' as a date"),
        ("balance > '1,000'", "uses '1,000' as a number"),
        ("balance / 2 > 'lots'", "uses 'lots' as a number"),
        ("CASE WHEN owner THEN 1 ELSE 'none' END", "uses 'none' as a number"),
        ("regexp_matches(status, '(?<=a)b')", "cannot be computed"),
        ("length(regexp_replace(status, '(', ''))", "cannot be computed"),
        ("year(make_date(code, 13, 1))", "cannot be computed"),
        ("year(strptime(status, '%Q'))", "cannot be computed"),
        ("opened + INTERVAL '1 fortnight' > closed", "cannot be computed"),
        ("(" * 3000 + "1" + ")" * 3000, "nest 100"),
        ("+".join(["1"] * 150), "nest 100"),
        ("1" + " " * 20_000, "20,000 characters"),
    ],
    ids=range(22),
)
def test_a_mistake_is_found_on_opening(value, message):
    with pytest.raises(InputError, match=f"the.setting: .*{message}"):
        read(TABLE[:0], value)


def test_a_column_may_have_the_name_of_a_keyword():
    frame = pa.table({name: [1] for name in ("use", "interval", "map", "if", "date", "limit")})
    assert read(frame, " + ".join(frame.column_names)) == [6]


def test_long_and_deep_expressions_are_computed():
    frame = pa.table({f"x{n}": [n] for n in range(96)})
    assert read(frame, " + ".join(frame.column_names)) == [96 * 95 / 2]
    assert read(frame, "nullif(" * 40 + "x5" + ", 0)" * 40) == [5]
    assert read(frame, "1 / (" * 40 + "x4" + ")" * 40) == [4]
    assert read(frame, "abs(" * 99 + "x4" + ")" * 99) == [4]
    assert read(frame, " OR ".join(f"x9 = {n}" for n in range(200))) == [1]


@pytest.mark.parametrize(
    "value",
    [
        "(SELECT max(balance) FROM batch)",
        "balance IN (SELECT 1)",
        "CASE WHEN EXISTS (SELECT 1) THEN 1 END",
        "avg(balance)",
        "abs(sum(balance) OVER ())",
        "row_number() OVER ()",
        "random()",
        "year(now())",
        "year(current_date)",
        "current_setting('threads')",
        "main.abs(balance)",
        "abs(balance) FILTER (WHERE true)",
        "length(repeat('x', 10))",
        "unnest([1, 2])",
        "COLUMNS('.*')",
        "*",
        "#1",
        "$1",
        "batch",
        "status COLLATE de",
        "balance::JSON",
        "1, 2",
        "1 FROM batch",
        "1 WHERE false",
        "1 UNION SELECT 2",
        "DISTINCT balance",
        "1; SELECT 2",
        "1) FROM batch --",
    ],
)
def test_an_expression_computes_on_its_row_alone(value):
    with pytest.raises(InputError, match=r"the.setting: .*(not allowed|has no column|neither a column)"):
        read(TABLE, value)


@pytest.fixture
def server():
    """A web server of the test's own, on loopback, and the requests that reached it."""
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def parse_request(self):
            requests.append(self.raw_requestline)
            return False

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as listening:
        threading.Thread(target=listening.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{listening.server_port}", requests
        listening.shutdown()


def test_files_and_the_network_are_out_of_reach_even_past_the_check(tmp_path, server):
    url, requests = server
    private, copy = written(tmp_path, "a\n1\n"), tmp_path / "copy.csv"
    statements = [
        f"SELECT a FROM '{private}'",
        f"SELECT size FROM read_text('{private}')",
        f"SELECT 1 FROM read_csv('{url}/a.csv')",
        f"COPY (SELECT 1) TO '{copy}'",
        f"INSTALL nothing FROM '{url}'",
        "SET enable_external_access = true",
    ]
    for statement in statements:
        for value in (f"({statement})", f"1; {statement}"):
            with pytest.raises(InputError):
                read(TABLE, value)
        with pytest.raises(duckdb.Error, match=r"disabled|locked|extension"):
            sandbox.query(statement, {"x": pa.array([1])})
    with pytest.raises(DataError, match="no such file"):
        read((f"{url}/a.csv",), "a")
    assert not requests
    assert not copy.exists()


def test_names_and_constants_stay_text():
    name = 'x"; DROP TABLE batch; --'
    frame = pa.table({name: ["it's') --"]})
    assert read(frame, name, "label") == ["it's') --"]
    assert read(frame, "\"x\"\"; DROP TABLE batch; --\" || ''') --'", "text") == ["it's') --') --"]


def test_every_allowed_function_gives_the_same_value_each_time():
    catalogue = duckdb.sql(
        "SELECT function_name, function_type, stability FROM duckdb_functions()"
    ).fetchall()
    unsafe = {name for name, kind, stability in catalogue if kind == "aggregate" or stability == "VOLATILE"}
    assert unsafe.isdisjoint(FUNCTIONS)
    assert set(FUNCTIONS) - {name for name, *_ in catalogue} <= {
        "and",
        "or",
        "not",
        "negate",
        "like",
        "coalesce",
    }
