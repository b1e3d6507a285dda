from types import SimpleNamespace

import numpy as np
import pytest
from scipy.optimize import minimize

from fairstakes.assess.baseline import cut_off_of
from fairstakes.assess.lineup import Entry
from fairstakes.choose.by_likelihood import fit_unconstrained
from fairstakes.choose.descent import Descent
from fairstakes.choose.judge import Judge
from fairstakes.choose.space import Space, term_moments
from fairstakes.choose.targets import Request
from fairstakes.choose.tracing import Pressure, Tracer
from fairstakes.settings import Fairness, RuleForm
from tests.estimate.applicants import assessor_of, population_of, random_table, variables


def search_on(seed, form="linear", discrepancy="l1", groups=3):
    population = population_of(*random_table(4000, 5, groups, seed))
    own = variables(population, x4={"cost": "fixed"}, x1={"caused_by": ["x0"]}, x2={"cost": {"1": 1.2}})
    request = Request(Fairness(confidence=False), RuleForm(form=form), None)
    assessor, form, fitted = fit_unconstrained(
        request, assessor_of(population, own, discrepancy, None), own, None
    )
    assessor = assessor.directed_by(np.ones(5))
    baseline = Entry(
        fitted.coefficients,
        cut_off_of(assessor.sample_design.scores(fitted.coefficients), population.sample, 0.6),
    )
    space = Space(assessor, form.basis, term_moments(assessor, form.basis, baseline), baseline, 0.6)
    reference, clear = assessor.assess_baseline(baseline)
    judge = Judge.of(request, assessor, clear, (baseline,) * 3, baseline, reference)
    return SimpleNamespace(space=space, fitted=fitted, judge=judge, baseline=baseline, reference=reference)


@pytest.mark.parametrize("form", ["linear", "scorecard"])
def test_the_search_counts_as_the_assessment_does(form):
    search = search_on(0, form)
    for name in ("rates", "desirable_efforts", "worthwhile", "distances"):
        for figures in (search.space.counted(search.baseline), search.space.counted_baseline):
            np.testing.assert_allclose(
                getattr(figures, name), getattr(search.reference.figures, name), rtol=1e-8, atol=1e-12
            )


@pytest.mark.parametrize(
    ("form", "discrepancy"), [("linear", "l1"), ("scorecard", "squared_l2"), ("linear", "asymmetric")]
)
def test_every_constraint_s_gradient_is_its_finite_difference(form, discrepancy):
    search = search_on(1, form, discrepancy)
    space, rng = search.space, np.random.default_rng(0)
    rule = space.normalised(search.fitted.coefficients[1:])
    direction = space.normalised(rng.normal(size=len(rule)))
    direction -= rule * (rule @ space.covariance @ direction)
    before, point, after = (
        space.linearised(space.normalised(rule + step * direction)) for step in (-0.03, 0, 0.03)
    )
    constraints = [*search.judge.disparities, *search.judge.protections]
    assert len(constraints) == 5
    for constraint in constraints:
        slopes = (
            constraint.values(after.figures, space.baseline)
            - constraint.values(before.figures, space.baseline)
        ) / 0.06
        found = constraint.gradients(point, np.arange(len(slopes))) @ direction
        np.testing.assert_allclose(
            found, slopes, atol=0.1 * np.abs(slopes).max() + 0.005, err_msg=repr(type(constraint))
        )


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("weight", [0.01, 0.3])
def test_from_its_first_point_the_path_gains_what_a_general_solver_does(seed, weight):
    search = search_on(seed, groups=2 + seed % 2)
    space, judge = search.space, search.judge
    descent = Descent(space, search.fitted, keep_signs=True)

    def figures(rule):
        return space.linearised(space.normalised(rule)).figures

    def shares(rule):
        return np.array([each.values(figures(rule), space.baseline).max() for each in judge.disparities])

    def objective(rule):
        return descent.length(space.normalised(rule) - descent.start) ** 2 / weight + np.sum(
            np.maximum(shares(rule), 0) ** 2
        )

    def room(rule):
        own = figures(rule)
        return np.concatenate(
            [1 - shares(rule), *(-each.values(own, space.baseline) for each in judge.protections)]
        )

    bounds = [(0, None) if value > 0 else (None, 0) for value in descent.start]
    general = minimize(
        objective,
        descent.start,
        method="SLSQP",
        bounds=bounds,
        constraints={"type": "ineq", "fun": room},
        options={"eps": 1e-2, "maxiter": 15},
    )
    tracer = Tracer(descent, judge.disparities, [], judge.protections, None)
    found = tracer.settled(descent.start, Pressure(weight, np.zeros(len(judge.disparities))), 0.003)
    assert room(found).min() > -0.003
    gained, possible = (objective(descent.start) - objective(rule) for rule in (found, general.x))
    assert gained > 0
    assert gained >= 0.95 * possible or room(general.x).min() < -0.003
