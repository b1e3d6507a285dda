"""optbinning's counterfactuals and stability index, each run in a capped process of its own."""

import time

import numpy as np

from benchmarks.harness import capped


def ask(task, *arguments):
    """The result of one of the functions below, and the peer's name."""
    return capped(task, *arguments, seconds=300), "optbinning"


def _scorecard(frame, outcome, cuts):
    from optbinning import BinningProcess, Scorecard
    from sklearn.linear_model import LogisticRegression

    fixed = {
        name: {"user_splits": own, "user_splits_fixed": [True] * len(own), "monotonic_trend": None}
        for name, own in cuts.items()
    }
    return Scorecard(BinningProcess(list(cuts), binning_fit_params=fixed), LogisticRegression()).fit(
        frame, outcome
    )


def counterfactuals(columns, approved, cuts, people):
    """The mean seconds to find one counterfactual, for the first so many whom its own scorecard refuses."""
    import pandas as pd
    from optbinning.scorecard import Counterfactual

    frame = pd.DataFrame(columns)
    card = _scorecard(frame, approved, cuts)
    finder = Counterfactual(card).fit(frame)
    refused = frame[card.predict(frame) == 0].head(people)
    start = time.perf_counter()
    for at in range(people):
        finder.generate(refused.iloc[[at]], y=1, outcome_type="binary", n_cf=1, max_changes=len(cuts))
    return (time.perf_counter() - start) / people


def stability(study, later, cuts):
    """The seconds that monitoring takes, and each feature's stability index."""
    import pandas as pd
    from optbinning.scorecard import ScorecardMonitoring

    study, later = pd.DataFrame(study), pd.DataFrame(later)
    outcomes = [np.random.default_rng(0).integers(2, size=len(frame)) for frame in (study, later)]
    monitoring = ScorecardMonitoring(_scorecard(study, outcomes[0], cuts))
    start = time.perf_counter()
    monitoring.fit(later, outcomes[1], study, outcomes[0])
    table = monitoring.psi_variable_table(style="summary")
    return time.perf_counter() - start, dict(zip(table.Variable, table.PSI.tolist(), strict=True))
