import itertools

import numpy as np
import pytest
from scipy.optimize import minimize

import fairstakes as fs
from fairstakes.effort.objectives import PredictionError
from fairstakes.solvers import local_search
from tests.effort.games import SWEEP, example_a2, game_of, random_game, random_measure
from tests.effort.oracles import assert_fair


def test_prediction_error_in_example_a2():
    game = example_a2()
    point = game.frontier("prediction_error").at(0.5)
    assert point.rule == pytest.approx([0.1615, 0.4513], abs=1e-4)
    assert point.loss == game.prediction_error(point.rule) == pytest.approx(0.1463, abs=1e-4)
    assert not point.exact
    assert np.isnan(point.duality_gap)


def test_the_errors_derivatives_match_differences():
    game = random_game(0, groups=3, size=4)
    error = PredictionError(game.true_rule, game.change_maps, game.groups.values())
    rule, steps = np.arange(4) / 5, 1e-6 * np.eye(4)
    gradient, hessian = error.derivatives(rule)
    assert gradient == pytest.approx([(error.value(rule + s) - error.value(rule - s)) / 2e-6 for s in steps])
    changes = [(error.derivatives(rule + s)[0] - error.derivatives(rule - s)[0]) / 2e-6 for s in steps]
    assert hessian == pytest.approx(np.array(changes), abs=1e-6)


def test_a_true_rule_outside_the_ball_is_not_simply_shortened():
    groups = {name: fs.Group(cost=name, covariance=np.diag([9, 0.1])) for name in (1, 2)}
    game, angles = fs.Game([1, 2], groups), np.linspace(0, 2 * np.pi, 2000)
    least = min(game.prediction_error([np.cos(angle), np.sin(angle)]) for angle in angles)
    assert game.prediction_error(game.frontier("prediction_error").unconstrained) <= least


def test_no_change_in_features_leaves_the_error_a_distance():
    game = game_of([np.eye(2), np.zeros((2, 2))], [0.5, 0.3], contribution=1e-9 * np.eye(2))
    assert game.frontier("prediction_error").at(4e-10).rule == pytest.approx([0.3, 0.1])


def smooth_gaps(game, measure):
    """Smooth functions of the rule whose largest is its gap."""
    if isinstance(measure, fs.L1):
        corners = np.array(list(itertools.product([-1, 1], repeat=len(game.features))))
        return np.vstack([corners @ (a - b) for a, b in itertools.combinations(game.effort_maps, 2)]).dot
    if isinstance(measure, fs.Polyhedron):
        return measure.matrix.dot
    if isinstance(measure, fs.Ellipsoid):
        return lambda rule: rule @ measure.matrix @ rule
    return lambda rule: measure.gaps(game.effort_maps @ rule, game.groups)


def descend(game, measure, point):
    """SciPy's own search in a small box around the point's rule."""
    gaps, unit = smooth_gaps(game, measure), point.frontier.max_tolerance or 1
    limits = [lambda rule: 1 - rule @ rule, lambda rule: (point.tolerance - gaps(rule)) / unit]
    low = np.maximum(point.rule - 1e-3, np.where(game.signs > 0, 0, -1))
    high = np.minimum(point.rule + 1e-3, np.where(game.signs < 0, 0, 1))
    rule = minimize(
        game.prediction_error,
        point.rule,
        method="SLSQP",
        bounds=list(zip(low, high, strict=True)),
        constraints=[{"type": "ineq", "fun": limit} for limit in limits],
        options={"ftol": 1e-12},
    ).x
    return rule if all(np.min(limit(rule)) > -1e-9 for limit in limits) else point.rule


@pytest.mark.parametrize(("groups", "signs"), [(2, False), (3, True)])
@pytest.mark.parametrize("kind", ["l1", "squared_l2", "asymmetric", "polyhedron", "ellipsoid"])
def test_prediction_error_is_a_fair_local_optimum_and_no_worse_than_accuracy(kind, groups, signs):
    for seed in range(7 * SWEEP):
        game = random_game(seed, groups=groups, signs=signs, size=2 + seed % 4)
        measure = random_measure(kind, game, seed)
        frontier, accuracy = game.frontier("prediction_error", measure), game.frontier("accuracy", measure)
        points = frontier.points(np.array([0, 0.1, 0.6]) * frontier.max_tolerance)
        assert_fair(frontier, points)
        scale = game.prediction_error(0 * game.true_rule)
        for point in points:
            error = game.prediction_error(point.rule)
            assert error <= game.prediction_error(accuracy.at(point.tolerance).rule) + 1e-12 * scale
            # Responses thousands of times the rule make a valley too narrow to follow to its end.
            if point.tolerance and abs(game.change_maps).max() < 1e3:
                assert error <= game.prediction_error(descend(game, measure, point)) + 1e-6 * scale


@pytest.mark.parametrize("measure", [fs.L1(), fs.SquaredL2()])
def test_following_one_minimum_finds_what_restarts_find(measure, monkeypatch):
    game = random_game(0, groups=3, signs=True, size=70, kind="dense")
    followed = game.frontier("prediction_error", measure)
    tolerances = np.array([0.02, 0.45]) * followed.max_tolerance
    points = followed.points(tolerances)
    assert_fair(followed, points)
    assert game.frontier("prediction_error", measure).at(tolerances[0]).rule == pytest.approx(
        points[0].rule, abs=1e-7
    )
    monkeypatch.setattr(local_search, "MOST_FEATURES_FOR_RESTARTS", 70)
    restarted = game.frontier("prediction_error", measure).losses(tolerances)
    assert [point.loss for point in points] == pytest.approx(restarted)
