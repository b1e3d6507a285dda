import numpy as np
import pytest

from fairstakes.charts.axis import Axis


def test_ticks_are_few_distinct_on_the_axis_and_equal_to_their_labels():
    random = np.random.default_rng(0)
    for size in 10 ** random.uniform(-6, 9, 300):
        values = (size * random.normal(size=2)).tolist()
        for axis in (Axis.from_zero("", values), Axis.around("", values)):
            ticks = axis.ticks()
            assert 2 <= len(ticks) <= 6
            assert all(0 <= axis.percent(value) <= 100 for value in [*values, *ticks.values()])
            read = [float(label.replace(",", "").replace("−", "-")) for label in ticks]
            assert read == pytest.approx(list(ticks.values()), rel=1e-9, abs=0)


def test_rounding_noise_sets_no_scale():
    assert Axis.from_zero("", [5.5517e-17, None]) == Axis("", 0, 1)
