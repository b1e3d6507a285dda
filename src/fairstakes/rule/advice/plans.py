"""Plans, and the check that each passes before it is given: the rule itself must approve it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fairstakes.arrays import Bools, Floats, Ints
from fairstakes.rule.advice.prices import Prices
from fairstakes.rule.advice.room import Room
from fairstakes.rule.model import Rule

_HALVINGS = 14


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

    def __getitem__(self, people: slice | Ints | Bools) -> "Plans":
        return Plans(*(part[..., people] for part in vars(self).values()))


@dataclass(frozen=True, eq=False)
class Trial:
    """Some people, whose `plans` are kept at the cheapest that the rule has approved so far."""

    rule: Rule
    prices: Prices
    values: Mapping[str, Floats]
    room: Room
    plans: Plans

    def offer(self, moves: Floats) -> Bools:
        """Turn moves into allowed values, and keep those that improve on a plan. Returns who they get approved."""
        room, plans = self.room, self.plans
        needed = self.needed(moves)
        costs = self.prices.costs(np.where(room.ordinary, room.moves(needed), 0.0), room.ordinary)
        on_a_code = (room.scales.codes(needed) & room.ordinary).any(axis=0)
        scores = self.rule.scores({**self.values, **dict(zip(self.prices.features, needed, strict=True))})
        approved: Bools = (scores > self.rule.cut_off) & ~on_a_code
        better = approved & (~plans.found | (costs.sum(axis=0) < plans.costs.sum(axis=0)))
        plans.found[better] = True
        np.copyto(plans.needed, needed, where=better)
        np.copyto(plans.costs, costs, where=better)
        return approved

    def push_further(self, moves: Floats, people: Ints) -> None:
        """Offer these people the least step beyond their moves that works: more of the same, or more of all."""
        room, moves, plans = self.room[people], moves[:, people], self.plans[people]
        values = {name: column[people] for name, column in self.values.items()}
        trial = Trial(self.rule, self.prices, values, room, plans)
        rest = np.where(room.scales.direction > 0, room.reach[1], room.reach[0]) - moves
        for further in (rest * (moves != 0), rest):
            share = np.ones(len(people))
            for halving in range(1, _HALVINGS):
                share = np.minimum(
                    share + np.where(trial.offer(moves + share * further), -1, 1) / 2**halving, 1
                )
        self.plans.found[people] = plans.found
        self.plans.needed[:, people], self.plans.costs[:, people] = plans.needed, plans.costs

    def needed(self, moves: Floats) -> Floats:
        """The allowed values by these moves, with each fixed feature where the whole steps of spill-over take it."""
        room, fixed, needed = self.room, self.prices.fixed, self.room.values(moves)
        for _ in range(fixed.sum()):
            spilt = self.prices.spill_over(room.moves(needed))
            earlier, needed = (
                needed,
                np.where(fixed, room.values(spilt, -np.sign(spilt) * room.scales.stepped), needed),
            )
            if (earlier == needed).all():
                break
        return np.where(room.ordinary, needed, self.plans.now)
