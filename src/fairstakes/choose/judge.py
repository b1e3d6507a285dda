"""Setting each assessed rule against the baseline, the protections and the target."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fairstakes.arrays import Bools, Floats
from fairstakes.assess.assessment import Assessment, Assessor, Figures
from fairstakes.assess.decisions import Amount, ratio_at_least
from fairstakes.assess.lineup import WORTH, Entry
from fairstakes.assess.pairs import Clear
from fairstakes.assess.performance import welfare_share
from fairstakes.choose.disparities import Disparity, disparities_to_close
from fairstakes.choose.losses import Losses
from fairstakes.choose.protections import Harm, Protection, protected_groups, protections_of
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
            protections=list(protections_of(assessor.population, protected, clear)),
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

    def shortfall(self, candidate: Candidate, *, every_pair: bool = False, face_value: bool = False) -> float:
        """How far a rule is from a stated target: in approval ratio, or as a share of the reference's gap."""
        target, assessment, pairs = self.request.target, candidate.assessment, self.assessor.pairs
        assert assessment.limits
        shortfalls, among = [-np.inf], 0 if every_pair else 1
        rates = assessment.decisions.intervals(
            0.5 if face_value else target.confidence or 0.5,
            0 if face_value else assessment.entry.optimism.rates,
        )
        steered = {
            (each.kind, each.split): share
            for each, share in zip(self.disparities, candidate.shares, strict=True)
        }
        gaps = pairs.worst(assessment.gaps, self.clear.headline)
        for at, split in enumerate(pairs.grouping.splits):
            if target.limits_the_gap and self.clear.any_gap and (every_pair or ("incentives", at) in steered):
                kept = steered.get(("incentives", at), 1.0) ** (1 if pairs.one_sided else pairs.degree)
                if target.reduce_by is not None:
                    shortfalls.append(
                        target.reduce_by
                        - (1 - kept if face_value else assessment.limits.reduction[among, at])
                    )
                elif target.tolerance is not None:
                    gap = gaps[at] if face_value else assessment.limits.high[among, at]
                    shortfalls.append((gap - target.tolerance) / max(self.reference_gaps[at], 1e-300))
            if target.approval_ratio is not None and (every_pair or ("approvals", at) in steered):
                shortfalls.append(
                    target.approval_ratio
                    - ratio_at_least(rates, split, None if every_pair else self.clear.approvals)
                )
        return float(np.nan_to_num(shortfalls, nan=np.inf, posinf=np.inf, neginf=-np.inf).max()) - ROUNDING

    def _figures(self, assessment: Assessment) -> Figures:
        sample = self.assessor.population.sample
        if WORTH not in sample.named:
            return assessment.figures
        (scores,) = self.assessor.sample_scores([assessment.entry])
        return replace(assessment.figures, welfare=welfare_share(scores > assessment.entry.cut_off, sample))


def _approval_rate(assessment: Assessment, assessor: Assessor) -> float:
    return assessment.decisions.overall(Amount.WEIGHT, assessor.population.grouping.splits[0])
