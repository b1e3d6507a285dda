"""What `rule.json` holds: all that is needed to decide on new applicants."""

from typing import Any, Literal

from fairstakes.arrays import Floats
from fairstakes.production.profile import Profile
from fairstakes.rule.inputs import Input
from fairstakes.rule.levers import Lever
from fairstakes.rule.model import Rule
from fairstakes.schema import Finite, Reading, Section
from fairstakes.solvers.logistic import sigmoid


class Calibration(Section):
    """`intercept + slope · score` is the log-odds of a favourable outcome, or the expected outcome."""

    gives: Literal["log-odds", "outcome"]
    intercept: Finite
    slope: Finite

    @property
    def column(self) -> str:
        return "probability" if self.gives == "log-odds" else "expected_outcome"

    def expected(self, scores: Floats) -> Floats:
        linear = self.intercept + self.slope * scores
        return sigmoid(linear) if self.gives == "log-odds" else linear


class SplitPromise(Section):
    """What the study found of the rule in one split. The limits are one-sided."""

    name: str
    groups: list[str]
    gap: float
    gap_at_most: float | None
    approval_ratio: float | None
    approval_ratio_at_least: float | None


class Promise(Section):
    """What the study asked of the rule, and what it found."""

    objective: str
    discrepancy: str
    # Such as {"max_drop": 0.01}.
    targets: dict[str, float]
    confidence: float | None
    target_met: bool
    approval_rate: float
    # AUC or R², and the standard deviation to which the score is rescaled for its gaps. None in format 1.
    performance: float | None
    strength: float | None
    splits: list[SplitPromise]


class RuleContents(Rule):
    format: Literal[2] = 2
    written_by: str
    form: Literal["linear", "scorecard", "adjusted"]
    id: str | None
    reading: Reading
    # By the name of a column that a feature reads as a number.
    inputs: dict[str, Input]
    calibration: Calibration
    promise: Promise
    fingerprint: str
    # By numeric feature. None in a rule from format 1.
    levers: dict[str, Lever] | None = None
    # What the study saw, for monitoring. None in a rule from format 1.
    profile: Profile | None = None
    # The study's own tables, without its paths. None in a rule from format 1.
    study: dict[str, Any] | None = None

    @property
    def decimals(self) -> int:
        """The decimal places to which a reason gives the points lost."""
        return 0 if self.form == "scorecard" else 3
