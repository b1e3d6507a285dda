import numpy as np
import pytest

from fairstakes.rule.levers import Lever


def lever(values, **more):
    values = np.asarray(values, dtype=float)
    return Lever.of(values, better="higher", inverse_cost=1, desirability=1, standard_deviation=1, **more)


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("whole", [False, True])
def test_ten_people_reach_each_end_and_it_is_no_rare_value(seed, whole):
    rng = np.random.default_rng(seed)
    values = rng.lognormal(rng.uniform(-3, 9), size=rng.integers(40, 3000)) * rng.choice([-1, 1])
    values = np.rint(values) if whole else values
    found = lever(values)
    assert found.step == (1 if whole else None)
    assert min((values >= found.highest).sum(), (values <= found.lowest).sum()) >= 10
    assert max((values > found.highest).sum(), (values < found.lowest).sum()) < 25
    for end in (found.lowest, found.highest):
        assert not 0 < (values == end).sum() < 10


def test_codes_and_blanks_are_no_part_of_the_range():
    found = lever([0] * 50 + [1] * 12 + [-9.5] * 30 + [np.nan] * 30, special=[-9.5])
    assert (found.lowest, found.highest, found.step) == (0, 1, 1)


def test_a_stated_range_and_step_win_but_an_infinite_end_does_not():
    found = lever([5] * 20 + [70] * 20, stated_range=[0, np.inf], stated_step=10)
    assert (found.lowest, found.highest, found.step) == (0, 70, 10)


@pytest.mark.parametrize("values", [[], [np.nan] * 20, [3.7, 8.1]])
def test_too_few_values_leave_no_room(values):
    assert lever(values).lowest == lever(values).highest == 0
