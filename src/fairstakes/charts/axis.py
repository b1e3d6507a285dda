"""An axis: its title, its ends, its ticks, and where a value lies along it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from fairstakes.charts.style import ROUNDING, Spec, number

_MOST_STEPS = 5


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float

    @classmethod
    def from_zero(cls, title: str, values: Iterable[float | None]) -> Self:
        """Holds zero and all the values, and has some length even if they are all zero."""
        ends = [0.0, *(value for value in values if value and abs(value) > ROUNDING)]
        return cls(title, min(ends), max(ends)) if any(ends) else cls(title, 0.0, 1.0)

    @classmethod
    def around(cls, title: str, values: Iterable[float | None]) -> Self:
        """Holds the values, with enough margin that a change in the fourth decimal does not look large."""
        known = [value for value in values if value is not None]
        margin = max(0.06 * (max(known) - min(known)), 0.005)
        return cls(title, min(known) - margin, max(known) + margin)

    def percent(self, value: float) -> float:
        """How far along the axis the value lies."""
        return round(100 * (value - self.low) / (self.high - self.low), 2)

    def ticks(self) -> dict[str, float]:
        """Round values on the axis, by their labels."""
        least = (self.high - self.low) / _MOST_STEPS
        power = 10.0 ** math.floor(math.log10(least))
        step = next(power * multiple for multiple in (1, 2, 5, 10) if power * multiple >= least)
        decimals = max(-math.floor(math.log10(step) + 1e-9), 0)
        counts = range(math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9) + 1)
        return {f"{count * step:,.{decimals}f}".replace("-", "−"): count * step for count in counts}

    def channel(self, field: str) -> Spec:
        """The axis in Vega-Lite."""
        return number(field, self.title, scale={"domain": [self.low, self.high], "nice": False})
