"""The reasons given with a refusal."""

import numpy as np
import pyarrow as pa

from fairstakes.arrays import Bools, Floats

_REASONS = 4


def reasons_for(earned: Floats, refused: Bools, names: list[str]) -> pa.Array:
    """For each refusal, the features that cost the most points against the average applicant, worst first."""
    costs = np.ascontiguousarray(earned[:, refused].T)
    people, combined = np.arange(len(costs)), np.zeros(len(costs), dtype=np.int64)
    base = len(names) + 1
    for place in range(min(_REASONS, len(names))):
        worst = costs.argmin(axis=1)
        # Someone above average on everything can still be refused; their weakest feature is the reason.
        combined += base**place * np.where((costs[people, worst] < 0) | (place == 0), worst + 1, 0)
        costs[people, worst] = np.inf
    # Few lists of reasons occur, so each is spelt out once.
    lists = pa.array(combined).dictionary_encode()
    digits = lists.dictionary.to_numpy()[:, None] // base ** np.arange(_REASONS) % base
    texts = ["; ".join(names[digit - 1] for digit in row if digit) for row in digits.tolist()]
    positions = np.zeros(len(refused), dtype=np.int32)
    positions[refused] = lists.indices.to_numpy()
    return pa.array(texts, pa.string()).take(pa.array(positions, mask=~refused))
