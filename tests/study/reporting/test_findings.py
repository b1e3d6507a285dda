import numpy as np
import pytest

from tests.study.lenders import FEATURES, codes, lender, study


def test_a_sound_study_raises_no_alert():
    results = study(features={"age": None}, fairness={"reduce_by": 0.2}).run(lender(20_000))
    assert {finding.level for finding in results.document.findings} <= {"note"}


def test_a_target_off_the_frontier_is_said_first():
    results = study(features={"age": {}}, fairness={"tolerance": 0, "confidence": False}).run(lender())
    assert not results.chosen.target_met
    assert repr(results).startswith("Target not met: no rule on the frontier")
    assert results.chosen.gap == pytest.approx(min(rule.gap for rule in results.document.frontier))


def test_thin_data_gives_the_best_that_it_supports():
    results = study(fairness={"tolerance": 0.02}).run(lender())
    assert (codes(results)[0], results.chosen.target_met) == ("thin-data", False)
    assert results.chosen.gap_at_most == min(rule.gap_high for rule in results.document.frontier) > 0.02


def test_a_gap_within_chance_keeps_the_unconstrained_rule():
    frame = lender().assign(sex=np.resize(["female", "male"], 4000))
    results = study(fairness={"reduce_by": 0.5}).run(frame)
    assert (codes(results)[0], results.chosen.target_met) == ("chance", False)
    np.testing.assert_allclose(results.chosen.rule, results.frontier.unconstrained)
    assumed = study(features={"savings": {"cost": {"female": 2}}}).run(frame)
    assert "chance" not in codes(assumed)


@pytest.mark.parametrize(
    "tables",
    [{"groups": {"components": "all"}}, {"features": {name: {"cost": "fixed"} for name in FEATURES}}],
)
def test_assumptions_that_make_every_rule_fair_are_named(tables):
    results = study(**tables).run(lender())
    assert codes(results)[0] == "no-gap"
    assert len(results.document.frontier) == 1


def test_levelling_down_and_its_price_are_named():
    costs = {name: {"cost": {"female": 2}} for name in FEATURES[1:]}
    results = study(features=costs, fairness={"reduce_by": 0.9}).run(lender())
    assert {"levelling-down", "costly"} <= set(codes(results))


def test_a_changed_sign_is_named_and_a_limit_prevents_it():
    frame = lender(20_000, seed=2)
    strict = study(features={"credit_limit": {}}, fairness={"reduce_by": 0.6, "confidence": False})
    free = strict.run(frame)
    assert free.frontier.unconstrained[-1] < 0 < free.chosen.rule[-1]
    assert "“credit_limit”" in free.document.findings[codes(free).index("sign-change")].text
    limited = strict.replace(features={"credit_limit": {"sign": "-"}}).run(frame)
    assert limited.chosen.rule[-1] == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize(
    ("code", "tables", "change"),
    [
        ("protected-trait", {"features": {"m": {"value": "sex = 'male'"}, "age": None}}, {}),
        ("reveals-group", {}, {"savings": lambda t: t.savings + 1e5 * (t.sex == "male")}),
        (
            "near-repeat",
            {"outcome": {"value": "income", "favourable": None}, "decision": {"approval_rate": 0.5}},
            {"savings": lambda t: t.age + t.income / 1e5},
        ),
        ("rough-ratio", {}, {"sex": lambda t: t.sex.mask((t.index > 500) & (t.sex == "female"), "male")}),
        (
            "no-fairer",
            {"features": dict.fromkeys(set(FEATURES) - {"savings"}) | {"savings": {"cost": {"male": 2}}}},
            {},
        ),
        ("constant-feature", {}, {"savings": 0.1}),
        ("separable", {}, {"repaid": lambda t: np.where(t.savings > 14_000, "yes", "no")}),
        ("outliers", {}, {"savings": lambda t: t.savings.mask((t.index < 12) & (t.sex == "male"), 1e7)}),
        ("small-groups", {}, {"sex": lambda t: t.sex.mask(t.index < 25, "other")}),
        ("one-decision", {"decision": {"approval_rate": 0.99999}}, {}),
        ("scorecard-reversed", {"scorecard": {"value": "-savings"}}, {}),
        ("loose-fit", {"scorecard": {"value": "balance"}}, {}),
        ("unsure-cut", {"fairness": {"max_drop": 0.0003}}, {}),
        ("not-exact", {"fairness": {"objective": "prediction_error"}}, {}),
        (
            "near-tie",
            {"groups": {"components": 2}},
            {name: np.random.default_rng(at).normal(size=4000) for at, name in enumerate(FEATURES)},
        ),
        (
            "no-limit",
            {"data": {"weight": "CASE WHEN sex = 'few' THEN 100 ELSE 1 END", "holdout": 0}},
            {"sex": lambda t: t.sex.mask(t.index < 2, "few")},
        ),
    ],
)
def test_each_finding_appears_only_when_its_cause_does(code, tables, change):
    assert code in codes(study(**tables).run(lender().assign(**change)))
    assert code not in codes(study(features={"age": None}).run(lender()))


def test_a_small_group_has_no_figures():
    frame = lender().assign(sex=lambda table: table.sex.mask(table.index < 9, "other"))
    document = study(data={"holdout": 0}, welfare={"income": "income", "loan": 5000}).run(frame).document
    assert set(document.frontier[0].outcomes["other"].model_dump().values()) == {None}
    for rule in document.welfare.rules:
        assert set(rule.by_group[-1].model_dump(exclude={"name", "people"}).values()) == {None}


def test_groups_that_are_only_codes_get_their_columns_name():
    coded = study().run(lender().assign(sex=lambda table: table.sex.map({"male": 1, "female": 2})))
    assert "“1” and “2” (by sex)" in coded.document.verdict[0]
    for by in ("sex", "CASE WHEN sex = 'male' THEN 1 ELSE 2 END"):
        assert "(by" not in study(groups={"by": by}).run(lender()).document.verdict[0]


def test_a_sign_limit_says_which_way_is_better():
    features = study(features={"savings": {"sign": "-"}}).run(lender()).document.features
    assert {feature.name: feature.better for feature in features}["savings"] == "lower"
