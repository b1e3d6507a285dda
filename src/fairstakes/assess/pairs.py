"""The pairs of groups whose efforts are compared, in every split, and which of them stand clear of chance."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np

from fairstakes.arrays import Bools, Floats, Ints
from fairstakes.effort.discrepancies import L1, Asymmetric, SquaredL2
from fairstakes.errors import InputError
from fairstakes.estimate.population import Grouping

Measure = L1 | SquaredL2 | Asymmetric


def measure_named(name: str, privileged: Hashable | None) -> Measure:
    if (name == "asymmetric") != (privileged is not None):
        raise InputError('discrepancy = "asymmetric" and privileged go together. Give both, or neither.')
    if name == "asymmetric":
        return Asymmetric(privileged)
    if name not in ("l1", "squared_l2"):
        raise InputError(f'discrepancy is {name!r}, but must be "l1", "squared_l2" or "asymmetric".')
    return L1() if name == "l1" else SquaredL2()


@dataclass(frozen=True)
class Pairs:
    """The pairs of all the splits on one axis."""

    grouping: Grouping
    # One for each split, all of one kind.
    measures: Sequence[Measure]

    @property
    def degree(self) -> int:
        return self.measures[0].degree

    @property
    def one_sided(self) -> bool:
        return isinstance(self.measures[0], Asymmetric)

    @cached_property
    def groups(self) -> list[Ints]:
        """For each split, its pairs as (pairs, 2) positions among all the groups."""
        splits = zip(self.grouping.splits, self.measures, strict=True)
        return [
            measure.pairs(self.grouping.names_in(split)) + split.compared.start for split, measure in splits
        ]

    @cached_property
    def spans(self) -> list[slice]:
        ends = list(accumulate(map(len, self.groups), initial=0))
        return list(map(slice, ends, ends[1:]))

    def gaps(self, efforts: Floats) -> Floats:
        """Each pair's gap, (..., pairs), from desirable efforts, (..., groups, coordinates)."""
        by_split = (
            measure.gaps(
                efforts[..., split.compared.start : split.compared.stop, :], self.grouping.names_in(split)
            )
            for split, measure in zip(self.grouping.splits, self.measures, strict=True)
        )
        return np.concatenate(list(by_split), axis=-1)

    def errors(self, efforts: Floats, perturbed: Floats) -> Floats:
        """The size of a perturbation for each pair, in the measure's own terms."""
        if self.one_sided:
            return np.abs(self.gaps(perturbed) - self.gaps(efforts))
        return self.gaps(perturbed - efforts)

    def widened(self, gaps: Floats, errors: Floats) -> tuple[Floats, Floats]:
        """The least and the most that the gaps can be after perturbations of these sizes."""
        if self.one_sided:
            return gaps - errors, gaps + errors
        gaps, errors = self.in_effort(gaps), self.in_effort(errors)
        return np.maximum(gaps - errors, 0) ** self.degree, (gaps + errors) ** self.degree

    def in_effort(self, gaps: Floats) -> Floats:
        """Gaps in units of effort, whatever their degree."""
        return gaps if self.degree == 1 else np.sqrt(np.maximum(gaps, 0))

    def worst(self, gaps: Floats, among: Bools | bool = True) -> Floats:
        """Each split's largest gap, (..., splits)."""
        return np.maximum.reduceat(
            np.where(among, gaps, -np.inf), [span.start for span in self.spans], axis=-1
        )


@dataclass(frozen=True)
class Clear:
    """The baseline's disparities that chance cannot explain. Only these may steer the choice of a rule."""

    # By pair.
    gaps: Bools
    # [g, h] over all the compared groups: whether g is approved clearly less often than h.
    approvals: Bools
    # The pairs that a split's gap is told from: those that are clear, or all if none is.
    headline: Bools
    # By split: the gap that shuffled groups stay under. None at face value.
    chance_gaps: Floats | None
    # Whether any pair's efforts differ by more than rounding.
    any_gap: bool
