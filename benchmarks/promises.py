"""How often a promise made on a sample is kept in the population. `python -m benchmarks.promises` prints the table.

Each population is a table; samples are drawn from it with replacement. A fitted rule is taken as it would
ship, in points per unit, and judged in the game of the whole population at that game's strength.
"""

import sys
import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import fairstakes as fs
from benchmarks.harness import real_data
from fairstakes.study.demo import CAUSES, simulated_lender

HEADER = (
    "| Population | Rows | Target | Claimed | Claims kept | AUC lost | Kept at face value | AUC lost at face value |"
    "\n|---|--:|---|--:|--:|--:|--:|--:|"
)


@dataclass
class Population:
    features: pd.DataFrame
    outcome: np.ndarray
    groups: np.ndarray
    assumptions: dict

    def __post_init__(self) -> None:
        self.frontier = self.fit(slice(None), self.groups, reduce_by=0, confidence=False).frontier_
        self.gap = self.frontier.max_tolerance
        self.scale = self.features.std(ddof=0).to_numpy()

    def fit(self, rows, groups, **target) -> fs.EffortFairClassifier:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            model = fs.EffortFairClassifier(**self.assumptions, **target)
            return model.fit(self.features.iloc[rows], self.outcome[rows], sensitive_features=groups[rows])

    def true_gap(self, model: fs.EffortFairClassifier) -> float:
        rule = model.coef_[0] * self.scale
        strength = np.linalg.norm(self.frontier.unconstrained) / np.linalg.norm(rule)
        return self.frontier.game.discrepancy(rule * strength)

    def auc(self, points: np.ndarray) -> float:
        return roc_auc_score(self.outcome[:50_000], self.features.to_numpy()[:50_000] @ points)

    def samples(self, rows: int, count: int):
        return (np.random.default_rng(seed).integers(len(self.outcome), size=rows) for seed in range(count))


def simulated(rows: int = 500_000) -> Population:
    table = simulated_lender(rows, seed=1).to_pandas().eval("utilisation = balance / credit_limit")
    causes = {effect: list(given) for effect, given in CAUSES.items()}
    outcome, groups = (table["repaid"] == "yes").to_numpy(), (table["sex"] == "male").to_numpy()
    return Population(table[["age", *CAUSES]], outcome, groups, {"fixed": ["age"], "caused_by": causes})


def adult_table() -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    table = pd.read_csv(real_data("adult.data"), header=None, skipinitialspace=True)
    features = table[[0, 4, 10, 11, 12]].set_axis(["age", "education", "gain", "loss", "hours"], axis=1)
    features = features.assign(married=(table[5] == "Married-civ-spouse") * 1.0)
    return features, (table[14] == ">50K").to_numpy(), (table[9] == "Male").to_numpy()


def adult(**learning) -> Population:
    causes = {"education": ["age"], "hours": ["age", "education"]}
    return Population(*adult_table(), {"fixed": ["age", "married"], "caused_by": causes, **learning})


def promises(population: Population, rows: int, count: int, **target) -> tuple[float, float, float]:
    """The share of samples with a claim, the share of claims kept, and the mean AUC that claims gave up."""
    models = (
        population.fit(sample, population.groups, **target) for sample in population.samples(rows, count)
    )
    claims = [model for model in models if model.target_met_]
    if not claims:
        return 0, np.nan, np.nan
    best = population.auc(population.frontier.unconstrained / population.scale)
    kept = np.mean([population.true_gap(model) <= population.gap / 2 for model in claims])
    return len(claims) / count, kept, best - np.mean([population.auc(model.coef_[0]) for model in claims])


def false_alarms(population: Population, rows: int, count: int) -> float:
    """The share of samples with shuffled groups in which a gap is declared."""
    declared = 0
    for seed, sample in enumerate(population.samples(rows, count)):
        shuffled = np.random.default_rng([seed, 1]).permutation(population.groups[sample])
        model = fs.EffortFairClassifier(**population.assumptions)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            model.fit(
                population.features.iloc[sample], population.outcome[sample], sensitive_features=shuffled
            )
        declared += not any("cannot be told from chance" in str(warning.message) for warning in caught)
    return declared / count


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 200
    populations = {"Simulated": simulated()}
    if real_data("adult.data"):
        populations |= {"Adult": adult(), "Adult, 4 components": adult(components=4)}
    print(HEADER)
    for name, population in populations.items():
        for rows in (5_000, 30_000):
            for kind, value in (("tolerance", population.gap / 2), ("reduce_by", 0.5)):
                claimed, kept, lost = promises(population, rows, count, **{kind: value})
                _, plain_kept, plain_lost = promises(
                    population, rows, count, confidence=False, **{kind: value}
                )
                cells = f"{claimed:.1%} | {kept:.1%} | {lost:.4f} | {plain_kept:.1%} | {plain_lost:.4f}"
                print(
                    f"| {name} | {rows:,} | `{kind}` | {cells} |".replace("nan%", "–").replace("nan", "–"),
                    flush=True,
                )
    print("\n| Population, groups shuffled | Rows | Gap declared |\n|---|--:|--:|")
    for name, population in populations.items():
        for rows in (5_000, 30_000):
            print(f"| {name} | {rows:,} | {false_alarms(population, rows, 4 * count):.1%} |", flush=True)
