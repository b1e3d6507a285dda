from decimal import Decimal, localcontext

import numpy as np
import pandas as pd
import pytest

import fairstakes as fs


def exact_gain(income, loan, aversion):
    with localcontext(prec=80):
        income, loan, power = Decimal(income), Decimal(loan), 1 - Decimal(aversion)
        return float(
            ((income + loan) ** power - income**power) / power if power else (1 + loan / income).ln()
        )


@pytest.mark.parametrize("aversion", [0, 0.5, 1 - 1e-12, 1, 2, 8])
@pytest.mark.parametrize("loan", [1e-9, 1.0, 5e3, 1e9])
def test_gains_keep_their_digits_at_any_loan_size(aversion, loan):
    incomes = [0.01, 3e4, 1e9]
    expected = [exact_gain(income, loan, aversion) for income in incomes]
    np.testing.assert_allclose(
        fs.IsoelasticUtility(loan, aversion=aversion).gains(incomes), expected, rtol=1e-13
    )
    if aversion == 1:
        np.testing.assert_allclose(fs.LogUtility(loan).gains(incomes), expected, rtol=1e-15)


@pytest.mark.parametrize(
    ("aversion", "function"), [(1, np.log), (0.5, lambda x: 2 * np.sqrt(x)), (3, lambda x: -0.5 / x**2)]
)
def test_a_users_function_stays_accurate_for_tiny_loans(aversion, function):
    incomes, loans = np.geomspace(10, 1e9, 200), np.geomspace(1e3, 1e-9, 200)
    utility = fs.CustomUtility(loans, function=lambda income, loan: function(income + loan))
    expected = [exact_gain(income, loan, aversion) for income, loan in zip(incomes, loans, strict=True)]
    np.testing.assert_allclose(utility.gains(incomes), expected, rtol=1e-9)


def test_a_users_function_may_jump_at_approval():
    utility = fs.CustomUtility(1, function=lambda income, loan: (1 + (loan > 0)) * np.sqrt(income))
    assert utility.gains([4, 1e10]).tolist() == [2, 1e5]


def test_linear_and_separable_gains_ignore_income():
    assert fs.LinearUtility([4, 9]).gains([-5, 1e30]).tolist() == [4, 9]
    assert fs.SeparableUtility([4, 9], benefit=np.sqrt).gains([-5, 1e30]).tolist() == [2, 3]


@pytest.mark.parametrize(
    ("utility", "defined"),
    [
        (fs.LinearUtility(2), [1, 1, 1, 1, 0]),
        (fs.LinearUtility([2, 0, -1, np.nan, 2]), [1, 0, 0, 0, 0]),
        (fs.LogUtility(2), [1, 0, 0, 0, 0]),
        (fs.IsoelasticUtility(2, aversion=0.5), [1, 1, 0, 0, 0]),
        (fs.IsoelasticUtility(2, aversion=2), [1, 0, 0, 0, 0]),
        (fs.IsoelasticUtility(2, aversion=500), [0, 0, 0, 0, 0]),
        (fs.CustomUtility(2, function=lambda income, loan: income * loan), [1, 0, 0, 0, 0]),
    ],
)
def test_undefined_gains_are_masked_or_named(utility, defined):
    incomes = [5, 0, -1, -10, np.nan]
    assert utility.defined(incomes).tolist() == defined
    with pytest.raises(fs.InputError, match=f"{defined.count(0)} rows, first at position {defined.index(0)}"):
        utility.gains(incomes)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: fs.LogUtility(0), "must be positive"),
        (lambda: fs.LogUtility(None), "loan holds NaN"),
        (lambda: fs.IsoelasticUtility(1, aversion=-1), "0 or more"),
        (lambda: fs.LogUtility([1, 2]).gains([1]), "inconsistent"),
        (
            lambda: fs.LogUtility(pd.Series([1, 2])).gains(pd.Series([1, 2], [1, 0])),
            "different pandas indexes",
        ),
        (lambda: fs.CustomUtility(1, function=lambda income, loan: 1.0).gains([1, 2]), "function's result"),
    ],
)
def test_bad_input_is_named(attempt, message):
    with pytest.raises(fs.InputError, match=message):
        attempt()
