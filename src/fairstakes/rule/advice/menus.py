"""Pieces under a separable cost, `Σ curvature · (m − centre)² / 2`, and the price of a point.

At any price λ, each feature has a piece with the least `cost − λ · gain`. Their sum, plus λ times the points
needed, is the Lagrangian bound: no plan that gains enough costs less.
"""

from collections.abc import Sequence

import numpy as np

from fairstakes.arrays import Bools, Floats, Ints
from fairstakes.rule.advice.pieces import Pieces

# For each menu, the piece chosen of each feature, (features, plans).
Choices = list[Ints]

_PRICE_ROUNDS = 8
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
        self.free_cost: Floats = self._least.sum(axis=(0, 1))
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

    def best_at(self, price: Floats) -> Ints:
        """Each feature's best piece. Of two as good, the one that gains more."""
        values, gains = self.at(price)
        return np.asarray(
            np.where(values == values.min(axis=1, keepdims=True), gains, -np.inf).argmax(axis=1)
        )

    def most(self, is_open: Bools) -> Floats:
        """The most that each feature can gain."""
        most: Floats = (self.gains * is_open).max(axis=1)
        return most

    def _moved_to(self, wanted: Floats) -> tuple[Floats, Floats]:
        moves = np.minimum(np.maximum(wanted, self.box.lowest), self.box.highest)
        costs = self._curvature / 2 * (moves - self._centre) ** 2 + self._closed
        return costs, self.box.intercepts if self.flat else self.box.gains(moves)


def price_points(menus: Sequence[Menu], need: Floats) -> tuple[Floats, list[Choices]]:
    """A price near the one with the best bound, and some good plans. If any plan gains enough, the first does."""
    # The costs, gains and prices of two plans, on either side of the need. The next price is that at which they tie.
    (short, enough), utmost = np.zeros((2, 3, len(need))), []
    for menu in menus:
        most = menu.most(menu.costs < np.inf)
        costs = np.where(menu.gains >= most[:, None], menu.costs, np.inf)
        utmost.append(costs.argmin(axis=1))
        enough[:2] += [costs.min(axis=1).sum(axis=0), most.sum(axis=0)]
    price = np.zeros(len(need))
    for rounds in range(_PRICE_ROUNDS):
        cost, gain, span = (enough - short).clip(0)
        price = cost / np.maximum(gain, cost * need / _DEAREST + 1e-100)
        if not menus[-1].flat and rounds % 2:
            # Sloped pieces gain in proportion to the price, so interpolating the gains is faster.
            price = np.where(
                span > 0, short[2] + span * ((need - short[1]) / (gain + 1e-100)).clip(0, 1), price
            )
        plan = np.array([*_plan_at(menus, price), price])
        short, enough = np.where(plan[1] >= need, [short, plan], [plan, enough])
    ample = [
        np.where(enough[2] > 0, menu.best_at(enough[2]), own) for menu, own in zip(menus, utmost, strict=True)
    ]
    under = [menu.best_at(0.99 * price) for menu in menus]
    plans = [ample] if menus[-1].flat else [ample, under]
    return price, [*plans, _completed(menus, under, need, 0.99 * price)] if menus[0].flat else plans


def _plan_at(menus: Sequence[Menu], price: Floats) -> tuple[Floats, Floats]:
    """The cost and the gain of the plan that is best at this price."""
    value, gain = np.zeros((2, len(price)))
    for menu in menus:
        values, gains = menu.at(price)
        least = values.min(axis=1, keepdims=True)
        value += least.sum(axis=(0, 1))
        gain += (gains * (values == least)).max(axis=1).sum(axis=0)
    return value + price * gain, gain


def _completed(menus: Sequence[Menu], choices: Choices, need: Floats, price: Floats) -> Choices:
    """The plan that is best at this price, with the cheapest change of one flat piece that makes it gain enough."""
    lacking, people = need - _plan_at(menus, price)[1], np.arange(len(need))
    extras, pieces = [], []
    for menu, chosen in zip(menus, choices, strict=True):
        own_cost, own_gain = (
            np.take_along_axis(part, chosen[:, None], 1) for part in (menu.costs, menu.gains)
        )
        swaps = np.where(menu.flat & (menu.gains >= own_gain + lacking), menu.costs - own_cost, np.inf)
        extras.append(swaps.min(axis=1))
        pieces.append(swaps.argmin(axis=1))
    changed, feature = np.concatenate(choices), np.concatenate(extras).argmin(axis=0)
    possible = np.concatenate(extras)[feature, people] < np.inf
    changed[feature[possible], people[possible]] = np.concatenate(pieces)[feature, people][possible]
    return np.split(changed, np.cumsum([len(chosen) for chosen in choices[:-1]]))
