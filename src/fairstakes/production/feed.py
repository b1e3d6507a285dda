"""Faults that only many rows can show: a column that has gone blank, or changed its unit."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.errors import DataError
from fairstakes.production.contents import RuleContents
from fairstakes.production.deciding import Decided, watched
from fairstakes.rule.inputs import Input
from fairstakes.rule.terms import Categorical
from fairstakes.table.request import Batch

_FEWEST_FOR_UNITS, _FEWEST_FOR_BLANKS = 10, 30
_STANDARD_ERRORS = 5
# Taken for the study's share of blanks where the rule does not record it. Only an empty column far exceeds it.
_UNRECORDED_BLANK_SHARE = 0.9


@dataclass(frozen=True)
class Tally:
    """Of one batch's scored rows. For each column: its blanks, its ordinary values, and their sum."""

    rows: int
    columns: dict[str, tuple[Input, Floats]]
    unknown_labels: dict[str, int]


def tally(rule: RuleContents, batch: Batch, decided: Decided) -> Tally:
    """Rows that are not scored are left out, since each already says what is wrong with it."""
    categories = [
        (name, Input(blank_share=term.blank_share), decided.values[name])
        for name, term in rule.features.items()
        if isinstance(term, Categorical) and term.blank is not None
    ]
    columns = {}
    for name, seen, values in [*categories, *watched(rule, batch, decided.values)]:
        blank = np.isnan(values) & decided.scored
        ordinary = decided.scored & ~blank
        for code in seen.special:
            ordinary &= values != code
        count = np.count_nonzero(ordinary)
        total = (values if count == batch.size else values[ordinary]).sum()
        columns[name] = seen, np.array([np.count_nonzero(blank), count, total])
    return Tally(int(np.count_nonzero(decided.scored)), columns, decided.unknown_labels)


class Feed:
    """The tallies of one file or frame, added up."""

    def __init__(self, name: str) -> None:
        self._name, self._rows = name, 0
        self._seen: dict[str, Input] = {}
        self._sums: dict[str, Floats] = defaultdict(lambda: np.zeros(3))
        self.unknown_labels: Counter[str] = Counter()

    def add(self, found: Tally) -> None:
        self._rows += found.rows
        self.unknown_labels.update(found.unknown_labels)
        for name, (seen, sums) in found.columns.items():
            self._seen[name] = seen
            self._sums[name] += sums

    def check_blanks(self) -> None:
        if self._rows < _FEWEST_FOR_BLANKS:
            return
        faults = []
        for name, seen in self._seen.items():
            share = self._sums[name][0] / self._rows
            usual = _UNRECORDED_BLANK_SHARE if seen.blank_share is None else seen.blank_share
            chance = _STANDARD_ERRORS * math.sqrt(usual * (1 - usual) / self._rows)
            # A quarter of the rows more, or three quarters of those that had a value.
            if share - usual > max(min(0.25, 0.75 * (1 - usual)), chance):
                against = "" if seen.blank_share is None else f", against {usual:.0%} in the study"
                faults.append(f"{name} ({share:.0%} of rows{against})")
        if faults:
            raise DataError(
                f"{self._name} has far more blanks than the study had, in {', '.join(faults)}. Check where these "
                "columns come from. If the blanks are real, pass --allow-blanks (allow_blanks=True in Python)."
            )

    def cautions(self) -> list[str]:
        found = [
            f"{count:,} of the rows scored had a label for {name} that the rule does not list, and got the "
            "points of any other label. The problem column names each."
            for name, count in self.unknown_labels.items()
            if count
        ]
        for name, seen in self._seen.items():
            _, count, total = self._sums[name]
            if seen.mean is None or not seen.standard_deviation or count < _FEWEST_FOR_UNITS:
                continue
            shift = (total / count - seen.mean) / seen.standard_deviation
            if abs(shift) > 1 + _STANDARD_ERRORS / math.sqrt(count):
                found.append(
                    f"On average, {name} is {abs(shift):.1f} standard deviations "
                    f"{'above' if shift > 0 else 'below'} what the study saw. Check that its unit is the same."
                )
        return found
