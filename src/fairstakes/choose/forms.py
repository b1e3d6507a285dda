"""The three forms of rule: their terms, and their unconstrained fits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fairstakes.arrays import Floats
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
        better: Mapping[str, float],
        today: Rule | None,
    ) -> Self:
        """`better` is +1 or -1 for each feature."""
        if settings.form == "linear":
            return cls(settings, Basis.linear(variables, sample))
        if settings.form == "adjusted" and today:
            feature = Feature(value=today.features[TODAY].value, bins=False, sign="+", label="Today's score")
            variables = [Variable.of(TODAY, feature, sample, blanks_apart=False), *variables]
        return cls(settings, Basis.scorecard(variables, sample, better, _MOST_BINS[settings.form]))

    def fit(self, population: Population, start: Floats | None = None) -> Regression:
        """The unconstrained rule, as a margin. An adjusted rule's is today's score alone."""
        if self.settings.form != "adjusted":
            return fit_outcome(population, self.basis, start=start)
        level, slope = calibrate(population, self.basis.columns.with_ones(population.sample)[1])
        if slope <= 0:
            raise InputError("scorecard.value ranks no better than chance. If lower is better, negate it.")
        coefficients = np.r_[level, slope, np.zeros(len(self.basis.signs) - 2)]
        return Regression(coefficients, hessian_at(population, self.basis, coefficients))
