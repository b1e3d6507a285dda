import numpy as np
import pytest

from fairstakes.rule.advice.adviser import Adviser
from fairstakes.rule.levers import Lever
from fairstakes.rule.model import Rule
from fairstakes.rule.terms import Binned, Linear
from tests.rule.advice import cases


def random_case(seed):
    rng = np.random.default_rng(seed)
    binned, linear = [(6, 0), (0, 5), (3, 3)][seed % 3]
    flags = dict(zip(("steps", "clips", "whole"), rng.random(3) < 0.6, strict=True))
    return cases.simulated(seed, binned=binned, linear=linear, causes=rng.choice([0, 0.5]), **flags)


@pytest.mark.parametrize("seed", range(30))
def test_every_plan_is_allowed_approved_and_rightly_priced(seed):
    rule, levers, values = random_case(seed)
    adviser = Adviser(rule, levers)
    plans = adviser.plans(values)
    assert np.array_equal(plans.rows, np.flatnonzero(rule.scores(values) <= rule.cut_off))
    assert plans.found.mean() > 0.5
    needed = {name: column[plans.rows] for name, column in values.items()}
    needed |= dict(zip(adviser.features, plans.needed, strict=True))
    assert np.array_equal(rule.scores(needed) > rule.cut_off, plans.found)
    for name, lever in levers.items():
        before, after = values[name][plans.rows], needed[name]
        stays = np.isnan(before) | (before == -9) | ~plans.found
        np.testing.assert_array_equal(after[stays], before[stays])
        before, after = (column[~stays & (after != before)] for column in (before, after))
        assert ((lever.lowest <= after) & (after <= lever.highest)).all()
        assert not lever.step or (after == np.rint(after)).all()
        if lever.inverse_cost:
            assert ((after > before) == (lever.better == "higher")).all()
        else:
            assert lever.causes or not len(after)
    for at in np.flatnonzero(plans.found)[:20]:
        price = cases.price(levers, cases.person(values, plans.rows[at]), cases.person(needed, at))
        assert plans.costs[:, at].sum() == pytest.approx(price)


def costs_and_oracles(oracle, people, seed, **shape):
    rule, levers, values = cases.simulated(seed, **shape)
    plans = Adviser(rule, levers).plans(values)
    costs = np.where(plans.found, plans.costs.sum(axis=0), np.inf)
    # The convex program has no way to state that staying out of range is allowed.
    taken = [
        at
        for at, row in enumerate(plans.rows)
        if oracle is not cases.convex_cost or cases.in_range(levers, cases.person(values, row))
    ][:people]
    return costs[taken], np.array(
        [oracle(rule, levers, cases.person(values, plans.rows[at])) for at in taken]
    )


