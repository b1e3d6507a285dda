"""What the verdict and the findings say of made-up results, whose figures are known."""

import pytest

from fairstakes.report.document import Checks
from fairstakes.report.verdict import answers, headline
from tests.report.simulated import AUDIT, BLOCKED, CHANCE, FEATURES, MISSED, simulated

BY_SEX = {"sex": ("women", "men")}
HARM = {"protection": "distance", "split": "sex", "group": "women", "before": 1.4, "after": 1.9}


def by_sex(**changes):
    return simulated(FEATURES, BY_SEX, **changes)


def said(document):
    return {answer.question: f"{answer.lead} {answer.detail}" for answer in answers(document)}


def found(document):
    return {finding.code: finding.text for finding in document.findings}


def test_a_study_that_meets_its_target_gives_the_finding_the_cost_and_the_harm():
    document = by_sex()
    words = said(document)
    assert headline(document) == (
        "By sex, today’s rule approves “women” less often than “men”. A fairer rule meets the target."
    )
    assert "60% of “women” and 75% of “men”: an approval ratio of 0.80" in words["Who is worse off"]
    assert "gives “women” less reason to improve than “men”" in words["Who is worse off"]
    assert (
        "rises from 0.80 to 0.87, and the incentive gap falls from 20.0% to 12.5%"
        in words["What we recommend"]
    )
    assert words["What it costs"].startswith("0.007 of AUC.")
    assert words["Who is harmed"].startswith("No group, but individuals change places.")
    assert "200 people are newly approved and 120 newly refused" in words["Who is harmed"]
    assert "may have missed a better rule" in words["How sure it is"]
    assert list(found(document)) == ["not-exact"]


def test_without_todays_rule_the_baseline_is_called_the_unconstrained_rule():
    verdict = " ".join(by_sex(today=None).verdict)
    assert "the unconstrained rule approves “women” less often" in verdict
    assert "today" not in verdict.lower()


def test_a_missed_target_is_in_the_headline_and_is_the_first_finding():
    document = by_sex(**MISSED)
    assert headline(document).endswith("misses the target.")
    assert document.findings[0].code == "target-missed"
    assert "reaches an approval ratio of at least 0.95" in document.findings[0].text
    assert said(document)["What we recommend"].startswith("Use the new scorecard, but do not claim")


def test_a_kept_rule_names_the_protection_whose_lifting_buys_most():
    words = said(by_sex(**BLOCKED))
    assert words["What we recommend"].startswith("Keep today’s rule.")
    assert "approval may not become harder to reach" in words["What we recommend"]
    assert "cut the incentive gap by 30% and bring the approval ratio to 0.85" in words["What we recommend"]
    assert words["What it costs"].startswith("Nothing.")
    assert "utilisation” and “years_employed" in words["What drives it"]


def test_a_rule_kept_for_want_of_a_better_one_names_what_blocks_under_any_target():
    advice = said(by_sex(**BLOCKED | MISSED))["What we recommend"]
    assert "approval may not become harder to reach" in advice


def test_a_target_that_only_the_sample_reaches_is_not_said_to_be_missed_or_met():
    document = by_sex(**MISSED | {"search__reason": "thin"})
    assert "too thin to confirm" in headline(document)
    assert "cannot be shown with 95% confidence to meet" in said(document)["What we recommend"]


def test_no_protection_is_blamed_when_lifting_each_buys_nothing():
    useless = [{"protection": "effort", "gap_reduction": 0.001, "approval_ratio": 0.8}]
    advice = said(by_sex(**BLOCKED | {"search__lifted": useless}))["What we recommend"]
    assert "Dropping any one protection would not help" in advice


def test_a_model_that_no_rule_matches_misses_the_target_for_that_reason():
    document = by_sex(search__reason="inaccurate", target__met=False, today__performance=0.94)
    assert "no rule is as accurate as today’s. It has AUC 0.940" in found(document)["target-missed"]
    assert "meets" not in " ".join(document.verdict)


