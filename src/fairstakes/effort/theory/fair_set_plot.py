"""The picture of a two-feature game's fair set, as in the paper's Figures 1 and 2."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from fairstakes.arrays import Bools, Floats
from fairstakes.charts.fair_set import fair_set_chart
from fairstakes.charts.style import Chart
from fairstakes.effort.discrepancies import Discrepancy
from fairstakes.effort.game_model import GameModel
from fairstakes.errors import InputError
from fairstakes.solvers.feasible_set import Constraint


def plot_fair_set(
    game: GameModel,
    discrepancy: Discrepancy,
    tolerance: float,
    marks: Mapping[str, Floats],
    constraints: Sequence[Constraint],
) -> Chart:
    """The rules that meet the tolerance and the other constraints, with the true rule and others marked."""
    if (size := len(game.features)) != 2:
        raise InputError(f"A fair set is drawn for two features, not {size}. Plot the frontier instead.")

    def meets(measure: Discrepancy, rules: Floats) -> Bools:
        gaps = measure.largest(game.effort_maps, rules, tuple(game.groups))
        fair: Bools = (gaps <= tolerance) & (game.signs * rules >= 0).all(axis=1)
        for constraint in constraints:
            fair &= (constraint.enforce(rules, np.full(len(rules), tolerance)) == rules).all(axis=1)
        return fair

    return fair_set_chart(
        partial(meets, discrepancy),
        {"true rule": game.true_rule, **marks},
        features=game.features,
        title=f"Rules with a gap of at most {tolerance:.3g}",
        in_restriction=partial(meets, discrepancy.restriction)
        if discrepancy.restriction is not discrepancy
        else None,
    )
