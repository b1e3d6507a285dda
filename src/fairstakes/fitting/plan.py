"""What the user assumes and what they ask for, in the same terms for a study and for an estimator."""

from collections.abc import Hashable
from dataclasses import dataclass
from numbers import Real
from typing import Literal

import numpy as np

from fairstakes.arrays import Bools, Floats
from fairstakes.effort.causes import contribution_matrix
from fairstakes.effort.discrepancies import L1, Asymmetric, SquaredL2
from fairstakes.effort.learning import DEFAULT_SHRINKAGE
from fairstakes.errors import InputError

Measure = L1 | SquaredL2 | Asymmetric
TargetKind = Literal["max_drop", "reduce_by", "tolerance"]

MOST_FEATURES = 600
MOST_GROUPS = 128
# Groups times features squared: the moments that are kept for each block of rows.
MOST_MOMENTS = 1_000_000


def check_size(features: int, groups: int) -> None:
    if features > MOST_FEATURES:
        raise InputError(f"There are {features} features, past the limit of {MOST_FEATURES}. Leave some out.")
    if groups > MOST_GROUPS:
        raise InputError(
            f"There are at least {groups:,} groups, past the limit of {MOST_GROUPS}. "
            "An id or a number is no group: give a column of a few labels, or cut the number into bands."
        )
    if groups * features**2 > MOST_MOMENTS:
        raise InputError(
            f"{groups} groups with {features} features are past the limit: groups × features² may be at "
            f"most {MOST_MOMENTS:,}. Merge groups, or keep {int((MOST_MOMENTS / groups) ** 0.5)} features."
        )


def check_acyclic(edges: Floats, features: tuple[str, ...]) -> None:
    # The weights are not all known yet, and any small ones will show a cycle.
    contribution_matrix(1e-3 * (edges != 0), features)


@dataclass(frozen=True)
class Assumptions:
    """How people respond to a rule. Everything is in standard deviations of the features."""

    features: tuple[str, ...]
    # The groups that are compared.
    groups: tuple[Hashable, ...]
    desirability: Floats
    # (groups, features)
    costs: Floats
    fixed: Bools
    # +1 or -1 where a coefficient's sign is limited, else 0.
    signs: Floats
    # [cause, effect]: 0 for no edge, NaN for a weight to estimate.
    edges: Floats
    shrinkage: float | None
    components: int | Literal["all"] | None

    def __post_init__(self) -> None:
        check_size(len(self.features), len(self.groups))
        check_acyclic(self.edges, self.features)

    def learning(self) -> str:
        if self.components == "all":
            return "least squares on their peers"
        if self.components is not None:
            return f"regression on their peers' top {self.components} components"
        return f"ridge regression on their peers, shrinkage {self.shrinkage or DEFAULT_SHRINKAGE:g}"


@dataclass(frozen=True)
class Target:
    kind: TargetKind
    value: float
    # One-sided; None takes the sample at face value.
    confidence: float | None

    @classmethod
    def of(
        cls, max_drop: float | None, reduce_by: float | None, tolerance: float | None, confidence: float
    ) -> "Target":
        asked: dict[TargetKind, float | None] = {
            "max_drop": max_drop,
            "reduce_by": reduce_by,
            "tolerance": tolerance,
        }
        given = {kind: value for kind, value in asked.items() if value is not None} or {"max_drop": 0.01}
        if len(given) > 1:
            raise InputError(f"{' and '.join(given)} are alternatives. Keep one of them.")
        ((kind, value),) = given.items()
        if not (isinstance(value, Real) and 0 <= value < np.inf):
            raise InputError(f"{kind} is {value!r}, but must be a number, 0 or more.")
        if kind != "tolerance" and value > 1:
            raise InputError(
                f"{kind} is {value:g}, but is a share of 1: write {value / 100:g} for {value:g}%."
            )
        if confidence is not False and not (isinstance(confidence, Real) and 0.5 <= confidence <= 0.995):
            raise InputError(
                f"confidence is {confidence!r}. Give a level from 0.5 to 0.995, or false for none."
            )
        return cls(kind, float(value), confidence or None)


def measure_named(name: str, privileged: Hashable | None) -> Measure:
    if (name == "asymmetric") != (privileged is not None):
        raise InputError('discrepancy = "asymmetric" and privileged go together. Give both, or neither.')
    if name == "asymmetric":
        return Asymmetric(privileged)
    if name not in ("l1", "squared_l2"):
        raise InputError(f'discrepancy is {name!r}, but must be "l1", "squared_l2" or "asymmetric".')
    return L1() if name == "l1" else SquaredL2()
