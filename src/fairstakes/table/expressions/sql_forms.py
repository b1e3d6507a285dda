"""How each operation is written in each SQL dialect, with one meaning in all of them.

Every number is a double, and a result that cannot be computed is NULL. An operation that a dialect has neither
a template nor a definition for cannot be exported to it.
"""

DIALECTS = ("duckdb", "sqlite", "postgres", "snowflake", "bigquery", "spark")


def _each(usual: str | None = None, **special: str | None) -> dict[str, str]:
    return {dialect: form for dialect in DIALECTS if (form := special.get(dialect, usual))}


def _part(name: str, sqlite: str, **special: str) -> dict[str, str]:
    return _each(f"EXTRACT({name} FROM {{0}})", sqlite=f"STRFTIME('%{sqlite}', {{0}})", **special)


def _start(unit: str, sqlite: str) -> dict[str, str]:
    return _each(
        f"DATE_TRUNC('{unit}', {{0}})",
        sqlite=f"STRFTIME('%Y-%m-%d %H:%M:%f', {{0}}, 'start of {sqlite}')",
        bigquery=f"DATETIME_TRUNC({{0}}, {unit})",
    )


def _later(unit: str, *, sqlite: bool) -> dict[str, str]:
    return _each(
        # SQLite would make 31 January and a month into 3 March.
        sqlite=f"STRFTIME('%Y-%m-%d %H:%M:%f', {{0}}, {{1}} || ' {unit.lower()}s')" if sqlite else None,
        postgres=f"({{0}} + {{1}} * INTERVAL '1 {unit}')",
        snowflake=f"DATEADD({unit}, {{1}}, {{0}})",
        bigquery=f"DATETIME_ADD({{0}}, INTERVAL {{1}} {unit})",
        spark=f"TIMESTAMPADD({unit}, {{1}}, {{0}})",
    )


TYPES = {
    "number": _each("DOUBLE", sqlite="REAL", postgres="DOUBLE PRECISION", bigquery="FLOAT64"),
    "whole": _each("BIGINT", duckdb="INTEGER", bigquery="INT64"),
    "text": _each("TEXT", bigquery="STRING", spark="STRING"),
    "date": _each("TIMESTAMP", sqlite="TEXT", snowflake="TIMESTAMP_NTZ", bigquery="DATETIME"),
    "flag": _each("BOOLEAN", bigquery="BOOL"),
    "interval": _each(duckdb="INTERVAL"),
}

_NUMERAL = "'^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9][0-9]?)?$'"

