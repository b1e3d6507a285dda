"""Setting up the search for protected rules: on the fitted rows, on halves of them, or with a protection lifted."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.assess.assessment import Assessment, Assessor
from fairstakes.assess.baseline import cut_off_of
from fairstakes.assess.lineup import Entry
from fairstakes.choose.aims import aims_of
from fairstakes.choose.descent import Descent
from fairstakes.choose.disparities import gaps_to_hold
from fairstakes.choose.judge import Judge
from fairstakes.choose.optimism import optimism_along
from fairstakes.choose.protected_path import ProtectedPath
from fairstakes.choose.protections import Protection
from fairstakes.choose.shipper import Shipper
from fairstakes.choose.space import Space, term_moments
from fairstakes.choose.tracing import Traced, Tracer
from fairstakes.estimate.regression import Regression
from fairstakes.rule.model import Rule

# The path has about this many rules up to the target, and half as many where each is slow to find.
_STEPS, _MANY_TERMS = 10, 300
# For the report's slider, it runs on to this multiple of the budget.
_PAST_BUDGET = 2.5


@dataclass(frozen=True)
class Search:
    judge: Judge
    shipper: Shipper
    space: Space
    # The rule that disparities and protections count from.
    reference: Assessment
    progress: Callable[[str], None]
    offsets: Mapping[Protection, Floats] = field(default_factory=dict)

    def path(self) -> ProtectedPath:
        assessor, protected = self.judge.assessor, self.judge.protected
        traced = self.trace(self.judge.request.protect)
        self.progress("Repeating the search on halves of the rows")
        fewest = assessor.population.people[: len(protected)][protected].min(initial=np.inf)
        optimism = optimism_along(traced, assessor, fewest, self._tracer_on, self.shipper.strength)
        self.progress("Assessing the rules found")
        return ProtectedPath(self.shipper, [each.rule for each in traced], optimism)

    def trace(self, protect: Sequence[str], *, roughly: bool = False) -> list[Traced]:
        """`roughly` takes a few long steps, and stops at the budget."""
        tracer = self._tracer(self.space, self.shipper.fitted, protect, self.offsets)
        steps = 3 if roughly else _STEPS if len(tracer.descent.start) <= _MANY_TERMS else _STEPS // 2
        if (budget := self.judge.request.target.budget) is None:
            path = tracer.reaching(*aims_of(self.judge, self.reference), steps)
        else:
            spending = tracer.spending(self._turn_of(budget) / steps)
            path = self._until_past(spending, budget * (1 if roughly else _PAST_BUDGET))
        distinct: list[Traced] = []
        for traced in path:
            self.progress(f"Searching for fairer rules: {len(distinct)} found")
            if not distinct or tracer.descent.length(traced.rule - distinct[-1].rule) > 1e-3:
                distinct.append(traced)
        return distinct

    def _turn_of(self, budget: float) -> float:
        """About how far the budget can turn a rule. A turn of θ costs about θ² of R², or 0.4·θ² of the AUC above ½."""
        if self.judge.request.target.max_drop is None:
            return 0.25
        best = self.judge.losses.best
        power = 0.4 * (best - 0.5) if self.judge.assessor.population.binary else best
        return float(np.clip(np.sqrt(budget / max(power, 0.02)), 0.03, 0.6))

    def _until_past(self, path: Iterable[Traced], loss: float) -> Iterator[Traced]:
        for traced in path:
            yield traced
            if self.judge.losses.at_most(self.shipper.entry(traced.rule)) > loss:
                return

    def _tracer_on(self, half: Assessor) -> Tracer:
        form, rate = self.shipper.form, self.space.approval_rate
        fitted, baseline = form.fit(half.population, self.shipper.fitted.coefficients), self.reference.entry
        if not isinstance(baseline.rule, Rule):
            scores = half.sample_design.scores(fitted.coefficients)
            baseline = Entry(fitted.coefficients, cut_off_of(scores, half.population.sample, rate))
        space = Space(half, form.basis, term_moments(half, form.basis, baseline), baseline, rate)
        return self._tracer(space, fitted, self.judge.request.protect, {})

    def _tracer(
        self, space: Space, fitted: Regression, protect: Sequence[str], offsets: Mapping[Protection, Floats]
    ) -> Tracer:
        judge, descent = self.judge, Descent(space, fitted, keep_signs="signs" in protect)
        held = (
            list(gaps_to_hold(judge.assessor.pairs, judge.clear, judge.protected, self.reference.gaps))
            if "incentives" in judge.request.close
            else []
        )
        kept = [each for each in judge.protections if each.name in protect]
        return Tracer(descent, judge.disparities, held, kept, self.shipper.entry, offsets)
