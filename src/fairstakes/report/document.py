"""The shape of `results.json`: all that a study found, as aggregates. The page is built from this alone.

A figure is `None` where it is undefined, and where it would describe fewer than ten people or let such a
figure be worked out. Lists by feature follow `Document.features`, and lists by split `Document.splits`.
"""

from typing import Literal

from pydantic import BaseModel, ConfigDict


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Finding(_Frozen):
    """An alert undermines the verdict, a caution qualifies it, and a note is for the reader who goes on."""

    code: str
    level: Literal["alert", "caution", "note"]
    text: str


class Target(_Frozen):
    """One of the two budgets is set, or one or both of a gap target and `approval_ratio`."""

    max_drop: float | None
    max_profit_drop: float | None
    reduce_by: float | None
    tolerance: float | None
    approval_ratio: float | None
    confidence: float | None
    met: bool


class Feature(_Frozen):
    """A coordinate of effort: a number, or one label of a category."""

    name: str
    # The study's feature that it belongs to, and the words for it.
    owner: str
    label: str
    value: str
    mean: float
    scale: float
    desirability: float
    better: Literal["higher", "lower"]
    sign: Literal["+", "-"] | None
    # By group, where the study gives costs by group, else under ""; None for a fixed feature.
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
    # Groups too small to compare are pooled into one.
    role: Literal["compared", "too small", "unknown"]
    people: int
    # False for a compared group so small that the search does not hold its figures.
    protected: bool


class Split(_Frozen):
    """One way to divide the applicants into groups."""

    # Such as "sex", "sex × race" or "age >= 62".
    name: str
    groups: list[Group]
    reference: str
    # The pooled groups that have ten or more people.
    too_small: list[str]
    # Whose decisions the approval figures count: all rows where a group has too few held-out ones.
    counted_on: Literal["held-out", "all"]
    # Whether the baseline's disparities stand clear of chance. Both are true without `confidence`.
    incentive_gap_clear: bool
    approval_gap_clear: bool
    # The incentive gap that shuffled groups stay under.
    chance_gap: float | None
    from_probabilities: bool


class Effort(_Frozen):
    """What one group is pushed to do. The lists are in the features' own units."""

    direct: list[float]
    spill_over: list[float]
    # Direct effort in each feature's better direction, in standard deviations, weighted by desirability.
    worthwhile: float
    # The effort, in standard deviations, that a refused member needs on average to reach the cut-off.
    distance: float | None
    # The share approved once everyone has made their effort, with the cut-off where it is.
    approval_after_response: float | None


class GroupFigures(_Frozen):
    """One group under one rule. Intervals are two-sided at 95%. Gains and losses are against the baseline."""

    approval_rate: float | None
    approval_low: float | None
    approval_high: float | None
    true_positive_rate: float | None
    false_positive_rate: float | None
    gained: float | None
    lost: float | None
    # None for a group that is not compared.
    effort: Effort | None


class SplitFigures(_Frozen):
    """One split under one rule."""

    # The incentive gap of the worst pair: of those that stand clear of chance, if any does.
    gap: float
    worst_pair: tuple[str, str]
    # That pair's difference in desirable effort as a share of their mean effort.
    gap_share: float | None
    # One-sided limits over every pair. None without `confidence`, or where the data sets no limit.
    gap_low: float | None
    gap_high: float | None
    # The share by which the gap is below the baseline's, in units of effort whatever the discrepancy.
    reduction: float | None
    # The lowest compared group's approval rate over the highest, with a two-sided 95% interval.
    approval_ratio: float | None
    ratio_low: float | None
    ratio_high: float | None
    lowest: str | None
    highest: str | None
    groups: dict[str, GroupFigures]


class Harm(_Frozen):
    """A figure that is worse than under the baseline, on the fitted rows."""

    protection: Literal["approvals", "effort", "distance"]
    split: str
    group: str
    before: float
    after: float


