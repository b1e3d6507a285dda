"""The whole choice, shared by studies and by the estimator: fit, trace a path, assess it, and pick one rule."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairstakes.arrays import Bools
from fairstakes.assess.assessment import Assessment, Assessor
from fairstakes.assess.baseline import approval_rate_of, baselines, cut_off_of, pilot_scores, slopes_on
from fairstakes.assess.lineup import Entry
from fairstakes.assess.pairs import Clear
from fairstakes.choose.choice import Reason, Selection, select
from fairstakes.choose.disparities import disparities_to_close
from fairstakes.choose.forms import Form
from fairstakes.choose.judge import Candidate, Judge
from fairstakes.choose.lifting import Lifted, lifted_one_by_one
from fairstakes.choose.losses import Losses
from fairstakes.choose.paper_path import PaperPath, game_of
from fairstakes.choose.protected_path import Search, Shipper
from fairstakes.choose.protections import protected_groups, protections_of
from fairstakes.choose.space import Space, term_moments
from fairstakes.choose.targets import Request
from fairstakes.effort.frontier import Frontier
from fairstakes.effort.game import Game
from fairstakes.errors import DataError, InputError
from fairstakes.estimate.basis import Basis, stated_sign
from fairstakes.estimate.moments import Moments
from fairstakes.estimate.regression import Regression, fit_outcome
from fairstakes.estimate.variables import Variable
from fairstakes.rule.model import Rule


@dataclass(frozen=True)
class Choice:
    judge: Judge
    # The rules that could ship, from the least changed to the fairest, and how many more broke a protection.
    frontier: list[Candidate]
    set_aside: int
    chosen: Candidate
    reason: Reason
    baseline: Candidate
    unconstrained: Candidate
    protected: Bools
    lifted: list[Lifted]
    approval_rate: float
    # The regression of the outcome, and the paper's frontier for the fitted game.
    fitted: Regression
    paper_frontier: Frontier

    @property
    def target_met(self) -> bool:
        return self.reason != "inaccurate" and self.judge.meets(self.chosen)

    @property
    def kept(self) -> bool:
        return self.chosen.assessment.entry.rule is self.baseline.assessment.entry.rule


def choose(
    request: Request,
    assessor: Assessor,
    variables: Sequence[Variable],
    today: Entry | None,
    progress: Callable[[str], None],
) -> Choice:
    """`today` has its own cut-off, or one of NaN if it is to be cut at the study's approval rate."""
    if not assessor.coordinates.columns.scale.any():
        raise DataError("Every feature is constant over the fitted rows, so there is nothing to score.")
    rate = approval_rate_of(request.approval_rate, assessor, today)
    progress("Fitting the unconstrained rule")
    if request.is_the_papers:
        return _by_the_paper(request, assessor, variables, today, rate)

    sample, coordinates, directions = (
        assessor.population.sample,
        assessor.coordinates,
        np.zeros(len(variables)),
    )
    if request.rule.form != "linear":
        assessor = assessor.directed_by(
            slopes_on(coordinates, sample, pilot_scores(variables, assessor.population))
        )
        by_owner = {
            column.owner: sign
            for column, sign in zip(coordinates.columns.columns, assessor.assumptions.better, strict=True)
        }
        directions = np.array([by_owner[each.name] for each in variables])
    form = Form.of(
        request.rule,
        variables,
        sample,
        directions,
        today.rule if today and isinstance(today.rule, Rule) else None,
    )
    fitted = form.fit(assessor.population)
    assessor = replace(assessor, basis=form.basis)
    scores = assessor.sample_design.scores(fitted.coefficients)
    deviation = _check_varies(float(np.sqrt(np.cov(scores, aweights=sample.weights, ddof=0))))
    true_rule = slopes_on(coordinates, sample, scores)
    assessor = assessor.directed_by(true_rule)
    # As in the paper, a true rule longer than 1 is shortened to 1.
    strength = deviation / max(1.0, float(np.linalg.norm(true_rule)))

    rule = fitted.coefficients[1:] / deviation
    shipped = form.shipped(rule, (scores - fitted.coefficients[0]) / deviation, assessor.population, strength)
    unconstrained = Entry(shipped, cut_off_of(assessor.sample_design.scores(shipped), sample, rate), strength)
    shown, baseline = (
        baselines(assessor, today, strength, rate, request.approval_rate) if today else [unconstrained] * 2
    )
    moments = term_moments(assessor, form.basis, baseline)
    space = Space(assessor, form.basis, moments, baseline, rate)
    reference, clear = assessor.assess_baseline(baseline, with_limits=request.target.budget is None)
    protected = protected_groups(assessor.population, assessor.pairs, clear)
    judge = _judge(
        request,
        assessor,
        clear,
        protected,
        (shown, baseline, baseline),
        unconstrained,
        replace(reference, figures=space.counted_baseline),
    )

    progress("Searching for fairer rules")
    shipper = Shipper(form, assessor, space, strength)
    search = Search(
        request,
        shipper,
        fitted,
        reference,
        clear,
        judge.disparities,
        judge.protections,
        protected,
        judge.losses,
    )
    judge, selection = _searched(search, judge)
    stated = {each.name: stated_sign(each.feature) for each in variables}
    signs = np.array([stated[column.owner] * (not column.cells) for column in coordinates.columns.columns])
    game = game_of(
        assessor, moments, true_rule * moments.scale, signs, assessor.population.grouping.splits[0].compared
    )
    stuck = selection.reason in ("blocked", "unreachable")
    lifted = list(lifted_one_by_one(search)) if stuck else []
    return _choice(
        judge,
        selection,
        protected,
        lifted,
        rate,
        fitted,
        game.frontier("accuracy", assessor.pairs.measures[0]),
    )


