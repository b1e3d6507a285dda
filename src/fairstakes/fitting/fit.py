"""The whole fit, shared by studies and by the estimator: rows → game → frontier → rule → cut-off."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.effort.frontier import Frontier
from fairstakes.errors import DataError, InputError
from fairstakes.fitting.chance import Chance, compare_with_chance
from fairstakes.fitting.choice import Choice, Chooser
from fairstakes.fitting.confidence import Bootstrap
from fairstakes.fitting.estimate import Blocks, Population, regression, summarise
from fairstakes.fitting.model import Model
from fairstakes.fitting.moments import Units, reciprocal
from fairstakes.fitting.performance import Drops, Ranking
from fairstakes.fitting.plan import Assumptions, Measure, Target


@dataclass(frozen=True)
class Fit:
    population: Population
    blocks: Blocks
    model: Model
    frontier: Frontier
    target: Target
    chooser: Chooser
    choice: Choice
    chance: Chance | None
    approval_rate: float
    # The sample's features, standardised.
    standardised: Floats

    def points(self, rule: Floats) -> Floats:
        """The rule per unit of each feature."""
        return rule * reciprocal(self.model.units.scale)

    def cut_off(self, scores: Floats) -> float:
        """From the sample's scores."""
        return Ranking.of(scores).cut_off(self.population.sample.weights, self.approval_rate)

    def calibration(self, scores: Floats) -> tuple[float, float]:
        """The intercept and slope from the sample's scores to log-odds, or to a numeric outcome."""
        sample = self.population.sample
        units = Units.of(scores[None], sample.weights)
        # The slight ridge keeps the slope finite when the scores separate the outcomes.
        (level, slope), _ = regression(
            units.design(scores[None]),
            sample.outcome,
            sample.weights,
            binary=self.population.binary,
            ridge=1e-3 * self.population.ridge,
        )
        slope *= reciprocal(units.scale)[0]
        return float(level - slope * units.mean[0]), float(slope)


def comparable_groups(population: Population, least: float, unknown: Hashable = None) -> tuple[Hashable, ...]:
    """The groups that are large enough to estimate. A row of weight 3 counts as three rows would."""
    counts = np.maximum(population.sizes, population.weights)
    sizes = {
        name: size for name, size in zip(population.sample.names, counts, strict=True) if name != unknown
    }
    compared = tuple(name for name, size in sizes.items() if size >= least)
    if len(compared) < 2:
        found = ", ".join(f"{name!r} has {size:.0f}" for name, size in sizes.items()) or "none is known"
        raise DataError(
            f"Fairness compares at least two groups of {least:g} or more fitted rows, but {found}. "
            "Check the group column, merge small groups, or bring more rows."
        )
    return compared


def fit(
    population: Population,
    assumptions: Assumptions,
    target: Target,
    *,
    objective: str,
    measure: Measure,
    approval_rate: float | None,
    seed: int,
) -> Fit:
    blocks = summarise(population, assumptions.groups, resampled=target.confidence is not None)
    model = Model.of(blocks.estimate, assumptions)
    frontier = model.game().frontier(objective=objective, discrepancy=measure)
    if not frontier.unconstrained.any():
        raise InputError(
            "The unconstrained rule is zero, so it scores everyone alike. Check that the features bear on the "
            "outcome, that sign limits do not rule them all out and, for welfare, that they are not all fixed."
        )
    bootstrap = chance = None
    if target.confidence:
        bootstrap = Bootstrap(blocks, model, objective, measure, target.confidence, seed)
    chooser = Chooser(frontier, measure, bootstrap)
    if target.confidence and chooser.has_gap:
        rule = frontier.unconstrained
        chance = compare_with_chance(population, blocks, model, rule, measure, target.confidence, seed)

    sample = population.sample
    standardised = model.units.standardise(sample.features)
    baseline = frontier.unconstrained @ standardised
    drops = Drops(baseline, sample, binary=population.binary, confidence=target.confidence)
    choice = chooser.choose(
        target,
        lambda rule: drops.at_most(rule @ standardised),
        by_chance=chance is not None and not chance.exceeded,
    )
    rate = population.mean_outcome if approval_rate is None else approval_rate
    return Fit(population, blocks, model, frontier, target, chooser, choice, chance, rate, standardised)
