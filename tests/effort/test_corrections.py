"""Each counterexample in docs/effort-paper.md: what the paper's text gives, and what is right."""

import numpy as np
import pytest

import fairstakes as fs
from fairstakes.effort.hoffman import sign_expanded
from tests.effort.paper_games import example_a1, example_a2, game_with


def test_definition_2_1_effects_multiply_along_a_path_and_run_from_cause_to_effect():
    contribution = fs.contribution_matrix([[0, 0.5, 0], [0, 0, 0.5], [0, 0, 0]])
    assert contribution @ [1, 0, 0] == pytest.approx([1, 0.5, 0.25])
    assert contribution @ [0, 0, 1] == pytest.approx([0, 0, 1])


def test_lemma_a_2_the_nearest_rule_is_not_the_most_accurate():
    game = example_a2(covariance=np.eye(2) / 2)
    nearest, best = (game.frontier(objective).at(0.5).rule for objective in ("accuracy", "prediction_error"))
    assert nearest == pytest.approx([0.26, 0.32])
    assert game.prediction_error(nearest) == pytest.approx(0.09 + 5 * 0.12**2)
    assert best == pytest.approx([0.1615, 0.4513], abs=1e-4)
    assert game.prediction_error(best) == pytest.approx(0.1463, abs=1e-4)


def test_lemma_a_5_the_welfare_direction_needs_its_transpose():
    group = fs.Group(cost=[1, 0.25], projection=np.full((2, 2), 0.5))
    game = fs.Game([1, 0], {"a": group, "b": group})
    assert game.change_maps.sum(axis=0) @ game.true_rule == pytest.approx([1, 4])
    assert game.welfare_direction == pytest.approx([1, 1])
    people = {"a": [[0, 0], [1, 1], [-1, -1]], "b": [[1, 1], [-1, -1]]}
    assert [fs.simulate(game, rule, people=people).welfare for rule in np.eye(2)] == pytest.approx([1, 1])


def test_bound_c_fails_for_a_true_rule_outside_the_ball():
    point = game_with([2, 0], np.eye(2)).frontier().at(0.5)
    as_printed = (fs.hoffman_constant(np.eye(2)) * (1 - 0.5)) ** 2
    assert (as_printed, point.loss, point.bounds["C"]) == pytest.approx((0.25, 1.25, 1.25))


def test_bound_c_needs_the_sign_expanded_matrix():
    point = example_a1().frontier().at(0.5)
    assert (np.diag([1, -0.75]) @ [0.5, 0.5] <= 0.5).all()
    assert (point.loss, point.bounds["C"]) == pytest.approx((0.09, 0.125))


def test_the_inverses_longest_column_replaces_the_hoffman_constant_without_bounding_it():
    assert fs.hoffman_constant(sign_expanded(np.eye(5))) > 1
    point = game_with(np.full(6, 0.25), np.eye(6)).frontier().at(0.5)
    assert (point.loss, point.bounds["C"]) == pytest.approx((1 / 6, 1))


def test_bound_e_has_two_forms_and_both_are_loose():
    point = game_with([1, 0], np.eye(2)).frontier("accuracy", fs.Asymmetric("a")).at(0.25)
    assert (point.loss, point.bounds["E"], point.bounds["A.11"]) == pytest.approx((0.25, 6, 7.5))


def test_bound_f_would_be_negative_for_an_ellipsoid_that_leaves_the_ball():
    game = game_with([1, 1], np.diag([1, 0.1]))
    point = game.frontier("welfare", fs.SquaredL2()).at(0.64)
    as_printed = np.hypot(1, 0.1) - 0.8 * 2**0.5
    assert as_printed < 0 < point.loss
    assert "above 0.01" in point.withheld_bounds["F"]


def test_proposition_a_7_has_a_closed_form_that_beats_corollary_a_4():
    matrix = np.array([[1, 1], [1, -1]]) @ np.diag([2, 1])
    frontier = game_with([1, 1], matrix).frontier()
    assert np.linalg.svd(matrix, compute_uv=False)[-1] == pytest.approx(2**0.5)
    assert frontier.at(4 / 5**0.5).properties["3.1"]
    assert not frontier.at(4 / 5**0.5 + 1e-6).properties["3.1"]


def test_example_a_2_gives_its_printed_matrix_only_if_the_halves_are_costs():
    misread = game_with([0.5, 0.5], np.eye(2) / 2, np.eye(2), desirability=[1, 0.75])
    assert np.subtract(*misread.effort_maps) == pytest.approx(-np.diag([0.5, 0.375]))
    assert np.subtract(*example_a2().effort_maps) == pytest.approx(np.diag([1, 0.75]))


def test_proposition_a_9_a_nonconvex_fair_set_is_unbounded():
    game = game_with([1, 1], np.eye(2), np.diag([0, 2]))
    measure = fs.ClassF.of_asymmetric(game, "a")
    assert game.discrepancy([0, 1e9], measure) < 0
    assert measure.ceiling == pytest.approx(4)
    assert measure.bracket(game, 0.25, "welfare").restriction_bound == pytest.approx(10**0.5 / 2)


def test_figure_2_needs_no_lipschitz_constant():
    measure = fs.ClassF(np.eye(2), lambda rule: 0.3 * np.sqrt(np.abs(rule)).sum(), ceiling=0.51)
    assert measure.function(np.array([1e-12, 0])) / 1e-12 > 1e5
    assert measure.bracket(game_with([1, 0], np.eye(2)), 0.3).envelope_rule == pytest.approx([0.9, 0])


def test_section_4_the_restriction_gives_up_what_the_exact_solver_keeps():
    game = game_with([0, 1], np.eye(2), np.diag([0, 2]))
    exact = game.frontier("welfare", fs.Asymmetric("a")).at(0.01)
    restricted = game.frontier("welfare", fs.ClassF.of_asymmetric(game, "a")).at(0.01)
    assert (game.welfare(exact.rule), game.welfare(restricted.rule)) == pytest.approx((3, 0.3))


@pytest.mark.parametrize("measure", [fs.L1(), fs.SquaredL2()])
def test_zero_desirability_breaks_every_property_but_not_the_solver(measure):
    point = game_with([0.5, 0.5], np.eye(2), desirability=[1, 0]).frontier("accuracy", measure).at(0.04)
    assert not any(point.properties.values())
    assert point.rule == pytest.approx([0.04 ** (1 / measure.degree), 0.5])


def test_equation_1_teaches_the_whole_rule_on_full_rank_data():
    moment = np.diag([4, 1, 1, 0.01])
    assert fs.peer_projection(moment, components="all") == pytest.approx(np.eye(4))
    assert fs.peer_projection(moment, components=2) == pytest.approx(np.diag([1, 1, 1, 0]))
    assert fs.peer_projection(np.diag([4, 0]), components=2) == pytest.approx(np.diag([1, 0]))


def test_bound_d_holds_without_its_square_root_of_two():
    point = example_a1().frontier("welfare").at(0)
    assert point.loss == pytest.approx(point.bounds["D"] / 2**0.5)
    assert point.loss == pytest.approx(point.bounds["fair_rule"])
