import copy
import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

import fairstakes as fs
from tests.production.by_hand import linear, odd_applicants, scorecard
from tests.production.test_scoring import PLAIN


@pytest.mark.filterwarnings("ignore:.*does not list")
@pytest.mark.parametrize("rule", [scorecard(), linear()], ids=["scorecard", "linear"])
def test_one_applicant_gets_their_row_of_a_table_bit_for_bit(rule):
    frame = odd_applicants(600, seed=5).astype(object)
    frame.loc[:3, "income"] = ["$30,000", "pending", "NA", "30000.0"]
    expected = rule.score(frame).drop(columns="id").astype(object)
    with ThreadPoolExecutor(3) as threads:
        found = list(threads.map(rule.decide, frame.to_dict("records")))
    assert found == expected.where(expected.notna(), None).to_dict("records")
    assert json.loads(json.dumps(found)) == found


def test_the_id_may_be_left_out_but_no_feature():
    applicant = dict(PLAIN)
    del applicant["applicant"]
    assert scorecard().decide(applicant)["score"] == 577
    del applicant["income"]
    with pytest.raises(fs.InputError, match="income"):
        scorecard().decide(applicant)
    with pytest.raises(fs.InputError, match="For a table, use score"):
        scorecard().decide(odd_applicants(2))


def test_a_rule_that_has_decided_is_still_plain_data():
    rule = scorecard()
    assert rule.decide(PLAIN)["decision"] == "refuse"
    assert rule == scorecard() == pickle.loads(pickle.dumps(rule)) == copy.deepcopy(rule)
    assert rule.model_copy(update={"cut_off": 500.0}).decide(PLAIN)["decision"] == "approve"
