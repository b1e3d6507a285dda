"""The stored files are never regenerated: they stand for what users have on disk."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fairstakes as fs

STORED = Path(__file__).parents[1] / "stored"
FOLDERS = sorted(path.parent for path in STORED.rglob("rule.json"))


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_stored_rule_gives_its_stored_decisions(folder):
    found = fs.load_rule(folder / "rule.json").score(folder / "simulated.csv")
    expected = pd.read_csv(folder / "decisions.csv", engine="pyarrow")
    assert list(found) == list(expected)
    np.testing.assert_array_equal(found.score, expected.score)
    np.testing.assert_allclose(found.probability, expected.probability, rtol=1e-14)
    assert found.id.tolist() == expected.id.tolist()
    assert found.decision.tolist() == expected.decision.tolist()


@pytest.mark.parametrize("name", ["format-2-linear", "format-2-scorecard"])
def test_a_rule_whose_keys_a_database_has_sorted_is_the_same_rule(name, tmp_path):
    saved, rows = STORED / name / "rule.json", STORED / name / "simulated.csv"
    (tmp_path / "rule.json").write_text(json.dumps(json.loads(saved.read_bytes()), sort_keys=True))
    rules = fs.load_rule(saved), fs.load_rule(tmp_path / "rule.json")
    pd.testing.assert_frame_equal(*(rule.score(rows).drop(columns="reasons") for rule in rules))
    pd.testing.assert_series_equal(*(rule.advise(rows).groupby("id").cost.sum() for rule in rules))
    checks = (rule.monitor(rows).to_frame().set_index(["check", "subject"]).sort_index() for rule in rules)
    pd.testing.assert_frame_equal(*checks)


def test_a_format_1_rule_names_the_same_features_as_reasons():
    folder = STORED / "format-1"
    found = fs.load_rule(folder / "rule.json").score(folder / "simulated.csv").reasons.dropna()
    expected = pd.read_csv(folder / "decisions.csv").reasons.dropna()
    same = [
        re.findall(r"(?:^|; )(\w+)", new) == old.split("; ") for new, old in zip(found, expected, strict=True)
    ]
    # A loss that rounds to 0.000 is no longer a reason, and losses that round alike go in the features' order.
    assert np.mean(same) > 0.97


def format_1_with(folder, **features):
    content = json.loads((STORED / "format-1" / "rule.json").read_bytes())
    (folder / "rule.json").write_text(json.dumps(content | {"id": None, "cut_off": 0, "features": features}))
    return fs.load_rule(folder / "rule.json")


def test_a_format_1_rule_decides_each_row_on_its_own(tmp_path):
    rule = format_1_with(tmp_path, over={"value": "balance > credit_limit", "points": [-1], "means": [0.5]})
    frame = pd.DataFrame(
        {"balance": ["900", "pending", "pending"], "credit_limit": ["1000", "pending", "pending"]}
    )
    assert rule.score(frame).decision.tolist() == ["approve", "not scored", "not scored"]
    assert rule.score(frame[:1]).decision.tolist() == ["approve"]


def test_a_format_1_rule_keeps_its_reach_its_fills_and_its_open_lists(tmp_path):
    rule = format_1_with(
        tmp_path,
        years={"points": [2], "means": [10], "clip": [-1e3, 25], "fill": 30, "reach": 20},
        job={"categories": ["a", "b"], "points": [1, 4], "means": [0.25, 0.5], "fill": 0},
    )
    with pytest.warns(UserWarning, match="1 of the rows scored had a label for job"):
        found = rule.score(pd.DataFrame({"years": [-11, -10, 999, None], "job": ["a", "b", "c", None]}))
    np.testing.assert_array_equal(found.score, [np.nan, -40 + 1.75, 30 - 2.25, 40 - 2.25])
    assert rule.promise.targets == {"reduce_by": 0.3}


def test_a_format_1_rule_refuses_a_wholly_blank_column():
    frame = pd.read_csv(STORED / "format-1" / "simulated.csv").assign(savings=None)
    with pytest.raises(fs.DataError, match=r"savings \(100% of rows\)"):
        fs.load_rule(STORED / "format-1" / "rule.json").score(frame)


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_stored_study_still_runs_and_gives_much_the_same_rule(folder):
    again = fs.Study.load(folder / "study.toml").run().saved_rule.score(folder / "simulated.csv")
    expected = pd.read_csv(folder / "decisions.csv")
    assert again.score.corr(expected.score) > 0.98
    assert (again.decision == expected.decision).mean() > 0.95
