"""Choosing one rule on the frontier: judge a grid of tolerances, then close in on where the target binds."""

from collections.abc import Callable
from dataclasses import dataclass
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

_GRID = 41
_SUBDIVISIONS = 8
# Gaps closer than this share of the unconstrained rule's are equal.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Candidate:
    """A rule of the frontier, or from elsewhere, rescaled to the unconstrained rule's length."""

    tolerance: float
    rule: Floats
    gap: float
    # Confidence limits. Without confidence they are the estimates themselves.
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
        self.length = float(np.linalg.norm(frontier.unconstrained))
        self.baseline = float(self.gaps(frontier.unconstrained[None])[0])
        self.has_gap = self.baseline > self._gap_from_rounding()
        self.grid = self._lay_grid()

    def judge(self, rules: Floats, tolerances: Floats) -> list[Candidate]:
        rules = at_length(rules, self.length)
        gaps = self.gaps(rules)
        if self._bootstrap:
            limits = self._bootstrap.limits(rules)
            low, high, reduction = limits.low, limits.high, limits.reduction
        else:
            low, high, reduction = gaps, gaps, 1 - gaps / (self.baseline if self.has_gap else np.inf)
        columns = (tolerances.tolist(), rules, *(values.tolist() for values in (gaps, low, high, reduction)))
        return [Candidate(*fields) for fields in zip(*columns, strict=True)]

    def choose(self, target: Target, drop: Callable[[Floats], float], *, by_chance: bool) -> Choice:
        """`drop` gives the most that a rule loses against the unconstrained one."""
        if not self.has_gap:
            met = target.kind != "tolerance" or self._shortfall(self.grid[0], target) <= 0
            return Choice(self.grid, 0, "no gap", met)
        if by_chance:
            met = target.kind == "max_drop" or self._shortfall(self.grid[0], target) <= 0
            return Choice(self.grid, 0, "chance", met)
        if target.kind == "max_drop":
            return self._choice(self.fairest(lambda rule: drop(rule) <= target.value) or self.grid[0], "met")

        def reaches(candidate: Candidate) -> bool:
            return self._shortfall(candidate, target) <= 0

        if first := next((at for at, candidate in enumerate(self.grid) if reaches(candidate)), None):
            return self._choice(self._close_in(self.grid[first], self.grid[first - 1], reaches), "met")
        if first == 0:
            return self._choice(self.grid[0], "met")
        shortfalls = np.array([self._shortfall(candidate, target) for candidate in self.grid])
        nearest = self.grid[np.argmax(shortfalls <= shortfalls.min() + _ROUNDING)]
        wanted = target.value if target.kind == "tolerance" else (1 - target.value) * self.baseline
        at_face_value = min(candidate.gap for candidate in self.grid) <= wanted + _ROUNDING * self.baseline
        return self._choice(nearest, "thin" if self._bootstrap and at_face_value else "unreachable")

    def fairest(self, affordable: Callable[[Floats], bool]) -> Candidate | None:
        """The rule with the least gap among those that are affordable."""
        ranked = sorted(range(len(self.grid)), key=lambda at: (self._rounded(self.grid[at].gap), at))
        best = next((at for at in ranked if affordable(self.grid[at].rule)), None)
        if best is None:
            return None
        good, stricter = self.grid[best], self.grid[min(best + 1, len(self.grid) - 1)]
        if self._rounded(stricter.gap) >= self._rounded(good.gap):
            return good
        refined = self._close_in(good, stricter, lambda candidate: affordable(candidate.rule))
        return min(good, refined, key=lambda candidate: candidate.gap)

    def _close_in(self, good: Candidate, bad: Candidate, passes: Callable[[Candidate], bool]) -> Candidate:
        # Sampling error dwarfs what a third round would add.
        for _ in range(2 if self._bootstrap else 7):
            tolerances = np.linspace(good.tolerance, bad.tolerance, _SUBDIVISIONS + 1)[1:-1]
            for candidate in self.judge(self._frontier.rules(tolerances), tolerances):
                if not passes(candidate):
                    bad = candidate
                    break
                good = candidate
        return good

    def _choice(self, chosen: Candidate, reason: Reason) -> Choice:
        looser = [candidate for candidate in self.grid if candidate.tolerance > chosen.tolerance]
        stricter = [candidate for candidate in self.grid if candidate.tolerance < chosen.tolerance]
        return Choice([*looser, chosen, *stricter], len(looser), reason, reason == "met")

    def _shortfall(self, candidate: Candidate, target: Target) -> float:
        """How far the rule is from the target, as a share of the unconstrained gap."""
        if target.kind == "tolerance":
            return (candidate.gap_high - target.value) / (self.baseline if self.has_gap else 1) - _ROUNDING
        return target.value - candidate.least_reduction - _ROUNDING

    def _lay_grid(self) -> list[Candidate]:
        loosest = max(self.baseline, 0)
        if not self.has_gap:
            return self.judge(self._frontier.unconstrained[None], np.array([loosest]))
        # The rule at zero is often zero, and has no direction; the one just above shows where the path ends.
        tolerances = loosest * np.r_[np.linspace(1, 0, _GRID)[:-1], 1e-3, 0] ** self.measure.degree
        rules = np.vstack([self._frontier.unconstrained, self._frontier.rules(tolerances[1:])])
        directions = at_length(rules, 1)
        turns = np.r_[True, np.linalg.norm(np.diff(directions, axis=0), axis=1) > 1e-7]
        kept = turns & (np.linalg.norm(rules, axis=1) > 1e-6 * self.length)
        return self.judge(rules[kept], tolerances[kept])

    def gaps(self, rules: Floats) -> Floats:
        game = self._frontier.game
        return self.measure.largest(game.effort_maps, rules, tuple(game.groups))

    def _gap_from_rounding(self) -> float:
        effort = np.abs(self._frontier.game.effort_maps @ self._frontier.unconstrained).sum(axis=1).max()
        return 1e-10 * float(effort**self.measure.degree)

    def _rounded(self, gap: float) -> float:
        return round(gap / self.baseline / _ROUNDING) if self.has_gap else 0
