"""Choosing one piece of each feature, so as to gain the points needed at least cost: a multiple-choice knapsack.

The cost here is separable, `Σ curvature · (m − centre)² / 2`. At any price λ for a point, each feature has a
piece with the least `cost − λ · gain`, and every other piece has an *excess* over that one. A plan costs at
least `L(λ)`, the Lagrangian bound, plus its pieces' excesses. So a plan that beats a known one, of cost U, has
under `U − L(λ)` of excess in all. Few do, and they are listed a feature at a time, for all people at once.
"""

from collections.abc import Sequence

import numpy as np

from fairstakes.arrays import Bools, Floats, Ints
from fairstakes.rule.advice.box_qp import Box, cheapest_moves
from fairstakes.rule.advice.pieces import Pieces

_PRICE_ROUNDS = 10
# The most partial plans kept for one person. Past it, the plan found may not be the cheapest.
_MOST_PLANS = 512


class _Menu:
    """Some features' costs and gains, counted from each feature's cheapest piece."""

    def __init__(self, pieces: Pieces, curvature: Floats, centre: Floats) -> None:
        self.box, self.features, self.flat = pieces.box, pieces.features, pieces.flat
        self._curvature, self._centre = curvature[self.features, None], centre[self.features, None]
        self._closed = np.where(self.box.lowest > self.box.highest, np.inf, 0.0)
        costs, gains = self._uncounted(0.0)
        self._least = costs.min(axis=1, keepdims=True)
        self.free_gain = np.where(costs == self._least, gains, -np.inf).max(axis=1, keepdims=True)
        self.costs, self.gains = costs - self._least, gains - self.free_gain

    def limit_to(self, need: Floats) -> None:
        """Points past the need are worth nothing, and a piece that loses points is never chosen."""
        if self.flat:
            self.costs[(self.gains < 0) | ((self.gains == 0) & (self.costs > 0))] = np.inf
            self.gains = np.clip(self.gains, 0, need)

    def at(self, price: Floats) -> tuple[Floats, Floats]:
        """Each piece's least `cost − price · gain`, and the gain that goes with it."""
        if self.flat:
            return self.costs - price * self.gains, self.gains
        costs, gains = self._uncounted(price)
        gains = gains - self.free_gain
        return costs - self._least - price * gains, gains

    def _uncounted(self, price: Floats | float) -> tuple[Floats, Floats]:
        wanted = self._centre if self.flat else self._centre + price * self.box.slopes / self._curvature
        moves = np.minimum(np.maximum(wanted, self.box.lowest), self.box.highest)
        costs = self._curvature / 2 * (moves - self._centre) ** 2 + self._closed
        return costs, self.box.intercepts if self.flat else self.box.gains(moves)


def choose_pieces(
    pieces: Sequence[Pieces], need: Floats, curvature: Floats, centre: Floats
) -> tuple[Box, Bools]:
    """Each person's pieces, (features, people), and whether any choice gains enough."""
    menus = [_Menu(some, curvature, centre) for some in pieces]
    left = np.maximum(need - sum(menu.free_gain.sum(axis=(0, 1)) for menu in menus), 0)
    for menu in menus:
        menu.limit_to(left)
    price, known_cost, possible = _price(menus, left)
    values = [menu.at(price)[0] for menu in menus]
    leasts = [value.min(axis=1, keepdims=True) for value in values]
    bound = price * left + sum(least.sum(axis=(0, 1)) for least in leasts)
    known_cost = known_cost * (1 + 1e-6) + 1e-6
    excesses = [value - least for value, least in zip(values, leasts, strict=True)]
    slack = np.where(possible, known_cost - bound, 0)
    people, choices, gain, cost = _list_plans(menus, excesses, slack, left, known_cost, possible)

    box = Box(*np.zeros((4, len(centre), len(people))))
    for menu, chosen in zip(menus, choices, strict=True):
        index = np.arange(len(chosen))[:, None], chosen, people
        for whole, part in zip(vars(box).values(), vars(menu.box[index]).values(), strict=True):
            whole[menu.features] = part
    if sloped := [feature for menu in menus if not menu.flat for feature in menu.features]:
        # The sloped pieces make up what the flat ones leave.
        rest = left + sum(menu.free_gain.sum(axis=(0, 1)) for menu in menus if not menu.flat)
        rest, around = rest[people] - gain, centre[sloped][:, people]
        moves = cheapest_moves(box[sloped], rest, curvature[sloped], around)
        cost = cost + (curvature[sloped] / 2 * (moves - around) ** 2).sum(axis=0)
        cost[box[sloped].gains(moves).sum(axis=0) < rest - 1e-9 * (left[people] + np.abs(rest))] = np.inf
    order = np.lexsort((cost, people))
    best = order[np.diff(people[order], prepend=-1) > 0]
    boxes = Box(*np.zeros((4, *centre.shape)))
    for whole, part in zip(vars(boxes).values(), vars(box).values(), strict=True):
        whole[:, people[best]] = part[:, best]
    return boxes, possible


