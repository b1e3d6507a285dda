"""When a change is an alert: it must be larger than its threshold, and larger than chance would make it."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Annotated

from pydantic import Field

from fairstakes.schema import NonNegative, Section


class Thresholds(Section):
    max_psi: NonNegative = 0.1
    # Rises in a share count among the other rows: from 90% blank to 91% is a rise of 0.1.
    max_blank_rise: NonNegative = 0.05
    # For unseen labels, rare values and rows not scored.
    max_share_rise: NonNegative = 0.02
    max_ratio_drop: NonNegative = 0.02
    max_performance_drop: NonNegative = 0.02
    # As a share of the study's gap.
    max_gap_rise: NonNegative = 0.1
    false_alarms: Annotated[float, Field(gt=0, le=0.5)] = 0.05


@dataclass(frozen=True)
class Chance:
    """What sampling alone does to one check. The sizes are effective numbers of people."""

    false_alarm: float
    study_size: float
    size: float

    @property
    def z(self) -> float:
        return -NormalDist().inv_cdf(self.false_alarm)

    @property
    def variance(self) -> float:
        """Of the difference between the two tables' means of something whose variance is 1."""
        return 1 / self.size + 1 / self.study_size

    def highest_share(self, share: float) -> float:
        """The arcsine of a share's root has the same variance whatever the share, even near 0."""
        angle = math.asin(math.sqrt(min(share, 1))) + self.z / 2 * math.sqrt(self.variance)
        return math.sin(min(angle, math.pi / 2)) ** 2

    def highest_psi(self, cells: int) -> float:
        """Between like samples, the index is `variance` times a chi-squared variable."""
        from scipy.special import chdtri

        return float(chdtri(max(cells - 1, 1), self.false_alarm) * self.variance)
