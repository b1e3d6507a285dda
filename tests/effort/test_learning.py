import numpy as np
import pytest

import fairstakes as fs

RNG = np.random.default_rng(0)
PEERS = RNG.normal(size=(40, 3)) @ RNG.normal(size=(3, 5))
MOMENT, RULE = PEERS.T @ PEERS / 40, RNG.normal(size=5)


def test_the_default_is_ridge_regression_on_peers():
    padded = np.vstack([PEERS / np.sqrt(40), 0.5 * np.eye(5)])
    learned = np.linalg.lstsq(padded, np.append(PEERS @ RULE / np.sqrt(40), np.zeros(5)))[0]
    assert fs.peer_projection(MOMENT) @ RULE == pytest.approx(learned)


@pytest.mark.parametrize("components", ["all", 3, 4, 99])
def test_all_components_give_the_minimum_norm_fit(components):
    learned = np.linalg.lstsq(PEERS, PEERS @ RULE)[0]
    assert fs.peer_projection(MOMENT, components=components) @ RULE == pytest.approx(learned)


@pytest.mark.parametrize(("components", "kept"), [(1, [0, 1, 0, 0]), (2, [1, 1, 1, 0]), (3, [1, 1, 1, 0])])
def test_a_tied_block_is_kept_whole(components, kept):
    assert fs.peer_projection(np.diag([2, 3, 2, 1]), components=components) == pytest.approx(np.diag(kept))


@pytest.mark.parametrize("options", [{}, {"shrinkage": 2}, {"components": 2}, {"components": "all"}])
def test_a_stack_equals_its_members(options):
    stack = np.array([[MOMENT, np.eye(5)], [np.zeros((5, 5)), MOMENT + np.eye(5)]])
    singly = [[fs.peer_projection(one, **options) for one in row] for row in stack]
    assert fs.peer_projection(stack, **options) == pytest.approx(np.array(singly))


@pytest.mark.parametrize(
    ("moment", "options", "message"),
    [
        (MOMENT, {"shrinkage": 1, "components": 2}, "one of them"),
        (MOMENT, {"shrinkage": 0}, "above 0"),
        (MOMENT, {"components": 0}, "whole number"),
        (MOMENT, {"components": "most"}, "whole number"),
        (PEERS, {}, "shape"),
        (RULE, {}, "shape"),
    ],
)
def test_bad_input_is_refused(moment, options, message):
    with pytest.raises(fs.InputError, match=message):
        fs.peer_projection(moment, **options)
