"""One pass over a later table, which keeps only totals."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np

from fairstakes.arrays import Bools, Floats, Ints
from fairstakes.production.contents import RuleContents
from fairstakes.production.deciding import Decided
from fairstakes.production.profile import Profile, effective_size
from fairstakes.rule.reading import field_key
from fairstakes.rule.terms import Categorical, Term
from fairstakes.schema import SMALLEST_CELL
from fairstakes.table.hashing import Keys, id_keys
from fairstakes.table.labels import fold
from fairstakes.table.request import Batch

ID, WEIGHT, COUNT = "data.id", "data.weight", "data.count"
# Labels and problems have no bound, so only so many are counted by name.
_MOST_NAMES = 2000
_SKETCH = 4096


@dataclass(frozen=True, eq=False)
class _People:
    """A batch's rows: each one's weight, the people that it stands for, and any key of its id."""

    weights: Floats
    counts: Floats
    keys: Keys | None

    def __getitem__(self, rows: Bools) -> "_People":
        if rows.all():
            return self
        return _People(self.weights[rows], self.counts[rows], None if self.keys is None else self.keys[rows])


@dataclass
class Cell:
    """Some rows' weight, and how many people they hold. Ids are told apart only until there are ten."""

    weight: float = 0.0
    people: float = 0.0
    _keys: set[int] = field(default_factory=set)

    @property
    def can_be_shown(self) -> bool:
        return not 0 < self.people < SMALLEST_CELL


class Cells(defaultdict[Hashable, Cell]):
    def __init__(self) -> None:
        super().__init__(Cell)

    def add(self, cells: Ints | Bools, people: _People, names: Sequence[Hashable] | None = None) -> None:
        weights, counts = np.bincount(cells, people.weights), np.bincount(cells, people.counts)
        for at in np.argsort(-counts)[: min(np.count_nonzero(counts), _MOST_NAMES)].tolist():
            name = at if names is None else names[at]
            if name not in self and len(self) >= _MOST_NAMES and counts[at] < SMALLEST_CELL:
                continue
            cell = self[name]
            cell.weight += weights[at]
            if people.keys is None or cell.people >= SMALLEST_CELL:
                cell.people += counts[at]
            else:
                cell._keys.update(np.unique(people.keys[cells == at])[:SMALLEST_CELL].tolist())
                cell.people = len(cell._keys)

    @property
    def weight(self) -> float:
        return sum(cell.weight for cell in self.values())

    def commonest(self, most: int = 3) -> list[str]:
        """The names that the most people have, of those that ten have."""
        shown = [name for name, cell in self.items() if cell.people >= SMALLEST_CELL]
        return [str(name) for name in sorted(shown, key=lambda name: -self[name].weight)[:most]]


class Totals:
    """Rows by cell. A `Cells` of yes and no has them under True and False."""

    def __init__(self, rule: RuleContents, profile: Profile) -> None:
        self._rule, self._profile, self.rows = rule, profile, 0
        self.scored, self.approved, self.problems, self.score = Cells(), Cells(), Cells(), Cells()
        self.features, self.blanks, self.unseen, self.unseen_labels = (
            defaultdict[str, Cells](Cells) for _ in range(4)
        )
        self._squares = self._people = 0.0
        self._least_keys: Keys = np.empty(0, np.uint64)

    @property
    def people(self) -> float:
        """With ids, the distinct ones: counted if they are few, else estimated from the smallest of their keys."""
        if len(self._least_keys) < _SKETCH:
            return len(self._least_keys) or self._people
        return min(self._people, (_SKETCH - 1) * 2.0**64 / float(self._least_keys[-1]))

    @property
    def approval_rate(self) -> float | None:
        """Of the rows scored, if ten people were."""
        enough = sum(cell.people for cell in self.approved.values()) >= SMALLEST_CELL
        return self.approved[True].weight / self.approved.weight if enough else None

    def effective_size(self, cells: Cells) -> float:
        """Of the rows that these cells hold."""
        whole = self.scored.weight
        return effective_size(whole, self._squares, self.people) * cells.weight / whole

    def add(self, batch: Batch, decided: Decided) -> None:
        rule, everyone = self._rule, self._people_in(batch)
        scored, remarks = decided.scored, decided.remarks
        self.scored.add(scored, everyone)
        self.problems.add(remarks.positions[~scored].astype(np.intp), everyone[~scored], remarks.texts)
        self.approved.add(decided.approved[scored], everyone[scored])
        self.score.add(self._profile.score.cells(decided.scores[scored]), everyone[scored])
        # The study left out rows with a blank that it could not score, so its distributions lack them.
        complete = np.ones(batch.size, dtype=bool)
        for name, term in rule.features.items():
            blank = np.isnan(decided.values[name])
            self.blanks[name].add(blank & ~self._out_of_range(term, batch), everyone)
            if term.blank is None:
                complete &= ~blank
        used = everyone[complete]
        for name, term in rule.features.items():
            self.features[name].add(
                self._profile.features[name].cells(decided.values[name], term)[complete], used
            )
            if isinstance(term, Categorical):
                labels, known = batch.columns[field_key(name)], {*map(fold, term.labels), *term.known}
                unseen = np.array([*(fold(label) not in known for label in labels.names), False])[
                    labels.codes
                ]
                self.unseen[name].add(unseen, everyone)
                self.unseen_labels[name].add(labels.codes[unseen], everyone[unseen], labels.names)

    def _out_of_range(self, term: Term, batch: Batch) -> Bools:
        """The rows with such a cell among those that the term reads. Its formula may then give no value."""
        outside = np.zeros(batch.size, dtype=bool)
        for column in self._rule.inputs.keys() & batch.inputs.keys() & set(term.types or ()):
            outside |= self._rule.inputs[column].outside(batch.inputs[column])
        return outside

    def _people_in(self, batch: Batch) -> _People:
        """A row whose weight or count is blank, infinite or negative stands for nobody."""
        weights, counts = (
            np.nan_to_num(batch.columns.get(key, np.ones(batch.size)), posinf=0).clip(0)
            for key in (WEIGHT, COUNT)
        )
        counts = counts * (weights > 0)
        keys = id_keys(0, batch.columns[ID]) if ID in batch.columns else None
        if keys is not None:
            small = keys[keys < self._least_keys[-1]] if len(self._least_keys) == _SKETCH else keys
            self._least_keys = np.union1d(self._least_keys, small)[:_SKETCH]
        self.rows += batch.size
        self._people += counts.sum()
        self._squares += float(counts @ weights**2)
        return _People(weights * counts, counts, keys)
