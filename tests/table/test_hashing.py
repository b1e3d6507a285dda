import numpy as np
import pyarrow as pa
import pytest
from scipy.stats import chisquare

from fairstakes.table.hashing import id_keys, row_keys

STEP = 0x9E3779B97F4A7C15


def mix(state):
    state %= 2**64
    state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    state = (state ^ state >> 27) * 0x94D049BB133111EB % 2**64
    return state ^ state >> 31


def test_keys_follow_their_definition_in_plain_integers():
    assert mix(STEP) == 0xE220A8397B1DCDAF  # SplitMix64's first output from the seed 0
    start = mix(7 + STEP)
    assert row_keys(7, 2, 10, 3).tolist() == [mix(row * STEP + mix(start ^ 2)) for row in (10, 11, 12)]
    ids = ["skipped", "", "7", "007", "12345678", "123456789", "Zoë " * 9]
    expected = []
    for raw in map(str.encode, ids[1:]):
        key = mix(len(raw) * STEP + start)
        for at in range(0, max(len(raw), 1), 8):
            key = mix(key ^ int.from_bytes(raw[at : at + 8], "little"))
        expected.append(key)
    assert id_keys(7, pa.array(ids)[1:]).tolist() == expected


@pytest.mark.parametrize("shift", [0, 29, 58])
def test_consecutive_rows_and_ids_are_spread_evenly_and_independently_of_the_seed(shift):
    ids = pa.array([f"LOAN-{number:09}" for number in range(40_000)])
    for keys in (lambda seed: row_keys(seed, 0, 0, 40_000), lambda seed: id_keys(seed, ids)):
        first, second = ((keys(seed) >> np.uint64(shift)).astype(np.int64) % 8 for seed in (0, 1))
        assert len(np.unique(keys(0))) == 40_000
        assert chisquare(np.bincount(8 * first + second)).pvalue > 1e-3
