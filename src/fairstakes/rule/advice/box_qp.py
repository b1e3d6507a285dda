"""Many small quadratic programs at once, one for each person:

    minimise Σ curvature · (m − centre)² / 2    subject to    lowest ≤ m ≤ highest,  slopes · m ≥ need.

Once it is known which moves sit on a bound, the rest are linear in the multiplier of the last constraint,
which then has a closed form. Block principal pivoting finds those bounds, usually in under five rounds.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fairstakes.arrays import Bools, Floats, Ints

# Changing every wrong bound at once can cycle. Changing only the first cannot, so later rounds do that.
_BLOCK_ROUNDS, _ROUNDS = 12, 200
_ROUNDING = 1e-11


@dataclass(frozen=True, eq=False)
class Box:
    """Intervals of moves, over each of which a move `m` gains `intercepts + slopes · m` points."""

    lowest: Floats
    highest: Floats
    slopes: Floats
    intercepts: Floats

    def gains(self, moves: Floats) -> Floats:
        return self.intercepts + self.slopes * moves

    def with_ends(self, where: Bools, lowest: Floats | float, highest: Floats | float) -> "Box":
        """The same with other ends in some places. A sloped interval with no ends becomes flat."""
        lowest, highest = np.where(where, lowest, self.lowest), np.where(where, highest, self.highest)
        return Box(lowest, highest, self.slopes * np.isfinite(lowest), self.intercepts)

    @property
    def parts(self) -> tuple[Floats, Floats, Floats, Floats]:
        return self.lowest, self.highest, self.slopes, self.intercepts

    def __getitem__(self, index: Any) -> "Box":
        return Box(*(part[index] for part in self.parts))


def cheapest_moves(
    box: Box, need: Floats, curvature: Floats, centre: Floats, coupled: Floats | None = None
) -> Floats:
    """The solutions, (features, people). Where the need cannot be met, the moves that gain the most.

    `curvature` is a column. `coupled`, (people, k, k), replaces it for the first k features, centred on 0.
    """
    need = need - box.intercepts.sum(axis=0)
    sides = np.where(
        (box.highest <= centre) & (box.slopes >= 0), 1, -1 * ((box.lowest >= centre) & (box.slopes <= 0))
    )
    sides[box.lowest >= box.highest] = -1
    solved, people = np.empty_like(centre), np.arange(len(need))
    for rounds in range(_ROUNDS):
        moves, pull = _solve_on(sides, box, need, curvature, centre, coupled)
        solved[:, people] = np.clip(moves, box.lowest, box.highest)
        below, above = moves < box.lowest - _ROUNDING, moves > box.highest + _ROUNDING
        wrong = below | above | ((sides * pull < -_ROUNDING) & (box.lowest < box.highest))
        if rounds >= _BLOCK_ROUNDS:
            wrong &= wrong.cumsum(axis=0) == 1
        sides = np.where(wrong, 1 * above - below, sides)
        if not (left := wrong.any(axis=0)).any():
            break
        people, need = people[left], need[left]
        box, sides, centre = box[:, left], sides[:, left], centre[:, left]
        coupled = None if coupled is None else coupled[left]
    return solved


def _solve_on(
    sides: Ints, box: Box, need: Floats, curvature: Floats, centre: Floats, coupled: Floats | None
) -> tuple[Floats, Floats]:
    """The best moves with some held on a bound (side −1 or 1), and the pull on each towards higher values."""
    free: Bools = sides == 0
    start = np.where(free, centre, np.where(sides < 0, box.lowest, box.highest))
    direction = np.where(free, box.slopes / curvature, 0.0)
    if coupled is not None:
        size = coupled.shape[1]
        matrices = np.where(free[:size].T[:, :, None], coupled, np.eye(size))
        sides_of_equations = np.stack([start[:size].T, (box.slopes * free)[:size].T], axis=-1)
        found = np.linalg.solve(matrices, sides_of_equations).T
        start[:size], direction[:size] = np.where(free[:size], found, [start[:size], direction[:size]])
    # With nothing free to move, this makes the multiplier huge, which frees whatever can gain.
    least = 1e-14 * (box.slopes**2 / curvature).sum(axis=0) + 1e-100
    short = np.maximum(need - (box.slopes * start).sum(axis=0), 0)
    multiplier = short / np.maximum((box.slopes * direction).sum(axis=0), least)
    moves = start + multiplier * direction
    gradient = curvature * (moves - centre)
    if coupled is not None:
        gradient[:size] = np.einsum("pij,jp->ip", coupled, moves[:size])
    return moves, multiplier * box.slopes - gradient
