"""Projection onto a polyhedron, by following the answer as the target and the bounds move in a straight line.

While the active set stays the same, the projection and its multipliers are linear in the share of the move
that remains: `end + remaining·drift`. Each piece of the path stops where the first slack or multiplier
reaches zero, and a pivot then changes one constraint. Only active pairs are watched entry by entry. The
others are checked at the piece's end, which is enough because a gap is convex along a line.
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
from fairstakes.solvers.active_set import FACE, FIRST_ROW, ActiveSet, Entering, LinearLimits
from fairstakes.solvers.frontier_problem import ROUNDING, TINY, VANISHED, lengths

# Updates let rounding error into the basis, so it is factored afresh this often.
REFACTOR_EVERY = 200
# A pivot updates the line by rank one. It is worked out afresh once in every `features / this` pivots.
FEATURES_PER_UPDATE = 16
# This many pivots in a row without moving, and two more for each feature, are a cycle.
MOST_STALLS = 200
# Paths take up to about 20 pivots a feature.
PIVOTS_PER_FEATURE = 1000
# What the noise is multiplied by after each cycle.
NOISE_STEPS = (100, 10, 10, 10)
T = TypeVar("T")
# A constraint that enters the active set, or a call that releases one.
Pivot = Entering | Callable[[], None]


@dataclass(frozen=True, eq=False)
class Line:
    """The answer under one active set. Row 0 of each array is its value at the move's end, and row 1 its drift."""

    points: Floats
    multipliers: Floats
    # The points' images under each map.
    efforts: Floats


