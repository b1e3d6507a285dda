import numpy as np
import pytest

import fairstakes as fs

MARGINS, INCOME = np.random.default_rng(0).normal(size=50).round(1), np.geomspace(1e3, 1e6, 50)


def gain(income):
    return np.log(income + 500) - np.log(income)


@pytest.mark.parametrize(
    ("weight", "verdicts"),
    [
        (lambda h, x: np.exp(h) / gain(x), (True, True, True)),
        (lambda h, x: np.exp(h), (True, True, False)),
        (lambda h, x: np.exp(h) * x, (True, True, False)),
        (lambda h, x: np.exp(-h) / gain(x), (True, False, True)),
        (lambda h, x: np.exp(h.clip(max=0)) / gain(x), (True, False, True)),
        (lambda h, x: h / gain(x), (False, True, True)),
    ],
)
def test_each_condition_is_judged_apart(weight, verdicts):
    found = fs.check_weight_function(weight, MARGINS, INCOME, utility=fs.LogUtility(500))
    assert (found.positive, found.rises_with_margin, found.offsets_income) == verdicts
    assert bool(found) == all(verdicts)


def test_a_concave_utility_can_need_weights_that_fall_with_income():
    utility = fs.CustomUtility(1, function=lambda income, loan: (1 + loan) * np.sqrt(income))
    margins, income = np.array([0.1, -0.1]), np.array([1.0, 4.0])
    # The paper's absolute value asks for ∂w/∂x = +w/(2x), which is w ∝ √x.
    assert not fs.check_weight_function(lambda h, x: np.exp(h) * np.sqrt(x), margins, income, utility=utility)
    assert fs.check_weight_function(lambda h, x: np.exp(h) / np.sqrt(x), margins, income, utility=utility)
    assert fs.planner_allocation(np.exp(margins) * np.sqrt(income), utility.gains(income), 1).tolist() == [
        0,
        1,
    ]


def test_one_margin_shows_nothing():
    with pytest.raises(fs.InputError, match="fewer than two"):
        fs.check_weight_function(np.add, [1, 1], [1, 2], utility=fs.LinearUtility(1))
