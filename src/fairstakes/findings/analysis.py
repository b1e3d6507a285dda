"""All that a run or an audit worked out, before any of it is written up."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fairstakes.arrays import Bools, Floats
from fairstakes.assess.assessment import Assessment, Assessor
from fairstakes.assess.pairs import Clear
from fairstakes.choose.choosing import Choice
from fairstakes.estimate.population import Population, Split
from fairstakes.estimate.variables import Variable
from fairstakes.intake.census import Census
from fairstakes.intake.withholding import singled_out
from fairstakes.schema import SMALLEST_CELL, too_few
from fairstakes.settings import Settings
from fairstakes.table.opening import Table

# With fewer held-out people in a compared group, its approval rate would say too little.
_FEWEST_HELD_OUT = 50


@dataclass(frozen=True)
class Analysis:
    settings: Settings
    table: Table
    census: Census
    variables: list[Variable]
    assessor: Assessor
    clear: Clear
    protected: Bools
    approval_rate: float
    baseline: Assessment
    # None in an audit.
    choice: Choice | None

    @property
    def recommended(self) -> Assessment:
        return self.choice.chosen.assessment if self.choice else self.baseline

    @cached_property
    def references(self) -> list[int]:
        """Each split's reference group: the one that the study names, or else the largest."""
        grouping, weights, references = self.census.fitted.grouping, self.baseline.moments.weights, []
        for split, groups, names in zip(
            grouping.splits, self.settings.splits, self.census.names, strict=True
        ):
            among = grouping.names_in(split)
            named = groups.reference and among.index(names.one(groups.reference, "groups.reference", among))
            references.append(
                split.compared[named if isinstance(named, int) else weights[split.compared].argmax()]
            )
        return references

    def held_out_for(self, split: Split) -> Population | None:
        """The held-out rows, if they are enough to count this split's decisions on."""
        return self.census.held_out if split.name in self._counted_on_held_out else None

    @cached_property
    def _counted_on_held_out(self) -> list[str]:
        if not (held_out := self.census.held_out):
            return []
        people, grouping = held_out.people, held_out.grouping
        enough = [
            at
            for at, split in enumerate(grouping.splits)
            if people[split.compared].min() >= _FEWEST_HELD_OUT
            and people[split.groups].min() >= SMALLEST_CELL
            and not self.census.held_out_dominated[split.groups].any()
        ]
        # Two splits that tell enough fitted people apart may still single out a few held-out ones.
        if (
            enough
            and singled_out(replace(grouping, of_cell=grouping.of_cell[enough]), held_out.cell_people).any()
        ):
            return []
        return [grouping.splits[at].name for at in enough]


def figure(value: float, *, people: float = np.inf) -> float | None:
    """A number for the results, unless it is undefined or would describe too few people."""
    return float(value) if np.isfinite(value) and people > SMALLEST_CELL - 0.5 else None


def with_complement(hidden: Bools, people: Floats) -> Bools:
    """Hidden cells follow from the total, so if they hold too few people, the next smallest joins them."""
    others = np.where(hidden | (people < 1e-6), np.inf, people)
    return np.asarray(hidden | ((np.arange(len(hidden)) == others.argmin()) & too_few(people[hidden].sum())))


def gains_and_losses(
    gained: Floats, lost: Floats, heads: tuple[Floats, Floats]
) -> list[tuple[float | None, float | None]]:
    """By group. Either follows from the other and the approval rates, so they are hidden together."""
    hidden = too_few(heads[0]) | too_few(heads[1])
    for people in heads:
        hidden = with_complement(hidden, people)
    rounded = np.round([gained, lost], 6).T + 0.0
    return [
        (None, None) if hide else (up, down)
        for hide, (up, down) in zip(hidden, rounded.tolist(), strict=True)
    ]
