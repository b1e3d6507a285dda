import pickle
import warnings

import cvxpy as cp
import numpy as np
import pytest

import fairstakes as fs
from fairstakes.solvers.frontier_problem import Solution
from fairstakes.solvers.piecewise_path import PiecewisePath
from tests.effort.games import SWEEP, example_a1, example_a2, game_of, random_game, random_measure
from tests.effort.oracles import Program, assert_fair

SHARES = np.array([0, 1e-8, 1e-4, 0.02, 0.3, 0.7, 0.999, 1.5])


@pytest.mark.parametrize(("game", "welfare_unit"), [(example_a1(), 1), (example_a2(), 3)])
def test_examples_a1_and_a2(game, welfare_unit):
    tolerances, accuracy = [0.05, 0.25, 0.5, 0.75], game.frontier()
    rules = np.array([[0, 1 / 15], [0.1, 0.2], [0.26, 0.32], [0.42, 0.44]])
    assert accuracy.rules(tolerances) == pytest.approx(rules)
    assert accuracy.losses(tolerances) == pytest.approx([0.43778, 0.25, 0.09, 0.01], abs=1e-5)
    assert accuracy.tolerance_for(loss=0.09) == pytest.approx(0.5)
    welfare = welfare_unit * np.array([0.67377, 0.54044, 0.37377, 0.20711])
    assert game.frontier("welfare").losses(tolerances) == pytest.approx(welfare, abs=2e-5)


@pytest.mark.parametrize("objective", ["accuracy", "welfare"])
@pytest.mark.parametrize(
    ("kind", "groups", "signs"),
    [
        *[(kind, 2, signs) for kind in ("l1", "squared_l2", "ellipsoid") for signs in (False, True)],
        ("polyhedron", 2, True),
        ("l1", 3, False),
        ("l1", 6, True),
        ("squared_l2", 5, False),
        ("squared_l2", 3, True),
    ],
)
def test_no_rule_of_cvxpys_is_better_at_the_gap_it_achieved(kind, groups, signs, objective):
    compared = 0
    for seed in range(14 * SWEEP):
        game = random_game(seed, groups=groups, signs=signs)
        measure = random_measure(kind, game, seed)
        frontier, program = game.frontier(objective, measure), Program(game, objective, measure)
        points = frontier.points(SHARES * frontier.max_tolerance)
        assert_fair(frontier, points)
        assert max(point.duality_gap for point in points) <= 1e-6 * program.scale
        for point in points[3:6]:
            with warnings.catch_warnings(action="ignore"):
                try:
                    program.solve(point.tolerance, solver=cp.CLARABEL)
                except cp.SolverError:
                    program.solve(point.tolerance, solver=cp.SCS, eps_abs=1e-9, eps_rel=1e-9)
            theirs = np.where(program.rule.value * game.signs < 0, 0, program.rule.value)
            theirs /= max(np.linalg.norm(theirs), 1)
            ours = frontier.at(max(game.discrepancy(theirs, measure), 0))
            assert program.values(ours.rule) >= program.values(theirs) - 1e-6 * program.scale
            best = program.values(frontier.unconstrained)
            assert ours.loss == pytest.approx(best - program.values(ours.rule), abs=1e-9 * program.scale)
            compared += ours.loss > 0
    assert compared > 20


@pytest.mark.parametrize("objective", ["accuracy", "welfare"])
def test_asymmetric_reaches_the_semidefinite_relaxation(objective):
    for seed in range(14 * SWEEP):
        game, measure = random_game(seed), fs.Asymmetric(seed % 2)
        frontier, program = game.frontier(objective, measure), Program(game, objective, measure)
        points = frontier.points(SHARES * frontier.max_tolerance)
        assert_fair(frontier, points)
        assert all(point.exact and point.duality_gap <= 1e-8 * program.scale for point in points)
        for point in points[4:6]:
            with warnings.catch_warnings(action="ignore"):
                relaxed = program.solve(point.tolerance, solver=cp.CLARABEL)
            # The relaxation's own slack in a flat limit is worth its square root.
            slack = 1e-5 if frontier.max_tolerance > 1e-2 * program.unit else 1e-3
            assert program.values(point.rule) == pytest.approx(relaxed, abs=slack * program.scale)


