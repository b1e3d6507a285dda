"""A rule as one SELECT, which does the arithmetic of `score` in the same order, and so decides alike.

Its steps read the columns, give each term's points and rank, add up the score, pick the worst ranks one after
another, and spell them. `notices` says what a rank is.
"""

import math
from collections.abc import Iterator, Mapping, Sequence

from fairstakes.rule.inputs import Input
from fairstakes.rule.model import Rule
from fairstakes.rule.notices import MOST_UNITS, SEPARATOR, Reasons
from fairstakes.rule.query_columns import Columns, alias, case
from fairstakes.rule.reading import term_fields
from fairstakes.rule.terms import Binned, Categorical, Linear, Term

# Without these the planner pastes each step's formulas into the next, and their size multiplies.
_FENCES = {"postgres": " OFFSET 0", "sqlite": " LIMIT -1 OFFSET 0"}
_DECIMALS = {
    "sqlite": "PRINTF('%.{places}f', {number})",
    "bigquery": "FORMAT('%.{places}f', {number})",
    "spark": "CAST(CAST({number} AS DECIMAL(18, {places})) AS STRING)",
}
_USUAL_DECIMALS = "CAST(CAST({number} AS DECIMAL(18, {places})) AS TEXT)"
_MOST_ARGUMENTS = 100


