"""The default choice: the most likely rule that meets the target under the protections."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from fairstakes.assess.assessment import Assessor
from fairstakes.assess.baseline import baselines, pilot_scores, slopes_on, standard_deviation
from fairstakes.assess.lineup import Entry
from fairstakes.choose.choice import Choice, check_varies
from fairstakes.choose.forms import Form
from fairstakes.choose.judge import Judge
from fairstakes.choose.lifting import lifted_one_by_one
from fairstakes.choose.losses import Losses
from fairstakes.choose.paper_path import game_of
from fairstakes.choose.picking import Selection, select
from fairstakes.choose.search import Search
from fairstakes.choose.shipper import Shipper
from fairstakes.choose.space import Space, term_moments
from fairstakes.choose.targets import Request
from fairstakes.estimate.basis import stated_sign
from fairstakes.estimate.regression import Regression
from fairstakes.estimate.variables import Variable
from fairstakes.rule.model import Rule


def by_likelihood(
    request: Request,
    assessor: Assessor,
    variables: Sequence[Variable],
    today: Entry | None,
    rate: float,
    progress: Callable[[str], None],
) -> Choice:
    assessor, form, fitted = fit_unconstrained(request, assessor, variables, today)
    sample, columns = assessor.population.sample, assessor.coordinates.columns.columns
    scores = assessor.sample_design.scores(fitted.coefficients)
    true_rule = slopes_on(assessor.coordinates, sample, scores)
    assessor = assessor.directed_by(true_rule)
    # As in the paper, a true rule longer than 1 is shortened to 1.
    strength = check_varies(standard_deviation(scores, sample)) / max(1.0, float(np.linalg.norm(true_rule)))
    shipper = Shipper(form, assessor, fitted, strength, rate)
    unconstrained = shipper.entry(fitted.coefficients[1:])
    shown, baseline = (
        baselines(assessor, today, strength, rate, request.approval_rate) if today else [unconstrained] * 2
    )

    progress("Testing the baseline's gaps against chance")
    reference, clear = assessor.assess_baseline(baseline, with_limits=request.target.budget is None)
    moments = term_moments(assessor, form.basis, baseline)
    space = Space(assessor, form.basis, moments, baseline, rate)
    with_welfare = replace(
        reference, figures=replace(reference.figures, welfare=space.counted_baseline.welfare)
    )
    judge = Judge.of(request, assessor, clear, (shown, baseline, baseline), unconstrained, with_welfare)
    search = Search(judge, shipper, space, reference, progress)
    judge, selection = _searched(search)
    stuck = selection.reason == "blocked" or (
        selection.reason == "unreachable" and judge.shortfall(selection.chosen) > 0
    )
    lifted = list(lifted_one_by_one(search)) if stuck else []

    stated = {each.name: stated_sign(each.feature) for each in variables}
    signs = np.array([stated[column.owner] * (not column.cells) for column in columns])
    game = game_of(
        assessor, moments, true_rule * moments.scale, signs, assessor.population.grouping.splits[0].compared
    )
    return Choice.of(
        judge, selection, rate, fitted, game.frontier("accuracy", assessor.pairs.measures[0]), lifted
    )


def fit_unconstrained(
    request: Request, assessor: Assessor, variables: Sequence[Variable], today: Entry | None
) -> tuple[Assessor, Form, Regression]:
    """A card's shapes follow each feature's better direction, which by default is the plain regression's."""
    population, coordinates = assessor.population, assessor.coordinates
    if request.rule.form != "linear":
        assessor = assessor.directed_by(
            slopes_on(coordinates, population.sample, pilot_scores(variables, population))
        )
    better = {
        column.owner: sign
        for column, sign in zip(coordinates.columns.columns, assessor.assumptions.better, strict=True)
    }
    form = Form.of(
        request.rule,
        variables,
        population.sample,
        better,
        today.rule if today and isinstance(today.rule, Rule) else None,
    )
    return replace(assessor, basis=form.basis), form, form.fit(population)


def _searched(search: Search) -> tuple[Judge, Selection]:
    """The path, and the choice on it."""
    judge, path = search.judge, search.path()
    baseline = judge.anchors[1]
    if isinstance(baseline.rule, Rule):
        # Today's rule was not fitted to these rows, so the other rules' optimism counts against them.
        references = [baseline, replace(judge.unconstrained, optimism=path.optimism[0])]
        judge = replace(judge, losses=Losses(judge.assessor, references, judge.request.target))
        selection = select(judge, path, baseline)
    else:
        selection = select(judge, path.starting_with(baseline), None)

    # The search saw only the sample. If its best rule harms a group on all the rows, it tries again.
    wanted = [each for each in selection.candidates if judge.meets(each)] or [selection.chosen]
    best = wanted[0 if judge.request.target.budget is None else -1]
    if judge.assessor.population.whole or search.offsets or not best.harms:
        return judge, selection
    first = selection.candidates[0].figures
    offsets = {each: 1.5 * np.clip(each.values(best.figures, first), 0, 0.03) for each in judge.protections}
    return _searched(replace(search, offsets=offsets))
