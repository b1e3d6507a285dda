"""What the rule-setter wants, each as a cost to be made small.

    accuracy           ‖rule − true_rule‖²                                      (Lemma A.2)
    welfare            −welfare_direction·rule                                  (Lemma A.3)
    prediction_error   Σ_g missᵀ·covariance_g·miss + bias_g²                    (Section 2.3)

where `miss = rule − true_rule` and `bias_g = miss·(mean_g + change_maps[g] @ rule)`.
"""

from collections.abc import Collection

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.effort.game_groups import CheckedGroup
from fairstakes.errors import InputError
from fairstakes.solvers.frontier_problem import Goal

OBJECTIVES = ("accuracy", "welfare", "prediction_error")


def goal_of(objective: str, true_rule: Floats, welfare_direction: Floats) -> Goal:
    """The objective in the solvers' form. For `prediction_error` it is accuracy, where the search starts."""
    if objective not in OBJECTIVES:
        raise InputError(f"objective is {objective!r}, but must be one of {list(OBJECTIVES)}.")
    if objective == "welfare":
        return Goal(welfare_direction, 0.0)
    # Doubled, the goal's value is a constant less ‖rule − true_rule‖², so that its losses are accuracy's.
    return Goal(2 * true_rule, 2.0)


class PredictionError:
    def __init__(self, true_rule: Floats, change_maps: Floats, groups: Collection[CheckedGroup]) -> None:
        self.true_rule = true_rule
        self.change_maps = change_maps
        self.means = np.array([group.mean for group in groups])
        self.covariance: Floats = sum((group.covariance for group in groups), np.zeros(()))

    def value(self, rule: Floats) -> float:
        miss = rule - self.true_rule
        biases = (self.means + self.change_maps @ rule) @ miss
        return float(miss @ self.covariance @ miss + biases @ biases)

    def derivatives(self, rule: Floats) -> tuple[Floats, Floats]:
        """The gradient and the Hessian."""
        miss = rule - self.true_rule
        moved = self.means + self.change_maps @ rule
        biases, slopes = moved @ miss, moved + miss @ self.change_maps
        bias_curvature = (biases @ self.change_maps.reshape(len(biases), -1)).reshape(self.covariance.shape)
        gradient = 2 * (self.covariance @ miss + biases @ slopes)
        return gradient, 2 * (self.covariance + slopes.T @ slopes + bias_curvature + bias_curvature.T)
