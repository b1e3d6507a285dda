import cvxpy as cp
import numpy as np
import pytest

from fairstakes.solvers.hinge import Hinges, minimise


def random_hinges(seed):
    rng = np.random.default_rng(seed)
    rows = np.column_stack([rng.normal(size=(40, 3)), rng.choice([-1.0, 0.0, 1.0], 40)])
    root = np.column_stack([np.triu(rng.normal(size=(3, 3))) + 3 * np.eye(3), np.zeros(3)])
    return Hinges(rows, rng.normal(size=40), rng.lognormal(0, 2, 40), root)


def minimum(hinges):
    rule = cp.Variable(4)
    cost = cp.sum_squares(hinges.root @ rule) / 2 + hinges.costs @ cp.pos(hinges.targets - hinges.rows @ rule)
    return cp.Problem(cp.Minimize(cost)).solve(cp.CLARABEL)


@pytest.mark.parametrize(("seed", "start", "distance"), [(0, 0, 1), (1, 50, 1e-3), (2, -1, 100)])
def test_the_minimum_is_found_from_any_start(seed, start, distance):
    hinges = random_hinges(seed)
    rule, bound = minimise(hinges, np.full(4, float(start)), distance, 1e-9)
    assert [hinges.objective(rule), bound] == pytest.approx([minimum(hinges)] * 2, rel=1e-7)


@pytest.mark.parametrize("duals", [[1, 3], [2, 2], [1, 1]], ids=["unbalanced", "over the cost", "optimal"])
def test_duals_are_made_feasible_before_they_bound(duals):
    # Two rows at the origin with opposite labels: the least loss is 2, at an intercept of −1.
    hinges = Hinges(np.array([[0.0, 1], [0, -1]]), np.ones(2), np.array([1.0, 3]), np.array([[1.0, 0]]))
    assert hinges.lower_bound(np.array(duals, dtype=float)) == pytest.approx(2)
