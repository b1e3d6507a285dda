"""The path of protected rules, from the most likely to the fairest.

With a budget, the weight μ on the squared disparities rises from point to point. Squares take the cheap
gains first, so one stubborn disparity blocks no other. With a stated target, μ is large and each targeted
disparity's bound tightens in step.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.assess.lineup import Entry
from fairstakes.choose.descent import HARD, Descent, Penalty
from fairstakes.choose.disparities import Disparity
from fairstakes.choose.protections import Protection

_MOST_POINTS = 25
_LARGEST_WEIGHT = 20.0
# A rule this far from the unconstrained one, which has length 1, has lost about half its power to rank.
_FURTHEST = 0.9
_USUAL_TURN, _MARGIN_WEIGHT = 0.25, 5000.0
_RETRIES, _MOST_TIGHTENING = 2, 0.03


@dataclass(frozen=True)
class Pressure:
    """The weight μ, and the share of the baseline's at which each disparity stops counting."""

    weight: float
    aims: Floats


@dataclass(frozen=True)
class Traced:
    rule: Floats
    pressure: Pressure


@dataclass
class Tracer:
    descent: Descent
    disparities: Sequence[Disparity]
    # Disparities that are not to be closed, each with the most that it may widen to.
    held: Sequence[tuple[Disparity, float]]
    protections: Sequence[Protection]
    shipped: Callable[[Floats], Entry]
    # By protection: how far inside its limit the sample must be, for the limit to hold on all the rows.
    offsets: Mapping[Protection, Floats] = field(default_factory=dict)
    # The same, for the smoothed figures against those that are counted.
    _margins: dict[Protection, Floats] = field(default_factory=dict)

    def spending(self, spacing: float) -> Iterator[Traced]:
        """Rules about `spacing` apart, until the disparities can fall no further."""
        aims = np.zeros(len(self.disparities))
        traced = self._checked(self.descent.start, Pressure(1e-9, aims), spacing)
        yield traced
        weight, growth = spacing / 4, 1.0
        for _ in range(_MOST_POINTS * bool(self.disparities)):
            last, traced = traced.rule, self._checked(traced.rule, Pressure(weight, aims), spacing)
            moved, spent = (
                self.descent.length(traced.rule - last),
                self.descent.length(traced.rule - self.descent.start),
            )
            yield traced
            if weight > _LARGEST_WEIGHT or spent > _FURTHEST:
                return
            growth = float(np.clip(growth * max(spacing, spent / 10) / max(moved, 1e-9), 0.1, 1.3))
            weight *= np.exp(growth)

    def reaching(self, needed: Floats, furthest: Floats, steps: int) -> Iterator[Traced]:
        """Rules whose disparities fall to `needed` in so many steps, and as many more to `furthest`.

        The aims are for smoothed figures, so they fall on until the counted ones are there too. 1 sets no aim.
        """
        rule, space = self.descent.start, self.descent.space
        ends = np.minimum([np.ones(len(needed)), needed, furthest, furthest - 0.4 * (furthest < 1)], 1)
        for step in range(3 * steps + 1):
            aims = np.array([np.interp(step / steps, range(4), own) for own in ends.T])
            yield (traced := self._checked(rule, Pressure(_LARGEST_WEIGHT / 4, aims), 0.02))
            rule, counted = traced.rule, space.counted(self.shipped(traced.rule))
            shares = np.array(
                [each.values(counted, space.counted_baseline).max() for each in self.disparities]
            )
            there = step >= 2 * steps and (shares <= furthest)[furthest < 1].all()
            if there or self.descent.length(rule - self.descent.start) > _FURTHEST:
                return

    def settled(self, rule: Floats, pressure: Pressure, spacing: float) -> Floats:
        penalties = [
            Penalty(each, aim, pressure.weight)
            for each, aim in zip(self.disparities, pressure.aims, strict=True)
        ]
        penalties += [Penalty(each, 1.0, HARD) for each in self.disparities]
        penalties += [Penalty(each, most, HARD) for each, most in self.held]
        penalties += [Penalty(each, 0.0, HARD) for each in self.protections]
        # A change's sampling error grows with the turn from the baseline, and so does the margin for it. Margins
        # are soft, so that one person at the cut-off cannot force a long turn on a rule that has hardly moved.
        turn = min(self.descent.length(rule - self.descent.start) + spacing, _USUAL_TURN)
        for each in self.protections:
            margin = turn * each.noise(self.descent.space.baseline) + self.offsets.get(each, 0.0)
            penalties.append(Penalty(each, -margin - self._margins.get(each, 0.0), _MARGIN_WEIGHT * turn**2))
        return self.descent.settle(rule, penalties, spacing / 3)

    def _checked(self, rule: Floats, pressure: Pressure, spacing: float) -> Traced:
        """Smoothed rates drift from counted ones, so a protection that the count breaks is tightened."""
        space = self.descent.space
        self._margins = {each: 0.7 * margin for each, margin in self._margins.items()}
        for _ in range(1 + _RETRIES):
            rule = self.settled(rule, pressure, spacing)
            counted, broken = space.counted(self.shipped(rule)), False
            for protection in self.protections:
                values = protection.values(counted, space.counted_baseline) + self.offsets.get(
                    protection, 0.0
                )
                if (harmful := values > protection.slack(space.counted_baseline)).any():
                    tighter = np.where(harmful, np.minimum(values, _MOST_TIGHTENING), 0)
                    self._margins[protection] = self._margins.get(protection, 0.0) + tighter
                    broken = True
            if not broken:
                break
        return Traced(rule, pressure)
