"""Choosing one rule on the frontier: judge a grid of tolerances, then close in on where the target binds."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.effort.frontier import Frontier
from fairstakes.fitting.confidence import Bootstrap
from fairstakes.fitting.model import at_length
from fairstakes.fitting.plan import Measure, Target

# Why the rule is the one it is: the target was met; there is no gap; the gap could be chance; only a
# sample taken at face value reaches the target; nothing on the frontier does.
Reason = Literal["met", "no gap", "chance", "thin", "unreachable"]

# Shares of the unconstrained gap. The rule turns fastest near zero, where it often vanishes.
_GRID = np.r_[np.linspace(1, 1 / 32, 32), np.geomspace(1 / 32, 1e-3, 9)[1:], 0]
# Into how many parts each round cuts the bracket. Sampling error dwarfs what a second round would add.
_ROUNDS_WITH_CONFIDENCE = (24,)
_ROUNDS_AT_FACE_VALUE = (8,) * 7
# Gaps closer than this share of the unconstrained rule's are equal.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Candidate:
    """A rule of the frontier, or from elsewhere, rescaled to the unconstrained rule's length."""

    tolerance: float
    rule: Floats
    gap: float
    # Confidence limits. At face value they are the estimates themselves.
    gap_low: float
    gap_high: float
    least_reduction: float


@dataclass(frozen=True)
class Choice:
    # From the unconstrained rule to the fairest, the chosen one among them.
    path: list[Candidate]
    position: int
    reason: Reason
    target_met: bool

    @property
    def chosen(self) -> Candidate:
        return self.path[self.position]


