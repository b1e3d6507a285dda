"""Each rule's figures for the results: its gap, the effort it asks for, and its decisions on reported rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.effort.frontier import Point
from fairstakes.fitting.choice import Candidate
from fairstakes.fitting.estimate import Population
from fairstakes.fitting.evaluation import Evaluation, Scorers, evaluate
from fairstakes.fitting.fit import Fit
from fairstakes.fitting.moments import Units
from fairstakes.fitting.rows import Rows
from fairstakes.parity.audit import Tally, audit_tally
from fairstakes.report import document
from fairstakes.report.document import SMALLEST_CELL


@dataclass(frozen=True)
class Entry:
    """A rule to describe."""

    candidate: Candidate
    # Its place on the frontier, if it has one.
    point: Point | None = None
    # For today's score column, which decides in the linear rule's place: the column's units.
    column: Units | None = None


def figure(value: float, *, people: float = np.inf) -> float | None:
    """A number for the results, unless it is undefined or would describe too few people."""
    return float(value) if np.isfinite(value) and people >= SMALLEST_CELL else None


def of_some(amount: float, people: float, *, among: float) -> float | None:
    """A figure for some people in a cell. That it holds none of them gives nobody away, if the cell is large."""
    return figure(amount, people=people or among)


def describe_rules(
    fit: Fit, reported: Population, entries: Sequence[Entry], directions: Floats
) -> list[document.Rule]:
    """The first entry is the unconstrained rule. `directions` is +1 where higher is better, else -1."""
    rules = np.stack([entry.candidate.rule for entry in entries])
    columns = {at: entry.column for at, entry in enumerate(entries) if entry.column}
    score = partial(_scores, fit.model.units, rules, columns)
    fitted_scores = score(fit.population.sample)
    lines = None if reported.binary else np.array([fit.calibration(scores) for scores in fitted_scores])
    scorers = Scorers(score, np.array([fit.cut_off(scores) for scores in fitted_scores]), lines)
    evaluation = evaluate(reported.batches, reported.sample, scorers)

    groups = [str(name) for name in fit.model.assumptions.groups]
    described = []
    for at, entry in enumerate(entries):
        candidate, point = entry.candidate, entry.point
        outcomes = _outcomes(evaluation, at, [str(name) for name in reported.sample.names])
        rates = [rate for name in groups if (rate := outcomes[name].approval_rate) is not None]
        first, second = fit.frontier.game.worst_pair(candidate.rule, fit.chooser.measure)
        described.append(
            document.Rule(
                tolerance=point.tolerance if point else None,
                loss=point.loss if point else None,
                duality_gap=figure(point.duality_gap) if point else None,
                gap=candidate.gap,
                gap_low=figure(candidate.gap_low) if fit.target.confidence else None,
                gap_high=figure(candidate.gap_high) if fit.target.confidence else None,
                reduction=1 - candidate.gap / fit.choice.path[0].gap if fit.chooser.has_gap else None,
                worst_pair=(str(first), str(second)),
                performance=figure(evaluation.performance[at], people=reported.sizes.sum()),
                coefficients=candidate.rule.tolist(),
                points=fit.points(candidate.rule).tolist(),
                approval_rate=evaluation.weights[at, ..., 1].sum() / evaluation.weights[at].sum(),
                approval_ratio=min(rates) / max(rates) if len(rates) > 1 and any(rates) else None,
                effort=dict(zip(groups, _efforts(fit, candidate.rule, directions), strict=True)),
                outcomes=outcomes,
            )
        )
    return described


def _scores(units: Units, rules: Floats, columns: dict[int, Units], rows: Rows) -> Floats:
    scores = rules @ units.standardise(rows.features)
    for at, column in columns.items():
        scores[at] = column.standardise(rows.extras["scorecard.value"][None])[0]
    return scores


def _efforts(fit: Fit, rule: Floats, directions: Floats) -> list[document.Effort]:
    game, scale = fit.frontier.game, fit.model.units.scale
    return [
        document.Effort(
            direct=(direct * scale).tolist(),
            spill_over=((change - direct) * scale).tolist(),
            worthwhile=float(direct @ (game.desirability * directions)),
        )
        for direct, change in zip(game.effort(rule).values(), game.change(rule).values(), strict=True)
    ]


def _outcomes(evaluation: Evaluation, at: int, names: list[str]) -> dict[str, document.Outcome]:
    weights, people = evaluation.weights[at], evaluation.people[at]
    audit = audit_tally(Tally(weights.sum(axis=2), evaluation.squared_weights[at].sum(axis=2)), tuple(names))
    approval = audit["selection_rate"]
    outcomes = {}
    for group, name in enumerate(names):
        unfavourable, favourable = people[group].sum(axis=(1, 2)) * evaluation.binary
        size, moved, heads = people[group].sum(), weights[group].sum(axis=0), people[group].sum(axis=0)
        outcomes[name] = document.Outcome(
            approval_rate=figure(approval.value[group], people=size),
            approval_low=figure(approval.low[group], people=size),
            approval_high=figure(approval.high[group], people=size),
            true_positive_rate=figure(audit["true_positive_rate"].value[group], people=favourable),
            false_positive_rate=figure(audit["false_positive_rate"].value[group], people=unfavourable),
            gained=of_some(moved[0, 1], heads[0, 1], among=size),
            lost=of_some(moved[1, 0], heads[1, 0], among=size),
        )
    return outcomes
