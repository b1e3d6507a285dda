"""The linear SVM, plain or made fairer, along a path of tolerances or penalties.

With weights `w`, labels `y` of ±1 and margins `h = X @ coef + intercept`, each point minimises

    ½‖coef‖² + C Σ w · max(0, 1 − y·h) + strength · penalty

subject to `|mean((z − mean(z)) · h)| ≤ tolerance` for each group's 0/1 indicator `z` (Zafar et al.). The
penalty (Bechavod and Ligett) takes, within each label, each group's mean margin less that of everyone else,
and is half the sum of their absolute values or squares: with two groups, each difference counts once.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from fairstakes.arrays import Floats, as_floats, as_weights, check_aligned
from fairstakes.blas import one_blas_thread
from fairstakes.errors import InputError
from fairstakes.groups import Groups, Labels, as_groups, as_labels
from fairstakes.parity.svm_path import ONE_DECISION, SVMPath, SVMPoint
from fairstakes.solvers.svm_matrix import sum_by
from fairstakes.solvers.svm_terms import Terms
from fairstakes.solvers.svm_working_set import Solution, Solver

Penalty = Literal["absolute", "squared"]
DEFAULT_POINTS = 20


def fair_svm_path(
    X: ArrayLike,
    y: ArrayLike,
    *,
    sensitive_features: Any = None,
    tolerances: ArrayLike | None = None,
    strengths: ArrayLike | None = None,
    penalty: Penalty = "absolute",
    C: float = 1.0,
    sample_weight: ArrayLike | None = None,
    pos_label: Hashable | None = None,
) -> SVMPath:
    """Fit a linear SVM at each of many levels of fairness.

    With labels `y` of ±1 and margins `h = X @ coef + intercept`, each SVM minimises
    `½‖coef‖² + C Σ weight · max(0, 1 − y·h) + strength · penalty`, while the covariance of `h` with each
    group's indicator stays within the tolerance.

    Parameters
    ----------
    X : array-like of shape (n, d)
        The features, best standardised.
    y : array-like of shape (n,)
        The outcomes, as two labels.
    sensitive_features : array-like of shape (n,) or (n, k), optional
        Each row's group. Several columns are crossed. Only the plain SVM may go without.
    tolerances : float or array-like, optional
        Limits on the covariance; infinity sets none. Given neither these nor `strengths`, the path has 20,
        from the plain SVM's covariance down to zero.
    strengths : float or array-like, optional
        Prices of the differences between groups' mean margins within each label. With `tolerances`, the
        two are paired.
    penalty : {"absolute", "squared"}, default="absolute"
        How those differences count.
    C : float, default=1
        The cost of a unit of hinge loss. The intercept is not penalised.
    sample_weight : array-like of shape (n,), optional
        The number of people for whom each row stands.
    pos_label : label, optional
        The label that a positive margin stands for. By default, the one that sorts last.

    Returns
    -------
    SVMPath
        An SVM for each setting, in the order given, with `at()`, `to_frame()` and `plot()`.

    Examples
    --------
    >>> import fairstakes as fs
    >>> X, y = [[1.0], [3.0]], [0, 1]
    >>> path = fs.fair_svm_path(X, y, sensitive_features=["a", "b"], tolerances=[0.5, 0.2], C=10)
    >>> path.coefs.round(3)
    array([[1. ],
           [0.4]])
    """
    if penalty not in ("absolute", "squared"):
        raise InputError(f"penalty is {penalty!r}, but must be 'absolute' or 'squared'.")
    if not as_floats(C, "C", ()) > 0:
        raise InputError(f"C is {C}, but must be above 0.")
    automatic = tolerances is None and strengths is None
    settings = _as_settings(
        np.inf if tolerances is None else tolerances, 0 if strengths is None else strengths
    )
    penalised = settings[:, 1].any()
    fair = bool(automatic or penalised or np.isfinite(settings[:, 0]).any())
    table = _Table.checked(X, y, sensitive_features, sample_weight, pos_label, needs_groups=fair)

    squared = penalty == "squared"
    contrasts = table.contrasts() * (np.sqrt(0.5) if squared else 0.5) if penalised else table.covariances[:0]
    plain = Terms(table.covariances, np.inf, contrasts, 0, squared)
    with one_blas_thread():
        solver = Solver(table.X, np.where(table.labels.favourable, 1.0, -1.0), float(C) * table.weights)
        if automatic:
            loosest = plain.covariance(solver.solve(plain).coef)
            settings = _as_settings(np.linspace(loosest, 0, DEFAULT_POINTS), 0)
        solutions = {}
        for place in np.lexsort((-settings[:, 0], settings[:, 1])):
            tolerance, strength = settings[place]
            solutions[place] = solver.solve(replace(plain, tolerance=tolerance, strength=strength))
    points = table.points([solutions[place] for place in range(len(settings))], settings)
    return SVMPath(tuple(points), table.labels.classes)


def _as_settings(tolerances: ArrayLike, strengths: ArrayLike) -> Floats:
    """A row for each point: its tolerance and its strength."""
    columns = []
    for name, values in (("tolerance", tolerances), ("strength", strengths)):
        try:
            column = np.atleast_1d(np.asarray(values, dtype=np.float64))
        except (TypeError, ValueError):
            column = np.empty(0)
        if column.ndim != 1 or not column.size or not (column >= 0).all():
            raise InputError(f"Each {name} must be a number, 0 or more, but got {values!r}.")
        columns.append(column)
    if np.isinf(columns[1]).any():
        raise InputError("A strength is infinite. Give a large finite one.")
    if len({len(column) for column in columns} - {1}) > 1:
        raise InputError("tolerances and strengths differ in length. Give them in pairs, or one as a number.")
    return np.column_stack(np.broadcast_arrays(*columns))


@dataclass(frozen=True)
class _Table:
    """The rows that have weight. Without `sensitive_features` they form one group."""

    X: Floats
    labels: Labels
    groups: Groups
    weights: Floats

    @classmethod
    def checked(
        cls, X: Any, y: Any, groups: Any, weights: Any, pos_label: Hashable | None, *, needs_groups: bool
    ) -> "_Table":
        features = as_floats(X, "X", (None, None))
        if not features.size:
            raise InputError(f"X has shape {features.shape}, but needs at least one row and one column.")
        check_aligned(X=X, y=y, sensitive_features=groups, sample_weight=weights)
        weights = as_weights(weights, len(features))
        labels = as_labels(
            y, as_groups(y, at_least=1, name="y").names[-1] if pos_label is None else pos_label
        )
        if needs_groups and groups is None:
            raise InputError(
                "sensitive_features is missing, and a tolerance or a penalty needs it. Pass each row's group, "
                "or ask for the plain SVM: tolerance=None, or on a path tolerances=[inf]."
            )
        if groups is not None:
            groups = as_groups(groups, at_least=2 if needs_groups else 1)
        else:
            groups = Groups(np.zeros(len(features), dtype=np.intp), (None,))
        if not (kept := weights > 0).all():
            features, weights = features[kept], weights[kept]
            labels = Labels(labels.favourable[kept], labels.classes)
            seen, codes = np.unique(groups.codes[kept], return_inverse=True)
            groups = Groups(codes, tuple(groups.names[code] for code in seen))
            if labels.favourable.all() or not labels.favourable.any():
                raise InputError("sample_weight leaves y with one class. Give both labels some weight.")
            if needs_groups and len(seen) < 2:
                raise InputError(
                    f"sample_weight leaves only the group {groups.names[0]!r}. Weight two or more."
                )
        return cls(features, labels, groups, weights)

    @cached_property
    def covariances(self) -> Floats:
        """A row for each group: the covariance of its indicator with each feature."""
        totals, sums = self._sums(self.weights)
        covariances: Floats = (sums - np.outer(totals, sums.sum(axis=0)) / totals.sum()) / totals.sum()
        return covariances

    def contrasts(self) -> Floats:
        """A row for each label and group: the group's mean features less those of everyone else."""
        blocks = []
        for favourable, label in enumerate(self.labels.classes.tolist()):
            totals, sums = self._sums(self.weights * (self.labels.favourable == favourable))
            if empty := [name for name, total in zip(self.groups.names, totals, strict=True) if not total]:
                raise InputError(
                    f"The groups {empty} have no row with the label {label!r}, so the penalty is undefined. "
                    "Merge them with others, or use a tolerance on the covariance instead."
                )
            others = (sums.sum(axis=0) - sums) / (totals.sum() - totals)[:, None]
            blocks.append(sums / totals[:, None] - others)
        return np.vstack(blocks)

    def points(self, solutions: list[Solution], settings: Floats) -> Iterator[SVMPoint]:
        weights = self.weights
        totals = self.groups.sums(weights)
        compared = len(totals) > 1
        scores = np.array([solution.coef for solution in solutions]) @ self.X.T
        for solution, score, (tolerance, strength) in zip(solutions, scores, settings.tolist(), strict=True):
            positive = score + solution.intercept > 0
            rates = self.groups.sums(weights * positive) / totals
            yield SVMPoint(
                coef=solution.coef,
                intercept=solution.intercept,
                tolerance=tolerance,
                strength=strength,
                covariance=float(np.abs(self.covariances @ solution.coef).max()) if compared else np.nan,
                approval_gap=float(np.ptp(rates)) if compared else np.nan,
                accuracy=float(weights @ (positive == self.labels.favourable) / weights.sum()),
                objective=solution.objective,
                duality_gap=solution.duality_gap,
                note=ONE_DECISION if positive.all() or not positive.any() else "",
            )

    def _sums(self, weights: Floats) -> tuple[Floats, Floats]:
        # Measured from the first row, a constant feature's sums are exactly zero.
        return sum_by(self.groups.codes, weights, self.X - self.X[0])
