"""Each row times `game.frontier(...).rules(tolerances)` for 100 tolerances, from a game already built, on
simulated games. Each peer is set up beforehand and solves one tolerance at a time, and must agree with
fairstakes to 1e-6 of the objective's scale. CVXPY is one parameterised problem, solved by the fastest of
Clarabel, SCS and OSQP (the last two warm-started, at 1e-7); for `Asymmetric` it is the semidefinite relaxation.
Direct Clarabel is the same problem written by hand, with only its bounds updated. SciPy's SLSQP, warm-started,
is a peer wherever fairstakes uses its own sequential quadratic programming. A peer solves an even sample of the
100 tolerances, at least 3 and as many as fit in about a second, and its time is scaled up to 100.
"""

import itertools
import time
import warnings
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import cvxpy as cp
import numpy as np

import fairstakes as fs
from benchmarks.frontier_peers import direct_clarabel, slsqp
from benchmarks.harness import Row, geometric_mean, timed
from tests.effort.games import random_game
from tests.effort.oracles import Program

TOLERANCES = 100
SOLVERS = {
    cp.CLARABEL: {},
    cp.SCS: {"eps_abs": 1e-7, "eps_rel": 1e-7, "time_limit_secs": 5},
    cp.OSQP: {"eps_abs": 1e-7, "eps_rel": 1e-7, "max_iter": 20_000, "time_limit": 5},
}
MEASURES = {"ℓ1": fs.L1(), "squared ℓ2": fs.SquaredL2(), "asymmetric": fs.Asymmetric(0)}
OBJECTIVES = ("accuracy", "welfare")


def run() -> Iterator[Row]:
    yield from _table("Two-group frontier", ["ℓ1", "squared ℓ2"], [2], [8, 32, 128], each=50, mean=200)
    yield from _table("Asymmetric frontier", ["asymmetric"], [2], [8, 32], each=100, mean=100)
    yield from _table("Many-group ℓ1 frontier", ["ℓ1"], [3, 8, 16], [8, 32], each=2, mean=20)
    yield from _table("Many-group squared ℓ2 frontier", ["squared ℓ2"], [3, 16], [8, 32], each=2, mean=2)
    for name, size in (("ℓ1", 32), ("squared ℓ2", 32), ("squared ℓ2", 128)):
        game = random_game(1, size=size, kind="one_hot", signs=True)
        task = f"{name}, accuracy, {size} one-hot features with sign limits"
        yield from _compare(task, game, "accuracy", MEASURES[name], 2)
    yield from _without_peer()


def _table(title, names, group_counts, sizes, *, each, mean) -> Iterator[Row]:
    by_peer = defaultdict(list)
    for name, groups, size, objective in itertools.product(names, group_counts, sizes, OBJECTIVES):
        game = _game(size, groups, MEASURES[name], objective)
        task = f"{name}, {objective}, {groups} groups, {size} features"
        for row in _compare(task, game, objective, MEASURES[name], each):
            by_peer[row.peer.split(" (")[0]].append(row)
            yield row
    for peer, rows in by_peer.items():
        yield geometric_mean(title, rows, mean if peer == "CVXPY" else 2)


def _game(size, groups, measure, objective, kind="dense"):
    """The first simulated game whose unconstrained rule has a gap to close."""
    games = (random_game(seed, groups=groups, size=size, kind=kind) for seed in itertools.count())
    return next(game for game in games if game.frontier(objective, measure).max_tolerance > 0)


