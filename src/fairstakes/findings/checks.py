"""The proxy table, and the facts that would embarrass the user later."""

import numpy as np

from fairstakes.assess.performance import performance
from fairstakes.assess.proxies import Proxies, without_each
from fairstakes.assess.warning_signs import (
    features_that_nearly_repeat,
    groups_with_near_ties,
    is_probability,
    looks_fitted_here,
)
from fairstakes.estimate.basis import Basis
from fairstakes.estimate.regression import Regression, fit_sample
from fairstakes.findings.analysis import Analysis, figure
from fairstakes.findings.row_counts import uneven_loss
from fairstakes.report import document
from fairstakes.traits import protected_trait

# No honest lending model predicts this well.
_TOO_GOOD = 0.975
_SLIGHT_COEFFICIENT, _SLIGHT_LOSS = 0.01, 0.01
# Proxies are judged on about this many values of the sample, and on at least this many rows.
_PROXY_VALUES, _PROXY_ROWS = 400_000, 5_000


def proxies_and_checks(analysis: Analysis) -> tuple[list[document.Proxy], document.Checks]:
    population, variables = analysis.assessor.population, analysis.variables
    rows, binary = population.sample, bool(population.binary)
    if len(rows) > (most := max(_PROXY_VALUES // len(variables), _PROXY_ROWS)):
        rows = rows[rows.keys < np.partition(rows.keys, most)[most]]
    proxies, (basis, fitted) = Proxies(rows, population.grouping), _regression(analysis)
    names, design = [variable.name for variable in variables], basis.design(rows)
    best, without = np.nan, np.full((len(names), 2), np.nan)
    if fitted:
        best = performance(design.scores(fitted.coefficients), rows, binary=binary)
        for own, scores in zip(
            without, design.scores(np.stack(list(without_each(basis, fitted, names)))), strict=True
        ):
            own[:] = (
                best - performance(scores, rows, binary=binary),
                proxies.worst_ratio(scores, analysis.approval_rate),
            )
    alone = [proxies.alone(each) for each in variables]
    table = [
        document.Proxy(
            feature=each.name,
            tells=list(map(figure, tells)),
            adds=figure(adds),
            approval_ratio_without=figure(ratio),
        )
        for each, tells, (adds, ratio) in zip(variables, alone, without, strict=True)
    ]
    # A regression misses what a feature tells by its spread, and the features together know at least that.
    together = np.fmax.reduce([proxies.together(basis), *alone])
    table.append(
        document.Proxy(
            feature=None,
            tells=list(map(figure, together)),
            adds=None,
            approval_ratio_without=None,
        )
    )

    leaking: list[str] = []
    weak = np.nan
    if fitted and best > _TOO_GOOD:
        leaking = [
            names[at] for at in np.argsort(-without[:, 0])[:5] if without[at, 0] >= without[:, 0].max() / 2
        ]
    if analysis.choice and analysis.choice.judge.request.is_the_papers:
        weak = best - performance(
            design.scores(np.asarray(analysis.choice.unconstrained.assessment.entry.rule)),
            rows,
            binary=binary,
        )
    return table, _checks(analysis, leaking, float(weak) if weak > _SLIGHT_LOSS else None)


def _regression(analysis: Analysis) -> tuple[Basis, Regression | None]:
    """The regression of the outcome on the study's features alone."""
    population, basis = analysis.assessor.population, analysis.assessor.basis
    if analysis.choice and basis and analysis.settings.rule.form != "adjusted":
        return basis, analysis.choice.fitted
    basis = Basis.linear(analysis.variables, population.sample)
    return basis, None if population.binary is None else fit_sample(population, basis, signed=False)


def _checks(analysis: Analysis, leaking: list[str], weak_baseline: float | None) -> document.Checks:
    assessor, settings, features = analysis.assessor, analysis.settings, analysis.census.features
    population, columns = assessor.population, assessor.coordinates.columns
    grouped_by = {value.casefold() for groups in settings.splits for value in groups.by or ()}
    varying = {column.owner for column, scale in zip(columns.columns, columns.scale, strict=True) if scale}
    unconstrained = analysis.choice.unconstrained.assessment if analysis.choice else analysis.baseline
    before, after = unconstrained.linear_fit, analysis.recommended.linear_fit
    flipped = (before * after < 0) & (np.abs(after) > _SLIGHT_COEFFICIENT * np.linalg.norm(after))
    signs_held = (
        settings.rule.form != "linear"
        or not analysis.choice
        or "signs" in analysis.choice.judge.request.protect
    )

    reversed_, overfit, probability = False, False, False
    if settings.scorecard:
        (scores,), binary = assessor.sample_scores([analysis.baseline.entry]), population.binary
        reversed_ = binary is not None and performance(scores, population.sample, binary=binary) < (
            0.5 if binary else 1e-3
        )
        probability = bool(settings.scorecard.value) and is_probability(scores)
        overfit = bool(settings.scorecard.value and binary) and looks_fitted_here(
            scores, analysis.variables, population
        )
    return document.Checks(
        protected_traits=[
            name
            for name, feature in features.items()
            if protected_trait(f"{name} {feature.value or ''}")
            or (feature.value or name).casefold() in grouped_by
        ],
        constant=[name for name in features if name not in varying],
        leaking=leaking,
        near_repeats=features_that_nearly_repeat(assessor, unconstrained) if analysis.choice else [],
        sign_changes=[] if signs_held else [assessor.coordinates.names[at] for at in np.flatnonzero(flipped)],
        heavy_tails=assessor.heavy_tails,
        rare_labels=[
            name
            for name, feature in settings.features.items()
            if name not in features or features[name].categories != feature.categories
        ],
        near_ties=groups_with_near_ties(assessor, analysis.baseline),
        weak_baseline=weak_baseline,
        today_reversed=reversed_,
        today_overfit=overfit,
        today_is_probability=probability,
        uneven_loss=uneven_loss(analysis.census),
    )
