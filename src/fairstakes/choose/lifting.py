"""What each protection costs: the search again, with that one lifted."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fairstakes.assess.decisions import approval_ratio
from fairstakes.choose.search import Search


@dataclass(frozen=True)
class Lifted:
    protection: str
    # In the split where each is least, and on the sample.
    gap_reduction: float
    approval_ratio: float


def lifted_one_by_one(search: Search) -> Iterator[Lifted]:
    """The fairest rule within any budget, for each protection left out in turn."""
    judge, baseline = search.judge, search.space.counted_baseline
    for lifted in judge.request.protect:
        path = search.trace([name for name in judge.request.protect if name != lifted], roughly=True)
        entries = [search.shipper.entry(each.rule) for each in path]
        within = [each for each in entries if judge.request.target.budget is None or judge.affordable(each)]
        figures = search.space.counted(within[-1]) if within else baseline
        kept = [
            each.values(figures, baseline).max() for each in judge.disparities if each.kind == "incentives"
        ]
        ratios = [approval_ratio(figures.rates, split) for split in judge.assessor.population.grouping.splits]
        yield Lifted(lifted, 1 - max(kept, default=np.nan), min(ratios))
