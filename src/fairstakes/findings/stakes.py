"""The welfare part of a study: who gains under each rule, and whom each rule values."""

from collections.abc import Sequence

import numpy as np

from fairstakes.arrays import Floats, Ints
from fairstakes.assess.contenders import Applied, applied, other_classifiers
from fairstakes.errors import DataError, InputError
from fairstakes.estimate.rows import Rows
from fairstakes.findings.against_reference import FLAT_TOP
from fairstakes.findings.analysis import Analysis, figure, gains_and_losses
from fairstakes.groups import Groups, as_groups
from fairstakes.intake.fields import INCOME, LOAN
from fairstakes.intake.row_values import utility_of
from fairstakes.parity.audit import audit_tally, tally
from fairstakes.ranking import rank
from fairstakes.report import document
from fairstakes.schema import SMALLEST_CELL, too_few
from fairstakes.settings import Welfare
from fairstakes.welfare.bands import income_bands
from fairstakes.welfare.comparison import stakes_of
from fairstakes.welfare.weights import implied_weights

# From a payday loan against a year's income to a mortgage against a month's.
_PLAUSIBLE_LOAN_TO_INCOME = (1 / 500, 120)


def median_loan_to_income(rows: Rows) -> float:
    income, loan = rows.named[INCOME], rows.named[LOAN]
    if not (known := (income > 0) & (loan > 0)).any():
        raise DataError("welfare: no row has both a positive income and a positive loan. Check both values.")
    ratios, weights = loan[known] / income[known], rows.weights[known]
    ratio = float(np.quantile(ratios, 0.5, weights=weights, method="inverted_cdf"))
    if not _PLAUSIBLE_LOAN_TO_INCOME[0] <= ratio <= _PLAUSIBLE_LOAN_TO_INCOME[1]:
        raise InputError(
            f"welfare: the median loan is {ratio:.3g} times the income, so the two must be in different units. "
            f'Put them in one, as in {"income" if ratio > 1 else "loan"} = "1000 * the_column".'
        )
    return float(f"{ratio:.2g}")


def describe_welfare(settings: Welfare, analysis: Analysis) -> document.Welfare:
    """On the sample of the held-out rows, or of the fitted ones where those are too few."""
    assessor, choice, grouping = analysis.assessor, analysis.choice, analysis.census.fitted.grouping
    loan_to_income = median_loan_to_income(assessor.population.sample)
    rows = (analysis.held_out_for(grouping.splits[0]) or assessor.population).sample
    defined = utility_of(settings, rows.named[LOAN]).defined(rows.named[INCOME])
    # A group with too few such people is left out of this part, so that no total gives them away.
    codes = grouping.of_cell[0, rows.cells]
    defined &= (np.bincount(codes, rows.heads * defined) >= SMALLEST_CELL)[codes]
    if not defined.any():
        raise DataError(
            "welfare: the utility is defined for fewer than 10 people in every group. Check that they have an "
            "income and a loan, lower any aversion, or remove the table."
        )
    valued = rows[defined]
    utility, income = utility_of(settings, valued.named[LOAN]), valued.named[INCOME]
    bands = as_groups(income_bands(income, sample_weight=valued.weights), at_least=1)
    if bands.sums(valued.heads).min() < SMALLEST_CELL:
        bands = Groups(np.zeros(len(valued), dtype=np.intp), ("All incomes",))
    # A group's few other members could be found by subtraction. They are counted, in the lowest band, with no gain.
    counted = (
        defined
        | (too_few(np.bincount(codes, rows.heads * ~defined)) & (np.bincount(codes, defined) > 0))[codes]
    )
    gains, band = np.zeros(len(rows)), np.zeros(len(rows), dtype=np.intp)
    gains[defined], band[defined] = utility.gains(income), bands.codes

    rules = [
        applied(
            "Today's rule" if analysis.settings.scorecard else "Unconstrained rule",
            analysis.baseline,
            assessor,
            rows,
        )
    ]
    if choice:
        rules.append(applied("Chosen rule", choice.chosen.assessment, assessor, rows))
        rules += other_classifiers(assessor, analysis.baseline, analysis.approval_rate, rows)
    baseline = rank(rules[0].margins, rows.weights)

    def contender(rule: Applied) -> document.Contender:
        # Against a single cut-off that approves as many, so that only the change of rule is counted.
        before = baseline.top(float(rows.weights @ rule.approved))
        weights = implied_weights(
            rule.margins[defined], income, utility=utility, flat_top=FLAT_TOP, sample_weight=valued.weights
        )

        def by(codes: Ints, names: Sequence[object]) -> list[document.Stake]:
            cells, shares = as_groups(codes[counted], at_least=1), weights.shares(codes[defined])
            moved, heads = (
                stakes_of(before[counted], rule.approved[counted], cells, each[counted], gains[counted])
                for each in (rows.weights, rows.heads)
            )
            changes = gains_and_losses(moved.gained, moved.lost, (heads.gained, heads.lost))
            return [
                document.Stake(
                    name=str(names[code]),
                    people=heads.people[at],
                    approval_rate=figure(moved.approval_rate_after[at]),
                    gained=gained,
                    lost=lost,
                    utility_change=None if gained is None else figure(moved.utility_change[at]),
                    share=figure(shares.share[at]),
                    lowest=figure(shares.lowest[at]),
                    highest=figure(shares.highest[at]),
                )
                for at, (code, (gained, lost)) in enumerate(
                    zip(np.unique(codes[defined]), changes, strict=True)
                )
            ]

        return document.Contender(
            name=rule.name,
            benchmark=rule.gaps is None,
            approval_rate=np.average(rule.approved, weights=rows.weights),
            effort_gap=None
            if rule.gaps is None
            else assessor.pairs.worst(rule.gaps, analysis.clear.headline)[0],
            lottery_share=np.average((rule.approved > 0) & (rule.approved < 1), weights=rows.weights),
            by_group=by(codes, grouping.names),
            by_income=by(band, bands.names),
            **_parity(analysis, rows, Groups(codes, grouping.names), rule.approved),
        )

    without = round(rows.shares[~counted].sum())
    return document.Welfare(
        utility=settings.utility
        + (f", aversion {settings.aversion:g}" if settings.aversion is not None else ""),
        median_loan_to_income=loan_to_income,
        rows=round(rows.shares[counted].sum()),
        rows_without_utility=without,
        rules=[contender(rule) for rule in rules],
    )


def _parity(analysis: Analysis, rows: Rows, groups: Groups, approved: Floats) -> dict[str, float | None]:
    """Accuracy, and the largest differences in rates between compared groups that have enough people."""
    population, favourable = analysis.assessor.population, rows.outcome == 1
    audit = audit_tally(tally(favourable, approved, groups, rows.weights), groups.names)
    compared = population.grouping.splits[0].compared

    def gap(measure: str, among: Floats | float) -> float | None:
        rates = audit[measure].value[compared][groups.sums(rows.heads * among)[compared] >= SMALLEST_CELL]
        return float(np.ptp(rates)) if len(rates) > 1 else None

    correct = np.where(favourable, approved, 1 - approved)
    return {
        "accuracy": np.average(correct, weights=rows.weights) if population.binary else None,
        "approval_gap": gap("selection_rate", 1),
        "true_positive_gap": gap("true_positive_rate", rows.outcome) if population.binary else None,
        "false_positive_gap": gap("false_positive_rate", 1 - rows.outcome) if population.binary else None,
    }
