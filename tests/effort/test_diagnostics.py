import numpy as np
import pytest

import fairstakes as fs
from tests.effort.paper_games import game_with


def test_two_lines_at_an_angle():
    line = np.array([np.cos(0.4), np.sin(0.4)])
    found = fs.subspace_diagnostics(
        game_with([1, 1], np.diag([1, 0]), np.outer(line, line), desirability=[0, 1])
    )
    assert found.overlap == pytest.approx(np.cos(0.4) ** 2)
    assert (found.spectral_gap, found.frobenius_gap) == pytest.approx(np.sin(0.4) * np.array([1, 2**0.5]))
    assert found.alignment == pytest.approx({"a": 0, "b": np.sin(0.4) ** 2})


def test_among_many_groups_two_must_be_named():
    game = game_with([1, 1], np.eye(2), np.eye(2), np.zeros((2, 2)))
    assert fs.subspace_diagnostics(game, ["a", "b"]).overlap == pytest.approx(1)
    assert np.isnan(fs.subspace_diagnostics(game, ["a", "c"]).overlap)
    with pytest.raises(fs.InputError, match="Name two"):
        fs.subspace_diagnostics(game)
