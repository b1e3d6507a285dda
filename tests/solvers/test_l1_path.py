import numpy as np
import pytest

from fairstakes.solvers.ball import Goal
from fairstakes.solvers.facets import Facets
from fairstakes.solvers.l1_path import l1_path
from fairstakes.solvers.walk import worst_pair_path


def test_the_identity_gives_soft_thresholding():
    target, thresholds = np.array([0.5, -0.3, 0.3, 0.1, 0]), np.linspace(0.01, 0.5, 20)
    expected = np.sign(target) * np.maximum(abs(target) - thresholds[:, None], 0)
    path = l1_path(Goal(target, 1.0, np.zeros(5)), np.eye(5), 1e-12)
    assert path.solve(abs(expected).sum(axis=1)).rules == pytest.approx(expected)


@pytest.mark.parametrize("curvature", [0.0, 1.0])
def test_a_long_path_equals_the_general_walk(curvature):
    rng = np.random.default_rng(0)
    goal, matrix = (
        Goal(rng.normal(size=150), curvature, rng.integers(-1, 2, 150)),
        rng.normal(size=(140, 150)),
    )
    top = abs(matrix @ goal.start()).sum()
    facets = Facets(np.array([matrix, 0 * matrix]), goal.walls(), np.zeros(len(goal.walls())), 1e-10)
    tolerances = np.linspace(0, 0.99, 30) * abs(matrix @ goal.best()).sum()
    ours, walked = l1_path(goal, matrix, 1e-10), worst_pair_path(goal, facets, top)
    assert ours.solve(tolerances).rules == pytest.approx(walked.solve(tolerances).rules, abs=1e-9)
