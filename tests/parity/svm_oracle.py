"""Tables that are hard for an SVM, and its problem written out for CVXPY from the definitions."""

import cvxpy as cp
import numpy as np
import pandas as pd

KINDS = ("plain", "one-hot", "collinear", "unscaled", "tied", "separable", "imbalanced", "wide")


def simulated(kind="plain", rows=300, features=6, groups=2, seed=0):
    """Features, 0/1 labels and groups. The groups differ in their features, and so in their outcomes."""
    rng = np.random.default_rng(seed)
    features = rows + 10 if kind == "wide" else features
    group = rng.permutation(rows) % groups
    truth = rng.normal(size=features)
    truth /= np.linalg.norm(truth)
    shifts = 0.3 * rng.normal(size=(groups, features)) + np.outer(np.linspace(-0.5, 0.5, groups), truth)
    X = rng.normal(size=(rows, features)) + shifts[group]
    score = X @ truth + (kind != "separable") * 0.8 * rng.normal(size=rows)
    y = (score > np.quantile(score, 0.93 if kind == "imbalanced" else 0.6)).astype(int)
    if kind == "one-hot":
        X = np.hstack([np.eye(5)[np.digitize(column, [-1, 0, 1, 2.5])] for column in X.T])
    elif kind == "collinear":
        X = np.column_stack(
            [X, X[:, 0], X.sum(axis=1), X[:, -1] + 1e-9 * rng.normal(size=rows), np.ones(rows)]
        )
    elif kind == "unscaled":
        X = (X + 3) * np.geomspace(1e-3, 1e5, features)
    elif kind == "tied":
        X = np.sign(X.round())
    return X, y, group


def covariance_rows(X, group, weights):
    members = np.array([group == name for name in np.unique(group)])
    centred = members - np.average(members, axis=1, weights=weights)[:, None]
    return (centred * weights) @ X / weights.sum()


def contrast_rows(X, y, group, weights):
    def mean(among):
        return np.average(X[among], axis=0, weights=weights[among])

    pairs = [(y == label, group == name) for label in (0, 1) for name in np.unique(group)]
    return np.array([mean(label & member) - mean(label & ~member) for label, member in pairs])


class Oracle:
    def __init__(self, X, y, group, *, tolerance=np.inf, strength=0, penalty="absolute", C=1, weights=None):
        weights = np.ones(len(y)) if weights is None else weights
        self.coef, self.intercept = cp.Variable(X.shape[1]), cp.Variable()
        self.covariances = covariance_rows(X, group, weights)
        margins = cp.multiply(2 * y - 1, X @ self.coef + self.intercept)
        self.cost = cp.sum_squares(self.coef) / 2 + C * weights @ cp.pos(1 - margins)
        if strength:
            differences = contrast_rows(X, y, group, weights) @ self.coef
            self.cost += strength / 2 * (cp.sum_squares if penalty == "squared" else cp.norm1)(differences)
        self.limits = [cp.abs(self.covariances @ self.coef) <= tolerance] if tolerance < np.inf else []

    def minimum(self):
        problem = cp.Problem(cp.Minimize(self.cost), self.limits)
        return problem.solve(cp.CLARABEL, tol_gap_abs=1e-12, tol_gap_rel=1e-10, tol_feas=1e-10)

    def objective(self, coef, intercept):
        self.coef.value, self.intercept.value = coef, intercept
        return self.cost.value


def adult(path):
    """Adult with its numbers standardised and its categories one-hot, grouped by sex."""
    table = pd.read_csv(path, header=None, skipinitialspace=True).drop(columns=2)
    y, group = (table.pop(14) == ">50K").to_numpy(int), (table.pop(9) == "Male").to_numpy(int)
    numbers = table.select_dtypes("number")
    categories = pd.get_dummies(table.drop(columns=numbers.columns)).to_numpy(float)
    return np.ascontiguousarray(np.hstack([(numbers - numbers.mean()) / numbers.std(), categories])), y, group
