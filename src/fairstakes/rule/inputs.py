"""What the study saw of each column of numbers, so that scoring can doubt a value before it computes with it."""

import math
from collections.abc import Callable, Sequence
from typing import Self

import numpy as np

from fairstakes.arrays import Bools, Floats
from fairstakes.schema import SMALLEST_CELL, Finite, NonNegative, Section

# A count can always be a few more than the study saw.
_ROOM_FOR_COUNTS = 3
# A column with this many ones and nothing else but zeros is a flag, not a count.
_ONES_IN_A_FLAG = 100


class Input(Section):
    # A value outside these is not scored, unless it is a special code.
    lowest: Finite | None = None
    highest: Finite | None = None
    special: list[Finite] = []
    blank_share: Finite | None = None
    # Of the values that are neither blanks nor codes.
    mean: Finite | None = None
    standard_deviation: NonNegative | None = None

    @classmethod
    def of(
        cls,
        sample: Floats,
        extremes: tuple[float, float],
        special: Sequence[float] = (),
        stated: Sequence[float] | None = None,
    ) -> Self:
        """From a sample of the column, the extremes of all its rows but the codes, and any `range` stated."""
        ordinary = np.sort(sample[np.isfinite(sample) & ~np.isin(sample, special)])
        found: dict[str, float] = {}
        # Fewer values than this say little about the column, and too much about the people.
        if len(ordinary) >= SMALLEST_CELL:
            found["lowest"], found["highest"] = _limits(ordinary, *extremes)
            if deviation := float(ordinary.std()):
                found["mean"] = _rounded(float(ordinary.mean()), deviation / 10, round)
                found["standard_deviation"] = _rounded(deviation, deviation / 10, round)
        # An open end of a stated range keeps the limit from the data, or 999999999 would pass [0, inf].
        ends = zip(("lowest", "highest"), stated or (), strict=False)
        found |= {end: float(value) for end, value in ends if math.isfinite(value)}
        blank_share = round(float(np.isnan(sample).mean()), 3) if len(sample) else None
        return cls(special=[float(code) for code in special], blank_share=blank_share, **found)

    def outside(self, values: Floats) -> Bools:
        """Which values are too far out to be scored. A blank is not."""
        lowest = -math.inf if self.lowest is None else self.lowest
        highest = math.inf if self.highest is None else self.highest
        outside = (values < lowest) | (values > highest)
        for code in self.special:
            outside &= values != code
        return outside

    @property
    def range_in_words(self) -> str:
        if self.lowest is None:
            return f"up to {self.highest:.12g}"
        return (
            f"from {self.lowest:.12g}"
            if self.highest is None
            else f"{self.lowest:.12g} to {self.highest:.12g}"
        )


def _limits(ordered: Floats, least: float, most: float) -> tuple[float, float]:
    if (
        (least, most) == (0, 1)
        and ((ordered == 0) | (ordered == 1)).all()
        and ordered.sum() >= _ONES_IN_A_FLAG
    ):
        return 0.0, 1.0
    lowest, highest = -_upper_limit(-ordered[::-1], -least), _upper_limit(ordered, most)
    # A sign that nobody in the study had is a code or a mistake, however small the number.
    if least >= 0:
        return max(0.0, lowest), highest
    return lowest, min(0.0, highest) if most <= 0 else highest


def _upper_limit(ordered: Floats, most: float) -> float:
    """The largest value, with room beyond it for applicants like the study's.

    The distance between the largest value and the tenth largest grows with the weight of the tail, and as the
    study shrinks. Under an exponential tail, one new value in 55 n lies more than twice that beyond the largest.
    """
    low, median, high = np.quantile(ordered, [0.01, 0.5, 0.99])
    room = 2 * (most - ordered[-SMALLEST_CELL]) + 0.1 * (high - low)
    if (ordered == np.round(ordered)).all():
        room = max(room, _ROOM_FOR_COUNTS)
    limit = float(most + (room or 0.1 * abs(most) or 1))
    # Only the first digit of its distance from the median is kept, so the limit gives no one's value away.
    return _rounded(limit, limit - float(median), math.ceil)


def _rounded(value: float, size: float, to_whole: Callable[[float], int]) -> float:
    """To a multiple of the largest power of ten that is no more than `size`."""
    power = math.floor(math.log10(size))
    return float(f"{to_whole(value / 10.0**power)}e{power}")
