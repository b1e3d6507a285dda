"""The terms that a rule of one form may use, and the `Rule` that a vector of coefficients stands for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Self

import numpy as np

from fairstakes.arrays import Floats, reciprocal
from fairstakes.estimate.cards import Card
from fairstakes.estimate.design import Design
from fairstakes.estimate.limits import check_terms
from fairstakes.estimate.rows import Rows
from fairstakes.estimate.variables import Columns, Variable
from fairstakes.rule.model import Rule
from fairstakes.rule.terms import Categorical, Linear, Term
from fairstakes.settings import Feature, Shape

# The default number of bins falls once a card would have more than this many in all.
_USUAL_BINS_IN_ALL = 400
# Ridges on coefficients in log-odds. A step's is the strongest, since neighbouring bins are usually alike.
_STEP_RIDGE, _LABEL_RIDGE = 8.0, 2.0


@dataclass(frozen=True)
class Basis:
    """Coefficients come in this order: the constant, the standardised columns, then each card's."""

    variables: tuple[Variable, ...]
    columns: Columns
    # +1 or -1 where a column's sign is limited, else 0.
    column_signs: Floats
    cards: tuple[Card, ...] = ()

    @classmethod
    def linear(cls, variables: Sequence[Variable], sample: Rows) -> Self:
        columns = Columns.of([column for each in variables for column in each.columns(flags=True)], sample)
        signs = {each.name: stated_sign(each.feature) for each in variables}
        return cls(tuple(variables), columns, _column_signs(columns, signs))

    @classmethod
    def scorecard(
        cls, variables: Sequence[Variable], sample: Rows, better: Mapping[str, float], most_bins: int
    ) -> Self:
        """`better` is +1 or -1 for each number: the way in which a movable one may be rewarded."""
        signs = {each.name: _sign(each.feature, better.get(each.name, 0)) for each in variables}
        linear = [each for each in variables if each.feature.bins is False]
        binned = [each for each in variables if each.feature.bins is not False]
        numbers = sum(isinstance(each.term, Linear) for each in binned)
        most_bins = min(most_bins, max(2, _USUAL_BINS_IN_ALL // max(numbers, 1)))
        shapes: dict[float, Shape] = {1: "rising", -1: "falling", 0: "free"}
        cards = [
            Card.of(each, sample, most_bins, each.feature.shape or shapes[signs[each.name]])
            for each in binned
        ]
        columns = Columns.of([column for each in linear for column in each.columns(flags=True)], sample)
        basis = cls(tuple(variables), columns, _column_signs(columns, signs), tuple(cards))
        check_terms(len(basis.signs) - 1)
        return basis

    @cached_property
    def spans(self) -> list[slice]:
        """Where each card's coefficients lie."""
        ends = list(accumulate((len(card.signs) for card in self.cards), initial=1 + len(self.columns)))
        return list(map(slice, ends, ends[1:]))

    @cached_property
    def signs(self) -> Floats:
        return np.concatenate([[0], self.column_signs, *(card.signs for card in self.cards)])

    @cached_property
    def ridges(self) -> Floats:
        by_card = (
            np.where(np.arange(len(card.signs)) < card.steps, _STEP_RIDGE, _LABEL_RIDGE)
            for card in self.cards
        )
        return np.concatenate([[0], np.ones(len(self.columns)), *by_card])

    @cached_property
    def owners(self) -> list[str]:
        """The feature that each coefficient after the constant belongs to."""
        by_card = (card.variable.name for card in self.cards for _ in card.signs)
        return [*(column.owner for column in self.columns.columns), *by_card]

    def design(self, rows: Rows) -> Design:
        dense = self.columns.with_ones(rows)
        if not self.cards:
            return Design.plain(dense)
        from scipy import sparse

        cells, first = np.empty((len(self.cards), len(rows)), dtype=np.int32), 0
        for out, card in zip(cells, self.cards, strict=True):
            out[:] = card.term.cells(rows.named[card.variable.name]) + first
            first += len(card.cell_terms)
        starts = np.arange(len(rows) + 1, dtype=np.int32) * len(self.cards)
        matrix = sparse.csr_array((np.ones(cells.size), cells.T.ravel(), starts), shape=(len(rows), first))
        return Design(dense, matrix, self._cell_terms)

    def rounded(self, coefficients: Floats) -> Floats:
        """The nearest coefficients at which every card has whole points."""
        rounded = coefficients.copy()
        for card, span in zip(self.cards, self.spans, strict=True):
            rounded[span] = card.rounded(coefficients[span])
            rounded[0] += card.shares @ card.cell_terms @ (coefficients[span] - rounded[span])
        rounded[0] = np.round(rounded[0])
        return rounded

    def rule(self, coefficients: Floats, cut_off: float) -> Rule:
        per_unit = coefficients[1 : 1 + len(self.columns)] * reciprocal(self.columns.scale)
        terms: dict[str, Term] = {}
        base = float(coefficients[0])
        positions: dict[str, list[int]] = {}
        for at, column in enumerate(self.columns.columns):
            positions.setdefault(column.owner, []).append(at)
        for name, own in positions.items():
            terms[name] = self._linear_term(own, per_unit)
            base -= terms[name].average
        for card, span in zip(self.cards, self.spans, strict=True):
            terms[card.variable.name] = card.with_points(card.points(coefficients[span]))
            base += float((card.cell_terms @ coefficients[span]).min())
        return Rule(
            features={each.name: terms[each.name] for each in self.variables}, base=base, cut_off=cut_off
        )

    def _linear_term(self, positions: list[int], per_unit: Floats) -> Linear | Categorical:
        """The term of the feature whose columns are at these positions."""
        term = self.columns.columns[positions[0]].term
        points, average = np.zeros(len(term.cell_points)), 0.0
        for at in positions:
            if cells := list(self.columns.columns[at].cells):
                points[cells] += per_unit[at]
                average += float(per_unit[at] * self.columns.mean[at])
        update: dict[str, object]
        if isinstance(term, Categorical):
            points -= average
            update = {"points": points[:-2].tolist(), "other": float(points[-2])}
        else:
            # The centre moves from the value that stands in for blanks and codes to the mean.
            slope, mean = float(per_unit[positions[0]]), float(self.columns.mean[positions[0]])
            # Where the centre dwarfs the values' range, its rounding would move every score.
            reached = (term.centre + mean) - term.centre
            mean, average = reached, average + slope * (mean - reached)
            points -= slope * mean
            update = {"slope": slope, "centre": term.centre + mean, "average": average}
            update["special_points"] = points[1:-1].tolist()
        return term.model_copy(update=update | {"blank": None if term.blank is None else float(points[-1])})

    @cached_property
    def _cell_terms(self) -> Floats:
        matrix = np.zeros((sum(len(card.cell_terms) for card in self.cards), self.spans[-1].stop))
        first = 0
        for card, span in zip(self.cards, self.spans, strict=True):
            matrix[first : (first := first + len(card.cell_terms)), span] = card.cell_terms
        return np.ascontiguousarray(matrix[:, self.spans[0].start :])


def stated_sign(feature: Feature) -> float:
    """The sign that the study gives a feature's effect: +1, -1, or 0 for none."""
    return {"+": 1.0, "rising": 1.0, "-": -1.0, "falling": -1.0}.get(feature.sign or feature.shape or "", 0.0)


def _sign(feature: Feature, better: float) -> float:
    """Unless the study says otherwise, a movable feature never rewards getting worse."""
    stated = feature.sign or feature.shape or feature.cost == "fixed" or feature.categories
    return stated_sign(feature) if stated else better


def _column_signs(columns: Columns, signs: Mapping[str, float]) -> Floats:
    """A feature's sign limits its slope or its labels' points, never those of its codes or its blank."""
    ordinary = (
        max(column.cells, default=0) < len(column.term.ordinary_points()) for column in columns.columns
    )
    return np.array(
        [signs[column.owner] * limited for column, limited in zip(columns.columns, ordinary, strict=True)]
    )
