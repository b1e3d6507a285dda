import pytest

from fairstakes.report.formats import between, count, fixed, like, percent, plain, ratio


@pytest.mark.parametrize(
    ("people", "text"),
    [
        (0, "0"),
        (0.3, "fewer than 10"),
        (9.9, "fewer than 10"),
        (None, "–"),
        (10, "10"),
        (1234.2, "1,234"),
    ],
)
def test_small_counts_are_never_written(people, text):
    assert count(people) == text


def test_rounding_noise_has_no_sign():
    assert [fixed(value, signed=True) for value in (-1e-17, 0.25, -0.25, None)] == [
        "0",
        "+0.250",
        "−0.250",
        "–",
    ]


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        ([12345.6, 7.8], ["12,346", "8"]),
        ([-0.0000456, 0.000001, None], ["−0.0000456", "0.0000010", "–"]),
        ([1e-17, 0], ["0", "0"]),
    ],
)
def test_a_column_shares_its_decimal_places(values, texts):
    assert list(map(like(values), values)) == texts


def test_rounding_noise_sets_no_decimal_places():
    assert like([1e-17])(0.74) == "0.74"


def test_a_range_may_lack_either_end():
    ranges = [(0.1, 0.2), (0.1, 0.1), (None, 0.2), (0.1, None), (None, None)]
    texts = ["10.0% to 20.0%", "10.0%", "at most 20.0%", "at least 10.0%", "–"]
    assert [between(low, high, percent) for low, high in ranges] == texts


def test_plain_numbers_have_no_exponent():
    values = [5.5517e-17, 2.5e-7, 1e12, -0.1 - 0.2]
    assert [plain(value) for value in values] == ["0", "0.00000025", "1,000,000,000,000", "−0.3"]


def test_a_ratio_under_four_fifths_is_never_rounded_up_to_it():
    assert [ratio(value) for value in (0.794, 0.797, 0.79996, 0.8)] == ["0.79", "0.797", "0.799", "0.80"]
