"""Fairer linear rules and scorecards, against fairlearn's `ExponentiatedGradient` and against dropping features.

Both peers use logistic regression. Two thirds of a table are fitted, and the rest judged. fairlearn is asked to
close a fifth, and then two thirds, of the plain regression's difference in approval rates; its accuracy is the
mean over its lottery. Features are dropped one at a time until the ratio is a fifth of the way to 1. Ours is then
asked for the approval rate and ratio that the peer has on the fitted rows: at its defaults, which protect every
group and let no incentive gap widen, and with approvals alone, which is the peers' job.

A note gives two standard errors of the difference, and then ours and the peer's held-out ratios and rates.
The timings set a whole default fit of the estimator, path and confidence limits included, against one of fairlearn's.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np

import fairstakes as fs
from benchmarks import tables
from benchmarks.harness import Row, timed
from benchmarks.rule_peers import (
    APPROVALS_ALONE,
    Model,
    Rival,
    exponentiated_gradient,
    largest_difference,
    plain,
    regression,
)
from benchmarks.tables import Table

FAIRLEARN = "fairlearn"


def without(table: Table, dropped: Collection[str], rate: float) -> Model:
    """The regression on the other features, cut to approve this share."""
    kept = {
        kind: [name for name in getattr(table, kind) if name not in dropped] for kind in ("movable", "fixed")
    }
    model = plain(regression(), replace(table, **kept))
    cut_off = np.quantile(model(replace(table, **kept)), 1 - rate)
    return lambda rows: (model(replace(rows, **kept)) > cut_off) * 1.0


def dropping_features(table: Table, rate: float, ratio: float) -> list[str]:
    """What the better of two searches drops: by the gain in ratio, and by that gain for the accuracy it costs."""

    @cache
    def figures(dropped: frozenset[str]) -> tuple[float, float]:
        approved = without(table, dropped, rate)(table)
        return min(ratio, table.approval_ratio(approved, table.splits[0])), np.mean(approved == table.good)

    def search(least_cost: float) -> frozenset[str]:
        dropped, left = frozenset(), list(table.features)
        while (now := figures(dropped))[0] < ratio and len(left) > 1:
            gains, changes = np.subtract([figures(dropped | {name}) for name in left], now).T
            dropped |= {left.pop(np.lexsort([changes, gains / np.maximum(-changes, least_cost)])[-1])}
        return dropped

    return sorted(max(search(least_cost=1), search(least_cost=0.001), key=figures))


def accuracy_rows(table: Table) -> Iterator[Row]:
    fitted, judged = table.fold(0)
    approved = (plain(regression(), fitted)(fitted) > 0) * 1.0
    for closed in (1 / 5, 2 / 3):
        model = exponentiated_gradient(
            regression(), fitted, (1 - closed) * largest_difference(fitted, approved)
        )
        rival = Rival(FAIRLEARN, model, fitted, judged)
        yield rival.against("Linear, protected", "linear", {})
        yield rival.against("Linear, approvals alone", "linear", APPROVALS_ALONE)
        yield rival.against("Scorecard, protected", "scorecard", {})
        yield rival.against("Scorecard, approvals alone", "scorecard", APPROVALS_ALONE, target=0)

    ratio = fitted.approval_ratio(approved, fitted.splits[0])
    dropped = dropping_features(fitted, approved.mean(), ratio + (1 - ratio) / 5)
    model = without(fitted, dropped, approved.mean())
    rival = Rival(f"dropping {len(dropped)} of {table.features.shape[1]} features", model, fitted, judged)
    yield rival.against("Linear, protected", "linear", {})
    yield rival.against("Linear, approvals alone", "linear", APPROVALS_ALONE)


def speed_row(rows: int) -> Row:
    table = tables.simulated_book(rows)
    model = fs.EffortFairClassifier(fixed=table.fixed)
    ours, _ = timed(
        partial(model.fit, table.features, table.good, sensitive_features=table.frame["sex"]), budget=2
    )
    difference = largest_difference(table, plain(regression(), table)(table) > 0)
    theirs, _ = timed(partial(exponentiated_gradient, regression(), table, 0.8 * difference), budget=2)
    return Row(f"`EffortFairClassifier.fit`, {table.name}", ours, f"{FAIRLEARN}, one fit", theirs, 1)


def run() -> Iterator[Row]:
    for table in (*tables.public(), tables.simulated_lender()):
        yield from accuracy_rows(table)
    for rows in (30_000, 300_000):
        yield speed_row(rows)