@pytest.mark.parametrize("objective", ["accuracy", "welfare"])
def test_asymmetric_equals_brute_force_in_the_plane(objective):
    angles = np.linspace(0, 2 * np.pi, 40_000)
    rays = np.column_stack([np.cos(angles), np.sin(angles)])
    hard = [game_of([np.diag([1, 0]), np.diag([0, 1])], [length, 0]) for length in (0.6, 1, 3)]
    for game in hard + [random_game(seed, size=2) for seed in range(14 * SWEEP)]:
        measure = fs.Asymmetric(0)
        frontier, program = game.frontier(objective, measure), Program(game, objective, measure)
        gaps, along = measure.largest(game.effort_maps, rays, game.groups), rays @ program.linear
        for tolerance in np.array([0.05, 0.3, 0.8]) * (frontier.max_tolerance or program.unit):
            longest = np.sqrt(tolerance / np.maximum(gaps, tolerance))
            radii = np.clip(along / 2, 0, longest) if objective == "accuracy" else longest
            best = program.values(radii[:, None] * rays).max()
            assert -1e-9 <= (program.values(frontier.at(tolerance).rule) - best) / program.scale <= 2e-3


def test_the_asymmetric_hard_case_leaves_the_targets_axis():
    game = game_of([np.diag([1, 0]), np.diag([0, 1])], [1, 0])
    rule = game.frontier("welfare", fs.Asymmetric(0)).at(0.25).rule
    assert abs(rule) == pytest.approx([0.79057, 0.61237], abs=1e-5)


@pytest.mark.parametrize(("groups", "signs"), [(4, False), (2, True), (3, True)])
def test_asymmetric_with_more_limits_is_fair_and_bounds_what_it_may_miss(groups, signs):
    optimal = []
    for seed in range(14 * SWEEP):
        game, measure = random_game(seed, groups=groups, signs=signs), fs.Asymmetric(0)
        frontier, program = game.frontier("accuracy", measure), Program(game, "accuracy", measure)
        points = frontier.points(np.array([0, 0.4]) * frontier.max_tolerance)
        assert_fair(frontier, points)
        assert not frontier.exact
        assert not points[1].exact
        if frontier.max_tolerance:
            with warnings.catch_warnings(action="ignore"):
                relaxed = program.solve(points[1].tolerance, solver=cp.CLARABEL)
            assert program.values(points[1].rule) + points[1].duality_gap >= relaxed - 1e-4 * program.scale
            optimal.append(points[1].duality_gap < 1e-8 * program.scale)
    assert np.mean(optimal) > 0.5


@pytest.mark.parametrize("objective", ["accuracy", "welfare", "prediction_error"])
@pytest.mark.parametrize("measure", [fs.L1(), fs.SquaredL2(), fs.Asymmetric(0)])
@pytest.mark.parametrize("groups", [2, 3])
class TestEveryFrontier:
    def test_groups_that_differ_by_rounding_cost_nothing(self, objective, measure, groups):
        shared = np.random.default_rng(0).normal(size=(4, 4))
        game = game_of([shared * (1 - 3e-16 * step) for step in range(groups)], [0.5, -0.2, 0.1, 0.3])
        frontier = game.frontier(objective, measure)
        assert frontier.max_tolerance == frontier.at(0).loss == frontier.tolerance_for(0) == 0

    def test_nothing_to_gain_or_nothing_to_change(self, objective, measure, groups):
        maps = np.random.default_rng(0).normal(size=(groups, 2, 2))
        assert not game_of(maps, [0, 0]).frontier(objective, measure).rules([0, 1]).any()
        assert game_of(maps, [3, 4], fixed=[0, 1]).frontier(objective, measure).at(0).loss == 0

    def test_an_answer_depends_on_nothing_else_asked_nor_on_pickling(self, objective, measure, groups):
        game = random_game(14, groups=groups, signs=groups == 3, size=6)
        first, second = game.frontier(objective, measure), game.frontier(objective, measure)
        tolerances = np.array([0.6, 0, 0.2, 0.6, np.inf]) * (first.max_tolerance or 1)
        second.rules(np.linspace(0, first.max_tolerance, 4))
        second = pickle.loads(pickle.dumps(second))
        singly = [second.at(tolerance).rule for tolerance in tolerances[::-1]][::-1]
        assert first.rules(tolerances) == pytest.approx(np.array(singly), abs=1e-7)
        assert first.rules([]).shape == (0, 6)

    def test_tolerance_for_inverts_the_loss(self, objective, measure, groups):
        frontier = game_of([np.diag([4, 2]) / (1 + g) for g in range(groups)], [0.3, 0.4]).frontier(
            objective, measure
        )
        point = frontier.at(0.4 * frontier.max_tolerance)
        assert frontier.tolerance_for(point.loss) == pytest.approx(point.tolerance)
        assert frontier.tolerance_for(0) == pytest.approx(frontier.max_tolerance)
        assert frontier.tolerance_for(1e9) == 0


@pytest.mark.parametrize("measure", [fs.L1(), fs.SquaredL2()])
@pytest.mark.parametrize("groups", [2, 4])
@pytest.mark.parametrize("unit", [1e-30, 1e30])
def test_the_unit_of_cost_changes_no_rule(measure, groups, unit):
    game = random_game(0, groups=groups, size=5)
    first, second = (game_of(game.effort_maps * factor, game.true_rule) for factor in (1, unit))
    for objective in ("accuracy", "welfare"):
        frontiers = first.frontier(objective, measure), second.frontier(objective, measure)
        expected, found = (one.rules(SHARES * one.max_tolerance) for one in frontiers)
        assert found == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("groups", [2, 5])
