"""Listing the held-out rows, so that the counts in a report can be checked."""

import numpy as np

from fairstakes.errors import DataError
from fairstakes.intake.encoding import batches_of, encode
from fairstakes.intake.fields import Layout
from fairstakes.intake.membership import Cell
from fairstakes.table.opening import Table


def held_out_ids(layout: Layout, table: Table, cells: tuple[Cell, ...], checksum: int) -> list[str]:
    """By reading the table again. With no id column, an id is the row's number, from 1."""
    ids: dict[str, None] = {}
    done = 0
    for index, part in enumerate(table.parts):
        for batch in batches_of(layout, part):
            encoded = encode(layout, index, part.name, batch)
            used = np.array([cell in cells for cell in encoded.held_out.cell_names], dtype=bool)
            at = encoded.held_at[used[encoded.held_out.cells]]
            given = batch.columns.get("data.id")
            found = (
                map(str, (done + at + 1).tolist())
                if given is None
                else given.take(at).drop_null().to_pylist()
            )
            ids |= dict.fromkeys(found)
            done += batch.size
            checksum -= encoded.tally.checksum
    if checksum % 2**64:
        raise DataError(
            "The table has changed since the study ran, so its held-out rows cannot be listed. Run it again."
        )
    return list(ids)