def _compare(task, game, objective, measure, target) -> Iterator[Row]:
    frontier = game.frontier(objective, measure)
    tolerances = np.linspace(0.01, 0.99, TOLERANCES) * frontier.max_tolerance
    ours, _ = timed(lambda: game.frontier(objective, measure).rules(tolerances), budget=0.2)
    program = Program(game, objective, measure)
    seconds = partial(_peer_seconds, program, frontier, tolerances)
    best, winner = np.inf, ""
    for solver, options in SOLVERS.items():
        if (taken := seconds(partial(program.solve, solver=solver, warm_start=True, **options), best)) < best:
            best, winner = taken, solver
    assert winner, f"No solver agrees with fairstakes on {task}"
    yield Row(task, ours, f"CVXPY ({winner})", best, target)

    direct = {"Clarabel, direct": direct_clarabel(game, measure, program)} if measure.convex else {}
    if measure == fs.SquaredL2() and (len(game.groups) > 2 or game.signs.any()):
        direct["SLSQP"] = slsqp(game, program)
    for peer, solve in direct.items():
        taken = seconds(solve, np.inf)
        assert taken < np.inf, f"{peer} disagrees with fairstakes on {task}"
        yield Row(task, ours, peer, taken, 2)


def _peer_seconds(program, frontier, tolerances, solve, to_beat) -> float:
    """The time for all the tolerances, or infinity if the solver fails, disagrees or is far slower."""
    with warnings.catch_warnings(action="ignore"):
        try:
            solve(tolerances[-1])
        except cp.SolverError:
            return np.inf
        once, _ = timed(lambda: solve(tolerances[TOLERANCES // 2]), budget=0)
        if once * TOLERANCES > 5 * to_beat:
            return np.inf
        count = int(np.clip(1 / once, 3, TOLERANCES))
        sample = tolerances[((np.arange(count) + 0.5) * TOLERANCES / count).astype(int)][::-1]
        start = time.perf_counter()
        values = [solve(tolerance) for tolerance in sample]
        seconds = (time.perf_counter() - start) * TOLERANCES / count
    agrees = np.allclose(values, program.values(frontier.rules(sample)), rtol=0, atol=1e-6 * program.scale)
    return seconds if agrees else np.inf


def _without_peer() -> Iterator[Row]:
    for size, groups in ((500, 2), (500, 4), (120, 64)):
        shape = f"{groups} groups, {size} features, two thirds one-hot and fixed"
        for (name, measure), objective in itertools.product(
            MEASURES.items(), ("accuracy", "prediction_error")
        ):
            game = _game(size, groups, measure, "accuracy", "one_hot")
            count = TOLERANCES if objective == "accuracy" else 40
            seconds, _ = timed(partial(_trace, game, objective, measure, count), budget=0)
            yield Row(f"{name}, {objective}, {count} tolerances, {shape}", seconds)
        yield Row(f"Game, {shape}", timed(game.replace, budget=0)[0])

    for size in (8, 32, 128):
        game = _game(size, 3, fs.L1(), "accuracy")
        caps = {0: game.effort_cost(game.frontier().unconstrained)[0] / 2}
        seconds, _ = timed(partial(_trace, game, "accuracy", fs.L1(), TOLERANCES, cost_caps=caps), budget=0)
        yield Row(f"ℓ1, accuracy, 3 groups, {size} features, a cost cap", seconds)

    rng = np.random.default_rng(0)
    game, rows = random_game(0, size=128, kind="dense"), rng.normal(size=(256, 128))
    for measure in (fs.Polyhedron(rows), fs.Ellipsoid(rows.T @ rows)):
        seconds, _ = timed(partial(_trace, game, "welfare", measure, TOLERANCES), budget=0.2)
        yield Row(f"{type(measure).__name__}, welfare, 128 features", seconds)
    people = rng.normal(size=(500, 60, 24))
    moments, edges = people.mT @ people / 60, np.triu(rng.normal(size=(500, 500)), 1) / 50
    yield Row("peer_projection, 500 moments of 24 features", timed(lambda: fs.peer_projection(moments))[0])
    yield Row(
        "contribution_matrix, 500 features, every edge", timed(lambda: fs.contribution_matrix(edges))[0]
    )


def _trace(game, objective, measure, count, **options):
    frontier = game.frontier(objective, measure, **options)
    return frontier.rules(np.linspace(0, frontier.max_tolerance, count))
