"""Thresholds are fitted through `FairThresholds` on simulated scores, and on a logistic regression's scores
for Adult by sex and by race; a peer gets the same scores, so the number of features plays no part. fairlearn
has no tolerance for equalised odds and is run at 0; error-parity and OxonFair, each in its own environment,
are run at 0.02. Every fit must be at least as accurate as the peer's at the gap that the peer achieved.
`audit` gives six rates, the adverse impact ratio and the standardised mean difference with closed-form
intervals. `MetricFrame` gives three of the rates from 10 resamples, far fewer than a 95% interval needs, so
the ratio understates the gain; the rates must agree.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

import fairstakes as fs
from benchmarks.harness import ROOT, Row, real_data, timed

PEERS = {"error-parity": ("0.3.12", 5), "oxonfair": ("0.3", 2)}
PEER_SECONDS = 12
TOLERANCE = 0.02
RESAMPLES = 10


def simulated(rows, groups):
    rng = np.random.default_rng(0)
    group = rng.integers(groups, size=rows)
    merit = rng.normal(np.linspace(-0.5, 0.5, groups)[group], np.linspace(1, 2, groups)[group])
    scores = 1 / (1 + np.exp(-merit))
    return scores, (rng.random(rows) < scores).astype(int), group


def cases():
    """Each case's name, constraints and data. Most leave out constraints, to save the peers' time."""
    every = ["demographic_parity", "equal_opportunity", "equalized_odds"]
    yield "30,000 rows, 2 groups", every, simulated(30_000, 2)
    yield "30,000 rows, 8 groups", every[::2], simulated(30_000, 8)
    yield "300,000 rows, 2 groups", every[2:], simulated(300_000, 2)
    yield "300,000 rows, 8 groups", every[2:], simulated(300_000, 8)
    if path := real_data("adult.data"):
        from sklearn.linear_model import LogisticRegression
        from sklearn.preprocessing import scale

        table = pd.read_csv(path, header=None, skipinitialspace=True)
        X = scale(pd.get_dummies(table[[0, 1, 4, 5, 6, 10, 11, 12]], columns=[1, 5, 6]).to_numpy(float))
        y = (table[14] == ">50K").to_numpy(int)
        scores = LogisticRegression().fit(X, y).predict_proba(X)[:, 1]
        yield "Adult by sex", every[::2], (scores, y, pd.factorize(table[9])[0])
        yield "Adult by race", every[2:], (scores, y, pd.factorize(table[8])[0])
    yield "200 rows, 2 groups", every[2:], simulated(200, 2)
    yield "30,000 rows, 64 groups", every[2:], simulated(30_000, 64)
    scores, y, group = simulated(30_000, 2)
    yield "30,000 rows, 11 distinct scores", every[2:], (scores.round(1), y, group)


class _Scores(BaseEstimator):
    """A fitted model whose one feature is its score."""

    def fit(self, X, y):
        return self

    def predict(self, X):
        return X[:, 0]

    def __sklearn_is_fitted__(self):
        return True


def fit_fairlearn(scores, y, group, constraint):
    from fairlearn.postprocessing import ThresholdOptimizer

    name = "true_positive_rate_parity" if constraint == "equal_opportunity" else constraint
    model = ThresholdOptimizer(estimator=_Scores(), constraints=name, prefit=True, predict_method="predict")
    return model.fit(scores[:, None], y, sensitive_features=group)


def fairlearn_accuracy(model, scores, y, group):
    """In expectation over its lottery, whose probabilities have no public name."""
    return np.mean(1 - np.abs(y - model._pmf_predict(scores[:, None], sensitive_features=group)[:, 1]))


def _fit(scores, y, group, constraint, tolerance):
    return fs.FairThresholds(constraint, tolerance=tolerance).fit(scores, y, sensitive_features=group)


def _against_fairlearn(task, data, constraint):
    ours, model = timed(lambda: _fit(*data, constraint, 0.0), budget=0.2)
    theirs, peer = timed(lambda: fit_fairlearn(*data, constraint), budget=0.2)
    accuracy = fairlearn_accuracy(peer, *data)
    assert model.rule_.accuracy >= accuracy - 1e-12
    assert model.rule_.gap <= 1e-9
    return Row(
        task,
        ours,
        "fairlearn",
        theirs,
        20,
        f"accuracy {model.rule_.accuracy:.5f} against {accuracy:.5f}",
    )


def _environment(peer):
    folder = ROOT / f".venv-peers-{peer}"
    python = folder / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", f"{peer}=={PEERS[peer][0]}"], check=True)
    return python


def _against_peer(task, data, constraint, peer, python):
    ours, _ = timed(lambda: _fit(*data, constraint, TOLERANCE), budget=0.2)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "case.npz")
        np.savez(path, **dict(zip(("scores", "y", "group"), data, strict=True)))
        command = [python, "-m", "benchmarks.parity_peers", peer, path, constraint, str(TOLERANCE)]
        try:
            done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=PEER_SECONDS)
        except subprocess.TimeoutExpired:
            return Row(task, ours, peer, note=f"the peer was stopped after {PEER_SECONDS} s")
    if done.returncode:
        error = done.stderr.strip().splitlines() or ["killed"]
        return Row(task, ours, peer, note=f"the peer failed: {error[-1].partition(':')[0]}")
    result = json.loads(done.stdout.splitlines()[-1])
    accuracy = _fit(*data, constraint, result["gap"]).rule_.accuracy
    assert accuracy >= result["accuracy"] - 1e-6
    note = f"accuracy {accuracy:.5f} against {result['accuracy']:.5f}, at its gap of {result['gap']:.3f}"
    return Row(task, ours, f"{peer} {result['version']}", result["seconds"], PEERS[peer][1], note)


def _against_metric_frame(name, scores, y, group):
    from fairlearn import metrics

    rates = {
        name: getattr(metrics, name)
        for name in ("selection_rate", "true_positive_rate", "false_positive_rate")
    }
    decisions = (scores > 0.5).astype(int)
    ours, table = timed(lambda: fs.audit(y, decisions, sensitive_features=group, scores=scores).to_frame())
    start = time.perf_counter()
    peer = metrics.MetricFrame(
        metrics=rates,
        y_true=y,
        y_pred=decisions,
        sensitive_features=group,
        n_boot=RESAMPLES,
        ci_quantiles=[0.025, 0.975],
        random_state=0,
    )
    theirs = time.perf_counter() - start
    np.testing.assert_allclose(table[list(rates)], peer.by_group, atol=1e-12)
    return Row(f"`audit` with intervals, {name}", ours, f"MetricFrame ({RESAMPLES} resamples)", theirs, 100)


def _alone():
    scores, y, group = simulated(300_000, 8)
    model, ids = _fit(scores, y, group, "equalized_odds", 0.0), np.arange(len(y))
    text = np.array([f"group {k}" for k in range(8)])[group]
    series, weights = pd.Series(text), np.random.default_rng(0).random(len(y))
    work = {
        "Thresholds fit, groups as NumPy text": lambda: _fit(scores, y, text, "equalized_odds", 0.0),
        "Thresholds fit, groups as pandas text": lambda: _fit(scores, y, series, "equalized_odds", 0.0),
        "Thresholds fit, weighted": lambda: fs.FairThresholds().fit(
            scores, y, sensitive_features=group, sample_weight=weights
        ),
        "`FairThresholds.frontier`, 21 tolerances": model.frontier,
        "`FairThresholds.predict_proba`": lambda: model.predict_proba(scores, sensitive_features=group),
        "`FairThresholds.predict`": lambda: model.predict(scores, sensitive_features=group, ids=ids),
        "`FairThresholds.decision_function`": lambda: model.decision_function(
            scores, sensitive_features=group
        ),
    }
    for name, call in work.items():
        yield Row(f"{name}, 300,000 rows, 8 groups", timed(call, budget=0.2)[0])


def run():
    environments = {peer: _environment(peer) for peer in PEERS}
    # The first fits pay for imports.
    _against_fairlearn("", simulated(200, 2), "equalized_odds")
    for name, constraints, data in cases():
        for constraint in constraints:
            task = f"Thresholds fit, {constraint}, {name}"
            yield _against_fairlearn(task, data, constraint)
            for peer, python in environments.items():
                yield _against_peer(task, data, constraint, peer, python)
        yield _against_metric_frame(name, *data)
    yield from _alone()
