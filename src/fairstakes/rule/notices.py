"""The reasons for a refusal, in words that a notice can carry.

A reason is a wording and the points lost against the average applicant. Both are packed into one whole number,
its *rank*: the points lost, in units of the last decimal shown, times the number of wordings, plus the wording's
place from the end. So the largest rank is the worst reason, ties go to the earlier feature, and NumPy and SQL
pick the same reasons by taking maxima.
"""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from fairstakes.arrays import Floats, Ints
from fairstakes.rule.terms import Binned, Linear, Term

MOST_REASONS = 4
SEPARATOR = "; "
# Points lost are capped at this many units, which keeps every rank exact in a float.
MOST_UNITS = 1e10
_MOST_KEPT = 2**16


def wordings(name: str, term: Term) -> list[str]:
    """What to tell someone who loses points in each cell of a term."""
    label = term.label or name
    by_direction = {1: ": no", -1: ": yes", 0: ""} if term.flag else {1: " too low", -1: " too high", 0: ""}
    if isinstance(term, Linear):
        faults = [by_direction[int(np.sign(term.slope))]]
    elif isinstance(term, Binned):
        faults = [by_direction[_way_to_more(term.points, at)] for at in range(len(term.points))]
    else:
        only_other = term.complete and len(term.known) == 1
        other = term.known[0] if only_other else "in a category that earns fewer points"
        faults = [f" is {category}" for category in (*term.labels, other)]
    ordinary = [term.reason or label + fault for fault in faults]
    return [
        *ordinary,
        *(f"{label} reported as code {code:.15g}" for code in term.special),
        f"{label} missing",
    ]


def _way_to_more(points: list[float], at: int) -> int:
    """1 if the nearest bin that earns more is a higher one, -1 if it is a lower one, and 0 if there is none."""
    better = [other for other, earned in enumerate(points) if earned > points[at]]
    if not better:
        return 0
    nearest = min(better, key=lambda other: (abs(other - at), -points[other]))
    return 1 if nearest > at else -1


class Reasons:
    """Ranks and spells the reasons of one rule."""

    def __init__(self, terms: Mapping[str, Term], decimals: int) -> None:
        self.decimals = decimals
        # A term that gives everyone the same points is nobody's reason.
        self.terms = {name: term for name, term in terms.items() if _varies(term)} or dict(terms)
        self.most = min(MOST_REASONS, len(self.terms))
        self._positions = [at for at, name in enumerate(terms) if name in self.terms]
        self._averages = np.array([[term.average] for term in self.terms.values()])
        # Each wording up to its number, by its place; and for each term, the place of each cell's wording.
        self.openings: list[str] = []
        self.places: dict[str, Floats] = {}
        for name, term in reversed(self.terms.items()):
            texts = wordings(name, term)
            distinct = {text: len(self.openings) + at for at, text in enumerate(dict.fromkeys(texts))}
            self.places[name] = np.array([distinct[text] for text in texts], dtype=float)
            mark = "fixed, " if term.fixed else ""
            self.openings += [f"{text} ({mark}points lost: " for text in distinct]
        # Far fewer reasons occur than rows, so each is spelt once.
        self.first_phrase = lru_cache(_MOST_KEPT)(self._first_phrase)
        self.later_phrase = lru_cache(_MOST_KEPT)(self._later_phrase)

    def ranks(self, lost: Floats, places: Floats) -> Floats:
        units = np.floor(lost * 10.0**self.decimals + 0.5)
        ranks: Floats = units.clip(-MOST_UNITS, MOST_UNITS) * len(self.openings) + places
        return ranks

    def worst(self, earned: Floats, cells: Mapping[str, Ints], rows: Ints) -> Floats:
        """The ranks of these rows' worst reasons, (reasons, rows), worst first."""
        places = np.array([self.places[name].take(cells[name].take(rows)) for name in self.terms])
        ranks = self.ranks(self._averages - earned.take(rows, axis=1)[self._positions], places)
        return np.sort(ranks, axis=0)[: -self.most - 1 : -1]

    def _later_phrase(self, rank: float) -> str:
        """A reason after the first, with its separator. It is left out unless points were lost."""
        return SEPARATOR + self._first_phrase(rank) if rank >= len(self.openings) else ""

    def _first_phrase(self, rank: float) -> str:
        """The worst reason. Someone above average on everything can still be refused, and is told their weakest."""
        units, place = divmod(int(rank), len(self.openings))
        return f"{self.openings[place]}{max(units, 0) / 10**self.decimals:.{self.decimals}f})"


def _varies(term: Term) -> bool:
    points = term.cell_points
    return (isinstance(term, Linear) and term.slope != 0) or len(set(points[~np.isnan(points)])) > 1
