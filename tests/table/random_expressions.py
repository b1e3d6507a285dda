"""A simulated typed table, and random expressions on it, each beside plain DuckDB SQL with the same meaning."""

import datetime
import random
import re

import pyarrow as pa

# `ours | DuckDB's`, where they differ. N is a number, W a whole number, C a condition, T a text and D a date.
FORMS = {
    "N": [
        *("amount", "ratio", "0.35", "-2.5", "1000", "W", "W"),
        *("(N + N)", "(N - N)", "(N * N)", "(- N)", "abs(N)", "floor(N)", "ceil(N)", "sign(N)", "trunc(N)"),
        *("coalesce(N, N)", "greatest(N, N)", "least(N, N, N)", "nullif(N, N)", "if(C, N, N)"),
        *(
            "CASE WHEN C THEN N WHEN C THEN N END",
            "round(ratio * W)",
            "round(amount, 1)",
            "round(amount, -2)",
        ),
        "(N / N) | ({0} / nullif({1}, 0))",
        "ln(N) | ln(CASE WHEN {0} > 0 THEN {0} END)",
        "log(N) | log(CASE WHEN {0} > 0 THEN {0} END)",
        "sqrt(N) | sqrt(CASE WHEN {0} >= 0 THEN {0} END)",
        *("pow(N, 2)", "exp(least(ratio, 3))", "(amount % 7)"),
    ],
    "W": [
        *("age", "count", "3", "10", "0", "(W + W)", "(W - W)", "abs(W)", "CAST(ratio * 10 AS INTEGER)"),
        *("length(T)", "strpos(T, 'a')", "year(D)", "month(D)", "quarter(D)", "dayofweek(D)", "dayofyear(D)"),
        *("date_diff('day', D, D)", "date_diff('month', D, D)", "extract(day FROM D)", "(closed - opened)"),
        *("CAST(C AS INTEGER)", "CASE count WHEN 1 THEN W ELSE W END", "(W % 4)"),
        "((count - age) // 4)",
        "(W // W) | ({0} // nullif({1}, 0))",
    ],
    "C": [
        *(
            "owner",
            "(amount > ratio)",
            "(closed > opened)",
            "(count = age)",
            "(ratio <= 0.35)",
            "(opened = closed)",
        ),
        *(
            "(N < N)",
            "(W >= W)",
            "(W = W)",
            "(W <> W)",
            "(N BETWEEN N AND N)",
            "(W IN (1, 2, 3))",
            "(D <= D)",
        ),
        *("(C AND C)", "(C OR C)", "(NOT C)", "(N IS NULL)", "(T IS NOT NULL)", "(D IS NULL)", "(C IS TRUE)"),
        *("(W IS DISTINCT FROM W)", "(D >= '2026-01-01')"),
        "(T = 'PAID') | (lower({0}) = 'paid')",
        "(T NOT IN ('Late', 'éclair')) | (lower({0}) NOT IN ('late', 'éclair'))",
        "(T < 'm') | (lower(trim({0})) < 'm')",
        "(T LIKE 'pa%') | ({0} ILIKE 'pa%')",
        "contains(T, 'A') | contains(lower({0}), 'a')",
        "ends_with(T, 'id') | ends_with(lower({0}), 'id')",
    ],
    "T": [
        *(
            "status",
            "status",
            "'it''s'",
            "left(T, 2)",
            "right(T, 3)",
            "substr(T, 2, 9)",
            "(T || T)",
            "concat(T, '/')",
        ),
        *(
            "coalesce(T, 'none')",
            "CASE WHEN C THEN T ELSE T END",
            "replace(T, 'a', 'o')",
            "CAST(count AS VARCHAR)",
        ),
    ],
    "D": [
        *(
            "opened",
            "closed",
            "DATE '2026-02-01'",
            "date_trunc('month', D)",
            "coalesce(D, D)",
            "greatest(D, D)",
        ),
        *("(D + INTERVAL 45 DAY)", "(D - INTERVAL 1 WEEK)", "CAST(D AS DATE)"),
    ],
}
_SLOT = re.compile(r"(?<![\w'])[NWCTD](?![\w'])")


def expression(generator: random.Random, kind: str, depth: int, form: str = "") -> tuple[str, str]:
    form = form or generator.choice([form for form in FORMS[kind] if depth or not _SLOT.search(form)])
    ours, _, theirs = form.partition(" | ")
    parts = [expression(generator, slot, max(depth - 1, 0)) for slot in _SLOT.findall(ours)]
    template = _SLOT.sub("{}", ours)
    return template.format(*(part[0] for part in parts)), (theirs or template).format(
        *(part[1] for part in parts)
    )


def typed_table(seed: int, size: int = 40) -> pa.Table:
    generator = random.Random(seed)

    def column(values):
        return [None if generator.random() < 0.12 else generator.choice(values) for _ in range(size)]

    days = [datetime.date(2025, 12, 25) + datetime.timedelta(days) for days in (0, 6, 7, 37, 38, 400)]
    return pa.table(
        {
            "amount": column([0.0, -3.5, 900.0, 1000.0, 1249.75, 0.25]),
            "ratio": column([0.0, 0.25, 0.34, 0.35, 0.5, 1.5, -0.75]),
            "age": column([1, 3, 29, 30, 39, 64]),
            "count": column([-7, 0, 1, 2, 3, 10]),
            "status": column(["Paid", "paid", "LATE", "Éclair", "a\\b", "unpaid"]),
            "owner": column([True, False]),
            "opened": column(days),
            "closed": column(days),
        }
    )
