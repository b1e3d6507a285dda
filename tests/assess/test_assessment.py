from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, Ridge

import fairstakes as fs
from benchmarks.oracle import Oracle
from fairstakes.assess.assumptions import Learning
from fairstakes.assess.lineup import Entry
from fairstakes.rule.model import Rule
from fairstakes.rule.terms import Binned, Linear
from tests.estimate.applicants import assessor_of, population_of, random_table, variables

BENT = Rule(
    features={
        "x0": Binned(value="x0", cuts=[-1, 0.2, 1], points=[0, 5, 30, 32]),
        "x1": Linear(value="x1", slope=8, clip=[-0.5, 3]),
        "x3": Binned(value="x3", cuts=[0], points=[0, 9]),
    },
    cut_off=0,
)


def linear(slopes):
    return Rule(
        features={f"x{at}": Linear(value=f"x{at}", slope=slope) for at, slope in enumerate(slopes)}, cut_off=0
    )


@pytest.mark.parametrize("learning", [{}, {"shrinkage": 2}, {"components": 2}])
def test_a_linear_score_is_assessed_as_in_the_papers_game(learning):
    values, outcome, groups = random_table(groups=3)
    population = population_of(values, outcome, groups)
    own = variables(
        population,
        x0={"cost": "fixed"},
        x1={"caused_by": ["x0", "x2"], "desirability": 2},
        x2={"cost": {"1": 4}},
    )
    slopes = np.array([0.5, -1, 2, 0.3])
    (found,) = assessor_of(population, own, learning=Learning(**learning)).assess([Entry(linear(slopes), 0)])

    x = (values - values.mean(axis=0)) / values.std(axis=0)
    edges = np.zeros((4, 4))
    edges[[0, 2], 1] = LinearRegression().fit(x[:, [0, 2]], x[:, 1]).coef_
    members = {
        group: fs.Group(
            cost=[1, 1, 4 if group == 1 else 1, 1],
            projection=fs.peer_projection(
                x[groups == group].T @ x[groups == group] / (groups == group).sum(), **learning
            ),
        )
        for group in range(3)
    }
    game = fs.Game(np.zeros(4), members, [1, 2, 1, 1], fs.contribution_matrix(edges), fixed=[0])
    rule = slopes * values.std(axis=0) / (values @ slopes).std()
    np.testing.assert_allclose(found.efforts, list(game.effort(rule).values()), atol=1e-10)
    assert found.gaps.max() == pytest.approx(game.discrepancy(rule))


def test_a_bent_score_is_assessed_as_people_who_each_regress_on_their_own_peers():
    values, outcome, groups = random_table(20_000)
    population = population_of(values, outcome, groups)
    (found,) = assessor_of(population, variables(population)).assess([Entry(BENT, 20)])

    scores = BENT.scores(population.sample.named)
    x, scores = (values - values.mean(axis=0)) / values.std(axis=0), (scores - scores.mean()) / scores.std()
    rng = np.random.default_rng(0)
    for group, effort in enumerate(found.efforts):
        circles = (rng.choice(np.flatnonzero(groups == group), 2000) for _ in range(60))
        learnt = [
            Ridge(alpha=0.25 * 2000, fit_intercept=False).fit(x[peers], scores[peers]).coef_
            for peers in circles
        ]
        np.testing.assert_allclose(effort, np.mean(learnt, axis=0), atol=0.005)
    # One linear fit over everyone would tell another story.
    (flattened,) = assessor_of(population, variables(population)).assess(
        [Entry(linear(found.linear_fit / values.std(axis=0)), 0)]
    )
    assert abs(flattened.gaps[0] - found.gaps[0]) > 0.03


def test_rates_efforts_and_distances_are_the_oracles():
    values, outcome, groups = random_table(groups=3)
    population = population_of(values, outcome, groups)
    own = variables(population, x2={"cost": "fixed"}, x3={"better": "lower"})
    scores = BENT.scores(population.sample.named)
    cut_off = np.quantile(scores, 0.4, method="inverted_cdf")
    (found,) = assessor_of(population, own).directed_by(np.ones(4)).assess([Entry(BENT, cut_off)])
    oracle = Oracle(pd.DataFrame(values), {0: 1, 1: 1, 3: -1}, {"group": groups}, outcome)
    truth = oracle.judge(scores, (scores > cut_off).mean())["group"]
    assert found.figures.rates.min() / found.figures.rates.max() == pytest.approx(truth.approval_ratio)
    assert found.figures.worthwhile.min() == pytest.approx(truth.least_effort)
    np.testing.assert_allclose(found.figures.distances, truth.distances, rtol=1e-3)


def test_a_group_acts_on_what_it_believes():
    values, outcome, groups = random_table()
    population, entry = population_of(values, outcome, groups), Entry(linear([1, 1, 1, 1]), 0)
    efforts = [
        assessor_of(population, variables(population, x1=causes)).assess([entry])[0].efforts
        for causes in (
            {"caused_by": {"x0": 0.5}, "believed_causes": {"1": {}}},
            {"caused_by": {"x0": 0.5}},
            {},
        )
    ]
    np.testing.assert_allclose(efforts[0], [efforts[1][0], efforts[2][1]])
    assert not np.allclose(efforts[1], efforts[2])


def test_the_score_s_unit_and_origin_change_nothing():
    population = population_of(*random_table())
    assessor, slopes = assessor_of(population, variables(population)), np.array([0.5, 1, 2, 0.3])
    plain, moved = assessor.assess(
        [
            Entry(linear(slopes), 0.2),
            Entry(linear(1e-6 * slopes).model_copy(update={"base": 600.0}), 600 + 2e-7),
        ]
    )
    for name, values in vars(replace(plain.figures, welfare=0)).items():
        np.testing.assert_allclose(getattr(replace(moved.figures, welfare=0), name), values, rtol=1e-5)
