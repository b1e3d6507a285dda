"""From feature definitions to numbers. Fitting and scoring both come through here, so they cannot differ."""

from collections.abc import Mapping

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.schema import Section
from fairstakes.table.labels import fold
from fairstakes.table.request import Batch, Field


class Definition(Section):
    value: str | None = None
    categories: list[str] | None = None
    clip: list[float] | None = None
    fill: float | None = None


Definitions = Mapping[str, Definition]


def column_names(name: str, definition: Definition) -> list[str]:
    """A feature is one column of the matrix, or one for each of its categories."""
    return [f"{name} = {label}" for label in definition.categories] if definition.categories else [name]


def owners(definitions: Definitions) -> list[str]:
    """For each column of the matrix, the feature that it belongs to."""
    return [name for name, definition in definitions.items() for _ in column_names(name, definition)]


def feature_fields(definitions: Definitions) -> dict[str, Field]:
    return {
        f"features.{name}": Field(
            definition.value or name,
            "label" if definition.categories else "number",
            f"features.{name}.value" if definition.value else f"features.{name}",
        )
        for name, definition in definitions.items()
    }


def feature_matrix(definitions: Definitions, batch: Batch) -> Floats:
    """(columns, rows), with NaN for each blank that no number fills."""
    matrix = np.empty((len(owners(definitions)), batch.size))
    rows = iter(matrix)
    for name, definition in definitions.items():
        cells = batch.columns[f"features.{name}"]
        fill = definition.fill if isinstance(definition.fill, float) else np.nan
        if definition.categories:
            labels = [fold(label) for label in cells.names]
            for category in map(fold, definition.categories):
                np.array([*(label == category for label in labels), fill]).take(cells.codes, out=next(rows))
            continue
        values = next(rows)
        values[:] = cells
        if definition.clip:
            np.clip(values, *definition.clip, out=values)
        if not np.isnan(fill):
            values[np.isnan(values)] = fill
    return matrix