# {0} is the first argument, {all} is all of them, and {number} is the dialect's name for that type.
TEMPLATES = {
    **{op: _each(f"({{0}} {op} {{1}})") for op in ("+", "-", "*", "=", "<", "<=", ">", ">=", "||")},
    **{op: _each(f"{op.upper()}({{0}})") for op in ("abs", "sin", "cos", "lower", "upper", "length")},
    **{
        op: _each(f"{op.upper()}({{0}})", spark=f"CAST({op.upper()}({{0}}) AS DOUBLE)")
        for op in ("ceil", "floor")
    },
    **{
        op: _each(f"{op.upper()}({{0}})", bigquery=f"{op.upper()}({{0}}, ' ')")
        for op in ("trim", "ltrim", "rtrim")
    },
    **{
        op: _each(
            f"{op.upper()}({{all}})",
            snowflake=f"{op.upper()}_IGNORE_NULLS({{all}})",
            sqlite=None,
            bigquery=None,
        )
        for op in ("greatest", "least")
    },
    "greatest of filled": _each(sqlite="MAX({all})", bigquery="GREATEST({all})"),
    "least of filled": _each(sqlite="MIN({all})", bigquery="LEAST({all})"),
    "negate": _each("(- {0})"),
    "quotient": _each("({0} / {1})"),
    "remainder": _each("MOD({0}, {1})", duckdb="({0} % {1})", postgres=None, snowflake=None, bigquery=None),
    "sign": _each("SIGN({0})"),
    "trunc": _each("TRUNC({0})", spark="({0} - MOD({0}, 1))"),
    "sqrt": _each("CASE WHEN {0} >= 0 THEN SQRT({0}) END"),
    "cbrt": _each("CBRT({0})", sqlite=None),
    "ln": _each("CASE WHEN {0} > 0 THEN LN({0}) END"),
    "log10": _each(
        "CASE WHEN {0} > 0 THEN LOG10({0}) END", snowflake="CASE WHEN {0} > 0 THEN LOG(10, {0}) END"
    ),
    "log2": _each("CASE WHEN {0} > 0 THEN LOG2({0}) END", postgres=None, snowflake=None, bigquery=None),
    "exp": _each("CASE WHEN {0} < -745 THEN 0 WHEN {0} < 709.78 THEN EXP({0}) END"),
    "power": _each(
        "CASE WHEN {0} > 0 OR ({0} = 0 AND {1} >= 0) OR ({0} < 0 AND {1} = FLOOR({1})) THEN POWER({0}, {1}) END",
        duckdb="POWER({0}, {1})",
    ),
    "asinh": _each("ASINH({0})"),
    "tanh": _each("TANH({0})"),
    "finite": _each("CASE WHEN ABS({0}) < 1.797e308 THEN {0} END"),
    "whole": _each("CASE WHEN {0} = FLOOR({0}) AND ABS({0}) < 2147483648 THEN CAST({0} AS {whole}) END"),
    "not": _each("(NOT {0})"),
    "is null": _each("({0} IS NULL)"),
    "is same": _each("({0} IS NOT DISTINCT FROM {1})", sqlite="({0} IS {1})"),
    "between": _each("({0} BETWEEN {1} AND {2})"),
    "coalesce": _each("COALESCE({all})"),
    # DuckDB computes the first argument twice. Saying so lets the writer see how the work grows.
    "nullif": _each("NULLIF({0}, {1})", duckdb="CASE WHEN {0} = {1} THEN NULL ELSE {0} END"),
    "one or zero": _each("CAST(CAST({0} AS INTEGER) AS {number})"),
    "in byte order": _each("{0}", postgres='({0} COLLATE "C")'),
    # A backslash in a pattern stands for itself.
    "like": _each(
        "({0} LIKE {1})",
        postgres="({0} LIKE {1} ESCAPE '')",
        bigquery=r"({0} LIKE REPLACE({1}, '\\', '\\\\'))",
        spark=r"({0} LIKE REPLACE({1}, '\\', '\\\\'))",
    ),
    "strpos": _each("INSTR({0}, {1})", postgres="STRPOS({0}, {1})", snowflake="POSITION({1}, {0})"),
    "replace": _each("REPLACE({0}, {1}, {2})"),
    "from place": _each("SUBSTR({all})"),
    "last": _each("RIGHT({0}, {1})", sqlite="SUBSTR({0}, -{1})"),
    "as text": _each("CAST({0} AS {text})"),
    "spelling": _each(
        "CASE WHEN {0} = FLOOR({0}) AND ABS({0}) < 9e18 THEN CAST(CAST({0} AS BIGINT) AS {text}) "
        "ELSE CAST({0} AS {text}) END"
    ),
    "as number": _each("CAST({0} AS {number})"),
    "numeral": _each(
        "TRY_CAST({0} AS DOUBLE)",
        sqlite="CASE WHEN CAST({0} AS REAL) = {0} THEN CAST({0} AS REAL) END",
        postgres=f"CASE WHEN TRIM({{0}}) ~ {_NUMERAL} THEN CAST({{0}} AS DOUBLE PRECISION) END",
        bigquery="SAFE_CAST({0} AS FLOAT64)",
    ),
    "as date": _each("CAST({0} AS {date})", sqlite="STRFTIME('%Y-%m-%d %H:%M:%f', {0})"),
    "year": _part("YEAR", "Y"),
    "month": _part("MONTH", "m"),
    "day": _part("DAY", "d"),
    "hour": _part("HOUR", "H"),
    "dayofyear": _part("DAYOFYEAR", "j", postgres="EXTRACT(DOY FROM {0})", spark="DAYOFYEAR({0})"),
    "dayofweek": _part(
        "DOW",
        "w",
        snowflake="MOD(DAYOFWEEKISO({0}), 7)",
        bigquery="(EXTRACT(DAYOFWEEK FROM {0}) - 1)",
        spark="(DAYOFWEEK({0}) - 1)",
    ),
    "date_diff day": _each(
        sqlite="(JULIANDAY(DATE({1})) - JULIANDAY(DATE({0})))",
        postgres="(CAST({1} AS DATE) - CAST({0} AS DATE))",
        snowflake="DATEDIFF(DAY, {0}, {1})",
        bigquery="DATE_DIFF(DATE({1}), DATE({0}), DAY)",
        spark="DATEDIFF({1}, {0})",
    ),
    **{f"date_trunc {unit}": _start(unit.upper(), unit) for unit in ("year", "month", "day")},
    "date +": _each(duckdb="({0} + {1})"),
    "date -": _each(duckdb="({0} - {1})"),
    "plus to_hours": _later("HOUR", sqlite=True),
    "plus to_days": _later("DAY", sqlite=True),
    "plus to_months": _later("MONTH", sqlite=False),
}

# Operations written in terms of others, for a dialect that lacks them. x and y are the arguments.
DEFINITIONS = {
    "//": "trunc(x / y)",
    "round": "trunc(x) + trunc(2 * (x - trunc(x)))",
    "nearest even": "CASE WHEN abs(x - trunc(x)) = 0.5 THEN 2 * round(x / 2) ELSE round(x) END",
    "remainder by whole": "x - y * trunc(x / y)",
    "log to base": "log10(y) / log10(x)",
    "contains": "strpos(x, y) > 0",
    "starts_with": "strpos(x, y) = 1",
    "quarter": "ceil(month(x) / 3)",
    "date_diff year": "year(y) - year(x)",
    "date_diff quarter": "4 * (year(y) - year(x)) + quarter(y) - quarter(x)",
    "date_diff month": "12 * (year(y) - year(x)) + month(y) - month(x)",
}
