"""The limits are judged by an oracle that sees only a whole population's scores."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks import populations
from benchmarks.oracle import Oracle
from fairstakes.assess.confidence import draws_for, upper_quantile
from fairstakes.assess.decisions import ratio_at_least, ratio_at_most
from fairstakes.assess.lineup import Entry
from tests.assess.test_assessment import BENT
from tests.estimate.applicants import assessor_of, population_of, random_table, variables

SAMPLES = 40
# A limit that holds 95% of the time holds this often in all but one run of samples in seventy.
HOLDS = 0.87


def samples(table, rows, **settings):
    """The assessment of one fixed rule in each sample, and what stands clear of chance there."""
    for seed in range(SAMPLES):
        drawn = np.random.default_rng(seed).integers(len(table[0]), size=rows)
        population = population_of(*(column[drawn] for column in table))
        yield (
            assessor_of(population, variables(population), **settings).assess_baseline(Entry(BENT, 20)),
            population,
        )


def truth_of(table):
    values, outcome, groups = table
    scores = BENT.scores({f"x{at}": column for at, column in enumerate(values.T)})
    oracle = Oracle(pd.DataFrame(values), dict.fromkeys(range(4), 1), {"group": groups}, outcome)
    return oracle.judge(scores, (scores > 20).mean(), {"group": 0})["group"]


@pytest.mark.parametrize(
    ("discrepancy", "groups"), [("l1", 2), ("l1", 4), ("squared_l2", 2), ("asymmetric", 2)]
)
def test_both_limits_hold_and_neither_is_vacuous(discrepancy, groups):
    table = random_table(100_000, groups=groups, seed=3)
    true_gap = truth_of(table).gaps[discrepancy]
    found = [each for (each, _), _ in samples(table, 2000 * groups, discrepancy=discrepancy)]
    gaps, lows, highs = np.transpose(
        [(each.gaps.max(), each.limits.low[0, 0], each.limits.high[0, 0]) for each in found]
    )
    assert (lows <= true_gap).mean() >= HOLDS
    assert (highs >= true_gap).mean() >= HOLDS
    # The estimate alone would fail on either side, and the limits are within a few of its standard errors.
    assert 0.1 < (gaps >= true_gap).mean() < 0.9
    assert np.median(lows) != 0
    assert np.median(highs - lows) < 16 * gaps.std()
    assert np.median(lows) > true_gap - 0.6 * abs(true_gap) - 2 * gaps.std()


def test_limits_on_the_approval_ratio_hold_with_many_groups():
    table = random_table(100_000, groups=5, seed=1)
    true_ratio, limits = truth_of(table).approval_ratio, []
    for (found, _), population in samples(table, 1500, confidence=None):
        (split,) = population.grouping.splits
        limits.append(
            (
                ratio_at_least(found.decisions.intervals(0.95), split),
                ratio_at_most(found.decisions, split, 0.95),
            )
        )
    lows, highs = np.transpose(limits)
    assert (lows <= true_ratio).mean() >= HOLDS
    assert (highs >= true_ratio).mean() >= HOLDS
    assert np.median(lows) != 0
    assert np.median(highs - lows) < 0.3


def test_shuffled_groups_are_seldom_called_clear_and_real_ones_are():
    values, outcome, groups = table = random_table(50_000, groups=3)
    shuffled = values, outcome, np.random.default_rng(0).permutation(groups)
    assert sum(clear.gaps.any() or clear.approvals.any() for (_, clear), _ in samples(shuffled, 1500)) <= 5
    (_, clear), _ = next(samples(table, 6000))
    assert clear.gaps.all()
    assert clear.approvals[0, 2]
    assert not clear.approvals[2, 0]


def test_a_heavy_tail_gets_the_stated_confidence_or_no_claim():
    population = replace(populations.simulated(20_000, tail=1.5), splits=["sex"])
    study, sample = population.study(tolerance=0.5), population.sample(5000, 0)
    results = study.run(sample)
    assert (results.chosen.gap_at_most, results.chosen.target_met) == (None, False)
    assert results.document.checks.heavy_tails == ["income"]
    assert study.replace(features={"income": {"clip": [0, 20]}}).run(sample).chosen.target_met


@pytest.mark.parametrize("work", [1, 1e12])
@pytest.mark.parametrize("confidence", [0.9, 0.95, 0.975, 0.995])
def test_however_few_the_draws_the_quantile_keeps_its_level(work, confidence):
    count = draws_for(work, confidence)
    assert (upper_quantile(np.arange(1.0, count + 1), confidence)) / (count + 1) == pytest.approx(confidence)
