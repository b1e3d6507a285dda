import numpy as np
import pytest

import fairstakes as fs
from fairstakes.effort.theory.loss_bounds import loss_bounds
from tests.effort.paper_games import SWEEP, example_a1, game_with, positive_definite


def roots(rule):
    return 0.3 * np.sqrt(np.abs(rule)).sum()


FIGURE_2 = fs.ClassF(np.eye(2), roots, ceiling=0.6 * 2**-0.25)


def test_the_best_fair_rule_of_figure_2_lies_in_the_bracket():
    game = game_with([0.9, 0.9], np.eye(2))
    grid = np.stack(np.meshgrid(*[np.linspace(0, 1, 120)] * 2), axis=-1).reshape(-1, 2)
    fair = grid[(FIGURE_2.largest(game.effort_maps, grid, game.groups) <= 0.3)]
    least = ((fair - 0.9) ** 2).sum(axis=1).min() - (0.9 * 2**0.5 - 1) ** 2
    bracket = FIGURE_2.bracket(game, 0.3)
    assert bracket.restricted_rule == pytest.approx([0.15**0.5] * 2)
    assert bracket.envelope_loss < least < bracket.restricted_loss < bracket.loss_bound
    assert game.frontier("accuracy", FIGURE_2).at(0.3).rule == pytest.approx(bracket.restricted_rule)
    assert loss_bounds(game, "accuracy", FIGURE_2, 0.3)["A.11"] == bracket.loss_bound


def test_the_bounds_by_hand():
    game, measure = game_with([2, 0], np.eye(2)), fs.ClassF(np.eye(2), lambda rule: 0, ceiling=0.39)
    accuracy, welfare = measure.bracket(game, 0.25), measure.bracket(game, 0.25, "welfare")
    assert (accuracy.loss_bound, accuracy.restriction_bound) == pytest.approx((5 * 2.5, 5 * 2.3))
    assert (welfare.loss_bound, welfare.restriction_bound) == pytest.approx((1, 0.6))
    assert accuracy.restriction_bound_is_tighter
    assert not measure.bracket(game, 0.7).restriction_bound_is_tighter


@pytest.mark.parametrize("objective", ["accuracy", "welfare"])
def test_the_exact_asymmetric_answer_obeys_every_proposition(objective):
    random = np.random.default_rng(0)
    tighter = 0
    for _ in range(40 * SWEEP):
        size = int(random.integers(2, 7))
        other = random.normal(size=(size, size)) * 10 ** random.uniform(-2, 0)
        game = game_with(random.normal(0, 0.6, size), positive_definite(random, size), other)
        measure = fs.ClassF.of_asymmetric(game, "a")
        tolerance = random.uniform(0, 1) * np.linalg.eigvalsh(measure.restriction.matrix)[0]
        exact = game.frontier(objective, fs.Asymmetric("a")).at(tolerance)
        bracket = measure.bracket(game, tolerance, objective)
        assert game.discrepancy(exact.rule, measure) == pytest.approx(exact.discrepancy)
        losses = [bracket.envelope_loss, exact.loss, bracket.restricted_loss, bracket.loss_bound]
        assert np.diff(losses).min() > -1e-8
        assert bracket.restricted_loss - exact.loss <= bracket.restriction_bound + 1e-8
        if bracket.restriction_bound_is_tighter:
            tighter += 1
            assert bracket.restriction_bound < bracket.loss_bound
    assert tighter


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fs.ClassF(np.eye(2), lambda rule: 1), "0 at the zero rule"),
        (lambda: fs.ClassF(np.eye(2), np.sum), "negative at"),
        (lambda: fs.ClassF(np.eye(2), np.abs), "return a number"),
        (lambda: fs.ClassF(np.eye(2), roots, ceiling=0.1), "above its ceiling"),
        (lambda: fs.ClassF(np.eye(2), roots, ceiling=-1), "never negative"),
        (lambda: fs.ClassF(np.eye(2), roots).bracket(example_a1(), 0.3), "needs a ceiling"),
        (lambda: FIGURE_2.bracket(example_a1(), 1.5), "above 1"),
        (lambda: FIGURE_2.bracket(example_a1(), 0.3, "prediction_error"), "objective"),
        (lambda: FIGURE_2.bracket(game_with([1, 1], np.eye(2), signs={0: "+"}), 0.3), "sign limits"),
        (lambda: fs.ClassF.of_asymmetric(example_a1(), "a").bracket(example_a1(), 0.1), "unbounded"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(fs.InputError, match=message):
        call()
