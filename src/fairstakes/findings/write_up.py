"""From an analysis to the document that `results.json` holds and the report is built from."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from fairstakes.assess.sensitivity import Sensitivity
from fairstakes.choose.choosing import Choice
from fairstakes.estimate.population import UNKNOWN
from fairstakes.findings.against_reference import comparisons
from fairstakes.findings.analysis import Analysis, figure
from fairstakes.findings.card import describe_card
from fairstakes.findings.checks import proxies_and_checks
from fairstakes.findings.row_counts import row_counts
from fairstakes.findings.rule_figures import Described, describe_rules
from fairstakes.report import document
from fairstakes.report.sentences import told
from fairstakes.schema import SMALLEST_CELL
from fairstakes.settings import names_and_labels

_LIBRARIES = ("fairstakes", "numpy", "scipy", "duckdb", "daqp")


def write_up(title: str, analysis: Analysis, advice: list[document.Advised]) -> document.Document:
    settings, assessor, choice = analysis.settings, analysis.assessor, analysis.choice
    described = [Described(analysis.baseline), *(_on_the_frontier(choice) if choice else ())]
    (baseline, *others), evaluations = describe_rules(analysis, described)
    chosen = choice.frontier.index(choice.chosen) if choice else None
    compared = list(comparisons(analysis, "baseline", analysis.baseline, evaluations[0]))
    if chosen is not None:
        compared += comparisons(analysis, "chosen", analysis.recommended, evaluations[2 + chosen])

    welfare = None
    if settings.welfare and settings.welfare.income:
        from fairstakes.findings.stakes import describe_welfare

        welfare = describe_welfare(settings.welfare, analysis)
    sensitivity, (proxies, checks) = (
        Sensitivity(assessor, analysis.clear, [analysis.baseline, analysis.recommended]),
        proxies_and_checks(analysis),
    )
    point = described[2 + chosen].point if chosen is not None else None
    figures = document.Document(
        title=title,
        target=choice and document.Target(**vars(choice.judge.request.target), met=choice.target_met),
        search=choice and _search(choice),
        metric=None if assessor.population.binary is None else "AUC" if assessor.population.binary else "R²",
        features=_features(analysis),
        causes=_causes(analysis),
        splits=_splits(analysis),
        today=baseline if settings.scorecard else None,
        unconstrained=others[0] if others else None,
        frontier=others[1:],
        chosen=chosen,
        card=describe_card(assessor.basis, assessor.population.sample),
        comparisons=compared,
        proxies=proxies,
        advice=advice,
        sensitivity=[
            document.Sensitivity(kind=kind, change=change, baseline_gap=before, chosen_gap=after)
            for kind, change, (before, after) in sensitivity.cases()
        ],
        cost_range=_cost_range(sensitivity) if choice and not choice.kept else None,
        checks=checks,
        welfare=welfare,
        rows=row_counts(analysis.census),
        method=document.Method(
            form=settings.rule.form,
            objective=settings.fairness.objective,
            discrepancy=settings.fairness.discrepancy,
            learning=str(assessor.assumptions.learning),
            exact=point.exact if point else not choice,
            prediction_error=point.frontier.game.prediction_error(analysis.recommended.linear_fit)
            if point
            else None,
            bounds=point.bounds if point else {},
            files=[part.description for part in analysis.table.parts],
            fingerprint=analysis.census.fingerprint,
            versions={name: version(name) for name in _LIBRARIES},
            study=tomli_w.dumps(public_settings(analysis)),
        ),
    )
    return told(figures)


def public_settings(analysis: Analysis) -> dict[str, Any]:
    """The study as it may be passed on: without the analyst's folders, or any label that few people hold."""
    settings, features = analysis.settings, analysis.census.features
    content = settings.model_copy(update={"features": features}).model_dump(
        exclude_unset=True, exclude_none=True
    )
    if settings.data.path:
        content["data"]["path"] = [Path(path).name for path in settings.data.path]
    if points := content.get("scorecard", {}).get("points"):
        known = names_and_labels(features)
        content["scorecard"]["points"] = {name: each for name, each in points.items() if name in known}
    return content