def _searched(search: Search, judge: Judge) -> tuple[Judge, Selection]:
    """The path, and the choice on it. If protections that hold on the sample fail on all the rows, it is traced again."""
    baseline, path = judge.anchors[1], search.path()
    if not isinstance(baseline.rule, Rule):
        path = path.starting_with(baseline)
    else:
        # Today's rule was not fitted to these rows, so the unconstrained rule's optimism counts against it.
        corrected = replace(judge.unconstrained, optimism=path.optimism[0])
        judge = replace(
            judge,
            losses=Losses(
                judge.assessor,
                [baseline, corrected],
                in_profit=search.request.target.max_profit_drop is not None,
            ),
        )
    selection = select(judge, path, None if path.first else baseline)
    wanted = [each for each in selection.candidates if judge.meets(each)]
    best = wanted[-1 if search.request.target.budget is not None else 0] if wanted else selection.chosen
    if judge.assessor.population.whole or search.offsets or judge.allowed(best):
        return judge, selection
    first = selection.candidates[0].figures
    offsets = {each: 1.5 * np.clip(each.values(best.figures, first), 0, 0.03) for each in search.protections}
    return _searched(replace(search, offsets=offsets), judge)


def _by_the_paper(
    request: Request, assessor: Assessor, variables: Sequence[Variable], today: Entry | None, rate: float
) -> Choice:
    (split,) = assessor.population.grouping.splits
    assessor, fitted, moments = paper_fit(assessor, variables)
    true_rule, signs = (
        fitted.coefficients[1:] * moments.scale,
        assessor.basis.column_signs if assessor.basis else np.empty(0),
    )

    def path_among(groups: Sequence[int]) -> PaperPath:
        game = game_of(assessor, moments, true_rule, signs, groups)
        return PaperPath(
            game.frontier(request.fairness.objective, assessor.pairs.measures[0]), assessor, moments, rate
        )

    path = path_among(split.compared)
    _check_varies(path.length)
    (unconstrained,) = path.entries(np.array([-path.frontier.max_tolerance]))
    shown = baseline = unconstrained
    if today:
        (scores,) = assessor.sample_scores([today])
        slopes = slopes_on(assessor.coordinates, assessor.population.sample, scores) * moments.scale
        deviation = np.sqrt(np.cov(scores, aweights=assessor.population.sample.weights, ddof=0))
        strength = float(path.length * deviation / (np.linalg.norm(slopes) or deviation))
        shown, baseline = baselines(assessor, today, strength, rate, request.approval_rate)
    now, reference = assessor.assess([baseline, unconstrained])
    clear = assessor.clear_of_chance(replace(reference, decisions=now.decisions))
    # A group that is within chance of all the others must not steer the rule.
    steering = np.unique(assessor.pairs.groups[0][clear.gaps]).tolist()
    if 0 < len(steering) < len(split.compared):
        path = path_among(steering)
    protected = protected_groups(assessor.population, assessor.pairs, clear)
    judge = _judge(
        request, assessor, clear, protected, (shown, baseline, unconstrained), unconstrained, reference
    )
    selection = select(judge, replace(path, first=unconstrained), None)
    return _choice(judge, selection, protected, [], rate, fitted, path.frontier)


