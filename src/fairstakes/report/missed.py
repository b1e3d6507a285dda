"""Where a stated target is missed, and by how much."""

import math

from fairstakes.report.document import Document, Miss
from fairstakes.report.formats import joined, ratio, whole_percent
from fairstakes.report.vocabulary import gap_writer

_MOST_SPLITS = 3
_MEASURES = {
    "approval_ratio": "approval ratio",
    "reduce_by": "cut in the incentive gap",
    "tolerance": "incentive gap",
}


def where_it_misses(document: Document) -> str:
    """The rule's own figures in each split that misses, the worst first. Empty if the target is a budget."""
    misses = sorted(document.search.misses if document.search else [], key=_worst_first)
    clauses, lines = [], []
    for target, measure in _MEASURES.items():
        # A change in a gap that is within chance is no figure to quote.
        quoted = [miss for miss in misses if miss.target == target and (miss.clear or target != "reduce_by")]
        if quoted:
            clauses.append(f"{measure} is {joined([_figures(document, m) for m in quoted], _MOST_SPLITS)}")
    if clauses:
        lines.append(f"On the rows used to fit it, this rule’s {'; its '.join(clauses)}.")
    if untried := list(dict.fromkeys(miss.split for miss in misses if not miss.clear)):
        lines.append(
            f"The gap by {joined(untried, _MOST_SPLITS)} is within chance, so the search did not try to close it."
        )
    return " ".join(lines)


def _worst_first(miss: Miss) -> float:
    if miss.limit is None:
        return -math.inf
    return -miss.limit if miss.target == "tolerance" else miss.limit


def _figures(document: Document, miss: Miss) -> str:
    write = {"approval_ratio": ratio, "reduce_by": whole_percent, "tolerance": gap_writer(document)}[
        miss.target
    ]
    text = f"{write(miss.estimate)} by {miss.split}"
    if miss.limit is None:
        return f"{text} (the data sets no limit)"
    # Rounded down, so that a limit just short of the target does not seem to reach it.
    limit = miss.limit if miss.target == "tolerance" else math.floor(100 * miss.limit + 1e-9) / 100
    if write(limit) == write(miss.estimate):
        return text
    if miss.limit == miss.estimate:
        return f"just under {text}"
    return f"{text} (at worst {write(limit)})"
