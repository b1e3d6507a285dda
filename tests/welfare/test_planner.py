import itertools
import os

import numpy as np
import pytest
from scipy.optimize import linprog

import fairstakes as fs
from fairstakes.parity.thresholds import fit_thresholds

SWEEP = int(os.environ.get("FAIRSTAKES_SWEEP", "1"))
PEOPLE = 10
ALLOCATIONS = np.array(list(itertools.product([0, 1], repeat=PEOPLE)))
LOANS = np.linspace(1, 30, PEOPLE)
# Each utility beside its own levels u(income, approved), from which the tests take welfare directly.
UTILITIES = {
    "linear": (fs.LinearUtility(5), lambda x, y: x + 5 * y),
    "separable": (fs.SeparableUtility(LOANS, benefit=np.sqrt), lambda x, y: np.log(x) + np.sqrt(LOANS) * y),
    "log": (fs.LogUtility(LOANS), lambda x, y: np.log(x + LOANS * y)),
    "isoelastic": (fs.IsoelasticUtility(5, aversion=2), lambda x, y: -1 / (x + 5 * y)),
    "custom": (
        fs.CustomUtility(1, function=lambda x, y: (1 + y) * np.sqrt(x)),
        lambda x, y: (1 + y) * np.sqrt(x),
    ),
}


def by_thresholds(constraint):
    def classify(X, y, group):
        rule = fit_thresholds(X[:, 0].round(), y, sensitive_features=group, constraint=constraint)
        return rule.margins(X[:, 0].round(), group), rule.approval_probability(X[:, 0].round(), group)

    return classify


def by_svm(**settings):
    def classify(X, y, group):
        model = fs.FairLinearSVC(**settings).fit(X, y, sensitive_features=group)
        return model.decision_function(X), model.predict(X)

    return classify


CLASSIFIERS = {
    "svm": by_svm(tolerance=None),
    "covariance limit": by_svm(tolerance=0.02),
    "absolute penalty": by_svm(tolerance=None, strength=0.5),
    "squared penalty": by_svm(tolerance=None, strength=0.5, penalty="squared"),
    **{name: by_thresholds(name) for name in ("demographic_parity", "equal_opportunity", "equalized_odds")},
}


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_no_allocation_beats_the_classifiers_under_its_weights(classifier):
    for seed in range(10 * SWEEP):
        rng = np.random.default_rng(seed)
        y, group = np.array([0, 1, 1, 1, 0, 0, 0, 1, 0, 1]), np.arange(PEOPLE) // 5
        X, income = rng.normal(size=(PEOPLE, 2)) + 1.5 * y[:, None], rng.lognormal(3, 1, PEOPLE)
        margins, approved = CLASSIFIERS[classifier](X, y, group)
        for (utility, level), f in itertools.product(UTILITIES.values(), ["percentile", np.exp]):
            weights = fs.implied_weights(margins, income, utility=utility, f=f)
            welfare = level(income, ALLOCATIONS) @ weights.values
            best = [welfare[ALLOCATIONS.sum(axis=1) == budget].max() for budget in range(PEOPLE + 1)]
            achieved = (approved * level(income, 1) + (1 - approved) * level(income, 0)) @ weights.values
            assert achieved == pytest.approx(np.interp(approved.sum(), range(PEOPLE + 1), best), rel=1e-12)
            assert weights.match(approved).matched


def test_planner_agrees_with_a_linear_program():
    for seed in range(30 * SWEEP):
        rng = np.random.default_rng(seed)
        weights, gains, people = (
            rng.integers(1, 4, 12),
            rng.integers(1, 4, 12),
            rng.random(12) * (np.arange(12) > 0),
        )
        budget = rng.random() * people.sum()
        allocation = fs.planner_allocation(weights, gains, budget, sample_weight=people)
        program = linprog(-weights * gains * people, A_eq=[people], b_eq=[budget], bounds=(0, 1))
        assert people @ allocation == pytest.approx(budget)
        assert (weights * gains * people) @ allocation == pytest.approx(-program.fun)


def test_equal_margins_share_the_last_place_whatever_their_incomes():
    margins, income = np.repeat([2.0, 1.0, -1.0], 100), np.random.default_rng(0).lognormal(10, 2, 300)
    weights = fs.implied_weights(margins, income, utility=fs.LogUtility(5000))
    allocation = fs.planner_allocation(weights.values, weights.gains, 125)
    assert allocation.tolist() == np.repeat([1, 0.25, 0], 100).tolist()


def test_utilitarian_planner_serves_the_poorest_and_other_decisions_do_not_match():
    weights = fs.implied_weights([-1, 1, 2], [10, 20, 30], utility=fs.LogUtility(5))
    match, other = weights.match(), weights.match([1, 0, 1])
    assert (bool(match), match.allocation.tolist(), match.utilitarian.tolist()) == (
        True,
        [0, 1, 1],
        [1, 1, 0],
    )
    assert (bool(other), other.mismatched.tolist()) == (False, [0, 1])


def test_planner_matches_on_many_fractionally_weighted_rows():
    rng = np.random.default_rng(0)
    margins, income, people = (
        rng.normal(size=200_000),
        rng.lognormal(10, 1, 200_000),
        rng.random(200_000) ** 3,
    )
    weights = fs.implied_weights(margins, income, utility=fs.LogUtility(500), sample_weight=people)
    assert ((margins > 0) == weights.match().allocation).all()


def test_the_papers_map_for_thresholds_runs_backwards():
    scores, thresholds, group = np.array([0.5, -0.5]), np.array([1, -1]), ["a", "b"]
    rule = fit_thresholds([0, 2, -2, 0], [0, 1, 0, 1], sensitive_features=list("aabb"))
    approved = rule.approval_probability(scores, group)
    assert (approved.tolist(), rule.margins(scores, group).tolist()) == ([0, 1], [-0.5, 0.5])
    for margins, matches in ((scores + thresholds, False), (rule.margins(scores, group), True)):
        assert (
            fs.implied_weights(margins, [1, 1], utility=fs.LinearUtility(1)).match(approved).matched
            == matches
        )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 1], [1, 1], 3), "give 0 to 2"),
        (([1, -1], [1, 1], 1), "negative"),
        (([1], [1, 1], 1), "inconsistent"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(fs.InputError, match=message):
        fs.planner_allocation(*arguments)
