"""What a study must leave out, so that no figure that it publishes gives away fewer than ten people."""

from dataclasses import replace
from typing import Any

import numpy as np

from fairstakes.arrays import Bools, Floats
from fairstakes.errors import DataError
from fairstakes.estimate.population import Grouping
from fairstakes.estimate.rows import Rows
from fairstakes.estimate.variables import Variable
from fairstakes.intake.tally import Tally
from fairstakes.rule.terms import Linear
from fairstakes.schema import SMALLEST_CELL, too_few
from fairstakes.settings import Feature, names_and_labels
from fairstakes.table.labels import fold

SINGLED_OUT = "too few fitted people share their groups"


def singled_out(grouping: Grouping, people: Floats) -> Bools:
    """The cells of too few people whose figures follow from the groups' figures.

    Splits at the ages of 62 and 63, say, give away those who are 62. Such a cell's indicator is a combination of the
    groups' indicators, so its leverage is 1.
    """
    kinds, kind = np.unique(grouping.of_cell, axis=1, return_inverse=True)
    members = np.zeros((len(grouping.names), kinds.shape[1]))
    heads = np.bincount(kind, people)
    np.put_along_axis(members, kinds, heads[None] > 0, axis=0)
    leverage = (np.linalg.pinv(members @ members.T, rcond=1e-10, hermitian=True) @ members * members).sum(
        axis=0
    )
    exposed = (leverage > 1 - 1e-6) & too_few(heads)
    return np.asarray(exposed[kind] | too_few(grouping.by_group(people))[grouping.of_cell].any(axis=0))


def dominated(grouping: Grouping, weights: Floats, heaviest: Floats) -> Bools:
    """The groups in which one person has most of the weight, from each cell's weight and its heaviest person's."""
    most = np.zeros(len(grouping.names))
    for groups in grouping.of_cell:
        np.maximum.at(most, groups, heaviest)
    return most > grouping.by_group(weights) / 2


def check_compared(grouping: Grouping, dominated_groups: Bools) -> None:
    for split in grouping.splits:
        for group in split.compared:
            if dominated_groups[group]:
                raise DataError(
                    f"One person has most of the weight of {grouping.names[group]!r} in {split.name}, so its figures "
                    'would be theirs. Cap the weights, as in weight = "least(w, 100)", or raise groups.min_size.'
                )


def with_common_labels(name: str, feature: Feature, tally: Tally, sample: Rows, most_rows: float) -> Feature:
    """A label that no row of the table holds gives no one away, and stays."""
    if not (listed := feature.categories):
        return feature
    heads = np.bincount(np.fmin(sample.named[name], len(listed)).astype(np.intp), sample.heads, len(listed))
    rows = tally.labels[name]
    kept = [
        label
        for label, people in zip(listed, heads, strict=False)
        if (name, fold(label)) not in tally.listed_labels
        or max(rows[fold(label)] / most_rows, people) > SMALLEST_CELL - 0.5
    ]
    return feature if kept == listed else feature.model_copy(update={"categories": kept})


def without_emptied(features: dict[str, Feature]) -> dict[str, Feature]:
    """The features less any category that has no label left, and less the causes that are gone."""
    kept = {name: feature for name, feature in features.items() if feature.categories != []}
    if not kept:
        raise DataError(
            "features: fewer than ten people hold each of the labels listed, so there is nothing to score."
        )
    known = names_and_labels(kept)

    def remaining(causes: Any) -> Any:
        names = [cause for cause in causes if cause in known]
        return {name: causes[name] for name in names} if isinstance(causes, dict) else names

    for name, feature in kept.items():
        believed = {group: remaining(causes) for group, causes in feature.believed_causes.items()}
        causes = {"caused_by": remaining(feature.caused_by), "believed_causes": believed}
        kept[name] = feature.model_copy(
            update={key: own for key, own in causes.items() if getattr(feature, key)}
        )
    return kept


def new_positions(feature: Feature, kept: Feature) -> Floats:
    """Where each of a category's labels, and then any other, lies among those that are kept."""
    labels = kept.categories or []
    positions = {label: at for at, label in enumerate(labels)}
    return np.array(
        [*(positions.get(label, len(labels)) for label in feature.categories or ()), len(labels)], float
    )


def constant_if_rare(variable: Variable, sample: Rows) -> Variable:
    """A number on which too few people differ from the rest is held constant, or its points would be theirs."""
    term, values = variable.term, sample.named[variable.name]
    if not isinstance(term, Linear):
        return variable
    values = term.clipped(values)[ordinary := term.cells(values) == 0]
    if not len(values):
        return variable
    usual = float(np.partition(values, len(values) // 2)[len(values) // 2])
    if not too_few(sample.heads[ordinary] @ (values != usual)):
        return variable
    return replace(variable, term=term.model_copy(update={"clip": [usual, usual], "centre": usual}))
