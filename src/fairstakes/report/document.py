"""The shape of `results.json`: all that a study found, as aggregates. The page is built from this alone.

Lists of numbers follow the order of `Document.features`. A figure is `None` where it is undefined, and
where it would describe fewer than `SMALLEST_CELL` people.
"""

from typing import Literal

from pydantic import BaseModel, ConfigDict

SMALLEST_CELL = 10


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Finding(_Frozen):
    """An alert comes before the verdict, a caution after it; a note is for the reader who goes on."""

    code: str
    level: Literal["alert", "caution", "note"]
    text: str


class Target(_Frozen):
    kind: Literal["max_drop", "reduce_by", "tolerance"]
    value: float
    confidence: float | None
    met: bool


class Feature(_Frozen):
    name: str
    value: str
    mean: float
    scale: float
    desirability: float
    better: Literal["higher", "lower"]
    sign: Literal["+", "-"] | None
    # By group; None for a fixed feature.
    cost: dict[str, float] | None

    @property
    def unit(self) -> float:
        """What to divide by for standard deviations. A constant feature has none, and never changes."""
        return self.scale or 1.0


class Cause(_Frozen):
    """One standard deviation of the cause moves the effect by `weight` standard deviations."""

    cause: str
    effect: str
    weight: float
    estimated: bool


class Group(_Frozen):
    name: str
    role: Literal["compared", "too small", "unknown"]
    fitted: int
    held_out: int


class Effort(_Frozen):
    """What one group is pushed to do. The lists are in the features' own units."""

    direct: list[float]
    spill_over: list[float]
    # Direct effort in each feature's better direction, in standard deviations, weighted by desirability.
    worthwhile: float


class Outcome(_Frozen):
    """One group's decisions. Gains and losses count people, against the unconstrained rule."""

    approval_rate: float | None
    approval_low: float | None
    approval_high: float | None
    true_positive_rate: float | None
    false_positive_rate: float | None
    gained: float | None
    lost: float | None


class Rule(_Frozen):
    """A rule at equal strength. Performance and outcomes are on the held-out rows, if there are any."""

    # The paper's tolerance and loss, and the solver's certificate; None for a rule off the frontier.
    tolerance: float | None
    loss: float | None
    duality_gap: float | None
    gap: float
    # One-sided confidence limits; None without `confidence`, or where the data sets no limit.
    gap_low: float | None
    gap_high: float | None
    # The share by which the gap is below the unconstrained rule's.
    reduction: float | None
    worst_pair: tuple[str, str]
    performance: float | None
    # Per standard deviation, and per unit of the feature.
    coefficients: list[float]
    points: list[float]
    approval_rate: float
    # The lowest approval rate among the compared groups over the highest.
    approval_ratio: float | None
    effort: dict[str, Effort]
    outcomes: dict[str, Outcome]


class Scorecard(_Frozen):
    today: Rule
    # For a score column: the R² of the linear fit through which its incentives are judged.
    linear_fit: float | None
    # The fairest rule on the frontier that performs no worse, if there is one.
    alternative: Rule | None


class Sensitivity(_Frozen):
    """Both rules' gaps when one assumption is changed."""

    change: str
    unconstrained_gap: float
    chosen_gap: float


class Stake(_Frozen):
    """One group or income band under one rule.

    Gains and losses are against the unconstrained rule with its cut-off moved to approve as many.
    """

    name: str
    people: float
    approval_rate: float | None
    gained: float | None
    lost: float | None
    utility_change: float | None
    # The share of implied welfare weight, and its range over weight functions flat on the top tenth.
    share: float | None
    lowest: float | None
    highest: float | None


class Contender(_Frozen):
    name: str
    # It uses the group at decision time, which US credit rules forbid for protected classes.
    benchmark: bool
    accuracy: float | None
    approval_rate: float
    approval_gap: float | None
    true_positive_gap: float | None
    false_positive_gap: float | None
    effort_gap: float | None
    lottery_share: float
    by_group: list[Stake]
    by_income: list[Stake]


class Welfare(_Frozen):
    utility: str
    median_loan_to_income: float
    rows: int
    rows_without_utility: int
    # The unconstrained rule, then the chosen one, then the other classifiers.
    rules: list[Contender]


class LeftOut(_Frozen):
    reason: str
    group: str
    rows: int


class Rows(_Frozen):
    read: int
    used: int
    fitted: int
    held_out: int
    left_out: list[LeftOut]
    # The size of the seeded sample taken for the steps that hold rows; None when they had every row.
    sampled: int | None


class Method(_Frozen):
    objective: str
    discrepancy: str
    # How peers learn the rule, in words.
    learning: str
    # False where the rules are fair but may not be the best at their tolerance.
    exact: bool
    # The gap that chance alone stays under, at the study's confidence.
    chance_gap: float | None
    prediction_error: float
    # Upper bounds on the chosen rule's loss, by name.
    bounds: dict[str, float]
    # How each file was read.
    files: list[str]
    fingerprint: str
    versions: dict[str, str]
    # The study as TOML, enough to run it again.
    study: str


class Document(_Frozen):
    format: Literal[1] = 1
    title: str
    # Sentences for a reader who knows none of the mathematics.
    verdict: list[str]
    findings: list[Finding]
    target: Target
    metric: Literal["AUC", "R²"]
    features: list[Feature]
    causes: list[Cause]
    groups: list[Group]
    # The columns whose labels name the groups; none for probabilities or expressions.
    grouped_by: list[str]
    reference: str
    # From the unconstrained rule, at position 0, to the fairest; `chosen` is a position in it.
    frontier: list[Rule]
    chosen: int
    sensitivity: list[Sensitivity]
    scorecard: Scorecard | None
    welfare: Welfare | None
    rows: Rows
    method: Method
