"""What each group's refused members would have to do, from a bounded sample of them."""

from collections.abc import Mapping, Sequence

import numpy as np

from fairstakes.arrays import Bools, Floats, Ints
from fairstakes.report.document import Advised
from fairstakes.rule.advice.adviser import Adviser
from fairstakes.rule.advice.plans import Plans
from fairstakes.rule.levers import Lever
from fairstakes.rule.model import TODAY, Rule
from fairstakes.schema import SMALLEST_CELL

# Of each group, so many rows are scored. As many of the refused are advised as the work allows, within limits.
_SCORED, _WORK, _ADVISED = 3000, 300_000, (100, 1000)


def advice_by_group(
    rule: Rule,
    levers: Mapping[str, Lever],
    values: Mapping[str, Floats],
    weights: Floats,
    people: Ints,
    splits: Mapping[str, tuple[Ints, Sequence[str]]],
) -> list[Advised]:
    """Summarise the advice that each group would get.

    Parameters
    ----------
    rule, levers
        The rule, and how its features move. An adjusted rule gives no advice.
    values
        Each feature's values, as the rule's terms take them.
    weights
        Each row's weight.
    people
        The number of each row's person.
    splits
        By the split's name, each row's group (-1 for none) and the groups' names.

    Returns
    -------
    list of Advised
        One for each group. A figure that would rest on fewer than ten people is left out.
    """
    if TODAY in rule.features or not splits:
        return []
    # Every split samples in one order, so the splits share most of their rows.
    order = np.random.default_rng(0).permutation(np.flatnonzero(weights > 0))
    members: dict[tuple[str, str], Ints] = {}
    for split, (codes, names) in splits.items():
        shuffled = codes[order]
        members |= {(split, name): order[shuffled == code][:_SCORED] for code, name in enumerate(names)}
    scored, refused = _union(members, len(weights)), np.zeros(len(weights), dtype=bool)
    refused[scored] = rule.scores({name: values[name][scored] for name in rule.features}) <= rule.cut_off
    adviser = Adviser(rule, levers)
    most = np.clip(_WORK // (adviser.work * len(members)), *_ADVISED)
    members = {group: rows[refused[rows]][:most] for group, rows in members.items()}

    advised = _union(members, len(weights))
    plans = adviser.plans({name: values[name][advised] for name in rule.features})
    worthless = np.array([levers[name].desirability == 0 for name in adviser.features], dtype=bool)
    summaries = []
    for (split, group), rows in members.items():
        some = plans[np.isin(advised[plans.rows], rows)]
        rows = advised[some.rows]
        figures = _summary(some, adviser.features, worthless, weights[rows], people[rows])
        summaries.append(Advised.model_validate({"split": split, "group": group, **figures}))
    return summaries


def _union(members: Mapping[tuple[str, str], Ints], size: int) -> Ints:
    taken = np.zeros(size, dtype=bool)
    for rows in members.values():
        taken[rows] = True
    return np.flatnonzero(taken)


def _summary(
    plans: Plans, features: Sequence[str], worthless: Bools, weights: Floats, people: Ints
) -> dict[str, object]:
    def enough(rows: Bools) -> bool:
        return bool(rows.sum() >= SMALLEST_CELL and len(set(people[rows].tolist())) >= SMALLEST_CELL)

    def median(amounts: Floats, rows: Bools) -> float:
        order = np.argsort(amounts[rows])
        below = np.cumsum(weights[rows][order])
        return float(amounts[rows][order[np.searchsorted(below, below[-1] / 2)]])

    found, spent, changes = plans.found, plans.costs @ weights, plans.needed - plans.now
    return {
        "no_way": weights[~found].sum() / weights.sum() if enough(found | ~found) else None,
        "median_cost": median(plans.costs.sum(axis=0), found) if enough(found) else None,
        "worthless": spent[worthless].sum() / spent.sum() if enough(found) else None,
        "changes": {
            name: (weights[asked].sum() / weights.sum(), median(change, asked))
            for name, change, asked in zip(features, changes, plans.changed, strict=True)
            if enough(asked)
        },
    }
