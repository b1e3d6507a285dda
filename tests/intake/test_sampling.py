import numpy as np
import pytest

from fairstakes.estimate.rows import Rows, held_out_by_chance
from fairstakes.table.hashing import row_keys
from tests.intake.small_samples import small_sample


def random_rows(count=3000):
    values, ones = np.random.default_rng(0).normal(size=(2, count)), np.ones(count)
    return Rows(
        values, ones, ones, ones, row_keys(0, 0, 0, count), np.arange(count) % 2, ("a", "b"), ("x", "y")
    )


def sampled(rows, batch, size=500):
    sample = small_sample(size, 2)
    for start in range(0, len(rows), batch):
        sample.add(rows[start : start + batch])
    return sample


@pytest.mark.parametrize("batch", [7, 400, 5000])
def test_the_sample_is_the_rows_with_the_smallest_keys(batch):
    rows = random_rows()
    sample = sampled(rows, batch)
    np.testing.assert_array_equal(sample.rows().values, rows[rows.keys < np.sort(rows.keys)[500]].values)
    assert not sample.whole


def test_merged_samples_equal_one_sample():
    rows = random_rows()
    first = sampled(rows[:100], 30)
    first.merge(sampled(rows[100:], 700))
    np.testing.assert_array_equal(first.rows().keys, sampled(rows, 3000).rows().keys)


def test_a_small_table_is_sampled_whole():
    sample = sampled(random_rows(500), 64)
    assert sample.whole
    assert len(sample.rows()) == 500


def test_hold_out_blocks_and_sample_are_unrelated():
    rows = random_rows(60_000)
    held = held_out_by_chance(rows.keys, 0.25)
    assert held.mean() == pytest.approx(0.25, abs=0.01)
    correlations = np.corrcoef([held, rows.blocks(64), rows.keys.astype(float)])
    np.testing.assert_allclose(correlations, np.eye(3), atol=0.02)
