"""What a rule saves of its study's applicants, for later tables to be compared with: shares of people by bin."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from fairstakes.arrays import Floats, Ints
from fairstakes.rule.model import Rule
from fairstakes.rule.round_numbers import round_between
from fairstakes.rule.terms import Binned, Categorical, Term
from fairstakes.schema import SMALLEST_CELL, Finite, NonNegative, Section

_BINS, _BINS_OF_THE_REST = 10, 3


class Distribution(Section):
    """The share of people in each cell: the bins or labels, then each special code, then the blank.

    A cell of fewer than ten people has a share of 0, and its people are counted in the largest cell.
    """

    cuts: list[Finite] = []
    shares: list[NonNegative]

    def cells(self, values: Floats, term: Term | None = None) -> Ints:
        """Each value's cell. The score has no term."""
        return self.binning(term).cells(values)

    def binning(self, term: Term | None) -> Term:
        """A term that has these cells."""
        return _binning(self.cuts, term)


class Profile(Section):
    # The number of independent, equally weighted people that would give shares as exact as these.
    effective_size: NonNegative
    # The share of the study's rows that it left out for a blank which the rule cannot score.
    unscored: NonNegative = 0.0
    score: Distribution
    features: dict[str, Distribution]

    @classmethod
    def of(
        cls,
        rule: Rule,
        values: Mapping[str, Floats],
        weights: Floats,
        people_count: float,
        *,
        unscored: float = 0.0,
    ) -> Self:
        """The profile of the applicants that a study saw.

        Parameters
        ----------
        rule
            The rule to be saved.
        values
            Each feature's values, as the rule's terms take them.
        weights
            Each row's weight.
        people_count
            The number of people in these rows: fewer than the rows if some share an id, and more if a row
            stands for several.
        unscored
            The share of the study's rows that were left out for a blank feature; 0 if they were under ten.

        Returns
        -------
        Profile
        """
        size = effective_size(weights.sum(), float(weights @ weights), people_count)
        shares, rows = weights / weights.sum(), len(weights)
        # Whether the weights count people or not, no row stands for fewer people than this.
        people = np.minimum(shares, 1 / rows) * people_count
        if np.isclose(weights.sum(), people_count):
            people = weights
        features = {
            name: _distribution(values[name], term, shares, people) for name, term in rule.features.items()
        }
        score = _distribution(rule.scores(values), None, shares, people)
        return cls(effective_size=float(round(size)), unscored=unscored, score=score, features=features)


def effective_size(total: float, squares: float, people: float) -> float:
    """Kish's size, from the sum of the weights and of their squares. Weights that count people lose nothing."""
    return float(people if np.isclose(total, people) else min(people, total**2 / squares))


def _binning(cuts: Sequence[float], term: Term | None) -> Term:
    if isinstance(term, Categorical):
        return term
    codes = term.special if term else []
    points = [0.0] * (len(cuts) + 1)
    return Binned(value="", cuts=list(cuts), points=points, special=codes, special_points=[0.0] * len(codes))


def _distribution(values: Floats, term: Term | None, shares: Floats, people: Floats) -> Distribution:
    def totals(cuts: list[float], amounts: Floats) -> Floats:
        binning = _binning(cuts, term)
        return np.bincount(binning.cells(values), amounts, len(binning.cell_points)).astype(float)

    cuts: list[float] = []
    if not isinstance(term, Categorical):
        ordinary = np.isfinite(values) & ~np.isin(values, term.special if term else [])
        cuts = (
            term.cuts
            if isinstance(term, Binned) and term.cuts
            else _quantiles(values[ordinary], shares[ordinary])
        )
        cuts = _without_small_bins(cuts, totals(cuts, people))
    found = totals(cuts, shares)
    small = np.round(totals(cuts, people), 6) < SMALLEST_CELL
    found[np.where(small, 0, found).argmax()] += found[small].sum()
    return Distribution(cuts=cuts, shares=np.where(small, 0.0, found).tolist())


def _quantiles(values: Floats, weights: Floats, bins: int = _BINS) -> list[float]:
    """A round number near each quantile. A value that many hold gets a bin of its own."""
    if not len(values):
        return []
    if np.ptp(weights):
        order = np.argsort(values)
        ordered, below = values[order], np.cumsum(weights[order])
    else:
        ordered, below = np.sort(values), np.arange(1.0, len(values) + 1)
    levels = np.arange(1, bins)[:, None] / bins + [-0.005, 0.005]
    cuts = set()
    for low, high in ordered[np.searchsorted(below, levels * below[-1])]:
        first, after = np.searchsorted(ordered, low), np.searchsorted(ordered, high, "right")
        if after < len(ordered):
            cuts.add(round_between(ordered, low, ordered[after]))
        if first and low == high and after - first > len(ordered) / bins:
            cuts.add(round_between(ordered, ordered[first - 1], low))
    # Where most people have one value, the deciles say nothing of the rest, who get bins of their own.
    rest = values != ordered[len(ordered) // 2]
    if bins == _BINS and 0 < weights[rest].sum() < weights.sum() / 2:
        cuts.update(_quantiles(values[rest], weights[rest], _BINS_OF_THE_REST))
    return sorted(cuts)


def _without_small_bins(cuts: Sequence[float], people: Floats) -> list[float]:
    """The cuts that leave ten people in every bin."""
    below = np.round(np.cumsum(people[: len(cuts) + 1]), 6)
    kept, passed = [], 0.0
    for cut, count in zip(cuts, below, strict=False):
        if min(count - passed, below[-1] - count) >= SMALLEST_CELL:
            kept.append(cut)
            passed = count
    return kept
