"""Projection onto a `Facets` polyhedron, by following the answer as the target and the level move.

While the held constraints stay the same, the projection and its multipliers are linear in the share of the
move that remains: `end + remaining·drift`. Each stride stops where the first slack or multiplier reaches
zero, and changes one constraint. Only held pairs are watched entry by entry. The others are checked at the
stride's end, which is enough because a gap is convex along a line.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np
from scipy.spatial.distance import pdist

from fairstakes.arrays import Floats, Ints
from fairstakes.errors import SolverError
from fairstakes.solvers.ball import ROUNDING, Goal, lengths
from fairstakes.solvers.facets import Facets, HeldRows
from fairstakes.solvers.segments import TINY, VANISHED, Segments

# Updates let rounding error into the basis, so it is factored afresh this often.
REFACTOR_EVERY = 200
# This many pivots in a row without moving, and two more for each feature, are a cycle.
MOST_STALLS = 200
# Paths take up to about 20 pivots a feature.
PIVOTS_PER_FEATURE = 1000
BLURS = (100, 10, 10, 10)
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Stride:
    """Row 0 of `points` and `multipliers` is the value at the move's end, and row 1 the drift."""

    points: Floats
    multipliers: Floats
    start: float
    stop: float


class Walk:
    def __init__(self, facets: Facets) -> None:
        self.facets, self.held = facets, HeldRows(facets)
        self.target, self.level = np.zeros(facets.maps.shape[2]), 1.0

    def project(self, target: Floats, level: float) -> tuple[Floats, Floats]:
        """The nearest point to the target, and the held constraints' multipliers."""
        (last,) = deque(self.move(target, level), maxlen=1)
        return last.points[0], self.held.legal(last.multipliers[0])

    def move(self, target: Floats, level: float) -> Iterator[Stride]:
        """Yield each stride on the way, while its constraints are still held."""
        held, dimension = self.held, len(target)
        sources = np.zeros((2, 2 * dimension))
        sources[:, :dimension] = target, self.target - target
        levels = np.array([[level], [self.level - level]])
        size = math.sqrt(target.dot(target))
        self.target, self.level = target, level
        # A point far shorter than the target still carries the target's rounding error.
        self.shortest = max(float(lengths(target if held.frame is None else held.frame @ target)) / 100, TINY)
        remaining, stalls = 1.0, 0
        for pivots in range(1, PIVOTS_PER_FEATURE * dimension):
            state = held.basis.reject(held.basis.reject(sources))
            rest = state[0, :dimension]
            if not level and rest.dot(rest) < (VANISHED * size) ** 2:
                rest[:] = 0.0
            state += levels * held.basis.extended[:, dimension:].dot(held.heights).dot(held.basis.extended)
            points = state[:, :dimension] if held.frame is None else state[:, :dimension] @ held.frame.T
            multipliers = -state[:, dimension:]

            start = remaining
            for remaining, pivot in self._events(points, multipliers, levels, size, start):
                yield Stride(points, multipliers, start, remaining)
                if pivot is None:
                    return
                # A row that depends on those held is broken only by rounding, and is passed over.
                if pivot() is not False:
                    break
                start = remaining
            stalls = 0 if remaining < start * (1 - 1e-6) else stalls + 1
            if pivots % REFACTOR_EVERY == 0:
                held.refactor(held.frame)
            if stalls > MOST_STALLS + 2 * dimension:
                break
        raise SolverError("The path cycles among tied constraints. Remove duplicated features or groups.")

    def _events(
        self, points: Floats, multipliers: Floats, levels: Floats, size: float, now: float
    ) -> Iterator[tuple[float, Callable[[], bool | None] | None]]:
        """The pivots that the rest of the move calls for, earliest first, and then its end."""
        held, facets = self.held, self.facets
        groups, entries, dimension = facets.maps.shape
        efforts = points.dot(facets.maps.reshape(-1, dimension).T).reshape(2, groups, entries)
        faces = held.is_face.nonzero()[0]
        pairs = held.positions[faces]
        first, second = held.pairs[:, pairs]
        length = max(math.sqrt(points[0].dot(points[0])), self.shortest)
        # Each slack is in units of its own rounding error.
        sizes = held.sizes / max(10 * ROUNDING * size, TINY)
        signs = held.signs[faces] * (1 / facets.entry_noise / length)
        slacks = np.concatenate(
            [
                multipliers * sizes,
                (2 * multipliers[:, held.owners] - multipliers) * (sizes * held.is_crease),
                (levels * facets.heights - points.dot(facets.walls.T)) / (ROUNDING * length),
                ((efforts[:, first] - efforts[:, second]) * signs).reshape(2, -1),
            ],
            axis=1,
        )
        broken = (slacks[0] < -1).nonzero()[0]
        ends, drifts = slacks[:, broken]
        stops = now * ends / (ends - np.maximum(ends + now * drifts, 0.0))
        while True:
            earliest = int(stops.argmax()) if len(stops) else None
            stop = 0.0 if earliest is None else stops.item(earliest)
            if crossing := self._crossing(efforts, levels[:, 0], pairs, stop, now, length):
                stop, pair, cut = crossing
                yield stop, partial(held.hold_face, pair, cut)
                pairs = np.append(pairs, pair)
            elif earliest is not None and stop > 0:
                yield stop, self._pivot(broken.item(earliest), faces)
                stops[earliest] = 0.0
            else:
                yield 0.0, None

    def _pivot(self, slack: int, faces: Ints) -> Callable[[], bool | None]:
        held, slots, walls = self.held, len(self.held.sizes), len(self.facets.walls)
        if slack < slots:
            return partial(held.release, slack)
        if slack < 2 * slots:
            return partial(held.flip, slack - slots)
        if slack < 2 * slots + walls:
            return partial(held.hold_wall, slack - 2 * slots)
        face, entry = divmod(slack - 2 * slots - walls, self.facets.maps.shape[1])
        return partial(held.hold_crease, faces[face], entry)

    def _crossing(
        self, efforts: Floats, levels: Floats, ignored: Ints, stop: float, now: float, length: float
    ) -> tuple[float, int, Floats] | None:
        """Where a pair first reaches the level between `now` and `stop`, by Newton's method from beyond."""
        found = None
        while len(ignored) < self.held.pairs.shape[1]:
            there = efforts[0] + stop * efforts[1]
            gaps = pdist(there, "cityblock")
            gaps[ignored] = 0.0
            pair = int(gaps.argmax())
            if gaps[pair] <= (levels[0] + stop * levels[1]) * (1 + ROUNDING) + self.facets.noise * length:
                break
            first, second = self.held.pairs[:, pair]
            cut = np.copysign(1.0, there[first] - there[second])
            end, drift = (levels - (efforts[:, first] - efforts[:, second]).dot(cut)).tolist()
            earlier = now * end / (end - max(end + now * drift, 0.0)) if end < 0 else 0.0
            if earlier <= stop:
                break
            stop, found = earlier, (earlier, pair, cut)
        return found


