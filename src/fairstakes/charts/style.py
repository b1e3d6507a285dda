"""The look that every chart shares.

Charts are written as plain Vega-Lite specifications, and `to_altair` turns one into the chart that a notebook
shows, so Altair is loaded only then. Users' names go into a chart as data, never as field names or
expressions, so that no character in them has a meaning.
"""

from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import altair

Spec: TypeAlias = dict[str, Any]
Chart: TypeAlias = "altair.Chart | altair.LayerChart | altair.ConcatChart"

# Okabe and Ito's colours, then some of Paul Tol's: both sets are made for colour-blind readers.
PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
    *("#332288", "#999933", "#882255", "#44aa99", "#117733", "#661100"),
)
INK = "#1b2430"
MUTED = "#566170"
FAINT = "#a9b1bc"
GRID = "#e6e9ed"
LINE_HEIGHT = 14
# Below this, a figure is rounding noise, and sets no scale.
ROUNDING = 1e-12

# A label limit of 0 is no limit: labels that are cut short can become the same.
_TEXT = {"labelColor": INK, "labelFontSize": 12, "labelLimit": 0, "titleColor": MUTED, "titleFontSize": 12}
CONFIG = {
    "font": "-apple-system, 'Segoe UI', Roboto, Helvetica, Arial, sans-serif",
    "view": {"stroke": None, "continuousWidth": 480, "continuousHeight": 280},
    "axis": {
        **_TEXT,
        "titleFontWeight": "normal",
        "titlePadding": 8,
        "gridColor": GRID,
        "domain": False,
        "ticks": False,
        "labelPadding": 6,
    },
    "axisQuantitative": {"tickCount": 5, "labelColor": MUTED},
    "legend": {**_TEXT, "orient": "top", "title": None, "columnPadding": 14},
    "title": {"anchor": "start", "color": INK, "fontSize": 14, "fontWeight": 600, "offset": 12},
    "range": {"category": list(PALETTE)},
    "mark": {"color": PALETTE[0]},
    "text": {"color": INK, "fontSize": 12, "lineBreak": "\n", "lineHeight": LINE_HEIGHT},
}


def to_altair(*panels: Spec) -> Chart:
    """One panel as it is, or several side by side."""
    import altair

    charts = []
    for panel in panels:
        kind = altair.LayerChart if "layer" in panel else altair.Chart
        # Altair would match every row against its schema, so the rows go in afterwards.
        chart = kind.from_dict({key: panel[key] for key in panel if key != "data"}, validate=False)
        chart.data = panel.get("data", chart.data)
        charts.append(chart)
    whole = charts[0] if len(charts) == 1 else altair.concat(*charts, columns=2)
    whole.config = CONFIG
    return whole


def number(field: str, title: str | None, **options: Any) -> Spec:
    return {"field": field, "type": "quantitative", "title": title, **options}


def category(field: str, **options: Any) -> Spec:
    """A channel whose values keep the order in which the data first names them."""
    return {"field": field, "type": "nominal", "title": None, "sort": None, **options}
