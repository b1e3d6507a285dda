"""The rules that a study with a [welfare] table sets side by side, each fitted and then applied."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fairstakes.arrays import Bools, Floats, ratio
from fairstakes.fitting.fit import Fit
from fairstakes.fitting.model import at_length
from fairstakes.fitting.performance import performance
from fairstakes.fitting.rows import Rows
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
    # Per standard deviation; None for a rule that is not linear.
    rule: Floats | None


def contenders(fit: Fit, rows: Rows) -> Iterator[Applied]:
    """The unconstrained rule comes first. Every linear rule is cut off at the study's approval rate."""
    standardised = fit.model.units.standardise(rows.features)

    def linear(name: str, rule: Floats) -> Applied:
        rule = at_length(rule, 1)
        margins = rule @ standardised - fit.cut_off(rule @ fit.standardised)
        return Applied(name, margins, (margins > 0).astype(float), rule)

    unconstrained = linear("Unconstrained rule", fit.choice.path[0].rule)
    yield unconstrained
    yield linear("Chosen rule", fit.choice.chosen.rule)
    sample = fit.population.sample
    compared = fit.blocks.slots[sample.groups] >= 0
    if fit.population.binary and np.ptp(sample.outcome[compared]):
        yield from map(
            linear, ("Support vector machine", "Fair support vector machine"), _svms(fit, compared)
        )
        yield _thresholds(fit, compared, unconstrained, rows, standardised)


def _svms(fit: Fit, compared: Bools) -> tuple[Floats, Floats]:
    """The plain SVM, and the fair one that achieves the least approval gap: zero covariance need not."""
    features, peers = fit.standardised[:, compared], fit.population.sample[compared]
    # Unless the outcomes weigh the same, a rare one leaves the hinge loss with no direction at all.
    share = np.average(peers.outcome, weights=peers.weights)
    balanced = peers.weights / np.where(peers.outcome, 2 * share, 2 * (1 - share))

    def path(tolerances: Floats) -> tuple[Floats, float]:
        found = fair_svm_path(
            features.T,
            peers.outcome,
            sensitive_features=peers.groups,
            tolerances=tolerances,
            sample_weight=balanced,
        )
        return at_length(found.coefs, 1), found.points[0].covariance

    def auc(rule: Floats) -> float:
        return performance(rule @ features, peers, binary=True)[0]

    def approval_gap(rule: Floats) -> float:
        approved = rule @ features > fit.cut_off(rule @ fit.standardised)
        rates = ratio(peers.totals(peers.weights * approved), peers.totals(peers.weights))
        return float(np.nanmax(rates) - np.nanmin(rates))

    (plain,), covariance = path(np.array([np.inf]))
    floor = auc(plain) - _MOST_AUC_LOST
    fairer = [rule for rule in path(covariance * _SHARES_OF_COVARIANCE)[0] if auc(rule) >= floor]
    return plain, min([plain, *fairer], key=approval_gap)


def _thresholds(
    fit: Fit, compared: Bools, unconstrained: Applied, rows: Rows, standardised: Floats
) -> Applied:
    """Equal approval rates, at the costs of errors that the study's own cut-off implies."""
    rule, peers = at_length(fit.choice.path[0].rule, 1), fit.population.sample[compared]
    scores = rule @ fit.standardised
    level, slope = fit.calibration(scores)
    thresholds = fit_thresholds(
        scores[compared],
        peers.outcome,
        sensitive_features=peers.groups,
        constraint="demographic_parity",
        false_positive_cost=np.exp(np.clip(level + slope * fit.cut_off(scores), -7, 7)),
        sample_weight=peers.weights,
    )
    # Those who are compared with no one keep the single cut-off.
    covered = np.isin(rows.groups, peers.groups)
    own = rule @ standardised[:, covered], rows.groups[covered]
    margins, approved = unconstrained.margins.copy(), unconstrained.approved.copy()
    margins[covered], approved[covered] = thresholds.margins(*own), thresholds.approval_probability(*own)
    return Applied("Group thresholds", margins, approved, None)
