import numpy as np
import pytest

import fairstakes as fs
from fairstakes.effort.theory.properties import check_properties
from tests.effort.paper_games import example_a1, game_with

SQUARE = [[1, 0], [-1, 0], [0, 1], [0, -1]]


def holding(game, measure, tolerance):
    return [name for name, found in check_properties(game, measure, tolerance).items() if found]


@pytest.mark.parametrize(
    ("measure", "tolerance", "expected"),
    [
        (fs.L1(), 0.75, ["3.1"]),
        (fs.L1(), 0.76, []),
        (fs.L1(), 0, []),
        (fs.SquaredL2(), 0.5625, ["3.2", "3.3"]),
        (fs.SquaredL2(), 0.57, ["3.2"]),
        (fs.Asymmetric("a"), 0.1, []),
        (fs.Ellipsoid(np.diag([1, 0])), 0.1, []),
        (fs.Polyhedron(SQUARE), 0.7, ["3.1"]),
        (fs.Polyhedron(SQUARE), 0.71, []),
        (fs.Polyhedron(SQUARE[:3]), 0.01, []),
        (fs.Polyhedron([[1, 1], [-1, 2]]), 0.01, []),
    ],
)
def test_shapes_of_the_worked_example(measure, tolerance, expected):
    assert holding(example_a1(), measure, tolerance) == expected


@pytest.mark.parametrize("groups", [2, 3])
def test_the_polyhedron_leaves_the_ball_at_the_least_gap_on_the_circle(groups):
    game = game_with([1, 1], *np.random.default_rng(1).normal(size=(groups, 2, 2)))
    angles = np.linspace(0, np.pi, 100_000)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    least = fs.L1().largest(game.effort_maps, circle, game.groups).min()
    assert holding(game, fs.L1(), least * 0.999) == ["3.1"]
    assert "outside the unit ball" in check_properties(game, fs.L1(), least * 1.001)["3.1"].reason


def test_an_asymmetric_gap_can_be_an_ellipsoid():
    assert holding(game_with([1, 1], 2 * np.eye(2), np.eye(2)), fs.Asymmetric("a"), 3) == ["3.2", "3.3"]


def test_sign_limits_cut_the_feasible_region_but_not_the_fair_set():
    assert holding(game_with([1, 1], np.eye(2), signs={0: "+"}), fs.SquaredL2(), 0.5) == ["3.2"]


def test_what_cannot_be_decided_is_not_called_false():
    game = game_with(np.ones(8), *np.random.default_rng(0).normal(size=(3, 8, 8)))
    assert check_properties(game, fs.L1(), 0.1)["3.1"].holds is None
    assert check_properties(game, fs.SquaredL2(), 0.1)["3.2"].holds is None
