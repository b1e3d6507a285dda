"""Chosen rules, judged in the population by an oracle that sees only their scores."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from benchmarks import populations, promises
from fairstakes.choose import search
from fairstakes.choose.optimism import optimism_along


@cache
def lender():
    return populations.simulated(40_000)


def judged(population, study, rows=12_000):
    ((results, scores, (before, after)),) = promises.outcomes(population, study, rows, 1)
    return results, [population.oracle.auc(own) for own in scores], before, after


@pytest.mark.parametrize("form", ["linear", "scorecard"])
def test_the_default_spends_its_budget_on_every_split_and_harms_no_one(form):
    results, aucs, before, after = judged(lender(), lender().study(form))
    assert results.chosen.target_met
    assert not promises.harms(before, after).any()
    assert 0.003 < aucs[0] - aucs[1] < 0.011
    assert all(after[name].approval_ratio > before[name].approval_ratio + 0.01 for name in before)
    assert after["race"].gaps["l1"] < 0.9 * before["race"].gaps["l1"]


def test_on_adult_the_default_helps_where_the_paper_s_objective_harms(real_data):
    adult = replace(populations.adult(), splits=["sex"])
    _, aucs, before, after = judged(adult, adult.study("scorecard"), 20_000)
    assert after["sex"].approval_ratio >= before["sex"].approval_ratio + 0.04
    assert after["sex"].gaps["l1"] <= 0.65 * before["sex"].gaps["l1"]
    assert not promises.harms(before, after).any()
    results, plain, before, after = judged(adult, adult.study(objective="accuracy"), 20_000)
    assert aucs[1] > plain[0]
    assert promises.harms(before, after).any()
    assert results.document.recommended.harms


@pytest.mark.parametrize(
    "target",
    [
        {"reduce_by": 0.3},
        {"reduce_by": 0.4, "discrepancy": "squared_l2"},
        {"reduce_by": 0.3, "discrepancy": "asymmetric", "privileged": "male"},
        {"tolerance": 0.13},
        {"approval_ratio": 0.92},
        {"approval_ratio": 0.88, "reduce_by": 0.1},
    ],
    ids=str,
)
def test_a_stated_target_is_claimed_and_true(target):
    by_sex = replace(lender(), splits=["sex"])
    assert promises.claims(by_sex, by_sex.study(**target), 16_000, 1) == (1, 1)


def test_at_face_value_a_target_is_met_with_little_to_spare():
    by_sex = replace(lender(), splits=["sex"])
    results = by_sex.study(reduce_by=0.25, confidence=False).run(by_sex.sample(5000, 0))
    assert 0.745 < results.chosen.gap / results.unconstrained.gap <= 0.75


def test_close_names_what_the_budget_is_spent_on():
    gains = {}
    for close in ("incentives", "approvals"):
        *_, before, after = judged(lender(), lender().study(close=[close]))
        gains[close] = (
            1 - after["sex"].gaps["l1"] / before["sex"].gaps["l1"],
            after["sex"].approval_ratio - before["sex"].approval_ratio,
        )
    assert gains["incentives"][0] > gains["approvals"][0] + 0.1
    assert gains["approvals"][1] > gains["incentives"][1] + 0.01


def test_welfare_weights_lead_to_a_rule_nearer_the_planner_s_optimum():
    sample = lender().sample(8000, 0)
    study = (
        lender()
        .study()
        .replace(
            fairness={"close": ["welfare"], "protect": []},
            welfare={"weights": "exp(-income)"},
            data={"holdout": 0},
        )
    )
    results, worth = study.run(sample), np.exp(-sample.income.to_numpy())
    shares = []
    for rule in (results.unconstrained, results.chosen):
        approved = (rule.score(sample).decision == "approve").to_numpy()
        shares.append(worth[approved].sum() / np.sort(worth)[-approved.sum() :].sum())
        assert rule.figures.welfare_share == pytest.approx(shares[-1])
    assert shares[1] > shares[0] + 0.04


def test_a_profit_budget_is_spent_and_not_exceeded():
    sample = lender().sample(8000, 0).assign(amount=lambda table: 100 + 20 * table.income)
    profit = {"profit": {"favourable": "0.3 * amount", "unfavourable": "-0.4 * amount"}}
    fairness = {"max_profit_drop": 0.03, "confidence": False}
    results = lender().study().replace(fairness=fairness, decision=profit, data={"holdout": 0}).run(sample)
    earned = np.where(sample.good, 0.3, -0.4) * sample.amount
    before, after = (
        (earned * (rule.score(sample).decision == "approve")).mean()
        for rule in (results.unconstrained, results.chosen)
    )
    assert results.chosen.figures.profit == pytest.approx(after)
    assert 0.015 < 1 - after / before <= 0.03


@pytest.mark.parametrize("form", ["linear", "scorecard"])
def test_a_numeric_outcome_gets_a_fairer_rule_within_its_budget_of_r2(form):
    sample = (
        lender()
        .sample(8000, 0)
        .eval("spend = 1e4 * (tenure + savings - debt + education) + 1e4 * age * income")
    )
    study = (
        lender()
        .study(form)
        .replace(
            outcome={"value": "spend", "favourable": None},
            decision={"approval_rate": 0.5},
            data={"holdout": 0},
        )
    )
    results = study.run(sample)
    before, after = (
        np.corrcoef(rule.score(sample).score, sample.spend)[0, 1] ** 2
        for rule in (results.unconstrained, results.chosen)
    )
    assert 0.003 < before - after <= 0.01
    assert results.chosen.approval_ratio > results.unconstrained.approval_ratio + 0.01


def test_where_only_harm_would_help_the_baseline_is_kept_and_the_obstacle_named():
    # The only way to a fairer rule is to move weight onto age, which no one can work on.
    population = replace(lender(), splits=["sex"], features={"age": 0, "tenure": 1})
    study, sample = population.study(protect=["effort"]), population.sample(20_000, 0)
    results = study.run(sample)
    found = results.document.search
    assert (found.kept, found.reason) == (True, "blocked")
    np.testing.assert_array_equal(results.chosen.rule, results.unconstrained.rule)
    (lifted,) = found.lifted
    unprotected = study.replace(fairness={"protect": []}).run(sample)
    assert lifted.protection == "effort"
    assert lifted.approval_ratio == pytest.approx(unprotected.chosen.approval_ratio, abs=0.04)
    assert [harm.protection for harm in unprotected.document.recommended.harms].count("effort")


def test_a_tied_rule_may_not_buy_its_ratio_by_approving_fewer_of_everyone():
    sample = (
        lender()
        .sample(20_000, 0)
        .assign(tenure=lambda t: t.tenure > 0, debt=lambda t: t.debt > 0.5, age=lambda t: t.age > 0)
    )
    results = (
        replace(lender(), features={"tenure": 1, "debt": -1, "age": 0})
        .study(max_drop=0.1, protect=["approvals"])
        .replace(data={"holdout": 0})
        .run(sample)
    )
    assert results.document.search.set_aside
    assert results.to_frame().approval_rate.min() >= results.document.unconstrained.approval_rate - 0.02


def test_a_card_s_optimism_is_what_the_population_shows(monkeypatch):
    by_sex, estimates, shown = replace(lender(), splits=["sex"]), [], []

    def watched(path, *arguments):
        found = optimism_along(path, *arguments)
        estimates.append(np.subtract(*found[-1].rates[:2]))
        return found

    monkeypatch.setattr(search, "optimism_along", watched)
    study, women = (
        by_sex.study("scorecard", close=["approvals"], confidence=0.8, max_drop=0.02).replace(
            data={"holdout": 0}
        ),
        by_sex.table.sex == "female",
    )
    for seed in range(6):
        sample = by_sex.sample(1500, seed)
        last = len(study.run(sample).document.frontier) - 1
        results = study.replace(fairness={"pick": last}).run(sample)
        gains = []
        for table in (by_sex.table, sample):
            change = [
                rule.saved_rule.scores({name: table[name].to_numpy() for name in by_sex.features})
                > rule.saved_rule.cut_off
                for rule in (results.chosen, results.unconstrained)
            ]
            change, female = (
                change[0] * 1.0 - change[1],
                women if table is by_sex.table else sample.sex == "female",
            )
            gains.append(change[female].mean() - change[~female].mean())
        shown.append(gains[0] - gains[1])
    assert np.mean(shown) < -0.02
    assert 0.6 < np.mean(estimates) / np.mean(shown) < 2.5


def test_a_miss_in_a_split_that_is_within_chance_is_named_and_not_blamed_on_thin_data():
    sample = (
        lender()
        .sample(6000, 0)
        .assign(race=np.where(np.random.default_rng(3).random(6000) < 0.02, "few", "most"))
    )
    results = lender().study(approval_ratio=0.9).run(sample)
    (miss,) = results.document.search.misses
    assert (miss.split, miss.clear, results.chosen.target_met) == ("race", False, False)
    assert miss.limit < 0.9
    assert results.document.search.reason == ("thin" if miss.estimate >= 0.9 else "unreachable")
