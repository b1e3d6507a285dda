import numpy as np
import pytest

from fairstakes import InputError, income_bands


def test_bands_hold_equal_numbers_in_order_of_income():
    income = np.random.default_rng(0).lognormal(10, 1, 1000)
    assert income_bands(income).codes[np.argsort(income)].tolist() == np.repeat(range(5), 200).tolist()


def test_labels_state_the_exact_edges():
    assert list(income_bands([12_345, 31_111, 68_000], 3)) == [
        "under 20,000",
        "20,000 to under 50,000",
        "50,000 and over",
    ]
    assert list(income_bands([1, 2.5, 7], [2.5])) == ["under 2.5", "2.5 and over", "2.5 and over"]


@pytest.mark.parametrize(
    ("income", "codes"),
    [([5] * 10, [0] * 10), ([1] * 9 + [2], [0] * 9 + [1]), ([1] + [2] * 9, [0] + [1] * 9)],
)
def test_equal_incomes_share_a_band(income, codes):
    assert income_bands(income).codes.tolist() == codes


def test_whole_weights_equal_repeated_rows():
    income, counts = np.random.default_rng(0).lognormal(10, 1, 90), np.arange(90) % 4
    weighted = income_bands(income, sample_weight=counts)
    assert list(weighted.repeat(counts)) == list(income_bands(income.repeat(counts)))
    assert list(weighted) == list(income_bands(income, sample_weight=counts * 0.1))


@pytest.mark.parametrize("bands", [0, 2.5, "five"])
def test_bad_bands_are_named(bands):
    with pytest.raises(InputError, match="whole number"):
        income_bands([1, 2], bands)
