"""Whom the rows stand for: a column that names each person, or one that counts the people in each row."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fairstakes.arrays import Ints
from fairstakes.drafting.column_labels import Labels
from fairstakes.schema import SMALLEST_CELL
from fairstakes.traits import words_of

_ID_WORDS = {"id", "uuid", "guid", "uli"}
_NUMBERING = {"number", "no", "num", "nr", "ref", "reference", "key", "phone", "index"}
_PERSONS = {"customer", "cust", "client", "applicant", "borrower", "member", "person", "user", "account"}
_COUNTS = {
    "count",
    "n",
    "freq",
    "frequency",
    "people",
    "persons",
    "applicants",
    "applications",
    "cases",
    "weight",
}


@dataclass(frozen=True)
class Identity:
    """The column that names a person."""

    name: str
    # Each distinct row's person. A row with a blank or a placeholder is a person of its own.
    persons: Ints
    # A value such as 0 that stands in for a missing id.
    placeholder: str | None


def is_identifier(name: str, labels: Labels, total: int) -> bool:
    """Whether the column names rows or people, in a sample from a table of `total` rows."""
    words, names = words_of(name), labels.names
    if len(names) < 20:
        return False
    if words & _ID_WORDS:
        return len(names) > 60 or len(names) > labels.counts.sum() / 2
    if all(re.fullmatch(r"[A-Za-z]+[-_]?\d{3,}", label) for label in names[1:20]) and len(names) > 60:
        return len(names) > labels.counts[1:].sum() / 2 or words <= _PERSONS | _NUMBERING
    if words & _NUMBERING and words & _PERSONS and words <= _PERSONS | _NUMBERING and len(names) > 200:
        return True
    # The commonest value may be a placeholder.
    if len(names) - 1 < 0.98 * labels.counts[1:].sum():
        return False
    if words & _NUMBERING:
        return True
    if not all(label.isdecimal() for label in names[1:]):
        return False
    padded = any(label[0] == "0" and len(label) > 1 for label in names[1:])
    return padded or (labels.counts[1] == 1 and bool(np.ptp(np.array(names[1:], float)) < 3 * total))


def find_identity(columns: Mapping[str, Labels], total: int) -> Identity | None:
    """Of the identifiers, one that names a person before one that names a row."""
    ranked = []
    for name, labels in columns.items():
        words = words_of(name)
        if "phone" in words or labels.blank.mean() > 0.5 or not is_identifier(name, labels, total):
            continue
        personal = bool(words & _PERSONS) or words == {"id"}
        unique = len(labels.names) - 1 >= 0.98 * labels.counts[1:].sum()
        # A repeated id of anything else, such as a branch, names no one.
        if unique or (personal and len(labels.names) >= 200):
            ranked.append((not personal, len(labels.names), name))
    if not ranked:
        return None
    name = min(ranked)[-1]
    labels = columns[name]
    stands_in = labels.counts[0] >= max(SMALLEST_CELL, 10 * labels.counts[min(5, len(labels.names) - 1)])
    nameless = labels.codes <= (0 if stands_in else -1)
    persons = np.where(nameless, len(labels.names) + np.arange(len(nameless)), labels.codes)
    return Identity(name, persons, labels.names[0] if stands_in else None)


def find_count(columns: Mapping[str, Labels], candidates: list[str]) -> str | None:
    """The column of whole numbers beside which each combination of the other columns' few labels stands once."""
    rows = len(next(iter(columns.values())).codes)
    sizes = {name: len(labels.names) + labels.blank.any() for name, labels in columns.items()}
    varied = {name for name, size in sizes.items() if size > min(rows / 2, 200)}
    for name in sorted(candidates, key=lambda name: not _counts_by_name(name)):
        if varied - {name} or sizes[name] < 2 or columns[name].blank.any():
            continue
        others = [other for other in columns if other != name]
        # People would repeat a combination long before they filled half of those that there can be.
        crossed = rows >= 16 and math.prod(int(sizes[other]) for other in others) <= 2 * rows
        whole = all(re.fullmatch(r"\d+|\d{1,3}(,\d{3})+", label) for label in columns[name].names)
        likely = whole and others and (crossed or _counts_by_name(name))
        if likely and np.unique([columns[other].codes for other in others], axis=1).shape[1] == rows:
            return name
    return None


def _counts_by_name(name: str) -> bool:
    words = words_of(name)
    return bool(words & _COUNTS) and words <= _COUNTS | {"number", "num", "of", "row", "total"}
