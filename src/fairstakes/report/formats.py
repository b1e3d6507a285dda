"""How the page writes numbers. No count of 1 to 9 people is ever written out."""

import math
from collections.abc import Callable, Iterable

from fairstakes.charts.style import ROUNDING
from fairstakes.schema import SMALLEST_CELL

MISSING = "–"
FEW = f"fewer than {SMALLEST_CELL}"

Writer = Callable[[float | None], str]


def fixed(value: float | None, decimals: int = 3, *, signed: bool = False) -> str:
    if value is None:
        return MISSING
    if not round(value, decimals):
        return "0"
    return f"{value:{'+' if signed else ''},.{decimals}f}".replace("-", "−")


def like(values: Iterable[float | None], *, signed: bool = False) -> Writer:
    """Write numbers to the decimal place at which the largest of these has three digits, so they line up."""
    largest = max((abs(value) for value in values if value and abs(value) > ROUNDING), default=1.0)
    decimals = max(2 - math.floor(math.log10(largest)), 0)
    return lambda value: fixed(value, decimals, signed=signed)


def percent(share: float | None, decimals: int = 1) -> str:
    return MISSING if share is None else fixed(100 * share, decimals) + "%"


def points(difference: float | None) -> str:
    """A difference between two rates, in percentage points."""
    return MISSING if difference is None else fixed(100 * difference, 1) + " pp"


def count(people: float | None) -> str:
    """A count that the results leave out is a small one too."""
    return FEW if people is None or 0 < people < SMALLEST_CELL else f"{people:,.0f}"


def between(low: float | None, high: float | None, write: Writer) -> str:
    if high is None:
        return MISSING if low is None else f"at least {write(low)}"
    if low is None:
        return f"at most {write(high)}"
    return write(low) if write(low) == write(high) else f"{write(low)} to {write(high)}"
