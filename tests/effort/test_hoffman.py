from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import minimize, nnls

import fairstakes as fs
from fairstakes.effort.hoffman import sign_expanded


@pytest.mark.parametrize(
    ("matrix", "constant"),
    [
        ([[-1, -0.75], [1, -0.75], [1, 0.75], [-1, 0.75]], 2 * 2**0.5 / 3),
        ([[3, 4], [0, 0], [3, 4]], 0.2),
        ([[0, 0]], 0),
        ([[1, 0], [0, 1e-14]], 1e14),
        # Nearly parallel rows are harmless, but nearly opposite ones make a long thin wedge.
        ([[1, 0.01], [1, -0.01]], 1 / np.hypot(1, 0.01)),
        ([[1, 0.01], [-1, 0.01]], 100 / 2**0.5),
    ],
)
def test_known_constants(matrix, constant):
    assert fs.hoffman_constant(matrix) == pytest.approx(constant)


@pytest.mark.parametrize("seed", range(6))
def test_it_is_the_largest_ratio_of_distance_to_violation(seed):
    random = np.random.default_rng(seed)
    matrix = random.normal(size=(4, 3)) if seed % 2 else sign_expanded(random.normal(size=(2, 3)))

    def ratio(point, rows):
        # These rows' limits are 0 and the rest out of reach. A cone's distance is a least-squares fit.
        violation = np.linalg.norm(np.maximum(rows @ point, 0))
        return np.linalg.norm(nnls(rows.T, point)[0] @ rows) / max(violation, 1e-6)

    largest = max(
        -minimize(lambda *at: -ratio(*at), np.linalg.pinv(rows).sum(axis=1), (rows,), "Nelder-Mead").fun
        for size in (1, 2, 3)
        for rows in map(np.array, combinations(matrix, size))
    )
    assert fs.hoffman_constant(matrix) == pytest.approx(largest, rel=1e-3)


def test_the_short_cut_for_opposite_rows_changes_nothing():
    rows = sign_expanded(np.random.default_rng(0).normal(size=(3, 3)))
    unpaired = rows * np.linspace(1, 1 + 1e-9, 8)[:, None]
    assert fs.hoffman_constant(rows) == pytest.approx(fs.hoffman_constant(unpaired))


def test_sign_expansion_gives_the_l1_norm():
    random = np.random.default_rng(0)
    matrix, rule = random.normal(size=(4, 6)), random.normal(size=6)
    assert (sign_expanded(matrix) @ rule).max() == pytest.approx(np.abs(matrix @ rule).sum())


def test_a_large_matrix_is_refused():
    with pytest.raises(fs.InputError, match="fewer rows"):
        fs.hoffman_constant(np.random.default_rng(0).normal(size=(40, 10)))
