"""Boosted trees with a small scorecard added, against fairlearn's `ExponentiatedGradient` on the same trees.

The trees are scikit-learn's `HistGradientBoostingClassifier`, trained on one third of a table. The adjustment is
fitted on a second third, and judged on the last. fairlearn refits the trees on the first two thirds together, and
is asked to close half of their difference in approval rates. Ours is asked for the
approval rate and ratio that it then has on the second third. Notes read as in `fair_rules`.

Each number is first clipped to its middle 99%, since a few extreme rows would otherwise drown the incentive gap.

The timing sets a whole `Study.run` at its defaults against that one fit. The trees that we adjust
already exist, so their training is not timed.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from sklearn.metrics import roc_auc_score

from benchmarks import tables
from benchmarks.harness import Row, timed
from benchmarks.rule_peers import (
    APPROVALS_ALONE,
    Rival,
    exponentiated_gradient,
    largest_difference,
    plain,
    trees,
)
from benchmarks.tables import Table

PEER = "fairlearn on the trees"
TODAY = {"value": "trees"}


def rows_for(table: Table) -> Iterator[Row]:
    numbers = table.features.select_dtypes("number")
    clipped = numbers.clip(numbers.quantile(0.005), numbers.quantile(0.995), axis=1)
    table = replace(table, frame=table.frame.assign(**clipped))
    seen, judged = table.fold(0)
    trained, fitted = seen.fold(0, folds=2)
    judged = judged.clipped_to(fitted)
    model = plain(trees(), trained)
    fitted, judged = (replace(part, frame=part.frame.assign(trees=model(part))) for part in (fitted, judged))
    difference = largest_difference(seen, model(seen) > 0)
    one_fit, fair = timed(partial(exponentiated_gradient, trees(), seen, difference / 2), budget=0)
    rival = Rival(PEER, fair, fitted, judged)
    yield rival.against("Adjusted, protected", "adjusted", {}, scorecard=TODAY)
    yield rival.against("Adjusted, approvals alone", "adjusted", APPROVALS_ALONE, scorecard=TODAY)

    seconds, results = timed(partial(fitted.run, "adjusted", scorecard=TODAY), budget=1)
    yield Row(f"`Study.run`, adjusted, {table.name}", seconds, f"{PEER}, one fit", one_fit, 5)
    ours, theirs = (
        roc_auc_score(judged.good, scores)
        for scores in (judged.decided_by(results.chosen)["score"], model(judged))
    )
    left, before, after = (
        results.chosen.gap / results.today.gap,
        results.today.approval_ratio,
        results.chosen.approval_ratio,
    )
    note = (
        f"on the fitted rows, {left:.0%} of the incentive gap is left (target: at most 75%), and the lowest ratio "
        f"goes from {before:.2f} to {after:.2f}"
    )
    task, missed = f"Adjusted at the defaults, {table.name}", left > 0.75 or after <= before
    yield Row(task, ours, "the trees alone", theirs, -0.01, note, missed, "AUC")


def run() -> Iterator[Row]:
    for table in tables.public() or [tables.simulated_lender()]:
        yield from rows_for(table)
