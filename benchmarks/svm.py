"""A path is 20 covariance tolerances, evenly spaced from the plain SVM's down to zero, at `C=1`. Our time
covers all of `fair_svm_path`, to a relative duality gap of 1e-9. Each peer is given the tolerances and the
covariance matrix, and solves an evenly spread sample of the points, one at a time; its time is scaled to 20.
CVXPY's compilation is not timed, and Clarabel's objectives must match ours to 1e-6. ReHLine runs at its
defaults, with a column of ones for the intercept. It often stops at its iteration limit, far from the optimum:
its rows say how often, and by how much it broke the limit. Where Clarabel is stopped early, the speed-up is
a lower bound. All tables but Adult and Taiwan are simulated.
"""

import itertools
import time
import warnings
from collections.abc import Iterator
from functools import partial

import cvxpy as cp
import numpy as np
import pandas as pd

import fairstakes as fs
from benchmarks.harness import Row, capped, real_data, timed
from tests.parity.svm_oracle import Oracle, adult, covariance_rows, simulated

POINTS = 20
# Seconds for one of Clarabel's solves, and for a peer's whole process.
SOLVE_CAP, CAP = 12, 35


def clarabel(X, y, group, tolerances):
    warnings.simplefilter("ignore")
    oracle, tolerance = Oracle(X, y, group), cp.Parameter(nonneg=True)
    problem = cp.Problem(cp.Minimize(oracle.cost), [cp.abs(oracle.covariances @ oracle.coef) <= tolerance])
    problem.get_problem_data(cp.CLARABEL)
    start, objectives = time.perf_counter(), []
    for tolerance.value in tolerances:
        objective = problem.solve(cp.CLARABEL, time_limit=SOLVE_CAP)
        objectives.append(None if problem.status == cp.USER_LIMIT else objective)
    return time.perf_counter() - start, objectives


def rehline(X, y, group, tolerances, **options):
    from rehline import ReHLine

    warnings.simplefilter("ignore")
    covariances = np.pad(covariance_rows(X, group, np.ones(len(y))), [(0, 0), (0, 1)])
    limits, design = np.vstack([covariances, -covariances]), np.column_stack([X, np.ones(len(y))])
    loss = {"U": 1.0 - 2 * y[None], "V": np.ones((1, len(y)))}
    start = time.perf_counter()
    fits = [
        ReHLine(**loss, **options, A=limits, b=np.full(len(limits), limit)).fit(design)
        for limit in tolerances
    ]
    return time.perf_counter() - start, [
        (fit.converged_, fit.objective_, (limits @ fit.coef_).max()) for fit in fits
    ]


def clarabel_note(objectives, points):
    if None in objectives:
        return f"stopped unfinished at the cap of {SOLVE_CAP} s a point"
    np.testing.assert_allclose([point.objective for point in points], objectives, rtol=1e-6)
    return "objectives agree"


def rehline_note(fits, points):
    short = []
    for (converged, objective, covariance), point in zip(fits, points, strict=True):
        if converged:
            # ReHLine penalises the intercept, which can add this much.
            assert -1e-2 < objective / point.objective - 1 < 1e-2 + point.intercept**2 / 2 / point.objective
        else:
            short.append(max(covariance - point.tolerance, 0))
    return (
        f"{len(short)} did not converge, over the limit by up to {max(short):.2g}" if short else "converged"
    )


PEERS = {
    "ReHLine": (rehline, rehline_note),
    "ReHLine (run to 1e-6)": (partial(rehline, tol=1e-6, max_iter=10**6), rehline_note),
    "CVXPY + Clarabel": (clarabel, clarabel_note),
}


def compare(name, table, plans) -> Iterator[Row]:
    """`plans` gives, for each peer, how many points it solves and the speed-up aimed for."""
    X, y, group = table
    ours, path = timed(lambda: fs.fair_svm_path(X, y, sensitive_features=group), budget=1.5)
    for peer, (count, target) in plans.items():
        solve, describe = PEERS[peer]
        points = [path.points[int((k + 0.5) * POINTS / count)] for k in range(count)]
        answer = capped(solve, *table, [point.tolerance for point in points], seconds=CAP)
        if answer is None:
            seconds, note = None, f"{count} of {POINTS} points hit the cap of {CAP} s or 12 GB"
        else:
            sample = f"{count} of {POINTS} points, scaled; " if count < POINTS else ""
            seconds, note = answer[0] * POINTS / count, sample + describe(answer[1], points)
        yield Row(f"SVM path, {name}", ours, peer, seconds, target, note)


def taiwan(path):
    """Standardised, grouped by sex. Nearly half of its rows end exactly on the margin."""
    table = pd.read_csv(path, skiprows=1).drop(columns="ID")
    y, group = table.pop(table.columns[-1]).to_numpy(), table.pop("SEX").to_numpy()
    return np.ascontiguousarray((table - table.mean()) / table.std()), y, group


def run() -> Iterator[Row]:
    # How many points ReHLine and Clarabel can solve within the cap.
    counts = {(30_000, 10): (20, 4), (30_000, 100): (4, 1), (300_000, 10): (2, 1), (300_000, 100): (1, 1)}
    for ((rows, features), (fast, slow)), groups in itertools.product(counts.items(), (2, 8)):
        plans = {"ReHLine": (fast, 5), "CVXPY + Clarabel": (slow, 100)}
        name = f"{rows:,} × {features}, {groups} groups"
        yield from compare(name, simulated("plain", rows, features, groups), plans)
    if path := real_data("adult.data"):
        yield from compare("Adult, one-hot", adult(path), {"ReHLine": (5, 5), "CVXPY + Clarabel": (4, 100)})
    if path := real_data("default_of_credit_card_clients.csv"):
        yield from compare("Taiwan", taiwan(path), {"ReHLine": (4, 5), "CVXPY + Clarabel": (1, 100)})

    plans = {"ReHLine": (POINTS, 2), "ReHLine (run to 1e-6)": (POINTS, 2)}
    yield from compare("200 × 10, 2 groups", simulated("plain", 200, 10, 2), plans)
    for kind, rows, features, groups in [
        ("plain", 200, 500, 2),
        ("plain", 5_000, 500, 2),
        ("plain", 30_000, 10, 64),
        ("tied", 30_000, 10, 2),
        ("collinear", 30_000, 10, 2),
        ("separable", 30_000, 10, 2),
    ]:
        table = simulated(kind, rows, features, groups)
        name = f"{rows:,} × {table[0].shape[1]}, {groups} groups" + (f", {kind}" if kind != "plain" else "")
        yield from compare(name, table, {"ReHLine": (POINTS if rows == 200 else 4, 2)})

    X, y, group = simulated("plain", 100_000, 20, 2)
    model, shared = fs.FairLinearSVC(), {"sensitive_features": group}
    strengths = np.geomspace(10, 1e5, POINTS)
    for task, work in {
        "FairLinearSVC.fit": lambda: model.fit(X, y, **shared),
        "FairLinearSVC.predict": lambda: model.predict(X),
        "SVM path of absolute penalties": lambda: fs.fair_svm_path(X, y, strengths=strengths, **shared),
        "SVM path of squared penalties": lambda: fs.fair_svm_path(
            X, y, strengths=strengths, penalty="squared", **shared
        ),
    }.items():
        yield Row(f"{task}, 100,000 × 20", timed(work)[0])
