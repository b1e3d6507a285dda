"""What the first pass can show to be wrong with a study: its labels, or that too few rows are left."""

import difflib
from collections.abc import Iterable

import numpy as np

from fairstakes.errors import DataError, InputError
from fairstakes.settings import Settings
from fairstakes.study.intake.encoding import Tally
from fairstakes.table.labels import fold


def check_usable(settings: Settings, tally: Tally, source: str) -> None:
    favourable = {fold(label) for label in settings.outcome.favourable or ()}
    if favourable and tally.outcomes and not favourable & {fold(label) for label in tally.outcomes}:
        raise InputError(
            f"outcome.favourable: no row of {source} has {settings.outcome.favourable}. "
            f"The labels of {settings.outcome.value} are {labels_of(tally)}: list the good ones."
        )
    outcome = settings.outcome
    _check_spelt("outcome", [*(outcome.favourable or ()), *(outcome.unfavourable or ())], tally.outcomes)
    _check_spelt("groups.unknown", settings.groups.unknown, [label for _, label in tally.spellings])
    for name, labels in tally.labels.items():
        _check_spelt(f"features.{name}.categories", settings.features[name].categories or [], labels)
    if not tally.fitted:
        reasons = {reason: 0 for reason, _ in tally.left_out} | {"held out by data.holdout": tally.held_out}
        for (reason, _), rows in tally.left_out.items():
            reasons[reason] += rows
        why = "".join(f"; {rows:,}: {reason}" for reason, rows in reasons.items() if rows)
        raise DataError(f"{source}: no row is left to fit. {tally.read:,} were read{why}.")
    if isinstance(settings.data.holdout, str) and not tally.held_out:
        raise InputError(
            f"data.holdout: no row of {source} meets the condition. Mend it, or write 0 for none."
        )
    _, weight, good = np.sum([amounts for (held, _), amounts in tally.amounts.items() if not held], axis=0)
    if favourable and not 0 < good < weight:
        raise DataError(
            f"{source}: {'every' if good else 'no'} fitted row has a favourable outcome, and a rule is learnt "
            f"from both kinds. The labels are {labels_of(tally)}: check the [outcome] table and data.where."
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
