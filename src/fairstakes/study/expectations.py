"""What a saved rule says to expect of it: what a score means, and what the study promised."""

from fairstakes.assess.assessment import Assessment
from fairstakes.assess.decisions import ratio_at_least
from fairstakes.estimate.regression import Link, calibrate
from fairstakes.findings.analysis import Analysis, figure
from fairstakes.production.saved import Calibration, Promise, SplitPromise
from fairstakes.report import document


def calibration_of(analysis: Analysis, assessment: Assessment) -> Calibration:
    population = analysis.assessor.population
    if population.binary is None:
        return Calibration(gives="outcome", intercept=0.0, slope=1.0)
    link = Link.of(population)
    level, slope = calibrate(population, analysis.assessor.sample_scores([assessment.entry])[0])
    if link.binary:
        return Calibration(gives="log-odds", intercept=level, slope=slope)
    return Calibration(gives="outcome", intercept=link.mean + link.scale * level, slope=link.scale * slope)


def promise_of(
    analysis: Analysis, assessment: Assessment, figures: document.Rule, told: document.Document
) -> Promise:
    choice = analysis.choice
    grouping, confidence = analysis.assessor.population.grouping, analysis.assessor.confidence
    rates = assessment.decisions.intervals(confidence or 0.5, assessment.entry.optimism.rates)
    return Promise(
        objective=told.method.objective,
        discrepancy=told.method.discrepancy,
        targets=choice.judge.request.target.stated if choice else {},
        confidence=confidence,
        target_met=bool(figures.meets_target),
        approval_rate=analysis.approval_rate,
        performance=figures.performance,
        strength=assessment.entry.strength,
        splits=[
            SplitPromise(
                name=split.name,
                groups=[*map(str, grouping.names_in(split))],
                gap=own.gap,
                gap_at_most=own.gap_high,
                approval_ratio=own.approval_ratio,
                approval_ratio_at_least=figure(ratio_at_least(rates, split)) if confidence else None,
            )
            for split, own in zip(grouping.splits, figures.splits, strict=True)
        ],
    )
