"""Choosing one piece of each feature, so as to gain the points needed at least cost: a multiple-choice knapsack.

At a price λ for a point, a piece's *excess* is how far its `cost − λ · gain` is above its feature's least. A plan
costs at least the Lagrangian bound `L(λ)` plus its pieces' excesses. So a plan that beats a known one, of cost U,
has under `U − L(λ)` of excess in all. Few do, and they are listed a feature at a time, for all people at once.
"""

from collections.abc import Sequence

import numpy as np

from fairstakes.arrays import Bools, Floats, Ints
from fairstakes.rule.advice.box_qp import Box, cheapest_moves
from fairstakes.rule.advice.menus import Choices, Menu, price_points
from fairstakes.rule.advice.pieces import Pieces

# The most partial plans kept for one person. Past it, the plan found may not be the cheapest.
_MOST_PLANS = 128
# Fewer are kept for a person whose known plan is within this share of the bound, as little is left to gain.
_FEW_PLANS, _NEAR = 4, 0.005


def choose_pieces(
    pieces: Sequence[Pieces], need: Floats, curvature: Floats, centre: Floats
) -> tuple[Box, Bools]:
    """Each person's pieces, (features, people), under a separable cost, and whether any choice gains enough."""
    menus = sorted((Menu(some, curvature, centre) for some in pieces), key=lambda menu: not menu.flat)
    left = np.maximum(need - sum(menu.free_gain.sum(axis=(0, 1)) for menu in menus), 0)
    for menu in menus:
        menu.limit_to(left)
    price, good = price_points(menus, left)
    known, cost = np.zeros((4, *centre.shape)), np.full(len(need), np.inf)

    def keep_cheapest(people: Ints, choices: Choices) -> None:
        parts, costs = _solved(menus, people, choices, need, curvature, centre)
        best = _first_few(people, costs, 1)
        best = best[costs[best] < cost[people[best]]]
        known[..., people[best]], cost[people[best]] = parts[..., best], costs[best]

    for choices in good:
        keep_cheapest(np.arange(len(need)), choices)
    keep_cheapest(*_list_plans(menus, left, price, np.maximum(cost, 0) + 1e-7))
    return Box(*known), cost < np.inf


def _solved(
    menus: Sequence[Menu],
    people: Ints,
    choices: Choices,
    need: Floats,
    curvature: Floats,
    centre: Floats,
) -> tuple[Floats, Floats]:
    """Some plans' pieces, as the parts of a `Box`, and each plan's cost as the menus count it."""
    parts, centre, need = np.zeros((4, len(centre), len(people))), centre[:, people], need[people]
    for menu, chosen in zip(menus, choices, strict=True):
        parts[:, menu.features] = menu.box[np.arange(len(chosen))[:, None], chosen, people].parts
    box = Box(*parts)
    moves = np.clip(centre, box.lowest, box.highest)
    if sloped := [feature for menu in menus if not menu.flat for feature in menu.features]:
        rest = need - np.delete(box.intercepts, sloped, axis=0).sum(axis=0)
        moves[sloped] = cheapest_moves(box[sloped], rest, curvature[sloped], centre[sloped])
    cost = (curvature / 2 * (moves - centre) ** 2).sum(axis=0) - np.sum(
        [menu.free_cost for menu in menus], axis=0
    )[people]
    return parts, np.where(
        box.gains(moves).sum(axis=0) >= need - (1e-9 if sloped else 1e-13) * np.abs(need), cost, np.inf
    )


