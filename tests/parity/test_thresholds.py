import hashlib
import os
import re

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

from fairstakes import InputError, LinearUtility, implied_weights
from fairstakes.parity.thresholds import fit_thresholds

SWEEP = int(os.environ.get("FAIRSTAKES_SWEEP", "1"))
CONSTRAINTS = ["demographic_parity", "equal_opportunity", "equalized_odds"]


def applicants(seed=0, rows=600, groups=3):
    """Simulated groups that differ in base rate and in how well the score separates them."""
    rng = np.random.default_rng(seed)
    group = np.arange(rows) % groups
    y = (rng.random(rows) < rng.uniform(0.3, 0.7, groups)[group]).astype(int)
    y[: 2 * groups] = np.repeat([0, 1], groups)
    return y * rng.uniform(1, 3, groups)[group] + rng.normal(size=rows), y, group


def rate_rows(constraint, y, group, weights):
    """For each constrained rate, the matrix that takes approval probabilities to the groups' rates."""
    among = {
        "demographic_parity": [y >= 0],
        "equal_opportunity": [y == 1],
        "equalized_odds": [y == 1, y == 0],
    }
    members = [(group == np.unique(group)[:, None]) * weights * chosen for chosen in among[constraint]]
    return [rows / rows.sum(axis=1, keepdims=True) for rows in members]


def least_cost(scores, y, group, weights, constraint, tolerance, costs):
    """A linear program in each person's probability, which may not fall as the score rises in a group."""
    rows, limits, unit = [], [], np.eye(len(y))
    for name in np.unique(group):
        order = np.flatnonzero(group == name)[np.argsort(scores[group == name])]
        steps = unit[order[:-1]] - unit[order[1:]]
        rows += [*steps, *-steps[np.diff(scores[order]) == 0]]
    limits = [0.0] * len(rows)
    for rates in rate_rows(constraint, y, group, weights):
        rows += [first - second for first in rates for second in rates]
        limits += [tolerance] * len(rates) ** 2
    objective = weights * np.where(y, -costs[1], costs[0])
    return (linprog(objective, rows, limits, bounds=(0, 1)).fun + costs[1] * weights @ y) / weights.sum()


@pytest.mark.parametrize("constraint", CONSTRAINTS)
def test_rule_is_exactly_fair_and_as_cheap_as_a_program_over_people(constraint):
    for seed in range(60 * SWEEP):
        rng = np.random.default_rng(seed)
        scores, y, group = applicants(seed, rng.integers(10, 70), rng.integers(2, 6))
        separable, useless_in_one = scores + 20 * y, np.where(group == 0, -scores, scores)
        scores = [scores, scores.round(), separable, useless_in_one, scores * (group > 0)][seed % 5]
        weights = [np.ones(len(y)), rng.integers(1, 4, len(y)), rng.lognormal(0, 2, len(y))][seed % 3]
        tolerance, costs = rng.choice([0, 0, 0.02, 0.1, 0.25]), rng.choice([1, 1, 3, 0.2], 2)
        rule = fit_thresholds(
            scores,
            y,
            sensitive_features=group,
            constraint=constraint,
            tolerance=tolerance,
            false_positive_cost=costs[0],
            false_negative_cost=costs[1],
            sample_weight=weights,
        )
        approved = rule.approval_probability(scores, group)
        gap = max(np.ptp(rates @ approved) for rates in rate_rows(constraint, y, group, weights))
        cost = np.average(np.where(y, costs[1] * (1 - approved), costs[0] * approved), weights=weights)
        assert gap <= tolerance + 1e-10
        assert cost == pytest.approx(
            least_cost(scores, y, group, weights, constraint, tolerance, costs), abs=1e-8
        )
        assert (rule.gap, rule.cost) == pytest.approx((gap, cost), abs=1e-10)
        assert rule.accuracy == pytest.approx(np.average(1 - abs(y - approved), weights=weights))
        assert rule.lottery_share == pytest.approx(
            np.average((approved > 0) & (approved < 1), weights=weights)
        )
        margins = rule.margins(scores, group)
        assert (np.sign(margins) == (approved == 1) * 1 - (approved == 0)).all()


