"""Pieces under a separable cost, `Σ curvature · (m − centre)² / 2`, and the price of a point.

At any price λ, each feature has a piece with the least `cost − λ · gain`. Their sum, plus λ times the points
needed, is the Lagrangian bound: no plan that gains enough costs less.
"""

from collections.abc import Sequence

import numpy as np

from fairstakes.arrays import Bools, Floats
from fairstakes.rule.advice.pieces import Pieces

_PRICE_ROUNDS = 10
# The points needed are never priced above this, or costs would be lost in the rounding of their worth.
_DEAREST = 1e7


class Menu:
    """Some features' costs and gains, (features, pieces, people), counted from each feature's cheapest piece.

    For a sloped piece, `costs` and `gains` are at the end that gains the most.
    """

    def __init__(self, pieces: Pieces, curvature: Floats, centre: Floats) -> None:
        self.box, self.features, self.flat = pieces.box, pieces.features, pieces.flat
        self._curvature, self._centre = curvature[self.features, None], centre[self.features, None]
        self._closed = np.where(self.box.lowest > self.box.highest, np.inf, 0.0)
        costs, gains = self._moved_to(self._centre)
        self._least = costs.min(axis=1, keepdims=True)
        self.free_gain = np.where(costs == self._least, gains, -np.inf).max(axis=1, keepdims=True)
        if not self.flat:
            costs, gains = self._moved_to(self._centre + np.sign(self.box.slopes) * 1e100)
        self.costs, self.gains = costs - self._least, gains - self.free_gain

    def limit_to(self, need: Floats) -> None:
        """Points past the need are worth nothing, and a piece that costs more and gains no more is closed."""
        if self.flat:
            self.costs[(self.gains < 0) | ((self.gains == 0) & (self.costs > 0))] = np.inf
            self.gains = np.clip(self.gains, 0, need)

    def at(self, price: Floats) -> tuple[Floats, Floats]:
        """Each piece's least `cost − price · gain`, and the gain that goes with it."""
        if self.flat:
            return self.costs - price * self.gains, self.gains
        costs, gains = self._moved_to(self._centre + price * self.box.slopes / self._curvature)
        gains = gains - self.free_gain
        return costs - self._least - price * gains, gains

    def most(self, is_open: Bools) -> Floats:
        """The most that each feature can gain."""
        most: Floats = (self.gains * is_open).max(axis=1)
        return most

    def _moved_to(self, wanted: Floats) -> tuple[Floats, Floats]:
        moves = np.minimum(np.maximum(wanted, self.box.lowest), self.box.highest)
        costs = self._curvature / 2 * (moves - self._centre) ** 2 + self._closed
        return costs, self.box.intercepts if self.flat else self.box.gains(moves)


def price_points(menus: Sequence[Menu], need: Floats) -> tuple[Floats, Floats]:
    """A price near the one with the best bound, and the cost of some plan that gains enough, or infinity."""
    # The costs and gains of two plans, on either side of the need. The next price is that at which they tie.
    short, enough = np.zeros((2, 2, len(need)))
    for menu in menus:
        most = menu.most(menu.costs < np.inf)
        costs = np.where(menu.gains >= most[:, None], menu.costs, np.inf).min(axis=1)
        enough += [costs.sum(axis=0), most.sum(axis=0)]
    possible, price = enough[1] >= need, np.zeros(len(need))
    for _ in range(_PRICE_ROUNDS):
        cost, gain = (enough - short).clip(0)
        earlier, price = price, cost / np.maximum(gain, cost * need / _DEAREST + 1e-100)
        if (np.abs(price - earlier) <= 0.02 * price).mean() > 0.95:
            break
        plan = _plan_at(menus, price)
        short, enough = np.where(plan[1] >= need, [short, plan], [plan, enough])
    known_cost = np.minimum(enough[0], _completed(menus, 0.99 * price, need))
    return price, np.where(possible, known_cost * (1 + 1e-6) + 1e-7, np.inf)


def _plan_at(menus: Sequence[Menu], price: Floats) -> Floats:
    """The cost and the gain of the plan that is best at this price."""
    value, gain = np.zeros((2, len(price)))
    for menu in menus:
        values, gains = menu.at(price)
        least = values.min(axis=1, keepdims=True)
        value += least.sum(axis=(0, 1))
        gain += (gains * (values == least)).max(axis=1).sum(axis=0)
    return np.array([value + price * gain, gain])


def _completed(menus: Sequence[Menu], price: Floats, need: Floats) -> Floats:
    """The cost of the plan at this price, with the one change of piece that makes it gain enough."""
    (cost, gain), extra = _plan_at(menus, price), np.full(len(need), np.inf)
    for menu in (menu for menu in menus if menu.flat):
        values, gains = menu.at(price)
        least = values.min(axis=1, keepdims=True)
        own_gain = (gains * (values == least)).max(axis=1, keepdims=True)
        swaps = np.where(gains >= own_gain + (need - gain), menu.costs, np.inf).min(axis=1, keepdims=True)
        extra = np.minimum(extra, (swaps - least - price * own_gain).min(axis=(0, 1)))
    return np.asarray(cost + extra)