def retrying(facets: Facets, work: Callable[[Facets], T]) -> T:
    """Do work that walks, taking more for noise each time that it cycles on ties which noise has split."""
    for blur in BLURS:
        with suppress(SolverError):
            return work(facets)
        facets = replace(facets, noise=facets.noise * blur)
    return work(facets)


def worst_pair_path(goal: Goal, facets: Facets, top: float) -> Segments:
    """The whole path, from the level `top` that the goal's start just meets, down to zero."""
    return retrying(facets, partial(_trace, goal, top))


def _trace(goal: Goal, top: float, facets: Facets) -> Segments:
    walk = Walk(facets)
    held = walk.held
    _, multipliers = walk.project(goal.target, top)
    bases, slopes = [], []
    levels, pulls, prices = [top], [multipliers.dot(held.rows)], [multipliers.dot(held.heights)]
    for stride in walk.move(goal.target, 0.0):
        if stride.stop < stride.start:
            multipliers = stride.multipliers[0] + stride.stop * stride.multipliers[1]
            if held.basis.strained:
                pull = goal.target - stride.points[0] - stride.stop * stride.points[1]
                multipliers += held.multipliers_of(pull - multipliers.dot(held.rows))
            multipliers = held.legal(multipliers)
            bases.append(stride.points[0].copy())
            slopes.append(stride.points[1] / top)
            levels.append(stride.stop * top)
            pulls.append(multipliers.dot(held.rows))
            prices.append(multipliers.dot(held.heights))
    return Segments(goal, *map(np.array, (bases, slopes, levels, pulls, prices)))
