"""The counterparts of the paper's Figures 3, 4, 6, 7 and 8: a table of each, and its picture."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from fairstakes.charts.style import CONFIG, Spec, category, number
from fairstakes.effort.frontier import Frontier
from fairstakes.effort.theory.loss_bounds import loss_bounds
from fairstakes.experiments.setups import Experiment

Row = dict[str, Any]

TOLERANCES = 61
OBJECTIVES = ("accuracy", "welfare")
# The paper draws C and D. The table has every bound that holds.
DRAWN_BOUNDS = {"C": "Table 1: C or D", "D": "Table 1: C or D", "fair_rule": "fair_rule bound"}
DASHES = ((1, 0), (8, 4), (2, 2))


@dataclass(frozen=True)
class Figure:
    """`shows` is the optimal value, the loss, or the loss with accuracy's negated, as in Figure 4."""

    title: str
    measure: str
    costs: tuple[str, ...]
    shows: Literal["value", "loss", "signed loss"]


_TAIWAN_COSTS = ("uniform", "first doubled", "random")
FIGURES = {
    "adult": {
        "figure-3": Figure("Adult, ℓ1", "l1", ("uniform", "second doubled"), "value"),
        "figure-6": Figure("Adult, squared ℓ2", "squared_l2", ("uniform", "first doubled"), "value"),
        "figure-7": Figure("Adult, ℓ1", "l1", ("random, first doubled",), "value"),
        "figure-7-l2": Figure("Adult, squared ℓ2", "squared_l2", ("random, first doubled",), "value"),
    },
    "taiwan": {
        "figure-4": Figure("Taiwan, ℓ1", "l1", _TAIWAN_COSTS, "signed loss"),
        "figure-8": Figure("Taiwan, ℓ1", "l1", _TAIWAN_COSTS, "loss"),
        "figure-8-l2": Figure("Taiwan, squared ℓ2", "squared_l2", _TAIWAN_COSTS, "loss"),
    },
}


def optimum(frontier: Frontier) -> float:
    """The unconstrained value of Lemma A.2's or Lemma A.3's objective."""
    game = frontier.game
    if frontier.objective == "welfare":
        return float(game.welfare_direction @ frontier.unconstrained)
    return -float(((frontier.unconstrained - game.true_rule) ** 2).sum())


def table(figure: Figure, experiment: Experiment) -> list[Row]:
    """A row for each cost model, objective, split and tolerance."""
    rows = []
    for objective in OBJECTIVES:
        for costs in figure.costs:
            frontiers = experiment.frontiers(costs, objective, figure.measure)
            recovery = max(frontier.max_tolerance for frontier in frontiers.values())
            # Closer together near 0, where the curves bend most and some splits have already recovered.
            tolerances = 1.1 * recovery * np.linspace(0, 1, TOLERANCES) ** 2
            for split, frontier in frontiers.items():
                panel = {"objective": objective, "costs": costs, "split": split}
                best = optimum(frontier)
                for tolerance, loss in zip(tolerances, frontier.losses(tolerances), strict=True):
                    row = {"tolerance": tolerance, "value": best - loss, "unconstrained": best, "loss": loss}
                    if figure.shows != "value":
                        row |= loss_bounds(frontier.game, objective, frontier.discrepancy, tolerance)
                    rows.append(panel | row)
    return rows


def picture(figure: Figure, rows: list[Row]) -> Spec:
    panels = [_panel(figure, rows, objective, costs) for objective in OBJECTIVES for costs in figure.costs]
    return {"title": figure.title, "concat": panels, "columns": max(len(figure.costs), 2), "config": CONFIG}


def _panel(figure: Figure, rows: list[Row], objective: str, costs: str) -> Spec:
    negated = figure.shows == "signed loss" and objective == "accuracy"
    points = [
        {"tolerance": row["tolerance"], "split": row["split"], "line": line, "y": -y if negated else y}
        for row in rows
        if (row["objective"], row["costs"]) == (objective, costs)
        for line, y in _lines(figure, row)
    ]
    if figure.shows == "value":
        height = number("y", objective, scale={"zero": False})
    else:
        # A bound can be a million times the loss, and both end at 0: the axis is linear only near there.
        ticks = [0, *(10.0**power * (-1 if negated else 1) for power in range(-3, 9))]
        height = number(
            "y",
            f"{objective} {'change' if negated else 'loss'}",
            scale={"type": "symlog", "constant": 0.0003, "nice": False},
            axis={"values": ticks, "format": ",~r"},
        )
    return {
        "title": {"text": f"Costs: {costs}", "fontSize": 12, "fontWeight": "normal"},
        "width": 300,
        "height": 220,
        "data": {"values": points},
        "mark": "line",
        "encoding": {
            "x": number("tolerance", "tolerance β"),
            "y": height,
            "color": category("split"),
            "strokeDash": category(
                "line", scale={"range": DASHES}, legend={"orient": "bottom", "symbolSize": 600}
            ),
        },
    }


def _lines(figure: Figure, row: Row) -> Iterator[tuple[str, float]]:
    if figure.shows == "value":
        yield from (("fair", row["value"]), ("unconstrained", row["unconstrained"]))
    else:
        yield "realised", row["loss"]
        yield from ((line, row[name]) for name, line in DRAWN_BOUNDS.items() if name in row)
