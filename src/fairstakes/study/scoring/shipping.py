"""From the chosen rule to the file that ships it."""

import numpy as np

from fairstakes.fitting.fit import Fit
from fairstakes.report.document import Document
from fairstakes.schema import Reading
from fairstakes.settings import Settings
from fairstakes.study.features import owners
from fairstakes.study.intake.census import Census
from fairstakes.study.intake.encoding import MOST_LABELS
from fairstakes.study.scoring.rule import FORMAT, Calibration, Promise, SavedRule, Term
from fairstakes.table.labels import fold
from fairstakes.table.opening import Table

# A value is too far from the mean to score past both this many standard deviations, and this many times the
# furthest that the study saw.
_SPREADS, _BEYOND_SEEN = 30, 3


def saved_rule_of(settings: Settings, table: Table, census: Census, fit: Fit, told: Document) -> SavedRule:
    rule, figures = fit.choice.chosen.rule, told.frontier[told.chosen]
    scores, owner = rule @ fit.standardised, np.array(owners(settings.features))
    units = fit.model.units
    furthest = np.add(census.tally.extremes, [-units.mean, units.mean]).max(axis=0)
    reaches = np.maximum(_SPREADS * units.scale, _BEYOND_SEEN * furthest)
    intercept, slope = fit.calibration(scores)
    return SavedRule(
        format=FORMAT,
        written_by=f"fairstakes {told.method.versions['fairstakes']}",
        id=settings.data.id,
        reading=Reading(**settings.data.model_dump(include=set(Reading.model_fields) - {"sheet"})),
        features={
            name: Term(
                value=feature.value or name,
                categories=feature.categories,
                baseline=_baseline(feature.categories, census.tally.labels.get(name, set())),
                # JSON has no infinity; the largest float clips the same.
                clip=feature.clip and np.nan_to_num(feature.clip).tolist(),
                fill=census.medians[name] if feature.fill == "median" else feature.fill,
                points=fit.points(rule)[owner == name].tolist(),
                means=units.mean[owner == name].tolist(),
                spread=None if feature.categories else units.scale[owner == name].item() or None,
                percent_signs=f"features.{name}" in table.parts[0].in_percent,
                reach=None if feature.categories else _rounded(reaches[owner == name].item()),
            )
            for name, feature in settings.features.items()
        },
        cut_off=fit.cut_off(scores),
        calibration=Calibration(
            gives="log-odds" if fit.population.binary else "outcome", intercept=intercept, slope=slope
        ),
        promise=Promise(
            objective=told.method.objective,
            discrepancy=told.method.discrepancy,
            target=told.target.kind,
            value=told.target.value,
            confidence=told.target.confidence,
            target_met=told.target.met,
            groups=[group.name for group in told.groups if group.role == "compared"],
            gap=figures.gap,
            gap_at_most=figures.gap_high,
            approval_rate=fit.approval_rate,
        ),
        fingerprint=told.method.fingerprint,
    )


def _baseline(categories: list[str] | None, seen: set[str]) -> list[str] | None:
    if categories is None or len(seen) > MOST_LABELS:
        return None
    return sorted(seen - set(map(fold, categories)))


def _rounded(reach: float) -> float | None:
    """To one digit, so that it gives no applicant's value away. A constant feature has no points to limit."""
    return float(f"{reach:.0e}") or None
