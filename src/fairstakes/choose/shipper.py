"""The search's rules as they would ship. Every figure that is reported is for these, after any rounding."""

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.assess.assessment import Assessor
from fairstakes.assess.baseline import cut_off_of, standard_deviation
from fairstakes.assess.lineup import Entry
from fairstakes.choose.forms import Form
from fairstakes.estimate.regression import Regression, calibrate


class Shipper:
    def __init__(
        self, form: Form, assessor: Assessor, fitted: Regression, strength: float, approval_rate: float
    ) -> None:
        self.form, self.fitted, self.strength = form, fitted, strength
        self._assessor, self._approval_rate = assessor, approval_rate
        self._entries: dict[bytes, Entry] = {}
        # The ridge leaves the fit a little under-confident.
        level, slope = calibrate(assessor.population, assessor.sample_design.scores(fitted.coefficients))
        self._margin = slope * fitted.coefficients + np.r_[level, np.zeros(len(fitted.coefficients) - 1)]

    def entry(self, rule: Floats) -> Entry:
        """From coefficients of any length, without the constant."""
        if (key := rule.tobytes()) not in self._entries:
            design, sample = self._assessor.sample_design, self._assessor.population.sample
            coefficients = (
                self._centred(rule) if self.form.settings.form == "linear" else self._in_points(rule)
            )
            cut_off = cut_off_of(design.scores(coefficients), sample, self._approval_rate)
            self._entries[key] = Entry(coefficients, cut_off, self.strength)
        return self._entries[key]

    def _centred(self, rule: Floats) -> Floats:
        """A linear rule's score has a mean of 0, as its columns do, and the study's strength."""
        scores = self._assessor.sample_design.scores(np.r_[0, rule])
        return np.append(
            0.0, rule * self.strength / standard_deviation(scores, self._assessor.population.sample)
        )

    def _in_points(self, rule: Floats) -> Floats:
        """A card is scaled and shifted to its most likely margin, by the loss's quadratic model, and rounded."""
        directions = np.stack([np.r_[1, np.zeros(len(rule))], np.r_[0, rule]])
        weighted = directions @ self.fitted.hessian
        level, slope = np.linalg.solve(weighted @ directions.T, weighted @ self._margin)
        # Where the features hardly predict the outcome, a floor keeps the card from rounding to nothing.
        scores = self._assessor.sample_design.scores(directions[1])
        slope = max(slope, 0.1 / standard_deviation(scores, self._assessor.population.sample))
        scale, binary = self.form.settings.scale, bool(self._assessor.population.binary)
        points = np.r_[level, slope * rule] * scale.double / np.log(2)
        points[0] += scale.points - scale.double * np.log2(scale.odds) * binary
        return self.form.basis.rounded(points)
