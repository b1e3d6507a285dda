"""How well features tell a split's groups apart, and what the rule would be without each.

Whatever is fitted here is judged on the other half of the people, so that noise tells nothing.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from fairstakes.arrays import Floats, Ints, ratio
from fairstakes.assess.decisions import approval_ratio
from fairstakes.assess.performance import auc
from fairstakes.estimate.basis import Basis
from fairstakes.estimate.population import Grouping
from fairstakes.estimate.regression import Regression
from fairstakes.estimate.rows import Rows
from fairstakes.estimate.variables import Variable
from fairstakes.ranking import rank
from fairstakes.rule.terms import Linear

_BINS = 32
# A smaller group's AUC would be mostly noise.
_FEWEST_PEOPLE = 30
_MOST_GROUPS_TOGETHER = 12


class Proxies:
    def __init__(self, rows: Rows, grouping: Grouping) -> None:
        self._rows, self._grouping, self._half = rows, grouping, rows.blocks(2)
        self._codes = grouping.of_cell[:, rows.cells]
        self._people = grouping.by_group(rows.by_cell(rows.heads))
        self._judged = [
            [at for at in split.compared if self._people[at] >= _FEWEST_PEOPLE] for split in grouping.splits
        ]

    def alone(self, variable: Variable) -> list[float]:
        """By split: the AUC with which the feature's bins tell its most recognisable group from the rest."""
        cells, count = self._cells(variable), len(self._people)
        shape = (2, cells.max() + 1, count)
        places, aucs = (self._half * shape[1] + cells) * count, []
        for codes, judged in zip(self._codes, self._judged, strict=True):
            weights = np.bincount(places + codes, self._rows.weights, np.prod(shape)).reshape(shape)
            inside, everyone = weights[:, :, judged], weights.sum(axis=2, keepdims=True)
            order = np.argsort(np.nan_to_num(ratio(inside, everyone))[::-1], axis=1, kind="stable")
            inside, outside = (
                np.take_along_axis(each, order, axis=1) for each in (inside, everyone - inside)
            )
            wins = (inside * (np.cumsum(outside, axis=1) - outside / 2)).sum(axis=(0, 1))
            aucs.append(_largest(ratio(wins, (inside.sum(axis=1) * outside.sum(axis=1)).sum(axis=0))))
        return aucs

    def together(self, basis: Basis) -> list[float]:
        """The same for a regression on all of a rule's terms."""
        rows, design = self._rows, basis.design(self._rows)
        largest = [
            sorted(judged, key=lambda at: -self._people[at])[:_MOST_GROUPS_TOGETHER]
            for judged in self._judged
        ]
        members = np.concatenate(
            [
                codes == np.array(own, dtype=np.intp)[:, None]
                for codes, own in zip(self._codes, largest, strict=True)
            ]
        )
        scores = np.zeros(members.shape)
        for half in (0, 1):
            weights = rows.weights / rows.weights.mean() * (self._half == half)
            slopes = np.linalg.solve(
                design.gram(weights) + np.diag(basis.ridges + 1e-6), design.products(members * weights).T
            )
            scores += design.scores(slopes.T.astype(float)) * (self._half != half)
        aucs = np.array(
            [auc(own, inside * 1.0, rows.weights) for own, inside in zip(scores, members, strict=True)]
        )
        return [_largest(own) for own in np.split(aucs, np.cumsum([len(own) for own in largest])[:-1])]

    def worst_ratio(self, scores: Floats, approval_rate: float) -> float:
        rows, grouping = self._rows, self._grouping
        approved = scores > rank(scores, rows.weights).cut_off(approval_rate)
        rates = ratio(
            *(grouping.by_group(rows.by_cell(weights)) for weights in (rows.weights * approved, rows.weights))
        )
        return float(np.min([approval_ratio(rates, split) for split in grouping.splits]))

    def _cells(self, variable: Variable) -> Ints:
        values = self._rows.named[variable.name]
        cells = variable.term.cells(values)
        if not isinstance(variable.term, Linear) or not len(ordered := np.sort(values[cells == 0])):
            return cells
        marks = np.unique(ordered[:: max(len(ordered) // _BINS, 1)])
        # Each mark is a bin of its own, so that a value which many hold is told from its neighbours.
        bins = np.searchsorted(marks, values) + np.searchsorted(marks, values, side="right")
        return np.where(cells == 0, bins + len(variable.term.cell_points), cells)


def without_each(basis: Basis, fitted: Regression, names: Sequence[str]) -> Iterator[Floats]:
    """The regression's coefficients with each feature left out, by one Newton step."""
    inverse, owners = (
        np.linalg.pinv(fitted.hessian, rcond=1e-13, hermitian=True),
        np.array(["", *basis.owners]),
    )
    for name in names:
        own = np.flatnonzero(owners == name)
        rule = (
            fitted.coefficients
            - inverse[:, own] @ np.linalg.lstsq(inverse[np.ix_(own, own)], fitted.coefficients[own])[0]
        )
        rule[own] = 0
        yield rule


def _largest(aucs: Floats) -> float:
    return float(np.fmax.reduce(np.maximum(aucs, 0.5), initial=np.nan))
