"""The paper's empirical claims, each with the test that stands for it.

A split's *recovery* is the least tolerance at which it loses nothing. A loss's *share* is of the zero
rule's loss. The gap is ℓ1 unless a claim says otherwise.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.effort.frontier import Frontier
from fairstakes.effort.game import Game
from fairstakes.effort.theory.diagnostics import subspace_diagnostics
from fairstakes.effort.theory.loss_bounds import loss_bounds
from fairstakes.experiments.figures import FIGURES, OBJECTIVES, Row, optimum
from fairstakes.experiments.setups import Experiment

SEEDS = 20


@dataclass(frozen=True)
class Claim:
    """`evidence` is the figures that `holds` was judged on, by name."""

    text: str
    holds: bool | np.bool_
    evidence: Mapping[str, Any]


def check_claims(dataset: str, experiment: Experiment) -> list[Row]:
    """Each claim's verdicts, with groups' components taken about everyone's mean and then about their own."""
    readings = zip(_verdicts(dataset, experiment), _verdicts(dataset, experiment.centred()), strict=True)
    return [
        shared | {f"{column}, own mean": value for column, value in own.items() if column != "claim"}
        for shared, own in readings
    ]


def _verdicts(dataset: str, experiment: Experiment) -> list[Row]:
    """Each claim's verdict on the figures' seed, and for how many seeds in all it holds."""
    claims = _adult if dataset == "adult" else _taiwan
    runs = [claims(replace(experiment, seed=experiment.seed + step)) for step in range(SEEDS)]
    return [
        {
            "claim": claim.text,
            "reproduced": "yes" if claim.holds else "no",
            f"seeds of {SEEDS}": int(claim.holds) + sum(int(other.holds) for other in others),
            "evidence": "; ".join(f"{name} {value:.4g}" for name, value in claim.evidence.items()),
        }
        for claim, *others in zip(*runs, strict=True)
    ]


def _adult(experiment: Experiment) -> Iterator[Claim]:
    accuracy, welfare = (experiment.frontiers("uniform", objective) for objective in OBJECTIVES)
    recovery = _recoveries(accuracy)
    grid = np.linspace(0, max(recovery.values()), 21)
    losses = {split: frontier.losses(grid) for split, frontier in accuracy.items()}
    rise = max(np.diff(frontier.losses(grid)).max() for frontier in [*accuracy.values(), *welfare.values()])
    yield Claim("The optimum improves with the tolerance", rise < 1e-9, {"largest rise in loss": rise})

    optima = _optima(welfare)
    shared = max(map(abs, _optima(accuracy).values())) < 1e-9
    yield Claim(
        "The splits share accuracy's optimum, not welfare's", shared and len({*optima.values()}) == 3, optima
    )

    worst = all((losses["education"] >= loss - 1e-9).all() for loss in losses.values())
    at_zero = _shares(accuracy, 0)
    evidence = _named("recovery", recovery) | _named("share at 0", at_zero)
    yield Claim("Education loses the most accuracy at every tolerance", worst, evidence)

    disparity = {split: _desirable_disparity(game) for split, game in experiment.fitted.items()}
    alike = _order(disparity) == _order(recovery)
    yield Claim("Disparity in desirable features makes the loss last", alike, disparity)

    early = _shares(welfare, max(_recoveries(welfare).values()) / 4)
    yield Claim("Welfare recovers rapidly in every split", max(early.values()) < 0.1, early)

    unequal = experiment.frontiers("second doubled", "accuracy")
    later, lost = _recoveries(unequal), _shares(unequal, 0)
    yield Claim("Unequal costs delay education's recovery", later["education"] > recovery["education"], later)
    yield Claim(
        "With unequal costs, age and country lose much at first",
        min(lost["age"], lost["country"]) > 0.1,
        lost,
    )
    yield Claim("With unequal costs, education recovers last", _order(later)[-1] == "education", later)
    other_way = _recoveries(experiment.frontiers("first doubled", "accuracy"))
    last = _order(other_way)[-1] == "education"
    yield Claim("With the other group's costs doubled, education recovers last", last, other_way)
    lost = _shares(experiment.frontiers("second doubled", "welfare"), 0)
    yield Claim("With unequal costs, every split loses welfare", min(lost.values()) > 0.01, lost)

    squared = _recoveries(experiment.frontiers("uniform", "accuracy", "squared_l2"))
    sooner = all(squared[split] < recovery[split] for split in recovery)
    yield Claim(
        "ℓ2 recovers sooner, in the same order", sooner and _order(squared) == _order(recovery), squared
    )

    ratios = {
        "uniform": _latest_over_earliest(recovery),
        "random": _latest_over_earliest(
            _recoveries(experiment.frontiers("random, first doubled", "accuracy"))
        ),
    }
    yield Claim("Random costs make the splits more alike", ratios["random"] < ratios["uniform"], ratios)


