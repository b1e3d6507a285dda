"""How an applicant can move each numeric feature: what advice rests on. It names no group."""

from typing import Literal

from fairstakes.schema import Finite, NonNegative, Positive, Section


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
