"""Awkward tables under random settings: a whole result whose parts agree, or a named error."""

import os
import re

import numpy as np
import pandas as pd
import pytest

import fairstakes as fs
from fairstakes.report.page import render

CASES = 25 * int(os.environ.get("FAIRSTAKES_SWEEP", "1"))
# Causes that are exact copies; a wider gap with a lower limit; a descent that starts at the origin.
HARD = (846, 937, 1844)


def random_table(generator, pick):
    rows, size, count = pick(300, 1000), pick(1, 2, 3, 6, 12), pick(2, 2, 2, 3, 5)
    groups = generator.integers(count, size=rows)
    features = generator.normal(size=(size, rows)) * generator.uniform(0.3, 2, (size, count))[:, groups]
    for values in features[1:]:
        rare, heavy, copied, narrow = (
            values > 2.5,
            np.exp(2 * values),
            2 * features[0] + 1,
            1e3 + 1e-6 * values,
        )
        values[:] = pick(
            values, values, values > 0, values.round(), rare, heavy, copied, narrow, groups == 0, 3.3
        )
    spread = np.maximum(features.std(axis=1, keepdims=True), 1e-9)
    signal = generator.normal(size=size) @ ((features - features.mean(axis=1, keepdims=True)) / spread)
    frame = pd.DataFrame(features.T).add_prefix("x")
    return frame.assign(
        g=groups,
        y=signal * pick(0.1, 1, 20) + generator.logistic(size=rows),
        income=generator.lognormal(10, 1, rows).round(pick(0, -4)),
    )


def random_settings(names, pick):
    def feature(at):
        cost = pick({}, {}, {}, {"cost": pick("fixed", 1e-3, 50, {"0": 2})})
        sign = pick({}, {}, {}, {"sign": pick("+", "-")})
        return (
            cost | sign | pick({}, {}, {"desirability": pick(0, 3)}) | pick({}, {"caused_by": names[:at:2]})
        )

    target = pick(
        {}, {"reduce_by": pick(0, 0.3, 1)}, {"tolerance": pick(0, 0.05)}, {"max_drop": pick(0, 0.5)}
    )
    measure = pick({}, {}, {"discrepancy": "squared_l2"}, {"discrepancy": "asymmetric", "privileged": "0"})
    objective = pick("accuracy", "accuracy", "welfare", "prediction_error")
    return {
        "data": {"holdout": 0},
        "outcome": pick(
            {"value": "y > 0", "favourable": True}, {"value": "y > 1", "favourable": False}, {"value": "y"}
        ),
        "groups": {"by": "g"}
        | pick({}, {}, {"components": pick(1, 2, "all")}, {"shrinkage": pick(1e-4, 10)}),
        "features": {name: feature(at) for at, name in enumerate(names)},
        "fairness": target | measure | {"objective": objective, "confidence": pick(False, False, 0.95)},
        "decision": {"approval_rate": 0.6},
        "scorecard": pick(None, None, {"value": "income"}, {"points": {"x0": 1}}),
        "welfare": pick(None, {"income": "income", "loan": 5000}),
    }


@pytest.mark.parametrize("seed", sorted({*range(CASES), *HARD}))
def test_a_random_study_runs_to_the_page(seed):
    generator = np.random.default_rng(seed)

    def pick(*options):
        return options[generator.integers(len(options))]

    frame = random_table(generator, pick)
    study = fs.Study(random_settings(list(frame.filter(regex="^x")), pick))
    try:
        results = study.run(frame)
    except fs.InputError as error:
        if "unconstrained rule is zero" not in str(error):
            raise
        return
    document, frontier = results.document, results.frontier
    approved = (results.saved_rule.score(frame).decision == "approve").mean()
    assert approved == pytest.approx(document.frontier[document.chosen].approval_rate, abs=1e-12)
    assert results.chosen.gap <= document.frontier[0].gap + 1e-9 * frontier.max_tolerance
    assert (results.chosen.rule * results.game.signs >= -1e-12).all()
    if document.target.met and document.target.kind == "tolerance":
        gap = results.game.discrepancy(results.chosen.rule, frontier.discrepancy)
        assert gap <= document.target.value + 1e-9 * max(frontier.max_tolerance, 1)
    assert not re.search(r"\b(nan|inf|None)\b", repr(results))
    assert document.verdict[-1] in render(document)
