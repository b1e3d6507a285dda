from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

from fairstakes.fitting.estimate import Population, summarise
from fairstakes.fitting.passes import Local
from tests.fitting.populations import random_rows, rows_of


def standardised(rows):
    features = rows.features.T - np.average(rows.features.T, axis=0, weights=rows.weights)
    return features / np.sqrt(np.average(features**2, axis=0, weights=rows.weights))


def streamed(rows, batch=700):
    """A population whose sample is far from whole, so that the passes must do the work."""
    batches = Local([rows[start : start + batch] for start in range(0, len(rows), batch)])
    return replace(Population.of(rows), batches=batches, sample=rows[:200], whole=False)


@pytest.mark.parametrize("population", [Population.of, streamed])
def test_moments_and_true_rule_match_a_direct_computation(population):
    rows = random_rows(groups=3)
    estimate = summarise(population(rows), (0, 2), resampled=True).estimate
    features = standardised(rows)
    for second_moment, group in zip(estimate.moments.second_moments, (0, 2), strict=True):
        members, weights = features[rows.groups == group], rows.weights[rows.groups == group]
        np.testing.assert_allclose(second_moment, members.T * weights @ members / weights.sum(), atol=1e-12)
    oracle = LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(features, rows.outcome, rows.weights)
    np.testing.assert_allclose(estimate.coefficients, oracle.coef_[0], atol=1e-6)


@pytest.mark.parametrize("population", [Population.of, streamed])
def test_least_squares_shares_weight_among_collinear_features(population):
    rows = random_rows()
    outcome = 1e6 + rows.features[0] - 2 * rows.features[2] + rows.outcome
    rows = replace(rows, features=np.vstack([rows.features, 3 * rows.features[0]]), outcome=outcome)
    estimate = summarise(replace(population(rows), binary=False), (0, 1), resampled=False).estimate
    oracle = LinearRegression().fit(standardised(rows), outcome, rows.weights)
    np.testing.assert_allclose(estimate.coefficients, oracle.coef_, atol=1e-7)


def test_a_mean_a_billion_times_the_spread_changes_nothing():
    rows = random_rows()
    # On a grid that the shift leaves exact, so that any difference is the method's own.
    rows = replace(rows, features=np.round(rows.features * 1024) / 1024)
    near, far = (
        summarise(streamed(replace(rows, features=rows.features + shift)), (0, 1), resampled=True).estimate
        for shift in (0, 2.0**30)
    )
    np.testing.assert_allclose(far.moments.second_moments, near.moments.second_moments, atol=1e-12)
    np.testing.assert_allclose(far.coefficients, near.coefficients, atol=1e-7)


def test_a_feature_that_is_constant_only_in_the_sample_is_still_fitted():
    rows = random_rows()
    rows.features[1] = (np.arange(len(rows)) > 2000) * (rows.outcome + rows.features[1] > 0.5) * 1e4
    expected, found = (
        summarise(of(rows), (0, 1), resampled=False).estimate for of in (Population.of, streamed)
    )
    np.testing.assert_allclose(found.coefficients, expected.coefficients, atol=1e-5)


def test_a_separable_outcome_has_the_ridge_solution():
    features = np.random.default_rng(0).normal(size=(400, 2))
    rows = rows_of(features, features[:, 0] > 0, np.arange(400) % 2)
    oracle = LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(standardised(rows), rows.outcome)
    found = summarise(Population.of(rows), (0, 1), resampled=False).estimate.coefficients
    np.testing.assert_allclose(found, oracle.coef_[0], atol=1e-7)


def test_a_resample_is_close_to_refitting_on_the_drawn_blocks():
    rows = random_rows(8000)
    blocks = summarise(Population.of(rows), (0, 1), resampled=True)
    resample = next(blocks.resamples(1, seed=3))
    counts = np.random.default_rng(3).multinomial(64, np.full(64, 1 / 64))
    redrawn = replace(rows, weights=rows.weights * counts[rows.blocks(64)])
    refit = summarise(Population.of(redrawn), (0, 1), resampled=False).estimate
    np.testing.assert_allclose(resample.moments.second_moments[0], refit.moments.second_moments, atol=1e-12)
    moved = np.linalg.norm(refit.coefficients - blocks.estimate.coefficients)
    assert np.linalg.norm(resample.coefficients[0] - refit.coefficients) < 0.1 * moved
