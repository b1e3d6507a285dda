"""The sample, and whom its rows stand for."""

import numpy as np
import pandas as pd
import pytest

from fairstakes.drafting import preview
from fairstakes.table.opening import Field, Source
from tests.drafting.drafts import applicants, drafted


@pytest.fixture
def small_sample(monkeypatch):
    monkeypatch.setattr(preview, "MAX_ROWS", 2000)
    monkeypatch.setattr(preview, "_BATCH_CELLS", 12_000)


@pytest.mark.usefixtures("small_sample")
def test_the_draft_is_the_same_in_any_order(tmp_path):
    frame, generator = applicants(12_000)
    late = np.arange(12_000) > 9000
    frame["product"] = np.where(late, "lease", generator.choice(["card", "loan"], 12_000))
    frame["savings"] = np.round(generator.lognormal(8, 2, 12_000))
    frame.loc[:1500, ["income", "debt", "savings"]] = -9
    orders = [
        frame,
        frame.sort_values("savings"),
        frame.sort_values(["repaid", "sex"]),
        frame.sample(frac=1, random_state=0),
    ]
    first, *others = (drafted(tmp_path, rows) for rows in orders)
    assert [other.text for other in others] == [first.text] * 3
    assert "lease" in first.features["product"]["categories"]
    assert first.features["debt"]["special"] == [-9]
    assert np.mean(frame["savings"] > first.features["savings"]["clip"][1]) < 0.012


@pytest.mark.usefixtures("small_sample")
def test_a_row_that_is_often_repeated_keeps_its_share():
    frame, _ = applicants(20_000)
    frame.loc[:7999, ["income", "debt"]] = 0
    sample = preview.Preview(Source(frame), {"zero": Field("income = 0", "label", "")}, None)
    assert len(sample.copies) <= 2004
    assert np.average(sample.asked["zero"].among(["true"]), weights=sample.copies) == pytest.approx(
        0.4, abs=0.02
    )


@pytest.mark.usefixtures("small_sample")
def test_numbers_are_read_from_the_sampled_rows(tmp_path):
    frame, _ = applicants(9000)
    frame[:5000].to_csv(tmp_path / "a.csv", index=False)
    frame[5000:].to_parquet(tmp_path / "b.parquet")
    source = Source((tmp_path / "*",))
    sample = preview.Preview(source, {"": Field("sex", "label", "")}, "debt < 0.5")
    numbers, labels = sample.numbers(source, {"debt": Field("debt", "number", "")}), sample.columns["debt"]
    assert sample.total == (frame["debt"] < 0.5).sum()
    np.testing.assert_array_equal(numbers["debt"], np.array(labels.names, float)[labels.codes])


def test_no_label_that_few_people_hold_is_written(tmp_path):
    frame, generator = applicants(900)
    frame["job"] = generator.choice(["clerk", "driver"], 900)
    frame["tenure"] = generator.choice(["0-4", "5-9", "10-14"], 900)
    frame.loc[:8, ["job", "tenure"]] = "RARE bishop", "7001-7002"
    frame.loc[10:18, "sex"], frame.loc[20:28, "sex"] = "RARE group", "RARE, prefer not to say"
    frame.loc[30:38, "repaid"] = "RARE estate"
    draft = drafted(tmp_path, frame)
    assert {"job", "tenure"} <= set(draft.features)
    assert draft.tables["outcome"]["unfavourable"] == ["no"]
    assert [rare for rare in ("RARE", "7001") if rare in draft.text + draft.said + draft.asked] == []


def test_the_rows_of_one_person_count_once(tmp_path):
    people, generator = applicants(300)
    people = people.assign(customer_id=np.arange(300) + 1, job=generator.choice(["clerk", "driver"], 300))
    people.loc[:4, ["job", "income"]] = "bishop", 4321
    frame = people.loc[people.index.repeat(24)].assign(loan_id=np.arange(7200))
    draft = drafted(tmp_path, frame)
    assert draft.tables["data"]["id"] == "customer_id"
    assert [rare for rare in ("bishop", "4321") if rare in draft.text] == []


def test_a_placeholder_id_is_named(tmp_path):
    frame, _ = applicants()
    draft = drafted(tmp_path, frame.assign(id=np.where(frame.index % 5, frame.index + 1000, 0)))
    assert "id is '0' on 20% of rows" in draft.asked
    assert draft.tables["data"]["id"] == """nullif("id", '0')"""
    assert draft.run().rows.held_out == pytest.approx(750, abs=75)


@pytest.mark.parametrize("name", ["people", "weight", "loans"])
def test_a_table_of_counts_is_drafted_as_its_people(tmp_path, name):
    frame, _ = applicants(20_000)
    frame = frame.assign(income=np.digitize(frame["income"], [40, 50, 60, 70]), debt=frame["debt"].round(1))
    people = drafted(tmp_path, frame)
    counts = drafted(tmp_path, frame.value_counts().rename(name).reset_index())
    assert counts.tables["data"].pop("count") == name
    assert counts.tables == people.tables
    assert "20,000 people" in counts.said


def test_a_count_of_something_else_is_a_feature(tmp_path):
    frame, generator = applicants()
    frame = pd.concat([frame, pd.Series(generator.poisson(3, 3000), name="count")], axis=1)
    assert "count" in drafted(tmp_path, frame).features
