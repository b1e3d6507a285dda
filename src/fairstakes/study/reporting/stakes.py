"""The welfare part of a study: who gains under each rule, and whom each rule values."""

from collections.abc import Sequence

import numpy as np

from fairstakes.arrays import Floats, Ints
from fairstakes.errors import DataError, InputError
from fairstakes.fitting.fit import Fit
from fairstakes.fitting.rows import Rows
from fairstakes.groups import Groups, as_groups
from fairstakes.parity.audit import audit_tally, tally
from fairstakes.ranking import rank
from fairstakes.report import document
from fairstakes.report.document import SMALLEST_CELL
from fairstakes.settings import Welfare
from fairstakes.study.reporting.contenders import Applied, contenders
from fairstakes.study.reporting.describe import figure, of_some
from fairstakes.welfare.bands import income_bands
from fairstakes.welfare.comparison import stakes_of
from fairstakes.welfare.utilities import IsoelasticUtility, LinearUtility, LogUtility, Utility
from fairstakes.welfare.weights import implied_weights

# From a payday loan against a year's income to a mortgage against a month's.
_PLAUSIBLE_LOAN_TO_INCOME = (1 / 500, 120)
_FLAT_TOP = 0.1


def median_loan_to_income(settings: Welfare, rows: Rows) -> float:
    income, loan = rows.extras["welfare.income"], _loans(settings, rows)
    if not (known := (income > 0) & (loan > 0)).any():
        raise DataError("welfare: no row has both a positive income and a positive loan. Check both values.")
    ratios, weights = loan[known] / income[known], rows.weights[known]
    ratio = float(np.quantile(ratios, 0.5, weights=weights, method="inverted_cdf"))
    if not _PLAUSIBLE_LOAN_TO_INCOME[0] <= ratio <= _PLAUSIBLE_LOAN_TO_INCOME[1]:
        raise InputError(
            f"welfare: the median loan is {ratio:.3g} times the income, so the two must be in different units. "
            f'Put them in one, as in {"income" if ratio > 1 else "loan"} = "1000 * the_column".'
        )
    return ratio


def describe_welfare(settings: Welfare, fit: Fit, rows: Rows) -> document.Welfare:
    """On `rows`, the sample of the reported rows."""
    defined = _utility(settings, rows).defined(rows.extras["welfare.income"])
    valued = rows[defined]
    if valued.shares.sum() < SMALLEST_CELL:
        raise DataError(
            "welfare: the utility is defined for fewer than 10 reported rows. Check that they have an income "
            "and a loan, lower any aversion, or remove the table."
        )
    utility, income = _utility(settings, valued), valued.extras["welfare.income"]
    gains = utility.gains(income)
    bands = as_groups(income_bands(income, sample_weight=valued.weights), at_least=1)
    applied = list(contenders(fit, rows))
    baseline = rank(applied[0].margins, rows.weights)

    def contender(rule: Applied) -> document.Contender:
        # Against a single cut-off that approves as many, so that only the change of rule is counted.
        before = baseline.top(float(rows.weights @ rule.approved))[defined]
        weights = implied_weights(
            rule.margins[defined], income, utility=utility, flat_top=_FLAT_TOP, sample_weight=valued.weights
        )

        def by(codes: Ints, names: Sequence[object]) -> list[document.Stake]:
            cells, shares = as_groups(codes, at_least=1), weights.shares(codes)
            moved, heads = (
                stakes_of(before, rule.approved[defined], cells, amounts, gains)
                for amounts in (valued.weights, valued.shares)
            )
            return [
                document.Stake(
                    name=str(names[code]),
                    people=size,
                    approval_rate=figure(moved.approval_rate_after[at], people=size),
                    gained=of_some(moved.gained[at], heads.gained[at], among=size),
                    lost=of_some(moved.lost[at], heads.lost[at], among=size),
                    utility_change=of_some(
                        moved.utility_change[at], heads.gained[at] + heads.lost[at], among=size
                    ),
                    share=figure(shares.share[at], people=size),
                    lowest=figure(shares.lowest[at], people=size),
                    highest=figure(shares.highest[at], people=size),
                )
                for at, (code, size) in enumerate(zip(np.unique(codes), heads.people, strict=True))
            ]

        return document.Contender(
            name=rule.name,
            benchmark=rule.rule is None,
            approval_rate=np.average(rule.approved, weights=rows.weights),
            effort_gap=_effort_gap(fit, rule.rule),
            lottery_share=np.average((rule.approved > 0) & (rule.approved < 1), weights=rows.weights),
            by_group=by(valued.groups, rows.names),
            by_income=by(bands.codes, bands.names),
            **_parity(fit, rows, rule.approved),
        )

    return document.Welfare(
        utility=settings.utility
        + (f", aversion {settings.aversion:g}" if settings.aversion is not None else ""),
        median_loan_to_income=median_loan_to_income(settings, fit.population.sample),
        rows=round(valued.shares.sum()),
        rows_without_utility=round(rows.shares[~defined].sum()),
        rules=[contender(rule) for rule in applied],
    )


def _parity(fit: Fit, rows: Rows, approved: Floats) -> dict[str, float | None]:
    """Accuracy, and the largest differences in rates between compared groups that have enough people."""
    binary, groups = fit.population.binary, Groups(rows.groups, rows.names)
    favourable = rows.outcome == 1
    audit = audit_tally(tally(favourable, approved, groups, rows.weights), rows.names)

    def gap(measure: str, among: Floats | float) -> float | None:
        rates = audit[measure].value[
            (fit.blocks.slots >= 0) & (rows.totals(rows.shares * among) >= SMALLEST_CELL)
        ]
        return float(np.ptp(rates)) if len(rates) > 1 else None

    correct = np.where(favourable, approved, 1 - approved)
    return {
        "accuracy": np.average(correct, weights=rows.weights) if binary else None,
        "approval_gap": gap("selection_rate", 1),
        "true_positive_gap": gap("true_positive_rate", rows.outcome) if binary else None,
        "false_positive_gap": gap("false_positive_rate", 1 - rows.outcome) if binary else None,
    }


def _effort_gap(fit: Fit, rule: Floats | None) -> float | None:
    if rule is None or not rule.any():
        return None
    return fit.chooser.at_face_value(rule[None])[0].gap


def _loans(settings: Welfare, rows: Rows) -> Floats:
    return (
        rows.extras["welfare.loan"] if isinstance(settings.loan, str) else np.full(len(rows), settings.loan)
    )


def _utility(settings: Welfare, rows: Rows) -> Utility:
    if settings.aversion is not None:
        return IsoelasticUtility(_loans(settings, rows), aversion=settings.aversion)
    return (LogUtility if settings.utility == "log" else LinearUtility)(_loans(settings, rows))
