"""The picture of a two-feature game's fair set, as in the paper's Figures 1 and 2."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from fairstakes.arrays import Bools, Floats
from fairstakes.charts.rule_plane import fair_set_chart
from fairstakes.charts.style import Chart
from fairstakes.effort.class_f import ClassF
from fairstakes.effort.discrepancies import Discrepancy
from fairstakes.errors import InputError

if TYPE_CHECKING:
    from fairstakes.effort.game import Game


def plot_fair_set(
    game: Game, objective: str, discrepancy: Discrepancy, tolerance: float, rule: Floats
) -> Chart:
    """The rules that meet the tolerance and the sign limits, with the true and the given rule marked."""
    if (size := len(game.features)) != 2:
        raise InputError(f"A fair set is drawn for two features, not {size}. Plot the frontier instead.")

    def meets(measure: Discrepancy, rules: Floats) -> Bools:
        gaps = measure.largest(game.effort_maps, rules, tuple(game.groups))
        fair: Bools = (gaps <= tolerance) & (game.signs * rules >= 0).all(axis=1)
        return fair

    marks = {
        "true rule": game.true_rule,
        "unconstrained rule": game.frontier(objective, discrepancy).unconstrained,
        "fair rule": rule,
    }
    return fair_set_chart(
        partial(meets, discrepancy),
        marks,
        features=game.features,
        title=f"Rules with a gap of at most {tolerance:.3g}",
        in_restriction=partial(meets, discrepancy.restriction) if isinstance(discrepancy, ClassF) else None,
    )