class Rule(_Frozen):
    """One rule, at equal strength. Performance is on the held-out rows, if there are any."""

    performance: float | None
    # Mean profit for each applicant, and the share of the welfare planner's optimum, where the study has them.
    profit: float | None
    welfare_share: float | None
    approval_rate: float
    cut_off: float
    # Of the worst split.
    gap: float
    approval_ratio: float | None
    splits: list[SplitFigures]
    harms: list[Harm]
    # Whether picking this rule would meet the target. None for a rule that is not on the frontier.
    meets_target: bool | None
    # The score's linear fit, per standard deviation and per unit of each feature, and its R².
    coefficients: list[float]
    points: list[float]
    linear_fit: float
    # The points of each bin of `Document.card`; None for a rule of another form.
    card: list[list[float]] | None
    # For the paper's objectives: its tolerance and loss, and the solver's certificate.
    tolerance: float | None
    loss: float | None
    duality_gap: float | None


class Bin(_Frozen):
    # Such as "500 < x ≤ 5,000", a label, "code −9" or "blank".
    name: str
    # An interval's ends, None where it is open. Only neighbouring intervals can be merged.
    interval: tuple[float | None, float | None] | None
    share: float | None
    outcome_rate: float | None


class CardFeature(_Frozen):
    """A feature of a scorecard. One that is kept linear has a first bin named "per unit"."""

    name: str
    label: str
    shape: str
    bins: list[Bin]


class Interval(_Frozen):
    value: float
    low: float | None
    high: float | None


class Comparison(_Frozen):
    """A compared group against its split's reference group."""

    rule: Literal["baseline", "chosen"]
    split: str
    group: str
    approval_ratio: Interval | None
    standardised_difference: Interval | None
    # Calibration: the group's mean outcome, and what the score expects of it.
    outcome_rate: float | None
    expected_rate: float | None
    # The group's share of people, and of the welfare weight that the rule implies.
    people_share: float
    welfare_share: float | None
    # What each feature adds to the difference in mean score, in the score's standard deviations, and the rest.
    drivers: list[float]
    unexplained: float


class Proxy(_Frozen):
    """How well a feature of the study tells each split's groups apart, beside what it does for the rule."""

    # None for all the features together.
    feature: str | None
    # By split: the AUC of telling the most recognisable group from the rest.
    tells: list[float | None]
    # The performance that the unconstrained rule loses without it, and that rule's worst approval ratio.
    adds: float | None
    approval_ratio_without: float | None


class Advised(_Frozen):
    """What one group's refused members would have to do under the chosen rule."""

    split: str
    group: str
    no_way: float | None
    median_cost: float | None
    # The share of the cheapest routes' cost that goes on features whose desirability is 0.
    worthless: float | None
    # By feature: the share who are asked to change it, and their median change in its own units.
    changes: dict[str, tuple[float, float]]


class Sensitivity(_Frozen):
    """Both rules' gaps, in the split with the widest baseline gap, when one assumption is changed."""

    kind: Literal["learning", "costs", "causes"]
    setting: Literal["shrinkage", "components", "own sample", "costs", "causes"]
    # The setting's new value, or the multiple of one group's costs; and whether that is above the study's.
    value: float | None = None
    raised: bool = False
    group: str | None = None
    baseline_gap: float
    chosen_gap: float

    @property
    def change(self) -> str:
        """Its name in a table."""
        return {
            "shrinkage": f"Peers learn with shrinkage {self.value or 0:g}",
            "components": f"Peers learn {self.value or 0:g} components",
            "own sample": "Peers standardise their own sample",
            "costs": f"Costs {'doubled' if self.raised else 'halved'} for {self.group}",
            "causes": "No causal graph",
        }[self.setting]


class CostRange(_Frozen):
    """The chosen rule has the smaller gap while this group's costs are within these multiples of those assumed.

    Multiples from 0.5 to 2 are tried.
    """

    split: str
    group: str
    lowest: float
    highest: float


class Lifted(_Frozen):
    """The best that the search finds within the budget, on the fitted rows, when one protection is dropped."""

    protection: str
    gap_reduction: float | None
    approval_ratio: float | None


class Miss(_Frozen):
    """A stated target that the chosen rule does not meet in one split, over all of its pairs of groups."""

    target: Literal["approval_ratio", "reduce_by", "tolerance"]
    split: str
    # False where the baseline's disparity is within chance, so that the search did not try to close it.
    clear: bool
    # In the target's own terms: on the fitted rows, and the worst that it can be at the study's confidence.
    estimate: float | None
    limit: float | None


