"""Seeded random games, most of them degenerate in some way that real ones are."""

import os
from dataclasses import replace

import numpy as np

import fairstakes as fs

SWEEP = int(os.environ.get("FAIRSTAKES_SWEEP", "1"))
KINDS = ("dense", "top_k", "one_hot", "integers", "repeated", "costs_only", "wide_scales")


def example_a1():
    groups = {"a": fs.Group(projection=np.diag([1, 0])), "b": fs.Group(projection=np.diag([0, 1]))}
    return fs.Game([0.5, 0.5], groups, desirability=[1, 0.75])


def example_a2():
    spread = np.eye(2) / 2
    groups = {"a": fs.Group(cost=0.5, covariance=spread), "b": fs.Group(covariance=spread)}
    return fs.Game([0.5, 0.5], groups, desirability=[1, 0.75])


def game_of(maps, true_rule, **options):
    """The game whose effort maps are these. Its groups are named 0, 1, ..."""
    return fs.Game(true_rule, {name: fs.Group(projection=one) for name, one in enumerate(maps)}, **options)


def random_game(seed, *, groups=2, signs=False, size=None, kind=None):
    rng = np.random.default_rng(seed)
    kind = kind or KINDS[seed % len(KINDS)]
    size = size or int(rng.integers(2, 11))
    rule = rng.normal(size=size)
    rule *= rng.choice([0.3, 1, 3]) / np.linalg.norm(rule)
    options = {}
    if signs:
        limited = rng.choice(size, rng.integers(1, size + 1), replace=False)
        options["signs"] = {int(feature): str(rng.choice(["+", "-"])) for feature in limited}

    if kind == "integers":
        maps = rng.integers(-1, 2, (groups, size, size)) * (rng.random((groups, size, size)) < 0.6)
        return game_of(maps, rng.integers(-2, 3, size) / rng.choice([1, 8]), **options)
    if kind == "repeated":
        maps = rng.normal(size=(groups, size, size))[:, rng.integers(0, size, size)]
        return game_of(maps[[0, 1, *rng.integers(0, groups, groups - 2)]], rule, **options)

    options["desirability"] = rng.uniform(0.5, 2, size)
    if kind in ("top_k", "one_hot"):
        options["desirability"][1:] *= rng.random(size - 1) < 0.7
    if kind == "one_hot":
        options["fixed"] = range(max(size // 3, 1), size)
    if kind == "wide_scales":
        options["desirability"] = 10 ** rng.uniform(-2, 2, size)
    if kind != "costs_only":
        edges = np.triu(rng.normal(size=(size, size)), 1) * (rng.random((size, size)) < 2 / size)
        options["contribution"] = fs.contribution_matrix(edges / 2)
    unit = 10 ** rng.uniform(-6, 6) if kind == "wide_scales" else 1.0
    return fs.Game(rule, {name: _group(rng, kind, size, unit) for name in range(groups)}, **options)


def with_beliefs(game, seed):
    """The game in which every group but the last is wrong about the causes, each in its own way."""
    rng, (*mistaken, _) = np.random.default_rng(seed), game.groups
    beliefs = game.contribution + rng.normal(size=(len(mistaken), *game.contribution.shape)) / 4
    changed = {
        name: replace(game.groups[name], contribution=belief)
        for name, belief in zip(mistaken, beliefs, strict=True)
    }
    return game.replace(groups=game.groups | changed)


def random_measure(kind, game, seed):
    rng, size = np.random.default_rng(seed), len(game.features)
    rows = rng.normal(size=(rng.integers(1, 3 * size), size))
    rows = rows.round() if seed % 2 else rows
    own = {"polyhedron": fs.Polyhedron(rows), "ellipsoid": fs.Ellipsoid(rows.T @ rows)}
    return ({"l1": fs.L1(), "squared_l2": fs.SquaredL2(), "asymmetric": fs.Asymmetric(0)} | own)[kind]


def _group(rng, kind, size, unit):
    if kind == "costs_only":
        return fs.Group(cost=rng.choice([1, 2], size))
    people = rng.normal(size=(4 * size, size)) * rng.uniform(0.5, 1.5, size) + rng.normal(size=size) / 4
    if kind == "one_hot":
        numeric = max(size // 3, 1)
        shares = rng.dirichlet(np.ones(size - numeric))
        people[:, numeric:] = rng.multinomial(1, shares, len(people)) - 1 / len(shares)
    components = int(rng.integers(1, size + 1)) if kind == "top_k" else None
    return fs.Group(
        cost=unit * rng.uniform(0.5, 2, size),
        projection=fs.peer_projection(people.T @ people / len(people), components=components),
        mean=people.mean(axis=0),
        covariance=np.atleast_2d(np.cov(people.T)),
    )
