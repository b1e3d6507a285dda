"""Choosing one rule of a path: assess a grid of places, and close in on where the target binds."""

from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.assess.lineup import Entry
from fairstakes.choose.judge import ROUNDING, SLIGHT, Candidate, Judge

Reason = Literal["met", "no gap", "chance", "blocked", "inaccurate", "thin", "unreachable", "picked"]

# Into how many parts each round cuts the bracket. Sampling error dwarfs what a second round would add.
_ROUNDS_WITH_CONFIDENCE, _ROUNDS_AT_FACE_VALUE = (24,), (32,) * 4


class Path(Protocol):
    @property
    def places(self) -> Floats:
        """A grid, rising from the least changed rule to the fairest."""

    def entries(self, places: Floats) -> list[Entry]: ...


@dataclass(frozen=True)
class Selection:
    # Every rule that was assessed, from the least changed to the fairest.
    candidates: list[Candidate]
    chosen: Candidate
    reason: Reason
    # The baseline as it decides, and the unconstrained rule.
    baseline: Candidate
    unconstrained: Candidate


def select(judge: Judge, path: Path, kept: Entry | None) -> Selection:
    """`kept` is the baseline, where it can stay in use. It comes first, before the path's own rules."""
    places = path.places.tolist()
    entries = dict(zip(places, path.entries(path.places), strict=True))
    if judge.request.target.budget is not None:
        entries |= _last_affordable(judge, path, entries)
    ordered = {**({-np.inf: kept} if kept else {}), **dict(sorted(entries.items()))}
    anchors = [judge.anchors[0], judge.unconstrained]
    *candidates, shown, unconstrained = judge.candidates(
        [*ordered.values(), *anchors], [*ordered, np.nan, np.nan]
    )
    if judge.request.target.budget is None:
        chosen, reason = _least_loss(judge, path, candidates)
    else:
        chosen, reason = _fairest(judge, candidates)
    candidates = sorted(dict.fromkeys([*candidates, chosen]), key=lambda each: each.place)
    return Selection(candidates, chosen, reason, shown, unconstrained)


def _last_affordable(judge: Judge, path: Path, entries: dict[float, Entry]) -> dict[float, Entry]:
    """The place, between two of the grid's, at which the budget runs out."""
    places = list(entries)
    within = [at for at, entry in enumerate(entries.values()) if judge.affordable(entry)]
    if not within or within[-1] + 1 == len(places):
        return {}
    found: dict[float, Entry] = {}
    start, end = places[within[-1] : within[-1] + 2]
    good, bad = 0, (parts := int(np.prod(_rounds(judge))))
    while bad - good > 1:
        middle = (good + bad) // 2
        place = start + (end - start) * middle / parts
        (entry,) = path.entries(np.array([place]))
        if judge.affordable(entry):
            good, found = middle, {place: entry}
        else:
            bad = middle
    return found


def _fairest(judge: Judge, candidates: list[Candidate]) -> tuple[Candidate, Reason]:
    first, *_ = allowed = [each for each in candidates if each is candidates[0] or judge.allowed(each)]
    affordable = [each for each in allowed if judge.meets(each)]
    if not affordable:
        return min(allowed, key=lambda each: judge.losses.at_most(each.assessment.entry)), "inaccurate"
    if not judge.disparities:
        return affordable[0], "chance" if judge.clear.any_gap else "no gap"
    best = min(affordable, key=lambda each: round(float(np.sum(np.maximum(each.shares, 0) ** 2)) / ROUNDING))
    if affordable[0] is not first or best.shares.min() < 1 - (
        ROUNDING if judge.request.is_the_papers else SLIGHT
    ):
        return best, "met"
    as_accurate = any(judge.meets(each) for each in candidates[1:]) or judge.affordable(judge.unconstrained)
    return first, "blocked" if as_accurate else "inaccurate"


def _least_loss(judge: Judge, path: Path, candidates: list[Candidate]) -> tuple[Candidate, Reason]:
    allowed = [each for each in candidates if each is candidates[0] or judge.allowed(each)]
    shortfalls = np.array([judge.shortfall(each) for each in allowed])
    if np.isneginf(shortfalls).all():
        return allowed[0], "chance" if judge.clear.any_gap else "no gap"
    if shortfalls.min() > 0:
        at_face_value = np.array([judge.shortfall(each, face_value=True) for each in allowed])
        nearest = shortfalls if np.isfinite(shortfalls.min()) else np.maximum(at_face_value, 0)
        # The last sliver of a target that is out of reach would cost the most.
        chosen = allowed[int(np.argmax(nearest <= nearest.min() + SLIGHT / 4 * (nearest.min() > 0)))]
        return chosen, _why_missed(judge, allowed)

    chosen = allowed[int(np.argmax(shortfalls <= 0))]
    position = candidates.index(chosen)
    bad = candidates[position - 1].place if position else -np.inf
    for parts in _rounds(judge) if np.isfinite(bad) else ():
        places = np.linspace(bad, chosen.place, parts + 1)[1:-1]
        for candidate in reversed(judge.candidates(path.entries(places), places.tolist())):
            if judge.shortfall(candidate) > 0:
                bad = candidate.place
                break
            chosen = candidate if judge.allowed(candidate) else chosen
    return chosen, "met" if judge.meets(chosen) else _why_missed(judge, [chosen])


def _why_missed(judge: Judge, candidates: list[Candidate]) -> Reason:
    reached = any(judge.shortfall(each, every_pair=True, face_value=True) <= 0 for each in candidates)
    return "thin" if reached else "unreachable"


def _rounds(judge: Judge) -> tuple[int, ...]:
    if not judge.request.is_the_papers:
        return (8,) if judge.request.target.confidence else (12, 12)
    return _ROUNDS_WITH_CONFIDENCE if judge.request.target.confidence else _ROUNDS_AT_FACE_VALUE
