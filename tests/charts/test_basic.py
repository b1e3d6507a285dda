import math

import numpy as np
import pytest

from fairstakes.charts.basic import bars, curves
from fairstakes.charts.named_rows import wrapped
from tests.charts.scene import drawn


def test_curves_draw_a_line_for_each_colour_whatever_the_keys_are_called():
    rows = [{"a.b": x, "c[0]": np.float32(x * slope), "'": slope} for slope in (1, 2) for x in range(3)]
    points = drawn(curves(rows, x="a.b", y="c[0]", x_title="x", y_title="y", colour="'"), "line")
    heights = np.array([point["y"] for point in points]).reshape(2, 3)
    rises = heights[:, :1] - heights
    assert rises / rises[0, 1] == pytest.approx(np.array([[0, 1, 2], [0, 2, 4]]))
    assert len({point["stroke"] for point in points}) == 2


def test_a_curve_breaks_at_a_value_that_is_not_finite():
    rows = [{"x": x, "y": y} for x, y in enumerate([1, 2, math.inf, math.nan, None, 3])]
    points = drawn(curves(rows, x="x", y="y", x_title="x", y_title="y"), "line")
    assert [point["defined"] for point in points] == [True, True, False, False, False, True]


def test_bars_keep_their_order_and_stand_side_by_side():
    rows = [
        {"name": name, "rule": rule, "size": size, "from": size - 0.5, "to": size + 0.5}
        for name, rule, size in [("z", "b", 1), ("z", "a", 2), ("y", "b", 3), ("y", "a", 4)]
    ]
    chart = bars(rows, label="name", value="size", value_title="Size", colour="rule", low="from", high="to")
    widths = [bar["width"] for bar in sorted(drawn(chart, "rect"), key=lambda bar: bar["y"])]
    assert np.divide(widths, widths[0]) == pytest.approx([1, 2, 3, 4])
    assert [line["x2"] - line["x"] for line in drawn(chart, "rule")] == pytest.approx([widths[0]] * 4)


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("", [""]),
        ("income", ["income"]),
        ("Black or African American, Female", ["Black or African American,", "Female"]),
        ("months_since_last_missed_payment", ["months_since_last_missed_", "payment"]),
        ("過去十二か月の延滞回数と利用率", ["過去十二か月の延滞回数と利用", "率"]),
        ("x" * 70 + " 12", ["x" * 28, "x" * 28, "x" * 14 + " 12"]),
    ],
)
def test_names_wrap_and_lose_nothing(name, lines):
    assert wrapped(name) == lines
