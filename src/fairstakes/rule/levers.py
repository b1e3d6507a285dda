"""How an applicant can move each numeric feature: what advice rests on. It names no group."""

import math
from collections.abc import Mapping, Sequence
from typing import Literal, Self

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.rule.round_numbers import holders, round_between
from fairstakes.schema import SMALLEST_CELL, Finite, NonNegative, Positive, Section


class Lever(Section):
    """Direct effort of `x` standard deviations costs `x² / (2 · inverse_cost)`."""

    better: Literal["higher", "lower"]
    # The applicants' mean; 0 for a fixed feature, which only spill-over moves.
    inverse_cost: NonNegative
    desirability: NonNegative
    standard_deviation: NonNegative
    # One standard deviation of each cause moves this feature by so many of its own.
    causes: dict[str, Finite] = {}
    # What a value can be advised to become, and the multiples that a change comes in.
    lowest: Finite
    highest: Finite
    step: Positive | None = None

    @classmethod
    def of(
        cls,
        values: Floats,
        *,
        better: Literal["higher", "lower"],
        inverse_cost: float,
        desirability: float,
        standard_deviation: float,
        causes: Mapping[str, float] | None = None,
        stated_range: Sequence[float] | None = None,
        stated_step: float | None = None,
        special: Sequence[float] = (),
    ) -> Self:
        """A lever whose range and step, where the study states none, come from the feature's values.

        Parameters
        ----------
        values
            A sample of the feature, with NaN for a blank.
        better, inverse_cost, desirability, standard_deviation, causes
            The lever's fields.
        stated_range
            The study's `range`. An end that is missing or infinite becomes a round number that ten of the
            values reach.
        stated_step
            The study's `step`. Without it, the step is 1 if every value is whole.
        special
            Codes, which are no part of the range.

        Returns
        -------
        Lever
        """
        ordered = np.sort(values[np.isfinite(values) & ~np.isin(values, special)])
        lowest, highest = stated_range or (-math.inf, math.inf)
        if not math.isfinite(lowest):
            lowest = min(0.0 - _reached_by_ten(-ordered[::-1]), highest)
        if not math.isfinite(highest):
            highest = max(_reached_by_ten(ordered), lowest)
        whole = len(ordered) and (ordered == np.rint(ordered)).all()
        return cls(
            better=better,
            inverse_cost=float(inverse_cost),
            desirability=float(desirability),
            standard_deviation=float(standard_deviation),
            causes={cause: float(weight) for cause, weight in (causes or {}).items()},
            lowest=float(lowest),
            highest=float(highest),
            step=float(stated_step) if stated_step else 1.0 if whole else None,
        )


def _reached_by_ten(ordered: Floats) -> float:
    """A high number that ten values reach. With too few values for one, 0."""
    if len(ordered) < SMALLEST_CELL:
        return 0.0
    tenth = float(ordered[-SMALLEST_CELL])
    if holders(ordered, tenth) >= SMALLEST_CELL:
        return tenth
    below = ordered[ordered < tenth][-SMALLEST_CELL // 2 :]
    return round_between(ordered, below[0] if len(below) else tenth - (abs(tenth) or 1.0), tenth)
