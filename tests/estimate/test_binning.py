import numpy as np
import pytest

from fairstakes.estimate.binning import round_cuts, roundest


@pytest.mark.parametrize(
    ("low", "high", "cut"),
    [
        (0.31, 0.37, 0.35),
        (4310, 5200, 5000),
        (-3, 2, 0),
        (39, 40, 39),
        (-0.28, -0.17, -0.2),
        (0.3, 0.3001, 0.3),
        (1e-9, 3e-9, 2e-9),
    ],
)
def test_a_cut_is_the_number_that_a_person_would_write(low, high, cut):
    assert roundest(low, high) == cut


def cuts_of(values, most=16):
    return round_cuts(values, np.ones(len(values)), np.ones(len(values)), most)


@pytest.mark.parametrize("seed", range(20))
def test_bins_are_few_enough_and_full_enough_in_any_order(seed):
    rng = np.random.default_rng(seed)
    count, most = int(rng.choice([50, 400, 20_000])), int(rng.integers(2, 30))
    values = [
        rng.normal(3e6, 10, count),
        rng.lognormal(0, 2, count),
        rng.poisson(1.5, count) * 1.0,
        np.ones(count),
    ][seed % 4]
    cuts = cuts_of(values, most)
    assert len(cuts) < most
    assert np.bincount(np.digitize(values, cuts, right=True), minlength=len(cuts) + 1).min() >= 30
    assert cuts_of(np.sort(values), most) == cuts


def test_a_value_that_many_hold_has_its_own_bin_and_leaves_the_rest_theirs():
    rng = np.random.default_rng(0)
    values = np.r_[np.zeros(18_000), rng.lognormal(8, 1, 2000)]
    bins = np.digitize(values, cuts_of(values), right=True)
    assert set(bins[:18_000]).isdisjoint(bins[18_000:])
    assert len(set(bins[18_000:])) >= 12


def test_cuts_lie_near_quantiles_and_have_few_digits():
    values = np.random.default_rng(0).lognormal(10, 0.5, 30_000)
    cuts = cuts_of(values, 10)
    np.testing.assert_allclose([(values <= cut).mean() for cut in cuts], np.arange(1, 10) / 10, atol=0.031)
    assert all(cut % 500 == 0 for cut in cuts)
