"""Whether new applicants are so unlike the study's that a column has probably changed its unit."""

from collections.abc import Mapping

import numpy as np

from fairstakes.arrays import Floats

_FEWEST_ROWS = 10


class Drift:
    def __init__(self, points_per_spread: Mapping[str, float]) -> None:
        """A feature whose points per standard deviation are 0 is not watched."""
        self._units = points_per_spread
        self._earned, self._rows = np.zeros(len(points_per_spread)), 0

    def add(self, earned: Floats, rows: int) -> None:
        """Each feature's points in all, against the study's average applicant."""
        self._earned += earned
        self._rows += rows

    def cautions(self) -> list[str]:
        if self._rows < _FEWEST_ROWS:
            return []
        means = zip(self._units.items(), self._earned / self._rows, strict=True)
        shifts = {name: mean / unit for (name, unit), mean in means if unit}
        return [
            f"On average, {name} is {abs(shift):.1f} standard deviations {'above' if shift > 0 else 'below'} "
            "what the study saw. Check that its unit is the same."
            for name, shift in shifts.items()
            # A whole standard deviation, beyond five standard errors.
            if abs(shift) > 1 + 5 / np.sqrt(self._rows)
        ]
