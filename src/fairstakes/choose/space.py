"""The rules of one basis, as the search sees them: their figures, and how those move with the coefficients.

Every rule here has a score of standard deviation 1, and coefficients without the constant. Efforts are linear
in the coefficients, and come from the moments of all the rows. Approvals come from the sample, smoothed by a
logistic step with slope k, so that with the overall rate held fixed

    ∇rate_g = E_g[k·(φ − φ̄)],        φ̄ = E[k·φ] / E[k].
"""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from fairstakes.arrays import Floats, ratio, reciprocal
from fairstakes.assess.assessment import Assessor, Figures
from fairstakes.assess.assumptions import Response
from fairstakes.assess.lineup import WORTH, Entry, Lineup
from fairstakes.assess.performance import planner_optimum
from fairstakes.estimate.basis import Basis
from fairstakes.estimate.coordinates import Coordinates
from fairstakes.estimate.moments import Moments, Segments
from fairstakes.estimate.passes import Summary
from fairstakes.estimate.population import Grouping
from fairstakes.estimate.rows import Rows
from fairstakes.solvers.logistic import sigmoid

# The width of the logistic step, in standard deviations of the score.
_SMOOTHING = 0.15


def term_moments(assessor: Assessor, basis: Basis, baseline: Entry) -> Moments:
    """The moments of the coordinates with the baseline's standardised score, and then with each term."""
    population, coordinates = assessor.population, assessor.coordinates
    kernel = partial(_sums, basis, assessor.lineup([baseline]), coordinates, population.grouping)
    (sums,) = population.batches.total(kernel)
    return Moments.of(sums, population.grouping, coordinates.is_whitened)


def _sums(
    basis: Basis, baseline: Lineup, coordinates: Coordinates, grouping: Grouping, rows: Rows
) -> Summary:
    segments = Segments.of(rows, grouping, 1)
    rows = segments.rows
    features, design, roots = coordinates.with_ones(rows), basis.design(rows), np.sqrt(rows.weights)
    features *= roots
    (plain,) = segments.products(features, features)
    (with_baseline,) = segments.products(features, baseline.standardised(baseline.scores(rows)) * roots)
    features *= roots
    with_terms = np.zeros((*plain.shape[:2], len(basis.signs) - 1))
    for _, groups, span in segments:
        with_terms[groups] += design[span].products(features[:, span])[:, 1:]
    return (np.concatenate([plain, with_baseline, with_terms], axis=-1),)


