import pytest

import fairstakes as fs
from tests.study.lenders import study


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"outcome": {"favorable": "yes"}}, "outcome.favorable: unknown key. Write favourable"),
        ({"fairnes": {"max_drop": 0.1}}, "fairnes: unknown key. Write fairness"),
        ({"features": {"age": {"cots": 1}}}, "features.age.cots: unknown key. Write cost"),
        ({"outcome": {"value": None}}, "outcome.value: is required"),
        ({"features": {"age": {"cost": 0}}}, "features.age.cost: should be greater than 0"),
        ({"features": {"age": {"cost": float("nan")}}}, "features.age.cost: should be a finite number"),
        ({"features": {"age": {"clip": [2, 1]}}}, "features.age: clip is"),
        ({"features": {"age": {"caused_by": "height"}}}, "features.age.caused_by: 'height' is not a feature"),
        (
            {"features": {"age": {"caused_by": "savings"}, "savings": {"caused_by": "age"}}},
            "cycle, .*savings",
        ),
        ({"features": {f"x{at}": {} for at in range(600)}}, "past the limit of 600"),
        ({"fairness": {"tolerance": -1}}, "tolerance is -1.0, but must be a number, 0 or more"),
        ({"fairness": {"reduce_by": 50}}, "write 0.5 for 50%"),
        ({"fairness": {"reduce_by": 0.5, "max_drop": 0.1}}, "max_drop and reduce_by are alternatives"),
        ({"fairness": {"confidence": 95}}, "confidence is 95"),
        ({"fairness": {"discrepancy": "asymmetric"}}, "privileged go together"),
        ({"groups": {"shrinkage": 1, "components": 2}}, "shrinkage and components are alternatives"),
        ({"data": {"holdout": 25}}, "data.holdout: should be less than 1"),
        ({"scorecard": {"points": {"height": 1}}}, "scorecard.points: 'height' is not a feature"),
        ({"welfare": {"income": "income"}}, "needs both income and loan"),
    ],
)
def test_a_mistake_names_its_place_and_cause(tables, message):
    with pytest.raises(fs.InputError, match=message):
        study(**tables)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"[outcome\n", "not valid TOML.*line 1"),
        (b"title = '\xe9'", "not UTF-8"),
        (b"", "outcome: is required"),
    ],
)
def test_a_broken_file_is_named(tmp_path, content, message):
    (tmp_path / "study.toml").write_bytes(content)
    with pytest.raises(fs.InputError, match=f"study.toml.*{message}"):
        fs.Study.load(tmp_path / "study.toml")
