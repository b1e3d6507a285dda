import subprocess
import sys

import cvxpy as cp
import numpy as np
import pytest

import fairstakes as fs
from tests.effort.games import random_game

TWO = {"a": fs.Group(), "b": fs.Group(cost=2)}


@pytest.mark.parametrize("mistaken", [False, True])
def test_effort_is_the_best_response_with_fixed_features_held_still(mistaken):
    rng = np.random.default_rng(0)
    root, projection, contribution, wrong = rng.normal(size=(4, 4, 4))
    cost, rule = root @ root.T + np.eye(4), rng.normal(size=4)
    belief = wrong if mistaken else None
    groups = {("a", 1): fs.Group(cost=cost, projection=projection, contribution=belief), None: fs.Group()}
    game = fs.Game(rule, groups, [1, 2, 0, 3], contribution, features="pqrs", fixed=["q", 2])

    effort = cp.Variable(4)
    utility = (
        projection @ rule @ ((wrong if mistaken else contribution) @ effort) - cp.quad_form(effort, cost) / 2
    )
    cp.Problem(cp.Maximize(utility), [effort[1:3] == 0]).solve(cp.CLARABEL)
    assert game.effort(rule)["a", 1] == pytest.approx(effort.value, abs=1e-7)
    assert game.change(rule)["a", 1] == pytest.approx(contribution @ effort.value, abs=1e-7)
    assert game.effort_maps[0] @ rule == pytest.approx([1, 2, 0, 3] * effort.value, abs=1e-7)
    assert game.effort_cost(rule)["a", 1] == pytest.approx(effort.value @ cost @ effort.value / 2)


def test_replace_changes_only_what_it_is_given():
    groups = {"knows": fs.Group(), "mistaken": fs.Group(contribution=np.eye(3))}
    game = fs.Game([1, 2, 3], groups, [1, 0, 2], features="pqr", fixed=["r"], signs={"q": "-"})
    changed = game.replace(contribution=[[1, 0, 0], [0.5, 1, 0], [0, 0, 1]], features="xyz")
    assert {name: effort.tolist() for name, effort in changed.effort([1, 2, 3]).items()} == {
        "knows": [2, 2, 0],
        "mistaken": [1, 2, 0],
    }
    assert (changed.signs.tolist(), changed.desirability.tolist()) == ([0, -1, 0], [1, 0, 2])
    assert game.effort([1, 2, 3])["knows"].tolist() == [1, 2, 0]
    with pytest.raises(fs.InputError, match="no 'cost' to replace"):
        game.replace(cost=2)


def test_welfare_and_error_are_those_of_a_population_with_these_moments():
    game = random_game(0, groups=3, size=4)
    rule, welfare, error = np.array([0.3, -0.2, 0.5, 0.1]), 0, 0
    for name, group in game.groups.items():
        spread = 2 * np.linalg.cholesky(group.covariance).T
        people = group.mean + np.vstack([spread, -spread]) + game.change(rule)[name]
        welfare += (people @ game.true_rule).mean()
        error += ((people @ (rule - game.true_rule)) ** 2).mean()
    assert (game.welfare(rule), game.prediction_error(rule)) == pytest.approx((welfare, error))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"true_rule": [1, np.nan]}, "true_rule holds NaN"),
        ({"true_rule": []}, "true_rule is empty"),
        ({"groups": {"a": fs.Group()}}, "at least two"),
        ({"groups": TWO | {"c": np.eye(2)}}, "must be a Group"),
        ({"groups": TWO | {"c": fs.Group(cost=[1, 0])}}, r"groups\['c'\].cost is not positive definite"),
        ({"groups": TWO | {"c": fs.Group(cost=[[1, 1], [0, 1]])}}, "not symmetric"),
        ({"groups": TWO | {"c": fs.Group(projection=np.eye(3))}}, r"projection has shape \(3, 3\)"),
        ({"groups": TWO | {"c": fs.Group(covariance=-np.eye(2))}}, "semidefinite"),
        ({"groups": TWO | {"c": fs.Group(contribution=[1, 1])}}, r"\.contribution has shape"),
        ({"desirability": [1, -1]}, "negative"),
        ({"features": ["x", "x"]}, "2 different names"),
        ({"fixed": ["age"]}, "'age', which is no feature"),
        ({"fixed": [True, False]}, "no feature"),
        ({"signs": {2: "+"}}, "no feature"),
        ({"signs": {0: "positive"}}, "must be '\\+' or '-'"),
        ({"signs": {0: "+", "x0": "-"}}, "twice"),
    ],
)
def test_bad_input_is_refused(change, message):
    with pytest.raises(fs.InputError, match=message):
        fs.Game(**{"true_rule": [1, 0], "groups": TWO} | change)


def test_the_callers_arrays_stay_the_callers():
    rule = np.array([0.5, 0.5])
    game = fs.Game(rule, TWO)
    rule[:] = 0
    assert game.frontier().unconstrained.tolist() == [0.5, 0.5]


def test_solving_loads_no_heavy_library():
    script = """
import sys, fairstakes as fs
def solve(costs):
    game = fs.Game([1, 2], {cost: fs.Group(cost=cost) for cost in costs})
    for measure in fs.L1(), fs.SquaredL2():
        game.frontier("welfare", measure).at(0.01)
solve([1, 2])
assert "scipy" not in sys.modules
solve([1, 2, 3])
assert not {"pandas", "altair", "sklearn", "duckdb"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
