from collections import Counter

import numpy as np
import pytest

import fairstakes as fs
from fairstakes.effort.theory.geometry import Geometry
from fairstakes.effort.theory.loss_bounds import fair_rule, loss_bounds, withheld_bounds
from tests.effort.paper_games import SWEEP, example_a1, example_a2, game_with, positive_definite, random_game

KINDS = {
    "l1": lambda random, size: fs.L1(),
    "squared_l2": lambda random, size: fs.SquaredL2(),
    "asymmetric": lambda random, size: fs.Asymmetric("a"),
    "polyhedron": lambda random, size: fs.Polyhedron(random.normal(size=(random.integers(1, 8), size))),
    "ellipsoid": lambda random, size: fs.Ellipsoid(positive_definite(random, size)),
}


def check_is_fair(game, objective, measure, tolerance):
    rule = fair_rule(Geometry(game, measure), objective, tolerance)
    noise = 1e-10 * max(np.abs(game.effort_maps).max(), 1) ** measure.degree
    assert game.discrepancy(rule, measure) <= tolerance * (1 + 1e-9) + noise
    assert np.linalg.norm(rule) <= 1 + 1e-9
    assert (game.signs * rule >= 0).all()


def sweep(kind, games, **options):
    """Each game's loss and bounds, at a tolerance of 0, a small, a middling and a slack one."""
    random = np.random.default_rng(list(KINDS).index(kind))
    for _ in range(games * SWEEP):
        size = int(random.integers(2, 13))
        game, measure = random_game(random, size=size, **options), KINDS[kind](random, size)
        for objective in ("accuracy", "welfare"):
            frontier = game.frontier(objective, measure)
            shares = np.array([0, 10 ** random.uniform(-4, -1), random.uniform(0.1, 0.9), 1.1])
            tolerances = shares * frontier.max_tolerance
            for tolerance, loss in zip(tolerances, frontier.losses(tolerances), strict=True):
                bounds = loss_bounds(game, objective, measure, tolerance)
                scale = bounds["A" if objective == "accuracy" else "B"]
                assert min(bounds.values()) >= loss - 1e-7 * scale, (objective, tolerance, loss, bounds)
                if "fair_rule" in bounds:
                    check_is_fair(game, objective, measure, tolerance)
                if tolerance and loss > 1e-6 * scale:
                    yield loss, bounds


@pytest.mark.parametrize("kind", KINDS)
def test_no_bound_is_below_the_loss_and_the_tightest_is_near_it(kind):
    cases = list(sweep(kind, games=30))
    ratio = np.median([min(bounds.values()) / loss for loss, bounds in cases])
    offered = Counter(name for _, bounds in cases for name in bounds)
    print(kind, f"median ratio {ratio:.3f}", dict(offered))
    assert ratio < 2
    special = {"l1": "C", "polyhedron": "C", "asymmetric": "A.11"}.get(kind, "E")
    assert offered[special] > 0


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("options", [{"groups": 4}, {"signs": True}, {"groups": 3, "signs": True}], ids=str)
def test_bounds_hold_with_many_groups_and_sign_limits(kind, options):
    cases = list(sweep(kind, games=6, **options))
    print(kind, options, np.median([min(bounds.values()) / loss for loss, bounds in cases]))
    assert cases


@pytest.mark.parametrize("measure", [fs.L1(), fs.SquaredL2(), fs.Asymmetric("a")], ids=str)
def test_bounds_hold_in_degenerate_games(measure):
    """Small whole numbers give zero, repeated and opposite rows, a zero true rule, and a single feature."""
    random = np.random.default_rng(0)
    for _ in range(60 * SWEEP):
        size = int(random.integers(1, 5))
        maps = random.integers(-1, 2, (2, size, size)) * 10.0 ** random.integers(-6, 7)
        game = game_with(random.integers(-2, 3, size) / 3, *maps, desirability=random.integers(0, 3, size))
        for objective, loosest in (("accuracy", "A"), ("welfare", "B")):
            frontier = game.frontier(objective, measure)
            point = frontier.at(random.choice([0, 0.01, 0.5]) * frontier.max_tolerance)
            assert min(point.bounds.values()) >= point.loss - 1e-7 * point.bounds[loosest]
            assert np.isfinite([*point.bounds.values()]).all()
            assert point.properties["3.2"] or not point.properties["3.3"]


