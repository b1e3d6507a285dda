"""Monitoring a rule that a real study saved, on tables that have the groups and the outcome."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import fairstakes as fs
from fairstakes.study.demo import simulated_lender

STUDY = {
    "data": {"id": "applicant", "holdout": 0},
    "outcome": {"value": "repaid", "favourable": "yes"},
    "groups": [{"by": "sex"}, {"by": "age >= 40"}],
    "features": {"education": {"cost": 2}, "years_employed": {}, "savings": {}, "on_time_share": {}},
    "fairness": {"max_drop": 0.01},
}


@pytest.fixture(scope="module")
def studied():
    return simulated_lender(3000, 0)


@pytest.fixture(scope="module")
def later():
    return simulated_lender(4000, 1).to_pandas()


@pytest.fixture(scope="module")
def rule(studied):
    return fs.Study(STUDY).run(studied).saved_rule


def checks(found):
    return {(check.check, check.subject): check for check in found.record.checks}


def alerts(found):
    return {key for key, check in checks(found).items() if check.alert}


@pytest.mark.parametrize(
    "changes",
    [{}, {"rule": {"form": "scorecard"}}, {"fairness": {"objective": "accuracy", "max_drop": 0.01}}],
)
def test_the_studys_own_rows_give_its_own_figures(studied, changes):
    rule = fs.Study(STUDY | {"groups": {"by": "sex"}} | changes).run(studied).saved_rule
    found = rule.monitor(studied)
    assert (found.alerts, found.record.notes, found.record.promise_holds) == ([], [], True)
    assert found.score_psi == pytest.approx(0, abs=1e-12)
    for key in [("approval ratio", "sex"), ("incentive gap", "sex"), ("performance", None)]:
        assert checks(found)[key].now == pytest.approx(checks(found)[key].study, rel=1e-4)


def test_ratios_count_everyone_and_performance_those_with_an_outcome(rule, later):
    later = later.assign(
        repaid=later.repaid.mask(np.arange(4000) % 3 == 0), savings=later.savings.mask(later.index < 30)
    )
    found, decided = rule.monitor(later), rule.score(later).dropna(subset="score")
    assert (found.alerts, found.record.promise_holds) == ([], True)
    rates = (decided.decision == "approve").groupby(later.sex).mean()
    assert {each.group: each.rate for each in found.record.groups if each.split == "sex"} == pytest.approx(
        dict(rates)
    )
    ratio = checks(found)["approval ratio", "sex"]
    assert ratio.low < ratio.now == pytest.approx(rates.min() / rates.max())
    known = decided.join(later.repaid).dropna(subset="repaid")
    assert checks(found)["performance", None].now == pytest.approx(
        roc_auc_score(known.repaid == "yes", known.score)
    )


def test_a_broken_promise_alerts_though_no_feature_has_shifted(rule, later):
    low_scores = rule.score(later).score.rank(pct=True) < np.random.default_rng(0).random(4000)
    # People whose peers all have much the same savings cannot learn what savings are worth.
    alike = later.savings.rank(pct=True).between(0.35, 0.65)
    for women, broken in ((low_scores, "approval ratio"), (alike, "incentive gap")):
        found = rule.monitor(later.assign(sex=np.where(women, "female", "male")))
        assert (alerts(found), found.record.promise_holds) == ({(broken, "sex")}, False)


def test_outcomes_that_the_score_no_longer_predicts_alert(rule, later):
    assert alerts(rule.monitor(later.assign(repaid=np.roll(later.repaid, 1)))) == {("performance", None)}


def test_a_group_that_the_study_never_compared_is_shown_but_breaks_no_promise(rule, later):
    refused = rule.score(later).decision == "refuse"
    sex = later.sex.mask(refused & (later.index < 150), "other").mask(later.index >= 3995, "rare")
    found = rule.monitor(later.assign(sex=sex))
    assert not found.alerts
    assert {each.group for each in found.record.groups if each.split == "sex"} == {"female", "male", "other"}
    approved = sum(each.rate * each.people for each in found.record.groups if each.split == "sex")
    assert checks(found)["approval rate", None].now == pytest.approx(approved / 3995)
    assert "rare" not in found.record.model_dump_json().replace("rare values", "")


@pytest.mark.parametrize(
    ("change", "note", "gone"),
    [
        (lambda rows, _: rows.drop(columns="sex"), "lacks the columns of sex", ("approval ratio", "sex")),
        (lambda rows, _: rows.assign(sex="male"), "not checked by sex", ("approval ratio", "sex")),
        (lambda rows, _: rows.drop(columns=["repaid", "applicant"]), "lacks repaid", ("performance", None)),
        (lambda rows, _: rows.assign(repaid=None), "needs ten scored people", ("performance", None)),
        (
            lambda rows, ok: rows.assign(repaid=rows.repaid.where(ok, "open")),
            "two labels",
            ("performance", None),
        ),
        (lambda rows, ok: rows.assign(repaid=rows.repaid.where(ok)), "among the approved alone", None),
    ],
)
def test_what_cannot_be_checked_is_noted_and_the_rest_is_checked(rule, later, change, note, gone):
    found = rule.monitor(change(later, rule.score(later).decision == "approve"))
    (said,) = found.record.notes
    assert note in said
    assert not found.alerts
    assert gone not in checks(found)
    assert ("incentive gap", "age >= 40") in checks(found)
    assert found.record.promise_holds is (None if "sex" in note else True)


def test_blanks_that_the_study_left_out_raise_no_alert(studied, later):
    before, after = (
        rows.assign(savings=rows.savings.mask(rows.index % 8 == 0)) for rows in (studied.to_pandas(), later)
    )
    assert fs.Study(STUDY).run(before).saved_rule.monitor(after).alerts == []


def test_a_studys_rule_advises(rule, later):
    advice = rule.advise(later).dropna(subset="feature")
    changed = later.set_index(later.applicant.astype(str))
    changed.update(advice.pivot(index="id", columns="column", values="needed"))
    assert advice.id.nunique() > 500
    assert set(rule.score(changed.loc[advice.id.unique()]).decision) == {"approve"}
