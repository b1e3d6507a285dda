"""What the study saw of each column of numbers, so that scoring can doubt a value before it computes with it."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.schema import Finite, Section


class Input(Section):
    # A value outside these is not scored, unless it is a special code.
    lowest: Finite | None = None
    highest: Finite | None = None
    special: list[Finite] = []
    blank_share: Finite = 0.0

    @classmethod
    def of(
        cls,
        sample: Floats,
        extremes: tuple[float, float],
        special: Sequence[float] = (),
        stated: Sequence[float] | None = None,
    ) -> Self:
        """From a sample of the column, the extremes of all its rows but the codes, and any `range` stated."""
        ordinary = sample[np.isfinite(sample) & ~np.isin(sample, special)]
        lowest = highest = None
        if stated:
            lowest, highest = (float(end) if math.isfinite(end) else None for end in stated)
        if len(ordinary):
            (least, most), (low, high) = extremes, np.quantile(ordinary, [0.01, 0.99])
            room = 0.1 * (high - low)
            lowest = float(least - 3 * (low - least) - room) if lowest is None else lowest
            highest = float(most + 3 * (most - high) + room) if highest is None else highest
        blank_share = float(np.isnan(sample).mean())
        return cls(lowest=lowest, highest=highest, special=list(special), blank_share=blank_share)
