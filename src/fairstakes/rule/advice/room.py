"""The values that each person's features may take: within range, towards `better`, in whole steps, never a code."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairstakes.arrays import Bools, Floats, Ints
from fairstakes.rule.levers import Lever
from fairstakes.rule.terms import Linear, Term

# A number of steps that is this near a whole one is whole but for rounding.
_NEARLY = 1e-5


class Scales:
    """What the features' levers and terms say of their values, as columns."""

    def __init__(self, levers: Sequence[Lever], terms: Sequence[Term]) -> None:
        def column(values: Sequence[float]) -> Floats:
            return np.array(values, dtype=float)[:, None]

        self.deviation = column([lever.standard_deviation for lever in levers])
        self.lowest = column([lever.lowest for lever in levers])
        self.highest = column([lever.highest for lever in levers])
        self.slope = column([term.slope if isinstance(term, Linear) else 0 for term in terms])
        # 0 for a fixed feature, which spill-over may move either way.
        self.direction = column(
            [(lever.inverse_cost > 0) * (-1) ** (lever.better == "lower") for lever in levers]
        )
        step = column([lever.step or 0 for lever in levers])
        self.stepped: Bools = step > 0
        # Without a step, a value is given to about a millionth of a standard deviation.
        self.unit: Floats = np.where(self.stepped, step, 10 ** np.floor(np.log10(1e-6 * self.deviation)))
        # Rounding far below the unit makes 0.1 + 2 · 0.1 the number that is written 0.3.
        self.shift = 10 ** np.maximum(np.where(self.stepped, 9, 0) - np.floor(np.log10(self.unit) + 1e-9), 0)
        self.special = [(at, code) for at, term in enumerate(terms) for code in term.special]

    def codes(self, values: Floats) -> Bools:
        codes = np.zeros(values.shape, dtype=bool)
        for at, code in self.special:
            codes[at] |= values[at] == code
        return codes

    def room(self, values: Floats) -> "Room":
        ordinary = np.isfinite(values) & ~self.codes(values)
        return Room(self, np.where(ordinary, values, 0.0), ordinary)


@dataclass(frozen=True, eq=False)
class Room:
    """Moves are in standard deviations from `now`, which is 0 where a value is not `ordinary`."""

    scales: Scales
    now: Floats
    ordinary: Bools
    # The lowest and the highest move, whatever the range.
    limits: tuple[Floats | float, Floats | float] = (-np.inf, np.inf)

    def __getitem__(self, people: Ints) -> "Room":
        return Room(self.scales, self.now[:, people], self.ordinary[:, people])

    @cached_property
    def origin(self) -> Floats:
        """The value that steps count from."""
        return self.now * self.scales.stepped

    @cached_property
    def reach(self) -> tuple[Floats, Floats]:
        """The lowest and the highest move that ends in range. If there is none, the first is the greater."""
        scales = self.scales
        low, high = self.moves(self._snapped(scales.lowest, 1)), self.moves(self._snapped(scales.highest, -1))
        # Whoever is in range may stay put, however the ends were rounded.
        inside = (scales.lowest <= self.now) & (self.now <= scales.highest)
        low, high = np.where(inside, low.clip(None, 0), low), np.where(inside, high.clip(0), high)
        low = np.where(scales.direction > 0, low.clip(0), low)
        high = np.where(scales.direction < 0, high.clip(None, 0), high)
        low, high = np.maximum(low, self.limits[0]), np.minimum(high, self.limits[1])
        return np.where(self.ordinary, low, 1.0), np.where(self.ordinary, high, -1.0)

    def moves_around(self, limits: Floats, features: Sequence[int]) -> tuple[Floats, Floats]:
        """The last move that ends at or below each limit, and the first past it: (features, limits, people)."""
        origin, now = self.origin[features, None], self.now[features, None]
        unit, deviation = self.scales.unit[features, None], self.scales.deviation[features, None]
        steps = np.floor((limits - origin) / unit + _NEARLY)
        # All moves to one value must be rounded alike, or a bin that holds just that value would seem empty.
        return (origin + steps * unit - now) / deviation, (origin + (steps + 1) * unit - now) / deviation

    def moves(self, values: Floats) -> Floats:
        moves: Floats = (values - self.now) / self.scales.deviation
        return moves

    def values(self, moves: Floats, rounding: Floats | None = None) -> Floats:
        """The allowed values by these moves: the next above where `rounding` is 1, below at −1, nearest at 0.

        By default, a linear term's steps are rounded the way that gains points.
        """
        scales = self.scales
        values = self._allowed(
            moves, np.sign(scales.slope) * scales.stepped if rounding is None else rounding
        )
        for _ in scales.special:
            if not (codes := scales.codes(values) & self.ordinary).any():
                break
            values = np.where(
                codes, self._allowed(self.moves(values + scales.direction * scales.unit), 0), values
            )
        return values

    def _allowed(self, moves: Floats, rounding: Floats | int) -> Floats:
        scales, (low, high) = self.scales, self.reach
        values = self._snapped(
            self.now + np.minimum(np.maximum(moves, low), high) * scales.deviation, rounding
        )
        values = np.clip(np.rint(values * scales.shift) / scales.shift, scales.lowest, scales.highest)
        change = values - self.now
        stays = (low > high) | (np.abs(moves) < 1e-10) | (change * scales.direction < 0)
        return np.where(stays | (np.abs(change) < scales.stepped * scales.unit / 2), self.now, values)

    def _snapped(self, values: Floats, rounding: Floats | int) -> Floats:
        steps = np.rint((values - self.origin) / self.scales.unit + rounding * (0.5 - _NEARLY))
        snapped: Floats = self.origin + steps * self.scales.unit
        return snapped
