import cvxpy as cp
import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from fairstakes.estimate import rows as rows_module
from fairstakes.estimate.basis import Basis
from fairstakes.estimate.regression import fit_outcome
from tests.estimate.applicants import population_of, random_table, variables


def messy(form, seed=0):
    """Numbers with blanks, common and rare codes and a clip, and a category with blanks."""
    values, outcome, groups = random_table(1500, 5, seed=seed)
    rng = np.random.default_rng(seed)
    values[:, 4] = rng.integers(4, size=len(values))
    for column, code, share in (
        (0, np.nan, 0.1),
        (1, -9, 0.05),
        (1, -8, 0.002),
        (2, np.nan, 0.1),
        (3, np.nan, 0.05),
        (4, np.nan, 0.05),
    ):
        values[rng.random(len(values)) < share, column] = code
    population = population_of(values, outcome, groups, rng.uniform(0.5, 2, len(values)))
    own = variables(
        population,
        form != "linear",
        x0={"fill": "apart", "shape": "peak"},
        x1={"special": [-9, -8], "clip": [-1, 2]},
        x2={"fill": 0.5},
        x3={"fill": "apart", "bins": False},
        x4={"categories": ["a", "b", "c"], "fill": 0 if seed % 2 else "apart"},
    )
    better = dict.fromkeys(population.sample.columns, 1.0)
    return population, Basis.linear(own, population.sample) if form == "linear" else Basis.scorecard(
        own, population.sample, better, 8
    )


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("form", ["linear", "scorecard"])
def test_a_rule_scores_as_the_coefficients_that_it_stands_for(form, seed):
    population, basis = messy(form, seed)
    sample, coefficients = population.sample, np.random.default_rng(seed).normal(size=len(basis.signs))
    rule = basis.rule(coefficients, 0.0)
    np.testing.assert_allclose(
        rule.scores(sample.named), basis.design(sample).scores(coefficients), atol=1e-10
    )
    averages = np.average(rule.earned(sample.named), axis=1, weights=sample.weights)
    np.testing.assert_allclose([term.average for term in rule.features.values()], averages, atol=1e-10)


def test_a_design_of_cells_gives_the_sums_of_its_dense_form():
    population, basis = messy("scorecard")
    design, weights = basis.design(population.sample), population.sample.weights
    dense = design.scores(np.eye(len(basis.signs)))
    np.testing.assert_allclose(design.gram(weights), dense * weights @ dense.T, atol=1e-8)
    np.testing.assert_allclose(design.products(weights), dense @ weights, atol=1e-8)
    members = sparse.random_array((3, len(weights)), density=0.2, rng=0).tocsr()
    np.testing.assert_allclose(design.sums(members), members @ dense.T, atol=1e-8)


def test_rounding_gives_whole_points_within_half_a_point_and_keeps_shapes():
    population, basis = messy("scorecard")
    exact = 30 * fit_outcome(population, basis).coefficients
    rounded = basis.rounded(exact)
    assert (rounded * basis.signs >= 0).all()
    for card, span in zip(basis.cards, basis.spans, strict=True):
        points = card.cell_terms @ rounded[span]
        assert (points == points.round()).all()
        assert np.abs(points - card.cell_terms @ exact[span]).max() <= 0.5
    assert all(
        np.diff(term.points).all()
        for term in basis.rule(rounded, 0.0).features.values()
        if term.kind == "binned"
    )


def test_a_code_that_few_hold_is_scored_as_the_median():
    population, basis = messy("scorecard")
    term = basis.rule(fit_outcome(population, basis).coefficients, 0.0).features["x1"]
    values = population.sample.named["x1"]
    common, rare, median = term.earned(np.array([-9, -8, np.median(values[values > -8])]))
    assert rare == median != common


def test_the_linear_fit_is_scikit_learns():
    values, outcome, groups = random_table()
    weights = np.random.default_rng(0).uniform(0.5, 2, len(values))
    population = population_of(values, outcome, groups, weights)
    basis = Basis.linear(variables(population), population.sample)
    mean = np.average(values, axis=0, weights=weights)
    standardised = (values - mean) / np.sqrt(np.average((values - mean) ** 2, axis=0, weights=weights))
    expected = LogisticRegression(tol=1e-12, max_iter=1000).fit(standardised, outcome, weights)
    np.testing.assert_allclose(
        fit_outcome(population, basis).coefficients, np.r_[expected.intercept_, expected.coef_[0]], atol=1e-6
    )


def test_a_shaped_card_is_the_optimum_that_cvxpy_finds():
    population, basis = messy("scorecard")
    sample, found = population.sample, fit_outcome(population, basis).coefficients
    dense, rule = basis.design(sample).scores(np.eye(len(found))), cp.Variable(len(found))
    margins = rule @ dense
    loss = (
        sample.weights @ (cp.logistic(margins) - cp.multiply(sample.outcome, margins))
        + basis.ridges @ rule**2 / 2
    )
    cp.Problem(cp.Minimize(loss), [cp.multiply(basis.signs, rule) >= 0]).solve(solver="CLARABEL")
    assert (found[basis.signs != 0] == 0).any()
    np.testing.assert_allclose(found, rule.value, atol=2e-3)


def test_passes_over_every_row_finish_what_the_sample_starts(monkeypatch):
    table = random_table(12_000)
    whole = population_of(*table)
    basis = Basis.linear(variables(whole), whole.sample)
    original = rows_module.Sample.__init__

    def small(sample, columns):
        original(sample, columns)
        sample.size = 1000

    monkeypatch.setattr(rows_module.Sample, "__init__", small)
    sampled = population_of(*table)
    assert len(sampled.sample) == 1000
    np.testing.assert_allclose(
        fit_outcome(sampled, basis).coefficients, fit_outcome(whole, basis).coefficients, atol=1e-6
    )
