"""Closed-form confidence intervals. `z` is the normal quantile, and `size` an effective number of rows."""

from dataclasses import dataclass

import numpy as np

from fairstakes.arrays import Floats, ratio


@dataclass(frozen=True, eq=False)
class Estimate:
    """A figure for each group, with its interval.

    Attributes
    ----------
    value, low, high : ndarray
        The figure and its two limits. All three are NaN where it is undefined.
    """

    value: Floats
    low: Floats
    high: Floats


def wilson(rate: Floats, size: Floats, z: float) -> Estimate:
    """Wilson's score interval, which keeps its width at rates of 0 and 1."""
    prior = z**2 / size
    half_width = np.sqrt(prior * (rate * (1 - rate) + prior / 4))

    def lower(share: Floats) -> Floats:
        # The smaller root as a quotient, which is exactly 0 at a share of 0.
        return np.asarray(share**2 / (share + prior / 2 + half_width))

    return Estimate(rate, np.minimum(lower(rate), rate), np.maximum(1 - lower(1 - rate), rate))


def rate_ratio(rates: Estimate, reference: int) -> Estimate:
    """Each rate over the reference's, with limits recovered from the two rates' own (MOVER).

    The lower limit `r` solves `(rate − r·base)² = (rate − low)² + r²·(base_high − base)²`, and the upper one
    is the inverse ratio's lower limit, inverted.
    """
    base = Estimate(rates.value[[reference]], rates.low[[reference]], rates.high[[reference]])

    def lower(top: Estimate, bottom: Estimate) -> Floats:
        product, constant = top.value * bottom.value, top.low * (2 * top.value - top.low)
        root = np.sqrt(np.maximum(product**2 - constant * bottom.high * (2 * bottom.value - bottom.high), 0))
        return np.where(constant == 0, 0.0, ratio(constant, product + root))

    value = ratio(rates.value, base.value)
    return _against(reference, value, lower(rates, base), ratio(np.ones_like(value), lower(base, rates)))


def standardised_difference(
    means: Floats, variances: Floats, people: Floats, size: Floats, reference: int, z: float
) -> Estimate:
    """Cohen's d against the reference, in the two groups' pooled standard deviation."""
    squares = people * variances
    pooled = ratio(squares + squares[reference], people + people[reference])
    value = ratio(means - means[reference], np.sqrt(pooled))
    # A small group can show no variance by chance, so each is given at least the pooled variance.
    noise = np.maximum(ratio(variances, pooled), 1) / size
    base_noise = np.maximum(ratio(variances[[reference]], pooled), 1) / size[reference]
    error = np.sqrt(noise + base_noise + value**2 / (2 * (size + size[reference])))
    return _against(reference, value, value - z * error, value + z * error)


def _against(reference: int, value: Floats, low: Floats, high: Floats) -> Estimate:
    """The reference does not differ from itself, and an undefined figure has no limits."""
    certain = np.isnan(value) | (np.arange(len(value)) == reference)
    return Estimate(value, np.where(certain, value, low), np.where(certain, value, high))
