"""The three forms of rule: their terms, their unconstrained fits, and the scale on which they ship."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.assess.assumptions import stated_better
from fairstakes.errors import InputError
from fairstakes.estimate.basis import Basis
from fairstakes.estimate.population import Population
from fairstakes.estimate.regression import Regression, calibrate, fit_outcome, hessian_at
from fairstakes.estimate.rows import Rows
from fairstakes.estimate.variables import Variable
from fairstakes.rule.model import TODAY, Rule
from fairstakes.settings import Feature, RuleForm

_MOST_BINS = {"scorecard": 16, "adjusted": 8}


@dataclass(frozen=True)
class Form:
    settings: RuleForm
    basis: Basis

    @classmethod
    def of(
        cls,
        settings: RuleForm,
        variables: Sequence[Variable],
        sample: Rows,
        better: Floats,
        today: Rule | None,
    ) -> Self:
        """`better` is +1 or -1 for each variable."""
        if settings.form == "linear":
            return cls(settings, Basis.linear(variables, sample))
        directions = {
            each.name: stated_better(each.feature) or sign
            for each, sign in zip(variables, better, strict=True)
        }
        if settings.form == "adjusted" and today:
            feature = Feature(value=today.features[TODAY].value, bins=False, sign="+", label="Today's score")
            variables = [Variable.of(TODAY, feature, sample, blanks_apart=False), *variables]
        return cls(settings, Basis.scorecard(variables, sample, directions, _MOST_BINS[settings.form]))

    def fit(self, population: Population, start: Floats | None = None) -> Regression:
        """The unconstrained rule, as a margin. An adjusted rule's is today's score alone."""
        if self.settings.form != "adjusted":
            return fit_outcome(population, self.basis, start=start)
        level, slope = calibrate(population, self.basis.columns.with_ones(population.sample)[1])
        if slope <= 0:
            raise InputError("scorecard.value ranks no better than chance. If lower is better, negate it.")
        coefficients = np.r_[level, slope, np.zeros(len(self.basis.signs) - 2)]
        return Regression(coefficients, hessian_at(population, self.basis, coefficients))

    def shipped(self, rule: Floats, scores: Floats, population: Population, strength: float) -> Floats:
        """A rule's coefficients as they ship, from the sample's scores, the constant left out of both.

        A linear rule's score has a mean of 0 and the study's strength. A card's is in whole, calibrated points.
        """
        if self.settings.form == "linear":
            return np.r_[0, strength * rule]
        scale, (level, slope) = self.settings.scale, calibrate(population, scores)
        # Where the features hardly predict the outcome, a floor keeps the card from rounding to nothing.
        points = np.r_[level, max(slope, 0.1) * rule] * scale.double / np.log(2)
        points[0] += scale.points - scale.double * np.log2(scale.odds) * bool(population.binary)
        return self.basis.rounded(points)