class Search(_Frozen):
    """Which alternatives were weighed, and why one was chosen."""

    # met: the target is met. no gap, chance: there is nothing to close, or nothing that stands clear of chance.
    # blocked: no fairer rule is within the budget and the protections. inaccurate: no rule that the search finds
    # is within the budget at all. thin: only the sample at face value reaches the target. unreachable: no rule
    # on the frontier does. picked: the study names the rule.
    reason: Literal["met", "no gap", "chance", "blocked", "inaccurate", "thin", "unreachable", "picked"]
    # Whether the chosen rule is the baseline itself.
    kept: bool
    close: list[str]
    protect: list[str]
    # The rules found, and those of them that were set aside for breaking a protection.
    weighed: int
    set_aside: int
    lifted: list[Lifted]
    misses: list[Miss] = []


class Checks(_Frozen):
    """Facts that undermine a verdict. Lists hold features' names unless they say otherwise."""

    protected_traits: list[str] = []
    constant: list[str] = []
    # Together they give the outcome away.
    leaking: list[str] = []
    near_repeats: list[str] = []
    sign_changes: list[str] = []
    # A handful of rows hold most of their variance, so the gap has no confidence limit.
    heavy_tails: list[str] = []
    # Listed labels that fewer than ten people hold were put in the baseline.
    rare_labels: list[str] = []
    # Groups whose last component learnt nearly ties with the next.
    near_ties: list[str] = []
    # The performance that the paper's objective and the sign limits give up before any fairness.
    weak_baseline: float | None = None
    # Today's score ranks no better than chance; looks fitted on these very rows; looks like a probability.
    today_reversed: bool = False
    today_overfit: bool = False
    today_is_probability: bool = False
    # The split and group on which the rows left out fall, the share of it left out, and that of the others.
    uneven_loss: tuple[str, str, float, float] | None = None


class Stake(_Frozen):
    """One group of the first split, or one income band, under one rule.

    Gains and losses are against the baseline with its cut-off moved to approve as many.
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
    rows_without_utility: int | None
    # The baseline; in a run, then the chosen rule and the other classifiers.
    rules: list[Contender]


class LeftOut(_Frozen):
    reason: str
    # Of the first split.
    group: str
    rows: int | None


class Rows(_Frozen):
    read: int
    used: int
    fitted: int
    held_out: int
    left_out: list[LeftOut]
    # The size of the seeded sample taken for the steps that hold rows; None when they had every row.
    sampled: int | None


class Method(_Frozen):
    form: Literal["linear", "scorecard", "adjusted"]
    objective: str
    discrepancy: str
    # How peers learn the rule, in words.
    learning: str
    # False where the rules may be local optima.
    exact: bool
    # For the paper's objectives: the chosen rule's prediction error, and upper bounds on its loss by name.
    prediction_error: float | None
    bounds: dict[str, float]
    # How each file was read.
    files: list[str]
    fingerprint: str
    versions: dict[str, str]
    # The study as TOML, enough to run it again.
    study: str


class Document(_Frozen):
    """A run's results. An audit has `today`, and no target, search, unconstrained rule or frontier."""

    format: Literal[2] = 2
    title: str
    # Sentences for a reader who knows none of the mathematics.
    verdict: list[str] = []
    findings: list[Finding] = []
    target: Target | None
    search: Search | None
    # None for an audit with no outcome.
    metric: Literal["AUC", "R²"] | None
    features: list[Feature]
    causes: list[Cause]
    splits: list[Split]
    today: Rule | None
    unconstrained: Rule | None
    # The rules that could ship, from the least changed to the fairest. `fairness.pick` takes a position in it.
    frontier: list[Rule]
    chosen: int | None
    card: list[CardFeature]
    comparisons: list[Comparison]
    proxies: list[Proxy]
    advice: list[Advised]
    sensitivity: list[Sensitivity]
    cost_range: CostRange | None
    checks: Checks
    welfare: Welfare | None
    rows: Rows
    method: Method

    @property
    def baseline(self) -> Rule:
        """Today's rule if there is one, else the unconstrained rule."""
        baseline = self.today or self.unconstrained
        assert baseline is not None
        return baseline

    @property
    def recommended(self) -> Rule:
        """The chosen rule; in an audit, today's."""
        return self.baseline if self.chosen is None else self.frontier[self.chosen]
