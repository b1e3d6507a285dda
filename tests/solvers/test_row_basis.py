import numpy as np
import pytest

from fairstakes.solvers.row_basis import RowBasis


def test_updates_agree_with_least_squares_and_refuse_dependent_rows():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(9, 4)) @ rng.normal(size=(4, 6))
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    basis, held, vector = RowBasis(6, np.full(9, 1e-13)), [], rng.normal(size=6)
    for slot in rng.integers(0, 9, 100):
        if slot in held:
            basis.remove(slot)
            held.remove(slot)
        elif basis.add(np.append(rows[slot], np.eye(9)[slot])):
            held.append(slot)
        else:
            assert len(held) == 4
        multipliers = np.zeros(9)
        multipliers[held] = np.linalg.lstsq(rows[held].T, vector)[0]
        expected = np.append(vector - multipliers @ rows, -multipliers)
        assert basis.reject(np.append(vector, np.zeros(9))) == pytest.approx(expected, abs=1e-8)
