from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import fairstakes as fs
from tests.effort.games import SWEEP, example_a1, game_of, random_game, random_measure, with_beliefs


def perturbed(game, rng, costs, projections, causes):
    """A game at the edge of the errors: every direction is wrong by the whole amount."""
    size = len(game.features)

    def turn():
        return rng.choice([-1, 1]) * (
            np.eye(size) if rng.random() < 0.4 else np.linalg.qr(rng.normal(size=(size, size))).Q
        )

    def moved(name, group):
        root, axes = np.linalg.cholesky(group.cost), turn()
        shares = 1 + costs[name] * rng.choice([-1, 1], rng.choice([1, size]))
        return replace(
            group,
            cost=root @ (axes * shares) @ axes.T @ root.T,
            projection=group.projection + projections * turn(),
            contribution=None if group.contribution is None else group.contribution + causes * turn(),
        )

    groups = {name: moved(name, group) for name, group in game.groups.items()}
    return game.replace(groups=groups, contribution=game.contribution + causes * turn())


@pytest.mark.parametrize("objective", ["accuracy", "welfare"])
@pytest.mark.parametrize("kind", ["l1", "squared_l2", "asymmetric", "polyhedron"])
def test_no_game_within_the_errors_leaves_the_ranges(kind, objective):
    rng, informative = np.random.default_rng(0), Counter()
    for seed in range(21 * SWEEP):
        many = seed % 5 == 4 and kind != "asymmetric"
        game = random_game(seed, groups=2 + many, signs=many, size=int(rng.integers(2, 7)))
        if seed % 3 == 0:
            # A well-conditioned difference, for which the bounds C, E and F hold.
            game = game_of([np.eye(3), 0.2 * rng.normal(size=(3, 3))], rng.normal(size=3))
        game = with_beliefs(game, seed) if seed % 2 else game
        measure = random_measure(kind, game, seed)
        frontier = game.frontier(objective, measure)
        point = frontier.at(frontier.max_tolerance * rng.choice([0.01, 0.3, 0.7, 1.1]))
        cost, projections, causes = 10 ** rng.uniform(-4, -0.7) * rng.permutation([1, *rng.integers(0, 2, 2)])
        errors = {
            "costs": dict.fromkeys(game.groups, cost) | {1: cost / 2},
            "projections": projections,
            "causes": causes,
        }
        ranges = point.under_errors(**errors)
        for _ in range(5):
            true = perturbed(game, rng, **errors)
            found = true.frontier(objective, measure).at(point.tolerance)
            slack = 1e-6 * found.bounds["A" if objective == "accuracy" else "B"]
            rounding = 1e-9 * max(frontier.max_tolerance, 1)
            assert ranges.loss[0] - slack <= found.loss <= ranges.loss[1] + slack
            assert (
                ranges.discrepancy[0] - rounding
                <= true.discrepancy(point.rule, measure)
                <= ranges.discrepancy[1] + rounding
            )
            assert true.discrepancy(ranges.safe_rule, measure) <= point.tolerance + rounding
            for name in ranges.bounds.keys() & found.bounds.keys():
                least, most = ranges.bounds[name]
                assert least * (1 - 1e-6) - slack <= found.bounds[name] <= most * (1 + 1e-6) + slack, name
                informative[name] += 0 < most < 1.5 * least
        informative["loss"] += 0 < ranges.loss[1] < 1.5 * ranges.loss[0]
    own = {("l1", "accuracy"): "C", ("squared_l2", "accuracy"): "E", ("squared_l2", "welfare"): "F"}
    assert informative["loss"] >= 2
    assert informative[own.get((kind, objective), "loss")]


@pytest.mark.parametrize("measure", [fs.L1(), fs.SquaredL2()])
def test_with_one_feature_the_worst_costs_reach_the_upper_end(measure):
    game = fs.Game([0.8], {"a": fs.Group(), "b": fs.Group(cost=2)})
    ranges = game.frontier("accuracy", measure).at(0.1).under_errors(costs={"a": 0.2})
    worst = game.replace(groups=game.groups | {"a": fs.Group(cost=0.8)}).frontier("accuracy", measure).at(0.1)
    assert (ranges.loss[1], *ranges.safe_rule) == pytest.approx((worst.loss, *worst.rule))


@pytest.mark.parametrize("objective", ["accuracy", "welfare"])
def test_without_errors_nothing_moves(objective):
    point = example_a1().frontier(objective).at(0.5)
    ranges = point.under_errors()
    assert (*ranges.loss, *ranges.discrepancy) == pytest.approx((point.loss, point.loss, 0.5, 0.5))
    assert ranges.bounds == {
        name: (bound, bound) for name, bound in point.bounds.items() if name != "fair_rule"
    }


@pytest.mark.parametrize(
    ("options", "errors", "message"),
    [
        ({}, {"costs": 1}, "below 1"),
        ({}, {"causes": -0.1}, "0 or more"),
        ({}, {"projections": {"c": 0.1}}, "names 'c'"),
        ({}, {"projections": np.nan}, "NaN"),
        ({"objective": "prediction_error"}, {}, "'accuracy' and 'welfare'"),
        ({"cost_caps": {"a": 1}}, {}, "without cost caps"),
    ],
)
def test_bad_input_is_refused(options, errors, message):
    with pytest.raises(fs.InputError, match=message):
        example_a1().frontier(**options).at(0.5).under_errors(**errors)
