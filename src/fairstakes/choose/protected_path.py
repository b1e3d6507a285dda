"""The default path. A place on it is a position among its rules; between two, the rule is a blend."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from typing import Any

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.assess.lineup import Entry, Optimism
from fairstakes.choose.shipper import Shipper


@dataclass(frozen=True)
class ProtectedPath:
    shipper: Shipper
    rules: Sequence[Floats]
    optimism: Sequence[Optimism]
    # The baseline, where that is the path's first rule.
    first: Entry | None = None

    @property
    def places(self) -> Floats:
        return np.arange(len(self.rules), dtype=float)

    def starting_with(self, unconstrained: Entry) -> "ProtectedPath":
        """The same where the baseline is the unconstrained rule, which the fitted rows flatter at least as much."""
        optimism = [replace(each, performance=0.0, profit=0.0) for each in self.optimism]
        return ProtectedPath(self.shipper, self.rules, optimism, unconstrained)

    def entries(self, places: Floats) -> list[Entry]:
        return [
            self.first if self.first and not place else self._entry(*divmod(place, 1))
            for place in places.tolist()
        ]

    def _entry(self, whole: float, part: float) -> Entry:
        ends = int(whole), min(int(whole) + 1, len(self.rules) - 1)
        before, after = ((self.rules[at], *astuple(self.optimism[at])) for at in ends)
        blend: list[Any] = [start + part * (end - start) for start, end in zip(before, after, strict=True)]
        rule, *optimism = blend
        return replace(self.shipper.entry(rule), optimism=Optimism(*optimism))
