"""The first pass: read the table once, count it, sample it, and make its rows ready for later passes."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.errors import InputError
from fairstakes.fitting.estimate import Population
from fairstakes.fitting.passes import Batches, Cluster, Local, Prepared, Spool, in_threads, on_cluster
from fairstakes.fitting.plan import check_size
from fairstakes.fitting.rows import Rows, Sample, batch_size
from fairstakes.settings import Settings
from fairstakes.study.features import owners
from fairstakes.study.intake.checks import check_usable, labels_of
from fairstakes.study.intake.encoding import Encoded, Tally, encode
from fairstakes.study.intake.membership import GroupKey, GroupNames
from fairstakes.table.labels import fold
from fairstakes.table.opening import Part, Table

Progress = Callable[[str], None]


@dataclass(frozen=True)
class Census:
    tally: Tally
    names: GroupNames
    medians: dict[str, float]
    fitted: Population
    # The held-out rows, or the fitted ones when none is held out.
    reported: Population

    @property
    def fingerprint(self) -> str:
        sizes = sorted((cell, round(amounts[0], 3)) for cell, amounts in self.tally.amounts.items())
        people = [(cell, float(size)) for cell, size in sizes]
        return hashlib.sha256(repr((self.tally.checksum % 2**64, people)).encode()).hexdigest()[:16]


class _Count:
    """The summary of the first pass: all that travels back from a worker."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.tally = settings, Tally()
        self.samples = [Sample(len(owners(settings.features))) for _ in ("fitted", "held out")]

    def add(self, encoded: Encoded) -> None:
        self._tally(encoded.tally)
        for sample, rows in zip(self.samples, (encoded.fitted, encoded.held_out), strict=True):
            sample.add(rows)

    def merge(self, other: "_Count") -> None:
        self._tally(other.tally)
        for sample, theirs in zip(self.samples, other.samples, strict=True):
            sample.merge(theirs)

    def _tally(self, tally: Tally) -> None:
        self.tally.add(tally)
        check_size(1, len({key for _, key in self.tally.amounts}))
        outcome = self.settings.outcome
        if not outcome.unfavourable and len({fold(label) for label in self.tally.outcomes}) > 2:
            raise InputError(
                f"outcome: {outcome.value} has more than two labels ({labels_of(self.tally)}). List the bad "
                "ones in outcome.unfavourable; rows with any other label are then left out."
            )


def take_census(
    settings: Settings, table: Table, client: Any, progress: Progress, cleanup: ExitStack
) -> Census:
    count = _Count(settings)
    parts = list(enumerate(table.parts))
    sides: list[Batches]
    if client is None:
        spools = [cleanup.enter_context(closing(Spool())) for _ in count.samples]
        for index, part in parts:
            for encoded in in_threads(partial(encode, settings, index, part.name), _batches(settings, part)):
                count.add(encoded)
                spools[0].append(encoded.fitted)
                spools[1].append(encoded.held_out)
                progress(f"Reading {part.name}: {count.tally.read:,} rows")
        sides = [Local(spool) for spool in spools]
    else:
        for counted in on_cluster(client, partial(_count_part, settings), parts):
            count.merge(counted)
            progress(f"Reading on the cluster: {count.tally.read:,} rows")
        sides = [
            Cluster(client, [partial(_read_side, settings, part, side) for part in parts])
            for side in ("fitted", "held_out")
        ]

    tally = count.tally
    check_usable(settings, tally, ", ".join(part.name for part in table.parts[:3]))
    names = GroupNames(list({key for _, key in tally.amounts}), tally.spellings)
    samples = [sample.rows() for sample in count.samples]
    if settings.data.id and len(np.unique(samples[0].keys)) < min(64, tally.fitted / 2):
        raise InputError(
            f"data.id: {settings.data.id} has few distinct values. Give a column that names a person."
        )
    medians = _medians(settings, samples[0])
    fills = {at: medians[name] for at, name in enumerate(owners(settings.features)) if name in medians}
    prepare = partial(_prepare, names.by_key, fills)

    def population(held: bool) -> Population:
        sizes, weights, outcomes = np.transpose(
            [tally.amounts.get((held, key), np.zeros(3)) for key in names.by_key]
        )
        batches, whole = Prepared(sides[held], prepare), count.samples[held].whole
        binary = settings.outcome.favourable is not None
        return Population(
            batches, prepare(samples[held]), whole, sizes, weights, binary, outcomes.sum() / weights.sum()
        )

    fitted = population(held=False)
    return Census(tally, names, medians, fitted, population(held=True) if tally.held_out else fitted)


def _batches(settings: Settings, part: Part) -> Iterator[Any]:
    return part.batches(batch_size(len(owners(settings.features))))


def _encoded(settings: Settings, index: int, part: Part) -> Iterator[Encoded]:
    return (encode(settings, index, part.name, batch) for batch in _batches(settings, part))


def _count_part(settings: Settings, numbered: tuple[int, Part]) -> _Count:
    count = _Count(settings)
    for encoded in _encoded(settings, *numbered):
        count.add(encoded)
    return count


def _read_side(settings: Settings, numbered: tuple[int, Part], side: str) -> Iterator[Rows]:
    return (getattr(encoded, side) for encoded in _encoded(settings, *numbered))


def _prepare(names: dict[GroupKey, str], fills: dict[int, float], rows: Rows) -> Rows:
    for at, median in fills.items():
        rows.features[at, np.isnan(rows.features[at])] = median
    return replace(rows.among(tuple(names)), names=tuple(names.values()))


def _medians(settings: Settings, sample: Rows) -> dict[str, float]:
    medians = {}
    for name, values in zip(owners(settings.features), sample.features, strict=True):
        if settings.features[name].fill == "median":
            if not (known := ~np.isnan(values)).any():
                raise InputError(
                    f"features.{name} is blank in every fitted row, so it has no median. Leave it out."
                )
            medians[name] = _weighted_median(values[known], sample.weights[known])
    return medians


def _weighted_median(values: Floats, weights: Floats) -> float:
    # Both sides of the middle, so that whole-number weights give the median of the repeated rows.
    middles = np.quantile(values, [0.5 - 1e-12, 0.5 + 1e-12], weights=weights, method="inverted_cdf")
    return float(middles.mean())
