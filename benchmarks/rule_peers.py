"""Other libraries' rules, each fitted to a table, and the comparison with ours at their approval rate and ratio."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.harness import Row
from benchmarks.tables import Table

# Each person's score, or their chance of approval.
Model = Callable[[Table], np.ndarray]
# fairlearn closes approval gaps and protects nothing. This is a study that does the same job.
APPROVALS_ALONE = {"close": ["approvals"], "protect": []}


def regression() -> LogisticRegression:
    # On tables of this shape Newton's method is the fastest of scikit-learn's solvers.
    return LogisticRegression(solver="newton-cholesky")


def trees() -> HistGradientBoostingClassifier:
    return HistGradientBoostingClassifier(early_stopping=True, random_state=0)


def encoder(table: Table) -> Callable[[Table], np.ndarray]:
    """Numbers standardised and labels one-hot, as this table's rows set them."""
    labels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer((labels, table.labelled), remainder=StandardScaler()).fit(
        table.features
    )
    return lambda rows: columns.transform(rows.features)


def plain(estimator, table: Table) -> Model:
    encode = encoder(table)
    estimator.fit(encode(table), table.good)
    return lambda rows: estimator.decision_function(encode(rows))


def optbinning_card(table: Table) -> Model:
    from optbinning import BinningProcess, Scorecard

    bins = BinningProcess(list(table.features), categorical_variables=table.labelled)
    card = Scorecard(bins, LogisticRegression()).fit(table.features, table.good)
    return lambda rows: card.decision_function(rows.features)


def additive_model(table: Table) -> Model:
    from interpret.glassbox import ExplainableBoostingClassifier

    model = ExplainableBoostingClassifier(interactions=0, outer_bags=2, n_jobs=1)
    # It warns that its charts leave blanks out.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        model.fit(table.features, table.good)
    return lambda rows: model.decision_function(rows.features)


def largest_difference(table: Table, approved: np.ndarray) -> float:
    """Between a group's approval rate in the first split, and everyone's. This is what fairlearn limits."""
    groups = table.frame[table.splits[0]].to_numpy()
    return max(abs(approved[groups == name].mean() - approved.mean()) for name in set(groups))


def exponentiated_gradient(estimator, table: Table, difference: float) -> Model:
    """Under demographic parity in the first split. It gives chances: the model decides by lottery."""
    from fairlearn.reductions import DemographicParity, ExponentiatedGradient

    encode, model = (
        encoder(table),
        ExponentiatedGradient(estimator, DemographicParity(difference_bound=difference)),
    )
    model.fit(encode(table), table.good, sensitive_features=table.frame[table.splits[0]].to_numpy())
    # The lottery's chances have no public name.
    return lambda rows: model._pmf_predict(encode(rows))[:, 1]


@dataclass(frozen=True)
class Rival:
    """A peer's rule, which approves by `model`, and the rows on which ours is fitted and both are judged."""

    name: str
    model: Model
    fitted: Table
    judged: Table

    def against(self, task: str, form: str, fairness: dict, target: float | None = None, **tables) -> Row:
        """Held-out accuracy, once ours is asked for the rate and the ratio that the peer has on the fitted rows."""
        split, chances = self.fitted.splits[0], self.model(self.fitted)
        ratio = self.fitted.approval_ratio(chances, split)
        results = self.fitted.run(
            form,
            groups={"by": [split]},
            decision={"approval_rate": chances.mean()},
            fairness={"approval_ratio": ratio, "confidence": False, **fairness},
            **tables,
        )
        task = f"{task}, {self.fitted.name} by {split.replace('_', ' ')}, ratio {ratio:.2f}"
        ours, theirs = self.judged.decided_by(results.chosen)["approved"].to_numpy(), self.model(self.judged)
        right, rival = (1 - np.abs(self.judged.good - approved) for approved in (ours, theirs))
        if not results.chosen.target_met:
            note = f"the peer wins: ours stops at a ratio of {results.chosen.approval_ratio:.2f}"
            return Row(task, None, self.name, rival.mean(), target, note, target is not None, "accuracy")

        lead, error = np.mean(right - rival), np.std(right - rival) / np.sqrt(len(right))
        verdict = "level" if abs(lead) <= 2 * error else "ours wins" if lead > 0 else "the peer wins"
        ratios = " and ".join(f"{self.judged.approval_ratio(each, split):.2f}" for each in (ours, theirs))
        note = (
            f"{verdict} (±{2 * error:.4f}); ratios {ratios}; rates {ours.mean():.3f} and {theirs.mean():.3f}"
        )
        return Row(task, right.mean(), self.name, rival.mean(), target, note, measure="accuracy")
