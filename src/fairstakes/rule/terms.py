"""The terms of a rule. Each turns one feature's values into points.

A feature's values are floats, NaN for a blank. A category's value is its position among the term's labels,
and every other label comes one past the last. Each value falls in one *cell* of its term: a bin or a label,
then each special code, then the blank. Fitting, scoring and SQL all go by these cells.
"""

import sys
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from fairstakes.arrays import Floats, Ints
from fairstakes.rule.inputs import Input
from fairstakes.schema import Finite, Section
from fairstakes.table.labels import fold
from fairstakes.table.number_grammar import FLAG_WORDS
from fairstakes.table.request import Coded

_MANY_VALUES = 500


class BaseTerm(Section):
    # A column's name or an expression, and the type of each column that it reads.
    value: str
    types: dict[str, str] | None = None
    # Whether the study's data wrote it with % signs.
    percent_signs: bool = False
    # The words for a notice.
    label: str | None = None
    reason: str | None = None
    fixed: bool = False
    # Whether its values are just 0 and 1, which a notice calls no and yes.
    flag: bool = False
    # Codes, never quantities, and the points of each.
    special: list[Finite] = []
    special_points: list[Finite] = []
    # A blank's points; None if a blank cannot be scored.
    blank: Finite | None = None
    # The mean points of the fitted applicants. Reasons count from here.
    average: Finite = 0.0

    @abstractmethod
    def ordinary_points(self) -> list[float]:
        """The points of the cells that come before the codes and the blank."""

    @abstractmethod
    def _ordinary_cells(self, values: Floats) -> Ints: ...

    @property
    def cell_points(self) -> Floats:
        """The points of every cell; NaN for a blank that cannot be scored."""
        blank = np.nan if self.blank is None else self.blank
        return np.array([*self.ordinary_points(), *self.special_points, blank])

    def cells(self, values: Floats) -> Ints:
        cells, first = self._ordinary_cells(values), len(self.ordinary_points())
        for at, code in enumerate(self.special):
            cells[values == code] = first + at
        cells[np.isnan(values)] = first + len(self.special)
        return cells

    def earned(self, values: Floats) -> Floats:
        """Each value's points; NaN where it cannot be scored."""
        return self.earned_in(self.cells(values), values)

    def earned_in(self, cells: Ints, values: Floats) -> Floats:
        """The same, for values whose cells are already known."""
        return self.cell_points.take(cells)

    @model_validator(mode="after")
    def _check_codes(self) -> Self:
        if len(self.special) != len(self.special_points):
            raise ValueError("needs points for each special code")
        return self


class Linear(BaseTerm):
    """`slope · (value − centre)`, with the value clipped first."""

    kind: Literal["linear"] = "linear"
    slope: Finite
    centre: Finite = 0.0
    clip: Annotated[list[Finite], Field(min_length=2, max_length=2)] | None = None
    # What the study saw of the clipped value. Only rules from format 1 have it, as they know no input columns.
    seen: Input | None = None

    def ordinary_points(self) -> list[float]:
        return [0.0]

    def _ordinary_cells(self, values: Floats) -> Ints:
        return np.zeros(len(values), dtype=np.intp)

    @property
    def clip_ends(self) -> list[float | None]:
        """The clip, with None for an open end. JSON has no infinity, so the largest float stands for one."""
        return [end if abs(end) < sys.float_info.max else None for end in self.clip or (np.inf, np.inf)]

    def clipped(self, values: Floats) -> Floats:
        return values.clip(self.clip[0], self.clip[1]) if self.clip else values

    def deviations(self, values: Floats) -> Floats:
        """Each clipped value less the centre; 0 for a blank or a code."""
        deviations: Floats = self.clipped(values) - self.centre
        deviations[np.isnan(values)] = 0
        for code in self.special:
            deviations[values == code] = 0
        return deviations

    def earned_in(self, cells: Ints, values: Floats) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            return self.slope * self.deviations(values) + super().earned_in(cells, values)


class Binned(BaseTerm):
    """Points for each bin. A value on a cut is in the bin below it."""

    kind: Literal["binned"] = "binned"
    cuts: list[Finite]
    points: list[Finite]

    def ordinary_points(self) -> list[float]:
        return self.points

    def _ordinary_cells(self, values: Floats) -> Ints:
        if len(values) < _MANY_VALUES:
            return np.array(self.cuts).searchsorted(values)
        # For many values and a few cuts, comparing with each cut is several times faster than searching.
        cells = np.zeros(len(values), dtype=np.uint8)
        for cut in self.cuts:
            cells += values > cut
        return cells.astype(np.intp)

    @model_validator(mode="after")
    def _check_bins(self) -> Self:
        if len(self.points) != len(self.cuts) + 1 or len(self.cuts) > 255 or (np.diff(self.cuts) <= 0).any():
            raise ValueError("needs up to 255 rising cuts, and points for each bin")
        return self


class Categorical(BaseTerm):
    """Points for each label listed, and `other` for the rest."""

    kind: Literal["categorical"] = "categorical"
    labels: list[str]
    points: list[Finite]
    other: Finite = 0.0
    # The other labels that ten or more people held in the study, folded.
    known: list[str] = []
    # Whether the study saw no label beyond those. A new label is then a mistake, and is not scored.
    complete: bool = True
    # The share of the study's rows that had no label. Scoring refuses a file with far more.
    blank_share: Finite | None = None

    @property
    def as_booleans(self) -> dict[str, str]:
        """If its labels are a yes and a no, the one that each spelling of a BOOLEAN stands for, folded."""
        labels = [fold(label) for label in (*self.labels, *self.known)]
        meanings = {FLAG_WORDS.get(label): label for label in labels}
        if len(labels) != 2 or set(meanings) != {"0", "1"}:
            return {}
        return {"true": meanings["1"], "1": meanings["1"], "false": meanings["0"], "0": meanings["0"]}

    def ordinary_points(self) -> list[float]:
        return [*self.points, self.other]

    def _ordinary_cells(self, values: Floats) -> Ints:
        return np.fmin(values, len(self.labels)).astype(np.intp)

    @model_validator(mode="after")
    def _check_labels(self) -> Self:
        if len(self.points) != len(self.labels):
            raise ValueError("needs points for each label")
        return self


Term = Annotated[Linear | Binned | Categorical, Field(discriminator="kind")]


def label_positions(labels: Sequence[str], cells: Coded, aliases: Mapping[str, str] | None = None) -> Floats:
    """A column of labels as a category's values. `aliases` gives other spellings of the labels, folded."""
    positions = {fold(label): at for at, label in enumerate(labels)}
    positions |= {alias: positions[label] for alias, label in (aliases or {}).items() if label in positions}
    by_code = [positions.get(fold(name), len(labels)) for name in cells.names]
    return np.array([*by_code, np.nan]).take(cells.codes)