class Space:
    def __init__(
        self, assessor: Assessor, basis: Basis, moments: Moments, baseline: Entry, approval_rate: float
    ) -> None:
        from scipy import sparse

        grouping, assumed = assessor.population.grouping, assessor.assumptions
        self.sample = sample = assessor.population.sample
        self.basis, self.design, self.approval_rate = basis, assessor.sample_design, approval_rate
        self.shares = sample.weights / sample.weights.sum()
        gram = self.design.gram(self.shares)
        self.term_means, self.covariance = gram[0, 1:], gram[1:, 1:] - np.outer(gram[0, 1:], gram[0, 1:])

        # From sums by cell to each compared group's mean.
        in_group = grouping.by_group(np.eye(len(sample.cell_names)))[: grouping.compared]
        self._to_means = in_group * reciprocal(in_group @ sample.by_cell(self.shares))[:, None]
        places, shape = (sample.cells, np.arange(len(sample))), (len(sample.cell_names), len(sample))
        self._by_cell = sparse.csr_array((self.shares, places), shape=shape)
        self.optimum = planner_optimum(sample, approval_rate) if WORTH in sample.named else np.nan

        response = Response.of(assumed, moments)
        maps = response.efforts(moments.second_moments, moments.with_scores) * assumed.desirability[:, None]
        # The score that a unit of direct effort on each coordinate earns.
        returns = response.contribution.T @ moments.linear_fits
        self.effort_maps, self.returns = np.ascontiguousarray(maps[..., 1:]), returns[:, 1:]
        self.better, self.inverse_costs = assumed.better, assumed.inverse_costs

        lineup = assessor.lineup([baseline])
        (scores,) = lineup.scores(sample)
        # Today's score can be the same for everyone in one half of the people.
        deviation = np.sqrt(self.shares @ (scores - self.shares @ scores) ** 2) or 1.0
        given = (
            scores / deviation,
            maps[..., 0] * lineup.scales / deviation,
            returns[:, 0] * lineup.scales / deviation,
        )
        approved = lineup.approved(scores[None], sample)[0].astype(float)
        self.counted_baseline = self._figures(*given, approved, baseline.cut_off / deviation)
        cut_off, smoothed = self._smooth_cut_off(given[0], baseline.cut_off / deviation)
        self.baseline = self._figures(*given, approved if baseline.own_decisions else smoothed, cut_off)

    def normalised(self, rule: Floats) -> Floats:
        return rule / self._deviation(rule)

    def _deviation(self, rule: Floats) -> float:
        return float(np.sqrt(max(float(rule @ self.covariance @ rule), 1e-300)))

    def scores(self, rule: Floats) -> Floats:
        """With a mean of 0."""
        return self.design.scores(np.r_[-self.term_means @ rule, rule])

    def counted(self, entry: Entry) -> Figures:
        """A shipped rule's figures, with each person approved or refused outright."""
        rule = np.asarray(entry.rule)[1:]
        scores, deviation = (
            self.design.scores(np.asarray(entry.rule)),
            self._deviation(rule),
        )
        efforts, returns = self.effort_maps @ rule / deviation, self.returns @ rule / deviation
        return self._figures(
            scores / deviation,
            efforts,
            returns,
            (scores > entry.cut_off).astype(float),
            entry.cut_off / deviation,
        )

    def linearised(self, rule: Floats, near_cut_off: float | None = None) -> "Linearisation":
        scores = self.scores(rule)
        start = float(np.quantile(scores, 1 - self.approval_rate)) if near_cut_off is None else near_cut_off
        cut_off, approved = self._smooth_cut_off(scores, start)
        figures = self._figures(scores, self.effort_maps @ rule, self.returns @ rule, approved, cut_off)
        return Linearisation(self, rule, figures, scores, approved, cut_off)

    def group_means(self, values: Floats) -> Floats:
        means: Floats = self._to_means @ (self._by_cell @ values)
        return means

    def group_term_means(self, values: Floats) -> tuple[Floats, Floats]:
        """The mean of values·φ in each compared group, and over everyone."""
        members = self._by_cell.copy()
        members.data *= values[members.indices]
        sums = self.design.sums(members)[:, 1:]
        return self._to_means @ sums, sums.sum(axis=0)

    def _figures(
        self, scores: Floats, efforts: Floats, returns: Floats, approved: Floats, cut_off: float
    ) -> Figures:
        rates = self.group_means(approved)
        bought = np.sqrt(self.inverse_costs @ returns**2) * np.where(rates < 1 - 1e-9, 1 - rates, 0)
        distances = ratio(self.group_means(np.maximum(cut_off - scores, 0)), bought)
        worth = self.shares @ (approved * self.sample.named[WORTH]) if self.optimum > 0 else np.nan
        return Figures(rates, efforts, efforts @ self.better, distances, float(worth / self.optimum))

    def _smooth_cut_off(self, scores: Floats, cut_off: float) -> tuple[float, Floats]:
        """The cut-off at which the smoothed approvals have the study's rate, and those approvals."""
        for _ in range(50):
            approved = sigmoid((scores - cut_off) / _SMOOTHING)
            if abs(excess := self.shares @ approved - self.approval_rate) < 1e-4 * self.approval_rate:
                break
            slope = self.shares @ (approved * (1 - approved)) / _SMOOTHING
            cut_off += np.clip(excess / max(slope, 1e-12), -2 * _SMOOTHING, 2 * _SMOOTHING)
        return cut_off, approved


@dataclass(frozen=True)
class Linearisation:
    """One rule's smoothed figures, and their gradients in its coefficients."""

    space: Space
    rule: Floats
    figures: Figures
    scores: Floats
    approved: Floats
    cut_off: float

    @cached_property
    def rate_gradients(self) -> Floats:
        by_group, _ = self._at_the_margin
        return by_group - np.outer(self.space.group_means(self._slopes), self._marginal_terms)

    @cached_property
    def distance_gradients(self) -> Floats:
        """Of each distance's logarithm."""
        space, refused = self.space, (self.scores < self.cut_off).astype(float)
        shortfalls = (
            np.outer(space.group_means(refused), self._marginal_terms) - space.group_term_means(refused)[0]
        )
        shortfalls *= reciprocal(space.group_means(np.maximum(self.cut_off - self.scores, 0)))[:, None]
        returns = space.returns @ self.rule
        bought = (
            (space.inverse_costs * returns)
            @ space.returns
            * reciprocal(space.inverse_costs @ returns**2)[:, None]
        )
        return np.asarray(
            shortfalls + self.rate_gradients * reciprocal(1 - self.figures.rates)[:, None] - bought
        )

    @cached_property
    def welfare_gradient(self) -> Floats:
        space = self.space
        marginal_worth = space.shares * self._slopes * space.sample.named[WORTH]
        gained = space.design.products(marginal_worth)[1:]
        return (gained - float(marginal_worth.sum()) * self._marginal_terms) / space.optimum

    @cached_property
    def _slopes(self) -> Floats:
        return self.approved * (1 - self.approved) / _SMOOTHING

    @cached_property
    def _at_the_margin(self) -> tuple[Floats, Floats]:
        return self.space.group_term_means(self._slopes)

    @cached_property
    def _marginal_terms(self) -> Floats:
        """φ̄: the terms of the average person at the cut-off."""
        return self._at_the_margin[1] / max(float(self.space.shares @ self._slopes), 1e-300)
