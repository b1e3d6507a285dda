"""A rule as a table, from which a score can be added up by hand."""

from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from fairstakes.rule.model import Rule
from fairstakes.rule.notices import wordings
from fairstakes.rule.terms import Binned, Linear, Term

if TYPE_CHECKING:
    import pandas as pd

_NUMBERS = ("low", "high", "points", "points_per_unit", "centre")


def points_table(rule: Rule) -> "pd.DataFrame":
    """The base, then a row for each cell of each term that can be scored."""
    import pandas as pd

    rows: list[dict[str, Any]] = [{"bin": "base", "points": rule.base}]
    for name, term in rule.features.items():
        cells = [
            *_ordinary_cells(term),
            *({"bin": f"code {code:.15g}"} for code in term.special),
            {"bin": "blank"},
        ]
        rows += [
            {"feature": name, "points": points, "reason": reason} | cell
            for cell, points, reason in zip(cells, term.cell_points, wordings(name, term), strict=True)
            if not pd.isna(points)
        ]
    return pd.DataFrame(rows, columns=["feature", "bin", *_NUMBERS, "reason"]).astype(
        dict.fromkeys(_NUMBERS, float)
    )


def _ordinary_cells(term: Term) -> Iterator[dict[str, Any]]:
    if isinstance(term, Linear):
        low, high = term.clip_ends
        yield {
            "bin": "per unit",
            "low": low,
            "high": high,
            "points_per_unit": term.slope,
            "centre": term.centre,
        }
    elif isinstance(term, Binned):
        for low, high in pairwise([None, *term.cuts, None]):
            yield {"bin": _interval(low, high), "low": low, "high": high}
    else:
        yield from ({"bin": label} for label in [*term.labels, "any other label"])


def _interval(low: float | None, high: float | None) -> str:
    if low is None:
        return "any value" if high is None else f"x ≤ {high:,.15g}"
    return f"x > {low:,.15g}" if high is None else f"{low:,.15g} < x ≤ {high:,.15g}"