@pytest.mark.parametrize("constraint", CONSTRAINTS)
def test_never_less_accurate_than_fairlearn(constraint):
    from benchmarks.parity import fairlearn_accuracy, fit_fairlearn

    for seed in range(3 * SWEEP):
        scores, y, group = applicants(seed, 300, 2 + seed % 3)
        theirs = fairlearn_accuracy(fit_fairlearn(scores, y, group, constraint), scores, y, group)
        ours = fit_thresholds(scores, y, sensitive_features=group, constraint=constraint).accuracy
        assert theirs - 1e-12 <= ours <= theirs + 2e-3


@pytest.mark.parametrize("constraint", CONSTRAINTS)
def test_whole_weights_equal_repeated_rows_in_any_order(constraint):
    scores, y, group = applicants()
    rng = np.random.default_rng(1)
    weights = rng.integers(0, 4, len(y))
    rows = rng.permutation(np.repeat(np.arange(len(y)), weights))
    weighted = fit_thresholds(
        scores, y, sensitive_features=group, constraint=constraint, sample_weight=weights
    )
    repeated = fit_thresholds(scores[rows], y[rows], sensitive_features=group[rows], constraint=constraint)
    assert weighted.cut_offs == repeated.cut_offs


@pytest.mark.parametrize(
    ("constraint", "tolerance"), [*((name, 0) for name in CONSTRAINTS), ("equalized_odds", 0.01)]
)
def test_weights_as_uneven_as_membership_probabilities(constraint, tolerance):
    # Sliver triangles, corners repeated by rounding, a vanishing outcome, and all but flat or upright edges.
    hard = [(8, 1703), (8, 6020), (12, 1645), (12, 65), (12, 738), (8, 1696), (12, 12754), (8, 13722)]
    seeds = range(60 * SWEEP)
    for spread, seed in hard + [(8, seed) for seed in seeds] + [(12, seed) for seed in seeds[1::2]]:
        scores, y, group = applicants(seed, 20, 2 + seed % 7)
        weights = np.random.default_rng(seed).lognormal(0, spread, 20)
        rule = fit_thresholds(
            scores,
            y,
            sensitive_features=group,
            constraint=constraint,
            tolerance=tolerance,
            sample_weight=weights,
        )
        approved = rule.approval_probability(scores, group)
        assert (
            max(np.ptp(rates @ approved) for rates in rate_rows(constraint, y, group, weights))
            <= tolerance + 1e-9
        )
        assert (
            rule.cost
            <= least_cost(scores, y, group, weights / weights.sum(), constraint, tolerance, (1, 1)) + 1e-6
        )
        implied = implied_weights(
            rule.margins(scores, group), y, utility=LinearUtility(1), sample_weight=weights
        )
        assert implied.match(approved)


@pytest.mark.parametrize("constraint", CONSTRAINTS)
@pytest.mark.parametrize("weighted", [False, True])
def test_a_large_table_of_tied_scores_equals_its_counts(constraint, weighted):
    scores, y, group = applicants(rows=6000)
    scores, weights = (2 * scores).round(), (np.arange(6000) % 5 if weighted else None)
    counts = pd.Series(1 if weights is None else weights, range(6000)).groupby([scores, y, group]).sum()
    columns = [counts.index.get_level_values(k).to_numpy() for k in range(3)]
    rule = fit_thresholds(scores, y, sensitive_features=group, constraint=constraint, sample_weight=weights)
    assert rule.cost == pytest.approx(
        least_cost(*columns, counts.to_numpy(), constraint, 0, (1, 1)), abs=1e-9
    )
    approved = rule.approval_probability(scores, group)
    assert rule.cost == pytest.approx(np.average(abs(y - approved), weights=weights))


@pytest.mark.parametrize("constraint", CONSTRAINTS)
@pytest.mark.parametrize("tolerance", [0, 0.05])
def test_many_groups_are_as_cheap_as_a_program_over_people(constraint, tolerance):
    for seed in range(SWEEP):
        scores, y, group = applicants(seed, 720, 36)
        rule = fit_thresholds(scores, y, sensitive_features=group, constraint=constraint, tolerance=tolerance)
        least = least_cost(scores, y, group, np.ones(720), constraint, tolerance, (1, 1))
        assert rule.cost == pytest.approx(least, abs=1e-9)


