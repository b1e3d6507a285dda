"""The other classifiers that a study with a [welfare] table sets beside its own rules, fitted and then applied."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fairstakes.arrays import Bools, Floats, ratio, reciprocal
from fairstakes.assess.assessment import Assessment, Assessor
from fairstakes.assess.baseline import cut_off_of
from fairstakes.assess.performance import auc
from fairstakes.estimate.regression import calibrate
from fairstakes.estimate.rows import Rows
from fairstakes.parity.svm import fair_svm_path
from fairstakes.parity.thresholds import fit_thresholds

# The fair SVM's tolerances, as shares of the plain SVM's covariance, and the most AUC that it may give up.
_SHARES_OF_COVARIANCE = np.array([0.75, 0.5, 0.25, 0])
_MOST_AUC_LOST = 0.05


@dataclass(frozen=True)
class Applied:
    """A rule's decisions on the reported rows."""

    name: str
    margins: Floats
    approved: Floats
    # Each pair's incentive gap; None for a rule that reads the group.
    gaps: Floats | None


def applied(name: str, assessment: Assessment, assessor: Assessor, rows: Rows) -> Applied:
    lineup = assessor.lineup([assessment.entry])
    scores = lineup.scores(rows)
    margins = (scores[0] - assessment.entry.cut_off) / assessment.standard_deviation
    return Applied(name, margins, lineup.approved(scores, rows)[0].astype(float), assessment.gaps)


def other_classifiers(
    assessor: Assessor, baseline: Assessment, approval_rate: float, rows: Rows
) -> Iterator[Applied]:
    """They are fitted on the compared groups of the first split. The SVMs are cut off at the study's rate."""
    sample, grouping, moments = assessor.population.sample, assessor.population.grouping, baseline.moments
    compared = grouping.of_cell[0, sample.cells] < grouping.compared
    if not assessor.population.binary or not np.ptp(sample.outcome[compared]):
        return
    fitted, reported = (assessor.coordinates.with_ones(each)[1:] for each in (sample, rows))
    names = ("Support vector machine", "Fair support vector machine")
    for name, rule in zip(names, _svms(assessor, fitted, compared, approval_rate), strict=True):
        margins = rule @ reported - cut_off_of(rule @ fitted, sample, approval_rate)
        slopes = rule * moments.scale
        slopes *= baseline.entry.strength * reciprocal(np.sqrt(np.abs(slopes @ moments.correlation @ slopes)))
        (efforts,) = baseline.response.desirable_efforts(
            moments.second_moments, moments.second_moments @ slopes[:, None]
        )
        yield Applied(name, margins, (margins > 0).astype(float), assessor.pairs.gaps(efforts))
    yield _thresholds(assessor, baseline, compared, rows)


def _svms(
    assessor: Assessor, features: Floats, compared: Bools, approval_rate: float
) -> tuple[Floats, Floats]:
    """The plain SVM, and the fair one that achieves the least approval gap: zero covariance need not."""
    sample = assessor.population.sample
    own, peers = features[:, compared], sample[compared]
    groups = assessor.population.grouping.of_cell[0, peers.cells]
    # Unless the outcomes weigh the same, a rare one leaves the hinge loss with no direction at all.
    share = np.average(peers.outcome, weights=peers.weights)
    balanced = peers.weights / np.where(peers.outcome, 2 * share, 2 * (1 - share))

    def path(tolerances: Floats) -> tuple[Floats, float]:
        found = fair_svm_path(
            own.T, peers.outcome, sensitive_features=groups, tolerances=tolerances, sample_weight=balanced
        )
        return found.coefs * reciprocal(np.linalg.norm(found.coefs, axis=1, keepdims=True)), found.points[
            0
        ].covariance

    def approval_gap(rule: Floats) -> float:
        approved = rule @ own > cut_off_of(rule @ features, sample, approval_rate)
        rates = ratio(
            *(
                np.bincount(groups, weights).astype(float)
                for weights in (peers.weights * approved, peers.weights)
            )
        )
        return float(np.nanmax(rates) - np.nanmin(rates))

    (plain,), covariance = path(np.array([np.inf]))
    floor = auc(plain @ own, peers.outcome, peers.weights) - _MOST_AUC_LOST
    fairer = [
        rule
        for rule in path(covariance * _SHARES_OF_COVARIANCE)[0]
        if auc(rule @ own, peers.outcome, peers.weights) >= floor
    ]
    return plain, min([plain, *fairer], key=approval_gap)


def _thresholds(assessor: Assessor, baseline: Assessment, compared: Bools, rows: Rows) -> Applied:
    """Equal approval rates on the baseline's score, at the costs of errors that its cut-off implies."""
    population = assessor.population
    fitted, single = (applied("", baseline, assessor, each) for each in (population.sample, rows))
    peers, of_cell = population.sample[compared], population.grouping.of_cell[0]
    level, _ = calibrate(population, fitted.margins)
    thresholds = fit_thresholds(
        fitted.margins[compared],
        peers.outcome,
        sensitive_features=of_cell[peers.cells],
        constraint="demographic_parity",
        false_positive_cost=np.exp(np.clip(level, -7, 7)),
        sample_weight=peers.weights,
    )
    # Those who are compared with no one keep the single cut-off.
    covered = np.isin(of_cell[rows.cells], of_cell[peers.cells])
    own, margins, approved = (
        (single.margins[covered], of_cell[rows.cells[covered]]),
        single.margins,
        single.approved,
    )
    margins[covered], approved[covered] = thresholds.margins(*own), thresholds.approval_probability(*own)
    return Applied("Group thresholds", margins, approved, None)
