import numpy as np
import pytest

import fairstakes as fs


def test_effects_multiply_along_a_path_and_add_across_paths():
    edges = np.zeros((3, 3))
    edges[0, 1], edges[1, 2], edges[0, 2] = 0.5, 0.5, 0.1
    assert fs.contribution_matrix(edges) == pytest.approx(np.array([[1, 0, 0], [0.5, 1, 0], [0.35, 0.5, 1]]))


def test_features_may_come_in_any_order():
    rng = np.random.default_rng(0)
    order = rng.permutation(9)
    edges = np.triu(rng.normal(size=(9, 9)), 1)[np.ix_(order, order)]
    assert fs.contribution_matrix(edges) == pytest.approx(np.linalg.inv(np.eye(9) - edges.T))


def test_a_cycle_is_named_in_the_direction_of_its_edges():
    with pytest.raises(fs.InputError, match="a → b → c → a"):
        fs.contribution_matrix(np.roll(np.eye(3), 1, axis=1), features=["a", "b", "c"])
    with pytest.raises(fs.InputError, match="1 → 1"):
        fs.contribution_matrix(np.diag([0, 0.5]))


@pytest.mark.parametrize("edges", [np.zeros((2, 3)), [0, 1], [[0, np.nan], [0, 0]]])
def test_bad_weights_are_refused(edges):
    with pytest.raises(fs.InputError, match="edge_weights"):
        fs.contribution_matrix(edges)