class Homotopy:
    def __init__(self, limits: LinearLimits, bounds: Floats) -> None:
        """Start from a target of zero, which is its own projection."""
        self.active = ActiveSet(limits)
        self.target, self.bounds = np.zeros(limits.maps.shape[2]), bounds

    def project(self, target: Floats, bounds: Floats) -> tuple[Floats, Floats]:
        """The nearest point to the target, and the active constraints' multipliers."""
        ((line, _, _),) = deque(self.move(target, bounds), maxlen=1)
        return line.points[0], self.active.clipped(line.multipliers[0])

    def move(self, target: Floats, bounds: Floats) -> Iterator[tuple[Line, float, float]]:
        """Yield each piece while it is active: its line, and the share that remains at its start and stop."""
        active, basis, dimension = self.active, self.active.basis, len(target)
        self._targets = np.array([target, self.target - target])
        self._bounds = np.array([bounds, self.bounds - bounds])
        self.target, self.bounds, self._size = target, bounds, math.sqrt(target.dot(target))
        # A point far shorter than the target still carries the target's rounding error.
        self._shortest = max(
            float(lengths(target if active.frame is None else active.frame @ target)) / 100, TINY
        )
        line, remaining, stalls, updates = self._solve(), 1.0, 0, 0
        for pivots in range(1, PIVOTS_PER_FEATURE * dimension):
            start, count, simple = remaining, len(basis.extended), not basis.ill_conditioned
            for remaining, pivot in self._events(line, start):
                yield line, start, remaining
                if pivot is None:
                    return
                if not isinstance(pivot, Entering):
                    pivot()
                    break
                if active.add(pivot):
                    break
                multipliers = line.multipliers[0] + remaining * line.multipliers[1]
                if bounds.any() and active.exchange(pivot, multipliers, bounds):
                    simple = False
                    break
                # Otherwise the constraint is broken only by rounding, and is passed over.
                start = remaining
            stalls = 0 if remaining < start * (1 - 1e-6) else stalls + 1
            if stalls > MOST_STALLS + 2 * dimension:
                break
            change, updates = len(basis.extended) - count, updates + 1
            if pivots % REFACTOR_EVERY == 0:
                active.refactor(active.frame)
            elif (
                abs(change) == 1
                and updates < dimension // FEATURES_PER_UPDATE
                and simple
                and not basis.ill_conditioned
            ):
                line = self._update(line, basis.store[min(count, count + change)], change)
                # Updates leave too much rounding error in a short point, unless it is known to be zero.
                length = lengths(line.points[0])
                if length > self._shortest:
                    continue
                if not bounds.any() and length < VANISHED * self._size:
                    line.points[0] = line.efforts[0] = 0.0
                    continue
            line, updates = self._solve(), 0
        raise SolverError("The path cycles among tied constraints. Remove duplicated features or groups.")

    def _solve(self) -> Line:
        """The line under the present active set."""
        active, basis, dimension = self.active, self.active.basis, len(self.target)
        state = basis.reject(basis.reject(np.concatenate([self._targets, np.zeros((2, dimension))], axis=1)))
        rest = state[0, :dimension]
        if not self.bounds.any() and rest.dot(rest) < (VANISHED * self._size) ** 2:
            rest[:] = 0.0
        heights = np.matvec(basis.extended[:, dimension:], self._bounds.take(active.bound_positions, axis=1))
        state += np.vecmat(heights, basis.extended)
        points, efforts = self._images(state[:, :dimension])
        return Line(points, -state[:, dimension:], efforts)

    def _update(self, line: Line, vector: Floats, change: int) -> Line:
        """The line after this vector of the basis has entered it (+1) or left it (−1)."""
        axis, slots = vector[: len(self.target)], vector[len(self.target) :]
        bounds = self._bounds.take(self.active.bound_positions, axis=1)
        amounts = change * (bounds.dot(slots) - self._targets.dot(axis))[:, None]
        point, efforts = self._images(axis)
        multipliers = (line.multipliers - amounts * slots) * (self.active.sizes > 0)
        return Line(line.points + amounts * point, multipliers, line.efforts + amounts[:, None] * efforts)

    def _images(self, framed: Floats) -> tuple[Floats, Floats]:
        """Points in their own coordinates, and their images under each map."""
        maps, frame = self.active.limits.maps, self.active.frame
        points = framed if frame is None else np.matvec(frame, framed)
        efforts = np.matvec(maps.reshape(-1, maps.shape[2]), points)
        return points, efforts.reshape(points.shape[:-1] + maps.shape[:2])

    def _events(self, line: Line, now: float) -> Iterator[tuple[float, Pivot | None]]:
        """The pivots that the rest of the move calls for, earliest first, and then its end."""
        active, limits, multipliers = self.active, self.active.limits, line.multipliers
        faces = active.is_face.nonzero()[0]
        pairs = active.positions[faces]
        first, second = active.pairs[:, pairs]
        length = max(math.sqrt(line.points[0].dot(line.points[0])), self._shortest)
        # Each slack is in units of its own rounding error.
        sizes = active.sizes / max(10 * ROUNDING * self._size, TINY)
        signs = active.signs[faces] * (1 / limits.entry_noise / length)
        slacks = np.concatenate(
            [
                multipliers * sizes,
                (2 * multipliers.take(active.owners, axis=1) - multipliers) * (sizes * active.is_kink),
                (self._bounds[:, FIRST_ROW:] - np.matvec(limits.rows, line.points)) / (ROUNDING * length),
                ((line.efforts.take(first, axis=1) - line.efforts.take(second, axis=1)) * signs).reshape(
                    2, -1
                ),
            ],
            axis=1,
        )
        broken = (slacks[0] < -1).nonzero()[0]
        ends, drifts = slacks.take(broken, axis=1)
        stops = now * ends / (ends - np.maximum(ends + now * drifts, 0.0))
        while True:
            earliest = int(stops.argmax()) if len(stops) else None
            stop = 0.0 if earliest is None else stops.item(earliest)
            if crossing := self._crossing(line.efforts, pairs, stop, now, length):
                stop, pair, cut = crossing
                yield stop, active.face(pair, cut)
                pairs = np.append(pairs, pair)
            elif earliest is not None and stop > 0:
                yield stop, self._pivot(broken.item(earliest), faces)
                stops[earliest] = 0.0
            else:
                yield 0.0, None

    def _pivot(self, slack: int, faces: Ints) -> Pivot:
        active, slots, rows = self.active, len(self.active.sizes), len(self.active.limits.rows)
        if slack < slots:
            return partial(active.release, slack)
        if slack < 2 * slots:
            return partial(active.flip, slack - slots)
        if slack < 2 * slots + rows:
            return active.row(slack - 2 * slots)
        face, entry = divmod(slack - 2 * slots - rows, active.limits.maps.shape[1])
        return active.kink(faces[face], entry)

    def _crossing(
        self, efforts: Floats, ignored: Ints, stop: float, now: float, length: float
    ) -> tuple[float, int, Floats] | None:
        """Where a pair first reaches the level between `now` and `stop`, by Newton's method from beyond."""
        found, pairs, levels = None, self.active.pairs, self._bounds[:, FACE]
        while len(ignored) < pairs.shape[1]:
            there = efforts[0] + stop * efforts[1]
            gaps = pdist(there, "cityblock")
            gaps[ignored] = 0.0
            pair = int(gaps.argmax())
            if (
                gaps[pair]
                <= (levels[0] + stop * levels[1]) * (1 + ROUNDING) + self.active.limits.noise * length
            ):
                break
            first, second = pairs[:, pair]
            cut = np.copysign(1.0, there[first] - there[second])
            end, drift = (levels - (efforts[:, first] - efforts[:, second]).dot(cut)).tolist()
            earlier = now * end / (end - max(end + now * drift, 0.0)) if end < 0 else 0.0
            if earlier <= stop:
                break
            stop, found = earlier, (earlier, pair, cut)
        return found


def retrying(limits: LinearLimits, work: Callable[[LinearLimits], T]) -> T:
    """Do work that follows a path, taking more for noise each time that it cycles on ties which noise has split."""
    for step in NOISE_STEPS:
        with suppress(SolverError):
            return work(limits)
        limits = replace(limits, noise=limits.noise * step)
    return work(limits)
