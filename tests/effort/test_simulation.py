import numpy as np
import pytest

import fairstakes as fs
from tests.effort.paper_games import example_a1, positive_definite

RULE = np.array([0.5, -0.2, 0.3, 0.4])


def learning_game(**learner):
    random = np.random.default_rng(0)
    groups = {}
    for name in "ab":
        basis = np.linalg.qr(random.normal(size=(4, 4)))[0]
        mean, covariance = basis[:, 0] / 2, basis @ np.diag([3, 1.5, 0.3, 0]) @ basis.T
        projection = fs.peer_projection(covariance + np.outer(mean, mean), **learner)
        cost = positive_definite(random, 4)
        groups[name] = fs.Group(cost=cost, projection=projection, mean=mean, covariance=covariance)
    contribution = fs.contribution_matrix(np.triu(np.full((4, 4), 0.3), 1))
    return fs.Game([0.2, 0.4, 0.6, 0.1], groups, contribution=contribution, fixed=[1])


@pytest.mark.parametrize("learner", [{"components": "all"}, {"components": 2}, {"shrinkage": 0.25}], ids=str)
def test_effort_welfare_and_error_converge_to_the_closed_forms(learner):
    game = learning_game(**learner)
    few, many = (fs.simulate(game, RULE, people=4000, peers=n, noise=0.3, **learner) for n in (5, 150))
    for name, effort in game.effort(RULE).items():
        assert many.effort[name] == pytest.approx(effort, abs=0.01)
        far, near = (np.abs(run.groups[name].effort - effort).mean() for run in (few, many))
        assert near < far / 3
    assert many.welfare == pytest.approx(game.welfare(RULE), abs=0.05)
    assert many.prediction_error == pytest.approx(game.prediction_error(RULE), rel=0.05)


def test_without_noise_each_person_makes_exactly_the_effort_of_proposition_2_1():
    game = example_a1()
    people = fs.simulate(game, [0.3, 0.6], people=5, peers=2).groups["a"]
    assert people.effort == pytest.approx(np.tile([0.3, 0], (5, 1)))
    assert people.after - people.before == pytest.approx(people.effort)


@pytest.mark.parametrize(("learner", "share"), [({}, 1), ({"components": 1}, 1), ({"shrinkage": 5}, 0.5)])
@pytest.mark.parametrize("peers", [1, 6])
def test_peers_who_are_all_alike_teach_one_direction(learner, share, peers):
    game = fs.Game([1, 0], {"a": fs.Group(), "b": fs.Group()})
    found = fs.simulate(game, [1, 1], people={"a": [[1, 2]], "b": [[2, 1]] * 3}, peers=peers, **learner)
    assert found.groups["a"].estimate[0] == pytest.approx(share * 3 / 5 * np.array([1, 2]))
    assert found.groups["b"].before.tolist() == [[2, 1]] * 3


def test_a_seed_fixes_the_table():
    first, again, other = (fs.simulate(example_a1(), [1, 1], people=3, seed=s).to_frame() for s in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)
    assert first["group"].tolist() == list("aaabbb")
    assert first["score"].to_numpy() == pytest.approx(first["after: x0"] + first["after: x1"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Say how people learn"),
        ({"peers": 0}, "peers is 0"),
        ({"people": 2.5}, "people is 2.5"),
        ({"people": {"a": np.ones((2, 4))}}, "the groups are"),
        ({"people": {"a": np.ones((0, 4)), "b": np.ones((1, 4))}, "shrinkage": 1}, "no rows"),
        ({"noise": -1}, "standard deviation"),
        ({"shrinkage": 1, "components": 2}, "one of them"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(fs.InputError, match=message):
        fs.simulate(learning_game(shrinkage=0.25), RULE, **options)
