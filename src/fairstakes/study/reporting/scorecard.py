"""Today's rule, set against the frontier at equal strength."""

from dataclasses import dataclass

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.errors import InputError
from fairstakes.fitting.estimate import regression
from fairstakes.fitting.fit import Fit
from fairstakes.fitting.moments import Units
from fairstakes.fitting.performance import performance
from fairstakes.settings import Settings
from fairstakes.study.intake.assumptions import columns_called, matrix_columns
from fairstakes.study.reporting.describe import Entry


@dataclass(frozen=True)
class Placed:
    # Today's rule, then the fairest on the frontier that performs no worse, if any does.
    entries: list[Entry]
    linear_fit: float | None


def scorecard_points(settings: Settings) -> Floats | None:
    """The points by column of the matrix, when the scorecard is given as points."""
    if not (settings.scorecard and settings.scorecard.points):
        return None
    names = matrix_columns(settings)
    points = np.zeros(len(names))
    for name, amount in settings.scorecard.points.items():
        first, *others = columns_called(settings, name, "scorecard.points")
        if others:
            raise InputError(
                f'scorecard.points: {name} has categories. Give each its points: "{names[first]}" = ….'
            )
        points[first] = amount
    return points


def place_scorecard(settings: Settings, fit: Fit) -> Placed:
    sample, binary = fit.population.sample, fit.population.binary
    column = linear_fit = None
    if (points := scorecard_points(settings)) is not None:
        rule = points * fit.model.units.scale
        scores = rule / (np.linalg.norm(rule) or 1) @ fit.standardised
    else:
        # Peers see scores and features, so what they learn of any model is its best linear fit.
        given = sample.extras["scorecard.value"][None]
        column = Units.of(given, sample.weights)
        scores = column.standardise(given)[0]
        design = fit.model.units.design(sample.features)
        coefficients, _ = regression(design, scores, sample.weights, binary=False)
        rule = coefficients[1:]
        linear_fit = float(np.average((coefficients @ design) ** 2, weights=sample.weights))
    if not rule.any():
        raise InputError("scorecard: it gives everyone the same score. Check its points, or its column.")

    def performs(scores: Floats) -> float:
        return performance(scores, sample, binary=binary)[0]

    floor = performs(scores) - 1e-12
    fairest = fit.chooser.fairest(lambda other: performs(other @ fit.standardised) >= floor)
    today, *others = fit.chooser.with_limits(
        fit.chooser.at_face_value(rule[None]) + ([fairest] if fairest else [])
    )
    alternatives = [Entry(other, fit.frontier.at(other.tolerance)) for other in others]
    return Placed([Entry(today, column=column), *alternatives], linear_fit)
