"""The page's charts by name, for a notebook."""

from fairstakes.charts.basic import curves
from fairstakes.charts.style import Chart
from fairstakes.errors import InputError
from fairstakes.report.document import Document


def chart(document: Document, name: str = "trade-off") -> Chart:
    """The chart that the page shows under this name."""
    if name != "trade-off":
        raise InputError(f"name: this study has no chart called {name!r}. Its charts are 'trade-off'.")
    rows = [{"gap": rule.gap, "performance": rule.performance} for rule in document.frontier]
    return curves(rows, x="gap", y="performance", x_title="Incentive gap", y_title=document.metric or "")
