"""The effort paper's own objectives, by name, against the game that the study fitted."""

import numpy as np
import pytest
from sklearn.metrics import r2_score, roc_auc_score

from tests.study.lenders import AT_FACE_VALUE, FEATURES, PAPER, lender, study


@pytest.mark.parametrize("objective", ["accuracy", "welfare", "prediction_error"])
@pytest.mark.parametrize("discrepancy", ["l1", "squared_l2"])
def test_reduce_by_is_met_exactly_at_equal_strength(objective, discrepancy):
    fairness = {"reduce_by": 0.4, "objective": objective, "discrepancy": discrepancy} | AT_FACE_VALUE
    results = study(fairness=fairness).run(lender())
    frontier, rule = results.frontier, results.chosen.rule
    assert results.chosen.target_met
    assert np.linalg.norm(rule) == pytest.approx(np.linalg.norm(frontier.unconstrained))
    assert results.game.discrepancy(rule, frontier.discrepancy) == pytest.approx(
        0.6 * frontier.max_tolerance, 1e-4
    )


def test_a_tolerance_holds_for_the_upper_limit():
    results = study(fairness={"tolerance": 0.15} | PAPER).run(lender(20_000))
    assert results.chosen.gap < results.chosen.gap_at_most <= 0.15 < results.frontier.max_tolerance
    assert results.chosen.gap_at_most == pytest.approx(0.15, rel=0.01)


def test_max_drop_spends_its_allowance_and_no_more():
    frame = lender()
    document = (
        study(data={"holdout": 0}, fairness={"max_drop": 0.002} | PAPER | AT_FACE_VALUE).run(frame).document
    )
    before, after = (
        roc_auc_score(frame.repaid, frame[FEATURES] @ document.frontier[at].points)
        for at in (0, document.chosen)
    )
    assert 0.0019 < before - after <= 0.002
    assert document.frontier[document.chosen].performance == pytest.approx(after, abs=1e-12)


def test_asymmetric_binds_the_privileged_group():
    fairness = {"discrepancy": "asymmetric", "privileged": "MALE", "reduce_by": 1} | PAPER | AT_FACE_VALUE
    results = study(fairness=fairness).run(lender())
    efforts = results.game.effort(results.chosen.rule)
    assert results.chosen.target_met
    assert np.linalg.norm(efforts["male"]) == pytest.approx(np.linalg.norm(efforts["female"]))


def test_a_numeric_outcome_is_fitted_by_least_squares():
    frame = lender()
    numeric = {"outcome": {"value": "income", "favourable": None}, "data": {"holdout": 0}}
    results = study(**numeric, fairness=PAPER, decision={"approval_rate": 0.5}).run(frame)
    features = frame[FEATURES]
    slopes = np.linalg.lstsq((features - features.mean()) / features.std(ddof=0), frame.income)[0]
    np.testing.assert_allclose(results.game.true_rule, slopes / frame.income.std(ddof=0), atol=1e-9)
    expected = results.saved_rule.score(frame).expected_outcome
    assert results.to_frame().query("chosen").r2.item() == pytest.approx(r2_score(frame.income, expected))


def test_the_tolerance_binds_the_worst_of_many_pairs():
    frame = lender(12_000).assign(older=lambda table: table.age > 44)
    results = study(groups={"by": ["sex", "older"]}, fairness={"reduce_by": 0.3} | PAPER | AT_FACE_VALUE).run(
        frame
    )
    efforts = results.game.effort(results.chosen.rule)
    gaps = {(a, b): np.abs(efforts[a] - efforts[b]).sum() for a in efforts for b in efforts}
    assert max(gaps.values()) == pytest.approx(0.7 * results.frontier.max_tolerance, rel=1e-5)
    named = results.document.recommended.splits[0].worst_pair
    assert gaps[named] == pytest.approx(max(gaps.values()))


def test_sensitivity_is_the_gap_in_the_changed_game():
    frame = lender()
    results = study(fairness=PAPER).run(frame)
    cases = {case.change: case.chosen_gap for case in results.document.sensitivity}
    doubled = {name: {"cost": {"female": 2}} for name in FEATURES[1:]}
    for change, other in {
        "Peers learn with shrinkage 1": study(groups={"shrinkage": 1}),
        "Costs doubled for female": study(features=doubled),
    }.items():
        assert cases[change] == pytest.approx(other.game(frame).discrepancy(results.chosen.rule))