def _price(menus: Sequence[_Menu], need: Floats) -> tuple[Floats, Floats, Bools]:
    """A price near the one with the best bound, the cost of a plan that gains enough, and whether one does."""

    def plan_at(price: Floats) -> Floats:
        value, gain = np.zeros((2, len(need)))
        for menu in menus:
            values, gains = menu.at(price)
            least = values.min(axis=1, keepdims=True)
            value += least.sum(axis=(0, 1))
            gain += (gains * (values == least)).max(axis=1).sum(axis=0)
        return np.array([value + price * gain, gain])

    # Two plans' costs and gains, on either side of the need. The next price is the one at which they tie.
    short, enough = np.zeros((2, len(need))), plan_at(1e8 / np.where(need > 0, need, np.inf))
    possible = enough[1] >= need
    price = np.zeros(len(need))
    for _ in range(_PRICE_ROUNDS):
        cost, gain = enough - short
        earlier, price = price, np.divide(cost.clip(0), gain, out=np.zeros(len(need)), where=gain > 0)
        if np.isclose(earlier, price, rtol=0.02, atol=0).mean() > 0.95:
            break
        plan = plan_at(price)
        short, enough = np.where(plan[1] >= need, [short, plan], [plan, enough])

    # One dearer piece often completes the plan that falls short, for much less.
    known_cost, (cost, gain) = enough[0], plan_at(0.99 * price)
    for menu in (menu for menu in menus if menu.flat):
        values, gains = menu.at(0.99 * price)
        taken = values == values.min(axis=1, keepdims=True)
        own_cost, own_gain = (
            np.where(taken, part, 0).max(axis=1, keepdims=True) for part in (menu.costs, gains)
        )
        swaps = np.where(gains >= own_gain + (need - gain), menu.costs - own_cost, np.inf)
        known_cost = np.minimum(known_cost, cost + swaps.min(axis=(0, 1)))
    return price, known_cost, possible


def _list_plans(
    menus: Sequence[_Menu],
    excesses: Sequence[Floats],
    slack: Floats,
    need: Floats,
    known_cost: Floats,
    possible: Bools,
) -> tuple[Ints, list[Ints], Floats, Floats]:
    """Every plan that may be the cheapest: its person, its pieces, and its flat pieces' gain and cost."""
    opens = [excess <= slack for excess in excesses]
    most = [
        np.where(is_open, menu.at(1e8 / np.where(need > 0, need, np.inf))[1], 0).max(axis=1)
        for menu, is_open in zip(menus, opens, strict=True)
    ]
    still_to_gain = sum(gains.sum(axis=0) for gains in most) + 1e-12 * need
    people = np.flatnonzero(possible)
    excess, gain, cost = np.zeros((3, len(people)))
    trail = []
    for at in sorted(range(len(menus)), key=lambda at: not menus[at].flat):
        menu = menus[at]
        for row in range(len(menu.features)) if menu.flat else np.flatnonzero((opens[at].sum(1) > 1).any(1)):
            parents, piece = _branch(people, opens[at][row])
            people = people[parents]
            cell = piece * len(need) + people
            excess, gain, cost = excess[parents] + excesses[at][row].take(cell), gain[parents], cost[parents]
            if menu.flat:
                gain, cost = gain + menu.gains[row].take(cell), cost + menu.costs[row].take(cell)
                still_to_gain = still_to_gain - most[at][row]
            kept = np.flatnonzero(
                (excess <= slack[people])
                & (cost <= known_cost[people])
                & (gain >= (need - still_to_gain)[people])
            )
            if menu.flat and len(kept) > 3 * len(need):
                owners = people[kept]
                share = np.minimum(gain[kept] / np.maximum(need, 1e-100)[owners], 1)
                kept = kept[_undominated(owners, share, cost[kept] / known_cost[owners])]
            kept = kept[_fewest(people[kept], excess[kept])]
            people, excess, gain, cost = people[kept], excess[kept], gain[kept], cost[kept]
            trail.append((at, row, parents[kept], piece[kept]))
    plans = np.arange(len(people))
    if all(menu.flat for menu in menus):
        plans = _undominated(people, np.ones(len(people)), cost / known_cost[people])
    people, gain, cost = people[plans], gain[plans], cost[plans]
    choices = [
        np.empty((len(menu.features), len(people)), np.intp)
        if menu.flat
        else is_open.argmax(axis=1)[:, people]
        for menu, is_open in zip(menus, opens, strict=True)
    ]
    for at, row, parents, piece in reversed(trail):
        choices[at][row], plans = piece[plans], parents[plans]
    return people, choices, gain, cost


def _branch(people: Ints, is_open: Bools) -> tuple[Ints, Ints]:
    """Each partial plan with each piece that is open to its person."""
    pieces, counts = np.nonzero(is_open.T)[1], is_open.sum(axis=0)
    repeats = counts[people]
    parents = np.repeat(np.arange(len(people)), repeats)
    offsets = counts.cumsum()[people] - repeats.cumsum()
    return parents, pieces[np.arange(len(parents)) + offsets[parents]]


def _undominated(people: Ints, gain: Floats, cost: Floats) -> Ints:
    """The plans that no other of the same person beats in both gain and cost, each a share from 0 to 1."""
    # One whole number sorts by person, then by falling gain, then by rising cost.
    levels = 2**24
    costs = (cost * (levels - 1)).astype(np.intp)
    order = np.argsort(
        (people * levels + np.ceil((1 - gain) * (levels - 1)).astype(np.intp)) * levels + costs
    )
    cheapest = np.minimum.accumulate((costs - people * levels)[order])
    return order[np.diff(cheapest, prepend=levels) < 0]


def _fewest(people: Ints, excess: Floats) -> Ints | slice:
    """Of each person's plans, at most so many, with the least excess."""
    if np.bincount(people).max(initial=0) <= _MOST_PLANS:
        return slice(None)
    order = np.lexsort((excess, people))
    return order[np.arange(len(order)) - np.searchsorted(people[order], people[order]) < _MOST_PLANS]
