"""The paper's worked examples, and random games for testing its bounds."""

import os

import numpy as np

import fairstakes as fs

SWEEP = int(os.environ.get("FAIRSTAKES_SWEEP", "1"))


def example_a1():
    groups = {"a": fs.Group(projection=np.diag([1, 0])), "b": fs.Group(projection=np.diag([0, 1]))}
    return fs.Game([0.5, 0.5], groups, desirability=[1, 0.75])


def example_a2(covariance=None):
    groups = {"a": fs.Group(cost=0.5, covariance=covariance), "b": fs.Group(covariance=covariance)}
    return fs.Game([0.5, 0.5], groups, desirability=[1, 0.75])


def game_with(true_rule, *effort_maps, **options):
    """A game with these effort maps. Given one, M is that matrix."""
    maps = effort_maps if len(effort_maps) > 1 else (*effort_maps, np.zeros_like(effort_maps[0]))
    groups = {name: fs.Group(projection=matrix) for name, matrix in zip("abcdefgh", maps, strict=False)}
    return fs.Game(true_rule, groups, **options)


def positive_definite(random, size):
    root = random.normal(size=(size, size))
    return root @ root.T / size + 0.3 * np.eye(size)


def random_game(random, *, size, groups=2, signs=False):
    """Half have a true rule outside the unit ball; most have a singular M, in one of four ways."""
    shared_cost = positive_definite(random, size) if random.random() < 0.4 else None
    scale = 10.0 ** random.integers(-3, 4) if random.random() < 0.2 else 1.0
    members = {}
    for name in "abcdefgh"[:groups]:
        learner = [
            {"shrinkage": 0.25},
            {"components": "all"},
            {"components": int(random.integers(1, size + 1))},
        ]
        members[name] = fs.Group(
            cost=scale * (positive_definite(random, size) if shared_cost is None else shared_cost),
            projection=fs.peer_projection(positive_definite(random, size), **learner[random.integers(3)]),
        )
    desirability = random.uniform(0.2, 1, size)
    if random.random() < 0.4:
        desirability[1:] *= random.random(size - 1) < 0.5
    true_rule = random.normal(size=size)
    edges = np.triu(random.normal(0, 0.4, (size, size)) * (random.random((size, size)) < 0.3), 1)
    return fs.Game(
        true_rule * np.exp(random.uniform(-1.2, 1.2)) / np.linalg.norm(true_rule),
        members,
        desirability=desirability,
        contribution=fs.contribution_matrix(edges),
        fixed=[size - 1] if random.random() < 0.2 else [],
        signs={i: str(random.choice(["+", "-"])) for i in range(size) if signs and random.random() < 0.4},
    )
