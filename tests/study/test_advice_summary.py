import numpy as np
import pytest

from fairstakes.rule.levers import Lever
from fairstakes.rule.model import TODAY, Rule
from fairstakes.rule.terms import Linear
from fairstakes.study.advice_summary import advice_by_group

RULE = Rule(features={"a": Linear(value="a", slope=1.0), "b": Linear(value="b", slope=2.0)}, cut_off=0.0)
LEVERS = {
    name: Lever(
        better="higher", inverse_cost=1, desirability=worth, standard_deviation=1, lowest=-99, highest=3
    )
    for name, worth in {"a": 1, "b": 0}.items()
}


def summary(b, groups, *, weights=None, people=None, a=None, levers=LEVERS):
    values = {"a": np.zeros(len(b)) if a is None else np.array(a, dtype=float), "b": np.array(b, dtype=float)}
    weights = np.ones(len(b)) if weights is None else np.array(weights, dtype=float)
    people = np.arange(len(b)) if people is None else np.array(people)
    return advice_by_group(RULE, levers, values, weights, people, {"sex": (np.array(groups), ["f", "m"])})


def test_figures_follow_the_closed_form():
    # A shortfall of δ takes moves of δ·(1, 2)/5, at a cost of δ²/10, four fifths of it on b.
    women, men = summary([-2.5] * 12 + [1] * 5 + [-5] * 11 + [-9] * 30, [0] * 17 + [1] * 11 + [-1] * 30)
    assert (women.split, women.group, women.no_way) == ("sex", "f", 0)
    assert [women.median_cost, men.median_cost, women.worthless] == pytest.approx([2.5, 10, 0.8], rel=1e-5)
    assert women.changes == {"a": pytest.approx((1, 1), rel=1e-5), "b": pytest.approx((1, 2), rel=1e-5)}


def test_weights_count_in_shares_and_medians():
    levers = {"b": LEVERS["b"]}
    b, a = [-1] * 12 + [-2] * 10 + [0] * 10, [0] * 22 + [-50] * 10
    women, _ = summary(b, [0] * 32, a=a, weights=[1] * 12 + [2] * 20, levers=levers)
    assert (women.no_way, women.median_cost) == pytest.approx((20 / 52, 2), rel=1e-5)


def test_no_figure_rests_on_under_ten_people():
    women, men = summary([-1] * 39, [0] * 9 + [1] * 30, people=[*range(9), *[10, 11, 12] * 10])
    for group in (women, men):
        assert (group.no_way, group.median_cost, group.worthless, group.changes) == (None, None, None, {})


def test_an_adjusted_rule_has_no_summary():
    rule = Rule(features={TODAY: Linear(value="score", slope=1.0)}, cut_off=0.0)
    splits = {"sex": (np.zeros(20, dtype=int), ["f"])}
    assert advice_by_group(rule, {}, {TODAY: -np.ones(20)}, np.ones(20), np.arange(20), splits) == []
