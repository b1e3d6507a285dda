"""The rules that a study with a [welfare] table sets side by side, each fitted and then applied."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.fitting.fit import Fit
from fairstakes.fitting.moments import Units
from fairstakes.fitting.rows import Rows
from fairstakes.parity.svm import fair_svm_path
from fairstakes.parity.thresholds import fit_thresholds


@dataclass(frozen=True)
class Applied:
    """A rule's decisions on the reported rows."""

    name: str
    margins: Floats
    approved: Floats
    # In standard deviations; None for a rule that is not linear.
    rule: Floats | None


def contenders(fit: Fit, rows: Rows) -> Iterator[Applied]:
    """The unconstrained rule comes first. Every linear rule is cut off at the study's approval rate."""
    standardised = fit.model.units.standardise(rows.features)

    def linear(name: str, rule: Floats) -> Applied:
        scale = Units.of((rule @ fit.standardised)[None], fit.population.sample.weights).scale[0] or 1
        margins = rule / scale @ standardised - fit.cut_off(rule / scale @ fit.standardised)
        return Applied(name, margins, (margins > 0).astype(float), rule)

    unconstrained = linear("Unconstrained rule", fit.choice.path[0].rule)
    yield unconstrained
    yield linear("Chosen rule", fit.choice.chosen.rule)

    sample = fit.population.sample
    compared = fit.blocks.slots[sample.groups] >= 0
    features, peers = fit.standardised[:, compared], sample[compared]
    if not fit.population.binary or np.ptp(peers.outcome) == 0:
        return
    shared: dict[str, Any] = {"sensitive_features": peers.groups, "sample_weight": peers.weights}
    path = fair_svm_path(features.T, peers.outcome, tolerances=[np.inf, 0], **shared)
    yield from map(linear, ("Support vector machine", "Fair support vector machine"), path.coefs)

    rule = fit.choice.path[0].rule
    thresholds = fit_thresholds(rule @ features, peers.outcome, constraint="demographic_parity", **shared)
    # Those who are compared with no one keep the single cut-off.
    covered = np.isin(rows.groups, peers.groups)
    scores, groups = rule @ standardised[:, covered], rows.groups[covered]
    margins, approved = (
        rule @ standardised - fit.cut_off(rule @ fit.standardised),
        unconstrained.approved.copy(),
    )
    margins[covered] = thresholds.margins(scores, groups)
    approved[covered] = thresholds.approval_probability(scores, groups)
    yield Applied("Group thresholds", margins, approved, None)
