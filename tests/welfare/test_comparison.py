import numpy as np
import pandas as pd
import pytest

import fairstakes as fs

LOG = fs.LogUtility(5)
FOUR = {"sensitive_features": list("aabb"), "income": [5, 10, 5, 10], "utility": LOG}


def test_stakes_equal_a_count_of_repeated_rows():
    rng = np.random.default_rng(0)
    scores, after, counts = rng.normal(size=90).round(1), rng.choice([0, 0.3, 1], 90), rng.integers(0, 4, 90)
    people = {"sensitive_features": np.arange(90) % 3, "income": rng.lognormal(3, 1, 90), "scores": scores}
    result = fs.compare_rules(scores > 0, after, **people, utility=LOG, bands=[20], sample_weight=counts)
    table = pd.DataFrame({**people, "after": after}).loc[np.repeat(range(90), counts)]
    change = table.after - (table.scores > 0)
    expected = pd.DataFrame(
        {
            "gained": change.clip(lower=0),
            "lost": -change.clip(upper=0),
            "utility_change": change * (np.log(table.income + 5) - np.log(table.income)),
        }
    )
    for stakes, by in (
        (result.total.by_group, table.sensitive_features),
        (result.total.by_income, table.income >= 20),
    ):
        np.testing.assert_allclose(stakes.to_frame()[expected.columns], expected.groupby(by.to_numpy()).sum())
    net = result.to_frame().utility_change
    np.testing.assert_allclose(net["total"], net["cut_off"] + net["fairness"])
    assert result.fairness.by_group.gained.sum() == pytest.approx(result.fairness.by_group.lost.sum())


def test_a_moved_cut_off_is_not_blamed_on_fairness():
    scores = np.array([4, 3, 2, 1])
    stricter = fs.compare_rules(scores > 1, scores > 3, scores=scores, **FOUR)
    assert stricter.cut_off.by_group.lost.tolist() == [1, 1]
    assert not stricter.fairness.by_group.lost.any()
    fairer = fs.compare_rules(scores > 1, [1, 0, 1, 0], scores=scores, **FOUR)
    assert (fairer.fairness.by_group.gained.tolist(), fairer.fairness.by_group.lost.tolist()) == (
        [0, 1],
        [1, 0],
    )
    assert "Approvals" in fairer.plot().to_json()


@pytest.mark.parametrize(
    ("after", "words"),
    [
        ([1, 0, 1, 0], "decide alike"),
        ([1, 1, 1, 1], "approves everyone"),
        ([1, 0, 0, 0], "Nobody gains"),
        ([0, 1, 0, 1], "No group gains"),
        ([1, 1, 1, 0], "approves 1 more"),
    ],
)
def test_what_a_reader_must_know_is_said_in_words(after, words):
    assert words in str(fs.compare_rules([1, 0, 1, 0], after, **FOUR))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"scores": [4, 3, 2, 1]}, "not one cut-off"),
        ({"after": [1, -1, 1, 1]}, "approval probabilities"),
        ({"sensitive_features": ["a"] * 4}, "at least two groups"),
        ({"sensitive_features": ["a", None, "b", "b"]}, "missing"),
        ({"income": [1, 1, 1, -1]}, "positive income"),
        (
            {"before": pd.Series([1, 0, 1, 0]), "utility": fs.LogUtility(pd.Series(5, [3, 2, 1, 0]))},
            "indexes",
        ),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(fs.InputError, match=message):
        fs.compare_rules(**{"before": [1, 0, 1, 0], "after": [1, 1, 0, 0], **FOUR} | change)


def test_on_taiwan_most_losers_are_the_cut_offs(real_data):
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import scale

    table = pd.read_csv(real_data / "default_of_credit_card_clients.csv", header=1)
    X, repaid = scale(table.iloc[:, 1:-1].drop(columns="SEX")), 1 - table.iloc[:, -1]
    scores = LogisticRegression().fit(X, repaid).predict_proba(X)[:, 1]
    model = fs.FairThresholds("demographic_parity").fit(scores, repaid, sensitive_features=table.SEX)
    approved = model.predict_proba(scores, sensitive_features=table.SEX)[:, 1]
    result = fs.compare_rules(
        scores > 0.5,
        approved,
        scores=scores,
        sensitive_features=table.SEX,
        income=table.LIMIT_BAL,
        utility=LOG,
    )
    assert result.total.by_group.lost.sum() > 5 * result.fairness.by_group.lost.sum() > 0
    assert "Nobody gains" in str(result)
