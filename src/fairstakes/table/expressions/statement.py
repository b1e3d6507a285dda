"""Computing typed expressions in DuckDB, and finding their mistakes before any row is read."""

import datetime
from collections.abc import Mapping
from decimal import Decimal

import duckdb
import pyarrow as pa

from fairstakes.table import sandbox
from fairstakes.table.expressions.conversions import ExpressionError
from fairstakes.table.expressions.sql_writer import FALLIBLE, Writer
from fairstakes.table.expressions.tree import Node, Use, literal, walk
from fairstakes.table.labels import fold

_SHORT = 200
_ARROW_TYPES = {"number": pa.float64(), "flag": pa.bool_(), "date": pa.timestamp("us"), "text": pa.string()}
# Stand-ins for what a row supplies. Month 1 has a day 31, and year 4 has a 29 February.
_SAMPLES = [
    {
        "number": Decimal(n),
        "whole": Decimal(n),
        "text": "day",
        "flag": True,
        "date": datetime.datetime(2024, n, n),
    }
    for n in (1, 4)
]


class Statement(Writer):
    """A SELECT from `batch`, in which the caller supplies each use of a column under the name `inputs` gives."""

    def __init__(self) -> None:
        super().__init__("duckdb")
        self._inputs: Mapping[Use, str] = {}
        self._steps: list[str] = []
        self._values: list[str] = []

    def add(self, tree: Node, inputs: Mapping[Use, str], *, protected: bool = True) -> None:
        self._inputs = inputs
        self._values.append(self.write(tree) if protected else self.unprotected(tree))

    def sql(self) -> str:
        steps = "".join(
            f", step{n + 1} AS (SELECT *, {part} AS part{n} FROM step{n})"
            for n, part in enumerate(self._steps)
        )
        values = ", ".join(f"{value} AS value{n}" for n, value in enumerate(self._values))
        if not steps:
            return f"SELECT {values} FROM batch"
        return (
            f"SELECT * FROM (WITH step0 AS (FROM batch){steps} SELECT {values} FROM step{len(self._steps)})"
        )

    def column(self, node: Node) -> str:
        return self._inputs[node.value]

    def one_of(self, node: Node) -> str:
        return f"({self.write(node.args[0])} IN ({self.texts(map(fold, node.value))}))"

    def repeated(self, sql: str) -> str:
        # A long part is computed once, as a column. Else each level of nesting would double the work.
        if len(sql) <= _SHORT:
            return sql
        self._steps.append(sql)
        return f"part{len(self._steps) - 1}"


def check(tree: Node) -> None:
    """Refuse what would fail on every row, such as a bad pattern, which TRY would turn into blanks."""
    _run(tree, protected=True)
    for node in walk(tree):
        written = [not any(part.op == "column" for part in walk(argument)) for argument in node.args]
        # No stand-in would fit the format of a date.
        if node.op in FALLIBLE and (all(written) if "strptime" in node.op else any(written)):
            try:
                _probe(node, written, _SAMPLES[0])
            except ExpressionError:
                _probe(node, written, _SAMPLES[1])


def _probe(node: Node, written: list[bool], samples: Mapping[str, object]) -> None:
    arguments = [
        argument if is_written else literal(samples.get(argument.type or ""), argument.type)
        for argument, is_written in zip(node.args, written, strict=True)
    ]
    _run(node._replace(args=tuple(arguments)), protected=False)


def _run(tree: Node, *, protected: bool) -> None:
    """Compute the tree on a row of blanks."""
    types = {node.value: _ARROW_TYPES[str(node.type)] for node in walk(tree) if node.op == "column"}
    names = {use: f"input{n}" for n, use in enumerate(types)}
    statement = Statement()
    statement.add(tree, names, protected=protected)
    try:
        sandbox.query(
            statement.sql(), {"row": pa.nulls(1)} | {names[use]: pa.nulls(1, types[use]) for use in types}
        )
    except duckdb.Error as error:
        cause = str(error).splitlines()[0].partition("Error: ")[2].partition(". ")[0].rstrip(".!")
        raise ExpressionError(f"cannot be computed: {cause}") from None
