"""What the first pass counts in a table. Tallies add up, in any order."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.intake.membership import Cell, GroupKey

# A category with more labels than this is a column of names, and only those that repeat are counted on.
_MOST_LABELS = 50_000


@dataclass
class Tally:
    read: int = 0
    # By (reason, split, group); the group is None where it is blank.
    left_out: Counter[tuple[str, int, GroupKey | None]] = field(default_factory=Counter)
    # For each split, its labels by (column, spelling); and the outcome's labels by spelling.
    spellings: defaultdict[int, Counter[tuple[int, str]]] = field(
        default_factory=lambda: defaultdict(Counter)
    )
    outcomes: Counter[str] = field(default_factory=Counter)
    # By (held out, cell): the rows, their weight, and their weight times their outcome.
    amounts: dict[tuple[bool, Cell], Floats] = field(default_factory=dict)
    # By (held out, cell), where there are weights: the largest.
    heaviest: dict[tuple[bool, Cell], float] = field(default_factory=dict)
    # The features that are blank in some row that is used.
    blank: set[str] = field(default_factory=set)
    # The (category, folded label) pairs that the study lists and some row holds, used or not.
    listed_labels: set[tuple[str, str]] = field(default_factory=set)
    # For each category, its rows by folded label; and the categories whose rarest labels were forgotten.
    labels: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    forgetful: set[str] = field(default_factory=set)
    # The rows of each id that is common in some batch.
    common_ids: Counter[str] = field(default_factory=Counter)
    # For each numeric input, its greatest value and minus its least, codes aside.
    extremes: Floats = field(default_factory=lambda: np.full((1, 2), -np.inf))
    checksum: int = 0

    def add(self, other: "Tally") -> None:
        for name in ("read", "left_out", "outcomes", "common_ids", "checksum"):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        self.extremes = np.maximum(self.extremes, other.extremes)
        self.forgetful |= other.forgetful
        self.blank |= other.blank
        self.listed_labels |= other.listed_labels
        for cell, weight in other.heaviest.items():
            self.heaviest[cell] = max(weight, self.heaviest.get(cell, 0))
        for cell, amounts in other.amounts.items():
            self.amounts[cell] = self.amounts.get(cell, 0) + amounts
        for split, spellings in other.spellings.items():
            self.spellings[split].update(spellings)
        for name, labels in other.labels.items():
            self.labels[name].update(labels)
            if len(self.labels[name]) > _MOST_LABELS:
                self.labels[name] = Counter(dict(self.labels[name].most_common(_MOST_LABELS // 2)))
                self.forgetful.add(name)

    def rows(self, *, held_out: bool) -> int:
        return round(sum(amounts[0] for (held, _), amounts in self.amounts.items() if held == held_out))