@pytest.mark.parametrize("causes", [0, 0.6])
@pytest.mark.parametrize("seed", range(2))
def test_a_linear_rules_cost_is_cvxpys(seed, causes):
    costs, oracles = costs_and_oracles(cases.convex_cost, 10, seed, linear=5, causes=causes)
    np.testing.assert_allclose(costs, oracles, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize(
    "shape", [{"binned": 2}, {"binned": 8, "steps": True}, {"binned": 12, "whole": False}]
)
def test_a_scorecards_cost_is_the_integer_programs(shape):
    costs, oracles = costs_and_oracles(cases.integer_cost, 20, 1, **shape)
    np.testing.assert_allclose(costs, oracles, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("seed", range(20, 26))
@pytest.mark.parametrize("shape", [{"binned": 4, "linear": 2}, {"linear": 3}])
def test_linear_terms_with_clips_and_steps_cost_no_more_than_on_a_fine_grid(shape, seed):
    costs, oracles = costs_and_oracles(cases.listed_cost, 25, seed, clips=True, steps=True, **shape)
    assert (costs <= 1.005 * oracles).all()


@pytest.mark.parametrize("seed", range(6))
def test_a_plan_does_not_depend_on_who_else_is_advised(seed):
    rule, levers, values = random_case(seed)
    adviser = Adviser(rule, levers)
    few = adviser.plans({name: column[:30] for name, column in values.items()})
    np.testing.assert_allclose(few.needed, adviser.plans(values).needed[:, : len(few.rows)], rtol=1e-6)


# With the second seed, the fixed feature has a cause.
@pytest.mark.parametrize("seed", [0, 7])
def test_with_causes_a_scorecards_cost_is_near_the_integer_programs(seed):
    costs, oracles = costs_and_oracles(cases.integer_cost_with_causes, 7, seed, binned=6, causes=0.4)
    assert np.array_equal(np.isinf(costs), np.isinf(oracles))
    ratios = costs[np.isfinite(costs)] / oracles[np.isfinite(costs)]
    assert ratios.min() > 0.999
    assert np.median(ratios) < 1.01


def advised(terms, levers, cut_off, **now):
    plain = {"better": "higher", "inverse_cost": 1, "desirability": 1, "standard_deviation": 1}
    levers = {name: Lever(**plain | {"lowest": 0, "highest": 20} | own) for name, own in levers.items()}
    adviser = Adviser(Rule(features=terms, cut_off=cut_off), levers)
    plans = adviser.plans({name: np.array([float(value)]) for name, value in now.items()})
    return dict(zip(adviser.features, plans.needed[:, 0], strict=True)) if plans.found[0] else None


def test_a_score_on_the_cut_off_is_a_refusal_and_a_value_on_a_cut_is_below_it():
    card = {"a": Binned(value="a", cuts=[0.3, 0.6], points=[0, 5, 6])}
    assert advised(card, {"a": {"step": 0.1}}, 5.0, a=0.1) == {"a": 0.7}
    assert advised(card, {"a": {}}, 0.0, a=0.3) == {"a": 0.300001}
    assert advised(card, {"a": {}}, 6.0, a=0.3) is None


@pytest.mark.parametrize("best", range(1, 21))
def test_a_bin_of_one_whole_number_can_be_reached(best):
    card = {"a": Binned(value="a", cuts=[best - 1, best], points=[0, 9, 0])}
    assert advised(card, {"a": {"step": 1, "standard_deviation": 3}}, 5.0, a=0) == {"a": best}


def test_a_plan_never_lands_on_a_code():
    line = {"a": Linear(value="a", slope=1, special=[7.0, 8.0], special_points=[99.0, 99.0])}
    assert advised(line, {"a": {"step": 1}}, 6.5, a=2) == {"a": 9}
    assert advised(line, {"a": {"step": 1, "highest": 8}}, 6.5, a=2) is None


def test_a_value_beyond_a_clip_gains_nothing_until_it_is_back_inside():
    lines = {"a": Linear(value="a", slope=1, clip=[5.0, 20.0]), "b": Linear(value="b", slope=0.5)}
    assert advised(lines, {"a": {}, "b": {}}, 6.0, a=0, b=0) == pytest.approx({"a": 0, "b": 2}, abs=1e-4)
    assert advised(lines, {"a": {}, "b": {}}, 10.0, a=0, b=0) == pytest.approx({"a": 8, "b": 4}, abs=1e-4)


@pytest.mark.parametrize(
    "effect", [Linear(value="b", slope=1), Binned(value="b", cuts=[1, 2], points=[0, 1, 3])]
)
def test_a_fixed_feature_moves_only_by_spill_over_and_in_whole_steps(effect):
    terms = {"a": Linear(value="a", slope=0), "b": effect}
    levers = {"a": {"step": 1}, "b": {"inverse_cost": 0, "step": 1, "causes": {"a": 0.4}}}
    assert advised(terms, levers, 2.5, a=0, b=0) == {"a": 8, "b": 3}
    assert advised(terms, levers | {"a": {"highest": 7}}, 2.5, a=0, b=0) is None
