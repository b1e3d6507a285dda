"""Setting each assessed rule against the baseline, the protections and the target."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fairstakes.arrays import Bools, Floats
from fairstakes.assess.assessment import Assessment, Assessor, Figures
from fairstakes.assess.decisions import Amount
from fairstakes.assess.lineup import WORTH, Entry
from fairstakes.assess.pairs import Clear
from fairstakes.assess.performance import welfare_share
from fairstakes.choose.disparities import Disparity, disparities_to_close
from fairstakes.choose.losses import Losses
from fairstakes.choose.protections import Harm, Protection, protected_groups, protections_of
from fairstakes.choose.standing import Standing, standings
from fairstakes.choose.targets import Request

# Shares of the baseline's disparity: what is only rounding, and what is not worth a change of rule.
ROUNDING, SLIGHT = 1e-9, 0.02


@dataclass(frozen=True, eq=False)
class Candidate:
    # NaN for a rule that is not on the path.
    place: float
    assessment: Assessment
    # At the strength of the rule that harms count from.
    figures: Figures
    harms: list[Harm]
    # Each disparity's largest value, as a share of the reference rule's.
    shares: Floats
    approval_rate: float


@dataclass(frozen=True)
class Judge:
    request: Request
    assessor: Assessor
    clear: Clear
    # Gains count from the first, harms from the second, and cuts in the gap from the third.
    anchors: tuple[Entry, Entry, Entry]
    disparities: Sequence[Disparity]
    protected: Bools
    protections: Sequence[Protection]
    losses: Losses
    unconstrained: Entry
    # Of the third anchor: its gap by split, and the share that it approves.
    reference_gaps: Floats
    approval_rate: float

    @classmethod
    def of(
        cls,
        request: Request,
        assessor: Assessor,
        clear: Clear,
        anchors: tuple[Entry, Entry, Entry],
        unconstrained: Entry,
        reference: Assessment,
    ) -> Self:
        """`reference` is the third anchor's assessment."""
        protected = protected_groups(assessor.population, assessor.pairs, clear)
        return cls(
            request=request,
            assessor=assessor,
            clear=clear,
            anchors=anchors,
            disparities=list(disparities_to_close(request.close, assessor.pairs, clear, reference.figures)),
            protected=protected,
            protections=list(
                protections_of(assessor.population, protected, clear, at_face_value=not assessor.confidence)
            ),
            losses=Losses(assessor, [anchors[1], unconstrained], request.target),
            unconstrained=unconstrained,
            reference_gaps=assessor.pairs.worst(reference.gaps, clear.headline),
            approval_rate=_approval_rate(reference, assessor),
        )

    def candidates(self, entries: Sequence[Entry], places: Sequence[float]) -> list[Candidate]:
        lineup = list(dict.fromkeys([*self.anchors, *entries]))
        assessed = dict(
            zip(lineup, self.assessor.assess(lineup, self.clear, lineup.index(self.anchors[2])), strict=True)
        )
        _, baseline, reference = (self._figures(assessed[anchor]) for anchor in self.anchors)
        candidates = []
        for entry, place in zip(entries, places, strict=True):
            own = self._figures(assessed[entry])
            scaled = replace(own, worthwhile=own.worthwhile * self.anchors[1].strength / entry.strength)
            harms = [harm for protection in self.protections for harm in protection.harms(scaled, baseline)]
            shares = np.array([each.values(own, reference).max() for each in self.disparities])
            candidates.append(
                Candidate(
                    place,
                    assessed[entry],
                    scaled,
                    harms,
                    shares,
                    _approval_rate(assessed[entry], self.assessor),
                )
            )
        return candidates

    def allowed(self, candidate: Candidate) -> bool:
        """Whether it keeps the protections, and widens no disparity."""
        widens = (candidate.shares > 1 + (ROUNDING if self.request.is_the_papers else SLIGHT)).any()
        if "approvals" in self.request.protect and candidate.approval_rate < self.approval_rate - SLIGHT:
            # Coarse scores tie many people, and a ratio must not be bought by approving fewer of everyone.
            return False
        return not widens and not any(harm.protection in self.request.protect for harm in candidate.harms)

    def affordable(self, entry: Entry) -> bool:
        return self.losses.at_most(entry) <= (self.request.target.budget or 0) + 1e-12

    def meets(self, candidate: Candidate) -> bool:
        """Whether the target holds for every pair of groups in every split."""
        if self.request.target.budget is not None:
            return self.affordable(candidate.assessment.entry)
        return self.shortfall(candidate, every_pair=True) <= 0

    def standings(self, candidate: Candidate, *, every_pair: bool) -> Iterator[Standing]:
        target, pairs = self.request.target, self.assessor.pairs
        return standings(
            target, candidate.assessment, pairs, self.clear, self.reference_gaps, every_pair=every_pair
        )

    def shortfall(self, candidate: Candidate, *, every_pair: bool = False, face_value: bool = False) -> float:
        """How far a rule is from a stated target: in approval ratio, or as a share of the reference's gap."""
        shortfalls = (
            each.shortfall(face_value=face_value) for each in self.standings(candidate, every_pair=every_pair)
        )
        return max(shortfalls, default=-np.inf) - ROUNDING

    def _figures(self, assessment: Assessment) -> Figures:
        sample = self.assessor.population.sample
        if WORTH not in sample.named:
            return assessment.figures
        (scores,) = self.assessor.sample_scores([assessment.entry])
        return replace(assessment.figures, welfare=welfare_share(scores > assessment.entry.cut_off, sample))


def _approval_rate(assessment: Assessment, assessor: Assessor) -> float:
    return assessment.decisions.overall(Amount.WEIGHT, assessor.population.grouping.splits[0])
