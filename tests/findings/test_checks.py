import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from tests.study.lenders import FEATURES, PAPER, TWO_SPLITS, codes, lender, study, unequal_lender


@pytest.fixture(scope="module")
def sound():
    return study(features={"age": None}, fairness={"reduce_by": 0.1}).run(lender(20_000))


def test_a_sound_study_raises_no_alert(sound):
    assert {finding.code for finding in sound.document.findings if finding.level != "note"} <= {"fragile"}


def test_a_target_off_the_frontier_is_said_first():
    results = study(features={"age": {}}, fairness={"tolerance": 0, "confidence": False} | PAPER).run(
        lender()
    )
    assert not results.chosen.target_met
    assert results.document.findings[0].text.startswith("Target not met: no rule that the search found")
    nearest = min(rule.gap for rule in results.document.frontier)
    assert results.chosen.gap == pytest.approx(nearest, abs=0.02 * results.unconstrained.gap)


def test_thin_data_gives_the_best_that_it_supports():
    results = study(fairness={"tolerance": 0.02} | PAPER).run(lender())
    assert (codes(results)[0], results.chosen.target_met) == ("thin-data", False)
    best = min(rule.splits[0].gap_high for rule in results.document.frontier)
    assert 0.02 < best <= results.chosen.gap_at_most <= best + 0.02 * results.unconstrained.gap


@pytest.mark.parametrize("objective", ["likelihood", "accuracy"])
def test_a_gap_within_chance_keeps_the_unconstrained_rule(objective):
    frame = lender().assign(sex=np.resize(["female", "male"], 4000))
    results = study(fairness={"reduce_by": 0.5, "objective": objective}).run(frame)
    assert (codes(results)[0], results.chosen.target_met) == ("chance", False)
    np.testing.assert_allclose(results.chosen.rule, results.unconstrained.rule)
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
    results = study(features=costs, fairness={"reduce_by": 0.9} | PAPER).run(lender())
    assert {"levelling-down", "costly"} <= set(codes(results))


def test_a_changed_sign_is_named_and_a_limit_prevents_it():
    frame = lender(20_000, seed=2)
    strict = study(features={"credit_limit": {}}, fairness={"reduce_by": 0.6, "confidence": False} | PAPER)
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
        ("outliers", {}, {"savings": lambda t: t.savings.mask(t.index < 3, 1e6 * (t.age + t.index))}),
        ("small-groups", {}, {"sex": lambda t: t.sex.mask(t.index < 25, "other")}),
        ("one-decision", {"decision": {"approval_rate": 0.99999}}, {}),
        ("scorecard-reversed", {"scorecard": {"value": "-savings"}}, {}),
        ("loose-fit", {"scorecard": {"value": "balance"}}, {}),
        ("unsure-cut", {"fairness": {"max_drop": 0.0003}}, {}),
        (
            "near-tie",
            {"groups": {"components": 2}},
            {name: np.random.default_rng(at).normal(size=4000) for at, name in enumerate(FEATURES)},
        ),
    ],
)
def test_each_finding_appears_only_when_its_cause_does(code, tables, change, sound):
    assert code in codes(study(**tables).run(lender().assign(**change)))
    assert code not in codes(sound)


def test_groups_that_are_only_codes_get_their_columns_name():
    coded = study().run(lender().assign(sex=lambda table: table.sex.map({"male": 1, "female": 2})))
    assert coded.document.verdict[0].startswith("By sex")


def test_a_sign_limit_says_which_way_is_better():
    features = study(features={"savings": {"sign": "-"}}).run(lender()).document.features
    assert {feature.name: feature.better for feature in features}["savings"] == "lower"


@pytest.mark.parametrize("fairness", [{}, PAPER])
def test_the_target_is_missed_when_no_rule_is_as_accurate_as_todays(fairness):
    frame = unequal_lender()
    frame["today"] = (
        2.2 * (frame.repaid == "yes") + np.random.default_rng(0).normal(size=4000) + frame.savings / 9000
    )
    results = study(scorecard={"value": "today"}, fairness=fairness).run(frame)
    assert results.today.performance > 0.93 > 0.88 > results.unconstrained.performance
    assert (results.chosen.target_met, results.document.target.met) == (False, False)
    assert "no rule is as accurate as today" in repr(results)


