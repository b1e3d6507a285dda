"""A rule's figures in a whole population, from its scores alone. It shares no code with fairstakes.

Costs and desirability are 1, there is no causal graph, and peers learn by ridge regression at 0.25.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

SHRINKAGE = 0.25


@dataclass(frozen=True)
class SplitTruth:
    """With the score rescaled to a standard deviation of 1."""

    gaps: dict[str, float]
    approval_ratio: float
    least_effort: float
    distances: np.ndarray


class Oracle:
    def __init__(
        self, features: pd.DataFrame, better: dict[str, int], splits: dict[str, np.ndarray], outcome
    ):
        """`better` is +1 or -1 for each feature that can be moved."""
        self.x = ((features - features.mean()) / features.std(ddof=0)).to_numpy()
        self.better = np.array([better.get(name, 0) for name in features])
        self.outcome = np.asarray(outcome)
        self.groups = {
            name: {label: labels == label for label in np.unique(labels)} for name, labels in splits.items()
        }
        self._fit = np.linalg.pinv(self.x)

    def auc(self, scores) -> float:
        return roc_auc_score(self.outcome, scores)

    def effort(self, scores: np.ndarray, members: np.ndarray) -> np.ndarray:
        """Each member regresses their peers' scores on their features, and moves along the slopes."""
        x = self.x[members]
        learnt = np.linalg.solve(
            x.T @ x / len(x) + SHRINKAGE * np.eye(x.shape[1]), x.T @ scores[members] / len(x)
        )
        return learnt * (self.better != 0)

    def judge(self, scores, approval_rate: float, privileged: dict | None = None) -> dict[str, SplitTruth]:
        scores = np.asarray(scores, dtype=float)
        scores = (scores - scores.mean()) / scores.std()
        # Tied people share the last places, so that two rules are compared at exactly one rate.
        cut_off = np.quantile(scores, 1 - approval_rate, method="inverted_cdf")
        tied, approved = scores == cut_off, (scores > cut_off) * 1.0
        approved[tied] = np.clip((approval_rate - approved.mean()) / tied.mean(), 0, 1)
        bought = np.linalg.norm((self._fit @ scores) * (self.better != 0))

        truth = {}
        for name, groups in self.groups.items():
            efforts = {label: self.effort(scores, members) for label, members in groups.items()}
            differences = [first - second for first, second in combinations(efforts.values(), 2)]
            gaps = {
                "l1": max(np.abs(each).sum() for each in differences),
                "squared_l2": max(each @ each for each in differences),
            }
            if privileged:
                squares = {label: each @ each for label, each in efforts.items()}
                gaps["asymmetric"] = squares.pop(privileged[name]) - min(squares.values())
            rates = [approved[members].mean() for members in groups.values()]
            shortfalls = [
                np.maximum(cut_off - scores[own], 0).sum() / (1 - approved[own]).sum()
                for own in groups.values()
            ]
            least_effort = min(self.better @ each for each in efforts.values())
            truth[name] = SplitTruth(
                gaps, min(rates) / max(rates), least_effort, np.array(shortfalls) / bought
            )
        return truth
