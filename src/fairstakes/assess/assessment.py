"""Assessing any rule on the fitted rows: what it pushes each group to do, whom it approves, and how surely."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fairstakes.arrays import Floats, ratio, reciprocal
from fairstakes.assess.assumptions import Assumptions, Response
from fairstakes.assess.chance import clear_approval_gaps, gaps_by_chance
from fairstakes.assess.confidence import GapLimits, gap_limits, heavy_tailed
from fairstakes.assess.decisions import Amount, Decisions
from fairstakes.assess.lineup import Entry, Lineup
from fairstakes.assess.pairs import Clear, Pairs
from fairstakes.assess.survey import Survey
from fairstakes.estimate.basis import Basis
from fairstakes.estimate.coordinates import Coordinates
from fairstakes.estimate.design import Design
from fairstakes.estimate.moments import Moments
from fairstakes.estimate.population import Population
from fairstakes.rule.model import Rule

# How many numbers the blocks' sums may take up.
_BLOCK_BUDGET = 16_000_000
# The most rules that a lineup usually holds.
_USUAL_RULES = 48


@dataclass(frozen=True)
class Figures:
    """What protections and disparities are stated on. Arrays are by compared group."""

    rates: Floats
    # (groups, coordinates)
    desirable_efforts: Floats
    # Desirable effort in each feature's better direction.
    worthwhile: Floats
    # The refused members' mean shortfall from the cut-off, over the score that a unit of effort buys.
    distances: Floats
    # The share of the welfare planner's optimum, where the search needs it.
    welfare: float = np.nan


@dataclass(frozen=True, eq=False)
class Assessment:
    """One rule, with its score rescaled to its entry's strength."""

    entry: Entry
    figures: Figures
    decisions: Decisions
    # Its own score is the only one in these moments.
    moments: Moments
    response: Response
    # The score's slopes on the coordinates, over everyone.
    linear_fit: Floats
    # Direct effort, (groups, coordinates), and each pair's gap.
    efforts: Floats
    gaps: Floats
    # None until the pairs that stand clear of chance are known.
    limits: GapLimits | None
    # The score's standard deviation before rescaling, and each compared group's variance after it.
    standard_deviation: float
    variances: Floats


