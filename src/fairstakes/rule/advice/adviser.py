"""The cheapest plan for each refused person.

A round of the search chooses a piece of each term under a separable cost, then finds the best moves within
those pieces under the true cost. With no causes and no steps on linear terms, one round is exact. Further
rounds put linear terms on whole steps, the coarsest first, and with causes they centre the separable cost on
the last plan.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fairstakes.arrays import Bools, Floats
from fairstakes.rule.advice.box_qp import cheapest_moves
from fairstakes.rule.advice.knapsack import choose_pieces
from fairstakes.rule.advice.pieces import Bins, Lines, Pieces
from fairstakes.rule.advice.plans import Plans, Trial
from fairstakes.rule.advice.prices import Prices
from fairstakes.rule.advice.room import Room, Scales
from fairstakes.rule.levers import Lever
from fairstakes.rule.model import Rule
from fairstakes.rule.terms import Binned, Categorical, Linear

# In each round, steps of at least so many standard deviations are kept whole.
_COARSE = (np.inf, 0.3, 0.02, 0.0)
# The steps that are tried on either side of a fractional move: more where they cover much of the range.
_WINDOW, _WIDE_WINDOW = 3, 12
_ROUNDS_WITH_CAUSES, _TRIES_WITH_FIXED_EFFECTS = 3, 2
# People are taken in batches of about this many pieces, which keeps memory flat.
_BATCH_PIECES = 2**18


class Adviser:
    """Plans for the people whom a rule refuses.

    Attributes
    ----------
    features
        The features that a plan can change.
    tied
        Those that are left alone because they cannot be set one by one, such as `age` and `age * age`.
    work
        About how many pieces are weighed for each person.
    """

    def __init__(self, rule: Rule, levers: Mapping[str, Lever]) -> None:
        self._rule, self.tied = rule, _tied(rule)
        numeric = (name for name, term in rule.features.items() if not isinstance(term, Categorical))
        usable = (name for name in numeric if name in levers and name not in self.tied)
        self._prices = Prices({name: levers[name] for name in usable if levers[name].standard_deviation})
        self.features = self._prices.features
        self._terms = terms = [rule.features[name] for name in self.features]
        self._scales = scales = Scales([levers[name] for name in self.features], terms)

        self._lines = {at: term for at, term in enumerate(terms) if isinstance(term, Linear)}
        # Terms with about as many bins share their arrays.
        by_size: dict[int, dict[int, Binned]] = {}
        for at, term in enumerate(terms):
            if isinstance(term, Binned):
                by_size.setdefault(len(term.cuts) // 4, {})[at] = term
        self._bins = [Bins(some, scales.direction[:, 0]) for some in by_size.values()]
        self._pieces = (
            16 + sum(len(term.cell_points) for term in terms) + 4 * len(self._lines) + self._prices.linked**2
        )

        # Approval is strictly above the cut-off, and must survive the rounding of values that have no step.
        size = (
            abs(rule.cut_off) + abs(rule.base) + sum(max(map(abs, term.ordinary_points())) for term in terms)
        )
        self._margin = (
            1e-11 * size + np.abs(scales.slope * np.where(scales.stepped, 2e-5, 0.51) * scales.unit).sum()
        )
        steps = np.where(scales.stepped & ~self._prices.fixed, scales.unit / scales.deviation, -1)[:, 0]
        counts = ((scales.highest - scales.lowest) / scales.unit)[:, 0]
        self._windows = np.where(
            (counts > _WINDOW) & (counts < 4 * _WIDE_WINDOW), _WIDE_WINDOW, _WINDOW
        ).tolist()
        # For each round, the linear terms that are on whole steps.
        rounds = (frozenset(at for at in self._lines if steps[at] >= least) for least in _COARSE)
        self._rounds = list(dict.fromkeys(rounds))
        if self._prices.linked and (self._bins or any(term.clip for term in self._lines.values())):
            self._rounds[:1] *= _ROUNDS_WITH_CAUSES
        self.work = (
            self._pieces
            * len(self._rounds)
            * (1 + _TRIES_WITH_FIXED_EFFECTS * bool(self._prices.fixed.any()))
        )

    def plans(self, values: Mapping[str, Floats], scored: Bools | None = None) -> Plans:
        """Plans for the rows that the rule refuses, of those `scored`."""
        scores = self._rule.scores(values)
        rows = np.flatnonzero((scores <= self._rule.cut_off) & (True if scored is None else scored))
        now = np.array([values[name][rows] for name in self.features]).reshape(len(self.features), len(rows))
        plans = Plans(rows, np.zeros(len(rows), dtype=bool), now, now.copy(), np.zeros_like(now))
        size = max(_BATCH_PIECES // self._pieces, 128)
        for start in range(0, len(rows) if self.features else 0, size):
            some = plans[start : start + size]
            own = {name: values[name][some.rows] for name in self._rule.features}
            trial = Trial(self._rule, self._prices, own, self._scales.room(some.now), some)
            self._search(trial, self._rule.cut_off - scores[some.rows] + self._margin)
        return plans

    def costs(self, now: Floats, needed: Floats) -> Floats:
        """The cost of the direct effort on each feature, for any plans."""
        room = self._scales.room(now)
        return self._prices.costs(np.where(room.ordinary, room.moves(needed), 0.0), room.ordinary)

    def _search(self, trial: Trial, need: Floats) -> None:
        room, fixed = trial.room, self._prices.fixed
        moves, hopeful = self._run_rounds(trial, replace(room, limits=self._prices.limits(*room.reach)), need)
        # Those rounds moved a fixed feature as if it took effort of its own. These take its spill-over as it comes.
        held, spilt = (
            replace(room, limits=(np.where(fixed, 0, -np.inf), np.where(fixed, 0, np.inf))),
            0 * need,
        )
        for _ in range(_TRIES_WITH_FIXED_EFFECTS if fixed.any() else 0):
            moves, _ = self._run_rounds(trial, held, need - spilt, unbounded=fixed)
            gains = self._earned(trial.needed(moves)) - self._earned(trial.plans.now)
            spilt = (gains * fixed).sum(axis=0)
        # The pieces know nothing of codes, nor of the whole steps of spill-over.
        if len(people := np.flatnonzero(hopeful & ~trial.plans.found)):
            trial.push_further(moves, people)

    def _run_rounds(
        self, trial: Trial, room: Room, need: Floats, unbounded: Bools | bool = False
    ) -> tuple[Floats, Bools]:
        """Offer each round's moves. Returns the last, and for whom some pieces gained enough."""
        prices, earned = self._prices, self._earned(trial.plans.now)
        bins, coupled = [some.pieces(room, earned) for some in self._bins], prices.hessians(room.ordinary)
        pinned, unbounded = self._scales.stepped & ~prices.fixed, unbounded & room.ordinary
        moves = centre = still = np.zeros_like(room.now)
        curvature, hopeful = prices.free_curvature, np.zeros(len(need), dtype=bool)
        for whole in self._rounds:
            box, possible = choose_pieces(
                [*bins, *self._linear_pieces(whole, moves, room)], need, curvature, centre
            )
            box = box.with_ends(unbounded, -np.inf, np.inf)
            tried = cheapest_moves(box, need, prices.free_curvature, still, coupled)
            trial.offer(tried)
            if pinned[: prices.linked].any():
                # Rounding to steps changes the spill-over, so the other features are solved again.
                rounded = room.moves(room.values(tried))
                trial.offer(
                    cheapest_moves(
                        box.with_ends(pinned, rounded, rounded), need, prices.free_curvature, still, coupled
                    )
                )
            moves = np.where(possible & prices.leaves_fixed_alone(tried, room.ordinary), tried, moves)
            hopeful, curvature = hopeful | possible, prices.held_curvature
            centre = moves - prices.gradient(moves, room.ordinary) / curvature
        return moves, hopeful

    def _earned(self, values: Floats) -> Floats:
        return np.array([term.earned(row) for term, row in zip(self._terms, values, strict=True)])

    def _linear_pieces(self, whole: frozenset[int], moves: Floats, room: Room) -> list[Pieces]:
        pieces, deviations = [], self._scales.deviation
        for window in sorted({self._windows[at] for at in whole}):
            terms = {
                at: term for at, term in self._lines.items() if at in whole and self._windows[at] == window
            }
            pieces.append(Lines(terms, deviations).steps_near(moves, room, window))
        if terms := {at: term for at, term in self._lines.items() if at not in whole}:
            pieces.append(Lines(terms, deviations).pieces(room, self._prices.linked))
        return pieces


def _tied(rule: Rule) -> list[str]:
    """A feature can be set if it reads a column that no other does, apart from others that can be set."""
    columns = {
        name: {c.casefold() for c in term.types or [term.value]} for name, term in rule.features.items()
    }
    while True:
        readers = Counter(column for read in columns.values() for column in read)
        tied = {name: read for name, read in columns.items() if all(readers[column] > 1 for column in read)}
        if len(tied) == len(columns):
            return list(tied)
        columns = tied
