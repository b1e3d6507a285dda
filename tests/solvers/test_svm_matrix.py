import numpy as np
import pytest
from scipy import sparse

from fairstakes.solvers.svm_matrix import compact, dense, gram_of, stacked, sum_by


@pytest.mark.parametrize(("filled", "is_sparse"), [(0.1, True), (0.9, False)])
def test_either_form_gives_the_plain_sums(filled, is_sparse):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(4000, 60)) * (rng.random((4000, 60)) < filled)
    values[[0, 17, -1]] = 0
    full = rng.normal(size=(3, 60))
    rows, expected = stacked(compact(values), [full]), np.vstack([values, full])
    weights, codes = rng.random(4003), rng.integers(3, size=4003)
    assert sparse.issparse(rows) == is_sparse
    assert (dense(rows) == expected).all()
    assert np.triu(gram_of(rows)(weights)) == pytest.approx(
        np.triu(expected.T @ (weights[:, None] * expected))
    )
    assert sum_by(codes, weights, rows)[1] == pytest.approx(
        (codes == np.arange(3)[:, None]) * weights @ expected
    )