class Query:
    def __init__(self, rule: Rule, inputs: Mapping[str, Input], reasons: Reasons, columns: Columns) -> None:
        self._rule, self._reasons, self._sql = rule, reasons, columns
        self._points: dict[str, str] = {}
        self._ranks: dict[str, str] = {}
        doubts: list[str] = []
        fields = term_fields(rule.features).values()
        for at, ((name, term), field) in enumerate(zip(rule.features.items(), fields, strict=True)):
            if isinstance(term, Categorical):
                value = columns.read_position(name, field, term)
            else:
                value = columns.read(name, field)
            self._points[alias("points", at, name)] = self._by_cell(term, value, self._earned(term, value))
            if name in reasons.terms:
                self._ranks[alias("rank", at, name)] = self._by_cell(term, value, self._ranked(name, value))
            doubts += columns.unreadable(field)
            if isinstance(term, Linear) and term.seen:
                doubts += self._outside(self._clipped(term, value), term.seen)
            for column, number in columns.read_inputs(field, inputs):
                doubts += self._outside(number, inputs[column])
        self._doubted = case([f"WHEN {doubt} THEN 1" for doubt in dict.fromkeys(doubts)], 0)

    def select(self, table: str, id: str | None) -> str:
        sql, ranks = self._sql, list(self._ranks)
        total = " + ".join([sql.double(self._rule.base), *self._points])
        cut_off = sql.number(self._rule.cut_off)
        steps = {
            "values": [f"{sql.id(id)} AS id", *(f"{value} AS {name}" for value, name in sql.aliases.items())],
            **({"labels": ["*", *_named(sql.positions)]} if sql.positions else {}),
            "points": ["id", f"{self._doubted} AS doubted", *_named(self._points), *_named(self._ranks)],
            "totals": ["id", f"CASE WHEN doubted = 0 THEN {total} END AS total", *ranks],
            "scores": ["id", "CASE WHEN ABS(total) < 1.797e308 THEN total END AS score", *ranks],
        }
        lowest = sql.double(-2 * MOST_UNITS * len(self._reasons.openings))
        for at in range(1, self._reasons.most + 1):
            left = [f"CASE WHEN {rank} < reason_{at - 1} THEN {rank} ELSE {lowest} END" for rank in ranks]
            worst = self._greatest(left if at > 1 else ranks)
            steps[f"reason_{at}"] = ["*", f"CASE WHEN score <= {cut_off} THEN {worst} END AS reason_{at}"]

        source, written = ".".join(map(sql.name, table.split("."))), []
        for step, columns in steps.items():
            listed = ",\n    ".join(columns)
            fence = _FENCES.get(sql.dialect, "")
            written.append(f"fairstakes_{step} AS (\n  SELECT\n    {listed}\n  FROM {source}{fence}\n)")
            source = f"fairstakes_{step}"
        arms = [f"WHEN score > {cut_off} THEN 'approve'", f"WHEN score <= {cut_off} THEN 'refuse'"]
        decision = case(arms, "'not scored'")
        reasons = "\n    || ".join(map(self._spelt, range(self._reasons.most)))
        return (
            f"WITH {', '.join(written)}\nSELECT\n  id,\n  score,\n  {decision} AS decision,\n"
            f"  CASE WHEN score <= {cut_off} THEN {reasons} END AS reasons\nFROM {source}"
        )

    def _by_cell(self, term: Term, value: str, results: Sequence[str]) -> str:
        """The result for the cell that the value falls in, given one for each cell."""
        count, number = len(term.ordinary_points()), self._sql.number
        arms = [f"WHEN {value} IS NULL THEN {results[-1]}"]
        arms += [
            f"WHEN {value} = {number(code)} THEN {results[count + at]}"
            for at, code in enumerate(term.special)
        ]
        if isinstance(term, Categorical):
            return case([*arms, *(f"WHEN {value} = {at} THEN {results[at]}" for at in range(count))])
        if isinstance(term, Binned):
            arms += [f"WHEN {value} <= {number(cut)} THEN {results[at]}" for at, cut in enumerate(term.cuts)]
        return case(arms, results[count - 1])

    def _earned(self, term: Term, value: str) -> list[str]:
        number = self._sql.number
        earned = ["NULL" if math.isnan(points) else number(points) for points in term.cell_points]
        if isinstance(term, Linear):
            earned[0] = (
                f"{self._sql.double(term.slope)} * ({self._clipped(term, value)} - {number(term.centre)})"
            )
        return earned

    def _ranked(self, name: str, value: str) -> list[str]:
        reasons, number = self._reasons, self._sql.number
        term, places = reasons.terms[name], reasons.places[name]
        constants = reasons.ranks(term.average - term.cell_points, places)
        ranks = ["NULL" if math.isnan(rank) else number(rank) for rank in constants]
        if isinstance(term, Linear):
            lost = f"({number(term.average)} - {self._earned(term, value)[0]})"
            units = f"{lost} * {10**reasons.decimals} + {number(0.5)}"
            capped = self._between(units, -MOST_UNITS, MOST_UNITS)
            ranks[0] = f"FLOOR({capped}) * {len(reasons.openings)} + {number(places[0])}"
        return ranks

    def _clipped(self, term: Linear, value: str) -> str:
        return self._between(value, *term.clip_ends)

    def _between(self, value: str, low: float | None, high: float | None) -> str:
        # Dialects differ on GREATEST of a NULL, and a blank must stay one.
        ends = [(sign, self._sql.number(end)) for sign, end in (("<", low), (">", high)) if end is not None]
        arms = " ".join(f"WHEN {value} {sign} {end} THEN {end}" for sign, end in ends)
        return f"CASE {arms} ELSE {value} END" if ends else value

    def _outside(self, value: str, seen: Input) -> Iterator[str]:
        number = self._sql.number
        ends = (("<", seen.lowest), (">", seen.highest))
        if beyond := " OR ".join(f"{value} {sign} {number(end)}" for sign, end in ends if end is not None):
            yield f"({beyond})" + "".join(f" AND {value} <> {number(code)}" for code in seen.special)

    def _greatest(self, values: Sequence[str]) -> str:
        if len(values) > _MOST_ARGUMENTS:
            values = [self._greatest(values[:_MOST_ARGUMENTS]), self._greatest(values[_MOST_ARGUMENTS:])]
        function = "MAX" if self._sql.dialect == "sqlite" else "GREATEST"
        return values[0] if len(values) == 1 else f"{function}({', '.join(values)})"

    def _spelt(self, at: int) -> str:
        """The text of each row's worst reason, or of a later one."""
        sql, reasons, rank = self._sql, self._reasons, f"reason_{at + 1}"
        count = len(reasons.openings)
        units = f"FLOOR({rank} / {sql.double(count)})"
        arms = "".join(
            f"\n      WHEN {place} THEN {sql.text(text)}" for place, text in enumerate(reasons.openings)
        )
        lost = f"CASE WHEN {rank} > 0 THEN {units} ELSE 0 END / {sql.double(10**reasons.decimals)}"
        number = _DECIMALS.get(sql.dialect, _USUAL_DECIMALS).format(number=lost, places=reasons.decimals)
        text = f"CASE {rank} - {units} * {count}{arms} END\n      || {number} || ')'"
        return f"CASE WHEN {rank} >= {count} THEN '{SEPARATOR}' || {text} ELSE '' END" if at else text


def _named(values: Mapping[str, str]) -> list[str]:
    return [f"{value} AS {name}" for name, value in values.items()]
