"""The page's charts by name, for the page itself and for a notebook."""

from collections.abc import Callable

from fairstakes.charts.style import Chart, to_altair
from fairstakes.errors import InputError
from fairstakes.report import incentives, rules, stakes
from fairstakes.report.approvals import approvals
from fairstakes.report.document import Document
from fairstakes.report.parts import Figure

# A builder returns None when the study has nothing for it to show.
FIGURES: dict[str, Callable[[Document], Figure | None]] = {
    "trade-off": rules.trade_off,
    "coefficients": rules.coefficients,
    "approvals": approvals,
    "worthwhile-effort": incentives.worthwhile,
    "effort": incentives.effort,
    "causes": incentives.causes,
    "gains": stakes.gains,
    "welfare-shares": stakes.welfare_shares,
    "sensitivity": rules.sensitivity,
}


def chart(document: Document, name: str = "trade-off") -> Chart:
    """The chart that the page shows under this name, at the chosen rule."""
    figure = FIGURES[name](document) if name in FIGURES else None
    if figure is None:
        known = ", ".join(repr(other) for other, build in FIGURES.items() if build(document))
        raise InputError(f"name: this study has no chart called {name!r}. Its charts are {known}.")
    return to_altair(
        *(panel.spec | ({"title": panel.title} if panel.title else {}) for panel in figure.panels)
    )
