"""The gate through which callers' numbers and weights enter the package."""

from collections.abc import Sized
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fairstakes.errors import InputError

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]


def as_floats(values: ArrayLike, name: str, shape: tuple[int | None, ...], *, finite: bool = True) -> Floats:
    """Finite floats of the given shape, in which `None` stands for any length."""
    if hasattr(values, "toarray"):
        raise InputError(f"{name} is sparse, and sparse input is not supported. Pass {name}.toarray().")
    try:
        array = np.asarray(unwrapped(values) if np.ma.isMaskedArray(values) else values)
        if array.dtype.kind in "cmM":
            raise TypeError(
                "Complex data not supported" if array.dtype.kind == "c" else "it holds dates or times"
            )
        array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers: {error}.") from None
    if array.ndim != len(shape) or any(
        wanted not in (None, found) for wanted, found in zip(shape, array.shape, strict=True)
    ):
        wanted = str(shape).replace("None", "any")
        raise InputError(f"{name} has shape {array.shape}, but must have shape {wanted}.")
    if finite and not np.isfinite(array).all():
        raise InputError(f"{name} holds NaN or infinity. Remove or fill those values.")
    return array


def as_weights(sample_weight: ArrayLike | None, rows: int) -> Floats:
    """A weight from 0 for each row, not all of them 0. Without any, each row weighs 1."""
    if not rows:
        raise InputError("The inputs have no rows. Give at least one.")
    if sample_weight is None:
        return np.ones(rows)
    weights = as_floats(sample_weight, "sample_weight", (rows,))
    if (weights < 0).any():
        raise InputError("sample_weight holds a negative weight. Weights count rows, so each is 0 or more.")
    if not weights.any():
        raise InputError("sample_weight is zero for every row. At least one weight must be positive.")
    return weights


def as_scores(scores: Any) -> Floats:
    """One score a row, which a scikit-learn pipeline passes as a matrix of one column."""
    shape = tuple(getattr(scores, "shape", ()))
    if len(shape) == 2 and shape[1] != 1:
        raise InputError(
            f"scores has {shape[1]} columns, but must be one score a row. "
            "From predict_proba, pass the favourable label's column."
        )
    return as_floats(scores, "scores", (None, 1) if len(shape) == 2 else (None,)).ravel()


def as_probabilities(values: ArrayLike, name: str, shape: tuple[int | None, ...] = (None,)) -> Floats:
    """Approval probabilities, from 0 to 1, of the given shape."""
    array = as_floats(values, name, shape)
    if array.size and (array.min() < 0 or array.max() > 1):
        raise InputError(
            f"{name} runs from {array.min():g} to {array.max():g}, but must hold approval probabilities: "
            "0 for a refusal, 1 for an approval, or a lottery's chance between them."
        )
    return array


def check_aligned(**inputs: object) -> None:
    """Refuse row-wise inputs of different lengths, and pandas inputs whose indexes differ."""
    shapes = {name: _shape(value) for name, value in inputs.items()}
    lengths = {name: shape[0] for name, shape in shapes.items() if shape}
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


def _shape(value: Any) -> tuple[int, ...]:
    if hasattr(value, "shape"):
        return tuple(value.shape)
    return (len(value),) if isinstance(value, Sized) and not isinstance(value, str) else ()


@dataclass(frozen=True, eq=False)
class RowLabels:
    """Stands in for earlier inputs in `check_aligned`: their shape, and any pandas index."""

    shape: tuple[int, ...]
    index: Any


def row_labels(**inputs: Any) -> RowLabels:
    """Check the inputs' alignment, and keep what later ones must match."""
    check_aligned(**inputs)
    indexes = (getattr(value, "index", None) for value in inputs.values())
    return RowLabels(
        _shape(next(iter(inputs.values()))), next((i for i in indexes if hasattr(i, "equals")), None)
    )


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """A quotient that is NaN, for undefined, where the denominator is zero."""
    quotient: Floats = numerator / np.where(denominator == 0, np.nan, denominator)
    return quotient


def reciprocal(values: Floats) -> Floats:
    """1/values, and 0 for 0: a constant feature is standardised to nothing."""
    return np.divide(1, values, out=np.zeros(np.shape(values)), where=values != 0)


def unwrapped(values: Any) -> Any:
    """The values as a NumPy or a pandas object, with missing ones still missing."""
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), np.array(None), values.data)
    if hasattr(values, "to_pandas"):
        return values.to_pandas()
    # A list goes through objects, or NumPy would turn a NaN among strings into the label "nan".
    return values if hasattr(values, "ndim") else np.asarray(values, dtype=object)
