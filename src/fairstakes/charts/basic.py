"""Curves and bars from a list of rows. The other arguments name the rows' keys."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from fairstakes.charts.style import INK, Chart, Spec, category, number, to_altair

Rows = Sequence[Mapping[str, Any]]


def curves(
    rows: Rows,
    *,
    x: str,
    y: str,
    x_title: str,
    y_title: str,
    colour: str | None = None,
    dash: str | None = None,
    title: str | None = None,
) -> Chart:
    """A line for each colour and dash. It breaks where a value is missing or infinite."""
    encoding = {"x": number("x", x_title), "y": number("y", y_title, scale={"zero": False})}
    if colour:
        encoding["color"] = category("colour", legend={"columns": 4})
    if dash:
        encoding["strokeDash"] = category("dash", legend={"columns": 4, "symbolSize": 400})
    return to_altair(
        {
            **_titled(title),
            "data": _data(rows, numbers={"x": x, "y": y}, names={"colour": colour, "dash": dash}),
            "mark": {"type": "line", "tooltip": True},
            "encoding": encoding,
        }
    )


def bars(
    rows: Rows,
    *,
    label: str,
    value: str,
    value_title: str,
    colour: str | None = None,
    low: str | None = None,
    high: str | None = None,
    title: str | None = None,
) -> Chart:
    """A level bar for each row, side by side where colours share a label, with a line from low to high."""
    data = _data(
        rows, numbers={"value": value, "low": low, "high": high}, names={"label": label, "colour": colour}
    )
    place = {"y": category("label")}
    if colour and len({row["label"] for row in data["values"]}) < len(rows):
        place["yOffset"] = category("colour")
    paint = {"color": category("colour", legend={"columns": 4})} if colour else {}
    layers: list[Spec] = [
        {
            "mark": {"type": "bar", "tooltip": True},
            "encoding": {**place, **paint, "x": number("value", value_title, stack=None)},
        }
    ]
    if low and high:
        span = {"x": number("low", value_title), "x2": {"field": "high"}}
        layers.append({"mark": {"type": "rule", "color": INK}, "encoding": {**place, **span}})
    step = 14 if "yOffset" in place else 24
    return to_altair({**_titled(title), "data": data, "layer": layers, "height": {"step": step}})


def _titled(title: str | None) -> Spec:
    return {"title": title} if title else {}


def _data(rows: Rows, *, numbers: Mapping[str, str | None], names: Mapping[str, str | None]) -> Spec:
    """The rows under fixed field names: Vega reads dots and brackets in a field's name as a path."""
    return {
        "values": [
            {field: _finite(row[key]) for field, key in numbers.items() if key}
            | {field: str(row[key]) for field, key in names.items() if key}
            for row in rows
        ]
    }


def _finite(value: Any) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None
