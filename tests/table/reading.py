"""Short ways to write a file and read fields back from it."""

import numpy as np

from fairstakes.table.opening import Coded, Field, Source, open_table


def written(folder, content, name="loans.csv"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def batches(data, fields, *, rows=1000, where=None, lenient=False, **settings):
    """`fields` maps each value to its kind."""
    source = Source((data,) if hasattr(data, "read_bytes") else data, **settings)
    asked = {value: Field(value, kind, "the.setting") for value, kind in fields.items()}
    table = open_table(source, asked, where=where and Field(where, "condition", "where"), lenient=lenient)
    return [batch for part in table.parts for batch in part.batches(rows)]


def read(data, value, kind="number", **options):
    """One field as a list, with None for what is missing."""
    return [
        cell for batch in batches(data, {value: kind}, **options) for cell in listed(batch.columns[value])
    ]


def listed(column):
    if isinstance(column, Coded):
        return [column.names[code] if code >= 0 else None for code in column.codes]
    if isinstance(column, np.ndarray):
        return [None if cell != cell else cell for cell in column.tolist()]
    return column.to_pylist()