def test_a_weightless_bad_outcome_at_the_top_does_not_stop_a_group_being_approved():
    scores, y, group = [3, 2, 1, 3, 2, 1], [0, 1, 0, 1, 0, 1], [0, 0, 0, 1, 1, 1]
    rule = fit_thresholds(scores, y, sensitive_features=group, sample_weight=[1e-18, 1, 1, 0.1, 2, 0.9])
    assert rule.to_frame().true_positive_rate.tolist() == pytest.approx([0.1, 0.1])


def test_soft_labels_make_every_score_a_corner():
    chance = np.random.default_rng(0).random(20_000)
    group = np.arange(20_000) % 2
    chance[group == 1] **= 2
    scores, y, weights = np.tile(chance, 2), np.repeat([1, 0], 20_000), np.append(chance, 1 - chance)
    group = np.tile(group, 2)
    rule = fit_thresholds(scores, y, sensitive_features=group, sample_weight=weights)
    approved = rule.approval_probability(scores, group)
    assert max(np.ptp(rates @ approved) for rates in rate_rows("equalized_odds", y, group, weights)) < 1e-10
    assert rule.accuracy > 0.7


def test_tied_people_are_treated_alike_and_the_rate_is_reported():
    scores, y, group = (
        [1, 1, 1, 1, 0, 0, 0, 0, 2, 0, 0, 0],
        [1] * 4 + [0] * 4 + [1, 0, 0, 0],
        [0] * 8 + [1] * 4,
    )
    rule = fit_thresholds(scores, y, sensitive_features=group, constraint="demographic_parity")
    assert rule.approval_probability(scores, group) == pytest.approx([1] * 4 + [0] * 4 + [1] + [1 / 3] * 3)
    assert rule.to_frame().selection_rate.tolist() == pytest.approx([0.5, 0.5])
    assert str(rule).splitlines() == [
        "demographic_parity within 0: accuracy 91.67%, 50.0% approved, 25% left to a lottery",
        "  0: approve above 0.5; refuse up to 0.5",
        "  1: approve above 1.0; approve 33.33% by lottery up to 1.0",
    ]


def test_separable_scores_need_a_lottery_for_one_person_at_most():
    y = np.concatenate([np.arange(1000) >= 300, np.arange(333) >= 200])
    scores, group = np.append(np.arange(1000), np.arange(333)), np.repeat([0, 1], [1000, 333])
    rule = fit_thresholds(scores, y, sensitive_features=group, constraint="demographic_parity")
    assert rule.lottery_share == pytest.approx(1 / 1333)


@pytest.mark.parametrize("scale", [1e-300, 1e-9, 1e300])
def test_scores_may_have_any_scale_and_print_exactly(scale):
    scores, y, group = applicants()
    plain = fit_thresholds(scores, y, sensitive_features=group).approval_probability(scores, group)
    rule = fit_thresholds((scores + 1e6) * scale, y, sensitive_features=group)
    assert rule.approval_probability((scores + 1e6) * scale, group) == pytest.approx(plain)
    printed = {float(text) for text in re.findall(r"above ([-+.e\d]+)", str(rule))}
    assert printed == {t for cut in rule.cut_offs for t in cut.thresholds if np.isfinite(t)}


@pytest.mark.parametrize("start", [1.0, np.nextafter(1.0, 2), 0.0])
def test_neighbouring_floats_are_told_apart(start):
    scores = np.tile([start, np.nextafter(start, 2)], 2)
    rule = fit_thresholds(scores, [0, 1, 0, 1], sensitive_features=[0, 0, 1, 1])
    assert rule.approval_probability(scores, [0, 0, 1, 1]).tolist() == [0, 1, 0, 1]


def test_frontier_runs_from_parity_to_the_best_cut_off_in_each_group():
    scores, y, group = applicants()
    frontier = fit_thresholds(scores, y, sensitive_features=group).frontier()
    table = frontier.to_frame()
    best = sum(max(((scores > t) == y)[group == k].sum() for t in scores) for k in range(3)) / len(y)
    assert (np.diff(table.cost) <= 1e-12).all()
    assert (np.diff(table.cost, 2) >= -1e-12).all()
    assert table.iloc[-1][["accuracy", "lottery_share"]].tolist() == pytest.approx([best, 0])
    refit = fit_thresholds(scores, y, sensitive_features=group, tolerance=table.tolerance[7])
    assert frontier.rules[7].cut_offs == refit.cut_offs
    assert "Cost of errors" in frontier.plot().to_json()


