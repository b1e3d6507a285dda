"""How two groups' knowledge differs, and how much of it concerns desirable features (section A.5.2).

overlap         tr(Π₁ᵀΠ₂) / (‖Π₁‖_F·‖Π₂‖_F), which is tr(Π₁Π₂)/k for two projections of rank k
frobenius_gap   ‖Π₁ − Π₂‖_F
spectral_gap    ‖Π₁ − Π₂‖₂
alignment       tr(Π_g·Π_D) / tr(Π_D), for each group
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from math import nan

import numpy as np

from fairstakes.effort.game_model import GameModel
from fairstakes.errors import InputError


@dataclass(frozen=True)
class SubspaceDiagnostics:
    """How two groups' projections differ. A ratio is NaN where a group knows nothing, or nothing is desirable.

    Attributes
    ----------
    overlap : float
        The cosine between the two projections.
    frobenius_gap, spectral_gap : float
        Two norms of their difference.
    alignment : dict of group name to float
        The share of all desirability that lies in what each group knows.
    """

    overlap: float
    frobenius_gap: float
    spectral_gap: float
    alignment: dict[Hashable, float]


def subspace_diagnostics(game: GameModel, groups: Sequence[Hashable] | None = None) -> SubspaceDiagnostics:
    """Compare what two groups know of a rule.

    Parameters
    ----------
    game : Game
        The game.
    groups : sequence of two names, optional
        The groups to compare. A game of two groups needs none.

    Returns
    -------
    SubspaceDiagnostics
    """
    names = list(game.groups if groups is None else groups)
    if len(names) != 2 or any(name not in game.groups for name in names):
        raise InputError(f"The diagnostics compare two groups. Name two of {list(game.groups)} in groups=.")
    first, second = (game.groups[name].projection for name in names)
    return SubspaceDiagnostics(
        overlap=_ratio(np.sum(first * second), float(np.linalg.norm(first) * np.linalg.norm(second))),
        frobenius_gap=float(np.linalg.norm(first - second)),
        spectral_gap=float(np.linalg.norm(first - second, ord=2)),
        alignment={
            name: _ratio((projection.diagonal() * game.desirability).sum(), game.desirability.sum())
            for name, projection in zip(names, (first, second), strict=True)
        },
    )


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else nan
