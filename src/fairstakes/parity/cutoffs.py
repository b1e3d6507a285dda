"""One group's rule: cut-offs on the score, with a lottery between them."""

import hashlib
import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from fairstakes.arrays import Bools, Floats
from fairstakes.errors import InputError
from fairstakes.groups import MISSING_AS_TEXT
from fairstakes.parity.roc import Hull


@dataclass(frozen=True)
class CutOffs:
    """Rising `thresholds`. A score above k of them is approved with `chances[k]`, which runs from 0 to 1."""

    thresholds: tuple[float, ...]
    chances: tuple[float, ...]

    @classmethod
    def of_mix(cls, hull: Hull, mix: Floats) -> "CutOffs":
        """The rule that draws one of the hull's cut-offs, each with its share in the mix."""
        used = np.flatnonzero(mix)[::-1]
        # Few digits, with no score crossed, so that the printed thresholds are the exact ones.
        thresholds = tuple(
            round(cut_off, math.ceil(-math.log10(room))) if room else cut_off
            for cut_off, room in zip(hull.cut_offs[used].tolist(), hull.room[used].tolist(), strict=True)
        )
        return cls(thresholds, (0.0, *np.minimum(np.cumsum(mix[used])[:-1], 1).tolist(), 1.0))

    def margins(self, scores: Floats) -> Floats:
        """The distance above the highest threshold or below the lowest, and 0 in the lottery between them."""
        low, high = self.thresholds[0], self.thresholds[-1]
        if low == high and np.isinf(low):
            # No distance to an infinite threshold is finite, but this keeps the scores' order and one sign.
            return np.asarray(-np.sign(low) * np.exp(-np.sign(low) * np.arcsinh(scores)))
        return np.maximum(scores - high, 0) + np.minimum(scores - low, 0)

    def __str__(self) -> str:
        steps = []
        for (low, high), chance in zip(
            pairwise([-np.inf, *self.thresholds, np.inf]), self.chances, strict=True
        ):
            if low < high:
                action = {0.0: "refuse", 1.0: "approve"}.get(
                    chance, f"approve {100 * chance:.4g}% by lottery"
                )
                limits = [
                    f"{word} {edge}"
                    for word, edge in (("above", low), ("up to", high))
                    if math.isfinite(edge)
                ]
                steps.append(f"{action} {' and '.join(limits) or 'at any score'}")
        return "; ".join(reversed(steps))


def draw(chances: Floats, ids: Any, seed: int) -> Bools:
    """Who is approved. A draw is the first 53 bits of SHA-256 of "seed:id", so anyone can check it."""
    approved, in_lottery = chances == 1, np.flatnonzero((chances > 0) & (chances < 1))
    names = np.asarray(ids, dtype=object)
    if (
        names.shape != chances.shape
        or not all(issubclass(t, str | int | np.integer) for t in set(map(type, names)))
        or not MISSING_AS_TEXT.isdisjoint(names)
    ):
        raise InputError("ids must be one column of whole numbers or text, with none missing.")
    digests = b"".join(hashlib.sha256(f"{seed}:{name}".encode()).digest()[:8] for name in names[in_lottery])
    approved[in_lottery] = (np.frombuffer(digests, ">u8") >> 11) / 2**53 < chances[in_lottery]
    return np.asarray(approved)
