"""Streaming a table through a rule, into batches of advice: a row for each change."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairstakes.arrays import Bools, Floats
from fairstakes.errors import InputError
from fairstakes.estimate.passes import in_threads
from fairstakes.production.contents import RuleContents
from fairstakes.production.deciding import Decided, decide_batch
from fairstakes.production.inversion import Inverse
from fairstakes.production.scoring import numbered_batches
from fairstakes.rule.advice.adviser import Adviser
from fairstakes.rule.advice.plans import Plans
from fairstakes.rule.levers import Lever
from fairstakes.table.opening import Table
from fairstakes.table.request import Batch

ADVICE = pa.schema(
    dict.fromkeys(("id", "feature"), pa.string())
    | dict.fromkeys(("now", "needed", "cost"), pa.float64())
    | dict.fromkeys(("problem", "column"), pa.string())
)
NO_WAY = "no allowed changes get this applicant approved"


class Advising:
    def __init__(self, rule: RuleContents) -> None:
        if rule.form == "adjusted":
            raise InputError(
                "An adjusted rule cannot advise: it adds points to today's score, and does not know how that score "
                'would change with the features. For advice, run the study with form = "scorecard" or "linear".'
            )
        if rule.levers is None:
            raise InputError(
                "This rule was saved in format 1, which lacks the costs and ranges that advice needs. "
                "Run the study again, and use the new rule.json."
            )
        self._rule, self._levers = rule, _within_inputs(rule, rule.levers)
        self._adviser = Adviser(rule, self._levers)
        terms = [rule.features[name] for name in self._adviser.features]
        # The first column that each feature reads, and whether the feature is just that column.
        self._columns = [next(iter(term.types or [term.value])) for term in terms]
        self._plain = np.array([term.value in (term.types or [term.value]) for term in terms], dtype=bool)
        inverses = {
            at: Inverse(term, column, rule.inputs[column])
            for at, (term, column) in enumerate(zip(terms, self._columns, strict=True))
            if not self._plain[at] and len(term.types or ()) == 1 and column in rule.inputs
        }
        self._inverses = {at: inverse for at, inverse in inverses.items() if inverse.exists}
        tied = [
            name for name in self._adviser.tied if name in self._levers and self._levers[name].inverse_cost
        ]
        self._no_way = NO_WAY + (
            f"; {', '.join(tied)} cannot be changed apart, and were left" if tied else ""
        )

    def batches(self, table: Table) -> Iterator[pa.RecordBatch]:
        """Advice in the rows' order. An approved applicant has no row."""
        for advice in in_threads(self._advise, numbered_batches(self._rule, table)):
            yield from advice.to_batches()

    def _advise(self, numbered: tuple[int, Batch, pa.Array]) -> pa.Table:
        _, batch, ids = numbered
        decided = decide_batch(self._rule, batch)
        plans = self._adviser.plans(decided.values, decided.scored)
        now, needed, inverted = self._in_columns(plans, batch, decided)
        person, feature = np.nonzero(plans.changed.T)
        # Holding a feature against spill-over is no change, so its cost is shared among the changes.
        own = (plans.costs * plans.changed).sum(axis=0)
        costs = plans.costs[feature, person] * (plans.costs.sum(axis=0) / np.where(own, own, 1))[person]
        of_column = pa.array(
            self._plain[feature] | (inverted[person] & np.isin(feature, list(self._inverses)))
        )
        changes = {
            "feature": pa.array(self._adviser.features, pa.string()).take(feature),
            "now": now[feature, person],
            "needed": needed[feature, person],
            "cost": costs,
            "column": pc.if_else(of_column, pa.array(self._columns, pa.string()).take(feature), None),
        }
        stuck, unscored = plans.rows[~plans.found], np.flatnonzero(~decided.scored)
        texts = pa.array([*(f"not scored: {text}" for text in decided.remarks.texts), self._no_way])
        problems = texts.take(
            np.append(np.full(len(stuck), len(texts) - 1), decided.remarks.positions[unscored])
        )
        rows = np.concatenate([plans.rows[person], stuck, unscored])
        parts = [pa.table(changes), pa.table({"problem": problems})]
        advice = pa.concat_tables(parts, promote_options="default").append_column("id", ids.take(rows))
        return advice.select(ADVICE.names).take(np.argsort(rows, kind="stable"))

    def _in_columns(self, plans: Plans, batch: Batch, decided: Decided) -> tuple[Floats, Floats, Bools]:
        """`now` and `needed` as values of the columns that expressions read, and the plans of which that is so.

        Reaching a round value of a column takes a feature a little further, so the plan is checked and priced again.
        """
        now, needed, inverted = plans.now.copy(), plans.needed.copy(), np.zeros(len(plans.rows), dtype=bool)
        if not self._inverses:
            return now, needed, inverted
        values = {name: column[plans.rows] for name, column in decided.values.items()}
        for keep_whole in (True, False):
            reached, shown = plans.needed.copy(), {}
            sound = plans.found & ~inverted
            for at, inverse in self._inverses.items():
                before, lever = (
                    batch.inputs[inverse.column][plans.rows],
                    self._levers[self._adviser.features[at]],
                )
                whole, fine = (
                    inverse.reaching(plans.now[at], plans.needed[at], whole=way) for way in (True, False)
                )
                after, value = np.where(keep_whole & (before == np.rint(before)), whole, fine)
                sound &= ~plans.changed[at] | ((value >= lever.lowest) & (value <= lever.highest))
                reached[at], shown[at] = np.where(plans.changed[at], value, plans.now[at]), (before, after)
            scores = self._rule.scores(values | dict(zip(self._adviser.features, reached, strict=True)))
            sound &= scores > self._rule.cut_off
            plans.costs[:, sound] = self._adviser.costs(plans.now[:, sound], reached[:, sound])
            for at, (before, after) in shown.items():
                now[at, sound], needed[at, sound] = before[sound], after[sound]
            inverted |= sound
        return now, needed, inverted


def _within_inputs(rule: RuleContents, levers: dict[str, Lever]) -> dict[str, Lever]:
    """The levers, narrowed to the values that the rule will score."""
    narrowed = dict(levers)
    for name, term in rule.features.items():
        if name in levers and (seen := rule.inputs.get(term.value)):
            lowest = max(levers[name].lowest, -np.inf if seen.lowest is None else seen.lowest)
            highest = min(levers[name].highest, np.inf if seen.highest is None else seen.highest)
            narrowed[name] = levers[name].model_copy(update={"lowest": lowest, "highest": highest})
    return narrowed
