import numpy as np
import pytest

import fairstakes as fs
from tests.effort.games import game_of

# Under the rule (1, 1) the efforts are (1, 1), (4, 1) and (-1, 3).
GAME = game_of([np.eye(2), np.diag([4, 1]), np.diag([-1, 3])], [1, 1])


@pytest.mark.parametrize(
    ("measure", "gaps", "worst"),
    [
        (fs.L1(), [3, 4, 7], (1, 2)),
        (fs.SquaredL2(), [9, 8, 29], (1, 2)),
        (fs.Asymmetric(2), [8, -7], (2, 0)),
        (fs.Asymmetric(0), [-15, -8], (0, 2)),
    ],
)
def test_the_gap_is_that_of_the_worst_pair(measure, gaps, worst):
    efforts = GAME.effort_maps.sum(axis=-1)
    assert measure.gaps(np.array([[efforts]]), GAME.groups).tolist() == [[gaps]]
    assert GAME.discrepancy([1, 1], measure) == max(gaps)
    assert GAME.worst_pair([1, 1], measure) == worst


def test_a_users_own_measures():
    assert GAME.discrepancy([1, 2], fs.Polyhedron([[1, 1], [-4, 0]])) == 3
    assert GAME.discrepancy([1, 2], fs.Ellipsoid([[2, 1], [1, 3]])) == 18


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: GAME.frontier(discrepancy=fs.Asymmetric("z")), "one of the groups"),
        (lambda: GAME.frontier(discrepancy=fs.Polyhedron(np.eye(3))), "3 columns"),
        (lambda: GAME.frontier(discrepancy="l1"), r"must be L1\(\)"),
        (lambda: GAME.worst_pair([1, 1], fs.Ellipsoid(np.eye(2))), "compares no groups"),
        (lambda: fs.Ellipsoid(np.diag([1, -1])), "semidefinite"),
        (lambda: fs.Ellipsoid([[1, 1], [0, 1]]), "not symmetric"),
        (lambda: fs.Polyhedron(np.zeros((0, 2))), "empty"),
    ],
)
def test_bad_measures_are_refused(mistake, message):
    with pytest.raises(fs.InputError, match=message):
        mistake()
