"""How the report writes numbers and lists. No count of 1 to 9 people is ever written out."""

import math
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal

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


def plain(value: float | None, digits: int = 10, *, signed: bool = False) -> str:
    """To so many significant digits, with no trailing zeros and no exponent. Rounding noise is 0."""
    if value is None:
        return MISSING
    if abs(value) < ROUNDING:
        return "0"
    return f"{Decimal(f'{value:.{digits}g}'):{'+' if signed else ''},f}".replace("-", "−")


def like(values: Iterable[float | None], *, signed: bool = False) -> Writer:
    """Write numbers to the decimal place at which the largest of these has three digits, so they line up."""
    largest = max((abs(value) for value in values if value and abs(value) > ROUNDING), default=1.0)
    decimals = max(2 - math.floor(math.log10(largest)), 0)
    return lambda value: fixed(value, decimals, signed=signed)


def ratio(value: float | None) -> str:
    """Two decimals, or three where two would round a ratio up to the four-fifths that examiners look for."""
    if value is not None and 0.795 <= value < 0.8:
        return fixed(min(value, 0.799))
    return fixed(value, 2)


def percent(share: float | None, decimals: int = 1) -> str:
    return MISSING if share is None else fixed(100 * share, decimals) + "%"


def whole_percent(share: float | None) -> str:
    return percent(share, 0)


def percentage_points(difference: float | None) -> str:
    return MISSING if difference is None else fixed(100 * difference, 1) + " pp"


def count(people: float | None) -> str:
    if people is None:
        return MISSING
    return FEW if 0 < people < SMALLEST_CELL else f"{people:,.0f}"


def counted(number: int, noun: str) -> str:
    """Such as "1 feature" or "2 features". Not for people."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def between(low: float | None, high: float | None, write: Writer) -> str:
    if high is None:
        return MISSING if low is None else f"at least {write(low)}"
    if low is None:
        return f"at most {write(high)}"
    return write(low) if write(low) == write(high) else f"{write(low)} to {write(high)}"


def change(before: float, after: float, write: Writer) -> str:
    """Such as "falls from 0.82 to 0.81"."""
    if write(before) == write(after):
        return f"stays at {write(after)}"
    return f"{'rises' if after > before else 'falls'} from {write(before)} to {write(after)}"


def joined(phrases: Sequence[str], most: int = 5) -> str:
    """Such as "a, b and 3 more"."""
    *first, last = [*phrases[:most], f"{len(phrases) - most} more"] if len(phrases) > most else phrases
    return f"{', '.join(first)} and {last}" if first else last


def listed(names: Iterable[str], most: int = 5) -> str:
    """Users' names, each in quotation marks and each once."""
    return joined([f"“{name}”" for name in dict.fromkeys(names)], most)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]