def _on_the_frontier(choice: Choice) -> list[Described]:
    """The unconstrained rule, and then each that could ship."""
    judge, candidates = choice.judge, choice.frontier
    points: Any = [None] * len(candidates)
    if judge.request.is_the_papers:
        points = choice.paper_frontier.points([abs(each.place) for each in candidates])
    on_it = [
        Described(
            each.assessment,
            each.harms,
            choice.target_met if each is choice.chosen else judge.meets(each),
            point,
        )
        for each, point in zip(candidates, points, strict=True)
    ]
    return [Described(choice.unconstrained.assessment, choice.unconstrained.harms, point=points[0]), *on_it]


def _search(choice: Choice) -> document.Search:
    return document.Search(
        reason=choice.reason,
        kept=choice.kept,
        close=choice.judge.request.close,
        protect=choice.judge.request.protect,
        weighed=len(choice.frontier) + choice.set_aside,
        set_aside=choice.set_aside,
        lifted=[
            document.Lifted(
                protection=each.protection,
                gap_reduction=figure(each.gap_reduction),
                approval_ratio=figure(each.approval_ratio),
            )
            for each in choice.lifted
        ],
    )


def _features(analysis: Analysis) -> list[document.Feature]:
    assumed, columns, moments = (
        analysis.assessor.assumptions,
        analysis.assessor.coordinates.columns,
        analysis.baseline.moments,
    )
    described = []
    for at, column in enumerate(columns.columns):
        feature = analysis.census.features[column.owner]
        costs = feature.cost if isinstance(feature.cost, dict) else {"": feature.cost}
        whitened = analysis.assessor.coordinates.is_whitened[at]
        described.append(
            document.Feature(
                name=column.name,
                owner=column.owner,
                label=(feature.label or column.owner) + column.name.removeprefix(column.owner),
                value=feature.value or column.owner,
                mean=column.origin
                + columns.mean[at]
                + (0 if whitened else moments.mean[at] * columns.scale[at]),
                scale=moments.scale[at] * columns.scale[at],
                desirability=feature.desirability,
                better="lower" if assumed.better[at] < 0 else "higher",
                sign=feature.sign,
                cost=costs if assumed.mean_inverse_costs[at] else None,
            )
        )
    return described


def _causes(analysis: Analysis) -> list[document.Cause]:
    names, given = analysis.assessor.coordinates.names, analysis.assessor.assumptions.edges
    weights = analysis.baseline.response.edges
    return [
        document.Cause(
            cause=names[cause],
            effect=names[effect],
            weight=weights[cause, effect],
            estimated=bool(np.isnan(given[cause, effect])),
        )
        for cause, effect in zip(*np.nonzero(given), strict=True)
    ]


def _splits(analysis: Analysis) -> list[document.Split]:
    census, clear, grouping = analysis.census, analysis.clear, analysis.census.fitted.grouping
    people = census.fitted.people + (census.held_out.people if census.held_out else 0)
    return [
        document.Split(
            name=split.name,
            groups=[
                document.Group(
                    name=str(grouping.names[group]),
                    role="compared"
                    if group in split.compared
                    else "unknown"
                    if grouping.names[group] == UNKNOWN
                    else "too small",
                    people=round(people[group]),
                    protected=group in split.compared and bool(analysis.protected[group]),
                )
                for group in split.groups
            ],
            reference=str(grouping.names[analysis.references[at]]),
            too_small=[str(name) for name, size in split.too_small.items() if size >= SMALLEST_CELL],
            counted_on="held-out" if analysis.held_out_for(split) else "all",
            incentive_gap_clear=bool(clear.gaps[analysis.assessor.pairs.spans[at]].any()),
            approval_gap_clear=bool(clear.approvals[split.compared].any()),
            chance_gap=None if clear.chance_gaps is None else clear.chance_gaps[at],
            from_probabilities=bool(analysis.settings.splits[at].probabilities),
        )
        for at, split in enumerate(grouping.splits)
    ]


def _cost_range(sensitivity: Sensitivity) -> document.CostRange | None:
    if not (found := sensitivity.cost_range()):
        return None
    grouping, (group, lowest, highest) = sensitivity.assessor.population.grouping, found
    return document.CostRange(
        split=grouping.splits[sensitivity.split].name,
        group=str(grouping.names[group]),
        lowest=lowest,
        highest=highest,
    )
