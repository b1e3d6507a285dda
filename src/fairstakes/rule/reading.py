"""What a rule's terms ask of a table, and their values in a batch of its rows."""

from collections.abc import Mapping

from fairstakes.arrays import Floats
from fairstakes.rule.terms import Categorical, Term, label_positions
from fairstakes.table.request import Batch, Field


def field_key(name: str) -> str:
    """The key of a feature among a table's fields."""
    return f"features.{name}"


def term_fields(terms: Mapping[str, Term]) -> dict[str, Field]:
    """The fields to open a table with."""
    fields = {}
    for name, term in terms.items():
        key = field_key(name)
        setting = key if term.value == name else f"{key}.value"
        if isinstance(term, Categorical):
            fields[key] = Field(term.value, "label", setting, term.types, keep=(*term.labels, *term.known))
        else:
            fields[key] = Field(term.value, "number", setting, term.types)
    return fields


def term_values(terms: Mapping[str, Term], batch: Batch) -> dict[str, Floats]:
    """Each feature's values, by its name, in the form that its term takes."""
    values = {}
    for name, term in terms.items():
        column = batch.columns[field_key(name)]
        values[name] = (
            label_positions(term.labels, column, term.as_booleans)
            if isinstance(term, Categorical)
            else column
        )
    return values
