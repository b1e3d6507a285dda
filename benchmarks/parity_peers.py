"""Times error-parity or OxonFair inside its own environment, where fairstakes is not installed.

Run as `python -m benchmarks.parity_peers PEER FILE.npz CONSTRAINT TOLERANCE`. It prints one line of JSON.
"""

import json
import sys
from importlib.metadata import version

import numpy as np

from benchmarks.harness import timed


def error_parity(scores, y, group, constraint, tolerance):
    from error_parity import RelaxedThresholdOptimizer

    name = "true_positive_rate_parity" if constraint == "equal_opportunity" else constraint

    def fit():
        model = RelaxedThresholdOptimizer(predictor=lambda x: x, constraint=name, tolerance=tolerance)
        return model.fit(scores, y, group=group, y_scores=scores)

    seconds, model = timed(fit, budget=0.3)
    return seconds, 1 - model.cost(), model.constraint_violation()


def oxonfair(scores, y, group, constraint, tolerance):
    from oxonfair import DataDict, FairPredictor, group_metrics

    gap = {
        "demographic_parity": group_metrics.pos_pred_rate.max_diff,
        "equal_opportunity": group_metrics.recall.max_diff,
        "equalized_odds": group_metrics.equalized_odds_max,
    }[constraint]
    data = DataDict(y, np.column_stack([1 - scores, scores]), group)
    seconds, model = timed(
        lambda: FairPredictor(None, data).fit(group_metrics.accuracy, gap, tolerance), budget=0.3
    )
    decisions = model.predict(data)
    return seconds, np.mean(decisions == y), gap(y, decisions, group)


if __name__ == "__main__":
    peer, path, constraint, tolerance = sys.argv[1:]
    run = {"error-parity": error_parity, "oxonfair": oxonfair}[peer]
    figures = run(**np.load(path), constraint=constraint, tolerance=float(tolerance))
    named = {
        name: float(np.squeeze(x)) for name, x in zip(("seconds", "accuracy", "gap"), figures, strict=True)
    }
    print(json.dumps({**named, "version": version(peer)}))
