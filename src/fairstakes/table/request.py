"""What is asked of a table, and what comes back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Kind = Literal["number", "label", "text", "condition"]


@dataclass(frozen=True, eq=False)
class Source:
    """A tuple of paths or globs, or a pandas, Polars or Arrow frame, with the settings for reading it."""

    data: Any
    columns: Sequence[str] | None = None
    sheet: str | int | None = None
    encoding: str = "utf-8"
    decimal: str | None = None
    missing: Sequence[str] = ()


@dataclass(frozen=True)
class Field:
    """A value to read from each row.

    Parameters
    ----------
    value
        A column's name, else a SQL expression.
    kind
        What the value is read as.
    setting
        Its place in the study, for messages.
    types
        The settled type of each column that the value reads, as `Table.types` gave it. When it is given,
        nothing is inferred from the data.
    keep
        Labels that are labels even though they look like blanks, such as a listed category "na".
    """

    value: str
    kind: Kind
    setting: str
    types: Mapping[str, str] | None = field(default=None, hash=False)
    keep: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Coded:
    """Labels as positions in `names`, -1 where missing."""

    codes: NDArray[np.int32]
    names: list[str]


@dataclass(frozen=True, eq=False)
class Batch:
    """Consecutive rows of one file. The arrays may be read-only.

    `inputs` has each column that a field reads as numbers, before any arithmetic, with NaN for a blank.
    """

    first_row: int
    size: int
    columns: Mapping[str, Any]
    kept: NDArray[np.bool_]
    problems: Mapping[int, str]
    inputs: Mapping[str, NDArray[np.float64]] = field(default_factory=dict)
