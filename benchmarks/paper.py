"""The effort paper's bounds, checks and simulation have no peer, so these are their times alone.

Games are simulated: each group has its own random second moment and learns by ridge regression. Bounds and
properties are timed apart from the solve, at half the unconstrained rule's gap. `reproduce` runs on the real
files, from reading them to writing every figure and table.
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import fairstakes as fs
from benchmarks.harness import Row, real_data, timed
from fairstakes.effort.hoffman import sign_expanded
from fairstakes.effort.theory.loss_bounds import loss_bounds
from fairstakes.effort.theory.properties import check_properties
from fairstakes.experiments.reproduce import reproduce

MEASURES = {"ℓ1": fs.L1(), "squared ℓ2": fs.SquaredL2(), "asymmetric": fs.Asymmetric(0)}
FILES = {"adult": "adult.data", "taiwan": "default_of_credit_card_clients.csv"}


def simulated_game(features, groups=2):
    random = np.random.default_rng(0)
    members = {}
    for name in range(groups):
        root = random.normal(size=(features, 2 * features))
        covariance = root @ root.T / (2 * features)
        members[name] = fs.Group(
            cost=1 + name, projection=fs.peer_projection(covariance), covariance=covariance
        )
    return fs.Game(random.normal(size=features) / np.sqrt(features), members)


def tasks():
    for features, groups in [(5, 2), (32, 2), (500, 2), (32, 64), (500, 16)]:
        game, shape = simulated_game(features, groups), f"{features} features, {groups} groups"
        for name, measure in MEASURES.items():
            tolerance = game.frontier("accuracy", measure).max_tolerance / 2
            yield f"Bounds, {name}, {shape}", partial(loss_bounds, game, "accuracy", measure, tolerance)
        yield f"Properties, ℓ1, {shape}", partial(check_properties, game, fs.L1(), 0.1)

    for features, people, peers in [(8, 100, 100), (8, 10_000, 100), (500, 100, 50)]:
        game = simulated_game(features)
        work = partial(fs.simulate, game, game.true_rule, people=people, peers=peers, components=5)
        yield f"`simulate`, {features} features, {2 * people:,} people with {peers} peers each", work

    for features in (8, 500):
        game = simulated_game(features)
        measure = fs.ClassF.of_asymmetric(game, 0)
        tolerance = np.linalg.eigvalsh(measure.restriction.matrix)[0] / 2
        yield f"`ClassF.bracket`, {features} features", partial(measure.bracket, game, tolerance)
        yield f"`subspace_diagnostics`, {features} features", partial(fs.subspace_diagnostics, game)

    point = simulated_game(32).frontier("accuracy").at(0.1)
    yield "`under_errors`, 32 features", partial(point.under_errors, costs=0.1, projections=0.01, causes=0.01)

    rows = sign_expanded(np.random.default_rng(0).normal(size=(5, 8)))
    yield "`hoffman_constant`, 32 rows", partial(fs.hoffman_constant, rows)
    yield "Plot of a fair set", simulated_game(2).frontier().at(0.1).plot


def run():
    for task, work in tasks():
        yield Row(task, timed(work, budget=0.2)[0])
    for dataset, name in FILES.items():
        if data := real_data(name):
            with tempfile.TemporaryDirectory() as out:
                seconds, files = timed(partial(reproduce, dataset, data, Path(out)))
            yield Row(f"`reproduce {dataset}`", seconds, note=f"{len(files)} files")
