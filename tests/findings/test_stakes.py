import numpy as np
import pytest

import fairstakes as fs
from tests.study.lenders import FEATURES, lender, study


@pytest.fixture(scope="module")
def frame():
    return lender(8000).assign(income=lambda table: table.income.mask(table.index < 60, -1))


@pytest.fixture(scope="module")
def results(frame):
    return study(data={"holdout": 0}, welfare={"income": "income", "loan": 5000}).run(frame)


def test_gains_match_a_count_by_hand(frame, results):
    document = results.document
    after = results.saved_rule.score(frame).decision == "approve"
    before = (frame[FEATURES] @ document.frontier[0].points).rank(ascending=False) <= after.sum()
    change = (after * 1 - before)[frame.income > 0]
    assert (document.welfare.rows, document.welfare.rows_without_utility) == (7940, 60)
    for stake in document.welfare.rules[1].by_group:
        own = change[frame.sex == stake.name]
        assert (stake.gained, stake.lost) == pytest.approx(((own > 0).sum(), (own < 0).sum()))
        assert stake.utility_change == pytest.approx(own @ np.log1p(5000 / frame.income[own.index]))


def test_shares_are_the_implied_weights_of_the_rule(frame, results):
    valued = frame[frame.income > 0]
    margins = results.saved_rule.score(valued).score
    weights = fs.implied_weights(margins, valued.income, utility=fs.LogUtility(loan=5000), flat_top=0.1)
    found = [stake.share for stake in results.document.welfare.rules[1].by_group]
    np.testing.assert_allclose(found, weights.shares(valued.sex).share)


def test_each_classifier_does_what_it_is_for(results):
    unconstrained, chosen, svm, fair_svm, thresholds = results.document.welfare.rules
    assert chosen.effort_gap == pytest.approx(results.chosen.gap)
    assert chosen.effort_gap < unconstrained.effort_gap
    assert svm.accuracy == pytest.approx(unconstrained.accuracy, abs=0.01)
    assert fair_svm.approval_rate == pytest.approx(unconstrained.approval_rate, abs=1e-3)
    assert fair_svm.approval_gap <= svm.approval_gap
    assert thresholds.approval_gap < 1e-9
    assert thresholds.approval_rate == pytest.approx(unconstrained.approval_rate, abs=0.05)
    assert (thresholds.benchmark, thresholds.effort_gap, svm.benchmark) == (True, None, False)


def test_a_rare_bad_outcome_still_gives_an_svm_that_ranks():
    frame = lender(8000).assign(repaid=lambda table: table.repaid.mask(table.index % 8 > 0, "yes"))
    rare = study(
        data={"holdout": 0}, decision={"approval_rate": 0.7}, welfare={"income": "income", "loan": 5000}
    )
    unconstrained, _, svm, *_ = rare.run(frame).document.welfare.rules
    assert svm.accuracy == pytest.approx(unconstrained.accuracy, abs=0.005)
