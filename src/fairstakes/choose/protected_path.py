"""The default path: the most likely rules that close the disparities, under the protections."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property

import numpy as np

from fairstakes.arrays import Bools, Floats
from fairstakes.assess.assessment import Assessment, Assessor
from fairstakes.assess.baseline import cut_off_of
from fairstakes.assess.decisions import ratio_at_least
from fairstakes.assess.lineup import Entry, Optimism
from fairstakes.assess.pairs import Clear
from fairstakes.choose.descent import Descent
from fairstakes.choose.disparities import Disparity
from fairstakes.choose.forms import Form
from fairstakes.choose.losses import Losses
from fairstakes.choose.optimism import optimism_along
from fairstakes.choose.protections import Protection
from fairstakes.choose.space import Space, term_moments
from fairstakes.choose.targets import Request
from fairstakes.choose.tracing import Traced, Tracer
from fairstakes.estimate.regression import Regression
from fairstakes.rule.model import Rule

# The path has about this many rules within the budget, and runs on to this multiple of it.
_WITHIN_BUDGET, _PAST_BUDGET = 10, 2.5


@dataclass(frozen=True)
class Shipper:
    """Turns the search's rules into entries, as they would ship."""

    form: Form
    assessor: Assessor
    space: Space
    strength: float

    def coefficients(self, rule: Floats) -> Floats:
        rule = self.space.normalised(rule)
        scores = self.assessor.sample_design.scores(np.r_[0, rule])
        return self.form.shipped(rule, scores, self.assessor.population, self.strength)

    def entry(self, rule: Floats) -> Entry:
        coefficients = self.coefficients(rule)
        scores = self.assessor.sample_design.scores(coefficients)
        return Entry(
            coefficients,
            cut_off_of(scores, self.assessor.population.sample, self.space.approval_rate),
            self.strength,
        )


@dataclass(frozen=True)
class ProtectedPath:
    """A place on it is a position among the traced rules. Between two of them, the rule is a blend."""

    shipper: Shipper
    rules: Sequence[Floats]
    optimism: Sequence[Optimism]
    # The baseline, where the first rule is the baseline itself.
    first: Entry | None = None

    @property
    def places(self) -> Floats:
        return np.arange(len(self.rules), dtype=float)

    def starting_with(self, baseline: Entry) -> "ProtectedPath":
        """The same from a baseline that is the unconstrained rule. Performance is then judged against it alone."""
        optimism = [replace(each, performance=0.0, profit=0.0) for each in self.optimism]
        return ProtectedPath(self.shipper, self.rules, optimism, baseline)

    def entries(self, places: Floats) -> list[Entry]:
        return [self._entry(*divmod(place, 1)) for place in places.tolist()]

    def _entry(self, whole: float, part: float) -> Entry:
        if self.first and whole == part == 0:
            return self.first
        before, after = int(whole), min(int(whole) + 1, len(self.rules) - 1)
        ends = (
            [getattr(self.optimism[at], each.name) for each in fields(Optimism)] for at in (before, after)
        )
        optimism = Optimism(*(start + part * (end - start) for start, end in zip(*ends, strict=True)))
        rule = self.rules[before] + part * (self.rules[after] - self.rules[before])
        return replace(self.shipper.entry(rule), optimism=optimism)