def _taiwan(experiment: Experiment) -> Iterator[Claim]:
    found = {split: subspace_diagnostics(game) for split, game in experiment.fitted.items()}
    gaps = np.array([[each.overlap, each.frobenius_gap, each.spectral_gap] for each in found.values()])
    errors = {
        "largest error in a gap": np.abs(gaps - [[0.93, 0.84, 0.59], [0.8, 1.41, 1], [0.8, 1.41, 1]]).max(),
        "in alignment": np.abs(np.subtract([*found["age"].alignment.values()], [0.998, 0.869])).max(),
    }
    yield Claim("The diagnostics are as printed", (np.array([*errors.values()]) < [5e-3, 5e-4]).all(), errors)
    alignment = {split: float(np.mean([*each.alignment.values()])) for split, each in found.items()}
    yield Claim("Age is the most aligned with desirability", _order(alignment)[-1] == "age", alignment)
    length = np.linalg.norm(experiment.fitted["age"].true_rule)
    yield Claim("The true rule lies inside the unit ball", length < 1 - 1e-9, {"length": length})

    models = FIGURES["taiwan"]["figure-4"].costs
    accuracy, welfare = ([experiment.frontiers(costs, goal) for costs in models] for goal in OBJECTIVES)
    loss, a, c = _curves(accuracy, "A", "C")
    tighter = (np.diff(c) <= 0).all() and np.median(c / a) < 0.5
    yield Claim("Bound C falls with the tolerance, well below A", tighter, {"median C/A": np.median(c / a)})
    yield Claim(
        "Bound C closely follows the loss", np.median(c / loss) < 2, {"median C/loss": np.median(c / loss)}
    )
    loss, d = _curves(welfare, "D")
    loose = not np.diff(d).any() and np.median(d / loss) > 2
    yield Claim("Bound D is constant and conservative", loose, {"median D/loss": np.median(d / loss)})

    early = {
        costs: max(_shares(frontiers, max(_recoveries(frontiers).values()) / 2).values())
        for costs, frontiers in zip(models, accuracy, strict=True)
    }
    yield Claim("Accuracy recovers quickly in every split", max(early.values()) < 0.1, early)

    optima = [_optima(frontiers) for frontiers in welfare]
    ranked = all(_order(each) == ["education", "age", "marriage"] for each in optima)
    evidence: dict[str, float] = {}
    for costs, each in zip(models, optima, strict=True):
        evidence |= _named(costs, each)
    yield Claim("Welfare ranks marriage, age, education under all costs", ranked, evidence)
    recovery = _recoveries(welfare[0])
    yield Claim("Marriage restricts welfare the least", _order(recovery)[0] == "marriage", recovery)
    mean = {costs: float(np.mean([*each.values()])) for costs, each in zip(models, optima, strict=True)}
    yield Claim("Uniform costs give the most welfare", _order(mean)[-1] == "uniform", mean)


def _desirable_disparity(game: Game) -> float:
    first, second = (group.projection for group in game.groups.values())
    return float(np.linalg.norm(game.desirability[:, None] * (first - second)))


def _recoveries(frontiers: Mapping[str, Frontier]) -> dict[str, float]:
    return {split: frontier.max_tolerance for split, frontier in frontiers.items()}


def _optima(frontiers: Mapping[str, Frontier]) -> dict[str, float]:
    return {split: optimum(frontier) for split, frontier in frontiers.items()}


def _shares(frontiers: Mapping[str, Frontier], tolerance: float) -> dict[str, float]:
    shares = {}
    for split, frontier in frontiers.items():
        true_rule = frontier.game.true_rule
        at_zero_rule = 0 if frontier.objective == "welfare" else -true_rule @ true_rule
        shares[split] = frontier.losses([tolerance])[0] / (optimum(frontier) - at_zero_rule)
    return shares


def _curves(models: list[dict[str, Frontier]], *names: str) -> Floats:
    """The loss and the named bounds, each as (games, tolerances), at tolerances that bind."""
    curves = []
    for frontier in (frontier for frontiers in models for frontier in frontiers.values()):
        tolerances = frontier.max_tolerance * np.array([0.1, 0.3, 0.5, 0.7, 0.9])
        bounds = [loss_bounds(frontier.game, frontier.objective, frontier.discrepancy, t) for t in tolerances]
        curves.append([frontier.losses(tolerances), *([each[name] for each in bounds] for name in names)])
    return np.array(curves, dtype=float).swapaxes(0, 1)


def _order(values: Mapping[str, float]) -> list[str]:
    return sorted(values, key=values.__getitem__)


def _latest_over_earliest(values: Mapping[str, float]) -> float:
    return max(values.values()) / min(values.values())


def _named(prefix: str, values: Mapping[str, float]) -> dict[str, float]:
    return {f"{prefix}, {name}": value for name, value in values.items()}
