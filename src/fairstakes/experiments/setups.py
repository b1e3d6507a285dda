"""The games of the paper's experiments: a data set, a split into two groups, and a model of their costs.

The study files beside this module are the one encoding of the data. The paper samples its causal weights
and random costs without giving them, so they are drawn here from a seed.
"""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.effort.causes import contribution_matrix
from fairstakes.effort.discrepancies import L1, SquaredL2
from fairstakes.effort.frontier import Frontier
from fairstakes.effort.game import Game, Group
from fairstakes.effort.game_groups import CheckedGroup
from fairstakes.effort.learning import peer_projection
from fairstakes.settings import read_toml
from fairstakes.study.study import Study

MEASURES = {"l1": L1(), "squared_l2": SquaredL2()}
# As in the paper, and in the two study files.
COMPONENTS = 5

# The two groups' costs, from two random positive definite matrices. Each follows a caption in the paper.
COSTS: dict[str, Callable[[Floats, Floats], tuple[Floats | float, Floats | float]]] = {
    "uniform": lambda one, other: (1, 1),
    "second doubled": lambda one, other: (1, 2),
    "first doubled": lambda one, other: (2, 1),
    "random, first doubled": lambda one, other: (2 * one, one),
    "random": lambda one, other: (one, other),
}


@dataclass(frozen=True)
class Split:
    """`condition` is true of the group that the paper names first. It may quote a feature, as {name}."""

    condition: str
    first: str
    second: str


SPLITS = {
    "adult": {
        "age": Split("age <= 35", "35 or under", "over 35"),
        "country": Split("{western}", "western", "other"),
        "education": Split("education_num >= 9", "high school or more", "less"),
    },
    "taiwan": {
        "age": Split("AGE <= 25", "25 or under", "over 25"),
        "education": Split("EDUCATION IN (1, 2)", "university or more", "other"),
        "marriage": Split("MARRIAGE = 1", "married", "not married"),
    },
}


@dataclass(frozen=True, eq=False)
class Experiment:
    """`fitted` is each split's game with the study's estimated weights. `edges[i, j]` is 1 where i causes j."""

    fitted: Mapping[str, Game]
    edges: Floats
    seed: int = 0

    def game(self, split: str, costs: str) -> Game:
        """As in the paper, and unlike the study, effort may go into every feature."""
        fitted = self.fitted[split]
        contribution, one, other = self._draws
        pairs = zip(fitted.groups.items(), COSTS[costs](one, other), strict=True)
        groups = {name: replace(group, cost=np.asarray(cost)) for (name, group), cost in pairs}
        return fitted.replace(groups=groups, contribution=contribution)

    def centred(self) -> Self:
        """The other reading of the paper: each group's components are taken about its own mean."""

        def centre(group: CheckedGroup) -> Group:
            return replace(group, projection=peer_projection(group.covariance, components=COMPONENTS))

        fitted = {
            split: game.replace(groups={name: centre(group) for name, group in game.groups.items()})
            for split, game in self.fitted.items()
        }
        return replace(self, fitted=fitted)

    def frontiers(self, costs: str, objective: str, measure: str = "l1") -> dict[str, Frontier]:
        return {
            split: self.game(split, costs).frontier(objective, MEASURES[measure]) for split in self.fitted
        }

    @cached_property
    def _draws(self) -> tuple[Floats, Floats, Floats]:
        random, size = np.random.default_rng(self.seed), len(self.edges)
        contribution = contribution_matrix(self.edges * random.random(self.edges.shape))
        roots = random.standard_normal((2, size, size))
        one, other = roots @ roots.mT / size + np.eye(size) / 2
        return contribution, one, other


def load_experiment(dataset: str, data: Path) -> Experiment:
    """Fit each split's game to all the rows of this file."""
    # Given no path of its own, a study's errors name only the user's file.
    study = Study(read_toml(Path(__file__).with_name(f"{dataset}.toml")))
    study = study.replace(data={"path": str(data), "holdout": 0})
    features = study.settings.features
    values = {name: feature.value for name, feature in features.items()}
    fitted = {}
    for name, split in SPLITS[dataset].items():
        labels = f"CASE {split.condition.format_map(values)} WHEN true THEN '{split.first}' "
        labels += f"WHEN false THEN '{split.second}' END"
        game = study.replace(groups={"by": [labels]}).game()
        groups: dict[Hashable, Group] = {label: game.groups[label] for label in (split.first, split.second)}
        fitted[name] = Game(game.true_rule, groups, game.desirability, game.contribution, game.features)
    edges = [[cause in effect.caused_by for effect in features.values()] for cause in features]
    return Experiment(fitted, np.array(edges, dtype=float))
