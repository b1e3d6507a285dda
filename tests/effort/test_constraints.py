import warnings
from dataclasses import dataclass

import cvxpy as cp
import numpy as np
import pytest

import fairstakes as fs
from tests.effort.games import SWEEP, example_a1, random_game, random_measure, with_beliefs
from tests.effort.oracles import Program, assert_fair

SHARES = np.array([0, 1e-4, 0.05, 0.4, 0.9, 1.5])


def binding_caps(game, objective, seed):
    """Caps on the first group and on some others, below what the uncapped rule costs them."""
    rng = np.random.default_rng(seed)
    costs = game.effort_cost(game.frontier(objective).unconstrained)
    return {
        name: cost * rng.uniform(0.02, 0.9)
        for name, cost in costs.items()
        if cost > 1e-20 and (name == 0 or rng.random() < 0.5)
    }


def cost_limits(game, rule, caps):
    """Each cap as CVXPY constraints, with the effort defined by the best response's first-order condition."""
    free = [at for at in range(len(game.features)) if at not in game.fixed]
    for name, cap in caps.items():
        group = game.groups[name]
        believed = game.contribution if group.contribution is None else group.contribution
        root = np.linalg.cholesky(group.cost[np.ix_(free, free)])
        scaled_effort = cp.Variable(len(free))
        size = np.linalg.norm(root) * np.sqrt(2 * cap)
        yield (
            root * np.sqrt(2 * cap) / size @ scaled_effort
            == believed.T[free] @ group.projection / size @ rule
        )
        yield cp.norm(scaled_effort) <= 1


def best_value(program, limits, tolerance):
    program.problem = cp.Problem(program.problem.objective, program.problem.constraints + limits)
    with warnings.catch_warnings(action="ignore"):
        return program.solve(tolerance, solver=cp.CLARABEL)


@pytest.mark.parametrize("objective", ["accuracy", "welfare"])
@pytest.mark.parametrize("kind", ["l1", "squared_l2", "polyhedron", "ellipsoid"])
def test_caps_and_beliefs_agree_with_cvxpy(kind, objective):
    both_bind = 0
    for seed in range(14 * SWEEP):
        game = with_beliefs(random_game(seed, groups=2 + seed % 3, signs=seed % 4 == 0), seed)
        measure, caps = random_measure(kind, game, seed), binding_caps(game, objective, seed)
        frontier = game.frontier(objective, measure, cost_caps=caps)
        points = frontier.points(SHARES * frontier.max_tolerance)
        assert frontier.exact
        assert_fair(frontier, points)
        used = [
            max((game.effort_cost(p.rule)[g] / cap for g, cap in caps.items()), default=0) for p in points
        ]
        assert max(used) <= 1 + 1e-12
        both_bind += used[4] > 0.999 and points[4].loss > 0
        for point in points[3:] if frontier.max_tolerance else []:
            program = Program(game, objective, measure)
            theirs = best_value(program, list(cost_limits(game, program.rule, caps)), point.tolerance)
            assert program.values(point.rule) == pytest.approx(theirs, abs=2e-6 * program.scale)
            assert min(point.bounds.values()) >= point.loss
    assert both_bind >= 5


@pytest.mark.parametrize(
    ("objective", "measure"), [("prediction_error", fs.L1()), ("welfare", fs.Asymmetric(0))]
)
def test_caps_on_a_problem_that_is_not_convex_match_brute_force(objective, measure):
    grid = np.stack(np.meshgrid(*[np.linspace(-1, 1, 101)] * 2), axis=-1).reshape(-1, 2)
    grid = grid[np.vecdot(grid, grid) <= 1]
    for seed in range(6):
        game = random_game(seed, size=2, kind="dense")
        cap = game.effort_cost(game.frontier(objective).unconstrained)[0] / 2
        frontier = game.frontier(objective, measure, cost_caps={0: cap})
        point = frontier.at(0.7 * frontier.max_tolerance)
        assert not point.exact
        assert_fair(frontier, [point])
        assert game.effort_cost(point.rule)[0] <= cap * (1 + 1e-12)
        efforts = grid @ game.response_maps[0].T
        allowed = np.vecdot(efforts @ game.groups[0].cost, efforts) / 2 <= cap
        allowed &= measure.largest(game.effort_maps, grid, game.groups) <= point.tolerance
        sign, value = (1, game.welfare) if objective == "welfare" else (-1, game.prediction_error)
        assert sign * value(point.rule) >= max(sign * value(rule) for rule in grid[allowed]) - 1e-9


