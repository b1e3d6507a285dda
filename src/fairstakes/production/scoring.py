"""Streaming files or a frame through a rule, into batches of decisions."""

from collections import Counter
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairstakes.estimate.passes import in_threads
from fairstakes.production.contents import RuleContents
from fairstakes.production.deciding import DECISIONS, Decided, decide_batch
from fairstakes.production.feed import Feed, Tally, tally
from fairstakes.rule.notices import Reasons
from fairstakes.rule.reading import field_key, term_fields
from fairstakes.rule.terms import Binned, Linear
from fairstakes.table.opening import Table, open_table
from fairstakes.table.request import Batch, Field, Source

_MOST_ROWS, _MOST_VALUES = 65_536, 4_000_000


def open_applicants(
    rule: RuleContents, data: Any, more: dict[str, Field] | None = None, /, **reading: Any
) -> Table:
    """A path, a tuple of paths or a frame, read as the study's data was, apart from the settings given here."""
    fields = term_fields(rule.features) | (more or {})
    if rule.id:
        fields["id"] = Field(rule.id, "text", "id")
    data = (Path(data),) if isinstance(data, str | PathLike) else data
    table = open_table(Source(data, **rule.reading.model_dump() | reading), fields, lenient=True)
    typical = {}
    for name, term in rule.features.items():
        if (seen := rule.inputs.get(term.value)) and seen.mean is not None:
            typical[field_key(name)] = seen.mean
        elif isinstance(term, Linear):
            typical[field_key(name)] = term.centre
        elif isinstance(term, Binned) and term.cuts:
            typical[field_key(name)] = float(np.abs(term.cuts).mean())
    signed = [field_key(name) for name, term in rule.features.items() if term.percent_signs]
    for part in table.parts:
        part.check_percentages(typical, signed, "the study's data")
    return table


def numbered_batches(rule: RuleContents, table: Table) -> Iterator[tuple[int, Batch, pa.Array]]:
    """Each batch, with its file's position and its rows' ids: their numbers from 1, if the rule names no id."""
    done = 0
    for at, part in enumerate(table.parts):
        for batch in part.batches(min(_MOST_ROWS, _MOST_VALUES // len(rule.features))):
            ids = batch.columns["id"] if rule.id else pa.array(np.arange(done, done + batch.size) + 1)
            yield at, batch, ids.cast(pa.string())
            done += batch.size


class Scoring:
    """One pass over a table. `counts` and `cautions` are complete once `batches` has ended."""

    def __init__(self, rule: RuleContents, table: Table, *, allow_blanks: bool = False) -> None:
        self._rule, self._table, self._allow_blanks = rule, table, allow_blanks
        self._reasons = Reasons(rule.features, rule.decimals)
        self.counts: Counter[str] = Counter()
        self.cautions: list[str] = []
        self.schema = pa.schema(
            {"id": pa.string(), "score": pa.float64(), rule.calibration.column: pa.float64()}
            | dict.fromkeys(("decision", "reasons", "problem"), pa.string())
        )

    def batches(self) -> Iterator[pa.RecordBatch]:
        """Decisions in the rows' order. Raises at the end if far too many values were blank."""
        whole, files = Feed("The data"), [Feed(part.name) for part in self._table.parts]
        for at, decisions, counts, found in in_threads(
            self._decide, numbered_batches(self._rule, self._table)
        ):
            whole.add(found)
            files[at].add(found)
            self.counts.update(dict(zip(DECISIONS, counts, strict=True)))
            yield decisions
        if not self._allow_blanks:
            # One broken file could hide among many sound ones, and many short ones are only telling together.
            for feed in (*files, whole):
                feed.check_blanks()
        self.cautions = whole.cautions()

    def _decide(self, numbered: tuple[int, Batch, pa.Array]) -> tuple[int, pa.RecordBatch, list[int], Tally]:
        at, batch, ids = numbered
        decided = decide_batch(self._rule, batch)
        unscored, remarks = ~decided.scored, decided.remarks
        codes = np.where(unscored, 2, decided.approved)
        columns = [
            ids,
            pa.array(decided.scores, mask=unscored),
            pa.array(self._rule.calibration.expected(decided.scores), mask=unscored),
            pa.array(DECISIONS).take(codes),
            self._reasons_of(decided),
            pa.array(remarks.texts, pa.string()).take(
                pa.array(remarks.positions, mask=remarks.positions < 0)
            ),
        ]
        counts = np.bincount(codes, minlength=len(DECISIONS)).tolist()
        return at, pa.record_batch(columns, schema=self.schema), counts, tally(self._rule, batch, decided)

    def _reasons_of(self, decided: Decided) -> pa.Array:
        refused = decided.refused
        pieces = []
        for at, ranks in enumerate(
            self._reasons.worst(decided.earned, decided.cells, np.flatnonzero(refused))
        ):
            coded = pa.array(ranks).dictionary_encode()
            phrase = self._reasons.later_phrase if at else self._reasons.first_phrase
            phrases = list(map(phrase, coded.dictionary.to_numpy().tolist()))
            pieces.append(pa.array(phrases, pa.string()).take(coded.indices))
        texts = pc.binary_join_element_wise(*pieces, "")
        return texts.take(pa.array(refused.cumsum() - 1, mask=~refused))
