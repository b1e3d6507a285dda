"""A batch's outcome, and each column that a study carries, as floats."""

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.assess.lineup import DECISION, PROFIT, WORTH
from fairstakes.intake.fields import INCOME, LOAN, Layout
from fairstakes.intake.tally import Tally
from fairstakes.rule.model import TODAY
from fairstakes.rule.reading import field_key
from fairstakes.rule.terms import label_positions
from fairstakes.settings import Settings, Welfare
from fairstakes.table.labels import fold
from fairstakes.table.request import Batch
from fairstakes.welfare.utilities import IsoelasticUtility, LinearUtility, LogUtility, Utility


def outcome_of(settings: Settings, batch: Batch, tally: Tally) -> Floats:
    """1 for favourable and 0 for unfavourable, or the number itself; NaN where it is neither."""
    if not (outcome := settings.outcome):
        return np.full(batch.size, np.nan)
    cells = batch.columns["outcome.value"]
    if outcome.favourable is None:
        return np.asarray(cells)
    counts = np.bincount(cells.codes[batch.kept] + 1, minlength=len(cells.names) + 1)[1:]
    for label, count in zip(cells.names, counts.tolist(), strict=True):
        tally.outcomes[label] += count
    values = {fold(label): 0.0 for label in outcome.unfavourable or ()}
    values |= {fold(label): 1.0 for label in outcome.favourable}
    otherwise = np.nan if outcome.unfavourable else 0.0
    by_code = np.array([*(values.get(fold(label), otherwise) for label in cells.names), np.nan])
    return np.asarray(by_code[cells.codes])


def values_of(layout: Layout, batch: Batch, outcome: Floats) -> dict[str, Floats]:
    """Each of the layout's columns, in its order."""
    settings, given = layout.settings, batch.columns
    values = {each.column: batch.inputs[name] for name, each in layout.inputs.items()}
    for name, feature in settings.features.items():
        column = given[field_key(name)]
        values[name] = label_positions(feature.categories, column) if feature.categories else column
    if TODAY in layout.columns:
        values[TODAY] = given[field_key(TODAY)]
    if DECISION in layout.columns:
        values[DECISION] = given[DECISION].astype(float)
    if profit := settings.decision.profit:
        good, bad = (given.get(f"{PROFIT}.{key}", amount) for key, amount in profit)
        values[PROFIT] = np.where(outcome > 0, good, bad).astype(float)
    if welfare := settings.welfare:
        values[WORTH] = given.get(WORTH, np.ones(batch.size))
        if welfare.income:
            values[INCOME], values[LOAN] = (
                given[INCOME],
                np.broadcast_to(given.get(LOAN, welfare.loan), batch.size).astype(float),
            )
        if welfare.income and WORTH in layout.columns:
            # Where the utility is undefined, an approval counts for nothing.
            defined, gains = utility_of(welfare, values[LOAN]).defined(values[INCOME]), np.zeros(batch.size)
            if defined.any():
                gains[defined] = utility_of(welfare, values[LOAN][defined]).gains(values[INCOME][defined])
            values[WORTH] = values[WORTH] * gains
    return {column: values[column] for column in layout.columns}


def utility_of(welfare: Welfare, loans: Floats) -> Utility:
    if welfare.aversion is not None:
        return IsoelasticUtility(loans, aversion=welfare.aversion)
    return (LogUtility if welfare.utility == "log" else LinearUtility)(loans)