def test_rows_that_nearly_repeat_are_still_certified(groups):
    for seed in range(4):
        rng = np.random.default_rng(seed)
        maps = rng.normal(size=(groups, 12, 12))[:, rng.integers(0, 12, 12)]
        frontier = game_of(maps + 1e-6 * rng.normal(size=maps.shape), rng.normal(size=12)).frontier("welfare")
        points = frontier.points(SHARES * frontier.max_tolerance)
        assert max(point.duality_gap for point in points) < 1e-6 * np.linalg.norm(
            frontier.game.welfare_direction
        )


@pytest.mark.parametrize("kind", ["dense", "top_k", "one_hot", "repeated"])
def test_a_long_path_of_many_groups_meets_cvxpy(kind):
    game = random_game(0, groups=3, signs=True, size=64, kind=kind)
    frontier, program = game.frontier("welfare"), Program(game, "welfare", fs.L1())
    points = frontier.points(SHARES * frontier.max_tolerance)
    assert_fair(frontier, points)
    theirs = program.solve(points[3].tolerance, solver=cp.CLARABEL)
    assert program.values(points[3].rule) == pytest.approx(theirs, abs=1e-6 * program.scale)


@pytest.mark.parametrize("components", [None, 5, "all"])
def test_adults_collinear_one_hot_features(real_data, components):
    import pandas as pd

    table = pd.read_csv(real_data / "adult.data", header=None, skipinitialspace=True)
    features = pd.get_dummies(table[[0, 4, 10, 11, 12, 1, 3, 5, 6, 7, 13]]).to_numpy(float)
    features = (features - features.mean(axis=0)) / features.std(axis=0)
    rule = np.linalg.solve(features.T @ features + np.eye(100), features.T @ (table[14] == ">50K"))
    for labels in (table[9], table[9] + table[8]):
        parts = {name: features[labels == name] for name in labels.unique()}
        moments = {name: part.T @ part / len(part) for name, part in parts.items()}
        groups = {
            n: fs.Group(projection=fs.peer_projection(m, components=components)) for n, m in moments.items()
        }
        game = fs.Game(rule, groups, signs={0: "-", 1: "+"})
        frontier = game.frontier("welfare")
        points = frontier.points(SHARES * frontier.max_tolerance)
        assert max(point.duality_gap for point in points) < 1e-6 * np.linalg.norm(game.welfare_direction)
        assert all(point.discrepancy <= point.tolerance + 1e-9 for point in points)


def test_loss_is_measured_from_the_sign_limited_rule():
    frontier = game_of([np.eye(2), np.zeros((2, 2))], [0.5, -0.5], signs={"x1": "+"}).frontier()
    assert (frontier.unconstrained.tolist(), frontier.max_tolerance) == ([0.5, 0], 0.5)
    assert frontier.losses([0.2, 0.5]) == pytest.approx([0.09, 0])


def test_an_inaccurate_solve_is_not_called_solved(monkeypatch):
    solve = PiecewisePath.solve
    monkeypatch.setattr(
        PiecewisePath, "solve", lambda *a: Solution(0.999 * solve(*a).rules, solve(*a).dual_bounds)
    )
    with pytest.raises(fs.SolverError, match=r"tolerance 0\.25"):
        example_a1().frontier().rules([1, 0.25])


def test_the_table_and_the_picture():
    frontier = example_a1().frontier()
    row = frontier.to_frame([0.5]).iloc[0]
    assert row[["loss", "rule[x0]", "rule[x1]"]].tolist() == pytest.approx([0.09, 0.26, 0.32])
    assert row["worst_pair"] == ("a", "b")
    assert frontier.to_frame()["tolerance"].iloc[[0, -1]].tolist() == [0, 0.875]
    (drawn,) = frontier.plot([0.5]).data["values"]
    assert sorted(drawn.values()) == pytest.approx([0.09, 0.5])


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda frontier: frontier.at(-0.1), "negative"),
        (lambda frontier: frontier.rules([0.1, np.nan]), "NaN"),
        (lambda frontier: frontier.rules(0.1), r"use at\(\)"),
        (lambda frontier: frontier.at([0.1]), r"use rules\(\)"),
        (lambda frontier: frontier.at("low"), "numbers"),
        (lambda frontier: frontier.tolerance_for(-1), "0 or more"),
        (lambda frontier: frontier.game.frontier("profit"), "must be one of"),
    ],
)
def test_bad_input_is_refused(mistake, message):
    with pytest.raises(fs.InputError, match=message):
        mistake(example_a1().frontier())
