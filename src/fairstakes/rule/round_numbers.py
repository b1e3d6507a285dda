"""Round numbers to save in place of quantiles, since a quantile is some applicant's own value."""

import math

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.schema import SMALLEST_CELL


def holders(ordered: Floats, value: float) -> int:
    """How many of the sorted values equal this one."""
    return int(np.searchsorted(ordered, value, "right") - np.searchsorted(ordered, value))


def round_between(ordered: Floats, low: float, high: float) -> float:
    """The roundest number from `low` to below `high` that is the value of nobody, or of ten or more."""
    middle = low / 2 + high / 2
    coarsest = -math.ceil(math.log10(max(abs(low), abs(high)))) - 1
    for digits in range(coarsest, coarsest + 18):
        nearest, unit = round(middle, digits), 10.0**-digits
        for near in (nearest, nearest + unit / 2, nearest - unit / 2):
            number = round(near, digits + 1) + 0.0
            if low <= number < high and not 0 < holders(ordered, number) < SMALLEST_CELL:
                return float(number)
    return float(middle)
