import numpy as np
import pytest
import vl_convert

import fairstakes as fs
from tests.effort.paper_games import example_a1, game_with


@pytest.mark.parametrize(
    ("game", "measure", "expected"),
    [
        (example_a1(), fs.L1(), [2 * 0.5**2 / 0.75, 0, 0]),
        (example_a1(), fs.SquaredL2(), [np.pi * 0.5 / 0.75, 0, 0]),
        (
            example_a1(),
            fs.ClassF(np.eye(2), lambda rule: rule @ rule * 7 / 12),
            np.pi * np.array([1, 0.2, 0.5]),
        ),
        (game_with([0.5, 0.5], np.eye(2), signs={0: "+"}), fs.L1(), [0.25, 0, 0]),
    ],
)
def test_the_shaded_area_is_the_fair_sets(game, measure, expected):
    areas = {"fair and feasible": 0, "fair, outside the unit ball": 0, "restriction": 0}
    for strip in game.frontier("accuracy", measure).at(0.5).plot().data["values"]:
        areas[strip["shade"]] += (strip["x2"] - strip["x"]) * (strip["y2"] - strip["y"])
    assert list(areas.values()) == pytest.approx(expected, rel=0.02)


def test_it_draws():
    chart = example_a1().frontier().at(0.5).plot()
    assert "unconstrained rule" in vl_convert.vegalite_to_svg(chart.to_dict())


def test_three_features_are_refused():
    with pytest.raises(fs.InputError, match="two features, not 3"):
        game_with(np.ones(3), np.eye(3)).frontier().at(0.5).plot()