def test_todays_rule_is_not_called_more_accurate_when_the_protections_cost_the_accuracy():
    document = by_sex(search__reason="inaccurate", target__met=False, today__performance=0.75)
    assert "today’s" not in found(document)["target-missed"]
    assert "AUC 0.813 against 0.822" in found(document)["target-missed"]


def test_gaps_within_chance_name_nobody_as_worse_off():
    document = by_sex(**CHANCE)
    assert said(document)["Who is worse off"].startswith("No group")
    assert document.findings[0].code == "chance"
    assert "does not prove the rule fair" in document.findings[0].text


def test_a_clear_approval_gap_leads_when_the_incentive_gap_is_within_chance():
    document = by_sex(**CHANCE | {"splits__0__approval_gap_clear": True, "search__close": ["incentives"]})
    assert "approves “women” less often" in document.verdict[0]
    assert said(document)["Who is worse off"].endswith("The incentive gap is within chance.")
    assert found(document)["chance"].startswith("The approval gap is real")


def test_the_incentive_gap_leads_when_it_alone_is_clear():
    document = by_sex(splits__0__approval_gap_clear=False)
    assert "gives “women” less reason to improve than “men”" in document.verdict[0]


def test_a_picked_rule_keeps_the_test_against_chance():
    document = by_sex(**CHANCE | {"search__reason": "picked", "search__kept": False, "chosen": 2})
    assert headline(document).endswith("cannot be shown to be fairer.")
    assert document.findings[0].code == "chance"


def test_rows_left_out_that_fall_on_one_group_come_first():
    document = by_sex(**MISSED, checks__uneven_loss=("sex", "women", 0.4, 0.01))
    assert document.verdict[0].startswith("The rows left out fall on one group: 40% of “women”")
    assert document.findings[0].code == "uneven-loss"


def test_a_harm_is_in_the_headline_with_its_figures_below():
    document = by_sex(frontier__2__harms=[HARM])
    assert headline(document).endswith("meets the target, but harms a group.")
    assert "refused “women” need 35.7% more effort to be approved" in said(document)["Who is harmed"]


@pytest.mark.parametrize(("ratio", "told"), [(0.78, False), (0.76, True)])
def test_a_held_out_fall_is_told_when_it_is_beyond_sampling_error(ratio, told):
    document = by_sex(frontier__2__splits__0__approval_ratio=ratio)
    assert ("more than sampling error" in said(document)["Who is harmed"]) is told
    assert said(document)["Who is harmed"].startswith("“women”.") is told
    assert ("approval-ratio" in found(document)) is told


@pytest.mark.parametrize(("upper_limit", "told"), [(0.79, False), (0.76, True)])
def test_groups_that_change_places_are_harmed_only_when_the_intervals_are_apart(upper_limit, told):
    reversed_order = {"approval_ratio": 0.74, "ratio_high": upper_limit, "lowest": "men", "highest": "women"}
    document = by_sex(**{f"frontier__2__splits__0__{key}": value for key, value in reversed_order.items()})
    assert headline(document).endswith("harms a group.") is told


def test_the_verdict_gives_the_costs_and_the_ways_of_learning_over_which_the_gain_holds():
    document = by_sex(sensitivity__0__chosen_gap=0.5)
    assert (
        "“men” find it 0.8 to 1.2 times as hard to improve as assumed, and under 1 of the 2"
        in document.verdict[-1]
    )
    assert "not if people learn the rule more exactly" in document.verdict[-1]
    assert "does not cut" in found(document)["fragile"]


def test_a_cut_under_other_assumptions_is_in_units_of_effort():
    # A squared gap that falls from 0.4 to 0.324 is an effort that falls by a tenth.
    document = by_sex(method__discrepancy="squared_l2", sensitivity__0__chosen_gap=0.324)
    assert "by only 10%" in found(document)["fragile"]


