"""Each row times `game.frontier(...).rules(tolerances)` for 100 tolerances, from a game already built, on
simulated games. The peer is one parameterised CVXPY problem, compiled beforehand and solved once a tolerance
by whichever of Clarabel, SCS and OSQP is fastest while agreeing with fairstakes to 1e-6 of the objective's
scale (SCS and OSQP are warm-started, at 1e-7). For `Asymmetric` the problem is the semidefinite relaxation.
The peer solves an even sample of the 100 tolerances, at least 3 and as many as fit in about a second, and its
time is scaled up to 100. A solver is dropped once it is slower than one that has already finished.
"""

import itertools
import time
import warnings
from collections.abc import Iterator
from functools import partial

import cvxpy as cp
import numpy as np

import fairstakes as fs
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
    for name in ("ℓ1", "squared ℓ2"):
        game = random_game(1, size=32, kind="one_hot", signs=True)
        yield _compare(
            f"{name}, accuracy, 32 one-hot features with sign limits", game, "accuracy", MEASURES[name], 2
        )
    yield from _without_peer()


def _table(title, names, group_counts, sizes, *, each, mean) -> Iterator[Row]:
    rows = []
    for name, groups, size, objective in itertools.product(names, group_counts, sizes, OBJECTIVES):
        game = _game(size, groups, MEASURES[name], objective)
        task = f"{name}, {objective}, {groups} groups, {size} features"
        rows.append(_compare(task, game, objective, MEASURES[name], each))
        yield rows[-1]
    yield geometric_mean(title, rows, mean)


def _game(size, groups, measure, objective, kind="dense"):
    """The first simulated game whose unconstrained rule has a gap to close."""
    games = (random_game(seed, groups=groups, size=size, kind=kind) for seed in itertools.count())
    return next(game for game in games if game.frontier(objective, measure).max_tolerance > 0)


def _compare(task, game, objective, measure, target) -> Row:
    frontier = game.frontier(objective, measure)
    tolerances = np.linspace(0.01, 0.99, TOLERANCES) * frontier.max_tolerance
    ours, _ = timed(lambda: game.frontier(objective, measure).rules(tolerances), budget=0.2)
    program = Program(game, objective, measure)
    best, winner = np.inf, ""
    for solver in SOLVERS:
        if (seconds := _peer_seconds(program, frontier, tolerances, solver, best)) < best:
            best, winner = seconds, solver
    assert winner, f"No solver agrees with fairstakes on {task}"
    return Row(task, ours, f"CVXPY ({winner})", best, target)


def _peer_seconds(program, frontier, tolerances, solver, to_beat) -> float:
    """The time for all the tolerances, or infinity if the solver fails, disagrees or is beaten."""
    solve = partial(program.solve, solver=solver, warm_start=True, **SOLVERS[solver])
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
            count = TOLERANCES if objective == "accuracy" else 8
            seconds, _ = timed(partial(_trace, game, objective, measure, count), budget=0)
            yield Row(f"{name}, {objective}, {count} tolerances, {shape}", seconds)
        build = partial(
            fs.Game, game.true_rule, game.groups, contribution=game.contribution, fixed=game.fixed
        )
        yield Row(f"Game, {shape}", timed(build, budget=0)[0])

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


def _trace(game, objective, measure, count):
    frontier = game.frontier(objective, measure)
    return frontier.rules(np.linspace(0, frontier.max_tolerance, count))
