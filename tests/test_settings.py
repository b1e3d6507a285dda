import pytest

import fairstakes as fs
from tests.study.lenders import PAPER, TWO_SPLITS, study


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
        ({"groups": [{"by": "sex"}, {"bye": "race"}]}, "groups.bye: unknown key. Write by"),
        ({"groups": [{"by": "sex"}, {"by": "sex"}]}, "two splits have one name"),
        ({"groups": [{"by": f"x{at}"} for at in range(9)]}, "9 splits, past the limit of 8"),
        ({"groups": [{"by": "sex", "shrinkage": 1}, {"by": "race", "components": 2}]}, "learn in one way"),
        ({"groups": TWO_SPLITS, "fairness": PAPER}, "has one split"),
        ({"rule": {"form": "scorecard"}, "fairness": PAPER}, 'Remove form = "scorecard"'),
        ({"rule": {"form": "adjusted"}}, "Name that score in scorecard.value"),
        ({"features": {"age": {"bins": [3, 3]}}}, "features.age: bins must rise"),
        ({"features": {"age": {"sign": "+", "shape": "peak"}}}, "contradicts"),
        ({"features": {"age": {"believed_causes": {"male": {"height": 1}}}}}, "'height' is not a feature"),
        ({"features": {"job": {"categories": ["a"], "special": -9}}}, "special is for numbers"),
        (
            {"rule": {"form": "scorecard"}, "features": {f"x{at}": {"bins": 64} for at in range(20)}},
            "limit of 1,000",
        ),
        ({"features": {"job": {"categories": ["clerk", "Clerk "]}}}, "lists 'clerk' twice"),
        ({"features": {"decision.profit": {"value": "balance"}}}, "the name 'decision.profit' is taken"),
        ({"fairness": {"approval_ratio": 80}}, "write 0.8 for 80%"),
        ({"fairness": {"close": "welfare"}}, r"needs a \[welfare\] table"),
        ({"fairness": {"max_profit_drop": 0.01}}, "needs decision.profit"),
        ({"data": {"id": "applicant", "count": "people"}}, "id and count are alternatives"),
        ({"outcome": {"favourable": None}}, "approval_rate is required.*outcome.favourable"),
        (
            {"scorecard": {"value": "x", "cut_off": 1, "decision": "y"}},
            "cut_off and decision are alternatives",
        ),
        ({"scorecard": {"points": {"age": {"bins": [30], "points": [1]}}}}, "1 cuts make 2 bins"),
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
        ("title =\u00a0'x'".encode(), "no-break space"),
        ("title = “x”".encode(), "left double quotation mark"),
        (b"", "groups: is required"),
    ],
)
def test_a_broken_file_is_named(tmp_path, content, message):
    (tmp_path / "study.toml").write_bytes(content)
    with pytest.raises(fs.InputError, match=f"study.toml.*{message}"):
        fs.Study.load(tmp_path / "study.toml")
