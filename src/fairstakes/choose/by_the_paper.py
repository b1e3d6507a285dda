"""The choice under the effort paper's own objectives: a linear rule on its exact frontier, with no protections."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from fairstakes.assess.assessment import Assessor
from fairstakes.assess.baseline import baselines, slopes_on, standard_deviation
from fairstakes.assess.lineup import Entry
from fairstakes.choose.choice import Choice, check_varies
from fairstakes.choose.judge import Judge
from fairstakes.choose.paper_path import PaperPath, game_of
from fairstakes.choose.picking import select
from fairstakes.choose.targets import Request
from fairstakes.effort.game import Game
from fairstakes.estimate.basis import Basis
from fairstakes.estimate.moments import Moments, feature_moments
from fairstakes.estimate.regression import Regression, fit_outcome
from fairstakes.estimate.variables import Variable


def by_the_paper(
    request: Request,
    assessor: Assessor,
    variables: Sequence[Variable],
    today: Entry | None,
    rate: float,
    progress: Callable[[str], None],
) -> Choice:
    (split,), sample = assessor.population.grouping.splits, assessor.population.sample
    assessor, fitted, moments = _plain_fit(assessor, variables)

    def path_among(groups: Sequence[int]) -> PaperPath:
        game = _game(assessor, fitted, moments, groups)
        return PaperPath(
            game.frontier(request.fairness.objective, assessor.pairs.measures[0]), assessor, moments, rate
        )

    path = path_among(split.compared)
    check_varies(path.length)
    (unconstrained,) = path.entries(np.array([-path.frontier.max_tolerance]))
    shown = baseline = unconstrained
    if today:
        # Its linear fit is given the unconstrained rule's length.
        (scores,) = assessor.sample_scores([today])
        length = np.linalg.norm(slopes_on(assessor.coordinates, sample, scores) * moments.scale)
        strength = (
            path.length * standard_deviation(scores, sample) / length if length else unconstrained.strength
        )
        shown, baseline = baselines(assessor, today, float(strength), rate, request.approval_rate)
    now, reference = assessor.assess([baseline, unconstrained])
    clear = assessor.clear_of_chance(reference)
    # A group that is within chance of all the others must not steer the rule.
    steering = np.unique(assessor.pairs.groups[0][clear.gaps]).tolist()
    if 0 < len(steering) < len(split.compared):
        path = path_among(steering)

    progress("Solving the paper's frontier")
    judge = Judge.of(request, assessor, clear, (shown, baseline, unconstrained), unconstrained, reference)
    selection = select(judge, replace(path, first=unconstrained), None)
    choice = Choice.of(judge, selection, rate, fitted, path.frontier, [])
    return replace(choice, clear=assessor.clear_of_chance(now)) if today else choice


def paper_game(assessor: Assessor, variables: Sequence[Variable]) -> Game:
    """The game between the groups of the first split."""
    return _game(*_plain_fit(assessor, variables), assessor.population.grouping.splits[0].compared)


def _plain_fit(assessor: Assessor, variables: Sequence[Variable]) -> tuple[Assessor, Regression, Moments]:
    """The regression with no sign limits, which the game applies itself, and the moments of the features."""
    basis = Basis.linear(variables, assessor.population.sample)
    fitted = fit_outcome(assessor.population, basis, signed=False)
    assessor = replace(assessor, basis=basis).directed_by(fitted.coefficients[1:])
    return assessor, fitted, feature_moments(assessor.population, assessor.coordinates)


def _game(assessor: Assessor, fitted: Regression, moments: Moments, groups: Sequence[int]) -> Game:
    assert assessor.basis
    return game_of(
        assessor, moments, fitted.coefficients[1:] * moments.scale, assessor.basis.column_signs, groups
    )