@pytest.mark.parametrize("game", [example_a1(), example_a2()])
@pytest.mark.parametrize("tolerance", [0.05, 0.25, 0.5, 0.75])
def test_bound_c_is_the_worked_examples_formula(game, tolerance):
    by_hand = 8 / 9 * (max(1 / 8 - tolerance, 0) ** 2 + (7 / 8 - tolerance) ** 2)
    assert loss_bounds(game, "accuracy", fs.L1(), tolerance)["C"] == pytest.approx(by_hand)


def test_table_1_on_an_ellipsoid_by_hand():
    game, measure = game_with([1.2, 1.6], np.diag([1.0, 2.0])), fs.SquaredL2()
    accuracy = loss_bounds(game, "accuracy", measure, 0.25)
    assert (accuracy["A"], accuracy["E"]) == pytest.approx((8, 2 * 2.5 * (1.5 + 0.5)))
    length = np.hypot(1.2, 3.2)
    welfare = loss_bounds(game, "welfare", measure, 0.25)
    assert [welfare[name] for name in "BDF"] == pytest.approx([2 * length, 2**0.5 * length, length - 1])
    assert welfare["F"] == pytest.approx(game.frontier("welfare", measure).at(0.25).loss)


def test_above_five_rows_c_uses_the_longest_column_of_the_inverse():
    game = game_with(np.full(6, 0.25), np.diag([1, 2, 3, 4, 5, 0.5]))
    assert loss_bounds(game, "accuracy", fs.L1(), 1)["C"] == pytest.approx((2 * (15.5 / 4 - 1)) ** 2)


@pytest.mark.parametrize("least", [1e-6, 1e-10, 1e-13, 1e-14])
def test_c_covers_a_direction_that_is_barely_limited(least):
    game = game_with([0.6, 0.8], np.array([[1, least], [1, -least]]))
    assert loss_bounds(game, "accuracy", fs.L1(), 0)["C"] >= 1


def test_groups_that_differ_by_rounding_lose_nothing():
    matrix = np.random.default_rng(0).normal(size=(4, 4))
    bounds = loss_bounds(game_with(np.ones(4), matrix, matrix * 3 / 3), "accuracy", fs.L1(), 0)
    assert (bounds["C"], bounds["fair_rule"]) == pytest.approx((0, 0))


def test_a_feature_on_which_all_groups_agree_is_kept_whole():
    game = game_with([0.5] * 3, np.diag([1, 1, 1]), np.diag([2, 1, 1]), np.diag([1, 3, 1]))
    assert loss_bounds(game, "accuracy", fs.L1(), 0)["fair_rule"] == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("game", "objective", "measure", "name", "reason"),
    [
        (example_a1(), "accuracy", fs.L1(), "E", "flat faces"),
        (example_a1(), "accuracy", fs.SquaredL2(), "C", "curved"),
        (example_a1(), "welfare", fs.SquaredL2(), "F", "above 0.5625"),
        (example_a1(), "welfare", fs.Asymmetric("a"), "A.11", "only 1 of the rule's 2"),
        (game_with([1, 1], np.eye(2), signs={0: "+"}), "welfare", fs.Asymmetric("a"), "fair_rule", "local"),
        (example_a1(), "prediction_error", fs.L1(), "A", "not the prediction error"),
        (game_with([1, 1], np.eye(2), signs={0: "+"}), "accuracy", fs.L1(), "C", "Sign limits"),
        (game_with([1, 1], *np.arange(3)[:, None, None] * np.eye(2)), "accuracy", fs.L1(), "C", "two groups"),
        (example_a1(), "accuracy", fs.Polyhedron(np.arange(800).reshape(-1, 2) ** 2), "C", "too many rows"),
    ],
)
def test_a_withheld_bound_names_the_condition_that_fails(game, objective, measure, name, reason):
    assert name not in loss_bounds(game, objective, measure, 0.6)
    assert reason in withheld_bounds(game, objective, measure, 0.6)[name]
