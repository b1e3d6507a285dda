"""A quick share of the experiment whose full table is in docs/confidence.md."""

import pytest

from benchmarks.promises import false_alarms, promises, simulated


@pytest.fixture(scope="module")
def population():
    return simulated(100_000)


@pytest.mark.parametrize("kind", ["tolerance", "reduce_by"])
def test_claims_hold_in_the_population_and_plug_in_claims_often_do_not(population, kind):
    target = {kind: 0.5 if kind == "reduce_by" else population.gap / 2}
    claimed, kept, _ = promises(population, 5000, 30, **target)
    assert claimed > 0.8
    assert kept >= 0.93
    assert promises(population, 5000, 30, confidence=False, **target)[1] < 0.8


def test_shuffled_groups_rarely_show_a_gap(population):
    assert false_alarms(population, 2000, 50) <= 0.1
