"""The cheapest plan for each refused person.

A round of the search chooses a piece of each term under a separable cost, then finds the best moves within
those pieces under the true cost. With no causes and no steps on linear terms, one round is exact. Further
rounds put linear terms on whole steps, the coarsest first, and with causes they centre the separable cost on
the last plan. A plan counts only once the rule itself has approved it.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fairstakes.arrays import Bools, Floats, Ints
from fairstakes.rule.advice.box_qp import Box, cheapest_moves
from fairstakes.rule.advice.knapsack import choose_pieces
from fairstakes.rule.advice.pieces import Bins, Lines, Pieces
from fairstakes.rule.advice.prices import Prices
from fairstakes.rule.advice.room import Room, Scales
from fairstakes.rule.levers import Lever
from fairstakes.rule.model import Rule
from fairstakes.rule.terms import Binned, Categorical, Linear

# In each round, steps of at least so many standard deviations are kept whole.
_COARSE = (np.inf, 0.3, 0.02, 0.0)
_ROUNDS_WITH_CAUSES = 3
# People are taken in batches of about this many pieces, which keeps memory flat.
_BATCH_PIECES = 2**18


@dataclass(frozen=True, eq=False)
class Plans:
    """A plan for each refused row. `now`, `needed` and `costs` are (`Adviser.features`, `rows`)."""

    rows: Ints
    # False where there is no way. `needed` is then `now`.
    found: Bools
    now: Floats
    needed: Floats
    costs: Floats

    @property
    def changed(self) -> Bools:
        changed: Bools = np.abs(self.needed - self.now) > 0
        return changed


class Adviser:
    def __init__(self, rule: Rule, levers: Mapping[str, Lever]) -> None:
        """`features` are those that a plan can change. `tied` are those left alone for sharing their columns."""
        self._rule, self.tied = rule, _tied(rule)
        usable = {
            name: levers[name]
            for name, term in rule.features.items()
            if name in levers and levers[name].standard_deviation and not isinstance(term, Categorical)
        }
        self._prices = Prices({name: lever for name, lever in usable.items() if name not in self.tied})
        self.features = self._prices.features
        self._scales = scales = Scales([levers[name] for name in self.features])
        self._terms = terms = [rule.features[name] for name in self.features]
        binned = {at: term for at, term in enumerate(terms) if isinstance(term, Binned)}
        sizes = {at: (len(term.points) + 3) // 4 for at, term in binned.items()}
        self._bins = [
            Bins({at: term for at, term in binned.items() if sizes[at] == size}, scales.direction[:, 0])
            for size in sorted(set(sizes.values()))
        ]
        self._lines = {at: term for at, term in enumerate(terms) if isinstance(term, Linear)}
        slopes = np.array([term.slope if isinstance(term, Linear) else 0.0 for term in terms])[:, None]
        self._rounding = np.sign(slopes) * scales.stepped
        # Approval is strictly above the cut-off, and must survive the rounding of values that have no step.
        size = (
            abs(rule.cut_off) + abs(rule.base) + sum(np.abs(term.ordinary_points()).max() for term in terms)
        )
        self._margin = (
            1e-12 * size + np.abs(slopes * np.where(scales.stepped, 1e-4, 0.51) * scales.unit).sum()
        )
        steps = np.where(scales.stepped & ~self._prices.fixed, scales.unit / scales.deviation, -1)[:, 0]
        self._rounds = list(
            dict.fromkeys(frozenset(at for at in self._lines if steps[at] >= s) for s in _COARSE)
        )
        if self._prices.linked and (binned or any(term.clip for term in self._lines.values())):
            self._rounds[:0] = self._rounds[:1] * (_ROUNDS_WITH_CAUSES - 1)
        pieces = sum(len(term.points) for term in binned.values()) + 8 * len(self._lines)
        self.work = pieces + self._prices.linked**2 + 16

    def plans(self, values: Mapping[str, Floats], scored: Bools | None = None) -> Plans:
        """Plans for the rows that the rule refuses, of those `scored`."""
        scores = self._rule.scores(values)
        rows = np.flatnonzero((scores <= self._rule.cut_off) & (True if scored is None else scored))
        now = np.array([values[name][rows] for name in self.features]).reshape(len(self.features), len(rows))
        plans = Plans(rows, np.zeros(len(rows), dtype=bool), now, now.copy(), np.zeros_like(now))
        size = max(_BATCH_PIECES // self.work, 256)
        for start in range(0, len(rows) if self.features else 0, size):
            batch = slice(start, start + size)
            own = {name: values[name][rows[batch]] for name in self._rule.features}
            view = Plans(*(part[..., batch] for part in vars(plans).values()))
            self._search(view, own, self._rule.cut_off - scores[rows[batch]] + self._margin)
        return plans

    def _search(self, plans: Plans, values: Mapping[str, Floats], need: Floats) -> None:
        prices, ordinary = self._prices, np.isfinite(plans.now) & ~self._codes(plans.now)
        room = Room(self._scales, np.where(ordinary, plans.now, 0.0), ordinary)
        earned = np.array([term.earned(now) for term, now in zip(self._terms, plans.now, strict=True)])
        bins, coupled = [some.pieces(room, earned) for some in self._bins], prices.hessians(ordinary)
        moves = centre = np.zeros_like(room.now)
        curvature, hopeful = prices.free_curvature, None
        for whole in self._rounds:
            box, possible = choose_pieces(
                [*bins, *self._linear_pieces(whole, moves, room)], need, curvature, centre
            )
            hopeful = possible if hopeful is None else hopeful
            tried = cheapest_moves(box, need, prices.free_curvature, 0 * centre, coupled)
            self._offer(plans, values, room, tried)
            if coupled is not None and self._scales.stepped[: prices.linked].any():
                self._offer(plans, values, room, self._around_steps(box, need, tried, room, coupled))
            forced = np.abs(prices.efforts(tried, ordinary) * prices.fixed).max(axis=0) > 1e-6
            moves = np.where(possible & ~forced, tried, moves)
            curvature = prices.held_curvature
            centre = moves - prices.gradient(moves, ordinary) / curvature
        if len(people := np.flatnonzero(hopeful & ~plans.found)):
            self._push_further(plans, values, room, moves, people)

    def _linear_pieces(self, whole: frozenset[int], moves: Floats, room: Room) -> list[Pieces]:
        pieces, deviations = [], self._scales.deviation
        if terms := {at: term for at, term in self._lines.items() if at in whole}:
            pieces.append(Lines(terms, deviations).steps_near(moves, room))
        if terms := {at: term for at, term in self._lines.items() if at not in whole}:
            pieces.append(Lines(terms, deviations).pieces(room, self._prices.linked))
        return pieces

    def _around_steps(self, box: Box, need: Floats, moves: Floats, room: Room, coupled: Floats) -> Floats:
        """The best moves of the other features, once those that have steps are rounded."""
        rounded, pinned = (
            room.moves(room.values(moves, self._rounding)),
            self._scales.stepped & ~self._prices.fixed,
        )
        lowest, highest = np.where(pinned, rounded, [box.lowest, box.highest])
        box = Box(lowest, highest, box.slopes, box.intercepts)
        return cheapest_moves(box, need, self._prices.free_curvature, 0 * moves, coupled)

    def _push_further(
        self, plans: Plans, values: Mapping[str, Floats], room: Room, moves: Floats, people: Ints
    ) -> None:
        """Where spill-over onto a fixed feature or a code spoilt every plan, try more of the same, then of all."""
        room, moves = room[people], moves[:, people]
        values = {name: column[people] for name, column in values.items()}
        some = Plans(*(part[..., people] for part in vars(plans).values()))
        ends = np.where(self._scales.direction > 0, room.reach[1], room.reach[0])
        for share in 4.0 ** np.arange(-5, 1):
            for which in (moves != 0, True):
                self._offer(some, values, room, moves + share * which * (ends - moves))
        plans.found[people], plans.needed[:, people], plans.costs[:, people] = (
            some.found,
            some.needed,
            some.costs,
        )

    def _offer(self, plans: Plans, values: Mapping[str, Floats], room: Room, moves: Floats) -> None:
        """Keep these moves for whoever they get approved more cheaply than their plan so far."""
        prices, scales = self._prices, self._scales
        needed = room.values(moves, self._rounding)
        # A value that is a code would be scored as one, so the next is taken.
        for _ in range(max(len(term.special) for term in self._terms)):
            if not (codes := self._codes(needed) & room.ordinary).any():
                break
            further = room.values(room.moves(needed + scales.direction * scales.unit), self._rounding)
            needed = np.where(codes, further, needed)
        for _ in range(prices.fixed.sum()):
            spilt = prices.spill_over(room.moves(needed))
            # Only whole steps count.
            earlier, needed = (
                needed,
                np.where(prices.fixed, room.values(spilt, -np.sign(spilt) * scales.stepped), needed),
            )
            if (earlier == needed).all():
                break
        costs = prices.costs(room.moves(needed), room.ordinary)
        lands_on_code = (self._codes(needed) & room.ordinary).any(axis=0)
        needed = np.where(room.ordinary, needed, plans.now)
        approved = (
            self._rule.scores({**values, **dict(zip(self.features, needed, strict=True))})
            > self._rule.cut_off
        )
        better = approved & ~lands_on_code & (~plans.found | (costs.sum(axis=0) < plans.costs.sum(axis=0)))
        plans.found[better] = True
        np.copyto(plans.needed, needed, where=better)
        np.copyto(plans.costs, costs, where=better)

    def _codes(self, values: Floats) -> Bools:
        codes = np.zeros(values.shape, dtype=bool)
        for at, term in enumerate(self._terms):
            for code in term.special:
                codes[at] |= values[at] == code
        return codes


def _tied(rule: Rule) -> list[str]:
    """The features that cannot be set one by one, such as `age` and `age * age`.

    A feature can be set if it reads a column that no other does, apart from others that can be set.
    """
    columns = {
        name: {c.casefold() for c in term.types or [term.value]} for name, term in rule.features.items()
    }
    while True:
        readers = Counter(column for read in columns.values() for column in read)
        tied = {name: read for name, read in columns.items() if all(readers[column] > 1 for column in read)}
        if len(tied) == len(columns):
            return list(tied)
        columns = tied
