import numpy as np
import pytest

import fairstakes as fs

RNG = np.random.default_rng(0)
X, OLD, NEW = RNG.normal(size=(40, 5)), RNG.normal(size=5), RNG.normal(size=(1, 5))


def mapped(points):
    return fs.margin_map(points, before=OLD, after=NEW, before_intercept=0.4, after_intercept=[-1.0])


def test_offset_is_the_new_distance_of_the_foot_on_the_old_boundary():
    feet = X - np.outer(X @ OLD + 0.4, OLD) / (OLD @ OLD)
    assert mapped(feet).before == pytest.approx(0, abs=1e-12)
    assert mapped(X).to_frame().offset.to_numpy() == pytest.approx((feet @ NEW[0] - 1) / np.linalg.norm(NEW))


def test_differential_agrees_with_finite_differences():
    steps = np.random.default_rng(1).normal(size=X.shape)
    slopes = (mapped(X + 1e-6 * steps).after - mapped(X - 1e-6 * steps).after) / 2e-6
    assert mapped(X).differential(steps) == pytest.approx(slopes, abs=1e-8)
    assert mapped(X).tilt @ OLD == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("f", ["percentile", np.exp])
def test_weight_shift_is_the_ratio_of_implied_weights_up_to_their_scale(f):
    result, income, people = mapped(X), np.geomspace(1, 100, 40), np.linspace(0.1, 3, 40)
    old, new = (
        fs.implied_weights(margins, income, utility=fs.LogUtility(2), f=f, sample_weight=people).values
        for margins in (result.before, result.after)
    )
    shifted = old * result.weight_shift(f, sample_weight=people)
    assert shifted / (people @ shifted) == pytest.approx(new)


def test_no_map_takes_old_feet_to_new_feet_and_distances_are_signed():
    # Both points have the foot (0, 0) on the boundary x₁ = 0, and opposite feet on x₁ + x₂ = 0.
    points = np.array([[1.0, 0.0], [-1.0, 0.0]])
    result = fs.margin_map(points, before=[1, 0], after=[1, 1], before_intercept=0, after_intercept=0)
    assert points - np.outer(result.before, result.normal) == pytest.approx(0)
    assert result.after == pytest.approx([0.5**0.5, -(0.5**0.5)])
    assert "45°" in str(result)


def test_a_rule_of_zeros_has_no_boundary():
    with pytest.raises(fs.InputError, match="after is all zeros"):
        fs.margin_map(X, before=OLD, after=np.zeros(5), before_intercept=0, after_intercept=1)
