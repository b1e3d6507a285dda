"""How well one column tells an outcome or a group, in any shape, on rows that did not choose the shape."""

from collections.abc import Sequence

import numpy as np

from fairstakes.arrays import Bools, Floats, Ints
from fairstakes.drafting.column_labels import Labels
from fairstakes.ranking import rank

_BINS = 20
_FEWEST = 20


def bins_of_numbers(values: Floats, special: Sequence[float] = ()) -> Ints:
    """Each row's bin: 0 for a blank, one for each code, then quantiles, with a common value on its own."""
    amounts = values[~np.isnan(values) & ~np.isin(values, special)]
    cuts = (
        np.unique(np.quantile(amounts, np.linspace(0, 1, _BINS + 1), method="lower"))
        if amounts.size
        else amounts
    )
    repeated = cuts[[np.count_nonzero(amounts == cut) * _BINS > amounts.size for cut in cuts]]
    cuts = np.union1d(cuts[1:-1], np.append(repeated, np.nextafter(repeated, np.inf)))
    bins = np.searchsorted(cuts, values, "right") + 1 + len(special)
    for at, code in enumerate(special, 1):
        bins[values == code] = at
    return np.where(np.isnan(values), 0, bins)


def bins_of_labels(labels: Labels) -> Ints:
    """Each row's bin: 0 for a blank, 1 for any rare label, then the common labels."""
    common = labels.common
    return np.append(np.where(common, np.cumsum(common) + 1, 1), 0)[labels.codes]


def auc_alone(bins: Ints, target: Ints, halves: Bools) -> float:
    """The highest AUC at which the bins tell one of the target's labels from the others. -1 is no label.

    Each half of the rows is ranked by the bins' rates in the other half.
    """
    known = target >= 0
    shape = (2, bins.max() + 1, target.max() + 1)
    cells = np.ravel_multi_index((halves[known], bins[known], target[known]), shape)
    inside = np.bincount(cells, minlength=np.prod(shape)).reshape(shape).astype(float)
    outside = inside.sum(axis=2, keepdims=True) - inside
    pairs = inside.sum(axis=1) * outside.sum(axis=1)
    judged = np.minimum(inside.sum(axis=(0, 1)), outside.sum(axis=(0, 1))) >= _FEWEST
    rates = (inside + np.bincount(target[known]) / known.sum()) / (inside + outside + 1)
    order = np.argsort(rates[::-1], axis=1, kind="stable")
    inside, outside = np.take_along_axis(inside, order, 1), np.take_along_axis(outside, order, 1)
    right = (inside * (np.cumsum(outside, axis=1) - outside / 2)).sum(axis=(0, 1))
    return float((right / np.maximum(pairs.sum(axis=0), 1))[judged].max(initial=0.5))


def auc_of_scores(scores: Floats, good: Bools) -> float:
    """The chance that a good row outscores a bad one, among the rows that have a score."""
    known = ~np.isnan(scores)
    scores, good = scores[known], good[known]
    if good.all() or not good.any():
        return 0.5
    percentiles = rank(scores).percentiles()
    return float(0.5 + percentiles[good].mean() - percentiles[~good].mean())


def contrast(good: Bools, these: Bools, others: Bools) -> float:
    """How far the outcome rate of these rows is above that of the others, in standard errors."""
    if not (these.any() and others.any()):
        return 0.0
    variance = good[these | others].var() * (1 / these.sum() + 1 / others.sum())
    return float((good[these].mean() - good[others].mean()) / np.sqrt(variance)) if variance else 0.0


def tracks(values: Floats, amounts: Floats) -> bool:
    """Whether the values all but fix the amounts, by a straight line or by their order, as a logarithm does."""
    pairs = np.array([values, amounts])[:, ~np.isnan(values + amounts)]
    if pairs.shape[1] < _FEWEST or not np.ptp(pairs, axis=1).all():
        return False
    ranks = [rank(row).percentiles() for row in pairs]
    return bool(max(abs(np.corrcoef(both)).min() for both in (pairs, ranks)) > 0.995)