def _list_plans(
    menus: Sequence[Menu], need: Floats, price: Floats, known_cost: Floats
) -> tuple[Ints, Choices]:
    """Every plan that may be the cheapest: its person, and its pieces on each menu."""
    excesses, usual, slack = [], [], known_cost - price * need
    for menu in menus:
        values, gains = menu.at(price)
        least = values.min(axis=1, keepdims=True)
        usual.append((gains * (values == least)).max(axis=1))
        excesses.append(values - least)
        slack -= least.sum(axis=(0, 1))
    people, slack = np.flatnonzero(slack < np.inf), np.where(slack < np.inf, slack.clip(0), 0)
    opens = [excess <= slack for excess in excesses]
    most = [menu.most(is_open) for menu, is_open in zip(menus, opens, strict=True)]
    # What a partial plan must have gained, if the features still to come are to complete it.
    at_least = need * (1 - 1e-13) - sum(gains.sum(axis=0) for gains in most)
    on_course = need - sum(gains.sum(axis=0) for gains in usual)
    room = np.where(slack < _NEAR * known_cost, _FEW_PLANS, _MOST_PLANS)

    (excess, gain, cost), trail = np.zeros((3, len(people))), []
    for at, menu in enumerate(menus):
        for row in np.flatnonzero(menu.flat | (opens[at].sum(axis=1) > 1).any(axis=1)):
            parents, piece = _branch(people, opens[at][row])
            people = people[parents]
            cell = piece * len(need) + people
            excess, gain, cost = excess[parents] + excesses[at][row].take(cell), gain[parents], cost[parents]
            if menu.flat:
                gain, cost = gain + menu.gains[row].take(cell), cost + menu.costs[row].take(cell)
                at_least += most[at][row]
                on_course += usual[at][row]
            kept = np.flatnonzero(
                (excess <= slack[people]) & (cost <= known_cost[people]) & (gain >= at_least[people])
            )
            if menu.flat:
                owners = people[kept]
                share = np.minimum(gain[kept] / np.maximum(need, 1e-100)[owners], 1)
                kept = kept[_undominated(owners, share, cost[kept] / known_cost[owners])]
            if (np.bincount(people[kept], minlength=len(need)) > room).any():
                # The most promising are those that the best pieces still to come would take to just the need.
                miss = price[people] * np.abs(gain - on_course[people])
                kept = kept[_first_few(people[kept], (excess + miss / 2)[kept], room[people[kept]])]
            people, excess, gain, cost = people[kept], excess[kept], gain[kept], cost[kept]
            trail.append((at, row, parents[kept], piece[kept]))

    plans = _first_few(people, cost, 1) if menus[-1].flat else np.arange(len(people))
    people = people[plans]
    choices = [is_open.argmax(axis=1)[:, people] for is_open in opens]
    for at, row, parents, piece in reversed(trail):
        choices[at][row], plans = piece[plans], parents[plans]
    return people, choices


def _branch(people: Ints, is_open: Bools) -> tuple[Ints, Ints]:
    """Each partial plan, with each piece that is open to its person."""
    pieces, counts = np.nonzero(is_open.T)[1], is_open.sum(axis=0)
    repeats = counts[people]
    parents = np.repeat(np.arange(len(people)), repeats)
    offsets = counts.cumsum()[people] - repeats.cumsum()
    return parents, pieces[np.arange(len(parents)) + offsets[parents]]


def _undominated(people: Ints, gain: Floats, cost: Floats) -> Ints:
    """The plans that no other of the same person beats in both gain and cost, each a share from 0 to 1."""
    # One whole number sorts by person, then by falling gain, then by rising cost.
    levels = 2**24
    costs, shortfalls = (np.ceil(share * (levels - 1)).astype(np.intp) for share in (cost, 1 - gain))
    order = np.argsort((people * levels + shortfalls) * levels + costs)
    cheapest = np.minimum.accumulate((costs - people * levels)[order])
    return order[np.diff(cheapest, prepend=levels) < 0]


def _first_few(people: Ints, amounts: Floats, count: Ints | int) -> Ints:
    """Of each person's plans, so many with the least amounts."""
    order = np.lexsort((amounts, people))
    places = np.arange(len(order)) - np.searchsorted(people[order], people[order])
    return order[places < np.broadcast_to(count, len(order))[order]]
