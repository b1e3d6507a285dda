"""Finding the values in a column of numbers that are codes, such as -9 for "no file", and not amounts.

A code is told by how it sits: it has a sign that the rest never has, or it is a spike beyond a gap. How it is
spelt only decides how sure that is, and whether it counts when few people hold it.
"""

import re
from typing import NamedTuple

import numpy as np

from fairstakes.arrays import Bools, Floats, Ints
from fairstakes.drafting.association import contrast
from fairstakes.schema import SMALLEST_CELL

_MOST_AT_ONE_END = 10
_SURELY_SPELT = re.compile(r"99+\d(\.9+)?|9{5,}\.\d+|888+|777+|(\d)\2{3,}")
_ROUND = re.compile(r"1000+|(\d)\1\1")
_PERHAPS_SPELT = re.compile(r"9[6-9]?|88|77")


class Code(NamedTuple):
    value: float
    why: str
    # Whether it could be an amount after all, so that the user is asked.
    unclear: bool


def find_codes(values: Floats) -> list[Code]:
    """The codes among these values, from the lowest up. Give one value for each person."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    found: list[Code] = []
    # Codes at one end hide the scale of the rest, so each end is looked at again once the other is clear.
    for search, side in [
        (_beyond_a_gap, 1),
        (_beyond_a_gap, -1),
        (_of_the_other_sign, 1),
        (_of_the_other_sign, -1),
    ] * 2:
        rest = ~np.isin(distinct, [code.value for code in found])
        turned = search(side * distinct[rest][::side], counts[rest][::side])
        found += [code._replace(value=side * code.value + 0.0) for code in turned]
    rest = ~np.isin(distinct, [code.value for code in found])
    return sorted(found + _spikes_within(distinct[rest], counts[rest]))


def zero_as_code(amounts: Floats, good: Bools) -> list[Code]:
    """A zero that many hold, and whose outcomes are those of high values: 0 months since a default, for never."""
    zero, positive = amounts == 0, amounts > 0
    if zero.mean() < 0.02 or (amounts < 0).any() or len(np.unique(amounts[positive])) < 10:
        return []
    low = positive & (amounts <= np.median(amounts[positive]))
    trend = contrast(good, positive & ~low, low)
    if abs(trend) > 4 and np.sign(trend) * contrast(good, zero, positive) > 4:
        return [Code(0.0, "its outcomes are like those of high values", unclear=True)]
    return []


def _beyond_a_gap(distinct: Floats, counts: Ints) -> list[Code]:
    """Codes above the rest. The caller turns the column over to find those below it."""
    for first in range(max(len(distinct) - _MOST_AT_ONE_END, 2), len(distinct)):
        rest = distinct[:first]
        gap, width = distinct[first] - rest[-1], rest[-1] - rest[len(rest) // 50]
        steps = gap / np.median(np.diff(rest[-10:]))
        if steps < 3 or gap < 0.1 * width:
            continue
        far = steps >= 10 and gap >= 0.25 * width
        codes = (_judged(distinct, counts, at, first, far=far) for at in range(first, len(distinct)))
        if found := [code for code in codes if code]:
            return found
    return []


def _judged(distinct: Floats, counts: Ints, at: int, first: int, *, far: bool) -> Code | None:
    """Whether one of the values from `first` on, which lie beyond a gap, is a code or only an outlier."""
    value, count, below, rest = float(distinct[at]), counts[at], distinct[at - 1], distinct[:first]
    # The column may be upside down, so the sign says nothing about the spelling.
    spelt = f"{abs(value):.10g}"
    many = count >= SMALLEST_CELL and value.is_integer()
    spike = many and count >= 3 * np.median(counts[:first][-10:])
    remote = abs(value) >= 20 * np.abs(rest).max() or (far and rest[-1] <= 0 <= value)
    near_an_amount = 0 < value < 5 * below and not _SURELY_SPELT.fullmatch(f"{below:.10g}")
    if many and near_an_amount and re.fullmatch("999+", spelt):
        return Code(value, "perhaps a cap, for this much or more", unclear=True)
    if _SURELY_SPELT.fullmatch(spelt) or (remote and (many or (count > 1 and _ROUND.fullmatch(spelt)))):
        return Code(value, "far from the rest", unclear=False)
    if _PERHAPS_SPELT.fullmatch(spelt) and (spike or (far and count > 1 and len(spelt) > 1)):
        return Code(value, "apart from the rest", unclear=not far)
    return Code(value, "a spike far from the rest", unclear=True) if spike and far and first >= 10 else None


def _of_the_other_sign(distinct: Floats, counts: Ints) -> list[Code]:
    """A few positive whole numbers, in a column that otherwise runs far below zero."""
    other = distinct > 0
    codes, rest = distinct[other], distinct[~other]
    if not 0 < len(codes) <= _MOST_AT_ONE_END or len(rest) < 2 or (codes % 1).any():
        return []
    # Where the values run on through zero, a change or a centred scale is as likely as a code.
    runs_on = codes[0] - rest[-1] <= 2 * np.median(np.diff(rest[-10:]))
    if runs_on and (len(codes) > 3 or len(rest) < 3 * len(codes) + 1):
        return []
    if len(rest) <= len(codes) and codes[0] - rest[-1] <= rest[-1] - rest[0]:
        return []
    held = counts[other] >= SMALLEST_CELL
    # A few people with negative incomes, say, each have a value of their own.
    if counts[other].mean() < (SMALLEST_CELL if runs_on else 3):
        return []
    why = "of a sign that the rest never has"
    return [Code(value, why, bool(runs_on)) for value in codes[held | (codes < 10)].tolist()]


def _spikes_within(distinct: Floats, counts: Ints) -> list[Code]:
    """A run of nines that far more people hold than the values around it, as 99999 among incomes."""
    found = []
    many = counts >= max(SMALLEST_CELL, counts.sum() / 500)
    for at in np.flatnonzero(many & (np.abs(distinct) >= 999)).tolist():
        around = np.delete(counts[max(at - 5, 0) : at + 6], min(at, 5))
        spelt = re.fullmatch(r"999|999+\d|8888+|7777+", f"{abs(distinct[at]):.10g}")
        if spelt and around.size >= 5 and counts[at] >= 10 * np.median(around):
            found.append(Code(float(distinct[at]), "a spike, and spelt like a code", unclear=True))
    return found