def test_an_audit_with_no_outcome_claims_no_cost_and_no_target():
    document = by_sex(**AUDIT, metric=None, today__performance=None)
    assert list(said(document)) == [
        "Who is worse off",
        "What drives it",
        "What we recommend",
        "How sure it is",
    ]
    assert "Add the outcome" in said(document)["What we recommend"]
    assert "target" not in " ".join(document.verdict)


def test_no_feature_is_blamed_for_a_difference_in_score_that_rounds_to_nothing():
    assert "What drives it" not in said(by_sex(**AUDIT, comparisons__0__drivers=[0, -0.004, 0, 0]))


def test_withheld_gains_are_not_worked_out_for_the_reader():
    words = said(by_sex(frontier__2__splits__0__groups__men__gained=None))["Who is harmed"]
    assert "100 people are newly approved and 60 newly refused, not counting “men”" in words


CHECKED = {
    "protected_traits": (["age"], "protected-trait"),
    "constant": (["age"], "constant-feature"),
    "leaking": (["age"], "separable"),
    "near_repeats": (["age", "savings"], "near-repeat"),
    "sign_changes": (["age"], "sign-change"),
    "heavy_tails": (["age"], "outliers"),
    "rare_labels": (["age"], "rare-labels"),
    "near_ties": (["men"], "near-tie"),
    "weak_baseline": (0.02, "weak-baseline"),
    "today_reversed": (True, "scorecard-reversed"),
    "today_overfit": (True, "scorecard-overfit"),
    "today_is_probability": (True, "scorecard-probability"),
    "uneven_loss": (("sex", "women", 0.4, 0.01), "uneven-loss"),
}
RULE = "frontier__2__splits__0__"
FOUND = {
    "no-gap": CHANCE | {"search__reason": "no gap", "today__gap": 0},
    "no-fairer": BLOCKED,
    "thin-data": MISSED | {"search__reason": "thin"},
    "one-decision": {"frontier__2__approval_rate": 1},
    "harm": {"frontier__2__harms": [HARM]},
    "fewer-approved": {f"{RULE}groups__women__approval_rate": 0.57},
    "levelling-down": {f"{RULE}groups__{group}__effort__worthwhile": 0.5 for group in BY_SEX["sex"]},
    "nobody-gains": {f"{RULE}groups__{group}__gained": 0 for group in BY_SEX["sex"]},
    "reveals-group": {"proxies__0__tells": [0.9]},
    "four-fifths": {f"{RULE}approval_ratio": 0.799},
    "held-out-drop": {"frontier__2__performance": 0.811},
    "costly": MISSED | {"frontier__2__performance": 0.7},
    "unsure-cut": {f"{RULE}gap_high": 0.41},
    "no-limit": {f"{RULE}gap_high": None},
    "small-groups": {"splits__0__groups__1__role": "too small"},
    "unprotected-groups": {"splits__0__groups__1__protected": False},
    "rough-ratio": {f"{RULE}groups__women__approval_low": 0.4},
    "costs-matter": {"sensitivity__0__kind": "costs", "sensitivity__0__chosen_gap": 0.6},
    "probabilities": {"splits__0__from_probabilities": True},
    "loose-fit": {"today__linear_fit": 0.5},
    "sampled": {"rows__sampled": 10_000},
}


@pytest.mark.parametrize("check", Checks.model_fields)
def test_every_check_is_warned_of(check):
    value, code = CHECKED[check]
    first = by_sex(checks={check: value}).findings[0]
    assert (first.code, first.level != "note") == (code, True)


@pytest.mark.parametrize("code", FOUND)
def test_each_finding_is_raised_by_its_fact(code):
    assert code in found(by_sex(**FOUND[code]))


def test_only_a_single_feature_at_the_threshold_is_a_proxy():
    assert "reveals-group" not in found(by_sex(proxies__0__tells=[0.89], proxies__4__tells=[0.99]))
