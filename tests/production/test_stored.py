"""The stored files are never regenerated: they stand for what users have on disk."""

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


def test_a_format_1_rule_names_the_same_features_as_reasons():
    folder = STORED / "format-1"
    found = fs.load_rule(folder / "rule.json").score(folder / "simulated.csv").reasons.dropna()
    expected = pd.read_csv(folder / "decisions.csv").reasons.dropna()
    same = [
        re.findall(r"(?:^|; )(\w+)", new) == old.split("; ") for new, old in zip(found, expected, strict=True)
    ]
    # A loss that rounds to 0.000 is no longer a reason, and losses that round alike go in the features' order.
    assert np.mean(same) > 0.97
