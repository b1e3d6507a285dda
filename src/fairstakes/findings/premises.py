"""What a study rested on, for the results: its settings, features, causes and groups."""

from pathlib import Path
from typing import Any

import numpy as np

from fairstakes.estimate.population import UNKNOWN
from fairstakes.findings.analysis import Analysis
from fairstakes.report import document
from fairstakes.schema import SMALLEST_CELL
from fairstakes.settings import names_and_labels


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


def describe_features(analysis: Analysis) -> list[document.Feature]:
    assumed = analysis.assessor.assumptions
    columns = analysis.assessor.coordinates.columns
    moments = analysis.baseline.moments
    described = []
    for at, column in enumerate(columns.columns):
        feature = analysis.census.features[column.owner]
        costs: Any = feature.cost if isinstance(feature.cost, dict) else {"": feature.cost}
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


def describe_causes(analysis: Analysis) -> list[document.Cause]:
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


def describe_splits(analysis: Analysis) -> list[document.Split]:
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