def test_a_cap_by_hand():
    # Group a spends half the square of the first coefficient, so that stops at 0.2.
    frontier = example_a1().frontier("accuracy", cost_caps={"a": 0.02, "b": np.inf})
    assert frontier.unconstrained == pytest.approx([0.2, 0.5])
    point = frontier.at(0.5)
    assert (*point.rule, point.loss) == pytest.approx((0.2, 0.4, 0.01))
    assert point.bounds == {"A": 4}
    assert "Cost caps" in point.withheld_bounds["C"]
    assert "Cost caps" in point.properties["3.1"].reason
    assert point.plot().to_dict() != example_a1().frontier().at(0.5).plot().to_dict()


@dataclass
class AtMost:
    """A constraint that the package does not have: `row @ rule ≤ limit`."""

    row: np.ndarray
    limit: float

    def add_to(self, feasible):
        return feasible.with_rows(self.row[None], offsets=self.limit)

    def enforce(self, rules, tolerances):
        return rules / np.maximum(rules @ self.row / self.limit, 1)[:, None]


@pytest.mark.parametrize("measure", [fs.L1(), fs.SquaredL2()])
def test_a_new_constraint_needs_only_its_own_class(measure):
    for seed in range(4):
        game = random_game(seed, groups=3, size=5, kind="dense")
        row = game.welfare_direction * [1, 1, 1, 0, 0]
        limit = row @ game.frontier("welfare").unconstrained / 3
        frontier = fs.Frontier(game, "welfare", measure, [AtMost(row, limit)])
        for point in frontier.points(SHARES[2:] * frontier.max_tolerance):
            program = Program(game, "welfare", measure)
            theirs = best_value(program, [row @ program.rule <= limit], point.tolerance)
            assert program.values(point.rule) == pytest.approx(theirs, abs=1e-6 * program.scale)


def test_simulated_people_follow_their_beliefs_and_keep_to_the_cap():
    covariances = [np.diag([1, 0.5, 0.2]), np.eye(3) / 2 + 0.1]
    groups = {
        g: fs.Group(projection=fs.peer_projection(one), covariance=one) for g, one in enumerate(covariances)
    }
    causes = fs.contribution_matrix([[0, 0.5, 0], [0, 0, 0.5], [0, 0, 0]])
    game = with_beliefs(fs.Game([0.6, 0.5, -0.3], groups, contribution=causes, fixed=[1]), 0)
    cap = game.effort_cost(game.true_rule)[0] / 20
    rule = game.frontier("accuracy", cost_caps={0: cap}).unconstrained
    errors = []
    for peers in (20, 2000):
        simulated = fs.simulate(game, rule, people=200, peers=peers, shrinkage=0.25)
        first = simulated.groups[0]
        spent = np.vecdot(first.effort @ game.groups[0].cost, first.effort).mean() / 2
        moved = (first.after - first.before).mean(axis=0)
        change = game.change(rule)[0]
        errors.append([abs(spent / cap - 1), np.linalg.norm(moved - change) / np.linalg.norm(change)])
    assert max(errors[1]) < 0.01
    assert sum(errors[1]) < sum(errors[0])


@pytest.mark.parametrize(
    ("caps", "message"),
    [
        ({"c": 1}, "names 'c'"),
        ({"a": 0}, "above 0"),
        ({"a": np.nan}, "above 0"),
        ({"a": "x"}, "numbers"),
        (1, "map"),
    ],
)
def test_bad_caps_are_refused(caps, message):
    with pytest.raises(fs.InputError, match=message):
        example_a1().frontier(cost_caps=caps)
