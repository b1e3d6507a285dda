"""The gate through which callers' groups and outcome labels enter the package, and tables by group."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fairstakes.arrays import Bools, Floats, Ints, unwrapped
from fairstakes.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

# What a missing value becomes when NumPy or pandas turns its column into text. "None" can be a real label.
MISSING_AS_TEXT = frozenset({"nan", "<NA>", "NaT", b"nan"})


@dataclass(frozen=True)
class Groups:
    """Each row's group, as a position in `names`. Crossed groups are named by tuples."""

    codes: Ints
    names: tuple[Hashable, ...]

    def sums(self, values: Floats) -> Floats:
        """Each group's total of a value for each row."""
        return np.asarray(np.bincount(self.codes, values, len(self.names)), dtype=np.float64)

    def members(self) -> list[Ints]:
        """Each group's rows, in their order."""
        # NumPy sorts one- and two-byte integers in linear time.
        order = self.codes.astype(np.min_scalar_type(len(self.names))).argsort(kind="stable")
        ends = np.bincount(self.codes, minlength=len(self.names)).cumsum().tolist()
        return [order[start:end] for start, end in pairwise([0, *ends])]

    def codes_among(self, known: tuple[Hashable, ...]) -> Ints:
        """The same rows, as positions among the groups that were seen in fitting."""
        positions = {name: position for position, name in enumerate(known)}
        if unseen := [name for name in self.names if name not in positions]:
            raise InputError(f"The groups {unseen} were not seen in fitting, which saw {list(known)}.")
        return np.array([positions[name] for name in self.names], dtype=np.intp)[self.codes]


