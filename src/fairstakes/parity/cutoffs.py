"""One group's rule: cut-offs on the score, with a lottery between them."""

import hashlib
import math
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from fairstakes.arrays import Bools, Floats
from fairstakes.errors import InputError
from fairstakes.groups import MISSING_AS_TEXT
from fairstakes.parity.roc import Hull, Mix


@dataclass(frozen=True)
class CutOffs:
    """One group's thresholds.

    Attributes
    ----------
    thresholds : tuple of float
        Rising. An infinite one is passed by everyone, or by nobody.
    chances : tuple of float
        A score above k of the thresholds is approved with `chances[k]`, which rises from 0 to 1.
    """

    thresholds: tuple[float, ...]
    chances: tuple[float, ...]

    @classmethod
    def of_mix(cls, hull: Hull, mix: Mix) -> "CutOffs":
        """The rule that draws one of the hull's cut-offs, each with its share in the mix."""
        corners = list(reversed(mix))
        chances = (min(chance, 1.0) for chance in accumulate(mix[corner] for corner in corners[:-1]))
        return cls(tuple(_threshold(hull.scores, hull.passed.item(k)) for k in corners), (0.0, *chances, 1.0))

    def margins(self, scores: Floats) -> Floats:
        """Each score's distance above the highest threshold, or below the lowest.

        Parameters
        ----------
        scores : ndarray of shape (n,)
            The scores of members of this group.

        Returns
        -------
        ndarray of shape (n,)
            Positive if approved, negative if refused, and 0 in the lottery between the thresholds.
        """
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


def _threshold(scores: Floats, passed: int) -> float:
    """A number that exactly the first `passed` scores exceed. It has few digits, so that it prints exactly."""
    if passed in (0, len(scores)):
        return -math.inf if passed else math.inf
    above, below = scores.item(passed - 1), scores.item(passed)
    # Halfway between neighbouring floats may round up, which would refuse the higher score.
    halfway = min(above / 2 + below / 2, math.nextafter(above, -math.inf))
    return round(halfway, math.ceil(-math.log10(halfway - below))) if halfway > below else below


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
