"""What the user asks for, in the same terms for a study and for an estimator."""

from dataclasses import dataclass, field
from numbers import Real
from typing import Self

import numpy as np

from fairstakes.errors import InputError
from fairstakes.settings import Fairness, RuleForm

TARGETS = ("max_drop", "max_profit_drop", "reduce_by", "tolerance", "approval_ratio")


@dataclass(frozen=True)
class Target:
    """A budget to spend on fairness, or the fairness to reach at the least cost."""

    max_drop: float | None = None
    max_profit_drop: float | None = None
    reduce_by: float | None = None
    tolerance: float | None = None
    approval_ratio: float | None = None
    # One-sided; None takes the sample at face value.
    confidence: float | None = None

    @classmethod
    def of(cls, fairness: Fairness) -> Self:
        given = {key: value for key in TARGETS if (value := getattr(fairness, key)) is not None} or {
            "max_drop": 0.01
        }
        alternatives = [
            key for key in given if key != "approval_ratio" or not {"reduce_by", "tolerance"} & {*given}
        ]
        if len(alternatives) > 1:
            raise InputError(f"{' and '.join(alternatives)} are alternatives. Keep one of them.")
        for key, value in given.items():
            if not 0 <= value < np.inf:
                raise InputError(f"{key} is {value!r}, but must be a number, 0 or more.")
            if key != "tolerance" and value > 1:
                raise InputError(
                    f"{key} is {value:g}, but is a share of 1: write {value / 100:g} for {value:g}%."
                )
        confidence = fairness.confidence
        if confidence is not False and not (isinstance(confidence, Real) and 0.5 <= confidence <= 0.995):
            raise InputError(
                f"confidence is {confidence!r}. Give a level from 0.5 to 0.995, or false for none."
            )
        return cls(**given, confidence=confidence or None)

    @property
    def stated(self) -> dict[str, float]:
        return {key: value for key in TARGETS if (value := getattr(self, key)) is not None}

    @property
    def budget(self) -> float | None:
        return self.max_profit_drop if self.max_drop is None else self.max_drop

    @property
    def limits_the_gap(self) -> bool:
        return self.reduce_by is not None or self.tolerance is not None


@dataclass(frozen=True)
class Request:
    fairness: Fairness
    rule: RuleForm
    # The share to approve; by default today's, or else the favourable share.
    approval_rate: float | None
    target: Target = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "target", Target.of(self.fairness))
        if self.is_the_papers:
            beyond = {
                f'form = "{self.rule.form}"': self.rule.form != "linear",
                "approval_ratio": self.target.approval_ratio is not None,
                "close": "close" in self.fairness.model_fields_set and self.fairness.close != ["incentives"],
                "protect": "protect" in self.fairness.model_fields_set and bool(self.fairness.protect),
            }
            if keys := [key for key, given in beyond.items() if given]:
                raise InputError(
                    f'objective = "{self.fairness.objective}" solves the paper\'s own problem: a linear rule, '
                    f"incentives only, and no protections. Remove {' and '.join(keys)}, or the objective."
                )

    @property
    def is_the_papers(self) -> bool:
        return self.fairness.objective != "likelihood"

    @property
    def close(self) -> list[str]:
        """The disparities that may not widen. A budget is spent on them all."""
        targeted = ["incentives"] * self.target.limits_the_gap + ["approvals"] * bool(
            self.target.approval_ratio
        )
        return (
            ["incentives"] if self.is_the_papers else list(dict.fromkeys([*self.fairness.close, *targeted]))
        )

    @property
    def protect(self) -> list[str]:
        return [] if self.is_the_papers else list(self.fairness.protect)