def as_groups(sensitive_features: Any, *, at_least: int = 2, name: str = "sensitive_features") -> Groups:
    """Groups from one column of labels, or from several columns crossed."""
    if sensitive_features is None:
        raise InputError(f"{name} is missing. Pass each row's group.")
    table = unwrapped(sensitive_features)
    columns = [table]
    if table.ndim == 2 and table.shape[1]:
        columns = [getattr(table, "iloc", table)[:, k] for k in range(table.shape[1])]
    codes, names = _factorise(columns[0], name)
    if len(columns) > 1:
        crossed: list[tuple[Hashable, ...]] = [(label,) for label in names]
        for column in columns[1:]:
            inner, labels = _factorise(column, name)
            codes, pairs = _factorise(codes * len(labels) + inner, name)
            crossed = [(*crossed[pair // len(labels)], labels[pair % len(labels)]) for pair in pairs]
        names = list(crossed)
    if len(names) < at_least:
        raise InputError(f"{name} holds only {names}. Fairness compares at least two groups.")
    return Groups(codes, tuple(names))


def group_frame(names: Sequence[Hashable], columns: Mapping[str, ArrayLike]) -> "pd.DataFrame":
    """A table with a row for each group. Crossed groups get a level for each of their columns."""
    import pandas as pd

    index = pd.Index(list(names))
    return pd.DataFrame(dict(columns), index=index.rename("group") if index.nlevels == 1 else index)


def as_text(frame: "pd.DataFrame") -> str:
    """A table for a `repr`, in four digits or whole numbers."""
    return frame.to_string(
        float_format=lambda value: f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    )


@dataclass(frozen=True)
class Labels:
    """A two-valued outcome: who has the favourable label, and both labels as given, unfavourable first."""

    favourable: Bools
    classes: NDArray[Any]


def as_labels(y: Any, pos_label: Hashable | None, name: str = "y", *, at_least: int = 2) -> Labels:
    """Two labels. Only for 0/1, ±1 and booleans may `pos_label` be left out.

    With `at_least=1` either may be absent; an absent unfavourable label is then left out of `classes`.
    """
    codes, labels = _factorise(y, name)
    pos_label = plain_label(pos_label)
    if not at_least <= len(labels) <= 2:
        found = "one class" if len(labels) == 1 else f"{len(labels)} classes"
        raise InputError(f"{name} holds {found}. Only binary classification is supported: give two labels.")
    if pos_label is None:
        if not (set(labels) <= {0, 1} or set(labels) <= {-1, 1}):
            raise InputError(f"{name} holds the labels {labels}. Say which is favourable with pos_label=.")
        pos_label = 1
    if pos_label not in labels:
        if len(labels) == 2:
            raise InputError(f"pos_label={pos_label!r} is not one of the labels in {name}, {labels}.")
        labels.append(pos_label)
    position = labels.index(pos_label)
    labels.append(labels.pop(position))
    # Without dtype=object, NumPy would turn the labels 0 and "yes" into "0" and "yes".
    alike = len(set(map(type, labels))) == 1 and np.ndim(labels[0]) == 0
    return Labels(codes == position, np.array(labels) if alike else np.fromiter(labels, dtype=object))


def as_labels_among(y: Any, classes: NDArray[Any], name: str = "y") -> Bools:
    """Who has the favourable label, which is the last of the known classes."""
    codes, labels = _factorise(y, name)
    known = classes.tolist()
    if unknown := [label for label in labels if label not in known]:
        raise InputError(f"{name} holds {unknown[:5]}, but the outcome's labels are {known}.")
    return np.array([label == known[-1] for label in labels], dtype=bool)[codes]


def plain_label(label: Any) -> Any:
    """A label with any NumPy scalar in it turned into the Python value that it stands for."""
    if isinstance(label, tuple):
        return tuple(map(plain_label, label))
    if isinstance(label, np.datetime64):
        # In nanoseconds, `item` would give a whole number.
        return label.astype("datetime64[us]").item()
    return label.item() if isinstance(label, np.generic) else label


def _factorise(column: Any, name: str) -> tuple[Ints, list[Any]]:
    """The distinct labels in order, and each row's position among them."""
    column = unwrapped(column)
    if column.ndim != 1:
        raise InputError(f"{name} must be one column, but has shape {column.shape}.")
    kind = column.dtype.kind if isinstance(column.dtype, np.dtype) and len(column) else "O"
    if kind in "biu":
        column = np.asarray(column)
        least, most = int(column.min()), int(column.max())
        if most - least < 2**16 and most < 2**63:
            offsets = np.subtract(column, least, dtype=np.intp, casting="unsafe")
            seen = np.bincount(offsets) > 0 if most - least > 1 else np.ones(most - least + 1, dtype=bool)
            codes = offsets if seen.all() else (np.cumsum(seen) - 1)[offsets]
            return codes, (np.flatnonzero(seen) + least).astype(column.dtype).tolist()
    codes, labels = (
        _factorise_text(np.ascontiguousarray(column)) if kind in "SU" else _factorise_any(column, name)
    )
    blanks = [k for k, label in enumerate(labels) if _is_missing(label)]
    if (missing := np.isin(codes, [-1, *blanks]) if blanks else codes < 0).any():
        raise InputError(
            f"{name} is missing in {missing.sum()} rows, first at position {missing.argmax()}. "
            "Drop those rows, or give them a label of their own, such as 'unknown'."
        )
    return codes, labels


def _is_missing(label: Any) -> bool:
    if not isinstance(label, tuple):
        return label in MISSING_AS_TEXT
    import pandas as pd

    return any(_is_missing(part) or pd.isna(part) for part in label)


def _factorise_text(column: NDArray[Any]) -> tuple[Ints, list[Any]]:
    import pyarrow as pa

    # Hashing the bytes in place is several times faster than making a Python string of each row.
    rows = pa.Array.from_buffers(pa.binary(column.itemsize), len(column), [None, pa.py_buffer(column)])
    encoded = rows.dictionary_encode()
    found = np.frombuffer(encoded.dictionary.buffers()[1], column.dtype, len(encoded.dictionary))
    labels, positions = np.unique(found, return_inverse=True)
    return positions[np.asarray(encoded.indices)], labels.tolist()


def _factorise_any(column: Any, name: str) -> tuple[Ints, list[Any]]:
    import pandas as pd

    try:
        codes, found = pd.factorize(column, sort=True)
    except TypeError as error:
        raise InputError(f"{name} must hold one plain label in each row: {error}.") from None
    return codes, [plain_label(label) for label in found]