def test_a_draw_depends_on_the_seed_and_the_id_alone():
    scores, y, group = applicants(rows=20_000)
    rule, ids = fit_thresholds(scores, y, sensitive_features=group), np.arange(len(y))
    chances, decided = rule.approval_probability(scores, group), rule.decide(scores, group, ids=ids)
    some = np.random.default_rng(0).permutation(len(y))[:5000]
    assert (rule.decide(scores[some], group[some], ids=ids[some].astype(str)) == decided[some]).all()
    assert (rule.decide(scores, group, ids=ids, seed=1) != decided).any()
    assert abs(decided.sum() - chances.sum()) < 4 * np.sqrt(chances @ (1 - chances))
    draws = [int(hashlib.sha256(f"0:{k}".encode()).hexdigest(), 16) / 2**256 for k in range(500)]
    assert (decided[:500] == (draws < chances[:500])).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Pass ids="),
        ({"ids": np.full(600, np.nan)}, "ids must"),
        ({"ids": np.array(["a", np.nan] * 300)}, "none missing"),
        ({"ids": range(600), "seed": None}, "seed"),
    ],
)
def test_a_lottery_needs_ids_and_a_seed(options, message):
    scores, y, group = applicants()
    with pytest.raises(InputError, match=message):
        fit_thresholds(scores, y, sensitive_features=group).decide(scores, group, **options)


@pytest.mark.parametrize("method", ["approval_probability", "margins", "decide"])
def test_an_unseen_group_is_named(method):
    scores, y, group = applicants()
    rule = fit_thresholds(scores, y, sensitive_features=group)
    with pytest.raises(InputError, match=r"\[7\] were not seen"):
        getattr(rule, method)([0.5, 0.5], [1, 7])


def test_a_group_with_no_positives_has_no_rate_but_parity_still_fits():
    scores, y, group = applicants()
    y[group == 2] = 0
    table = fit_thresholds(scores, y, sensitive_features=group, constraint="demographic_parity").to_frame()
    assert np.ptp(table.selection_rate) < 1e-12
    assert table.true_positive_rate.isna().tolist() == [False, False, True]
    for constraint in CONSTRAINTS[1:]:
        with pytest.raises(InputError, match=r"groups \[2\] have nobody with y = 1"):
            fit_thresholds(scores, y, sensitive_features=group, constraint=constraint)


@pytest.mark.parametrize(
    ("cost", "words", "sign"), [(1e-3, "approves everyone", 1), (1e3, "approves nobody", -1)]
)
def test_a_rule_that_ignores_the_scores_says_so_and_has_finite_margins(cost, words, sign):
    scores, y, group = applicants()
    rule = fit_thresholds(scores * (group > 0), y, sensitive_features=group, false_positive_cost=cost)
    margins = rule.margins([-1e6, 0, 1e6], [1, 1, 1])
    assert words in str(rule)
    assert (np.sign(margins) == sign).all()
    assert (np.diff(margins) > 0).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"constraint": "equalised_odds"}, "must be one of"),
        ({"tolerance": 5}, "give 0 to 1"),
        ({"tolerance": np.nan}, "tolerance holds NaN"),
        ({"false_negative_cost": 0}, "must be positive"),
        ({"scores": np.ones((4, 2))}, "favourable label's column"),
        ({"scores": [0, 1, np.nan, 3]}, "scores holds NaN"),
        ({"y": ["good", "bad"] * 2}, "pos_label"),
        ({"sensitive_features": ["a"] * 4}, "at least two groups"),
        ({"sensitive_features": ["a", "a", None, "b"]}, "missing in 1 rows"),
        ({"sample_weight": [1, 1, 0, 0]}, "at least two groups"),
        (
            {"scores": pd.Series(range(4)), "y": pd.Series([0, 1, 0, 1], [3, 2, 1, 0])},
            "different pandas indexes",
        ),
    ],
)
def test_bad_input_is_named(change, message):
    arguments = {"scores": [0, 1, 2, 3], "y": [0, 1, 0, 1], "sensitive_features": list("aabb")}
    with pytest.raises(InputError, match=message):
        fit_thresholds(**arguments | change)
