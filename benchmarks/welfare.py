"""No library offers implied welfare weights, so most rows have no peer; they show that time grows with the rows
and hardly with the groups. The data is simulated, with fractional row weights. The planner's problem is also
given to SciPy's `linprog` (HiGHS), and the two allocations must reach the same welfare.
"""

import numpy as np
from scipy.optimize import linprog

import fairstakes as fs
from benchmarks.harness import Row, timed

LOG = fs.LogUtility(5000)


def simulated(rows, groups):
    rng = np.random.default_rng(0)
    return (
        rng.normal(size=rows),
        rng.lognormal(10, 1, rows),
        rng.integers(groups, size=rows),
        rng.random(rows),
    )


def _against_linprog(rows):
    margins, income, _, _ = simulated(rows, 2)
    weights, budget = fs.implied_weights(margins, income, utility=LOG), (margins > 0).sum()
    values = weights.values * weights.gains * rows**2
    ours, allocation = timed(lambda: fs.planner_allocation(weights.values, weights.gains, budget), budget=0.2)
    theirs, program = timed(
        lambda: linprog(
            -values, A_eq=np.ones((1, rows)), b_eq=[budget], bounds=(0, 1), options={"presolve": False}
        )
    )
    np.testing.assert_allclose(values @ allocation, -program.fun, rtol=1e-9)
    return Row(f"`planner_allocation`, {rows:,} rows", ours, "SciPy linprog", theirs, 2)


def _alone(margins, income, group, people):
    shared = {"income": income, "utility": LOG, "sample_weight": people}
    weights = fs.implied_weights(margins, **shared)
    path = np.array([margins + shift * (group % 2) > 0 for shift in np.linspace(0, 1, 20)], dtype=float)
    custom = fs.CustomUtility(1, function=lambda income, loan: np.log(income + loan))
    return {
        "`IsoelasticUtility.gains`": lambda: fs.IsoelasticUtility(5000, aversion=2).gains(income),
        "`CustomUtility.gains`, tiny loan": lambda: custom.gains(income),
        "`implied_weights`": lambda: fs.implied_weights(margins, flat_top=0.1, **shared),
        "`ImpliedWeights.shares`": lambda: weights.shares(group),
        "`ImpliedWeights.match`": weights.match,
        "`check_weight_function`": lambda: fs.check_weight_function(
            lambda h, x: np.exp(h) * x, margins, income, utility=LOG
        ),
        "`income_bands`": lambda: fs.income_bands(income, sample_weight=people),
        "`compare_rules`": lambda: fs.compare_rules(
            path[0], path[-1], sensitive_features=group, scores=margins, **shared
        ),
        "`levelling_down`, 20 tolerances": lambda: fs.levelling_down(
            path, tolerances=range(20), sensitive_features=group, **shared
        ),
    }


def _margin_map(rows, features):
    before, after, *X = np.random.default_rng(0).normal(size=(rows + 2, features))
    X, rules = np.array(X), {"before": before, "after": after, "before_intercept": 0, "after_intercept": 1}
    seconds, _ = timed(lambda: fs.margin_map(X, **rules).weight_shift(), budget=0.2)
    return Row(f"`margin_map` and its weight shift, {rows:,} rows, {features} features", seconds)


def run():
    yield from map(_against_linprog, (200, 30_000))
    margins, income, group, people = simulated(300_000, 64)
    cases = {
        "200 rows, 2 groups": simulated(200, 2),
        "300,000 rows, 2 groups": simulated(300_000, 2),
        "300,000 tied rows, 64 groups": (margins.round(), 1000 + income.round(-4), group, people),
    }
    for case, data in cases.items():
        for name, work in _alone(*data).items():
            work()
            yield Row(f"{name}, {case}", timed(work, budget=0.2)[0])
    yield _margin_map(300_000, 10)
    yield _margin_map(30_000, 500)
