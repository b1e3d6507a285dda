"""From a finished fit to the results: the document that the report is built from, and the rule to ship."""

import re
from collections import Counter
from importlib.metadata import version
from pathlib import Path

import numpy as np
import tomli_w

from fairstakes.arrays import Floats
from fairstakes.fitting.fit import Fit
from fairstakes.fitting.sensitivity import gaps_under_other_assumptions
from fairstakes.report import document
from fairstakes.settings import Settings
from fairstakes.study.features import owners
from fairstakes.study.intake.census import Census
from fairstakes.study.intake.membership import UNKNOWN_NAME
from fairstakes.study.reporting.describe import Entry, describe_rules
from fairstakes.study.reporting.findings import findings_of
from fairstakes.study.reporting.scorecard import place_scorecard
from fairstakes.study.reporting.verdict import verdict_of
from fairstakes.study.results import Chosen, Results
from fairstakes.study.scoring.shipping import saved_rule_of
from fairstakes.table.opening import Table

_LIBRARIES = ("fairstakes", "numpy", "scipy", "duckdb", "clarabel")


def write_up(
    title: str, settings: Settings, table: Table, census: Census, fit: Fit, inputs: tuple[Path, ...]
) -> Results:
    choice, model = fit.choice, fit.model
    welfare = None
    if settings.welfare:
        from fairstakes.study.reporting.stakes import describe_welfare

        welfare = describe_welfare(settings.welfare, fit, census.reported.sample)
    features = _features(settings, fit)
    directions = np.array([1.0 if feature.better == "higher" else -1.0 for feature in features])
    points = fit.frontier.points([candidate.tolerance for candidate in choice.path])
    placed = place_scorecard(settings, fit) if settings.scorecard else None
    entries = [*map(Entry, choice.path, points), *(placed.entries if placed else ())]
    rules = describe_rules(fit, census.reported, entries, directions)
    frontier, others = rules[: len(points)], rules[len(points) :]
    scorecard = None
    if placed:
        today, *alternative = others
        scorecard = document.Scorecard(
            today=today, linear_fit=placed.linear_fit, alternative=next(iter(alternative), None)
        )

    figures = document.Document(
        title=title,
        verdict=[],
        findings=[],
        target=document.Target(**vars(fit.target), met=choice.target_met),
        metric="AUC" if fit.population.binary else "R²",
        features=features,
        causes=_causes(fit),
        groups=_groups(census, fit),
        grouped_by=_columns_only(settings.groups.by or []),
        reference=_reference(settings, census, fit),
        frontier=frontier,
        chosen=choice.position,
        sensitivity=[
            document.Sensitivity(change=change, unconstrained_gap=before, chosen_gap=after)
            for change, (before, after) in gaps_under_other_assumptions(fit).items()
        ],
        scorecard=scorecard,
        welfare=welfare,
        rows=_rows(census),
        method=document.Method(
            objective=settings.fairness.objective,
            discrepancy=settings.fairness.discrepancy,
            learning=model.assumptions.learning(),
            exact=fit.frontier.exact,
            chance_gap=fit.chance.gap if fit.chance else None,
            prediction_error=fit.frontier.game.prediction_error(choice.chosen.rule),
            bounds=points[choice.position].bounds,
            files=[part.description for part in table.parts],
            fingerprint=census.fingerprint,
            versions={name: version(name) for name in _LIBRARIES},
            study=_as_toml(settings),
        ),
    )
    told = figures.model_copy(
        update={"verdict": verdict_of(figures), "findings": findings_of(figures, settings, fit)}
    )
    candidate, at_most = choice.chosen, frontier[choice.position].gap_high
    candidate.rule.flags.writeable = False
    chosen = Chosen(candidate.rule, candidate.tolerance, candidate.gap, at_most, choice.target_met)
    return Results(fit.frontier, chosen, told, saved_rule_of(settings, table, census, fit, told), inputs)


def _features(settings: Settings, fit: Fit) -> list[document.Feature]:
    assumed, units = fit.model.assumptions, fit.model.units
    described = []
    for at, owner in enumerate(owners(settings.features)):
        feature = settings.features[owner]
        direction = assumed.signs[at] or fit.model.true_rule[at]
        costs = dict(zip(map(str, assumed.groups), assumed.costs[:, at].tolist(), strict=True))
        described.append(
            document.Feature(
                name=assumed.features[at],
                value=feature.value or owner,
                mean=units.mean[at],
                scale=units.scale[at],
                desirability=feature.desirability,
                better=feature.better or ("lower" if direction < 0 else "higher"),
                sign=feature.sign,
                cost=None if assumed.fixed[at] else costs,
            )
        )
    return described


def _causes(fit: Fit) -> list[document.Cause]:
    names, given = fit.model.assumptions.features, fit.model.assumptions.edges
    return [
        document.Cause(
            cause=names[cause],
            effect=names[effect],
            weight=fit.model.edges[cause, effect],
            estimated=bool(np.isnan(given[cause, effect])),
        )
        for cause, effect in zip(*np.nonzero(given), strict=True)
    ]


def _groups(census: Census, fit: Fit) -> list[document.Group]:
    held_out: Floats = census.reported.sizes * (census.reported is not census.fitted)
    return [
        document.Group(
            name=name,
            role="compared" if slot >= 0 else "unknown" if name == UNKNOWN_NAME else "too small",
            fitted=round(fitted),
            held_out=round(held),
        )
        for name, slot, fitted, held in zip(
            census.names.by_key.values(), fit.blocks.slots, census.fitted.sizes, held_out, strict=True
        )
    ]


def _columns_only(values: list[str]) -> list[str]:
    """An expression is not for the reader, and its labels usually explain themselves."""
    return values if all(re.fullmatch(r"[\w .-]{1,40}", value) for value in values) else []


def _reference(settings: Settings, census: Census, fit: Fit) -> str:
    compared = fit.model.assumptions.groups
    if settings.groups.reference:
        return census.names.one(settings.groups.reference, "groups.reference", compared)
    return str(compared[fit.model.estimate.moments.weights.argmax()])


def _rows(census: Census) -> document.Rows:
    tally = census.tally
    left_out: Counter[tuple[str, str]] = Counter()
    for (reason, key), rows in tally.left_out.items():
        left_out[reason, "(blank)" if key is None else census.names.by_key.get(key, "(other)")] += rows
    sampled = [len(side.sample) for side in (census.fitted, census.reported) if not side.whole]
    return document.Rows(
        read=tally.read,
        used=tally.fitted + tally.held_out,
        fitted=tally.fitted,
        held_out=tally.held_out,
        left_out=[
            document.LeftOut(reason=reason, group=group, rows=rows)
            for (reason, group), rows in sorted(left_out.items())
        ],
        sampled=max(sampled, default=None),
    )


def _as_toml(settings: Settings) -> str:
    content = settings.model_dump(exclude_unset=True, exclude_none=True)
    if settings.data.path:
        # The report is sent on, and the analyst's folders are no part of it.
        content["data"]["path"] = [Path(path).name for path in settings.data.path]
    return tomli_w.dumps(content)
