"""A rule: `score = base + Σ term(feature)`, and whoever scores above the cut-off is approved."""

from collections.abc import Mapping

import numpy as np
from pydantic import Field

from fairstakes.arrays import Floats
from fairstakes.rule.terms import Term
from fairstakes.schema import Finite, Section

# The name of the term, and of the column, that holds today's score.
TODAY = "today's score"


class Rule(Section):
    features: dict[str, Term] = Field(min_length=1)
    base: Finite = 0.0
    cut_off: Finite

    def earned(self, values: Mapping[str, Floats]) -> Floats:
        """Each term's points, (terms, rows); NaN where a value cannot be scored."""
        return np.stack([term.earned(values[name]) for name, term in self.features.items()])

    def scores(self, values: Mapping[str, Floats]) -> Floats:
        """Each row's score; NaN where a value cannot be scored."""
        return self.total(self.earned(values))

    def total(self, earned: Floats) -> Floats:
        """The base plus the terms, in order. NumPy's own sum would round one row differently from many."""
        scores: Floats = self.base + earned[0]
        with np.errstate(over="ignore", invalid="ignore"):
            for points in earned[1:]:
                scores += points
        return scores
