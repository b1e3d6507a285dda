"""The fairer rule as a scikit-learn classifier, chosen just as a study chooses it."""

import warnings
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from fairstakes.arrays import Floats, as_floats
from fairstakes.assess.decisions import approval_ratio
from fairstakes.choose.choosing import Choice, choose
from fairstakes.choose.targets import TARGETS, Request
from fairstakes.errors import InputError
from fairstakes.estimators.array_intake import assessor_for, population_of
from fairstakes.estimators.linear import BinaryLinearClassifier
from fairstakes.groups import as_labels
from fairstakes.rule.points import points_table
from fairstakes.rule.terms import Linear
from fairstakes.schema import validated
from fairstakes.settings import Fairness, RuleForm

Feature = str | int
_MISSES = {
    "chance": "The groups' disparities cannot be told from chance, so the unconstrained rule is kept.",
    "blocked": "No fairer rule is within the budget and the protections, so the unconstrained rule is kept.",
    "thin": "The data is too thin to promise the target. The nearest rule is chosen, and it may predict far "
    "worse. For a cheaper one, ask for less, ask by max_drop, or pass confidence=False.",
    "unreachable": "No rule on the frontier reaches the target. The nearest is chosen.",
}


class EffortFairClassifier(BinaryLinearClassifier):
    """A linear rule or a scorecard that closes gaps in incentives and approvals, and harms no group.

    Groups are needed to fit, never to predict. Features are named by position, or by a data frame's columns.
    Each parameter means what it does in a study file.

    Parameters
    ----------
    form : {"linear", "scorecard"}
        A scorecard has whole points for bins of each feature, and scores blanks apart.
    max_drop : float, optional
        The AUC to spend on fairness. With no target, 0.01.
    reduce_by, tolerance : float, optional
        In its place, a target for the incentive gap in every split: a share to cut it by, or a limit.
    approval_ratio : float, optional
        A target for the lowest group's approval rate over the highest, alone or with one for the gap.
    confidence : float or False
        One-sided, that the target holds in the population. `False` takes the sample at face value.
    close : list of {"incentives", "approvals"}, optional
        What `max_drop` is spent on; both by default.
    protect : list of {"approvals", "effort", "distance", "signs"}, optional
        What may not get worse; all four by default.
    crossed : bool
        Whether several sensitive columns are crossed into one set of groups, or are a split each.
    objective : {"likelihood", "accuracy", "welfare", "prediction_error"}
        The last three are the effort paper's own: a linear rule, incentives only, and no protections.
    discrepancy : {"l1", "squared_l2", "asymmetric"}
        How two groups' efforts are compared.
    privileged : label, optional
        For "asymmetric", the privileged group; with several splits, a list with one for each.
    desirability : array-like or mapping, optional
        How much effort on each feature counts; 1 by default.
    cost : float, array-like or mapping
        Per squared standard deviation: a number, one for each feature, or either of those by group.
    fixed : list
        The features that take no direct effort.
    caused_by : mapping, optional
        Each feature's causes, as a list to estimate their weights or as a mapping to give them.
    signs : mapping, optional
        "+" or "-" for each feature whose effect, towards the favourable label, is limited.
    better, bins, shape, special : optional
        The study's keys of those names: one value for every feature, or a mapping by feature.
    shrinkage, components : optional
        How peers learn; ridge regression at 0.25 by default.
    approval_rate : float, optional
        The share approved; by default that of favourable outcomes.
    pos_label : label, optional
        The favourable label. It may be left out only for 0/1, ±1 and booleans.
    min_group_size : int
        Groups with fewer rows are scored but not compared.
    random_state : int
        Seeds the resampling.

    Attributes
    ----------
    rule_ : numpy.ndarray
        The rule per standard deviation, higher being favourable. For a scorecard, its linear fit.
    coef_, intercept_, classes_ : numpy.ndarray
        As in scikit-learn's linear classifiers, with the cut-off in the intercept. A scorecard has no `coef_`.
    points_ : pandas.DataFrame
        The points table.
    target_met_ : bool
        Whether the target was met.
    gap_, gap_at_most_, approval_ratio_ : float
        In the worst split: the incentive gap at equal strength, its upper limit, and the approval ratio.
    frontier_ : Frontier
        The effort paper's frontier for the fitted game.
    small_groups_ : list
        The groups that were not compared.

    Examples
    --------
    >>> import numpy as np, fairstakes as fs
    >>> rng = np.random.default_rng(0)
    >>> sex = rng.choice(["female", "male"], 8000)
    >>> X = rng.normal(size=(8000, 3)) + np.outer(sex == "male", [0.6, 0, 0])
    >>> y = rng.logistic(size=8000) < X.sum(axis=1)
    >>> model = fs.EffortFairClassifier(form="scorecard", max_drop=0.01).fit(X, y, sensitive_features=sex)
    >>> model.target_met_, model.approval_ratio_ > 0.8
    (True, True)
    """

    def __init__(
        self,
        *,
        form: str = "linear",
        max_drop: float | None = None,
        reduce_by: float | None = None,
        tolerance: float | None = None,
        approval_ratio: float | None = None,
        confidence: float = 0.95,
        close: Sequence[str] | None = None,
        protect: Sequence[str] | None = None,
        crossed: bool = True,
        objective: str = "likelihood",
        discrepancy: str = "l1",
        privileged: Any = None,
        desirability: ArrayLike | Mapping[Feature, float] | None = None,
        cost: ArrayLike | Mapping[Hashable, ArrayLike] = 1.0,
        fixed: Sequence[Feature] = (),
        caused_by: Mapping[Feature, Sequence[Feature] | Mapping[Feature, float]] | None = None,
        signs: Mapping[Feature, str] | None = None,
        better: Any = None,
        bins: Any = None,
        shape: Any = None,
        special: Any = None,
        shrinkage: float | None = None,
        components: int | Literal["all"] | None = None,
        approval_rate: float | None = None,
        pos_label: Hashable | None = None,
        min_group_size: int = 30,
        random_state: int = 0,
    ) -> None:
        self.form, self.objective, self.confidence = form, objective, confidence
        self.max_drop, self.reduce_by, self.tolerance = max_drop, reduce_by, tolerance
        self.approval_ratio, self.close, self.protect, self.crossed = approval_ratio, close, protect, crossed
        self.discrepancy, self.privileged = discrepancy, privileged
        self.desirability, self.cost, self.fixed = desirability, cost, fixed
        self.caused_by, self.signs = caused_by, signs
        self.better, self.bins, self.shape, self.special = better, bins, shape, special
        self.shrinkage, self.components = shrinkage, components
        self.approval_rate, self.pos_label = approval_rate, pos_label
        self.min_group_size, self.random_state = min_group_size, random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        sensitive_features: Any = None,
    ) -> Self:
        """Choose the rule. Nothing is held out.

        Parameters
        ----------
        X
            Numeric features. A scorecard allows NaN for a blank.
        y
            The outcome, with two labels.
        sample_weight
            A row of weight 3 counts as three in every point estimate, and as one draw in the confidence limits.
        sensitive_features
            Each row's group: one column of labels, or several.

        Returns
        -------
        self

        Warns
        -----
        UserWarning
            If the target is missed, the disparities are within chance, or a group is too small to compare.
        """
        features, labels, weights = self._validate_fit(X, y, sensitive_features, sample_weight)
        request, outcome = self._request(), as_labels(labels, self.pos_label)
        if np.ptp(outcome.favourable[weights > 0].astype(int)) == 0:
            raise InputError("sample_weight leaves only one class in y. A rule is learnt from both.")
        parameters, favourable = self.get_params(), outcome.favourable.astype(float)
        names = getattr(self, "feature_names_in_", [f"x{at}" for at in range(features.shape[1])])
        population = population_of(parameters, names, features, favourable, weights, sensitive_features)
        choice = choose(request, *assessor_for(parameters, request, population), None, lambda _: None)
        self._keep(choice, 1 if outcome.classes[1] == self.classes_[1] else -1)
        self._warn(choice)
        return self

    @property
    def points_(self) -> Any:
        """The points table, as a pandas frame."""
        check_is_fitted(self, "intercept_")
        return points_table(self._rule)

    def _request(self) -> Request:
        if self.approval_rate is not None and not 0 < as_floats(self.approval_rate, "approval_rate", ()) < 1:
            raise InputError(f"approval_rate is {self.approval_rate}, but must lie between 0 and 1.")
        for name in ("random_state", "min_group_size"):
            if not isinstance(value := getattr(self, name), int | np.integer) or value < 0:
                raise InputError(f"{name} is {value!r}, but must be a whole number, 0 or more.")
        keys = (*TARGETS, "confidence", "close", "protect", "objective")
        given = {key: value for key in keys if (value := getattr(self, key, None)) is not None}
        fairness, rule = validated(Fairness, given), validated(RuleForm, {"form": self.form})
        if rule.form == "adjusted" or "welfare" in fairness.close:
            raise InputError('form="adjusted" and close=["welfare"] need more columns than X. Use a Study.')
        return Request(fairness, rule, self.approval_rate)

    def _keep(self, choice: Choice, sign: int) -> None:
        assessor, chosen = choice.judge.assessor, choice.chosen.assessment
        assert assessor.basis
        assert chosen.limits
        splits = assessor.population.grouping.splits
        self._rule = assessor.basis.rule(np.asarray(chosen.entry.rule), chosen.entry.cut_off)
        self._sign, self.rule_ = sign, chosen.linear_fit
        self.frontier_, self.target_met_ = choice.paper_frontier, choice.target_met
        self.gap_ = float(chosen.gaps[choice.judge.clear.headline].max())
        self.gap_at_most_ = float(chosen.limits.high[0].max()) if assessor.confidence else None
        self.approval_ratio_ = float(
            np.min([approval_ratio(chosen.figures.rates, split) for split in splits])
        )
        self.small_groups_ = [name for split in splits for name in split.too_small]
        terms = [
            term for term in self._rule.features.values() if isinstance(term, Linear) and not term.special
        ]
        offset = self._rule.base - self._rule.cut_off
        if self.form == "linear" and len(terms) == self.n_features_in_:
            self.coef_ = sign * np.array([[term.slope for term in terms]])
            offset -= sum(term.slope * term.centre for term in terms)
        self.intercept_ = np.array([sign * offset])

    def _warn(self, choice: Choice) -> None:
        rates = choice.chosen.assessment.figures.rates
        if self.small_groups_:
            warnings.warn(f"The groups {self.small_groups_} are too small to compare.", stacklevel=3)
        if choice.reason in _MISSES:
            warnings.warn(_MISSES[choice.reason], stacklevel=3)
        if np.ptp(rates) == 0 and rates[0] in (0, 1):
            warnings.warn("The fitted rule gives everyone the same decision.", stacklevel=3)

    def _scores(self, features: Floats) -> Floats:
        if hasattr(self, "coef_"):
            return super()._scores(features)
        scores = self._rule.scores(dict(zip(self._rule.features, features.T, strict=True)))
        if np.isnan(scores).any():
            raise InputError(
                "X holds NaN in a feature that had none in fitting, so it has no points for a blank."
            )
        return self._sign * (scores - self._rule.cut_off)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.form == "scorecard"
        return tags
