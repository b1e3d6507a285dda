from dataclasses import replace

import numpy as np
import pytest

from fairstakes.solvers.feasible_set import FeasibleSet, within_signs
from fairstakes.solvers.frontier_problem import Goal
from fairstakes.solvers.l1_path import l1_path
from fairstakes.solvers.worst_pair_path import worst_pair_path


def test_the_identity_gives_soft_thresholding():
    target, thresholds = np.array([0.5, -0.3, 0.3, 0.1, 0]), np.linspace(0.01, 0.5, 20)
    expected = np.sign(target) * np.maximum(abs(target) - thresholds[:, None], 0)
    path = l1_path(Goal(target, 1.0), np.eye(5), np.zeros(5), 1e-12)
    assert path.solve(abs(expected).sum(axis=1)).rules == pytest.approx(expected)


@pytest.mark.parametrize("curvature", [0.0, 1.0])
def test_a_long_path_equals_the_general_homotopy(curvature):
    rng = np.random.default_rng(0)
    goal, signs = Goal(rng.normal(size=150), curvature), rng.integers(-1, 2, 150)
    matrix, start = rng.normal(size=(140, 150)), within_signs(goal.target, signs)
    feasible = replace(
        FeasibleSet.of(150).with_signs(signs), l1_maps=np.array([matrix, 0 * matrix]), noise=1e-10
    )
    tolerances = np.linspace(0, 0.99, 30) * abs(matrix @ goal.rule_along(start)).sum()
    lasso, general = (
        l1_path(goal, matrix, signs, 1e-10),
        worst_pair_path(goal, feasible, abs(matrix @ start).sum()),
    )
    assert lasso.solve(tolerances).rules == pytest.approx(general.solve(tolerances).rules, abs=1e-9)