def paper_fit(assessor: Assessor, variables: Sequence[Variable]) -> tuple[Assessor, Regression, Moments]:
    """The plain regression, with no sign limits, and the moments that the paper's game is made from."""
    basis = Basis.linear(variables, assessor.population.sample)
    fitted = fit_outcome(assessor.population, basis, signed=False)
    assessor = replace(assessor, basis=basis).directed_by(fitted.coefficients[1:])
    return assessor, fitted, assessor.assess([Entry(fitted.coefficients, 0.0)])[0].moments


def paper_game(assessor: Assessor, variables: Sequence[Variable]) -> Game:
    assessor, fitted, moments = paper_fit(assessor, variables)
    signs = assessor.basis.column_signs if assessor.basis else np.empty(0)
    return game_of(
        assessor,
        moments,
        fitted.coefficients[1:] * moments.scale,
        signs,
        assessor.population.grouping.splits[0].compared,
    )


def _judge(
    request: Request,
    assessor: Assessor,
    clear: Clear,
    protected: Bools,
    anchors: tuple[Entry, Entry, Entry],
    unconstrained: Entry,
    reference: Assessment,
) -> Judge:
    references = list(dict.fromkeys([anchors[1], unconstrained]))
    return Judge(
        request=request,
        assessor=assessor,
        clear=clear,
        anchors=anchors,
        disparities=list(disparities_to_close(request.close, assessor.pairs, clear, reference.figures)),
        protections=list(protections_of(assessor.population, protected, clear)),
        losses=Losses(assessor, references, in_profit=request.target.max_profit_drop is not None),
        unconstrained=unconstrained,
        reference_gaps=assessor.pairs.worst(reference.gaps, clear.headline),
    )


def _choice(
    judge: Judge,
    selection: Selection,
    protected: Bools,
    lifted: list[Lifted],
    rate: float,
    fitted: Regression,
    paper_frontier: Frontier,
) -> Choice:
    chosen, reason, (first, *others) = selection.chosen, selection.reason, selection.candidates
    frontier = [first, *(each for each in others if judge.request.is_the_papers or judge.allowed(each))]
    if (pick := judge.request.fairness.pick) is not None:
        if pick >= len(frontier):
            raise InputError(
                f"fairness.pick is {pick}, but this study's rules are numbered from 0 to {len(frontier) - 1}."
            )
        chosen, reason = frontier[pick], reason if reason in ("chance", "no gap") else "picked"
    baseline, unconstrained = selection.baseline, selection.unconstrained
    set_aside = len(selection.candidates) - len(frontier)
    return Choice(
        judge,
        frontier,
        set_aside,
        chosen,
        reason,
        baseline,
        unconstrained,
        protected,
        lifted,
        rate,
        fitted,
        paper_frontier,
    )


def _check_varies(size: float) -> float:
    if not size > 1e-12:
        raise InputError(
            "The unconstrained rule is zero, so it scores everyone alike. Check that the features bear on the "
            "outcome, that sign limits do not rule them all out and, for welfare, that they are not all fixed."
        )
    return size
