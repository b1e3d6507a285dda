"""What is asked of a table, and what comes back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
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
    """A column's name, else a SQL expression. `setting` is its place in the study, for messages."""

    value: str
    kind: Kind
    setting: str


@dataclass(frozen=True, eq=False)
class Coded:
    """Labels as positions in `names`, -1 where missing."""

    codes: NDArray[np.int32]
    names: list[str]


@dataclass(frozen=True, eq=False)
class Batch:
    """Consecutive rows of one file. The arrays may be read-only."""

    first_row: int
    size: int
    columns: Mapping[str, Any]
    kept: NDArray[np.bool_]
    problems: Mapping[int, str]