@dataclass(frozen=True)
class Search:
    request: Request
    shipper: Shipper
    fitted: Regression
    # The rule that disparities and protections count from.
    reference: Assessment
    clear: Clear
    disparities: Sequence[Disparity]
    protections: Sequence[Protection]
    protected: Bools
    # Of the unconstrained rule and today's, before any optimism is known.
    losses: Losses
    offsets: Mapping[Protection, Floats] = field(default_factory=dict)

    def path(self) -> ProtectedPath:
        traced = self.trace(self.request.protect)
        assessor, protect = self.shipper.assessor, self.request.protect
        fewest = assessor.population.people[: len(self.protected)][self.protected].min(initial=np.inf)
        optimism = optimism_along(
            traced, assessor, fewest, lambda half: self._tracer_on(half, protect), self.shipper.strength
        )
        return ProtectedPath(self.shipper, [each.rule for each in traced], optimism)

    def trace(self, protect: Sequence[str], coarseness: int = 1) -> list[Traced]:
        tracer = self._tracer(self.shipper.space, self.fitted, protect, self.offsets)
        if (budget := self.request.target.budget) is None:
            return _distinct(tracer.reaching(*self._aims), tracer.descent)
        # Turning a rule by θ costs about 0.4·θ² of the AUC above ½, or θ² of R².
        binary, power = self.shipper.assessor.population.binary, self.losses.best
        turn = (
            0.25
            if self.request.target.max_drop is None
            else np.sqrt(budget / max(0.4 * (power - 0.5) if binary else power, 0.02))
        )
        spending = tracer.spending(coarseness * float(np.clip(turn, 0.03, 0.6)) / _WITHIN_BUDGET)
        return _distinct(
            self._until_past(spending, budget * (_PAST_BUDGET if coarseness == 1 else 1)), tracer.descent
        )

    def _until_past(self, traced: Iterable[Traced], loss: float) -> Iterator[Traced]:
        for each in traced:
            yield each
            if self.losses.at_most(self.shipper.entry(each.rule)) > loss:
                return

    @cached_property
    def _aims(self) -> tuple[Floats, Floats]:
        """For each disparity, the share of the baseline's that is likely to meet the target, and a share well past it."""
        target, reference, pairs = self.request.target, self.reference, self.shipper.assessor.pairs
        assert reference.limits
        gaps = pairs.worst(reference.gaps, self.clear.headline)
        rates = reference.decisions.intervals(target.confidence or 0.5)
        shares, errors = np.full(len(self.disparities), np.inf), np.zeros(len(self.disparities))
        for at, disparity in enumerate(self.disparities):
            split = disparity.split
            if disparity.kind == "incentives" and target.limits_the_gap:
                kept = (
                    1 - target.reduce_by
                    if target.reduce_by is not None
                    else (target.tolerance or 0) / gaps[split]
                )
                both = np.array([kept, reference.limits.high[1, split] / gaps[split]])
                shares[at], high = both if pairs.one_sided else pairs.in_effort(both)
                errors[at] = high - 1 if np.isfinite(high) else 0
            elif disparity.kind == "approvals" and target.approval_ratio is not None:
                lower, higher = np.nonzero(self.clear.approvals[pairs.grouping.splits[split].compared])
                own = reference.figures.rates
                gap = 1 - (own[lower + pairs.grouping.splits[split].compared.start] / own[higher]).min()
                at_least = ratio_at_least(rates, pairs.grouping.splits[split], self.clear.approvals)
                shares[at], errors[at] = (1 - target.approval_ratio) / gap, (1 - at_least) / gap - 1
        needed = np.minimum(shares - errors, 2)
        return np.maximum(needed, 0), np.maximum(
            needed - 2 * errors - 0.25 * np.maximum(1 - needed, 0) - 0.03 * (needed < 1), -0.05
        )

    def _tracer_on(self, half: Assessor, protect: Sequence[str]) -> Tracer:
        form, rate = self.shipper.form, self.shipper.space.approval_rate
        fitted, baseline = form.fit(half.population, self.fitted.coefficients), self.reference.entry
        if not isinstance(baseline.rule, Rule):
            scores = half.sample_design.scores(fitted.coefficients)
            baseline = Entry(fitted.coefficients, cut_off_of(scores, half.population.sample, rate))
        space = Space(half, form.basis, term_moments(half, form.basis, baseline), baseline, rate)
        return self._tracer(space, fitted, protect, {})

    def _tracer(
        self, space: Space, fitted: Regression, protect: Sequence[str], offsets: Mapping[Protection, Floats]
    ) -> Tracer:
        descent = Descent(space, fitted, keep_signs="signs" in protect)
        kept = [each for each in self.protections if each.name in protect]
        return Tracer(descent, self.disparities, kept, self.shipper.coefficients, offsets)


def _distinct(path: Iterable[Traced], descent: Descent) -> list[Traced]:
    kept: list[Traced] = []
    for traced in path:
        if not kept or descent.length(traced.rule - kept[-1].rule) > 1e-3:
            kept.append(traced)
    return kept
