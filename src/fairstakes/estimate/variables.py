"""Each feature as the fitted rows show it, and the columns of numbers that are made from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from fairstakes.arrays import Floats, reciprocal
from fairstakes.errors import InputError
from fairstakes.estimate.rows import Rows
from fairstakes.rule.terms import Categorical, Linear
from fairstakes.schema import SMALLEST_CELL
from fairstakes.settings import Feature


@dataclass(frozen=True)
class Variable:
    name: str
    feature: Feature
    # A term with no points yet. A number's centre is what stands in for a blank or a code.
    term: Linear | Categorical
    # The cells, among the codes and the blank, that enough people hold for them to get points of their own.
    apart: dict[int, str]

    @classmethod
    def of(cls, name: str, feature: Feature, sample: Rows, *, blanks_apart: bool) -> Self:
        """`blanks_apart` scores blanks apart where the feature has no `fill`."""
        values = sample.named[name]
        blanks = np.isnan(values)
        scorable = feature.fill is not None or (blanks_apart and blanks.any())
        shared: dict[str, Any] = {
            "value": feature.value or name,
            "label": feature.label,
            "reason": feature.reason,
            "fixed": feature.cost == "fixed",
            "blank": 0.0 if scorable else None,
        }
        term: Linear | Categorical
        if feature.categories:
            term = Categorical(labels=feature.categories, points=[0.0] * len(feature.categories), **shared)
        else:
            special = list(dict.fromkeys(feature.special))
            # JSON has no infinity; the largest float clips the same.
            clip = feature.clip and np.nan_to_num(feature.clip).tolist()
            term = Linear(
                slope=0.0, clip=clip, special=special, special_points=[0.0] * len(special), **shared
            )
            centre = feature.fill if isinstance(feature.fill, float) else _median(name, term, sample)
            term = term.model_copy(update={"centre": centre})

        first = len(term.ordinary_points())
        apart = {first + at: f"code {code:g}" for at, code in enumerate(term.special)}
        if scorable and feature.fill in (None, "apart"):
            apart[first + len(term.special)] = "blank"
        if apart:
            heads = np.bincount(term.cells(values), sample.heads, len(term.cell_points))
            apart = {cell: label for cell, label in apart.items() if heads[cell] > SMALLEST_CELL - 0.5}
        return cls(name, feature, term, apart)

    def columns(self, *, flags: bool, every_label: bool = False) -> list["Column"]:
        """A number is one column, and a category one for each label. `flags` adds the cells scored apart."""
        term, name = self.term, self.name
        apart = [Column(f"{name} = {label}", name, term, (cell,)) for cell, label in self.apart.items()]
        if isinstance(term, Linear):
            return [Column(name, name, term, ()), *(apart if flags else ())]
        labels = [Column(f"{name} = {label}", name, term, (at,)) for at, label in enumerate(term.labels)]
        rest = tuple(cell for cell in (len(labels), len(labels) + 1) if cell not in self.apart)
        return [*labels, *apart, *([Column(f"{name} = (other)", name, term, rest)] if every_label else ())]


def _median(name: str, term: Linear, sample: Rows) -> float:
    values = sample.named[name]
    ordinary = term.cells(values) == 0
    if not ordinary.any():
        raise InputError(f"features.{name} is blank or a code in every fitted row. Leave it out.")
    values, weights = term.deviations(values[ordinary]), sample.weights[ordinary]
    if weights.min() == weights.max():
        return float(np.median(values))
    # Both sides of the middle, so that whole-number weights give the median of the repeated rows.
    return float(
        np.quantile(values, [0.5 - 1e-12, 0.5 + 1e-12], weights=weights, method="inverted_cdf").mean()
    )


def variables_of(features: Mapping[str, Feature], sample: Rows, *, blanks_apart: bool) -> list[Variable]:
    return [
        Variable.of(name, feature, sample, blanks_apart=blanks_apart) for name, feature in features.items()
    ]


@dataclass(frozen=True)
class Column:
    name: str
    owner: str
    term: Linear | Categorical
    # The column is 1 in these cells of the term, and 0 elsewhere. With none, it is the number itself.
    cells: tuple[int, ...]

    @property
    def origin(self) -> float:
        """The feature's value where the column is 0."""
        return self.term.centre if isinstance(self.term, Linear) and not self.cells else 0.0


@dataclass(frozen=True)
class Columns:
    """Columns standardised over the sample, so that their sums stay accurate whatever the features' units."""

    columns: tuple[Column, ...]
    mean: Floats
    scale: Floats

    @classmethod
    def of(cls, columns: Sequence[Column], sample: Rows) -> Self:
        plain = cls(tuple(columns), np.zeros(len(columns)), np.ones(len(columns)))
        values = plain.with_ones(sample)[1:]
        # Measured from one of its own values, a constant column has a standard deviation of exactly 0.
        first = values[:, 0].copy()
        values -= first[:, None]
        shares = sample.weights / sample.weights.sum()
        offset = values @ shares
        values -= offset[:, None]
        return replace(plain, mean=first + offset, scale=np.sqrt(np.square(values, out=values) @ shares))

    def __len__(self) -> int:
        return len(self.columns)

    def with_ones(self, rows: Rows) -> Floats:
        """A row of ones above the standardised columns, (1 + columns, rows)."""
        matrix = np.empty((1 + len(self), len(rows)))
        matrix[0] = 1
        owner, cells = None, np.empty(0, dtype=np.intp)
        for out, column, mean, inverse in zip(
            matrix[1:], self.columns, self.mean, reciprocal(self.scale), strict=True
        ):
            term, values = column.term, rows.named[column.owner]
            if isinstance(term, Linear) and not column.cells:
                # Most numbers have no blank, code or clip, and then one subtraction does it all.
                plain = term.blank is None and not (term.special or term.clip)
                np.subtract(
                    *((values, term.centre + mean) if plain else (term.deviations(values), mean)), out=out
                )
                out *= inverse
                continue
            if owner != column.owner:
                owner, cells = column.owner, term.cells(values)
            levels = np.zeros(len(term.cell_points))
            levels[list(column.cells)] = 1
            ((levels - mean) * inverse).take(cells, out=out)
        return matrix
