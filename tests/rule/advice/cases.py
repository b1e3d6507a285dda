"""Simulated rules and applicants, and solvers of the same problems that share no code with the adviser."""

from itertools import pairwise

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

from fairstakes.rule.levers import Lever
from fairstakes.rule.model import Rule
from fairstakes.rule.terms import Binned, Categorical, Linear


def simulated(
    seed, *, binned=0, linear=0, people=400, bins=8, causes=0.0, steps=False, clips=False, whole=True
):
    """A rule, its levers and its applicants. The second feature is fixed, and some values are blanks or codes."""
    rng = np.random.default_rng(seed)
    terms, levers, values = {}, {}, {}
    for at, kind in enumerate(rng.permutation(["binned"] * binned + ["linear"] * linear)):
        name, way = f"x{at}", rng.choice([-1, 1])
        stepped = steps and rng.random() < 0.6
        scale = rng.choice([0.7, 3, 12, 900]) if stepped else 10 ** rng.uniform(-2, 4)
        column = scale * (5 + rng.normal(size=people))
        column = np.rint(column) if stepped else column
        shared = {"value": name, "special": [-9.0], "special_points": [-3.0], "blank": -2.0}
        if kind == "binned":
            cuts = np.unique(np.quantile(column, np.arange(1, bins) / bins))
            points = way * np.cumsum(rng.uniform(-1.5, 7, len(cuts) + 1))
            terms[name] = Binned(
                cuts=cuts.tolist(), points=(np.rint(points) if whole else points).tolist(), **shared
            )
        else:
            clip = [4.0 * scale, 6.0 * scale] if clips and rng.random() < 0.5 else None
            terms[name] = Linear(
                slope=way * rng.uniform(-1, 9) / scale, centre=5.0 * scale, clip=clip, **shared
            )
        column[rng.random(people) < 0.03] = np.nan
        column[rng.random(people) < 0.03] = -9
        values[name] = column
        levers[name] = Lever.of(
            column,
            better="higher" if way > 0 else "lower",
            inverse_cost=0 if at == 1 else rng.uniform(0.3, 3),
            desirability=at % 2,
            standard_deviation=scale,
            causes={other: rng.uniform(-0.5, 0.5) for other in levers if rng.random() < causes},
            special=[-9],
        )
    terms["home"] = Categorical(value="home", labels=["own"], points=[4.0])
    values["home"] = rng.integers(2, size=people).astype(float)
    scores = Rule(features=terms, cut_off=0.0).scores(values)
    return Rule(features=terms, cut_off=float(np.quantile(scores, 0.6))), levers, values


def person(values, row):
    return {name: column[row] for name, column in values.items()}


def _points(term, value):
    if isinstance(term, Linear):
        return term.slope * (np.clip(value, *(term.clip or (None, None))) - term.centre)
    return np.array(term.points)[np.searchsorted(term.cuts, value)]


def _need(rule, now):
    return rule.cut_off - rule.scores({name: np.array([value]) for name, value in now.items()})[0]


def _ordinary(levers, now):
    return [name for name in levers if np.isfinite(now[name]) and now[name] != -9]


def in_range(levers, now):
    return all(levers[name].lowest <= now[name] <= levers[name].highest for name in _ordinary(levers, now))


def _reach(lever, now):
    low = max(lever.lowest, now) if lever.inverse_cost and lever.better == "higher" else lever.lowest
    high = min(lever.highest, now) if lever.inverse_cost and lever.better == "lower" else lever.highest
    return low, high


