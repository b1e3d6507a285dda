import numpy as np
import pytest

import fairstakes as fs

PEOPLE = {"sensitive_features": ["a", "b"], "income": [1, 1], "utility": fs.LinearUtility(10)}


def test_marks_compare_with_every_looser_tolerance_in_any_order():
    path = {0.1: [0.7, 0.3], np.inf: [0.8, 0.4], 0.3: [0.6, 0.5], 0.2: [0.6, 0.45], 0.0: [0.5, 0.42]}
    result = fs.levelling_down(list(path.values()), tolerances=list(path), **PEOPLE, sample_weight=[1, 0.5])
    assert result.utilities[0] == pytest.approx([7, 1.5])
    np.testing.assert_array_equal(result.better_at, [np.inf, np.nan, np.nan, np.nan, 0.2])
    assert result.marked.tolist() == [True, False, False, False, True]
    assert result.no_group_gains.tolist() == [True, False, False, True, True]
    assert "At tolerance 0, every group is worse off than at 0.2." in str(result)
    assert "Utility gained" in result.plot().to_json()


def test_rounding_marks_nothing():
    result = fs.levelling_down([[0.3, 0.3], [0.1 + 0.2] * 2], tolerances=[0, 1], **PEOPLE)
    assert not result.no_group_gains.any()


@pytest.mark.parametrize(("tolerances", "message"), [([0], "shape"), ([0, np.nan], "NaN")])
def test_bad_input_is_named(tolerances, message):
    with pytest.raises(fs.InputError, match=message):
        fs.levelling_down(np.eye(2), tolerances=tolerances, **PEOPLE)
