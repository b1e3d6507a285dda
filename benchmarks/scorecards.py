"""Unconstrained scorecards, in whole points as they ship, against optbinning's and InterpretML's additive model.

AUC is on a held-out third of Adult and Taiwan, and the mean over three folds of the smaller tables. Our defaults
were chosen on tables like Adult, Taiwan and the simulated lender, and not on the four from R packages. By default
a feature that people can move is monotone; "free shapes" lifts that, and is listed where it changes the AUC.
optbinning runs at its defaults, with logistic regression. InterpretML's model has no interactions, free shapes,
up to 1,024 bins, and 2 bags where its default is 14.

The unconstrained fit is timed from reading the frame to whole points, by the steps that a study takes. `Study.run`
adds the path of fairer rules, their confidence limits and every figure of the report. Imports are not timed.
"""

import statistics
from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.metrics import roc_auc_score

import fairstakes as fs
from benchmarks import tables
from benchmarks.harness import Row, timed
from benchmarks.rule_peers import additive_model, optbinning_card
from benchmarks.tables import Table
from fairstakes.choose.by_likelihood import fit_unconstrained
from fairstakes.choose.shipper import Shipper
from fairstakes.intake.setting_up import assessor_of

OPTBINNING, INTERPRET = "optbinning", "InterpretML"
# How far below each peer's AUC ours may be on one table.
MARGINS = {OPTBINNING: -0.006, INTERPRET: -0.01}


def aucs(fitted: Table, judged: Table) -> dict[str, float]:
    scores = {OPTBINNING: optbinning_card(fitted)(judged), INTERPRET: additive_model(fitted)(judged)}
    for shape in (None, "free"):
        scores[shape or "default"] = judged.decided_by(fitted.run("scorecard", shape=shape).unconstrained)[
            "score"
        ]
    return {name: roc_auc_score(judged.good, each) for name, each in scores.items()}


def auc_rows() -> Iterator[Row]:
    found = []
    for table in (*tables.public(), tables.simulated_lender(), *tables.untuned()):
        folds = [aucs(*table.fold(at)) for at in range(3 if len(table.frame) < 20_000 else 1)]
        found.append(auc := {name: statistics.mean(fold[name] for fold in folds) for name in folds[0]})
        for peer, margin in MARGINS.items():
            yield Row(f"Scorecard, {table.name}", auc["default"], peer, auc[peer], margin, measure="AUC")
            if abs(auc["free"] - auc["default"]) >= 0.001:
                yield Row(
                    f"Scorecard with free shapes, {table.name}", auc["free"], peer, auc[peer], measure="AUC"
                )

    mean = {name: statistics.mean(auc[name] for auc in found) for name in found[0]}
    task, note = f"Scorecard, mean of {len(found)} tables", f"{mean['free']:.4f} with free shapes"
    for peer, margin in (MARGINS | {OPTBINNING: 0}).items():
        yield Row(task, mean["default"], peer, mean[peer], margin, note, measure="AUC")


def unconstrained_card(table: Table):
    """The first steps of `Study.run`. No public name stops after them."""
    study = fs.Study(table.settings("scorecard"))
    with study._reading(study.settings, table.frame, None, lambda _: None, needs="outcome") as (_, census):
        assessor, variables = assessor_of(study.settings, census, as_in_the_paper=False)
        assessor, form, fitted = fit_unconstrained(study._request, assessor, variables, None)
        entry = Shipper(form, assessor, fitted, 1.0, table.good.mean()).entry(fitted.coefficients[1:])
    return form.basis.rule(entry.rule, entry.cut_off)


def speed_rows() -> Iterator[Row]:
    table = tables.simulated_book(30_000)
    ours, card = timed(partial(unconstrained_card, table), budget=1)
    theirs, _ = timed(partial(optbinning_card, table), budget=2)
    whole, results = timed(partial(table.run, "scorecard"), budget=2)
    np.testing.assert_allclose(
        card.scores({name: column.to_numpy() for name, column in table.features.items()}),
        table.decided_by(results.unconstrained)["score"],
    )
    yield Row(
        f"The unconstrained card, {table.name}", ours, OPTBINNING, theirs, 2, "the same points as a study's"
    )
    yield Row(f"`Study.run`, {table.name}", whole, f"{OPTBINNING}, one fit", theirs)

    table = tables.simulated_book(1_000_000)
    study = fs.Study(table.settings("scorecard"))
    ours, theirs = (
        timed(work, budget=0)[0]
        for work in (partial(study.run, table.frame), partial(optbinning_card, table))
    )
    yield Row(f"`Study.run`, {table.name}", ours, f"{OPTBINNING}, one fit", theirs, 3)


def run() -> Iterator[Row]:
    yield from auc_rows()
    yield from speed_rows()
