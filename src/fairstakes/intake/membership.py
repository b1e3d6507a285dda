"""Which group each row of a batch is in, from labels or from probabilities, and what groups are called."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fairstakes.arrays import Bools, Floats, Ints
from fairstakes.errors import DataError, InputError
from fairstakes.estimate import population
from fairstakes.estimate.limits import check_size
from fairstakes.settings import Groups
from fairstakes.table.labels import fold
from fairstakes.table.request import Batch, Field

# A group's folded labels, one for each column crossed.
GroupKey = tuple[str, ...]
UNKNOWN: GroupKey = ()
# One group from each split.
Cell = tuple[GroupKey, ...]
# Published probabilities are rounded, so their sum may miss 1 by this much.
_ROUNDED = 0.02
_COMPARISON = re.compile(r"\w{1,30} *[<>=!]{1,2} *[\w.'-]{1,20}")


@dataclass(frozen=True)
class Membership:
    keys: tuple[GroupKey, ...]
    # Each row's group, or its likeliest; -1 where blank.
    codes: Ints
    # (rows, groups)
    probabilities: Floats | None = None

    def counts(self, chosen: Bools) -> Iterator[tuple[GroupKey | None, int]]:
        counts = np.bincount(self.codes[chosen] + 1)
        for code in np.flatnonzero(counts):
            yield (self.keys[code - 1] if code else None), int(counts[code])


def split_name(groups: Groups) -> str:
    return groups.label or " × ".join(" ".join(value.split()) for value in groups.by or ["probable group"])


def group_fields(groups: Groups, split: int) -> dict[str, Field]:
    if groups.probabilities:
        settings = {f"groups.probabilities.{name}": value for name, value in groups.probabilities.items()}
        return {setting: Field(value, "number", setting) for setting, value in settings.items()}
    return {
        f"groups.{split}.by.{at}": Field(value, "label", "groups.by")
        for at, value in enumerate(groups.by or ())
    }


def membership_of(
    groups: Groups, split: int, batch: Batch, part: str, spellings: Counter[tuple[int, str]]
) -> Membership:
    """Also counts each label's spellings, so that a group can go by its commonest."""
    unknown = {fold(label) for label in groups.unknown}
    columns = [batch.columns[key] for key in group_fields(groups, split)]
    if groups.probabilities:
        spellings.update((0, name) for name in groups.probabilities)
        keys = [UNKNOWN if fold(name) in unknown else (fold(name),) for name in groups.probabilities]
        return _from_probabilities(keys, np.column_stack(columns), batch, part)

    # Code 0 stands for a blank in any column, throughout.
    codes, labels = np.ones(batch.size, dtype=np.intp), [UNKNOWN, UNKNOWN]
    for at, column in enumerate(columns):
        counts = np.bincount(column.codes + 1, batch.kept, len(column.names) + 1)[1:]
        for code in np.flatnonzero(counts):
            spellings[at, column.names[code]] += int(counts[code])
        check_size(1, len({fold(column.names[code]) for code in np.flatnonzero(counts)}))
        width = len(column.names) + 1
        seen, codes = _renumbered((codes * width + column.codes + 1) * ((codes > 0) & (column.codes >= 0)))
        labels = [UNKNOWN] + [
            (*labels[pair // width], fold(column.names[pair % width - 1])) for pair in seen[1:]
        ]
    merged = [UNKNOWN if unknown.intersection(key) else key for key in labels[1:]]
    positions = {key: position for position, key in enumerate(dict.fromkeys(merged))}
    return Membership(tuple(positions), np.array([-1, *(positions[key] for key in merged)])[codes])


def crossed(memberships: Sequence[Membership], codes: Sequence[Ints]) -> tuple[Ints, tuple[Cell, ...]]:
    """Each row's cell, and the cells, from its group in every split."""
    cells = np.zeros(len(codes[0]), dtype=np.intp)
    names: list[Cell] = [()]
    for membership, own in zip(memberships, codes, strict=True):
        width = max(len(membership.keys), 1)
        seen, cells = _renumbered(cells * width + own + 1)
        names = [(*names[(pair - 1) // width], membership.keys[(pair - 1) % width]) for pair in seen[1:]]
        cells -= 1
    return cells, tuple(names)


def _renumbered(codes: Ints) -> tuple[list[int], Ints]:
    """The codes that occur, 0 always among them, and each row's position in that list."""
    present = np.bincount(codes, minlength=1) > 0
    present[0] = True
    return np.flatnonzero(present).tolist(), (np.cumsum(present) - 1)[codes]


def _from_probabilities(keys: list[GroupKey], given: Floats, batch: Batch, part: str) -> Membership:
    totals = given.sum(axis=1)
    if (bad := np.flatnonzero(((given < 0).any(axis=1) | (totals > 1 + _ROUNDED)) & batch.kept)).size:
        raise DataError(
            f"{part}, data row {batch.first_row + bad[0] + 1}: groups.probabilities are {given[bad[0]].tolist()}, "
            "but must be 0 or more and sum to at most 1. If they are percentages, divide each by 100."
        )
    known = [at for at, key in enumerate(keys) if key != UNKNOWN]
    shares = np.nan_to_num(given[:, known] / np.where(totals > 1 - _ROUNDED, totals, 1)[:, None])
    rest = 1 - shares.sum(axis=1)
    shares = np.column_stack([shares, np.where(rest > 1e-9, rest, 0)])
    codes = np.where(np.isnan(totals), -1, shares.argmax(axis=1))
    return Membership((*(keys[at] for at in known), UNKNOWN), codes, shares)


class GroupNames:
    """The name that each group goes by, and the groups that a label in the study file stands for."""

    def __init__(self, groups: Groups, keys: Sequence[GroupKey], spellings: Counter[tuple[int, str]]) -> None:
        commonest_last = sorted(spellings, key=lambda spelling: (spellings[spelling], spelling))
        spelt = {(at, fold(label)): label for at, label in commonest_last}
        for at, value in enumerate(groups.by or ()):
            # "false" would tell a reader nothing, so a short condition names its two groups.
            if _COMPARISON.fullmatch(value) and {label for column, label in spelt if column == at} <= {
                "true",
                "false",
            }:
                spelt |= {(at, "true"): value, (at, "false"): f"not {value}"}
        self.by_key = {
            key: " × ".join(_set_apart(spelt[at, label], len(key)) for at, label in enumerate(key))
            or population.UNKNOWN
            for key in sorted(keys, key=lambda key: (key == UNKNOWN, key))
        }

    def called(self, labels: Sequence[str]) -> list[str]:
        """The groups with this name or these labels. One label of crossed groups matches all that have it."""
        wanted = tuple(fold(label) for label in labels)
        exact = [name for key, name in self.by_key.items() if wanted in (key, (fold(name),))]
        return exact or [name for key, name in self.by_key.items() if len(wanted) == 1 and wanted[0] in key]

    def one(self, labels: Sequence[str], setting: str, among: Sequence[object]) -> str:
        if not (found := self.called(labels)):
            raise InputError(
                f"{setting}: no group is called {' × '.join(labels)!r}. The groups are {list(among)}."
            )
        first, *others = found
        if others:
            raise InputError(f"{setting}: {labels[0]!r} fits {[first, *others]}. Name one of them in full.")
        if first not in among:
            raise InputError(
                f"{setting}: {first!r} is too small to compare, or unknown. Name one of {list(among)}."
            )
        return first


def _set_apart(label: str, crossed: int) -> str:
    return (
        repr(label)
        if (crossed > 1 and "×" in label) or label in (population.UNKNOWN, population.TOO_SMALL)
        else label
    )
