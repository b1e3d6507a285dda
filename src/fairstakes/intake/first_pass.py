"""The first pass: read the table once, count it, sample it, and keep its rows ready for later passes."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

import pyarrow as pa

from fairstakes.errors import InputError
from fairstakes.estimate.cluster import Cluster, on_cluster
from fairstakes.estimate.limits import check_size
from fairstakes.estimate.passes import Batches, Local, Spool, in_threads
from fairstakes.estimate.rows import Rows, Sample
from fairstakes.intake.encoding import Encoded, batches_of, encode
from fairstakes.intake.fields import Layout
from fairstakes.intake.tally import Tally
from fairstakes.intake.usability import labels_of
from fairstakes.table.labels import fold
from fairstakes.table.opening import Part, Table

Progress = Callable[[str], None]


class Count:
    """The summary of the first pass: all that travels back from a worker."""

    def __init__(self, layout: Layout) -> None:
        self._settings, self.tally = layout.settings, Tally()
        self.tally.extremes = self.tally.extremes.repeat(len(layout.inputs), axis=0)
        self.samples = [Sample(len(layout.columns)) for _ in ("fitted", "held out")]

    def add(self, encoded: Encoded) -> None:
        self._add_tally(encoded.tally)
        for sample, rows in zip(self.samples, (encoded.fitted, encoded.held_out), strict=True):
            sample.add(rows)

    def merge(self, other: "Count") -> None:
        self._add_tally(other.tally)
        for sample, theirs in zip(self.samples, other.samples, strict=True):
            sample.merge(theirs)

    def _add_tally(self, tally: Tally) -> None:
        self.tally.add(tally)
        for split in range(len(self._settings.splits)):
            check_size(1, len({cell[split] for _, cell in self.tally.amounts}))
        outcome = self._settings.outcome
        if outcome and not outcome.unfavourable and len({fold(label) for label in self.tally.outcomes}) > 2:
            raise InputError(
                f"outcome: {outcome.value} has more than two labels ({labels_of(self.tally)}). List the bad "
                "ones in outcome.unfavourable; rows with any other label are then left out."
            )


def read_once(
    layout: Layout, table: Table, client: Any, progress: Progress, cleanup: ExitStack
) -> tuple[Count, list[Batches]]:
    """The count, and the batches of the fitted rows and of the held-out ones."""
    count, parts = Count(layout), list(enumerate(table.parts))
    if client is not None:
        progress("Waiting for the cluster")
        for counted in on_cluster(client, partial(_count_part, layout), parts):
            count.merge(counted)
            progress(f"Reading on the cluster: {count.tally.read:,} rows")
        sides = ("fitted", "held_out")
        return count, [
            Cluster(client, [partial(_read_side, layout, part, side) for part in parts]) for side in sides
        ]

    spools = [cleanup.enter_context(closing(Spool())) for _ in count.samples]
    for index, part in parts:
        for encoded in in_threads(partial(encode, layout, index, part.name), batches_of(layout, part)):
            count.add(encoded)
            spools[0].append(encoded.fitted)
            spools[1].append(encoded.held_out)
            progress(f"Reading {part.name}: {count.tally.read:,} rows")
    # Arrow would otherwise keep the memory that it parsed in, for the rest of the run.
    pa.default_memory_pool().release_unused()
    return count, [Local(spool) for spool in spools]


def _encoded(layout: Layout, index: int, part: Part) -> Iterator[Encoded]:
    return (encode(layout, index, part.name, batch) for batch in batches_of(layout, part))


def _count_part(layout: Layout, numbered: tuple[int, Part]) -> Count:
    count = Count(layout)
    for encoded in _encoded(layout, *numbered):
        count.add(encoded)
    return count


def _read_side(layout: Layout, numbered: tuple[int, Part], side: str) -> Iterator[Rows]:
    return (getattr(encoded, side) for encoded in _encoded(layout, *numbered))
