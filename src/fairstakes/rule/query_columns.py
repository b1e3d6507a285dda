"""The first step of an exported query: reading a warehouse's columns as `score` reads a file's."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

from sqlglot import exp

from fairstakes.errors import InputError
from fairstakes.rule.terms import Categorical
from fairstakes.table import column_types
from fairstakes.table.cells import missing_words
from fairstakes.table.expressions.sql_writer import Writer
from fairstakes.table.expressions.tree import literal
from fairstakes.table.formulas import Formula, column_formula, expression_formula
from fairstakes.table.header import name_key
from fairstakes.table.labels import fold
from fairstakes.table.number_grammar import FLAG_WORDS
from fairstakes.table.request import Field
from fairstakes.table.sql import DIALECTS, matches_sql, to_sql

_WITH_ROW_ORDER = ("duckdb", "sqlite", "postgres")
# A file's reader takes these for blanks too.
_INFINITIES = ("inf", "-inf", "infinity", "-infinity")


class Columns:
    """Writes values for one dialect. Each that is `read` becomes a column of the first step, once."""

    def __init__(self, dialect: str, missing: Sequence[str]) -> None:
        if dialect not in DIALECTS:
            raise InputError(f"dialect: {dialect!r} is unknown. Give one of {', '.join(DIALECTS)}.")
        self.dialect, self._missing, self._writer = dialect, missing, Writer(dialect)
        # The alias of each value's SQL, and the SQL of each label's position, which the next step computes.
        self.aliases: dict[str, str] = {}
        self.positions: dict[str, str] = {}

    def text(self, words: str) -> str:
        return self._writer.texts([words])

    def double(self, value: float) -> str:
        return self._writer.write(literal(Decimal(repr(float(value)))))

    def number(self, value: float) -> str:
        """A whole number is written plainly, since every dialect takes it exactly."""
        return str(int(value)) if float(value).is_integer() and abs(value) < 2**31 else self.double(value)

    def name(self, name: str) -> str:
        # SQLite would read an unknown name in double quotes as a text.
        return exp.to_identifier(name, quoted=True).sql("spark" if self.dialect == "sqlite" else self.dialect)

    def id(self, value: str | None) -> str:
        """The id's column as it is stored, so that the result joins back to the table."""
        if value:
            is_expression = re.search(r'\w\(|\|\||"', value)
            return to_sql(Field(value, "text", "id"), self.dialect) if is_expression else self.name(value)
        if self.dialect not in _WITH_ROW_ORDER:
            raise InputError(
                f"The rule names no id, and {self.dialect} keeps rows in no order to number them by. "
                "Name the column that identifies an applicant with --id (id= in Python)."
            )
        return "ROW_NUMBER() OVER ()"

    def read(self, name: str, field: Field) -> str:
        """The alias of a field's number, which is NULL for a blank."""
        return self._aliased(name, to_sql(field, self.dialect, missing=self._missing))

    def read_position(self, name: str, field: Field, term: Categorical) -> str:
        """The alias of a label's position among a term's labels; -1 for a label that cannot be scored."""
        written = to_sql(field, self.dialect, missing=self._missing)
        text = self._aliased(name, self._tidied(written, "".join(map(fold, field.keep))))
        label = replace(field, value=text, types={text: "text"})
        arms = [f"WHEN {to_sql(label, self.dialect, missing=self._missing)} IS NULL THEN NULL"]
        # That has dealt with the blanks, so the test of each label need not list them again.
        label = replace(label, keep=tuple(missing_words(()).to_pylist()))
        lists = [*([one] for one in term.labels), *([term.known] if term.complete and term.known else [])]
        lists = [
            [*own, *(alias for alias, label in term.as_booleans.items() if label == fold(own[0]))]
            for own in lists
        ]
        arms += [
            f"WHEN {matches_sql(label, labels, self.dialect)} THEN {at}" for at, labels in enumerate(lists)
        ]
        position = alias("position", len(self.positions), name)
        self.positions[position] = case(arms, -1 if term.complete else len(term.labels))
        return position

    def read_inputs(self, field: Field, wanted: Collection[str]) -> Iterator[tuple[str, str]]:
        """The name and the alias of each wanted column that the field reads as numbers."""
        for use in _formula(field).uses:
            if use.reading == "number" and use.name in wanted:
                types = {use.name: (field.types or {}).get(use.name, column_types.UNKNOWN)}
                yield use.name, self.read(use.name, Field(use.name, "number", field.setting, types))

    def unreadable(self, field: Field) -> Iterator[str]:
        """For each text column that the field reads as numbers, a test for a word that it does not expect."""
        formula = _formula(field)
        for use in formula.uses:
            held = (field.types or {}).get(use.name, column_types.UNKNOWN)
            expected = formula.expected.get(name_key(use.name), set())
            # Only SQLite lets a word into a column of numbers.
            typed = column_types.base(held) in ("number", column_types.UNKNOWN) and self.dialect != "sqlite"
            if use.reading not in ("number", "flag") or expected is None or typed:
                continue
            number = to_sql(Field(use.name, "number", field.setting, {use.name: "mixed"}), self.dialect)
            words = [*sorted(expected), *_INFINITIES, *(FLAG_WORDS if use.reading == "flag" else ())]
            label = Field(use.name, "label", field.setting, {use.name: "text"})
            is_expected = matches_sql(label, words, self.dialect, missing=self._missing)
            yield self._aliased(f"word in {use.name}", f"({number} IS NULL AND NOT {is_expected})")

    def _tidied(self, text: str, listed: str) -> str:
        """A label with its spaces, quotes and dashes made plain, as `fold` makes them, where that could matter."""
        character = "CHAR({})" if self.dialect == "sqlite" else "CHR({})"
        space, mark = "' '", character.format(1)
        swaps = [(character.format(ord(other)), space) for other in "\t\n\r\xa0"]
        swaps += [(self.text(sign), self.text(fold(sign))) for sign in "‘’“”–—−" if fold(sign) in listed]
        if " " in listed:
            # Mark each space, drop each space that follows a mark, and drop the marks: a run becomes one space.
            swaps += [(space, f"' ' || {mark}"), (f"{mark} || ' '", "''"), (mark, "''")]
        for old, new in swaps:
            text = f"REPLACE({text}, {old}, {new})"
        return text

    def _aliased(self, name: str, sql: str) -> str:
        found = self.aliases.setdefault(sql, alias("value", len(self.aliases), name))
        # Snowflake keeps a plain name in capitals, and a label's tests quote it.
        return found.upper() if self.dialect == "snowflake" else found


def alias(kind: str, position: int, name: str) -> str:
    """A name for a column of the query that needs no quotes, whatever the user's name holds."""
    return f"{kind}_{position + 1}_{re.sub('[^a-z0-9]+', '_', name.lower())[:40]}"


def case(arms: Sequence[str], otherwise: object = "NULL") -> str:
    return "\n      ".join(["CASE", *arms, f"ELSE {otherwise} END"]) if arms else str(otherwise)


def _formula(field: Field) -> Formula:
    if field.value not in (field.types or ()):
        try:
            return expression_formula(field, column_types.settled(field.types))
        except InputError:
            # It is the name of a column after all, or `to_sql` has refused it already.
            pass
    return column_formula(field)
