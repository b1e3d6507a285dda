"""What each protection costs: the search again, with that one lifted."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fairstakes.assess.decisions import approval_ratio
from fairstakes.choose.protected_path import Search


@dataclass(frozen=True)
class Lifted:
    protection: str
    # In the split where it is least, and on the sample.
    gap_reduction: float
    approval_ratio: float


def lifted_one_by_one(search: Search) -> Iterator[Lifted]:
    """The fairest rule within any budget, for each protection left out in turn."""
    shipper, budget, space = search.shipper, search.request.target.budget, search.shipper.space
    for lifted in search.request.protect:
        path = search.trace([name for name in search.request.protect if name != lifted], coarseness=3)
        rules = [
            each.rule
            for each in path
            if budget is None or search.losses.at_most(shipper.entry(each.rule)) <= budget
        ]
        figures = space.counted(rules[-1]) if rules else space.counted_baseline
        kept = [
            each.values(figures, space.counted_baseline).max()
            for each in search.disparities
            if each.kind == "incentives"
        ]
        ratios = [
            approval_ratio(figures.rates, split) for split in shipper.assessor.population.grouping.splits
        ]
        yield Lifted(lifted, 1 - max(kept, default=np.nan), min(ratios))
