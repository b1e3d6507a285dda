"""From a feature that is an expression of one column, such as `ln(1 + income)`, back to that column."""

import numpy as np
import pyarrow as pa

from fairstakes.arrays import Floats
from fairstakes.rule.inputs import Input
from fairstakes.rule.terms import Term
from fairstakes.table.opening import open_table
from fairstakes.table.request import Field, Source

# The column's candidates have four significant digits, over this many powers of ten.
_DECADES = 9


class Inverse:
    """The expression's value at round values of the column, all of which pass the rule's range check."""

    def __init__(self, term: Term, column: str, seen: Input) -> None:
        self.column = column
        top = int(np.log10(max(abs(seen.lowest or 0), abs(seen.highest or 0)) or 1e9))
        powers = np.arange(top - _DECADES, top + 1)[:, None] - 3
        # Dividing by a whole power of ten gives the float that the decimal is read as.
        sizes = (np.arange(1000, 10_000) * 10.0 ** powers.clip(0) / 10.0 ** (-powers).clip(0)).ravel()
        grid = np.concatenate([-sizes[::-1], [0], sizes])
        grid = grid[~seen.outside(grid) & ~np.isin(grid, seen.special)]
        field = Field(term.value, "number", "value", term.types)
        (part,) = open_table(Source(pa.table({column: grid})), {"value": field}, lenient=True).parts
        values = np.concatenate([batch.columns["value"] for batch in part.batches(len(grid))])
        self._grid, self._values = grid[np.isfinite(values)], values[np.isfinite(values)]
        if len(self._values) and self._values[0] > self._values[-1]:
            self._grid, self._values = self._grid[::-1], self._values[::-1]

    @property
    def exists(self) -> bool:
        """Whether the expression only rises or only falls."""
        return bool(len(self._values) and (np.diff(self._values) >= 0).all())

    def reaching(self, now: Floats, needed: Floats, *, whole: bool) -> tuple[Floats, Floats]:
        """The nearest value of the column that takes the feature as far as needed, and the feature's value there.

        Both are NaN where there is none.
        """
        kept = self._grid == np.rint(self._grid) if whole else slice(None)
        grid, values = self._grid[kept], self._values[kept]
        at = np.where(
            needed > now, np.searchsorted(values, needed), np.searchsorted(values, needed, "right") - 1
        )
        return np.append(grid, np.nan)[at], np.append(values, np.nan)[at]
