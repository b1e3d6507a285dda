"""The values that each person's features may take: within range, towards `better`, in whole steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairstakes.arrays import Bools, Floats
from fairstakes.rule.levers import Lever

# A number of steps that is this near a whole one is whole but for rounding.
_NEARLY = 1e-5


class Scales:
    """The levers, as columns."""

    def __init__(self, levers: Sequence[Lever]) -> None:
        table = [
            (lever.standard_deviation, lever.lowest, lever.highest, lever.step or 0, lever.inverse_cost)
            for lever in levers
        ]
        self.deviation, self.lowest, self.highest, step, inverse_cost = np.reshape(table, (-1, 5)).T[
            ..., None
        ]
        better = np.array([1.0 if lever.better == "higher" else -1.0 for lever in levers])[:, None]
        # 0 for a fixed feature, which spill-over may move either way.
        self.direction = better * (inverse_cost > 0)
        self.stepped: Bools = step > 0
        size = np.maximum.reduce([np.abs(self.lowest), np.abs(self.highest), self.deviation])
        # A stated range may be far wider than the data.
        size = np.minimum(size, 1e6 * self.deviation)
        # Without a step, a value is given to about a millionth of a standard deviation.
        finest = 10 ** np.floor(np.log10(np.maximum(1e-6 * self.deviation, 1e-9 * size)))
        self.unit: Floats = np.where(self.stepped, step, finest)
        self.decimals: Floats = 10 ** np.maximum(12 - np.floor(np.log10(size)), 0)


@dataclass(frozen=True, eq=False)
class Room:
    """Moves are in standard deviations from `now`, which is 0 where a value is not `ordinary`."""

    scales: Scales
    now: Floats
    ordinary: Bools

    def __getitem__(self, people: object) -> "Room":
        return Room(self.scales, self.now[:, people], self.ordinary[:, people])  # type: ignore[index]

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
        return np.where(self.ordinary, low, 1.0), np.where(self.ordinary, high, -1.0)

    def last_move_to(self, limits: Floats, features: Sequence[int]) -> Floats:
        """The highest move that ends at or below each limit, (features, limits, people)."""
        origin, now = self.origin[features, None], self.now[features, None]
        unit, deviation = self.scales.unit[features, None], self.scales.deviation[features, None]
        steps = np.floor((limits - origin) / unit + _NEARLY)
        moves: Floats = steps * (unit / deviation) + (origin - now) / deviation
        return moves

    def values(self, moves: Floats, rounding: Floats) -> Floats:
        """The allowed values by these moves: the next above where `rounding` is 1, below at −1, nearest at 0."""
        scales, (low, high) = self.scales, self.reach
        values = self._snapped(self.now + np.clip(moves, low, high) * scales.deviation, rounding)
        values = np.clip(np.rint(values * scales.decimals) / scales.decimals, scales.lowest, scales.highest)
        least = scales.unit / 2
        stays = (
            (low > high) | (np.abs(moves) < 1e-10) | (scales.stepped & (np.abs(values - self.now) < least))
        )
        return np.where(stays | ((values - self.now) * scales.direction < 0), self.now, values)

    def moves(self, values: Floats) -> Floats:
        moves: Floats = (values - self.now) / self.scales.deviation
        return moves

    def _snapped(self, values: Floats, rounding: Floats | int) -> Floats:
        steps = np.rint((values - self.origin) / self.scales.unit + rounding * (0.5 - _NEARLY))
        snapped: Floats = self.origin + steps * self.scales.unit
        return snapped