@dataclass(frozen=True)
class Assessor:
    population: Population
    coordinates: Coordinates
    assumptions: Assumptions
    pairs: Pairs
    # One-sided; None takes the sample at face value.
    confidence: float | None
    seed: int
    # For entries that are coefficients.
    basis: Basis | None = None

    @property
    def blocks(self) -> int:
        size = 1 + len(self.coordinates)
        return int(
            np.clip(_BLOCK_BUDGET // (len(self.population.people) * size * (size + _USUAL_RULES)), 16, 64)
        )

    @cached_property
    def heavy_tails(self) -> list[str]:
        """The features whose tails leave the gap with no upper limit."""
        return heavy_tailed(self.population.sample, self.coordinates, self.assumptions)

    @cached_property
    def sample_design(self) -> Design:
        assert self.basis
        return self.basis.design(self.population.sample)

    def sample_scores(self, entries: Sequence[Entry]) -> Floats:
        """(entries, rows of the sample)"""
        named = self.population.sample.named
        return np.stack(
            [
                each.rule.scores(named)
                if isinstance(each.rule, Rule)
                else self.sample_design.scores(each.rule)
                for each in entries
            ]
        )

    def lineup(self, entries: Sequence[Entry]) -> Lineup:
        scores = self.sample_scores(entries)
        return Lineup(entries, self.basis, scores.mean(axis=1), scores.std(axis=1))

    def assess(
        self, entries: Sequence[Entry], clear: Clear | None = None, reference: int = 0
    ) -> list[Assessment]:
        """The first entry is the baseline. Given `clear`, gaps get limits, and cuts count from entry `reference`."""
        return self._assessments(self._survey(entries, clear is not None), clear, reference)

    def assess_baseline(self, entry: Entry, *, with_limits: bool = True) -> tuple[Assessment, Clear]:
        """A rule, and which of its disparities stand clear of chance, from one pass."""
        survey = self._survey([entry], with_limits)
        (assessment,) = self._assessments(survey, None, 0)
        clear = self.clear_of_chance(assessment)
        return self._assessments(survey, clear, 0)[0] if with_limits else assessment, clear

    def _survey(self, entries: Sequence[Entry], with_limits: bool) -> Survey:
        resampled = with_limits and bool(self.confidence)
        return Survey.of(
            self.lineup(entries), self.population, self.coordinates, self.blocks, resampled=resampled
        )

    def _assessments(self, survey: Survey, clear: Clear | None, reference: int) -> list[Assessment]:
        entries = survey.lineup.entries
        moments, deviations = survey.moments()
        response, assumed = Response.of(self.assumptions, moments), self.assumptions
        efforts = np.moveaxis(response.efforts(moments.second_moments, moments.with_scores), -1, 0)
        gaps = self.pairs.gaps(efforts * assumed.desirability)
        limits = self._limits(survey, gaps, clear, reference) if clear else [None] * len(entries)

        compared, people = self.population.grouping.compared, self.population.people
        factors = np.array([entry.strength for entry in entries]) * reciprocal(deviations)
        shortfalls = survey.shortfalls.sum(axis=0)[:compared] * factors
        means = survey.with_scores[:, :compared, 0].sum(axis=0) / moments.weights[:, None]
        variances = (survey.squares.sum(axis=0)[:compared] / moments.weights[:, None] - means**2) * factors**2
        assessments = []
        for at, entry in enumerate(entries):
            decisions = Decisions(survey.decisions[:, :, 0], survey.decisions[:, :, 1 + at], people)
            refused = moments.weights - decisions.of_approved(Amount.WEIGHT)[:compared]
            linear_fit, desirable = moments.linear_fits[:, at], efforts[at] * assumed.desirability
            bought = np.sqrt(assumed.inverse_costs @ (linear_fit @ response.contribution) ** 2)
            distances = ratio(shortfalls[:, at], refused * (refused > 1e-9 * moments.weights) * bought)
            assessments.append(
                Assessment(
                    entry=entry,
                    figures=Figures(
                        decisions.rates[:compared], desirable, desirable @ assumed.better, distances
                    ),
                    decisions=decisions,
                    moments=_of_one_score(moments, at),
                    response=response,
                    linear_fit=linear_fit,
                    efforts=efforts[at],
                    gaps=gaps[at],
                    limits=limits[at],
                    standard_deviation=float(deviations[at] * survey.lineup.scales[at]),
                    variances=np.maximum(variances[:, at], 0),
                )
            )
        return assessments

    def directed_by(self, linear_fit: Floats) -> "Assessor":
        """The same, with each direction that the study leaves open taken from a score's linear fit."""
        stated = self.assumptions.better
        better = np.where(stated != 0, stated, np.where(linear_fit < 0, -1.0, 1.0))
        return replace(self, assumptions=replace(self.assumptions, better=better))

    def clear_of_chance(self, baseline: Assessment) -> Clear:
        pairs, gaps, confidence = self.pairs, baseline.gaps, self.confidence and (1 + self.confidence) / 2
        effort = np.abs(baseline.figures.desirable_efforts).sum(axis=1).max()
        clear = gaps > 1e-10 * effort**pairs.degree
        any_gap, by_chance = bool(clear.any()), None
        if confidence and any_gap:
            sample, moments = self.population.sample, baseline.moments
            features = self.coordinates.with_ones(sample)[1:] - moments.mean[:, None]
            features *= reciprocal(moments.scale)[:, None]
            (scores,) = self.sample_scores([baseline.entry])
            scores -= np.average(scores, weights=sample.weights)
            scores *= baseline.entry.strength / baseline.standard_deviation
            bars = gaps_by_chance(
                self.population, features, scores, baseline.response, pairs, confidence, self.seed
            )
            clear &= gaps > bars
            by_chance = np.array([bars[span][gaps[span].argmax()] for span in pairs.spans])
        headline = np.concatenate([clear[span] | ~clear[span].any() for span in pairs.spans])
        approvals = clear_approval_gaps(baseline.decisions, self.population.grouping, confidence)
        return Clear(clear, approvals, headline, by_chance, any_gap)

    def _limits(
        self, survey: Survey, gaps: Floats, clear: Clear, reference: int
    ) -> Sequence[GapLimits | None]:
        if not self.confidence:
            worst = self.pairs.worst(gaps[:, None], np.stack([np.ones_like(clear.headline), clear.headline]))
            return [GapLimits(own, own, 1 - ratio(own, worst[reference, 1])) for own in worst]
        limits = gap_limits(
            survey, self.assumptions, self.pairs, clear.headline, reference, self.confidence, self.seed
        )
        if self.heavy_tails:
            return [GapLimits(own.low, own.high + np.inf, own.reduction - np.inf) for own in limits]
        return limits


def _of_one_score(moments: Moments, at: int) -> Moments:
    by_score = ("covariance_with_scores", "score_means", "with_scores")
    return replace(moments, **{name: getattr(moments, name)[..., at : at + 1] for name in by_score})
