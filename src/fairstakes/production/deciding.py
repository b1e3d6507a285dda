"""From one batch of rows to its decisions. A row's result depends on that row alone."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fairstakes.arrays import Bools, Floats, Ints
from fairstakes.production.contents import RuleContents
from fairstakes.rule.inputs import Input
from fairstakes.rule.reading import field_key, term_values
from fairstakes.rule.terms import Categorical, Linear
from fairstakes.table.labels import fold
from fairstakes.table.request import Batch, Coded

REFUSE, APPROVE, NOT_SCORED = DECISIONS = ("refuse", "approve", "not scored")
_LONGEST_QUOTE = 40


class Remarks:
    """The first remark made on each row, as its position in `texts`, or -1."""

    def __init__(self, size: int) -> None:
        self.positions: NDArray[np.int32] = np.full(size, -1, np.int32)
        self.texts: list[str] = []

    def add(self, rows: Bools, text: str) -> None:
        self.positions[rows & (self.positions < 0)] = len(self.texts)
        self.texts.append(text)

    def add_by_row(self, texts: Mapping[int, str]) -> None:
        self.positions[list(texts)] = len(self.texts) + np.arange(len(texts))
        self.texts += texts.values()

    def add_by_label(self, cells: Coded, texts: Mapping[int, str]) -> None:
        by_code = np.full(len(cells.names) + 1, -1, np.int32)
        by_code[list(texts)] = len(self.texts) + np.arange(len(texts))
        self.texts += texts.values()
        self.positions = np.where(self.positions < 0, by_code.take(cells.codes), self.positions)


@dataclass(frozen=True)
class Decided:
    """A batch's scores and decisions. `scores` is NaN where a row is not scored."""

    values: dict[str, Floats]
    cells: dict[str, Ints]
    # Each term's points, (terms, rows).
    earned: Floats
    scores: Floats
    scored: Bools
    approved: Bools
    remarks: Remarks
    # By feature, how many rows were scored with a label that the rule does not know.
    unknown_labels: dict[str, int]

    @property
    def refused(self) -> Bools:
        return self.scored & ~self.approved


def decide_batch(rule: RuleContents, batch: Batch) -> Decided:
    values = term_values(rule.features, batch)
    cells = {name: term.cells(values[name]) for name, term in rule.features.items()}
    earned = np.array([term.earned_in(cells[name], values[name]) for name, term in rule.features.items()])
    scores = rule.total(earned)

    remarks = Remarks(batch.size)
    if batch.problems:
        remarks.add_by_row(batch.problems)
    for name, seen, column in watched(rule, batch, values):
        if np.count_nonzero(outside := seen.outside(column)):
            remarks.add(outside, f"{name} is outside the range that the study allows, {seen.range_in_words}")
    if not np.isfinite(scores).all():
        for name, points in zip(rule.features, earned, strict=True):
            remarks.add(np.isnan(points) & np.isnan(values[name]), f"{name} is blank")
        remarks.add(~np.isfinite(scores), "a value is too large to score")
    for _, labels, unknown in _unknown_labels(rule, batch, complete=True):
        texts = {code: f"{said}, a label that the study never saw" for code, said in unknown.items()}
        remarks.add_by_label(labels, texts)
    scored = remarks.positions < 0

    # The remarks from here on leave the row's decision standing.
    counts = {}
    for name, labels, unknown in _unknown_labels(rule, batch, complete=False):
        texts = {
            code: f"{said}, a label that the rule does not list; scored as other"
            for code, said in unknown.items()
        }
        remarks.add_by_label(labels, texts)
        counts[name] = int(np.isin(labels.codes[scored], list(unknown)).sum())
    scores[~scored] = np.nan
    return Decided(values, cells, earned, scores, scored, scores > rule.cut_off, remarks, counts)


def watched(
    rule: RuleContents, batch: Batch, values: Mapping[str, Floats]
) -> Iterator[tuple[str, Input, Floats]]:
    """Each column or feature of which the rule recalls something: its name, that, and its values here."""
    for name, seen in rule.inputs.items():
        if name in batch.inputs:
            yield name, seen, batch.inputs[name]
    for name, term in rule.features.items():
        if isinstance(term, Linear) and term.seen:
            yield name, term.seen, term.clipped(values[name])


def _unknown_labels(
    rule: RuleContents, batch: Batch, *, complete: bool
) -> Iterator[tuple[str, Coded, dict[int, str]]]:
    """Each category with labels that the rule does not know: its name, its cells, and those labels by code."""
    for name, term in rule.features.items():
        if isinstance(term, Categorical) and term.complete == complete:
            cells = batch.columns[field_key(name)]
            known = {*map(fold, term.labels), *term.known, *term.as_booleans}
            unknown = {
                code: f"{name} is {label[:_LONGEST_QUOTE]!r}"
                for code, label in enumerate(cells.names)
                if fold(label) not in known
            }
            if unknown:
                yield name, cells, unknown
