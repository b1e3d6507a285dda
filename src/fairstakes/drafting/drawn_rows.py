"""The sample as a study would see it: a row for each person counted, with the words for a blank made blank."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fairstakes.arrays import Bools, Floats
from fairstakes.drafting.column_labels import Labels
from fairstakes.drafting.people import find_count, find_identity
from fairstakes.drafting.preview import Preview, drawn
from fairstakes.drafting.proposals import placeholders
from fairstakes.drafting.toml_text import quoted_name
from fairstakes.errors import DataError
from fairstakes.table.header import name_key
from fairstakes.table.labels import fold
from fairstakes.table.opening import Field, Source


class DrawnRows:
    """The rows on which a draft is judged.

    Attributes
    ----------
    source
        The table, with any further words that stand for a blank.
    candidates
        The columns that could be features.
    identity, count
        The column that names a person, or the one that counts the people in a row.
    scale
        How many of the table's people a drawn row stands for.
    """

    def __init__(self, source: Source, asked: Mapping[str, Field], where: str | None) -> None:
        self.preview = preview = Preview(source, asked, where)
        given = {name_key(field.value) for field in asked.values()}
        self.candidates = [name for name in preview.columns if name_key(name) not in given]
        # A word that is one of the outcomes or of the groups must stay a label.
        labelled = [preview.asked[key].names[:200] for key, field in asked.items() if field.kind == "label"]
        taken = {fold(name) for names in labelled for name in names} - {"?"}
        found = {word for labels in preview.columns.values() for word in placeholders(labels)}
        self._blanks = sorted(word for word in found if fold(word) not in taken)
        self.source = replace(source, missing=(*source.missing, *self._blanks))

        self.identity = find_identity(
            {name: preview.columns[name] for name in self.candidates}, preview.total
        )
        self.count = None
        if self.candidates and not self.identity and preview.copies.max() == 1:
            self.count = find_count(preview.columns, self.candidates)
        people = preview.copies
        if self.count:
            self.candidates.remove(self.count)
            people = preview.numbers(self.source, {"count": Field(self.count, "number", "data.count")})[
                "count"
            ]
        self._rows = drawn(people, preview.size)
        if not self._rows.size:
            raise DataError(f"{self.count} counts no one. Give a table with people in it.")
        self.scale = preview.total / preview.copies.sum() * people.sum() / len(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def keep(self, rows: Bools) -> None:
        self._rows = self._rows[rows]

    @property
    def halves(self) -> Bools:
        """Half of the rows, with all of a person's on one side."""
        if not self.identity:
            return np.resize([True, False], len(self))
        # A person's first row in the sample stands at a random place in it.
        _, first, inverse = np.unique(
            self.identity.persons[self._rows], return_index=True, return_inverse=True
        )
        return np.asarray(np.argsort(np.argsort(first))[inverse] % 2 == 0)

    def labels(self, distinct: Labels) -> Labels:
        """One of the preview's columns, in these rows."""
        persons = self.identity.persons[self._rows] if self.identity else None
        return distinct.at(self._rows, persons).without(self._blanks)

    def numbers(self, fields: Mapping[str, Field]) -> dict[str, Floats]:
        return {key: values[self._rows] for key, values in self.preview.numbers(self.source, fields).items()}

    def operand(self, value: str) -> str:
        """A column's name, or an expression, as part of a larger expression."""
        return quoted_name(value) if name_key(value) in map(name_key, self.preview.columns) else f"({value})"
