"""From an analysis to the document that `results.json` holds and the report is built from."""

from importlib.metadata import version
from typing import Any

import tomli_w

from fairstakes.assess.sensitivity import Sensitivity
from fairstakes.choose.choosing import Choice
from fairstakes.findings.against_reference import comparisons
from fairstakes.findings.analysis import Analysis, figure
from fairstakes.findings.card import describe_card
from fairstakes.findings.checks import proxies_and_checks
from fairstakes.findings.premises import describe_causes, describe_features, describe_splits, public_settings
from fairstakes.findings.row_counts import row_counts
from fairstakes.findings.rule_figures import Described, describe_rules
from fairstakes.report import document
from fairstakes.report.sentences import told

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
    sensitivity = Sensitivity(assessor, analysis.clear, [analysis.baseline, analysis.recommended])
    proxies, checks = proxies_and_checks(analysis)
    point = described[2 + chosen].point if chosen is not None else None
    figures = document.Document(
        title=title,
        target=document.Target(**vars(choice.judge.request.target), met=choice.target_met)
        if choice
        else None,
        search=_search(choice) if choice else None,
        metric=None if assessor.population.binary is None else "AUC" if assessor.population.binary else "R²",
        features=describe_features(analysis),
        causes=describe_causes(analysis),
        splits=describe_splits(analysis),
        today=baseline if settings.scorecard else None,
        unconstrained=others[0] if others else None,
        frontier=others[1:],
        chosen=chosen,
        card=describe_card(assessor.basis, assessor.population.sample),
        comparisons=compared,
        proxies=proxies,
        advice=advice,
        sensitivity=[
            document.Sensitivity(**vars(change), baseline_gap=before, chosen_gap=after)
            for change, (before, after) in sensitivity.cases()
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
    splits = choice.judge.assessor.population.grouping.splits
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
        misses=[
            document.Miss(
                target=each.target,
                split=splits[each.split].name,
                clear=each.clear,
                estimate=figure(each.estimate),
                limit=figure(each.limit),
            )
            for each in choice.misses
        ],
    )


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