class Chooser:
    def __init__(self, frontier: Frontier, measure: Measure, bootstrap: Bootstrap | None) -> None:
        self._frontier, self.measure, self._bootstrap = frontier, measure, bootstrap
        self._length = float(np.linalg.norm(frontier.unconstrained))
        self._baseline = float(self._gaps(frontier.unconstrained[None])[0])
        effort = np.abs(frontier.game.effort_maps @ frontier.unconstrained).sum(axis=1).max()
        self.has_gap = bool(self._baseline > 1e-10 * effort**measure.degree)
        self._unit = self._baseline if self.has_gap else 1.0
        self._grid = self._lay_grid()

    def at_face_value(self, rules: Floats, tolerances: Floats | None = None) -> list[Candidate]:
        rules = at_length(rules, self._length)
        places = [np.nan] * len(rules) if tolerances is None else tolerances.tolist()
        return [
            Candidate(tolerance, rule, gap, gap, gap, 1 - gap / self._unit)
            for tolerance, rule, gap in zip(places, rules, self._gaps(rules).tolist(), strict=True)
        ]

    def with_limits(self, candidates: list[Candidate]) -> list[Candidate]:
        """Each call resamples afresh, so ask for many at once."""
        if not self._bootstrap:
            return candidates
        limits = self._bootstrap.limits(np.stack([candidate.rule for candidate in candidates]))
        columns = zip(limits.low.tolist(), limits.high.tolist(), limits.reduction.tolist(), strict=True)
        return [
            replace(candidate, gap_low=low, gap_high=high, least_reduction=reduction)
            for candidate, (low, high, reduction) in zip(candidates, columns, strict=True)
        ]

    def choose(self, target: Target, drop: Callable[[Floats], float], *, by_chance: bool) -> Choice:
        """`drop` gives the most that a rule loses against the unconstrained one."""
        if not self.has_gap or by_chance:
            path = self.with_limits(self._grid)
            nothing_asked = target.kind == "max_drop" or (target.kind == "reduce_by" and not self.has_gap)
            met = nothing_asked or self._shortfall(path[0], target) <= 0
            return Choice(path, 0, "chance" if by_chance else "no gap", met)
        if target.kind == "max_drop":
            fairest = self.fairest(lambda rule: drop(rule) <= target.value) or self._grid[0]
            path, position = _with(self._grid, fairest)
            return Choice(self.with_limits(path), position, "met", True)
        return self._least_loss(target)

    def fairest(self, affordable: Callable[[Floats], bool]) -> Candidate | None:
        """The rule with the least gap among those that are affordable, at face value."""
        grid = self._grid
        gaps = [round(candidate.gap / self._unit / _ROUNDING) for candidate in grid]
        best = next((at for at in np.argsort(gaps, kind="stable") if affordable(grid[at].rule)), None)
        if best is None:
            return None
        good: Candidate = grid[best]
        if best + 1 == len(grid) or gaps[best + 1] >= gaps[best]:
            return good
        refined = self._close_in(
            good, grid[best + 1], lambda candidate: affordable(candidate.rule), limited=False
        )
        return min(good, refined, key=lambda candidate: candidate.gap)

    def _least_loss(self, target: Target) -> Choice:
        grid = self.with_limits(self._grid)
        shortfalls = np.array([self._shortfall(candidate, target) for candidate in grid])
        if shortfalls.min() > 0:
            nearest = int(np.argmax(shortfalls <= shortfalls.min() + _ROUNDING))
            thin = any(self._shortfall(candidate, target) <= 0 for candidate in self._grid)
            return Choice(grid, nearest, "thin" if thin else "unreachable", False)
        if not (first := int(np.argmax(shortfalls <= 0))):
            return Choice(grid, 0, "met", True)

        chosen = self._close_in(
            grid[first],
            grid[first - 1],
            lambda candidate: self._shortfall(candidate, target) <= 0,
            limited=True,
        )
        return Choice(*_with(grid, chosen), "met", True)

    def _close_in(
        self, good: Candidate, bad: Candidate, passes: Callable[[Candidate], bool], *, limited: bool
    ) -> Candidate:
        for parts in _ROUNDS_WITH_CONFIDENCE if self._bootstrap else _ROUNDS_AT_FACE_VALUE:
            tolerances = np.linspace(good.tolerance, bad.tolerance, parts + 1)[1:-1]
            between = self.at_face_value(self._frontier.rules(tolerances), tolerances)
            for candidate in self.with_limits(between) if limited else between:
                if not passes(candidate):
                    bad = candidate
                    break
                good = candidate
        return good

    def _shortfall(self, candidate: Candidate, target: Target) -> float:
        """How far the rule is from the target, as a share of the unconstrained gap."""
        # A lower limit is no reason to ship a rule whose gap is wider than the unconstrained rule's.
        if candidate.gap > self._baseline + _ROUNDING * self._unit:
            return np.inf
        if target.kind == "tolerance":
            return (candidate.gap_high - target.value) / self._unit - _ROUNDING
        return target.value - candidate.least_reduction - _ROUNDING

    def _lay_grid(self) -> list[Candidate]:
        loosest = max(self._baseline, 0)
        if not self.has_gap:
            return self.at_face_value(self._frontier.unconstrained[None], np.array([loosest]))
        tolerances = loosest * _GRID**self.measure.degree
        rules = np.vstack([self._frontier.unconstrained, self._frontier.rules(tolerances[1:])])
        turns = np.r_[True, np.linalg.norm(np.diff(at_length(rules, 1), axis=0), axis=1) > 1e-7]
        kept = turns & (np.linalg.norm(rules, axis=1) > 1e-6 * self._length)
        return self.at_face_value(rules[kept], tolerances[kept])

    def _gaps(self, rules: Floats) -> Floats:
        game = self._frontier.game
        return self.measure.largest(game.effort_maps, rules, tuple(game.groups))


def _with(grid: list[Candidate], chosen: Candidate) -> tuple[list[Candidate], int]:
    """The grid with the chosen rule in its place, and that place."""
    looser = [candidate for candidate in grid if candidate.tolerance > chosen.tolerance]
    stricter = [candidate for candidate in grid if candidate.tolerance < chosen.tolerance]
    return [*looser, chosen, *stricter], len(looser)
