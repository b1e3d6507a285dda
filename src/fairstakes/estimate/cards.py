"""One feature of a scorecard: its cells, and the coefficients that set their points.

A number's coefficients are the steps between neighbouring bins, so that a shape is a sign on each step and
a ridge smooths the card. A code or a blank has one coefficient: its points against the median's bin.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.estimate.binning import round_cuts, without_rare_bins
from fairstakes.estimate.rows import Rows
from fairstakes.estimate.variables import Variable
from fairstakes.rule.terms import BaseTerm, Binned, Categorical, Linear
from fairstakes.schema import SMALLEST_CELL
from fairstakes.settings import Shape


@dataclass(frozen=True)
class Card:
    variable: Variable
    term: Binned | Categorical
    shape: Shape
    # (cells, coefficients), all 0 or 1.
    cell_terms: Floats
    # Each cell's share of the sample's weight.
    shares: Floats
    # +1 or -1 where a coefficient's sign is limited, else 0.
    signs: Floats

    @classmethod
    def of(cls, variable: Variable, sample: Rows, most_bins: int, shape: Shape) -> Self:
        values, plain = sample.named[variable.name], variable.term
        term = _binned(variable, plain, sample, most_bins) if isinstance(plain, Linear) else plain
        cells, count = term.cells(values), len(term.cell_points)
        weights, ordinary = (
            np.bincount(cells, sample.weights, count).astype(float),
            len(term.ordinary_points()),
        )
        if isinstance(term, Binned):
            stand_in = int(np.searchsorted(term.cuts, plain.centre if isinstance(plain, Linear) else 0))
            steps = np.tri(count, ordinary - 1, -1)
            steps[ordinary:] = steps[stand_in]
            own = [cell + ordinary - 1 for cell in variable.apart]
            cell_terms = np.hstack([steps, np.eye(count)[:, own]])
        else:
            # The commonest label is the baseline, and any cell that too few people hold is scored with it.
            merged = np.eye(count)
            if not variable.apart:
                merged[-1] = merged[-2]
            heads = np.bincount(cells, sample.heads, count) @ merged
            cell_terms = merged[:, (heads > SMALLEST_CELL - 0.5) & (np.arange(count) != heads.argmax())]
        signs = np.zeros(cell_terms.shape[1])
        if isinstance(term, Binned):
            outcomes = np.bincount(cells, sample.weights * sample.outcome, count).astype(float)
            signs[: ordinary - 1] = _step_signs(shape, weights[:ordinary], outcomes[:ordinary])
        return cls(variable, term, shape, cell_terms, weights / weights.sum(), signs)

    @property
    def steps(self) -> int:
        """How many of its coefficients, from the first, are steps."""
        return len(self.term.cuts) if isinstance(self.term, Binned) else 0

    def points(self, coefficients: Floats) -> Floats:
        """Each cell's points, counted from the lowest."""
        points: Floats = self.cell_terms @ coefficients
        return points - float(points.min()) + 0.0

    def rounded(self, coefficients: Floats) -> Floats:
        """The coefficients at which every cell has whole points. Rounding keeps the shape."""
        return np.asarray(np.round(self._from_points @ np.round(self.cell_terms @ coefficients)))

    @cached_property
    def _from_points(self) -> Floats:
        return np.asarray(np.linalg.pinv(self.cell_terms))

    def with_points(self, points: Floats) -> Binned | Categorical:
        """The term with these points for its cells, and neighbouring bins of equal points merged."""
        term, ordinary = self.term, len(self.term.ordinary_points())
        *listed, blank = points.tolist()
        update: dict[str, object] = {"blank": None if term.blank is None else blank}
        update |= {"special_points": listed[ordinary:], "average": float(self.shares @ points)}
        if isinstance(term, Categorical):
            return term.model_copy(
                update=update | {"points": listed[: ordinary - 1], "other": listed[ordinary - 1]}
            )
        kept = [at for at, (below, above) in enumerate(pairwise(listed[:ordinary])) if below != above]
        bins = {
            "cuts": [term.cuts[at] for at in kept],
            "points": [listed[0], *(listed[at + 1] for at in kept)],
        }
        return term.model_copy(update=update | bins)


def _binned(variable: Variable, plain: Linear, sample: Rows, most_bins: int) -> Binned:
    cuts = variable.feature.bins
    values = sample.named[variable.name]
    ordinary = plain.cells(values) == 0
    if isinstance(cuts, list):
        cuts = without_rare_bins(cuts, values[ordinary], sample.heads[ordinary])
    else:
        values = np.clip(values[ordinary], *(plain.clip or (None, None)))
        cuts = round_cuts(values, sample.weights[ordinary], sample.heads[ordinary], cuts or most_bins)
    shared = plain.model_dump(include=set(BaseTerm.model_fields))
    return Binned(cuts=cuts, points=[0.0] * (len(cuts) + 1), **shared)


def _step_signs(shape: Shape, weights: Floats, outcomes: Floats) -> Floats:
    steps = len(weights) - 1
    if shape not in ("peak", "valley"):
        return np.full(steps, {"rising": 1.0, "falling": -1.0, "free": 0.0}[shape])
    # The turn is at the bin with the best or the worst outcomes, each bin averaged with its neighbours.
    direction, window = 1.0 if shape == "peak" else -1.0, [0.25, 0.5, 0.25]
    smoothed = np.convolve(outcomes, window)[1:-1] / np.maximum(np.convolve(weights, window)[1:-1], 1e-300)
    return np.where(np.arange(steps) < np.argmax(direction * smoothed), direction, -direction)