@pytest.mark.parametrize("fairness", [{}, PAPER])
def test_a_real_approval_gap_leads_when_the_incentive_gap_is_chance(fairness):
    # Two groups either side of the mean learn alike.
    frame = lender().assign(sex=np.resize(["female", "male"], 4000))
    frame["savings"] = lender(seed=1).age * 400 + 5000 * (frame.sex == "male")
    frame["repaid"] = np.where(
        np.random.default_rng(0).logistic(size=4000) < (frame.savings - 20_000) / 2000, "yes", "no"
    )
    results = study(features=dict.fromkeys(FEATURES[:3]), fairness=fairness).run(frame)
    (split,) = results.document.splits
    assert (split.approval_gap_clear, split.incentive_gap_clear) == (True, False)
    assert results.unconstrained.approval_ratio < 0.5
    assert "approv" in repr(results).split(". ")[0]


def test_the_ratio_uses_all_rows_where_a_group_has_few_held_out():
    frame = lender().assign(
        office=lambda table: np.where(table.index < 480, table.index % 12, table.index % 5 + 20)
    )
    results = study(groups=[{"by": "sex"}, {"by": "office", "min_size": 20}]).run(frame)
    assert [split.counted_on for split in results.document.splits] == ["held-out", "all"]
    rates = (results.chosen.score(frame).decision == "approve").groupby(frame.office).mean()
    by_office = results.chosen.figures.splits[1]
    assert len(by_office.groups) == 17
    assert by_office.approval_ratio == pytest.approx(rates.min() / rates.max())
    assert rates[int(by_office.lowest)] == rates.min()


def test_the_proxy_table_finds_a_column_that_tells_a_group():
    frame = unequal_lender()
    frame["district"] = 2.66 * (frame.race == "blue") + np.random.default_rng(0).normal(size=4000)
    results = study(groups=TWO_SPLITS, features={"district": {"cost": "fixed"}}).run(frame)
    table, truth = (
        {row.feature: row for row in results.document.proxies},
        roc_auc_score(frame.race == "blue", frame.district),
    )
    assert truth == pytest.approx(0.97, abs=0.005)
    assert table["district"].tells == [pytest.approx(0.5, abs=0.04), pytest.approx(truth, abs=0.01)]
    assert table[None].tells[1] >= truth - 0.005
    assert table["district"].adds < 0.002 < table["on_time_share"].adds
    assert "district" in results.document.findings[codes(results).index("reveals-group")].text
    without = study(groups=TWO_SPLITS, features={"savings": None, "district": {}}).run(frame)
    rates = [
        (without.unconstrained.score(frame).decision == "approve").groupby(frame[by]).mean()
        for by in ("sex", "race")
    ]
    assert table["savings"].approval_ratio_without == pytest.approx(
        min(own.min() / own.max() for own in rates), abs=0.03
    )


@pytest.mark.parametrize(("seed", "overfit"), [(0, True), (1, False)])
def test_trees_that_were_fitted_on_these_rows_are_noticed(seed, overfit):
    frame, trained_on = lender(), lender(seed=seed)
    with threadpool_limits(1):
        trees = HistGradientBoostingClassifier(max_iter=40).fit(trained_on[FEATURES], trained_on.repaid)
        frame["today"] = trees.predict_proba(frame[FEATURES])[:, 1]
    assert study(scorecard={"value": "today"}).audit(frame).document.checks.today_overfit == overfit


def test_only_a_search_that_may_miss_the_best_rule_says_so():
    for objective, exact in {"accuracy": True, "prediction_error": False, "likelihood": False}.items():
        assert ("not-exact" in codes(study(fairness={"objective": objective}).run(lender(2000)))) != exact
