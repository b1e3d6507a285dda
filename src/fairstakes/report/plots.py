"""The page's charts by name, for a notebook."""

from collections.abc import Callable

from fairstakes.charts.style import Chart, to_altair
from fairstakes.errors import InputError
from fairstakes.report.document import Document
from fairstakes.report.layout import Block
from fairstakes.report.sections import by_group, grounds, incentives, rewards, trade_off, valued

# A function returns None when the study has nothing for it to show.
CHARTS: dict[str, Callable[[Document], Block | None]] = {
    "trade-off": trade_off.trade_off,
    "coefficients": rewards.coefficients,
    "approvals": by_group.approvals,
    "worthwhile-effort": by_group.worthwhile,
    "effort": incentives.effort,
    "causes": incentives.causes,
    "gains": by_group.gains,
    "welfare-shares": valued.welfare_shares,
    "sensitivity": grounds.sensitivity,
}


def chart(document: Document, name: str = "trade-off") -> Chart:
    """One of the page's charts, for a notebook.

    Parameters
    ----------
    document : Document
        The results of a run or an audit.
    name : str
        One of the names in docs/report.md.

    Returns
    -------
    An Altair chart, with the same figures as the page's.
    """
    block = CHARTS[name](document) if name in CHARTS else None
    if block is None:
        known = ", ".join(repr(other) for other, build in CHARTS.items() if build(document))
        raise InputError(f"name: this study has no chart called {name!r}. Its charts are {known}.")
    return to_altair(*(panel.spec() | ({"title": title} if title else {}) for title, panel in block.panels))
