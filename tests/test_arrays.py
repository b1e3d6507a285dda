import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from fairstakes import InputError
from fairstakes.arrays import as_floats, as_probabilities, as_weights, check_aligned, row_labels


def test_alignment_holds_for_later_inputs_too():
    check_aligned(X=sparse.eye(2), y=pd.Series([0, 1]), weights=None, loan=np.float64(3), groups=["a", "b"])
    earlier = row_labels(margins=[1, 2], income=pd.Series([3, 4], ["x", "y"]))
    with pytest.raises(InputError, match="different pandas indexes"):
        check_aligned(margins=earlier, groups=pd.Series([0, 1], ["y", "x"]))
    with pytest.raises(InputError, match="margins has 2, groups has 1"):
        check_aligned(margins=earlier, groups=[0])


@pytest.mark.parametrize(
    ("gate", "arguments", "message"),
    [
        (as_floats, (["a"], "x", (None,)), "x must hold numbers"),
        (as_floats, ([[1], [1, 2]], "x", (None, None)), "x must hold numbers"),
        (as_floats, (np.array([1j]), "x", (None,)), "Complex data"),
        (as_floats, (np.array(["2020"], "datetime64"), "x", (None,)), "dates"),
        (as_floats, (sparse.eye(2), "x", (None, None)), "sparse"),
        (as_floats, ([[1.0]], "x", (None,)), r"shape \(1, 1\)"),
        (as_floats, ([np.inf], "x", (1,)), "NaN or infinity"),
        (as_floats, (np.ma.array([1.0], mask=True), "x", (1,)), "NaN or infinity"),
        (as_probabilities, ([-1, 1], "x"), "approval probabilities"),
        (as_weights, ([1, -1], 2), "negative"),
        (as_weights, ([0, 0], 2), "zero for every row"),
        (as_weights, (None, 0), "no rows"),
    ],
)
def test_bad_input_is_named(gate, arguments, message):
    with pytest.raises(InputError, match=message):
        gate(*arguments)
