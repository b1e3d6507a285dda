import numpy as np
import pytest
from scipy.stats import rankdata

from fairstakes.ranking import rank, share_below


@pytest.mark.parametrize("unit", [1e-30, 1e-7, 1, 1e9])
@pytest.mark.parametrize(
    ("scores", "levels"),
    [
        ([0.3, 0.9, 0.1 + 0.2, 0.1], [1, 2, 1, 0]),
        ([-2, -1, 0, 0.1 + 0.2 - 0.3, 1, 2], [0, 1, 2, 2, 3, 4]),
        ([-1e30, 1, 2, 3, 4, 1e30], [0, 1, 2, 3, 4, 5]),
        ([0, 1e-40, 1e-20, 0.5, 1], [0, 1, 2, 3, 4]),
        ([7], [0]),
    ],
)
def test_only_rounding_ties_scores_in_any_unit(scores, levels, unit):
    assert rank(np.array(scores) * unit).levels.tolist() == levels


def test_dense_scores_do_not_chain_into_one_tier():
    scores = 1 + np.arange(5000) * np.finfo(float).eps
    ranking = rank(scores)
    assert ranking.levels.tolist() == list(range(5000))
    assert (scores > ranking.cut_off(0.3)).sum() == 1500


@pytest.mark.parametrize("unit", [1e-20, 1, 1e20])
def test_a_cut_off_never_splits_tied_people(unit):
    scores = unit * np.repeat([0.1, 0.3, 0.1 + 0.2, 0.9], [2, 3, 3, 2])
    for rate, approved in ((0.45, 2), (0.5, 8), (0.55, 8), (0.95, 10), (0.05, 0), (0, 0), (1, 10)):
        assert (scores > rank(scores, np.ones(10)).cut_off(rate)).sum() == approved


def test_whole_weights_equal_repeated_rows():
    for seed in range(50):
        rng = np.random.default_rng(seed)
        scores, counts, rate = rng.integers(-5, 5, 20) * 1.0, rng.integers(1, 4, 20), rng.random()
        ranking, people = rank(scores, counts * 1.0), scores.repeat(counts)
        assert ranking.levels.tolist() == (rankdata(scores, "dense") - 1).tolist()
        assert np.searchsorted(ranking.edges, scores).tolist() == ranking.levels.tolist()
        assert not np.isin(ranking.edges * 2, np.arange(-10, 10)).any()
        below = share_below(ranking.weights_by_level)[ranking.levels]
        assert below.repeat(counts) == pytest.approx((rankdata(people) - 0.5) / len(people))
        nearest = min(abs((people > cut).mean() - rate) for cut in range(-6, 6))
        assert abs((people > ranking.cut_off(rate)).mean() - rate) == pytest.approx(nearest)
        budget = rate * len(people)
        higher, tied = (people > scores[:, None]).sum(1), (people == scores[:, None]).sum(1)
        assert ranking.top(budget) == pytest.approx(((budget - higher) / tied).clip(0, 1))


def test_light_rows_are_not_lost_beside_heavy_ones():
    assert rank(np.array([1.0, 2, 3]), np.array([1e20, 1, 1])).top(1.5).tolist() == [0, 0.5, 1]
    assert rank(np.array([1.0, 2, 3]), np.array([1, 1e-20, 1])).top(1.5).tolist() == [0.5, 1, 1]
