"""Rules as studies really write them."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import fairstakes as fs
from fairstakes.production.exporting import export_rule
from tests.production.test_scoring import through_a_file
from tests.study.lenders import lender, study

FORMS = ["linear", "scorecard", "adjusted"]
QUICKLY = {"confidence": False}


def loans():
    frame = lender(3000).assign(home=np.resize(["owned", "rented", "other"], 3000))
    return frame.assign(savings=frame.savings.mask(frame.index % 11 == 0).mask(frame.index % 13 == 0, -9))


@cache
def results_for(form):
    features = {
        "savings": {"fill": "median", "clip": [0, float("inf")], "special": [-9]},
        "used": {"value": "balance / credit_limit", "clip": [0, 1]},
        "home": {"categories": ["owned"], "cost": "fixed"},
    }
    today = {"scorecard": {"value": "6 * education + 200 * on_time_share"}} if form == "adjusted" else {}
    data = {"id": "applicant", "holdout": 0}
    return study(data=data, rule={"form": form}, features=features, fairness=QUICKLY, **today).run(loans())


@pytest.mark.parametrize("form", FORMS)
def test_the_study_the_file_the_service_and_the_database_agree(form, tmp_path, in_duckdb):
    results, frame = results_for(form), loans()
    results.save(tmp_path)
    rule, new = fs.load_rule(tmp_path / "rule.json"), frame.drop(columns=["sex", "repaid"])
    decided = rule.score(new)
    assert (decided.decision == "approve").mean() == pytest.approx(results.document.recommended.approval_rate)
    assert decided.probability.mean() == pytest.approx((frame.repaid == "yes").mean())
    assert "figures of the report" in export_rule(tmp_path / "rule.json", tmp_path / "rule.xlsx")
    one_by_one = pd.DataFrame(map(rule.decide, new[:100].to_dict("records")))
    for other in (through_a_file(rule, new, tmp_path), in_duckdb(new, rule.to_sql()), one_by_one):
        for column in ("score", "decision", "reasons"):
            assert other[column].dropna().tolist() == decided[column][: len(other)].dropna().tolist()


@pytest.mark.parametrize("form", FORMS)
def test_codes_typos_and_broken_feeds_are_doubted(form):
    rule, new = results_for(form).saved_rule, loans()[1:5].reset_index(drop=True)
    new.loc[0, "savings"], new.loc[1, "credit_limit"], new.loc[2, "home"] = 999_999_999, -999, "own"
    assert [problem.split()[0] for problem in rule.score(new).problem.dropna()] == [
        "savings",
        "credit_limit",
        "home",
    ]
    with pytest.raises(fs.DataError, match=r"savings \(100% of rows, against 8% in the study\)"):
        rule.score(loans().assign(savings=np.nan))


@pytest.mark.filterwarnings("ignore:On average")
@pytest.mark.parametrize("held_out", [True, False])
def test_every_row_of_the_study_is_in_range_held_out_or_not(held_out):
    frame = lender(400).assign(later=lambda table: table.index < 100)
    frame.loc[0 if held_out else 399, "savings"] = 1e9
    rule = study(data={"holdout": "later"}, fairness=QUICKLY).run(frame).saved_rule
    assert rule.score(frame).problem.isna().all()


def test_a_rule_remembers_whether_its_study_had_percent_signs(tmp_path):
    fractions = lender(600).assign(on_time_share=lambda table: table.on_time_share.round(2))
    points = fractions.assign(on_time_share=(100 * fractions.on_time_share).round())
    signs = points.assign(on_time_share=points.on_time_share.astype(str) + "%")
    for name, frame in {"a": points, "b": signs, "c": points, "d": fractions}.items():
        frame.to_csv(tmp_path / f"{name}.csv", index=False)
    assert (
        study(fairness=QUICKLY).run(points).saved_rule.score(signs).problem.str.contains("has a % sign").all()
    )
    with pytest.raises(fs.InputError, match=r"on_time_share.* has % signs"):
        study(fairness=QUICKLY).run(signs).saved_rule.score(points)
    for names in ("[ab]", "[bc]"):
        with pytest.raises(fs.InputError, match=r"b\.csv has % signs"):
            study(data={"path": tmp_path / f"{names}.csv"}).run()
    rule = study(data={"path": tmp_path / "[bd].csv"}, fairness=QUICKLY).run().saved_rule
    np.testing.assert_allclose(rule.score(tmp_path / "b.csv").score, rule.score(fractions).score)
