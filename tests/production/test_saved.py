import json

import pytest

import fairstakes as fs
from tests.production.by_hand import applicants, linear, scorecard
from tests.production.test_stored import STORED

CURRENT = scorecard().model_dump(mode="json")
OLD = json.loads((STORED / "format-1" / "rule.json").read_bytes())


def loaded(folder, content):
    (folder / "rule.json").write_text(content if isinstance(content, str) else json.dumps(content))
    return fs.load_rule(folder / "rule.json")


@pytest.mark.parametrize("rule", [scorecard(), linear(), fs.load_rule(STORED / "format-1" / "rule.json")])
def test_a_rule_comes_back_as_it_was_saved(rule, tmp_path):
    assert loaded(tmp_path, rule.model_dump_json()) == rule


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CURRENT | {"format": 3, "novelty": 1}, "format 3, from a newer fairstakes"),
        (CURRENT | {"cut_off": "high"}, "changed or damaged. cut_off: should be a valid number"),
        (
            CURRENT
            | {"features": {"a": {"kind": "binned", "value": "a", "cuts": [2, 1], "points": [1, 2, 3]}}},
            "features.a: needs up to 255 rising cuts",
        ),
        (OLD | {"features": {"a": {"points": [1, 2], "means": [0]}}}, "features.a: needs points and a mean"),
        ({"format": 2, "title": "Results"}, "not a saved rule"),
        ([1], "not a saved rule"),
        ("gap,auc", "not valid JSON"),
    ],
)
def test_a_bad_rule_is_refused(tmp_path, content, message):
    with pytest.raises(fs.InputError, match=message):
        loaded(tmp_path, content)


def test_an_expression_in_a_rule_cannot_read_a_file(tmp_path):
    (tmp_path / "secret.csv").write_text("a\n1\n")
    age = CURRENT["features"]["age"] | {"value": f"(SELECT a FROM '{tmp_path / 'secret.csv'}')"}
    with pytest.raises(fs.InputError, match=r"features\.age"):
        loaded(tmp_path, CURRENT | {"features": {"age": age}}).score(applicants(6))
