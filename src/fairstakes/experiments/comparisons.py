"""Tables beside the figures: the diagnostics, and what the paper's two short cuts give up."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fairstakes.effort.class_f import ClassF
from fairstakes.effort.discrepancies import Asymmetric
from fairstakes.effort.game import Game
from fairstakes.effort.learning import peer_projection
from fairstakes.effort.theory.diagnostics import subspace_diagnostics
from fairstakes.experiments.figures import Row
from fairstakes.experiments.setups import Experiment

COSTS = ("uniform", "second doubled", "random, first doubled")


def diagnostics(experiment: Experiment) -> list[Row]:
    rows = []
    for split, game in experiment.fitted.items():
        found = subspace_diagnostics(game)
        for group, alignment in found.alignment.items():
            rows.append({"split": split, "group": group, **vars(found), "alignment": alignment})
    return rows


def prediction_errors(experiment: Experiment) -> list[Row]:
    """The error that section 2.3 defines, under each of the two objectives for accuracy."""
    rows = []
    for setting, game in _games(experiment):
        nearest, seeking = game.frontier("accuracy"), game.frontier("prediction_error")
        tolerances = nearest.max_tolerance * np.array([0.1, 0.25, 0.5, 0.75])
        for tolerance, *rules in zip(
            tolerances, nearest.rules(tolerances), seeking.rules(tolerances), strict=True
        ):
            papers, ours = map(game.prediction_error, rules)
            errors = {
                "accuracy_rule": papers,
                "prediction_error_rule": ours,
                "share_saved": 1 - ours / papers,
            }
            rows.append({**setting, "tolerance": tolerance, **errors})
    return rows


def restrictions(experiment: Experiment) -> list[Row]:
    """Example 4.1's welfare gain, solved exactly and on the paper's ellipsoid.

    The ellipsoid needs an invertible effort map, which neither five components nor a desirability of 0
    leaves. So here peers learn by ridge regression, and every feature is desirable.
    """
    rows = []
    for setting, published in _games(experiment):
        game = _at_full_rank(published)
        for privileged in game.groups:
            measure = ClassF.of_asymmetric(game, privileged)
            # The largest tolerance that Definition 4.1 allows.
            tolerance = np.linalg.eigvalsh(measure.restriction.matrix)[0]
            exact, restricted = (
                game.welfare_direction @ game.frontier("welfare", each).rules([tolerance])[0]
                for each in (Asymmetric(privileged), measure)
            )
            gains = {"exact": exact, "restricted": restricted, "share_kept": restricted / exact}
            rows.append({**setting, "privileged": privileged, "tolerance": tolerance, **gains})
    return rows


def _games(experiment: Experiment) -> Iterator[tuple[Row, Game]]:
    for split, fitted in experiment.fitted.items():
        yield {"split": split, "weights": "estimated", "costs": "uniform"}, fitted
        for costs in COSTS:
            yield {"split": split, "weights": "sampled", "costs": costs}, experiment.game(split, costs)


def _at_full_rank(game: Game) -> Game:
    groups = {
        name: replace(group, projection=peer_projection(group.covariance + np.outer(group.mean, group.mean)))
        for name, group in game.groups.items()
    }
    return game.replace(groups=groups, desirability=None)