def _candidates(term, lever, now, grid):
    """Values worth trying: staying put, both sides of each cut, and a grid or every step for a linear term."""
    low, high = _reach(lever, now)
    if not lever.inverse_cost or low > high:
        return np.array([now])
    if isinstance(term, Binned):
        cuts = np.array(term.cuts)
        past = np.floor(cuts) + 1 if lever.step else np.nextafter(cuts, np.inf)
        tried = np.r_[past, np.floor(cuts) if lever.step else cuts, low, high]
    else:
        tried = np.linspace(low, high, grid)
    if lever.step:
        tried = np.r_[np.floor(tried), np.ceil(tried)]
    if isinstance(term, Linear) and not lever.step:
        tried = np.r_[tried, now + np.geomspace(1e-3, 1, grid // 4) * (low + high - 2 * now)]
    return np.unique(np.r_[now, tried[(tried >= low) & (tried <= high)]])


def integer_program(rule, levers, now, grid=300):
    """The arguments of SciPy's `milp` for one person, where there are no causes."""
    costs, gains, owners = [], [], []
    for at, name in enumerate(_ordinary(levers, now)):
        term, lever = rule.features[name], levers[name]
        tried = _candidates(term, lever, now[name], grid)
        costs += list(((tried - now[name]) / lever.standard_deviation) ** 2 / (2 * (lever.inverse_cost or 1)))
        gains += list(_points(term, tried) - _points(term, now[name]))
        owners += [at] * len(tried)
    one_each = LinearConstraint(np.equal.outer(np.unique(owners), owners), 1, 1)
    enough = LinearConstraint([gains], _need(rule, now) + 1e-4, np.inf)
    return {"c": costs, "constraints": [one_each, enough], "integrality": 1, "bounds": Bounds(0, 1)}


def integer_cost(rule, levers, now):
    if not _ordinary(levers, now):
        return np.inf
    solved = milp(**integer_program(rule, levers, now))
    return solved.fun if solved.success else np.inf


def listed_cost(rule, levers, now):
    """The least cost where there are no causes, from every choice of candidates that no other beats."""
    gains = costs = np.zeros(1)
    for name in _ordinary(levers, now):
        term, lever = rule.features[name], levers[name]
        tried = _candidates(term, lever, now[name], grid=80)
        efforts = (tried - now[name]) / lever.standard_deviation
        gains = np.add.outer(gains, _points(term, tried) - _points(term, now[name])).ravel()
        costs = np.add.outer(costs, efforts**2 / (2 * (lever.inverse_cost or 1))).ravel()
        order = np.argsort(-gains)
        order = order[costs[order] <= np.minimum.accumulate(costs[order])]
        gains, costs = gains[order], costs[order]
    return costs[gains > _need(rule, now) + 1e-9].min(initial=np.inf)


def _direct_efforts(levers, moves):
    return {
        name: move
        - sum(weight * moves[cause] for cause, weight in levers[name].causes.items() if cause in moves)
        for name, move in moves.items()
    }


def price(levers, now, needed):
    moves = {
        name: (needed[name] - now[name]) / levers[name].standard_deviation for name in _ordinary(levers, now)
    }
    efforts = _direct_efforts(levers, moves).items()
    return sum(
        effort**2 / (2 * levers[name].inverse_cost) for name, effort in efforts if levers[name].inverse_cost
    )


def convex_cost(rule, levers, now):
    """CVXPY's least cost under a linear rule with no clips or steps, for a person who is in range."""
    import cvxpy as cp

    moves = {name: cp.Variable() for name in _ordinary(levers, now)}
    cost, gain, constraints = 0, 0, []
    for name, effort in _direct_efforts(levers, moves).items():
        lever = levers[name]
        low, high = (np.array(_reach(lever, now[name])) - now[name]) / lever.standard_deviation
        constraints += [moves[name] >= low, moves[name] <= high]
        gain += rule.features[name].slope * lever.standard_deviation * moves[name]
        if lever.inverse_cost:
            cost += effort**2 / (2 * lever.inverse_cost)
        else:
            constraints.append(effort == 0)
    return cp.Problem(cp.Minimize(cost), [*constraints, gain >= _need(rule, now)]).solve(solver=cp.CLARABEL)


def integer_cost_with_causes(rule, levers, now):
    """A lower bound for a scorecard: each square is replaced by tangents, which miss it by under 0.3%."""
    import cvxpy as cp

    moves, gain, constraints = {}, 0, []
    for name in _ordinary(levers, now):
        term, lever = rule.features[name], levers[name]
        (low, high), scale = _reach(lever, now[name]), lever.standard_deviation
        edges = pairwise([-np.inf, *term.cuts, np.inf])
        bins = [(now[name], now[name], _points(term, now[name]))]
        for (start, end), points in zip(edges, term.points, strict=True):
            start, end = max(np.floor(start) + 1 if lever.step else start + 1e-6 * scale, low), min(end, high)
            bins += [(start, end, points)] * bool(start <= end)
        starts, ends, points = np.array(bins).T
        taken, change = cp.Variable(len(bins), boolean=True), cp.Variable()
        moves[name] = change
        constraints += [cp.sum(taken) == 1, change >= (starts - now[name]) / scale @ taken]
        constraints.append(change <= (ends - now[name]) / scale @ taken)
        if lever.step and lever.inverse_cost:
            constraints.append(change * scale == cp.Variable(integer=True))
        gain += points @ taken - _points(term, now[name])
    tangents, cost = np.geomspace(0.003, 6, 75), 0
    for name, effort in _direct_efforts(levers, moves).items():
        if levers[name].inverse_cost:
            size, half_square = cp.Variable(), cp.Variable(nonneg=True)
            constraints += [size >= effort, size >= -effort, half_square >= tangents * size - tangents**2 / 2]
            cost += half_square / levers[name].inverse_cost
        elif not isinstance(effort, int):
            constraints.append(effort == 0)
    problem = cp.Problem(cp.Minimize(cost), [*constraints, gain >= _need(rule, now) + 1e-4])
    return problem.solve(solver=cp.HIGHS)
