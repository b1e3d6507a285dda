"""A term's points as pieces: intervals of moves, over each of which the points gained are linear.

A bin is a flat piece. A linear term is one sloped piece, and a flat one beyond each end of its clip. Pieces
come as a `Box` of shape (features, pieces, people). One that a person cannot reach ends before it starts.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.rule.advice.box_qp import Box
from fairstakes.rule.advice.room import Room
from fairstakes.rule.terms import Binned, Linear


@dataclass(frozen=True, eq=False)
class Pieces:
    """The pieces of some features. Each person takes one piece of each feature."""

    features: list[int]
    box: Box
    flat: bool


class Bins:
    """Binned terms, padded to one number of bins."""

    def __init__(self, terms: dict[int, Binned], directions: Floats) -> None:
        self._features, size = list(terms), max(len(term.points) for term in terms.values())
        self._cuts = np.full((len(terms), size + 1, 1), np.inf)
        self._points = np.zeros((len(terms), size, 1))
        self._first, self._last = np.tile(np.arange(size), (2, len(terms), 1))
        for row, (feature, term) in enumerate(terms.items()):
            self._cuts[row, : len(term.points), 0] = [-np.inf, *term.cuts]
            self._points[row, : len(term.points), 0] = term.points
            # A piece runs on over later bins that score no less, which leaves room for spill-over.
            if directions[feature] >= 0:
                self._last[row, : len(term.points)] = _run_ends(term.points)
            if directions[feature] <= 0:
                self._first[row, : len(term.points)] = (
                    len(term.points) - 1 - _run_ends(term.points[::-1])[::-1]
                )

    def pieces(self, room: Room, earned: Floats) -> Pieces:
        features, rows = self._features, np.arange(len(self._features))[:, None]
        at_cuts, past_cuts = room.moves_around(self._cuts, features)
        above = self._cuts < room.now[features, None]
        # Staying put is in a person's own bin, however the cuts were rounded.
        np.minimum(past_cuts, 0, out=past_cuts, where=above)
        np.maximum(at_cuts, 0, out=at_cuts, where=~above)
        lowest, highest = past_cuts[rows, self._first], at_cuts[rows, self._last + 1]
        gains = self._points - earned[features, None]
        return _within_reach(features, Box(lowest, highest, np.zeros(1), gains), room, flat=True)


class Lines:
    """Linear terms."""

    def __init__(self, terms: dict[int, Linear], deviations: Floats) -> None:
        self._features = list(terms)
        table = np.array([(term.slope, *term.clip_ends) for term in terms.values()], dtype=float)
        table = np.where(np.isnan(table), [0, -np.inf, np.inf], table)
        self._slope, self._floor, self._cap = table.T[..., None, None]
        self._deviation = deviations[self._features, None]

    def _clipped(self, room: Room) -> tuple[Floats, Floats, Floats]:
        """The moves to the clip's two ends, and the points that a standard deviation between them gains."""
        now = room.now[self._features, None]
        low, high = (self._floor - now) / self._deviation, (self._cap - now) / self._deviation
        return low, high, self._slope * self._deviation

    def pieces(self, room: Room, linked: int) -> Pieces:
        low, high, slope = self._clipped(room)
        start = np.clip(0, low, high)
        lowest, highest, slopes, intercepts = [low], [high], [slope], [-slope * start]
        if np.isfinite([self._floor, self._cap]).any():
            for side, end in ((-1, low), (1, high)):
                # Beyond the clip, a move gains nothing, unless it spills over or comes by spill-over.
                useful = np.isfinite(end) & (np.array(self._features) < linked)[:, None, None]
                near, far = np.where(useful, end, side * np.inf), np.where(useful, side, -side) * np.inf
                lowest.append(near if side > 0 else far)
                highest.append(far if side > 0 else near)
                slopes.append(0 * slope)
                intercepts.append(slope * (np.where(useful, end, start) - start))
        box = Box(*(np.concatenate(part, axis=1) for part in (lowest, highest, slopes, intercepts)))
        return _within_reach(self._features, box, room, flat=False)

    def steps_near(self, moves: Floats, room: Room, window: int) -> Pieces:
        """Staying put, and so many whole steps on either side of these moves."""
        features, (low, high, slope) = self._features, self._clipped(room)
        step = room.scales.unit[features, None] / self._deviation
        tried = (np.rint(moves[features, None] / step) + np.arange(-window, window + 1)[:, None]) * step
        gains = slope * (np.clip(tried, low, high) - np.clip(0, low, high))
        # The ends of the reach are whole steps too, but for rounding.
        box = Box(tried - 1e-9 * step, tried + 1e-9 * step, np.zeros(1), gains)
        return _within_reach(features, box, room, flat=True)


def _run_ends(points: Sequence[float]) -> np.ndarray:
    """For each bin, the last before one that has fewer points."""
    fewer = np.triu(np.greater.outer(points, [*points, -np.inf]))
    return np.asarray(fewer.argmax(axis=1) - 1)


def _within_reach(features: list[int], box: Box, room: Room, *, flat: bool) -> Pieces:
    """The pieces cut to each person's reach, after one for staying put where none of them allows that."""
    low, high = (end[features, None] for end in room.reach)
    rows, pieces, people = box.lowest.shape
    lowest, highest, slopes, intercepts = np.zeros((4, rows, pieces + 1, people))
    np.clip(box.lowest, low, 1e100, out=lowest[:, 1:])
    np.clip(box.highest, -1e100, high, out=highest[:, 1:])
    slopes[:, 1:], intercepts[:, 1:] = box.slopes, box.intercepts
    lowest[:, 0] = ((lowest[:, 1:] <= 0) & (highest[:, 1:] >= 0)).any(axis=1)
    return Pieces(features, Box(lowest, highest, slopes, intercepts), flat)
