"""What the first pass can show to be wrong with a study: its labels, its ids, its weights or too few rows."""

import difflib
from collections import Counter
from collections.abc import Iterable

import numpy as np

from fairstakes.assess.lineup import WORTH
from fairstakes.errors import DataError, InputError
from fairstakes.estimate.rows import Rows
from fairstakes.intake.tally import Tally
from fairstakes.settings import Settings
from fairstakes.table.labels import fold

# An id is a placeholder if it has this share of the rows, and this many times the rows of a typical id.
_PLACEHOLDER_SHARE, _PLACEHOLDER_MULTIPLE = 0.02, 30


def check_usable(settings: Settings, tally: Tally, source: str) -> None:
    outcome = settings.outcome
    favourable = {fold(label) for label in (outcome and outcome.favourable) or ()}
    if (
        outcome
        and favourable
        and tally.outcomes
        and not favourable & {fold(label) for label in tally.outcomes}
    ):
        raise InputError(
            f"outcome.favourable: no row of {source} has {outcome.favourable}. "
            f"The labels of {outcome.value} are {labels_of(tally)}: list the good ones."
        )
    if outcome:
        _check_spelt("outcome", [*(outcome.favourable or ()), *(outcome.unfavourable or ())], tally.outcomes)
    for split, groups in enumerate(settings.splits):
        _check_spelt("groups.unknown", groups.unknown, [label for _, label in tally.spellings[split]])
    for name, labels in tally.labels.items():
        _check_spelt(f"features.{name}.categories", settings.features[name].categories or [], +labels)
    held_out = tally.rows(held_out=True)
    if not tally.rows(held_out=False):
        reasons: Counter[str] = Counter()
        for (reason, split, _), rows in tally.left_out.items():
            reasons[reason] += rows * (split == 0)
        reasons["held out by data.holdout"] = held_out
        why = "".join(f"; {rows:,}: {reason}" for reason, rows in reasons.items() if rows)
        raise DataError(f"{source}: no row is left to fit. {tally.read:,} were read{why}.")
    if isinstance(settings.data.holdout, str) and not held_out:
        raise InputError(
            f"data.holdout: no row of {source} meets the condition. Correct it, or write 0 for none."
        )
    _, weight, good = np.sum([amounts for (held, _), amounts in tally.amounts.items() if not held], axis=0)
    if favourable and not 0 < good < weight:
        raise DataError(
            f"{source}: {'every' if good else 'no'} fitted row has a favourable outcome, and a rule is learnt "
            f"from both kinds. The labels are {labels_of(tally)}: check the [outcome] table and data.where."
        )


def check_ids(value: str, tally: Tally, sample: Rows) -> None:
    """An id must name a person, since its rows are held out and resampled together."""
    rows_of_each = np.bincount(sample.people, sample.shares)
    if len(rows_of_each) < min(64, tally.rows(held_out=False) / 2):
        raise InputError(f"data.id: {value} has few distinct values. Give a column that names a person.")
    for text, rows in tally.common_ids.most_common(1):
        if rows > max(_PLACEHOLDER_SHARE * tally.read, _PLACEHOLDER_MULTIPLE * np.median(rows_of_each)):
            quoted = text.replace("'", "''")
            raise DataError(
                f"data.id: {text!r} is the id of {rows:,} rows, so it is a placeholder and not a person. Give those "
                f"rows no id, as in id = \"nullif({value}, '{quoted}')\", or leave them out with data.where."
            )


def check_someone_is_valued(sample: Rows) -> None:
    if WORTH in sample.named and not sample.named[WORTH].any():
        raise DataError(
            "welfare: an approval is worth nothing to anyone. Check the weights, and any income and loan."
        )


def check_not_counts(value: str, sample: Rows, features: int) -> None:
    """A table of counts has whole weights, and one row for each outcome of each combination of values."""
    weights = sample.weights
    if (weights != np.round(weights)).any() or not np.ptp(weights) or weights.mean() < 3:
        return
    described = np.nan_to_num(
        np.vstack([sample.values[:features], sample.cells, sample.outcome]), nan=np.inf
    ).T
    kinds, kinds_with_outcome = (len(np.unique(each, axis=0)) for each in (described[:, :-1], described))
    if kinds_with_outcome == len(sample) and kinds < 0.9 * len(sample):
        raise DataError(
            f"data.weight: this is a table of counts, in which a row stands for many people. Write count = "
            f'"{value}" in place of weight, which is for a sampling weight on one person.'
        )


def labels_of(tally: Tally) -> str:
    more = ", …" if len(tally.outcomes) > 10 else ""
    return ", ".join(repr(label) for label, _ in tally.outcomes.most_common(10)) + more


def _check_spelt(setting: str, listed: list[str], seen: Iterable[str]) -> None:
    """A label that no row has is harmless, unless it is a slip for one that is then not listed."""
    spellings, keys = {fold(label): label for label in seen}, set(map(fold, listed))
    unlisted = sorted(spellings.keys() - keys)
    for label in listed:
        if fold(label) not in spellings and (
            close := difflib.get_close_matches(fold(label), unlisted, 1, 0.85)
        ):
            raise InputError(
                f"{setting}: no row has {label!r}, but some have {spellings[close[0]]!r}. Correct it, or remove it."
            )
