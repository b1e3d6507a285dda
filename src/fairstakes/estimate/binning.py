"""Cuts for a scorecard's feature: near quantiles, at round numbers, with enough people in every bin."""

import math

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.schema import too_few

_FEWEST_PEOPLE = 30
_SMALLEST_SHARE = 0.003
# How far from its quantile a cut may move to be rounder, as a share of a bin.
_LEEWAY = 0.3


def round_cuts(values: Floats, weights: Floats, heads: Floats, most_bins: int) -> list[float]:
    """`heads` is each row's part of a head count. A value that many hold gets a bin of its own."""
    distinct, positions = np.unique(values, return_inverse=True)
    mass, people = np.bincount(positions, weights), np.bincount(positions, heads)
    bin_mass = _bin_mass(mass.astype(float), most_bins)
    reached = np.cumsum(np.minimum(mass, bin_mass)) / bin_mass

    # Each cut may lie anywhere from one distinct value up to, but short of, a later one.
    windows = [(at, at + 1) for common in np.flatnonzero(mass >= bin_mass) for at in (common - 1, common)]
    marks = np.arange(1, most_bins)[:, None] + [-_LEEWAY, _LEEWAY]
    windows += [(low, max(high, low + 1)) for low, high in np.searchsorted(reached, marks).tolist()]
    candidates = {
        roundest(distinct[low], distinct[high]) for low, high in windows if 0 <= low < high < len(distinct)
    }
    cuts = np.array(sorted(candidates))

    bins = np.bincount(np.searchsorted(cuts, distinct), people, len(cuts) + 1)
    fewest = max(_FEWEST_PEOPLE, _SMALLEST_SHARE * people.sum())
    while len(cuts) and (len(bins) > most_bins or bins.min() < fewest):
        joined = bins[:-1] + bins[1:]
        if bins.min() < fewest:
            joined[np.minimum(bins[:-1], bins[1:]) > bins.min()] = np.inf
        at = int(joined.argmin())
        bins[at + 1] += bins[at]
        cuts, bins = np.delete(cuts, at), np.delete(bins, at)
    return [float(cut) for cut in cuts]


def without_rare_bins(cuts: list[float], values: Floats, heads: Floats) -> list[float]:
    """A bin of too few people joins its smaller neighbour, or its points would tell their outcomes."""
    while cuts:
        people = np.bincount(np.searchsorted(cuts, values), heads, len(cuts) + 1)
        if not (rare := too_few(people)).any():
            break
        at = int(np.where(rare[:-1] | rare[1:], people[:-1] + people[1:], np.inf).argmin())
        cuts = cuts[:at] + cuts[at + 1 :]
    return cuts


def _bin_mass(mass: Floats, bins: int) -> float:
    """The mass of an ordinary bin, once each value that would overfill one has had a bin to itself."""
    largest = np.sort(mass)[::-1][:bins]
    left = (mass.sum() - np.r_[0, np.cumsum(largest[:-1])]) / (bins - np.arange(len(largest)))
    fits = largest < left
    return float(left[fits.argmax()] if fits.any() else largest[-1])


def roundest(low: float, high: float) -> float:
    """The number that a person would write, from `low` up to but not including `high`."""
    if low <= 0 < high:
        return 0.0
    start = math.ceil(math.log10(max(abs(low), abs(high))))
    for exponent in range(start, start - 16, -1):
        for step in (10, 5, 2, 1):
            unit = step * 10.0 ** (exponent - 1)
            for multiple in (math.floor(low / unit), math.ceil(low / unit)):
                # Parsing the digits gives the same float as a file that holds them.
                if low <= (cut := float(f"{multiple * step}e{exponent - 1}")) < high:
                    return cut
    return float(low)
