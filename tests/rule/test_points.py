import numpy as np
import pandas as pd
import pytest

from tests.production.by_hand import applicants, linear, scorecard


def looked_up(rows, value):
    """One feature's points, as a clerk would find them in its rows of the table."""
    by_name = dict(zip(rows.bin.str.lower(), rows.points, strict=True))
    if pd.isna(value):
        return by_name["blank"]
    if isinstance(value, str):
        return by_name.get(value.lower(), by_name["any other label"])
    if f"code {value:g}" in by_name:
        return by_name[f"code {value:g}"]
    for row in rows.fillna({"low": -np.inf, "high": np.inf}).itertuples():
        if row.bin == "per unit":
            return row.points_per_unit * (min(max(value, row.low), row.high) - row.centre)
        if row.low < value <= row.high:
            return row.points
    raise AssertionError(value)


@pytest.mark.parametrize("rule", [scorecard(), linear()], ids=["scorecard", "linear"])
def test_the_points_table_adds_up_to_the_score(rule):
    frame, table = applicants(50).eval("used = balance / credit_limit"), rule.to_frame()
    earned = [[looked_up(rows, value) for value in frame[name]] for name, rows in table.groupby("feature")]
    np.testing.assert_allclose(table.points[0] + np.sum(earned, axis=0), rule.score(frame).score, atol=1e-12)


def test_bins_have_names_that_a_person_reads():
    table = scorecard().to_frame().set_index("feature")
    assert table.bin["income"].tolist() == ["x ≤ 20,000", "20,000 < x ≤ 50,000", "x > 50,000", "blank"]
    assert "blank" not in table.bin["age"].tolist()
