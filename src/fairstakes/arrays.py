"""The gate through which callers' arrays, labels, groups and weights enter the package."""

from collections.abc import Hashable, Sized
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fairstakes.errors import InputError

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]


def as_floats(values: ArrayLike, name: str, shape: tuple[int | None, ...]) -> Floats:
    """Finite floats of the given shape, in which `None` stands for any length."""
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers: {error}.") from None
    if array.ndim != len(shape) or any(
        wanted not in (None, found) for wanted, found in zip(shape, array.shape, strict=True)
    ):
        wanted = str(shape).replace("None", "any")
        raise InputError(f"{name} has shape {array.shape}, but must have shape {wanted}.")
    if not np.isfinite(array).all():
        raise InputError(f"{name} holds NaN or infinity. Remove or fill those values.")
    return array


def as_weights(sample_weight: ArrayLike | None, rows: int) -> Floats:
    if sample_weight is None:
        return np.ones(rows)
    weights = as_floats(sample_weight, "sample_weight", (rows,))
    if (weights < 0).any():
        raise InputError("sample_weight holds a negative weight. Weights count rows, so each is 0 or more.")
    if not weights.any():
        raise InputError("sample_weight is zero for every row. At least one weight must be positive.")
    return weights


def check_aligned(**inputs: object) -> None:
    """Refuse row-wise inputs of different lengths, and pandas inputs whose indexes differ."""
    lengths = {name: len(value) for name, value in inputs.items() if isinstance(value, Sized)}
    if len(set(lengths.values())) > 1:
        found = ", ".join(f"{name} has {length}" for name, length in lengths.items())
        raise InputError(f"The inputs have inconsistent numbers of rows: {found}.")
    indexes: dict[str, Any] = {name: getattr(value, "index", None) for name, value in inputs.items()}
    indexed = [name for name, index in indexes.items() if hasattr(index, "equals")]
    for name in indexed[1:]:
        if not indexes[name].equals(indexes[indexed[0]]):
            raise InputError(
                f"{indexed[0]} and {name} have different pandas indexes, so their rows may not match. "
                "Align them with reindex, or pass arrays to match them by position."
            )


@dataclass(frozen=True)
class Groups:
    """Each row's group, as a position in `names`. Crossed groups are named by tuples."""

    codes: Ints
    names: tuple[Hashable, ...]

    def codes_among(self, known: tuple[Hashable, ...]) -> Ints:
        """The same rows, as positions among the groups that were seen in fitting."""
        if unseen := [name for name in self.names if name not in known]:
            raise InputError(f"The groups {unseen} were not seen in fitting, which saw {list(known)}.")
        return np.array([known.index(name) for name in self.names], dtype=np.intp)[self.codes]


def as_groups(sensitive_features: Any, *, at_least: int = 2) -> Groups:
    """Groups from one column of labels, or from several columns crossed."""
    import pandas as pd

    if sensitive_features is None:
        raise InputError("sensitive_features is missing. Pass each row's group.")
    # A list goes through objects, or NumPy would turn a NaN among strings into the group "nan".
    as_objects = isinstance(sensitive_features, list | tuple)
    if not isinstance(sensitive_features, pd.Series | pd.DataFrame):
        sensitive_features = np.asarray(sensitive_features, dtype=object if as_objects else None)
    columns = [
        _factorise(column, "sensitive_features") for _, column in pd.DataFrame(sensitive_features).items()
    ]
    codes, names = columns[0]
    if len(columns) > 1:
        seen, codes = np.unique(np.column_stack([c for c, _ in columns]), axis=0, return_inverse=True)
        names = [tuple(labels[i] for i, (_, labels) in zip(row, columns, strict=True)) for row in seen]
    if len(names) < at_least:
        raise InputError(f"sensitive_features holds only {names}. Fairness compares at least two groups.")
    return Groups(codes, tuple(names))


@dataclass(frozen=True)
class Labels:
    """A two-valued outcome: who has the favourable label, and both labels as given, unfavourable first."""

    favourable: Bools
    classes: NDArray[Any]


def as_labels(y: Any, pos_label: Hashable | None, name: str = "y") -> Labels:
    """Two labels. Only for 0/1, ±1 and booleans may `pos_label` be left out."""
    codes, labels = _factorise(y, name)
    if len(labels) != 2:
        found = "one class" if len(labels) == 1 else f"{len(labels)} classes"
        raise InputError(f"{name} holds {found}. Only binary classification is supported: give two labels.")
    if pos_label is None:
        if labels not in ([0, 1], [-1, 1]):
            raise InputError(f"{name} holds the labels {labels}. Say which is favourable with pos_label=.")
        pos_label = 1
    if pos_label not in labels:
        raise InputError(f"pos_label={pos_label!r} is not one of the labels in {name}, {labels}.")
    position = labels.index(pos_label)
    return Labels(codes == position, np.array([labels[1 - position], labels[position]]))


def _factorise(column: Any, name: str) -> tuple[Ints, list[Hashable]]:
    import pandas as pd

    if np.ndim(column) != 1:
        raise InputError(f"{name} must be one column, but has shape {np.shape(column)}.")
    codes, labels = pd.factorize(pd.Series(column), sort=True)
    if (missing := np.flatnonzero(codes < 0)).size:
        raise InputError(
            f"{name} is missing in {missing.size} rows, first at position {missing[0]}. "
            "Drop those rows, or give them a label of their own."
        )
    return codes, labels.tolist()
