"""What a choice comes to, whichever path it was made on."""

from dataclasses import dataclass
from typing import Self

from fairstakes.arrays import Bools
from fairstakes.assess.pairs import Clear
from fairstakes.choose.judge import ROUNDING, Candidate, Judge
from fairstakes.choose.lifting import Lifted
from fairstakes.choose.picking import Reason, Selection
from fairstakes.choose.standing import Standing
from fairstakes.effort.frontier import Frontier
from fairstakes.errors import InputError
from fairstakes.estimate.regression import Regression


@dataclass(frozen=True)
class Choice:
    judge: Judge
    # The rules that could ship, from the least changed to the fairest, and how many more broke a protection.
    frontier: list[Candidate]
    set_aside: int
    chosen: Candidate
    reason: Reason
    baseline: Candidate
    unconstrained: Candidate
    approval_rate: float
    # The regression of the outcome, and the paper's frontier for the fitted game.
    fitted: Regression
    paper_frontier: Frontier
    lifted: list[Lifted]
    # What stands clear of chance under the baseline.
    clear: Clear

    @classmethod
    def of(
        cls,
        judge: Judge,
        selection: Selection,
        rate: float,
        fitted: Regression,
        paper_frontier: Frontier,
        lifted: list[Lifted],
    ) -> Self:
        """A rule that the study picks takes the selected one's place."""
        chosen, reason, (first, *others) = selection.chosen, selection.reason, selection.candidates
        frontier = [first, *(each for each in others if judge.request.is_the_papers or judge.allowed(each))]
        if (pick := judge.request.fairness.pick) is not None:
            if pick >= len(frontier):
                raise InputError(
                    f"fairness.pick is {pick}, but this study's rules are numbered from 0 to {len(frontier) - 1}."
                )
            if frontier[pick] is not chosen:
                chosen, reason = frontier[pick], reason if reason in ("chance", "no gap") else "picked"
        set_aside, anchors = (
            len(selection.candidates) - len(frontier),
            (selection.baseline, selection.unconstrained),
        )
        return cls(
            judge,
            frontier,
            set_aside,
            chosen,
            reason,
            *anchors,
            rate,
            fitted,
            paper_frontier,
            lifted,
            judge.clear,
        )

    @property
    def target_met(self) -> bool:
        return self.reason != "inaccurate" and self.judge.meets(self.chosen)

    @property
    def misses(self) -> list[Standing]:
        """Where the chosen rule falls short of a stated target."""
        return [
            each for each in self.judge.standings(self.chosen, every_pair=True) if each.shortfall() > ROUNDING
        ]

    @property
    def kept(self) -> bool:
        """Whether the chosen rule is the baseline itself."""
        return self.chosen.assessment.entry.rule is self.baseline.assessment.entry.rule

    @property
    def protected(self) -> Bools:
        return self.judge.protected


def check_varies(size: float) -> float:
    if not size > 1e-12:
        raise InputError(
            "The unconstrained rule is zero, so it scores everyone alike. Check that the features bear on the "
            "outcome, that sign limits do not rule them all out and, for welfare, that they are not all fixed."
        )
    return size
