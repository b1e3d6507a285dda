"""Each tool's rule for Adult, fitted on two thirds of the rows and judged on the rest.

Every rule approves the share that fairlearn's does, and ours is otherwise at its defaults, by sex and race at once.
Our last row spends about as much AUC as optbinning's card gives up against our unconstrained one.
fairlearn's is `ExponentiatedGradient` on logistic regression, under demographic parity by sex at its default bound.
It decides by lottery: its figures are means, it has no AUC, and its chance of approval stands in for a score.
Incentive gaps come from `Study.audit` on each rule's held-out scores.
"""

from collections.abc import Iterator

import numpy as np
from sklearn.metrics import roc_auc_score

import fairstakes as fs
from benchmarks import tables
from benchmarks.harness import Row, real_data
from benchmarks.rule_peers import exponentiated_gradient, optbinning_card, plain, regression
from benchmarks.tables import Table

FAIRLEARN = "fairlearn, parity by sex"


def figures(judged: Table, scores: np.ndarray, approved: np.ndarray) -> dict[str, float]:
    study = judged.settings("linear") | {
        "scorecard": {"value": "score"},
        "decision": {"approval_rate": approved.mean()},
    }
    audited = fs.Study(study).audit(judged.frame.assign(score=scores)).today.figures.splits
    return {
        "AUC": roc_auc_score(judged.good, scores),
        "Accuracy": np.mean(1 - np.abs(judged.good - approved)),
        "Approved": approved.mean(),
        **{f"Approval ratio, {split}": judged.approval_ratio(approved, split) for split in judged.splits},
        **{f"Incentive gap, {split}": own.gap for split, own in zip(judged.splits, audited, strict=True)},
    }


def run() -> Iterator[Row]:
    if not real_data("adult.data"):
        return
    fitted, judged = tables.adult().fold(0)
    lottery = exponentiated_gradient(regression(), fitted, difference=0.01)
    rate = lottery(fitted).mean()
    rules = {}
    for name, model in (
        ("Logistic regression", plain(regression(), fitted)),
        ("optbinning's scorecard", optbinning_card(fitted)),
    ):
        rules[name] = model(judged), (model(judged) > np.quantile(model(fitted), 1 - rate)) * 1.0
    rules[FAIRLEARN] = lottery(judged), lottery(judged)
    results = fitted.run("scorecard", decision={"approval_rate": rate})
    dearer = fitted.run("scorecard", decision={"approval_rate": rate}, fairness={"max_drop": 0.017}).chosen
    ours = {"unconstrained scorecard": results.unconstrained, "default scorecard": results.chosen}
    for name, rule in (ours | {"`max_drop = 0.017`": dearer}).items():
        rules[f"fairstakes, {name}"] = judged.decided_by(rule)[["score", "approved"]].to_numpy().T
    for name, rule in rules.items():
        for measure, value in figures(judged, *rule).items():
            yield Row(name, None if (name, measure) == (FAIRLEARN, "AUC") else value, measure=measure)
